//! What comes first. The expected results are model-labelled.

use super::*;

#[tokio::test]
async fn an_action_is_found_by_what_a_request_means() -> TestResult {
    let workspace = shop(with_model).await?;
    workspace.until_indexed().await?;
    for (query, tool) in [
        (PARAPHRASE, "shop.create_refund"),
        ("where is my package?", "shop.track_parcel"),
        ("mail a message", "shop.send_email"),
        ("list orders", "shop.list_orders"),
    ] {
        let found = workspace.tool("search_connector_actions", json!({ "query": query })).await?;
        assert_eq!(found["actions"][0]["tool"], tool, "{query}");
    }
    for unrelated in ["photosynthesis in ferns", "¿?", "the"] {
        assert_eq!(workspace.best(unrelated).await?, "", "{unrelated}");
    }
    let odd = format!("refund \u{202e}\u{1f41d} 支払い {} {}", "x".repeat(500), "é ".repeat(2000));
    assert_eq!(workspace.best(&odd).await?, "shop.create_refund");
    workspace.server.finish().await
}

#[tokio::test]
async fn with_no_model_words_find_actions_and_nothing_is_indexing() -> TestResult {
    let workspace = shop(|_| {}).await?;
    assert!(!workspace.is_indexing().await?);
    assert_eq!(workspace.best("Refunding payments").await?, "shop.create_refund");
    assert_eq!(workspace.best(PARAPHRASE).await?, "");
    workspace.server.finish().await
}

#[tokio::test]
async fn the_form_of_a_request_chooses_between_reading_changing_and_deleting() -> TestResult {
    let workspace = shop(|_| {}).await?;
    for (query, tool) in [
        ("what notes does the order have?", "shop.list_order_notes"),
        ("leave a note on an order", "shop.add_order_note"),
        ("remove the notes of an order", "shop.delete_order_notes"),
    ] {
        assert_eq!(workspace.best(query).await?, tool, "{query}");
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn a_connector_or_an_action_that_is_named_comes_first() -> TestResult {
    let workspace = Workspace::open().await?;
    workspace.declare_specs(&[("north", SHOP), ("south-east", SHOP)]).await?;
    for (query, tool) in [
        ("list orders in South East", "south-east.list_orders"),
        ("north: list orders", "north.list_orders"),
        ("south-east.list_product_reviews", "south-east.list_product_reviews"),
    ] {
        assert_eq!(workspace.best(query).await?, tool, "{query}");
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn the_action_that_gives_an_id_follows_the_best_hits_that_need_it() -> TestResult {
    let workspace = shop(|_| {}).await?;
    for (query, finder) in
        [("reviews of the Blue Kettle", "shop.search_products"), ("product reviews", "shop.list_products")]
    {
        let found = workspace.search(query).await?;
        assert!(found[..3].iter().all(|tool| tool.ends_with("_reviews")), "{found:?}");
        assert_eq!(found[3], finder);
    }
    workspace.server.finish().await
}

#[tokio::test]
async fn routes_are_found_by_meaning_too() -> TestResult {
    let workspace = Workspace::on(TestServer::start_with(with_model).await?).await?;
    let search = async |query: &str| workspace.mcp.text("search_api", json!({ "query": query, "limit": 3 })).await;
    assert!(search("list secrets").await?.contains("/secrets"));
    eventually("a search by meaning", async || Ok(search("confidential").await?.contains("/secrets"))).await?;
    assert_eq!(crate::mcp::api_tools::misranked_routes(&workspace.mcp).await?, []);
    workspace.server.finish().await
}
