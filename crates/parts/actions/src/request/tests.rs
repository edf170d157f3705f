use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;

use super::*;
use crate::{Encoding, File, RequestBody, Style};

fn operation(path: &str, parameters: &[(&str, Location, Encoding)]) -> HttpOperation {
    let parameter = |(name, location, encoding): &(&str, Location, Encoding)| Parameter {
        argument: name.to_string(),
        name: name.to_string(),
        location: *location,
        encoding: encoding.clone(),
    };
    let parameters = parameters.iter().map(parameter).collect();
    HttpOperation { parameters, ..HttpOperation::new(Method::POST, path.into()) }
}

fn built(operation: &HttpOperation, args: Value) -> Result<Request<Bytes>, String> {
    let file =
        |name: &str, size| File { name: name.into(), content_type: "image/png".into(), bytes: vec![b'x'; size].into() };
    let files = Files([("small".into(), file("a\"\r\nb.png", 3)), ("large".into(), file("large.png", 1 << 20))].into());
    build(operation, &"https://api.example.com/v1/".parse().unwrap(), args.as_object().unwrap(), &files)
}

fn target(operation: &HttpOperation, args: Value) -> Result<String, String> {
    built(operation, args).map(|request| request.uri().path_and_query().unwrap().to_string())
}

fn styled(style: Style, explode: bool) -> Encoding {
    Encoding { style: Some(style), explode: Some(explode), ..Encoding::default() }
}

fn body(media_type: &str, value: Value) -> Result<(String, String), String> {
    let operation = HttpOperation { body: Some(RequestBody::new(media_type)), ..operation("/", &[]) };
    let request = built(&operation, json!({ "body": value }))?;
    Ok((request.headers()["content-type"].to_str().unwrap().into(), String::from_utf8_lossy(request.body()).into()))
}

#[test]
fn each_style_writes_a_scalar_a_list_and_an_object_as_openapi_shows() {
    use {Location::*, Style::*};
    for (location, style, explode, expected) in [
        (Path, Simple, false, ["a", "a,b", "R,1,G,2"]),
        (Path, Simple, true, ["a", "a,b", "R=1,G=2"]),
        (Path, Label, false, [".a", ".a,b", ".R,1,G,2"]),
        (Path, Label, true, [".a", ".a.b", ".R=1.G=2"]),
        (Path, Matrix, false, [";c=a", ";c=a,b", ";c=R,1,G,2"]),
        (Path, Matrix, true, [";c=a", ";c=a;c=b", ";R=1;G=2"]),
        (Query, Form, false, ["?c=a", "?c=a,b", "?c=R,1,G,2"]),
        (Query, Form, true, ["?c=a", "?c=a&c=b", "?R=1&G=2"]),
        (Query, SpaceDelimited, false, ["?c=a", "?c=a%20b", "?c=R%201%20G%202"]),
        (Query, PipeDelimited, false, ["?c=a", "?c=a%7Cb", "?c=R%7C1%7CG%7C2"]),
        (Query, DeepObject, true, ["?c=a", "?c%5B0%5D=a&c%5B1%5D=b", "?c%5BR%5D=1&c%5BG%5D=2"]),
    ] {
        let path = if location == Path { "/x{c}" } else { "/x" };
        let operation = operation(path, &[("c", location, styled(style, explode))]);
        let written =
            [json!("a"), json!(["a", "b"]), json!({ "R": 1, "G": 2 })].map(|c| target(&operation, json!({ "c": c })));
        assert_eq!(written, expected.map(|end| Ok(format!("/v1/x{end}"))));
    }
}

#[test]
fn numbers_are_written_as_services_read_them_and_nothing_is_left_out_but_nothing() {
    let operation = operation("", &[("n", Location::Query, Encoding::default())]);
    let numbers = json!({ "n": [u64::MAX, i64::MIN, 5.0, 1e21, 0.1, null, false, ""] });
    let expected = "/v1/?n=18446744073709551615&n=-9223372036854775808&n=5&n=1000000000000000000000&n=0.1&n=false&n=";
    assert_eq!(target(&operation, numbers).unwrap(), expected);
    assert_eq!(target(&operation, json!({ "n": [] })).unwrap(), "/v1/");
}

#[test]
fn a_template_keeps_its_own_query_and_drops_its_fragment() {
    let parameters = [("key", Location::Path, Encoding::default()), ("mode", Location::Query, Encoding::default())];
    let operation = operation("/é b/{key+}?acl&mode=full#Copy", &parameters);
    let expected = Ok("/v1/%C3%A9%20b/a/b%3Fc?acl&mode=full".into());
    assert_eq!(target(&operation, json!({ "key": "/a/b?c" })), expected);
    assert_eq!(target(&operation, json!({ "key": "a/b?c", "mode": "full" })), expected);
    assert!(target(&operation, json!({ "key": "a", "mode": "other" })).unwrap_err().contains("fixed in the address"));
}

#[test]
fn harmless_values_cannot_make_a_detour_together() {
    let parameters = [("a", Location::Path, Encoding::default()), ("b", Location::Path, styled(Style::Label, false))];
    let operation = operation("/files/{a}/{b}", &parameters);
    assert!(target(&operation, json!({ "a": "x", "b": "." })).unwrap_err().contains("another path"));
    assert_eq!(target(&operation, json!({ "a": "a..b", "b": "env" })).unwrap(), "/v1/files/a..b/.env");
}

