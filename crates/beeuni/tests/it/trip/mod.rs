//! From an empty instance to a merged change, in the browser, in a terminal and through the `beeuni` tool.

use anyhow::Context;
use http::header;
use serde_json::{Value, json};

use crate::{cli::shell::Shell, support::*, web::browser::walk};

const PROMPT: &str = "Build a landing page for our honey shop";
const NOTE: &str = "Say what a jar costs.";
const HEADLINE: &str = "Honey, by the jar";
const SERVE: &str = "python3 -m http.server 8000 --directory site >/tmp/server.log 2>&1 &
until curl -sf localhost:8000 >/dev/null; do sleep 0.05; done";

/// Its first answer stays unfinished until `second_turn`, so whoever sees it saw it stream.
async fn model_with_first_turn() -> TestResult<ScriptedModel> {
    let model = ScriptedModel::start(Wire::Compatible).await?;
    let write = |path, content| json!({ "path": path, "content": content });
    let look = Reply::call("read", json!({ "path": "AGENTS.md" })).and_call("glob", json!({ "pattern": "**/*.html" }));
    model.answers(Reply { text: "I will look at what is there first.".into(), ..look });
    let page = Reply::call("write", write("site/index.html", include_str!("index.html")));
    let site = page.and_call("write", write("site/style.css", include_str!("style.css")));
    model.answers(Reply {
        text: "There is no site yet. Plain HTML and CSS will do, with no build step.".into(),
        ..site
    });
    model.calls("bash", json!({ "command": SERVE })).then(Step::Linger(Reply::text(
        "The page is up on **port 8000**.\n\n- `site/index.html` has the headline and three honeys\n\
         - `site/style.css` fits it to phones too\n\nHave a look, and tell me what to change.",
    )));
    Ok(model)
}

/// What the agent does about the review.
fn second_turn(model: &ScriptedModel) {
    let price = json!([{ "old_string": "of the shop.", "new_string": "of the shop. €9 a jar." }]);
    model.calls("edit", json!({ "path": "site/index.html", "edits": price }));
    model.calls("bash", json!({ "command": "git commit -qam 'Give the price' && git push" }));
    model.says("The price is on the page, and pushed.");
}

/// `page` and `robots` are the two files as `main` has them in the end.
async fn conclude(server: TestServer, model: ScriptedModel, page: &str, robots: &str) -> TestResult {
    assert!(page.contains(HEADLINE) && page.contains("€9 a jar"), "{page}");
    assert_eq!(robots.trim(), "User-agent: *");
    assert!(model.request(4).await?.last().contains(NOTE));
    model.finish()?;
    server.finish().await
}

async fn preview(server: &TestServer, token: &str, link: &str) -> TestResult<String> {
    let host = link.split('/').nth(2).context("no link")?;
    Ok(HTTP.get(&server.url).header(header::HOST, host).bearer_auth(token).send().await?.text().await?)
}

#[tokio::test]
async fn in_the_browser() -> TestResult {
    let (server, model) = (TestServer::start().await?, model_with_first_turn().await?);
    let streamed = server.path("streamed");
    let given = json!({
        "setup_link": server.setup_link, "model_url": model.base_url, "model_key": MODEL_KEY,
        "prompt": PROMPT, "note": NOTE, "headline": HEADLINE, "streamed": streamed, "merged": server.path("merged"),
    });
    let answering = async {
        eventually("the streamed answer", async || Ok(streamed.exists())).await?;
        second_turn(&model);
        Ok(())
    };
    tokio::try_join!(walk("trip", &server, given), answering)?;

    let [page, robots]: [String; 2] = serde_json::from_slice(&std::fs::read(server.path("merged"))?)?;
    conclude(server, model, &page, &robots).await
}

