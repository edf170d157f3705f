//! The `graphql` provider, against graphql-js.

use super::*;

async fn blog_on(package: &str) -> TestResult<(NodeServer, Workspace)> {
    let package = test_tool("wire/node_modules").join(package);
    let server = NodeServer::start(&fixture("blog.cjs"), &[package.to_str().unwrap()]).await?;
    let workspace = workspace_at(&server.url).await?;
    Ok((server, workspace))
}

async fn workspace_at(url: &str) -> TestResult<Workspace> {
    workspace_with(json!({ "blog": { "provider": "graphql", "endpoint": format!("{url}/graphql") } }), "").await
}

/// GraphQL's `data`, from a call that must work.
async fn data(workspace: &Workspace, action: &str, args: Value) -> TestResult<Value> {
    Ok(workspace.call(&format!("blog.{action}"), args).await?["data"]["data"].take())
}

#[tokio::test]
async fn queries_and_mutations_become_actions_on_new_servers_and_old() -> TestResult {
    for package in ["graphql", "graphql-0.12"] {
        let (_server, workspace) = blog_on(package).await?;
        let listed = workspace.tool("search_connector_actions", json!({ "connector": "blog", "limit": 50 })).await?;
        let line =
            |action: &Value| format!("{} {}", action["tool"].as_str().unwrap(), action["risk"].as_str().unwrap());
        let mut actions = Vec::from_iter(listed["actions"].as_array().unwrap().iter().map(line));
        actions.sort();
        assert_eq!(
            actions.join(", ").replace("blog.", ""),
            "blog_rename write, blog_wipe destructive, create_post write, delete_post destructive, echo read, \
             echo_mutation write, node read, posts read, search read, secret read, user read"
        );
        assert_eq!(workspace.connector("blog").await?["skipped"][0]["operation"], "query relay");

        let user = workspace.tool("describe_connector_action", json!({ "tool": "blog.user" })).await?;
        let (schema, select) = (&user["input_schema"], &user["input_schema"]["properties"]["select"]);
        assert!(user["description"].as_str().unwrap().starts_with("Look up a user by their id."));
        assert_eq!((&schema["required"], &select["default"]), (&json!(["id"]), &json!("{ id name email }")));
        assert!(select["description"].as_str().unwrap().contains("posts(first: Int!): [Post!]!"), "{select}");
        assert_eq!(data(&workspace, "user", json!({ "id": 1 })).await?["user"]["name"], "Ada");
        workspace.server.finish().await?;
    }
    Ok(())
}

