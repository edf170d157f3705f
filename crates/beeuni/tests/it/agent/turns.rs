use beeuni_api::{
    providers::{AddProvider, SetProjectModel},
    sessions::{StartSession, branch_name},
};
use serde_json::json;

use super::Rig;
use crate::support::*;

async fn edits_runs_and_pushes(wire: Wire) -> TestResult {
    let (rig, model) = Rig::start(wire, &[("greet.sh", "echo Helo, wörld\n")]).await?;
    let looking = Reply::text("I will look first.").and_call("grep", json!({ "pattern": "Helo" }));
    let edits = json!([{ "old_string": "Helo", "new_string": "Hello" }]);
    model.answers(looking.and_call("read", json!({ "path": "greet.sh" })));
    model.calls("edit", json!({ "path": "greet.sh", "edits": edits }));
    model.calls("bash", json!({ "command": "sh greet.sh" }));
    model.calls("bash", json!({ "command": "git commit -qam 'Fix the greeting' && git push -q origin HEAD" }));
    model.says("Fixed and pushed.").says("You are welcome.");

    assert_eq!(rig.turn("Fix the typo").await?, "Fixed and pushed.");
    assert_eq!(rig.turn("Thanks").await?, "You are welcome.");
    assert_eq!(
        model.request(5).await?.told,
        [
            "Fix the typo",
            "greet.sh:1:echo Helo, wörld",
            "1\techo Helo, wörld\n",
            "Edited greet.sh.\n@@ -1 +1 @@\n-echo Helo, wörld\n+echo Hello, wörld\n",
            "Hello, wörld\n[exit code 0]",
            "[exit code 0]",
            "Thanks",
        ]
    );
    let pushed = format!("show origin/{}:greet.sh", branch_name(rig.session_id));
    assert_eq!(Checkout::of(&rig.project, &rig.mira.token).await?.git(&pushed).await?, "echo Hello, wörld");
    assert!(!rig.run("env").await?.contains(MODEL_KEY));
    rig.finish(model).await
}

#[tokio::test]
async fn a_turn_edits_runs_and_pushes_on_anthropic() -> TestResult {
    edits_runs_and_pushes(Wire::Anthropic).await
}

#[tokio::test]
async fn a_turn_edits_runs_and_pushes_on_openai() -> TestResult {
    edits_runs_and_pushes(Wire::Responses).await
}

#[tokio::test]
async fn a_turn_edits_runs_and_pushes_on_google() -> TestResult {
    edits_runs_and_pushes(Wire::Google).await
}

#[tokio::test]
async fn a_turn_edits_runs_and_pushes_on_openrouter() -> TestResult {
    edits_runs_and_pushes(Wire::OpenRouter).await
}

#[tokio::test]
async fn a_turn_edits_runs_and_pushes_on_a_compatible_server() -> TestResult {
    edits_runs_and_pushes(Wire::Compatible).await
}

#[tokio::test]
async fn the_agent_is_told_of_its_project_and_loads_skills_on_demand() -> TestResult {
    let files = [
        ("AGENTS.md", "Prices are in cents."),
        ("agents/builder.md", "You keep the shop."),
        ("skills/release/SKILL.md", "---\nname: release\ndescription: How we ship.\n---\nTag it first.\n"),
    ];
    let (rig, model) = Rig::start(Wire::Anthropic, &files).await?;
    model.calls("skill", json!({ "name": "release" })).says("Done.");
    rig.turn("Ship it").await?;
    assert!(!model.request(0).await?.system.contains("\n- beeuni: "), "it was offered the guide for MCP clients");

    let seen = model.request(1).await?;
    for told in
        ["Prices are in cents.", "You keep the shop.", "- release: How we ship.\n", "- beeuni-cli: ", "cut from `main`"]
    {
        assert!(seen.system.contains(told), "{told}");
    }
    assert!(!seen.system.contains("Tag it first.") && seen.last().contains("Tag it first."));
    assert_eq!(seen.tools, ["bash", "job", "read", "write", "edit", "glob", "grep", "skill", "ask"]);
    rig.finish(model).await
}

#[tokio::test]
async fn a_question_ends_the_turn_and_the_next_message_answers_it() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    let asking = Reply::call("ask", json!({ "question": "Drop the table?", "choices": ["No", "Yes"] }));
    model.answers(asking.and_call("bash", json!({ "command": "touch dropped" }))).says("It stays.");
    rig.send("Tidy up").await?;
    let waiting = rig.settled().await?.waiting_for;
    assert_eq!((&*waiting[0].text, &waiting[0].options[..]), ("Drop the table?", &["No".into(), "Yes".into()][..]));

    assert_eq!(rig.turn("No").await?, "It stays.");
    assert_eq!(model.request(1).await?.told[2..], ["Not run: the person has yet to answer your question.", "No"]);
    rig.run("test ! -e dropped").await?;
    rig.finish(model).await
}

#[tokio::test]
async fn the_model_is_the_sessions_then_the_agents_the_projects_and_the_accounts() -> TestResult {
    let mut rig = Rig::without_model(&[]).await?;
    assert!(rig.failed_turn("Hello").await?.contains("`beeuni providers add "));

    let (model, project_id) = (ScriptedModel::start(Wire::Compatible).await?, rig.project.project_id);
    let models = ["account", "project", "agent", "session"].map(|name| name.parse().unwrap());
    rig.mira.call(AddProvider { models: models.to_vec(), ..model.provider(&rig.mira) }).await?;
    model.says("1").says("2").says("3").says("4");
    rig.turn("Hello").await?;
    rig.mira.call(SetProjectModel { project_id, model: Some("scripted/project".into()) }).await?;
    rig.turn("Hello").await?;
    let manifest = "version: 1\ndefault_agent: builder\nagents:\n  builder:\n    model: scripted/agent\n";
    rig.mira.push_files(&rig.project, &[("beeuni.yaml", manifest)]).await?;
    rig.turn("Hello").await?;
    let start = StartSession { model: Some("scripted/session".into()), ..new_session(&rig.project, "Hello") };
    rig.session_id = rig.mira.call(start).await?.session_id;
    rig.settled().await?;

    for (number, name) in models.iter().enumerate() {
        assert_eq!(model.request(number).await?.body["model"], **name);
    }
    rig.finish(model).await
}
