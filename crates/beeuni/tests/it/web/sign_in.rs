use beeuni_api::tokens::ListTokens;
use http::header;

use super::{Reply, Visitor};
use crate::support::{HTTP, PASSWORD, TestResult, TestServer};

#[tokio::test]
async fn only_the_printed_link_creates_the_first_user_and_only_once() -> TestResult {
    let server = TestServer::start().await?;
    let visitor = Visitor::new(&server);
    let link = server.setup_link.as_ref().unwrap().strip_prefix(&server.url).unwrap();
    let form = [("email", "mira@example.com"), ("password", PASSWORD)];

    assert_eq!(visitor.get("/sign-in").await?.location(), "/setup");
    visitor.get("/setup").await?.assert_shows(200, "Open the set-up link");
    visitor.post("/setup?token=guess", &form).await?.assert_shows(403, "link is not valid");
    visitor.with_origin("https://other.example").post(link, &form).await?.assert_shows(403, "Wrong address");

    assert_eq!(visitor.post(link, &form).await?.location(), "/first-steps");
    assert_eq!(visitor.get(link).await?.location(), "/sign-in");
    visitor.post(link, &form).await?.assert_shows(409, "already has its first user");
    server.finish().await
}

#[tokio::test]
async fn a_wrong_password_keeps_the_email_and_never_echoes_the_password() -> TestResult {
    let server = TestServer::start().await?;
    server.sign_up("mira").await?;
    let form = [("email", "mira@example.com"), ("password", "not the right one")];
    let reply = Visitor::new(&server).post("/sign-in", &form).await?;
    reply.assert_shows(401, "The email or the password is wrong");
    assert!(reply.html.contains("value=\"mira@example.com\"") && !reply.html.contains("not the right one"));
    assert_eq!(reply.header("set-cookie"), "");
    server.finish().await
}

#[tokio::test]
async fn the_cookie_is_hidden_from_scripts_and_stays_on_https_behind_a_proxy() -> TestResult {
    for public_url in ["http://beeuni.example", "https://beeuni.example"] {
        let server = TestServer::start_with(move |serve| _ = serve.args(["--public-url", public_url])).await?;
        let mira = server.sign_up("mira").await?;
        // The `Host` is the listener's, as a proxy may send it.
        let visitor = Visitor::new(&server).with_origin(public_url);
        visitor.get("/sign-in").await?.assert_shows(200, "Sign in");

        let reply = visitor.sign_in("/sign-in", &mira).await?;
        let attributes: Vec<_> = reply.header("set-cookie").split("; ").collect();
        assert!(["HttpOnly", "SameSite=Lax", "Path=/"].iter().all(|wanted| attributes.contains(wanted)));
        assert_eq!(attributes.contains(&"Secure"), public_url.starts_with("https"));
        assert_eq!(attributes[0].starts_with("__Host-"), public_url.starts_with("https"));
        server.finish().await?;
    }
    Ok(())
}

#[tokio::test]
async fn signing_in_leads_back_to_the_page_and_never_to_another_site() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let stranger = Visitor::new(&server);
    let asked = stranger.get("/settings/keys?a=b%26c").await?;
    assert_eq!(stranger.sign_in(asked.location(), &mira).await?.location(), "/settings/keys?a=b%26c");

    let visitor = Visitor::signed_in(&server, &mira).await?;
    let elsewhere = [
        "https://other.example",
        "//other.example",
        "/\\other.example",
        "/\t/other.example",
        "/.//other.example",
        "/a/..//other.example",
        "javascript:alert(1)",
    ];
    for next in elsewhere {
        let path =
            format!("/sign-in?next={}", url::form_urlencoded::byte_serialize(next.as_bytes()).collect::<String>());
        assert_eq!(stranger.sign_in(&path, &mira).await?.location(), "/", "{next}");
        assert_eq!(visitor.get(&path).await?.location(), "/", "{next}");
    }
    server.finish().await
}

#[tokio::test]
async fn no_other_site_can_send_a_form() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let visitor = Visitor::signed_in(&server, &mira).await?;
    let form = [("action", "create"), ("name", "Forged")];

    for origin in ["https://other.example", "null", "http://127.0.0.1:1"] {
        let forger = visitor.with_origin(origin);
        let signed_in = forger.sign_in("/sign-in", &mira).await?;
        signed_in.assert_shows(403, &format!("href=\"{}/sign-in\"", server.url));
        assert_eq!(signed_in.header("set-cookie"), "");
        assert_eq!(forger.post("/settings/keys", &form).await?.status, 403);
        assert_eq!(forger.post("/sign-out", &[]).await?.status, 403);
    }
    let without_origin = HTTP.post(format!("{}/settings/keys", server.url)).header(header::COOKIE, &visitor.cookie);
    assert_eq!(Reply::to(without_origin.form(&form)).await?.status, 403);
    visitor.get("/settings/keys?action=create&name=Forged").await?.assert_shows(200, "First token");
    assert_eq!(mira.call(ListTokens {}).await?.tokens.len(), 1);
    server.finish().await
}

#[tokio::test]
async fn signing_out_ends_the_session_on_the_server() -> TestResult {
    let server = TestServer::start().await?;
    let visitor = Visitor::signed_in(&server, &server.sign_up("mira").await?).await?;
    visitor.get("/sign-out").await?.location();
    visitor.get("/connect").await?.assert_shows(200, "mira@example.com");

    let reply = visitor.post("/sign-out", &[]).await?;
    assert!(reply.location() == "/sign-in" && reply.header("set-cookie").contains("Max-Age=0"));
    assert_eq!(visitor.get("/connect").await?.location(), "/sign-in?next=%2Fconnect");
    assert_eq!(visitor.post("/sign-out", &[]).await?.location(), "/sign-in");
    server.finish().await
}

#[tokio::test]
async fn opening_localhost_leads_to_the_public_address() -> TestResult {
    let server = TestServer::start().await?;
    let host = server.url.replace("http://127.0.0.1", "localhost");
    let reply = Reply::to(HTTP.get(format!("{}/setup?token=abc", server.url)).header(header::HOST, host)).await?;
    assert_eq!(reply.location(), format!("{}/setup?token=abc", server.url));
    server.finish().await
}

#[tokio::test]
async fn pages_are_never_kept_and_what_they_load_is_kept_for_good() -> TestResult {
    let server = TestServer::start().await?;
    let visitor = Visitor::new(&server);
    let page = visitor.get("/no/such/page").await?;
    page.assert_shows(404, "No page has this address");
    assert_eq!(page.header("cache-control"), "no-store");
    assert!(page.header("content-security-policy").starts_with("default-src 'none';"));

    let assets: Vec<_> = page.html.split('"').filter(|text| text.starts_with("/assets/")).collect();
    assert!(assets.len() >= 3);
    for path in assets {
        let asset = visitor.get(path).await?;
        assert!(asset.status == 200 && asset.header("cache-control").contains("immutable"), "{path}");
    }
    let outdated = visitor.get("/assets/000000000000/app.css").await?;
    assert_eq!((outdated.status, outdated.header("cache-control")), (404, "no-store"));
    server.finish().await
}
