//! Paging, filters that no index serves, and bad input.

use super::*;

#[tokio::test]
async fn pages_cover_everyone_once_with_or_without_a_filter() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let directory = Directory::of(&mira, mira.account_id).await?;
    let emails: Vec<_> = (0..520).map(|number| format!("p{number}@acme.example")).collect();
    let mut ids = Vec::new();
    for some in emails.chunks(20) {
        ids.extend(futures_util::future::try_join_all(some.iter().map(|email| directory.add_user(email))).await?);
    }
    ids.sort();
    directory.set_active(200, &ids[7], false).await?;
    let group = directory.add_group("All", &ids.iter().map(String::as_str).collect::<Vec<_>>()).await?;
    assert_eq!(directory.members(&group).await?, ids);

    for (filter, first) in [("", 2), ("&filter=userName+ew+%22ACME.example%22", 1)] {
        let mut seen = Vec::new();
        for start in (first..600).step_by(200) {
            let page = directory.get(&format!("/Users?startIndex={start}&count=200&attributes=id{filter}")).await?;
            assert_eq!([&page["totalResults"], &page["startIndex"]], [519 + first, start]);
            seen.extend(texts(&page["Resources"], "id"));
        }
        assert_eq!(seen, ids);
    }
    let with_one = directory.get(&format!("/Groups?filter=members+eq+{}", ids[7])).await?;
    assert_eq!(texts(&with_one["Resources"][0]["members"], "value"), ids);
    assert_eq!(
        directory.find("/Groups", &format!("members eq {} and members eq {}", ids[1], ids[2])).await?,
        [&*group]
    );
    assert_eq!(directory.find("/Users", "active eq false").await?, [&*ids[7]]);
    let none = directory.get("/Users?startIndex=-4&count=-1").await?;
    assert_eq!([&none["totalResults"], &none["startIndex"], &none["itemsPerPage"]], [521, 1, 0]);
    let across = directory.expect(200, "POST", "/.search", json!({ "startIndex": 521, "attributes": ["id"] })).await?;
    assert_eq!(texts(&across["Resources"], "id"), [&*ids[519], &*group]);
    server.finish().await
}

#[tokio::test]
async fn bad_input_names_its_cause_and_changes_nothing() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let directory = Directory::of(&mira, mira.account_id).await?;
    let ana = directory.add_user("ana@acme.example").await?;
    let group = directory.add_group("Design", &[&ana]).await?;
    let (ana_path, group_path) = (format!("/Users/{ana}"), format!("/Groups/{group}"));
    let before = (directory.get("/Users").await?, directory.get("/Groups").await?);

    let patch = |operations: Value| json!({ "Operations": operations });
    let user = |name: &str, value: Value| json!({ "userName": "ben@acme.example", name: value });
    let then_a_stranger =
        json!([{ "op": "remove", "path": "members" }, { "op": "add", "path": "members", "value": ["x"] }]);
    let taken_name = json!([{ "op": "replace", "value": { "active": false, "userName": "MIRA@example.com" } }]);
    for (status, method, target, body, cause) in [
        (400, "GET", "/Users?filter=userName", Value::Null, "operator"),
        (400, "GET", "/Users?filter=", Value::Null, "no attribute"),
        (400, "GET", "/Users?count=many", Value::Null, "whole number"),
        (400, "POST", "/Users/.search", json!({ "filter": 1 }), "filter"),
        (400, "POST", "/Users", json!([]), "JSON object"),
        (400, "POST", "/Users", json!({ "userName": "ben" }), "email address"),
        (400, "POST", "/Users", user("externalId", "a\0".into()), "NUL"),
        (400, "POST", "/Users", user("title", "x".repeat(1025).into()), "1024 bytes"),
        (400, "POST", "/Users", user("ims", vec!["x"; 101].into()), "100 values"),
        (413, "POST", "/Users", user("ims", vec!["x".repeat(1000); 40].into()), "32768 bytes"),
        (409, "POST", "/Users", user("emails", json!(["ana@acme.example"])), "already has the address"),
        (409, "PATCH", &ana_path, patch(taken_name), "already has the userName"),
        (400, "PATCH", &group_path, patch(then_a_stranger), "no User \"x\""),
        (400, "PATCH", &group_path, patch(json!([{ "op": "remove", "path": "members[value ne \"x\"]" }])), "whole"),
        (404, "GET", "/Users/ana@acme.example", Value::Null, "no User"),
        (404, "DELETE", "/Groups/nonsense", Value::Null, "no Group"),
        (404, "GET", "/users", Value::Null, "/scim/v2/Users"),
        (501, "POST", "/Bulk", json!({}), "/scim/v2/Users"),
    ] {
        let refusal = directory.expect(status, method, target, body).await?;
        assert!(refusal["detail"].as_str().unwrap().contains(cause), "{refusal}");
    }
    assert_eq!((directory.get("/Users").await?, directory.get("/Groups").await?), before);
    server.finish().await
}
