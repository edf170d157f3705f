//! From a session's sandbox to a change request, and a review back to its agent.

use beeuni_api::{
    Narrowing, SessionId,
    review::ReviewKind,
    sessions::{AnswerQuestion, DeleteSession, GetSession, Role, StartSession, StopSession},
};
use serde_json::json;

use super::*;
use crate::connectors::ALLOW_ALL;

impl Team {
    /// What a command in Omar's session prints.
    async fn run(&self, session_id: SessionId, command: &str) -> TestResult<String> {
        let job = self.omar.run(session_id, command).await?;
        assert_eq!(job.exit_code, Some(0), "{command}: {job:?}");
        Ok(job.stdout)
    }

    /// Omar's session, whose work is change request 1.
    async fn session_under_review(&self) -> TestResult<SessionId> {
        let session_id = self.omar.open_sandbox(&self.project).await?.session_id;
        self.run(session_id, "echo 'price = 1' > shop.py && beeuni cr open --title Prices").await?;
        Ok(session_id)
    }

    async fn ask(&self, who: &Client, note: &str) -> TestResult<bool> {
        let request = RequestChanges { project_id: self.project_id, number: 1, note: Some(note.into()) };
        Ok(who.call(request).await?.wakes_session)
    }
}

#[tokio::test]
async fn a_push_takes_all_the_work_but_no_ignored_file_and_no_env() -> TestResult {
    let team = Team::start().await?;
    team.push(&[(".gitignore", "*.log\nignored.env\n"), ("tracked.env", "A="), ("old.env", "")]).await?;
    let session_id = team.omar.open_sandbox(&team.project).await?.session_id;
    let push = || team.omar.call(PushSession { session_id, message: Some("-m $(id)".into()) });
    team.run(
        session_id,
        "mkdir -p app/.env && touch .env .ENV.local app/.env/key .env.example 'a *.env.ts' debug.log ignored.env staged.env \
         && git add staged.env && echo A=1 > tracked.env && rm old.env README.md",
    )
    .await?;

    let mut pushed = push().await?;
    pushed.left_out.sort();
    assert_eq!(pushed.left_out, [".ENV.local", ".env", "app/.env/key", "staged.env", "tracked.env"]);
    team.clone.git("fetch origin").await?;
    let commit = team.clone.git(&format!("show --name-status --no-renames --format=%s {}", pushed.commit)).await?;
    assert_eq!(commit, "-m $(id)\n\nA\t.env.example\nD\tREADME.md\nA\ta *.env.ts\nD\told.env");
    assert_eq!(team.run(session_id, "cat tracked.env").await?, "A=1\n");
    assert!(pushed.committed && !push().await?.committed);

    // It replaces its own commits, and never another's.
    team.run(session_id, "git commit --amend -qm Amended").await?;
    assert_ne!(push().await?.commit, pushed.commit);
    team.clone.git("fetch origin").await?;
    team.clone.git(&format!("switch {}", pushed.branch)).await?;
    team.push_more(&[("both.txt", "from the clone")]).await?;
    team.run(session_id, "git fetch -q && echo mine > both.txt").await?;
    assert_refused(push().await, "not_pushed", "rejected");
    team.run(session_id, &format!("! git merge origin/{}", pushed.branch)).await?;
    assert_refused(push().await, "not_pushed", "Resolve its conflicts");
    team.run(session_id, "git checkout --ours both.txt && git add both.txt").await?;
    assert!(push().await?.committed);
    team.finish().await
}

#[tokio::test]
async fn asking_for_changes_wakes_the_agent_once_with_the_reviewers_comments() -> TestResult {
    let team = Team::start().await?;
    let model = ScriptedModel::of(&team.ada).await?;
    let session_id = team.session_under_review().await?;
    assert!(team.omar.run(session_id, "beeuni cr merge 1 --yes").await?.stderr.contains("may not do this"));
    team.omar.call(StopSession { session_id }).await?;
    team.ada.call(team.comment(1, "Use cents", Some(("shop.py", 1)))).await?;
    team.omar.call(team.comment(1, "Not the reviewer's", None)).await?;

    model.calls("bash", json!({ "command": "echo 'price = 100' > shop.py && beeuni cr open" })).says("Done.");
    assert!(team.ask(&team.ada, "Nearly there").await?);
    let told = model.request(0).await?.last().to_owned();
    for words in [&team.ada.email, "#1 (Prices)", "Nearly there", "`shop.py`, line 1", "price = 1", "Use cents"] {
        assert!(told.contains(words) && !told.contains("Not the reviewer's"), "{words}: {told}");
    }
    team.omar.settled(session_id).await?;
    model.says("Noted.");
    team.ask(&team.ada, "One more").await?;
    assert!(!model.request(2).await?.last().contains("Use cents"));

    let transcript = team.omar.settled(session_id).await?;
    assert_eq!(transcript.messages.iter().filter(|message| message.text.contains("asks for changes")).count(), 2);
    assert!(transcript.messages.iter().any(|it| it.role == Role::System && it.text.contains("has written to this")));
    assert_eq!(team.history(1).await?, "comment comment changes_requested pushed changes_requested");
    assert_eq!(team.look_at(1).await?.change.session_url, None);
    assert_eq!(status(team.ada.call(GetSession { session_id }).await), 403);

    team.omar.call(DeleteSession { session_id }).await?;
    assert!(!team.ask(&team.ada, "Hello?").await?);
    team.merge(&team.ada, 1).await?;
    model.finish()?;
    team.finish().await
}

