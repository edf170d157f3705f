//! What passes between a visitor and the program in the sandbox.

use std::time::Duration;

use beeuni_api::{
    ports::ListPorts,
    sessions::{GetSession, SessionStatus, StopSession},
    users::SignOut,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::*;

#[tokio::test]
async fn the_program_takes_itself_for_localhost_and_its_headers_reach_no_other_host() -> TestResult {
    let stage = Stage::start().await?;
    let request = stage.request(Method::PUT, "/a%2Fb?").bearer_auth(&stage.mira.token);
    let request = request.header("origin", &stage.origin).header("referer", format!("{}/cart", stage.origin));
    let seen = json(request.header("x-forwarded-host", "proxy.example")).await?;
    assert_eq!([&seen["method"], &seen["url"]], ["PUT", "/a%2Fb?"]);
    let named = ["host", "origin", "referer", "x-forwarded-host"].map(|name| seen["headers"][name].as_str());
    assert_eq!(
        named,
        [Some("localhost:3000"), Some("http://localhost:3000"), Some("http://localhost:3000/cart"), None]
    );

    let asked = [
        ("set-cookie", "cart=1; Domain=localhost; Path=/"),
        ("set-cookie", "beeuni_pass=mine"),
        ("set-cookie", "=__Host-beeuni_pass=mine"),
        ("location", "http://localhost:3000/next"),
        ("clear-site-data", "\"cookies\""),
        ("x-accel-redirect", "/internal"),
        ("x-frame-options", "DENY"),
        ("content-security-policy", "img-src 'self'; frame-ancestors *"),
        ("cache-control", "public, max-age=60"),
    ];
    let response = stage.get_as_mira("/").query(&asked).send().await?;
    let all = |name| response.headers().get_all(name).iter().map(|it| it.to_str().unwrap()).collect::<Vec<_>>();
    assert_eq!(all("set-cookie"), ["cart=1; Path=/"]);
    assert_eq!(all("location"), [format!("{}/next", stage.origin)]);
    assert_eq!(
        all("content-security-policy"),
        ["img-src 'self'", &format!("frame-ancestors 'self' {}", stage.server.url)]
    );
    assert_eq!(all("cache-control"), ["private, max-age=60"]);
    assert!(["clear-site-data", "x-accel-redirect", "x-frame-options"].map(all).concat().is_empty());

    let large: Vec<u8> = (0..3_000_000u32).map(|number| (number % 251) as u8).collect();
    let echo = stage.request(Method::POST, "/echo").bearer_auth(&stage.mira.token).body(large.clone());
    assert!(echo.send().await?.bytes().await? == large);
    stage.server.finish().await
}

#[tokio::test]
async fn a_websocket_passes_from_its_own_page_alone_until_access_ends() -> TestResult {
    let stage = Stage::start().await?;
    let browser = stage.server.browser(&stage.mira).await?;
    let pass = stage.pass(&browser).await?;
    let socket = |origin: &str| {
        let request = stage.get("/live").header("connection", "Upgrade").header("upgrade", "websocket");
        request.header(header::COOKIE, &pass).header(header::ORIGIN, origin)
    };
    assert_eq!(status(socket(&stage.origin.replace("//3000-", "//3001-"))).await?, 403);

    let mut connection = socket(&stage.origin).send().await?.upgrade().await?;
    connection.write_u64(42).await?;
    assert_eq!(connection.read_u64().await?, 42);
    browser.call(SignOut {}).await?;
    assert!(tokio::time::timeout(Duration::from_secs(60), connection.read_u8()).await?.is_err());
    stage.server.finish().await
}

#[tokio::test]
async fn ports_are_listed_and_a_silent_one_says_why_without_waking_the_sandbox() -> TestResult {
    let stage = Stage::start().await?;
    let (mira, session_id) = (&stage.mira, stage.session_id);
    let on_ipv6 = stage.serve(4000, "node ~/site.cjs 4000 ::1").await?;
    let files = stage.serve(8000, "python3 -m http.server 8000").await?;
    let mute =
        stage.serve(9000, "node -e \"require('net').createServer(c => c.end('SSH-2.0\\\\n')).listen(9000)\"").await?;
    let ports = mira.call(ListPorts { session_id }).await?.ports;
    let listed: Vec<_> = ports.iter().map(|it| (it.port.get(), it.program.as_deref().unwrap())).collect();
    assert_eq!(listed, [(3000, "node"), (4000, "node"), (8000, "python3"), (9000, "node")]);

    assert_eq!(json(stage.get_as_mira(&on_ipv6)).await?["headers"]["host"], "localhost:4000");
    let file = format!("{files}/beeuni.yaml");
    let text = stage.get_as_mira(&file).send().await?.text().await?;
    let head = stage.request(Method::HEAD, &file).bearer_auth(&mira.token).send().await?;
    assert!(text.contains("version") && header_of(&head, "content-length") == text.len().to_string());

    let detail = async |url: &str| TestResult::Ok(json(stage.get_as_mira(url)).await?["detail"].to_string());
    assert!(detail(&mute).await?.contains("no answer in plain HTTP"));
    // Beeuni's own ports in the sandbox would act as the session.
    assert!(detail(&stage.origin.replace("//3000-", "//887-")).await?.contains("Nothing listens on port 887"));
    mira.call(StopSession { session_id }).await?;
    assert!(detail("/").await?.contains("The session has stopped"));
    assert_eq!(mira.call(ListPorts { session_id }).await?.ports, []);
    assert_eq!(mira.call(GetSession { session_id }).await?.status, SessionStatus::Stopped);
    stage.server.finish().await
}
