use beeuni_api::sessions::StartSession;

use super::*;

#[tokio::test]
async fn a_session_drives_its_children_and_sees_no_other() -> TestResult {
    let world = World::new().await?;
    let (stranger, parent) = (world.open().await?, world.open().await?);
    world.model.says("Child here.");
    let child = world.start_child(parent, json!({ "prompt": "Report" })).await??;
    assert_eq!((child.parent_id, child.owner_id), (Some(parent), world.mira.user_id));
    let child = child.session_id;

    let read = world.call_as(parent, &format!("/v1/sessions/{child}/messages?wait_seconds=45"), Value::Null).await?;
    assert_eq!(read["messages"][1]["text"], "Child here.");
    let listed =
        world.call_as(parent, &format!("/v1/projects/{}/sessions", world.project.project_id), Value::Null).await?;
    let listed: Vec<_> = listed["sessions"].as_array().unwrap().iter().map(|session| &session["session_id"]).collect();
    assert_eq!(listed, [child.as_str(), parent.as_str()]);
    for (from, to) in [(parent, stranger), (child, parent)] {
        assert_eq!(world.call_as(from, &format!("/v1/sessions/{to}"), Value::Null).await?["status"], 403);
    }
    assert_eq!(world.list(world.listing()).await?, [child, parent, stranger]);
    world.finish().await
}

#[tokio::test]
async fn a_child_gets_no_secret_or_network_that_its_parent_lacks() -> TestResult {
    let world = World::new().await?;
    let open = "version: 1\ndefault_agent: open\nagents:\n  open: { secrets: all, network: public }\n";
    let both = format!("{open}  shut: {{ secrets: [SHARED], network: none }}\n");
    world.mira.push_files(&world.project, &[("beeuni.yaml", &both)]).await?;
    world.set_secret("SHARED", "1").await?;
    world.set_secret("DEPLOY_KEY", "2").await?;
    let shut = StartSession { agent: Some("shut".into()), prompt: None, ..new_session(&world.project, "") };
    let parent = world.mira.call(shut).await?.session_id;
    let child = world.start_child(parent, json!({ "agent": "open" })).await??.session_id;

    let probe = format!("echo \"[$SHARED$DEPLOY_KEY]\"; curl -s --noproxy '' {}", world.model.base_url);
    let sees = async |session_id| -> TestResult<(String, bool)> {
        let printed = world.mira.run(session_id, &probe).await?.stdout;
        Ok((printed.lines().next().context("no output")?.to_owned(), printed.contains("The `network` of this")))
    };
    assert_eq!(sees(world.open().await?).await?, ("[12]".into(), false));
    assert_eq!(sees(child).await?, ("[1]".into(), true));

    world.mira.push_files(&world.project, &[("beeuni.yaml", open)]).await?;
    assert_eq!(sees(child).await?, ("[]".into(), true));
    world.mira.say(parent, "Hello").await?;
    assert!(turn_error(&world.mira.settled(parent).await?).contains("shut"));
    world.finish().await
}