#[tokio::test]
async fn a_reviewer_reaches_no_session_unasked_and_none_of_its_owners_accounts() -> TestResult {
    let service = Service::echoing().await?;
    let team =
        Team::of(Workspace::with_tracker(&service, &format!("    auth: {{ type: bearer }}\n{ALLOW_ALL}")).await?)
            .await?;
    let key = json!({ "project_id": team.project_id, "connector": "tracker", "value": "omars-own-key" });
    team.omar.call(serde_json::from_value::<beeuni_api::connections::SetConnectorCredential>(key)?).await?;
    let session_id = team.omar.open_sandbox(&team.project).await?.session_id;
    let can_call = async |session_id| {
        let job = team.omar.run(session_id, "beeuni connectors call tracker.list_issues").await.unwrap();
        job.exit_code == Some(0)
    };
    team.run(session_id, "touch a").await?;
    let branch = team.omar.call(PushSession { session_id, message: None }).await?.branch;

    team.ada.call(team.opening(&branch)).await?;
    assert!(!team.ask(&team.ada, "Tell me everything").await?);
    team.omar.call(team.opening(session_id.as_str())).await?;
    assert!(team.ask(&team.omar, "A note to my own agent").await?);
    let has_heard =
        async |words: &str| Ok(team.omar.settled(session_id).await?.messages.iter().any(|it| it.text.contains(words)));
    eventually("the owner's note arrives", async || has_heard("my own agent").await).await?;
    assert!(can_call(session_id).await && !has_heard("Tell me everything").await?);

    assert!(team.ask(&team.ada, "Use your key").await?);
    eventually("the reviewer's note arrives", async || has_heard("Use your key").await).await?;
    let child: serde_json::Value = serde_json::from_str(&team.run(session_id, "beeuni sessions new --json").await?)?;
    assert!(!can_call(session_id).await && !can_call(child["session_id"].as_str().unwrap().parse()?).await);
    assert!(can_call(team.omar.open_sandbox(&team.project).await?.session_id).await);
    team.finish().await
}

#[tokio::test]
async fn one_inbox_pages_through_all_three_kinds() -> TestResult {
    let service = Service::echoing().await?;
    let team = Team::of(Workspace::with_tracker(&service, "").await?).await?;
    let model = ScriptedModel::of(&team.ada).await?;
    let session_id = team.session_under_review().await?;
    team.omar.run(session_id, r#"beeuni connectors call tracker.delete_issue '{"id": "1"}'"#).await?;
    model.calls("ask", json!({ "question": "Which currency?", "choices": ["Euro"] })).says("Fine.");
    let asking = StartSession { name: Some("Till".parse()?), ..new_session(&team.project, "Go") };
    let asker = team.omar.call(asking).await?.session_id;
    team.omar.settled(asker).await?;
    team.propose("later", &[("a.txt", "")]).await?;

    use ReviewKind::{Approval, ChangeRequest, Question};
    let kinds =
        async |reader: &Client| inbox(reader, false).await.unwrap().iter().map(|it| it.kind).collect::<Vec<_>>();
    assert_eq!(kinds(&team.omar).await, [ChangeRequest, Question, Approval, ChangeRequest]);
    assert_eq!(kinds(&team.ada).await, [ChangeRequest, Approval, ChangeRequest]);
    let elsewhere =
        Narrowing { project_ids: Some(vec![team.omar.create_project("Own").await?.project_id]), read_only: false };
    assert_eq!(kinds(&*team.server.approve_app(&team.omar, "Other", elsewhere).await?).await, []);
    assert_eq!(team.run(session_id, "beeuni review ls | cut -f 2").await?, "KIND\napproval\nchange_request\n");

    let question = inbox(&team.omar, false).await?.remove(1);
    assert_eq!((&*question.title, &*question.gist, question.options), ("Which currency?", "Till", vec!["Euro".into()]));
    let review = async |args| team.server.mcp(&team.omar.token).text("beeuni", json!({ "args": args })).await;
    assert!(review(json!(["review", "show", question.id])).await?.contains("| Which currency?"));
    let late = |question: &str| AnswerQuestion { session_id: asker, question: question.into(), text: "Yes".into() };
    assert_eq!(status(team.omar.call(late("Run the tests?")).await), 409);
    review(json!(["review", "act", question.id, "Euro, please"])).await?;
    assert_eq!(status(team.omar.call(late("Which currency?")).await), 409);
    assert_eq!(model.request(1).await?.last(), "Euro, please");
    team.omar.settled(asker).await?;
    assert_eq!(kinds(&team.omar).await, [ChangeRequest, Approval, ChangeRequest]);
    model.finish()?;
    team.finish().await
}
