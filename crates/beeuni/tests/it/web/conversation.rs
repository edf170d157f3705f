use serde_json::json;

use super::{
    Visitor,
    browser::{HOSTILE, walk},
};
use crate::support::{Reply, ScriptedModel, Step, TestResult, TestServer};

#[tokio::test]
async fn a_dropped_connection_or_a_reload_loses_and_repeats_nothing_and_hostile_text_stays_text() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("Storefront").await?;
    mira.settled(mira.start_session(&project, "No model").await?.session_id).await?;

    let model = ScriptedModel::of(&mira).await?;
    let long = mira.open_sandbox(&project).await?;
    for number in 0..60 {
        model.says(&format!("Answer {number}."));
        mira.say(long.session_id, "Go on").await?;
        mira.settled(long.session_id).await?;
    }

    let write = json!({ "path": "total.sh", "content": format!("# {HOSTILE}\necho total=$((6 * 8))\n") });
    let edit = json!({ "path": "total.sh", "edits": [{ "old_string": "6 * 8", "new_string": "6 * 7" }] });
    let first = Reply { text: "I will write the script, and run it.".into(), ..Reply::call("write", write) };
    model.answers(first.and_call("edit", edit)).calls("bash", json!({ "command": "sh total.sh" }));
    model.calls("read", json!({ "path": HOSTILE })).then(Step::Stall(Reply::text("I am **halfway** through")));
    model.calls("ask", json!({ "question": "Which currency?", "choices": ["Euro", HOSTILE] }));
    model.says(&format!(
        "## Totals\n\n| Part | Euro |\n| --- | --- |\n| Cart | 42.00 |\n| Tax | 8.40 |\n\n\
         ```sh\necho \"total=$((6 * 7))\" # the cart\n```\n\n![chart](https://example.com/leak.png) {HOSTILE}"
    ));
    model.says("First answer").says("Second answer").says("Third answer");

    let session = mira.open_sandbox(&project).await?;
    let given = json!({ "session_url": session.url, "session_id": session.session_id, "long_url": long.url, "token": mira.token });
    walk("conversation", &server, given).await?;
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn a_form_that_is_sent_twice_takes_effect_once_and_needs_no_script() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let project = mira.create_project("Storefront").await?;
    let model = ScriptedModel::of(&mira).await?;
    model.says("One.").says("Two.");
    let visitor = Visitor::signed_in(&server, &mira).await?;

    let (list, start) =
        (format!("/projects/{}", project.project_id), [("action", "start"), ("once", "1"), ("text", "a\r\nb")]);
    let url = visitor.post(&list, &start).await?.location().to_owned();
    assert_eq!(visitor.post(&list, &start).await?.location(), url);
    let path = url.strip_prefix(&server.url).unwrap();
    for _ in 0..2 {
        assert_eq!(visitor.post(path, &[("once", "2"), ("text", "c")]).await?.location(), path);
    }
    let transcript = mira.settled(path.rsplit('/').next().unwrap().parse()?).await?;
    let texts: Vec<_> = transcript.messages.iter().map(|message| &*message.text).collect();
    assert_eq!(texts, ["a\nb", "One.", "c", "Two."]);

    let stream = Visitor::signed_in(&server, &omar).await?.get(&format!("{path}/live?after=0")).await?.html;
    assert!(stream.starts_with("event: problem") && !stream.contains("One."), "{stream}");
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn a_session_leads_to_the_providers_page_until_there_is_a_model() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let session = mira.start_session(&mira.create_project("Storefront").await?, "Hello").await?;
    mira.settled(session.session_id).await?;
    let (visitor, path) = (Visitor::signed_in(&server, &mira).await?, session.url.strip_prefix(&server.url).unwrap());
    assert!(visitor.get(path).await?.html.contains("Add a provider</a>"));
    let model = ScriptedModel::of(&mira).await?;
    assert!(!visitor.get(path).await?.html.contains("Add a provider</a>"));
    model.finish()?;
    server.finish().await
}