#[test]
fn a_body_is_written_in_the_type_that_the_operation_takes() {
    let file = json!({ "$beeuni_attachment": "small" });
    for (media_type, value, content_type, content) in [
        ("application/vnd.api+json", json!({ "a": file }), "application/vnd.api+json", r#"{"a":"eHh4"}"#),
        ("application/json", json!("{}"), "application/json", r#""{}""#),
        ("application/x-ndjson", json!([{ "a": 1 }, 2]), "application/x-ndjson", "{\"a\":1}\n2\n"),
        ("application/xml", json!("<a/>"), "application/xml", "<a/>"),
        ("image/*", file.clone(), "image/png", "xxx"),
        ("*/*", json!({ "a": 1 }), "application/json", r#"{"a":1}"#),
    ] {
        assert_eq!(body(media_type, value), Ok((content_type.into(), content.into())));
    }
    assert!(body("application/xml", json!({ "a": 1 })).unwrap_err().contains("as a string or an attachment"));
}

#[test]
fn a_name_cannot_add_a_header_to_a_part_and_the_same_call_gives_the_same_bytes() {
    let form = || body("multipart/form-data", json!({ "f\r\nX: 1": { "$beeuni_attachment": "small" } })).unwrap();
    assert!(
        form()
            .1
            .contains("name=\"f%0D%0AX: 1\"; filename=\"a%22%0D%0Ab.png\"\r\nContent-Type: image/png\r\n\r\nxxx\r\n")
    );
    assert_eq!(form(), form());
}

#[test]
fn one_file_named_many_times_counts_each_time() {
    let refusal = body("application/json", vec![json!({ "$beeuni_attachment": "large" }); 101].into()).unwrap_err();
    assert!(refusal.contains("add up to 100 MiB"), "{refusal}");
}

#[test]
fn a_long_name_over_a_long_list_is_refused_before_it_is_written() {
    let fields = json!({ "n".repeat(200_000): vec![1; 200_000] });
    let query = target(&operation("/", &[("q", Location::Query, Encoding::default())]), json!({ "q": fields }));
    let forms = ["application/x-www-form-urlencoded", "multipart/form-data"].map(|form| body(form, fields.clone()));
    assert!(
        query.unwrap_err().contains("16 MiB") && forms.into_iter().all(|form| form.unwrap_err().contains("16 MiB"))
    );
}

#[test]
fn a_header_carries_any_printable_text() {
    let request = built(&operation("/", &[("to", Location::Header, Encoding::default())]), json!({ "to": "Zoë" }));
    assert_eq!(request.unwrap().headers()["to"].as_bytes(), "Zoë".as_bytes());
}

fn tricky_text() -> impl Strategy<Value = String> {
    let pieces =
        ["..", ".", "/", "\\", "%2e", "%2F", "%", "?", "#", "&", "=", ";", "@", ":", "+", " ", "\r\n", "é", "a", "{v}"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_path_value_arrives_whole_in_its_segment_or_is_refused(text in tricky_text()) {
        let operation = operation("/users/{v}/posts", &[("v", Location::Path, Encoding::default())]);
        let Ok(request) = built(&operation, json!({ "v": text })) else {
            prop_assert!(text.is_empty() || text.contains('.') || text.contains("%2e"));
            return Ok(());
        };
        let url = Url::parse(&request.uri().to_string()).unwrap();
        let segments = url.path_segments().unwrap().map(|segment| percent_decode_str(segment).decode_utf8_lossy());
        prop_assert_eq!(Vec::from_iter(segments), ["v1", "users", &text, "posts"]);
        prop_assert_eq!((url.host_str(), url.query(), url.fragment()), (Some("api.example.com"), None, None));
    }

    #[test]
    fn a_value_that_spans_segments_stays_below_its_place(text in tricky_text()) {
        let operation = operation("/files/{+v}", &[("v", Location::Path, Encoding::default())]);
        if let Ok(target) = target(&operation, json!({ "v": text })) {
            // As a proxy does that decodes first.
            let decoded = percent_decode_str(&target).decode_utf8_lossy().replace(['?', '#', '\r', '\n'], "_");
            let resolved = Url::parse(&format!("https://proxy{decoded}")).unwrap();
            prop_assert!(resolved.path().starts_with("/v1/files/") && !target.contains(['?', '#']), "{}", target);
        }
    }

    #[test]
    fn a_query_or_cookie_value_is_one_entry(text in tricky_text(), allow_reserved: bool) {
        let encoding = Encoding { allow_reserved, ..Encoding::default() };
        let operation = operation("/", &[("q", Location::Query, encoding.clone()), ("c", Location::Cookie, encoding)]);
        let request = built(&operation, json!({ "q": text, "c": text })).unwrap();
        let entries = Vec::from_iter(form_urlencoded::parse(request.uri().query().unwrap().as_bytes()));
        prop_assert_eq!(entries.len(), 1);
        prop_assert!(entries[0].1 == text || (allow_reserved && text.contains('%')));
        let cookie = request.headers()["cookie"].to_str().unwrap();
        prop_assert!(!cookie.contains(';'));
        prop_assert_eq!(percent_decode_str(cookie).decode_utf8_lossy(), format!("c={text}"));
    }

    #[test]
    fn a_canonical_path_means_the_same_and_stays_as_it_is(text in tricky_text()) {
        let (path, decoded) = (format!("/{text}"), |path: &str| Vec::from_iter(percent_decode_str(path)));
        let canonical = canonical_path(&path);
        prop_assert_eq!(decoded(&canonical), decoded(&path));
        prop_assert_eq!(canonical_path(&canonical), canonical);
    }
}
