//! Commands that wait for a session, while their connection drops.

use std::time::Duration;

use super::relay::Relay;
use crate::{cli::shell::Shell, support::*};

#[tokio::test]
async fn exec_and_wait_go_on_after_a_dropped_connection() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session_id = mira.open_sandbox(&mira.create_project("website").await?).await?.session_id;
    let (model, (relay, url)) = (ScriptedModel::of(&mira).await?, Relay::to(&server).await?);
    let shell = Shell::of(&server, &mira)?.with("BEEUNI_API_URL", url).with("BEEUNI_SESSION_ID", session_id);
    let hold = "until [ -e go ]; do sleep 0.05; done";
    model.calls("bash", serde_json::json!({ "command": hold }));
    model.says("Done.");
    mira.say(session_id, "Wait for it").await?;

    let exec = format!("beeuni sessions exec 'sleep 2; echo early; {hold}; echo late' | tee seen");
    let outage = async {
        eventually("the first output", async || Ok(shell.path("seen").metadata().is_ok_and(|seen| seen.len() > 0)))
            .await?;
        for _ in 0..3 {
            tokio::time::sleep(Duration::from_millis(100)).await;
            relay.cut();
        }
        mira.run(session_id, "touch go").await
    };
    let (printed, answer, _) = tokio::try_join!(shell.output(&exec), shell.output("beeuni sessions wait"), outage)?;
    assert_eq!((&*printed, &*answer), ("early\nlate", "Done."));
    server.finish().await
}
