//! The repository's pages.

use beeuni_api::ProjectRole;
use serde_json::json;

use super::{
    Visitor,
    browser::{HOSTILE, walk},
};
use crate::{
    projects::upstream::{Manner, Upstream},
    support::*,
};

const README: &str = "# Storefront\n\n![Logo](logo.svg)\n\nA small shop. Totals come from [the cart](src/cart.js#L3).\n\n\
    ## Running it\n\n```sh\nnpm ci && npm start # on port 3000\n```\n\n![Build](https://badges.example/build.svg)\n";
const CART: &str = "import { price } from \"./prices.js\";\n\nexport function total(cart) {\n  // In cents.\n  \
    return cart.items.reduce((sum, item) => sum + price(item.sku) * item.count, 0);\n}\n";
const LOGO: &str = r##"<svg xmlns="http://www.w3.org/2000/svg" width="48" height="48"><script>alert(1)</script>
    <rect width="48" height="48" rx="12" fill="#f7b500"/></svg>"##;

#[tokio::test]
async fn a_repository_is_browsed_searched_edited_and_synced_and_hostile_text_stays_text() -> TestResult {
    let upstream = Upstream::start(Manner::Private("x-access-token:upstream-token")).await?;
    let allowed = format!("--allow-private-host={}", upstream.address);
    let server = TestServer::start_with(move |serve| _ = serve.arg(&allowed)).await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Storefront").await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    checkout.commit(&[("README.md", README), ("logo.svg", LOGO), ("notes.txt", "\r\none\r\n")]).await?;
    checkout.write("src/cart.js", CART)?;
    checkout.git("add src").await?;
    let commit = async |message: &str| checkout.command("commit --quiet --message").arg(message).status().await;
    commit("Add up the cart\n\nPrices are whole cents, so that sums are exact.").await?;
    checkout.git("checkout -b checkout<b>&amp;#1").await?;
    checkout.write(&format!("odd/{HOSTILE} 100% #?\u{202e}"), format!("{HOSTILE}\u{202e}"))?;
    checkout.git("add odd").await?;
    commit(HOSTILE).await?;
    checkout.git("push --all").await?;

    let given = json!({
        "project_id": project.project_id,
        "token": mira.token,
        "upstream_url": upstream.url,
        "upstream_token": "upstream-token",
    });
    walk("repository", &server, given).await?;
    server.finish().await
}

#[tokio::test]
async fn a_download_is_never_a_page_and_an_edit_follows_the_role() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let project = mira.create_project("Storefront").await?;
    mira.push_files(&project, &[("a.html", "<script>"), ("logo.svg", LOGO), ("cr.txt", "a\rb")]).await?;
    let (base, visitor) = (format!("/projects/{}", project.project_id), Visitor::signed_in(&server, &omar).await?);
    assert_eq!(visitor.get(&format!("{base}/download?path=a.html")).await?.status, 403);

    mira.share_project(&project, &omar, ProjectRole::Viewer).await?;
    for (path, kind) in [("a.html", "application/octet-stream"), ("logo.svg", "image/svg+xml")] {
        let file = visitor.get(&format!("{base}/download?path={path}")).await?;
        assert_eq!(file.header("content-type"), kind);
        assert!(file.header("content-disposition").starts_with("attachment"));
        assert!(file.header("content-security-policy").contains("sandbox"));
    }
    assert!(visitor.get(&format!("{base}/download")).await?.html.starts_with("PK"));
    let save = async |name, content| {
        visitor
            .post(&format!("{base}/edit?new=file"), &[("action", "save"), ("name", name), ("content", content)])
            .await
    };
    save("new.txt", "Typed").await?.assert_shows(403, "Typed");

    mira.share_project(&project, &omar, ProjectRole::Member).await?;
    assert!(save("new.txt", "Typed").await?.location().contains("/changes/1"));
    assert_eq!(save("../x", "Typed").await?.status, 400);
    visitor.get(&format!("{base}/edit?path=cr.txt")).await?.assert_shows(200, "cannot be edited here");
    server.finish().await
}
