//! What a session may do in its project.

use beeuni_api::{
    ProjectRole, SessionId,
    secrets::{SetSecrets, UnsetSecret},
};

use super::*;

/// What the command prints, on both streams.
async fn shell(person: &Person, session_id: SessionId, command: &str) -> TestResult<String> {
    Ok(person.run(session_id, &format!("exec 2>&1; {command}")).await?.stdout)
}

#[tokio::test]
async fn a_sessions_branch_takes_pushes_from_that_session_and_its_owner_alone() -> TestResult {
    let (server, mira, project) = start().await?;
    let noor = server.sign_up("noor").await?;
    mira.share_project(&project, &noor, ProjectRole::Member).await?;
    let (own, other) = (mira.open_sandbox(&project).await?, noor.open_sandbox(&project).await?);

    let push =
        format!("git commit --allow-empty -m Work && git push origin HEAD HEAD:main HEAD:x HEAD:{}", other.branch);
    let printed = shell(&mira, own.session_id, &push).await?;
    assert_says(&printed, &format!("[new branch]      HEAD -> {}", own.branch));
    assert_eq!(printed.matches("A session pushes only its own branch").count(), 3, "{printed}");

    let (manager, member) = (Checkout::of(&project, &mira.token).await?, Checkout::of(&project, &noor.token).await?);
    member.git(&format!("push origin HEAD:{}", other.branch)).await?;
    assert_says(&member.refused(&format!("push origin :{}", own.branch)).await?, "belongs to whoever started");
    manager.git(&format!("merge origin/{}", own.branch)).await?;
    manager.git("push").await?;
    assert_says(&manager.refused(&format!("push origin HEAD:{}", other.branch)).await?, "belongs to whoever started");
    manager.git(&format!("push origin :{}", other.branch)).await?;
    server.finish().await
}

#[tokio::test]
async fn a_session_sees_only_the_skills_that_its_agent_and_its_parents_list() -> TestResult {
    let (server, mira, project) = start().await?;
    let skill = "---\ndescription: A skill.\n---\n";
    let manifest = "agents:\n  lead:\n    skills: [one, two]\n  aide:\n    skills: [two, three]\n";
    let files = ["skills/one/SKILL.md", "skills/two/SKILL.md", "skills/three/SKILL.md"].map(|path| (path, skill));
    mira.push_files(&project, &[&files[..], &[("beeuni.yaml", manifest)]].concat()).await?;
    let parent = mira.open_sandbox(&project).await?.session_id;
    let child = mira.run(parent, "beeuni sessions new --agent aide").await?.stdout.trim().parse()?;
    let skills = |session_id| shell(&mira, session_id, "beeuni skills ls | awk '$2 == \"project\" { print $1 }'");

    assert_eq!(skills(parent).await?, "one\ntwo\n");
    assert_eq!(skills(child).await?, "two\n");
    assert_says(&shell(&mira, child, "beeuni skills show three").await?, "There is no skill");
    mira.push_files(&project, &[("beeuni.yaml", "agents:\n  aide:\n")]).await?;
    assert_eq!(skills(child).await?, "");
    server.finish().await
}

#[tokio::test]
async fn a_secret_reaches_the_next_command_exactly_as_it_was_set() -> TestResult {
    let (server, mira, project) = start().await?;
    let (project_id, session_id) = (project.project_id, mira.open_sandbox(&project).await?.session_id);
    let value = " pa$word 'é' \"${HOME}\" \\\n=\n";
    let print = || shell(&mira, session_id, "printf %s \"${KEY-unset}\" | od -An -v -tu1 | xargs");
    let spelled = |text: &str| text.bytes().map(|byte| byte.to_string()).collect::<Vec<_>>().join(" ") + "\n";
    assert_eq!(print().await?, spelled("unset"));

    mira.call(SetSecrets { project_id, secrets: [("KEY".parse()?, value.into())].into() }).await?;
    assert_eq!(print().await?, spelled(value));
    mira.call(UnsetSecret { project_id, name: "KEY".parse()? }).await?;
    assert_eq!(print().await?, spelled("unset"));
    server.finish().await
}