#[tokio::test]
async fn without_select_a_call_returns_what_a_reader_would_want() -> TestResult {
    let (_server, workspace) = blog_on("graphql").await?;
    let post =
        json!({ "id": "7", "title": "Notes", "state": "LIVE", "views": 3, "author": { "id": "1", "name": "Ada" } });
    let page =
        json!({ "edges": [{ "cursor": r#"{"first":10}"#, "node": post }], "pageInfo": { "hasNextPage": false } });
    assert_eq!(data(&workspace, "posts", json!({})).await?["posts"], page);

    let hits = data(&workspace, "search", json!({ "text": "a" })).await?["search"].take();
    assert_eq!((&hits[0]["title"], &hits[1]), (&json!("Notes"), &json!({ "__typename": "Tag", "word": "rust" })));
    assert_eq!(
        data(&workspace, "node", json!({ "id": "7" })).await?["node"],
        json!({ "__typename": "Post", "id": "7" })
    );

    // Its neighbour `wipe` is not run along with it.
    let renamed = data(&workspace, "blog_rename", json!({ "blog_name": "a", "name": "b" })).await?;
    assert_eq!(renamed, json!({ "blog": { "rename": "a is now b" } }));
    workspace.server.finish().await
}

#[tokio::test]
async fn arguments_are_checked_and_travel_as_variables() -> TestResult {
    let (_server, workspace) = blog_on("graphql").await?;
    let args = json!({ "text": "\") { secret } #\n\"\"\"", "select": "its own" });
    assert_eq!(data(&workspace, "echo", args.clone()).await?["echo"], args.to_string());

    let filter = json!({ "any": [{ "state": "LIVE" }, { "since": "2020-01-01" }] });
    let page = data(&workspace, "posts", json!({ "filter": filter, "select": "edges { cursor }" })).await?;
    assert_eq!(page["posts"]["edges"][0]["cursor"], json!({ "filter": filter, "first": 10 }).to_string());

    let file = attach(&workspace, "blog", "a.txt", b"abc").await?;
    let input = json!({ "title": "T", "note": null, "cover": file, "icon": file });
    let made = data(&workspace, "create_post", json!({ "input": input })).await?;
    let received = json!({ "title": "T", "state": "DRAFT", "note": null, "cover": "a.txt: abc", "icon": "YWJj" });
    assert_eq!(made["createPost"]["post"]["title"], received.to_string());

    let refusal = workspace.failed_call("blog.posts", json!({ "filter": { "any": [{ "state": "GONE" }] } })).await?;
    assert!(["Nothing was sent", "state", "DRAFT"].iter().all(|part| refusal.contains(part)), "{refusal}");
    workspace.server.finish().await
}

#[tokio::test]
async fn select_chooses_fields_of_the_result_and_nothing_else() -> TestResult {
    let (_server, workspace) = blog_on("graphql").await?;
    for select in
        ["who: name, posts(first: 1) { title } # }", "{ who: name ... on User { posts(first: 1) { title } } }"]
    {
        let user = data(&workspace, "user", json!({ "id": "1", "select": select })).await?;
        assert_eq!(user, json!({ "user": { "who": "Ada", "posts": [{ "title": "Notes" }] } }));
    }
    for (select, cause) in [
        ("id } secret user(id: 1) { id", "no selection set"),
        ("id } mutation { deletePost(id: 7)", "goes on after its closing brace"),
        ("{ id } fragment F on Query { secret }", "goes on after its closing brace"),
        ("id # \r } { secret", "goes on after its closing brace"),
        ("id ...F", "no named fragments"),
        ("... on Query { secret }", "cannot enter Query"),
        ("__schema { types { name } }", "no field `__schema`"),
        ("emial", "Did you mean `email`?"),
        ("posts(first: 1)", "needs fields of its own"),
        ("name { first }", "has no fields"),
        (&"posts(first: 1) { author { ".repeat(1000), "nests more than 32 deep"),
        (&format!("posts(first: {})", "[".repeat(30_000)), "nests more than 32 deep"),
        (&"id ".repeat(20_000), "32 KiB"),
    ] {
        let refusal = workspace.failed_call("blog.user", json!({ "id": "1", "select": select })).await?;
        assert!(refusal.contains("Nothing was sent") && refusal.contains(cause), "{refusal}");
    }
    let args = json!({ "input": { "title": "T" }, "select": "query { secret }" });
    assert!(workspace.failed_call("blog.create_post", args).await?.contains("cannot enter Query"));
    workspace.server.finish().await
}

#[tokio::test]
async fn errors_are_errors_whatever_the_status_and_keep_the_data_beside_them() -> TestResult {
    let (_server, workspace) = blog_on("graphql").await?;
    let failed = async |tool, args| workspace.failed_call(tool, args).await.and_then(|text| Ok(text.parse::<Value>()?));

    let denied = failed("blog.secret", json!({})).await?;
    assert_eq!((&denied["status"], &denied["http_status"]), (&json!("error"), &json!(200)));
    assert!(denied["detail"].as_str().unwrap().contains("Not for you") && denied.get("may_have_run").is_none());

    let half = failed("blog.create_post", json!({ "input": { "title": "Half" } })).await?;
    assert_eq!((&half["may_have_run"], &half["data"]["data"]["createPost"]["post"]["id"]), (&json!(true), &json!("7")));

    let args = json!({ "input": { "title": "T" }, "select": "post { author { posts { id } } }" });
    let refused = failed("blog.create_post", args).await?;
    assert!(
        refused["detail"].as_str().unwrap().contains("first") && refused.get("may_have_run").is_none(),
        "{refused}"
    );
    workspace.server.finish().await
}

#[tokio::test]
async fn an_endpoint_that_gives_no_schema_says_why() -> TestResult {
    let errors = |message| json!({ "errors": [{ "message": message }] }).to_string();
    for (status, body, cause) in [
        (400, errors("GraphQL introspection is not allowed"), "the provider `http`"),
        (200, errors("Authentication required"), "Authentication required"),
        (200, "<html>Sign in</html>".into(), "is no GraphQL"),
        (404, String::new(), "404"),
    ] {
        let service = Service::start(move |_| reply(status, &[], body.clone())).await?;
        let workspace = workspace_at(&service.url).await?;
        let connector = workspace.connector("blog").await?;
        assert!(connector["sync_error"].as_str().unwrap().contains(cause), "{connector}");
        workspace.server.finish().await?;
    }
    Ok(())
}
