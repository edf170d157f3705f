use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

use super::*;

fn mira() -> Value {
    json!({
        "id": "usr_1",
        "userName": "Mira",
        "externalId": "Ab",
        "active": true,
        "name": { "givenName": "Mira", "familyName": "Öst" },
        "emails": [
            { "value": "mira@work.example", "type": "work", "primary": true },
            { "value": "mira@home.example", "type": "home" },
        ],
        "meta": { "lastModified": "2026-05-01T10:00:00.5Z" },
        ENTERPRISE.name: { "manager": { "value": "usr_2" } },
    })
}

fn passes(filter: &str) -> bool {
    Filter::parse(&USER, filter).unwrap().matches(&mira())
}

fn patched(operations: Value) -> Result<Value, Problem> {
    let (mut user, message) = (mira(), json!({ "Operations": operations }));
    Change::read_all(&USER, &message)?.iter().try_for_each(|change| change.apply(&mut user))?;
    USER.clean(&user)
}

#[test]
fn filters_follow_each_attributes_type_and_case() {
    for filter in [
        r#"USERNAME EQ "mira""#,
        r#"urn:ietf:params:scim:schemas:core:2.0:User:name.familyName sw "ö""#,
        r#"externalId eq Ab and active eq "True""#,
        r#"emails co "HOME.example""#,
        r#"emails[type eq "work" and primary eq true].value ew "work.example""#,
        r#"title pr or not (nickName pr) and title ne "x" and title eq null"#,
        r#"meta.lastModified gt "2026-05-01T12:00:00+02:00""#,
        r#"manager eq "usr_2""#,
    ] {
        assert!(passes(filter), "{filter}");
    }
    for filter in [
        r#"externalId eq "ab""#,
        r#"emails[type eq "home" and primary eq true]"#,
        r#"emails[type eq "work"].value eq "mira@home.example""#,
        r#"userName eq "mira\" or id pr or id eq \"""#,
        r#"(id pr or title pr) and title pr"#,
        r#"meta.lastModified le "2026-05-01T10:00:00Z""#,
    ] {
        assert!(!passes(filter), "{filter}");
    }
}

#[test]
fn a_faulty_filter_is_refused_and_never_read_in_part() {
    let deep = format!("{}id pr{}", "(".repeat(17), ")".repeat(17));
    let faulty = ["", "id", "id eq", "id is 1", "id pr id pr", "id eq \"a", "(id pr", "not id pr", "shoe pr", &deep];
    for filter in faulty.into_iter().chain(["active gt true", "active eq 2", "name eq x", "meta.created gt noon"]) {
        assert_eq!(Filter::parse(&USER, filter).unwrap_err().code, "invalidFilter", "{filter}");
    }
}

#[test]
fn a_patch_changes_what_it_names_and_nothing_else() {
    let user = patched(json!([
        { "op": "replace", "path": "name", "value": { "GivenName": "Mirabel", "familyName": null } },
        { "op": "add", "path": "emails", "value": [{ "value": "m@new.example", "primary": true }] },
        { "op": "remove", "path": "emails[type eq \"home\"]" },
        { "op": "remove", "path": "emails[type eq \"other\"].value" },
        { "op": "remove", "path": "manager" },
    ]));
    let emails = json!([
        { "value": "mira@work.example", "type": "work", "primary": false },
        { "value": "m@new.example", "primary": true },
    ]);
    let name = json!({ "givenName": "Mirabel" });
    let expected = json!({ "userName": "Mira", "externalId": "Ab", "active": true, "name": name, "emails": emails });
    assert_eq!(user.unwrap(), expected);

    for (operation, code) in [
        (json!({ "op": "move", "path": "title" }), "invalidSyntax"),
        (json!({ "op": "remove" }), "noTarget"),
        (json!({ "op": "replace", "path": "emails[value co \"zz\"].type", "value": "x" }), "noTarget"),
        (json!({ "op": "replace", "path": "id", "value": "x" }), "mutability"),
        (json!({ "op": "replace", "path": "actve", "value": false }), "invalidPath"),
        (json!({ "op": "replace", "path": "active", "value": "no" }), "invalidValue"),
        (json!({ "op": "replace", "path": "userName", "value": " " }), "invalidValue"),
    ] {
        assert_eq!(patched(json!([operation])).unwrap_err().code, code);
    }
}

#[test]
fn a_selection_reaches_into_lists_and_always_keeps_the_id() {
    let selected = |parameters| Selection::read(&USER, &parameters).apply(mira());
    let only = selected(json!({ "attributes": "emails.type, NAME.givenName,unknown" }));
    assert_eq!(only["emails"], json!([{ "type": "work" }, { "type": "home" }]));
    assert_eq!(
        [&only["id"], &only["name"], &only["userName"]],
        [&json!("usr_1"), &json!({ "givenName": "Mira" }), &Value::Null]
    );
    let without = selected(json!({ "excludedAttributes": ["id", "name.givenName"] }));
    assert_eq!([&without["id"], &without["name"]], [&json!("usr_1"), &json!({ "familyName": "Öst" })]);
}

/// A filter's text, and whether it holds of `mira`.
fn formula() -> impl Strategy<Value = (String, bool)> {
    let facts = [
        ("userName eq \"mira\"", true),
        ("userName eq \"(or)\"", false),
        ("emails[type eq home]", true),
        ("title pr", false),
    ];
    let fact = prop::sample::select(facts.map(|(text, truth)| (text.to_owned(), truth)).to_vec());
    fact.prop_recursive(4, 24, 3, |inner| {
        (inner.clone(), inner.clone(), inner, 0..3).prop_map(|((a, x), (b, y), (c, z), form)| match form {
            0 => (format!("({a} or {b} and {c})"), x || y && z),
            1 => (format!("({a} AND {b} OR {c})"), x && y || z),
            _ => (format!("not({a})"), !x),
        })
    })
}

const PIECES: &str =
    r#"(emails|name|manager|active|value|type|\.|\[|\]|\(|\)|"|\\|é| eq | pr| and | not |work|urn:){0,9}"#;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1500, ..ProptestConfig::default() })]

    #[test]
    fn a_filter_means_what_its_logic_says((text, truth) in formula()) {
        prop_assert_eq!(passes(&text), truth);
    }

    #[test]
    fn any_patch_is_refused_or_leaves_a_clean_user(
        path in prop_oneof![PIECES, r#"(emails|name|manager|ims)(\[type eq work\])?(\.value|\.givenName)?"#],
        verb in "add|replace|remove",
        value in prop::sample::select(vec![json!(null), json!("x"), json!(1), json!([[]]), json!(["x"]), json!({ "value": "x" })]),
    ) {
        let operation = json!({ "op": verb, "path": path, "value": value });
        match patched(json!([operation, operation])) {
            Ok(user) => prop_assert_eq!(USER.clean(&user).unwrap(), user),
            Err(problem) => prop_assert_eq!(problem.status, 400),
        }
        prop_assert!(Filter::parse(&USER, &path).err().is_none_or(|problem| problem.code == "invalidFilter"));
    }
}