#[tokio::test]
async fn in_a_terminal() -> TestResult {
    let (server, model) = (TestServer::start().await?, model_with_first_turn().await?);
    let token = server.sign_up("mira").await?.token;
    let shell = Shell::new()?.with("URL", &server.url).with("MODEL_URL", &model.base_url);
    for line in [
        &*format!("echo {token} | beeuni login --host $URL --token-stdin"),
        &format!(
            "echo {MODEL_KEY} | beeuni providers add local --kind openai --base-url $MODEL_URL --model m --key-stdin"
        ),
        "beeuni init shop && cd shop && beeuni validate && beeuni ship",
    ] {
        shell.output(line).await?;
    }
    let terminal = shell.terminal().await?;
    terminal.enter("cd shop; beeuni chat; echo chat ended $?", "What should the agent do?").await?;
    terminal.enter(PROMPT, "fits it to phones").await?;
    second_turn(&model);
    let session_id = shell.output("beeuni sessions ls --search HONEY | tail -1 | cut -f1").await?;
    shell.output(&format!("beeuni sessions wait {session_id}")).await?;
    terminal.tmux(&["send-keys", "C-d"]).await?;
    terminal.shows("chat ended 0").await?;

    terminal
        .enter(&format!("clear; export S={session_id}; beeuni sessions shell $S; echo shell ended $?"), "/workspace")
        .await?;
    terminal.enter("echo 'User-agent: *' > site/robots.txt; exit", "shell ended 0").await?;
    let edit = format!("beeuni sessions cp $S:site/index.html . && sed -i 's/Honey for sale/{HEADLINE}/' index.html");
    terminal.enter(&format!("{edit} && beeuni sessions cp index.html $S:site/; echo copied $?"), "copied 0").await?;
    let link = shell.output(&format!("beeuni sessions preview {session_id} 8000")).await?;
    assert!(preview(&server, &token, &link).await?.contains(HEADLINE));

    terminal
        .enter("clear; beeuni cr open --session $S --title 'Add a landing page'; echo opened $?", "opened 0")
        .await?;
    terminal.enter(&format!("beeuni cr request-changes 1 '{NOTE}'; echo asked $?"), "asked 0").await?;
    model.request(6).await?;
    terminal.enter("beeuni sessions wait $S && beeuni cr diff 1 | grep jar", "€9 a jar").await?;
    terminal.enter("beeuni cr merge 1; echo merged $?", "[y/N]").await?;
    terminal.enter("y", "merged 0").await?;

    let page = shell.output("beeuni files cat site/index.html").await?;
    conclude(server, model, &page, &shell.output("beeuni files cat site/robots.txt").await?).await
}

#[tokio::test]
async fn through_the_beeuni_tool() -> TestResult {
    let (server, model) = (TestServer::start().await?, model_with_first_turn().await?);
    let mira = server.sign_up("mira").await?;
    mira.call(model.provider(&mira)).await?;
    second_turn(&model);
    let mcp = server.mcp(&server.approve_app(&mira, "Editor", Default::default()).await?.token);
    let created = mcp.call("beeuni", json!({ "args": ["projects", "create", "shop", "--json"] })).await?;
    let project_id = &created["json"]["project_id"];
    let started =
        mcp.call("beeuni", json!({ "args": ["sessions", "new", "--json"], "project_id": project_id })).await?;
    let with = |args: &[&str]| json!({ "args": args, "session_id": started["json"]["session_id"] });
    let run = async |args: &[&str]| -> TestResult<String> {
        let printed: Value = mcp.call("beeuni", with(args)).await?;
        Ok(printed["stdout"].as_str().unwrap_or_default().to_owned())
    };

    assert!(run(&["chat", "--prompt", PROMPT]).await?.contains("port 8000"));
    for args in [&["sessions", "shell"][..], &["sessions", "cp", "a", "b"], &["sessions", "forward", "8000"], &["ship"]]
    {
        assert!(mcp.error("beeuni", with(args)).await?.contains("is refused in this tool"), "{args:?}");
    }
    run(&["sessions", "exec", "echo 'User-agent: *' > site/robots.txt"]).await?;
    run(&["sessions", "exec", &format!("sed -i 's/Honey for sale/{HEADLINE}/' site/index.html")]).await?;
    let link = run(&["sessions", "preview", "8000"]).await?;
    assert!(preview(&server, &mira.token, &link).await?.contains(HEADLINE));

    run(&["cr", "open", "--title", "Add a landing page"]).await?;
    run(&["cr", "request-changes", "1", NOTE]).await?;
    model.request(6).await?;
    run(&["sessions", "wait"]).await?;
    assert!(run(&["cr", "diff", "1"]).await?.contains("€9 a jar"));
    run(&["cr", "merge", "1", "--yes"]).await?;

    let page = run(&["files", "cat", "site/index.html"]).await?;
    conclude(server, model, &page, &run(&["files", "cat", "site/robots.txt"]).await?).await
}
