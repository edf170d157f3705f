//! `sessions preview` and `sessions forward`.

use std::process::Stdio;

use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::TcpStream,
};

use super::*;
use crate::cli::shell::Shell;

/// Answers with the count of its input, and so only once that has ended.
const COUNTER: &str = "node -e \"require('net').createServer({ allowHalfOpen: true }, c => {
    let n = 0; c.on('data', d => n += d.length).on('end', () => c.end(String(n))) }).listen(7000)\"";

#[tokio::test]
async fn preview_prints_the_same_link_in_a_terminal_a_sandbox_and_the_tool() -> TestResult {
    let stage = Stage::start().await?;
    let (link, session_id) = (format!("{}/", stage.origin), stage.session_id);
    let shell = Shell::of(&stage.server, &stage.mira)?.with("SESSION", session_id);
    assert_eq!(shell.output("beeuni sessions preview $SESSION 3000").await?, link);
    assert_eq!(shell.output("beeuni sessions preview --port 3000 $SESSION").await?, link);
    assert_eq!(
        shell.output("beeuni sessions preview $SESSION").await?,
        format!("PORT\tPROGRAM\tURL\n3000\tnode\t{link}")
    );
    assert!(shell.transcript("beeuni sessions preview $SESSION 70000").await?.contains("is not a port"));
    assert!(
        shell.transcript("beeuni sessions preview $SESSION 3001").await?.contains("Nothing listens on port 3001 yet")
    );
    assert_eq!(stage.mira.run(session_id, "beeuni sessions preview 3000").await?.stdout.trim(), link);

    let mcp = stage.server.mcp(&stage.mira.token);
    let args = json!({ "args": ["sessions", "preview", "3000", "--json"], "session_id": session_id });
    assert_eq!(mcp.call("beeuni", args).await?["json"]["url"], link);
    assert!(mcp.error("beeuni", json!({ "args": ["sessions", "preview", "--open"] })).await?.contains("refused"));
    stage.server.finish().await
}

#[tokio::test]
async fn forward_carries_any_bytes_and_each_end_of_them_but_not_the_sign_in() -> TestResult {
    let stage = Stage::start().await?;
    stage.serve(7000, COUNTER).await?;
    let shell = Shell::of(&stage.server, &stage.mira)?.with("SESSION", stage.session_id);
    let mut command = shell.line("exec beeuni sessions forward $SESSION 0:3000 0:7000 0:7001 --json");
    let mut forward = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    let printed = BufReader::new(forward.stdout.take().unwrap()).lines().next_line().await?.unwrap();
    let printed: Value = serde_json::from_str(&printed)?;
    let [site, counter, silent] = [0, 1, 2].map(|at| format!("127.0.0.1:{}", printed["forwards"][at]["local_port"]));

    assert!(TcpStream::connect(&silent).await?.read_u8().await.is_err());
    let complaint = BufReader::new(forward.stderr.as_mut().unwrap()).lines().next_line().await?.unwrap();
    assert!(complaint.starts_with("Nothing listens on port 7001"), "{complaint}");

    let (mut connection, mut count) = (TcpStream::connect(&counter).await?, String::new());
    connection.write_all(&vec![0xff; 3_000_000]).await?;
    connection.shutdown().await?;
    connection.read_to_string(&mut count).await?;
    assert_eq!(count, "3000000");

    let cookies = |letter: &str| format!("a=1; beeuni_session=beeuni_web_{}; b=2", letter.repeat(43));
    let seen = json(HTTP.get(format!("http://{site}/")).header(header::COOKIE, cookies("S"))).await?;
    assert_eq!(seen["headers"]["cookie"], cookies("x"));

    let taken = shell.transcript(&format!("beeuni sessions forward $SESSION {}:3000", &site[10..])).await?;
    assert!(taken.contains("Cannot listen on port") && taken.contains("0:3000"), "{taken}");
    shell.output(&format!("kill -INT {}", forward.id().unwrap())).await?;
    assert!(forward.wait().await?.success());
    stage.server.finish().await
}
