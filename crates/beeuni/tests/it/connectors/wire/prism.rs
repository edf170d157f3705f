//! Each call goes to Prism, which judges it by the same document, and to a recorder, since Prism lets some faults pass.

use super::*;

struct Judges {
    workspace: Workspace,
    prism: NodeServer,
    recorder: Service,
}

impl Judges {
    async fn of(spec: &str) -> TestResult<Self> {
        let (program, path) = (test_tool("wire/node_modules/.bin/prism"), fixture(spec));
        let args = ["mock", "--host=127.0.0.1", "--port=0", "--multiprocess=false", path.to_str().unwrap()];
        let (prism, recorder) = (NodeServer::start(&program, &args).await?, Service::echoing().await?);
        let connectors = json!({ "prism": described_at(&prism.url), "recorder": described_at(&recorder.url) });
        Ok(Self { workspace: workspace_with(connectors, &std::fs::read_to_string(path)?).await?, prism, recorder })
    }

    /// The request of a call that Prism accepts. `"FILE"` in `args` stands for an attachment.
    async fn sent(&self, action: &str, args: Value) -> TestResult<Received> {
        for connector in ["recorder", "prism"] {
            // Prism crashes on a list in a path, so it gets those from `status_with` alone.
            if connector == "prism" && self.recorder.last().path().contains(',') {
                break;
            }
            let mut args = args.to_string();
            if args.contains("FILE") {
                let file = attach(&self.workspace, connector, "é \"1\".png", PICTURE).await?;
                args = args.replace("\"FILE\"", &file.to_string());
            }
            let result = self.workspace.call(&format!("{connector}.{action}"), args.parse()?).await?;
            assert_eq!(result["status"], "ok", "{result}");
        }
        Ok(self.recorder.last())
    }

    /// The control: Prism's status for the same request with one thing written wrongly.
    async fn status_with(&self, right: &Received, from: &str, to: &str) -> TestResult<u16> {
        let url = format!("{}{}", self.prism.url, right.target.replace(from, to).replace(',', "%2C"));
        let mut request = reqwest::Client::builder().no_proxy().build()?.request(right.method.parse()?, url);
        for (name, value) in right.headers.iter().filter(|(name, _)| *name != "content-length") {
            request = request.header(name, value.to_str()?.replace(from, to));
        }
        Ok(request.body(right.text().replace(from, to)).send().await?.status().as_u16())
    }
}

const PICTURE: &[u8] = b"\x89PNG\r\n--\r\n\x00\xff";

/// Starting Prism takes seconds, so one serves all of these.
#[tokio::test]
async fn requests_are_as_an_openapi_3_document_describes_them() -> TestResult {
    let judges = Judges::of("shop.yaml").await?;
    styles(&judges).await?;
    escapes(&judges).await?;
    forms(&judges).await?;
    references_and_large_integers(&judges).await?;
    judges.workspace.server.finish().await
}

async fn styles(judges: &Judges) -> TestResult {
    let all =
        json!({ "one": 5, "list": [1, 2], "items": [3, 4], "map": { "r": 6, "g": 7 }, "spread": { "r": 8, "g": 9 } });
    let without = |names: &[&str]| {
        let mut args = all.clone();
        args.as_object_mut().unwrap().retain(|name, _| !names.contains(&name.as_str()));
        args
    };
    for (action, args, target, (right, wrong)) in [
        ("simple", without(&["items"]), "/simple/5/1,2/r,6,g,7/r=8,g=9", ("1,2", "1.2")),
        ("label", without(&["spread"]), "/label/.5/.1,2/.3.4/.r,6,g,7", (".3.4", ".3,4")),
        ("matrix", without(&[]), "/matrix/;one=5/;list=1,2/;items=3;items=4/;map=r,6,g,7/;r=8;g=9", (";items=4", ",4")),
        ("form", without(&[]), "/form?one=5&list=1,2&items=3&items=4&map=r,6,g,7&r=8&g=9", ("&items=4", ",4")),
        (
            "delimited",
            without(&["one", "spread"]),
            "/delimited?list=1%202&items=3%7C4&map%5Br%5D=6&map%5Bg%5D=7",
            ("%5Br%5D", ".r"),
        ),
        ("headers", without(&[]), "/headers", ("r=8", "r,8")),
    ] {
        let request = judges.sent(action, args).await?;
        assert_eq!(request.target, target);
        assert_eq!(judges.status_with(&request, right, right).await?, 200, "{action}");
        assert_eq!(judges.status_with(&request, right, wrong).await?, 422, "{action}");
    }
    let request = judges.recorder.last();
    let headers = ["one", "list", "map", "spread", "cookie", "accept"].map(|name| request.header(name));
    assert_eq!(headers, ["5", "1,2", "r,6,g,7", "r=8,g=9", "items=3,4", "application/json"]);
    Ok(())
}

async fn escapes(judges: &Judges) -> TestResult {
    let args = json!({
        "name": "a/b c?d#e%é;.pdf", "q": "x&y=z +#", "next": "/a:b?c=%2F&d#", "where": { "n": [1] }, "theme": "a; b=c",
    });
    let request = judges.sent("get_file", args).await?;
    let query = "q=x%26y%3Dz%20%2B%23&next=/a:b?c=%2F%26d%23&where=%7B%22n%22%3A%5B1%5D%7D";
    assert_eq!(request.target, format!("/files/a%2Fb%20c%3Fd%23e%25%C3%A9%3B.pdf?{query}"));
    assert_eq!([request.header("cookie"), request.header("accept")], ["theme=a%3B%20b=c", "application/pdf"]);

    let download = judges.workspace.call("prism.get_file", json!({ "name": "a.pdf" })).await?;
    assert_eq!(
        download["data"],
        json!({ "content_type": "application/pdf", "size": 8, "content_base64": "JVBERi0xLjc=" })
    );
    Ok(())
}

async fn forms(judges: &Judges) -> TestResult {
    let cart = json!({ "lines": [{ "r": 1, "g": 2 }, { "r": 3, "g": 4 }] });
    let order = json!({ "note": "a&b=c +é", "sizes": [1, 2], "cart": cart, "meta": { "a": true } });
    let request = judges.sent("order", json!({ "body": order })).await?;
    assert_eq!(
        request.text().replace("%5B", "[").replace("%5D", "]"),
        "note=a%26b%3Dc%20%2B%C3%A9&sizes=1%2C2&cart[lines][0][r]=1&cart[lines][0][g]=2\
         &cart[lines][1][r]=3&cart[lines][1][g]=4&meta=%7B%22a%22%3Atrue%7D"
    );
    assert_eq!(judges.status_with(&request, "%5B1%5D", "%5B%5D").await?, 422);

    let form = json!({ "file": "FILE", "copies": 2, "tags": ["a", "b"], "meta": { "a": true } });
    let request = judges.sent("upload", json!({ "body": form })).await?;
    let boundary = request.header("content-type").strip_prefix("multipart/form-data; boundary=").unwrap();
    let part = |head: &str, content: &[u8]| {
        [format!("--{boundary}\r\nContent-Disposition: form-data; {head}\r\n\r\n").as_bytes(), content, b"\r\n"]
            .concat()
    };
    let parts = [
        part("name=\"copies\"", b"2"),
        part("name=\"tags\"", b"a"),
        part("name=\"tags\"", b"b"),
        part("name=\"meta\"\r\nContent-Type: application/json", br#"{"a":true}"#),
        part("name=\"file\"; filename=\"é %221%22.png\"\r\nContent-Type: image/png", PICTURE),
        format!("--{boundary}--\r\n").into(),
    ];
    assert_eq!(request.body, parts.concat());
    assert_eq!(judges.status_with(&request, "\"file\"", "\"File\"").await?, 422);

    let request = judges.sent("put_file", json!({ "name": "a.png", "body": "FILE" })).await?;
    assert_eq!((request.header("content-type"), &request.body[..]), ("application/octet-stream", PICTURE));
    Ok(())
}

async fn references_and_large_integers(judges: &Judges) -> TestResult {
    let category = json!({ "id": u64::MAX, "icon": "FILE", "parent": { "id": i64::MIN, "children": [{ "id": 3 }] } });
    let args = json!({ "id": 9007199254740993_u64, "id_in_query": 9007199254740995_u64, "body": category });
    let request = judges.sent("put_category", args).await?;
    assert_eq!(request.target, "/categories/9007199254740993?id=9007199254740995");
    let parent = r#"{"id":-9223372036854775808,"children":[{"id":3}]}"#;
    assert_eq!(request.text(), format!(r#"{{"id":18446744073709551615,"icon":"iVBORw0KLS0NCgD/","parent":{parent}}}"#));
    assert_eq!(judges.status_with(&request, r#"{"id":3}"#, "{}").await?, 422);

    let request = judges.sent("touch_category", json!({ "id": 1 })).await?;
    assert_eq!([request.header("content-length"), request.header("content-type")], ["0", ""]);
    let empty = judges.workspace.call("prism.touch_category", json!({ "id": 1 })).await?;
    assert_eq!((&empty["http_status"], &empty["data"]), (&json!(204), &Value::Null));
    Ok(())
}

#[tokio::test]
async fn requests_are_as_a_swagger_2_document_describes_them() -> TestResult {
    let judges = Judges::of("legacy.yaml").await?;
    let lists = json!({ "csv": [1, 2], "ssv": ["3", "4"], "pipes": [5, 6], "multi": [7, 8], "tsv": ["a", "b"] });
    let request = judges.sent("lists", lists).await?;
    assert_eq!(request.target, "/lists?csv=1,2&ssv=3%204&pipes=5%7C6&multi=7&multi=8&tsv=a%09b");
    assert_eq!(judges.status_with(&request, "%7C", ",").await?, 422);

    let request = judges.sent("post", json!({ "body": { "text": "Hi, you", "to": [1, 2] } })).await?;
    assert_eq!(request.text(), "text=Hi%2C%20you&to=1%2C2");

    let request = judges.sent("upload", json!({ "body": { "photo": "FILE" } })).await?;
    assert!(request.text().contains("name=\"photo\"; filename="), "{}", request.text());
    judges.workspace.server.finish().await
}

/// Prism serves every document at its root, so the recorder alone sees these.
#[tokio::test]
async fn server_variables_and_base_paths_lead_to_the_right_address() -> TestResult {
    let recorder = Service::echoing().await?;
    let (host, paths) =
        (recorder.url.trim_start_matches("http://"), json!({ "/ping": { "get": { "operationId": "ping" } } }));
    let variables = json!({ "host": { "default": host }, "version": { "default": "v1" } });
    let servers = json!([{ "url": "http://{host}/api/{version}/", "variables": variables }]);
    let legacy = json!({ "swagger": "2.0", "schemes": ["http"], "host": host, "basePath": "/old", "paths": paths });
    let documents = Service::start(move |_| json_reply(200, &legacy)).await?;
    let connectors = json!({
        "usual": { "provider": "openapi", "spec": "spec.yaml" },
        "chosen": { "provider": "openapi", "spec": "spec.yaml", "variables": { "version": "v2" } },
        "moved": described_at(&format!("{}/proxy/", recorder.url)),
        "legacy": { "provider": "openapi", "spec": format!("{}/swagger.json", documents.url) },
    });
    let workspace =
        workspace_with(connectors, &json!({ "openapi": "3.1.0", "servers": servers, "paths": paths }).to_string())
            .await?;

    for (slug, target) in
        [("usual", "/api/v1/ping"), ("chosen", "/api/v2/ping"), ("moved", "/proxy/ping"), ("legacy", "/old/ping")]
    {
        assert_eq!(workspace.call(&format!("{slug}.ping"), json!({})).await?["data"]["target"], target);
    }
    workspace.server.finish().await
}
