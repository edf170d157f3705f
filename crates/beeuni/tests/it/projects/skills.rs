//! A project's skills.

use std::os::unix::fs::symlink;

use beeuni_api::skills::{ListSkills, ReadSkill, Skill, SkillSource};

use super::*;

const NOTES: &str = "---\nname: notes\ndescription: Write release notes.\n---\nSee references/style.md.\n";

async fn read(client: &Client, project: &Project, name: &str, file: Option<&str>) -> Result<Skill, Problem> {
    let (project_id, name, file) = (project.project_id, name.into(), file.map(Into::into));
    client.call(ReadSkill { project_id, name, file, offset: None, column: None }).await
}

#[tokio::test]
async fn skills_load_with_their_files_and_a_broken_one_says_why() -> TestResult {
    let (server, mira, project) = start().await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    checkout.write("skills/notes/references/style.md", "Be brief.")?;
    symlink("../common/deploy", checkout.path("skills/deploy"))?;
    let files = [
        ("skills/notes/SKILL.md", NOTES),
        ("skills/half/SKILL.md", "---\nname: half\ndescription: \"open\n---\n"),
        ("common/deploy/SKILL.md", NOTES),
        (".beeuni/opencode/skills/Triage/Skill.md", "\u{feff}---\r\ndescription: Sort issues.\r\n---\r\n"),
    ];
    checkout.commit(&files).await?;
    assert_says(&checkout.git("push").await?, "remote: warning: skills/half/SKILL.md, line 3, column 14:");

    let listed = mira.call(ListSkills { project_id: project.project_id }).await?.to_string();
    let own = "- deploy: Write release notes.\n- notes: Write release notes.\n- triage: Sort issues.\n";
    assert_says(&listed, &format!("The project's skills:\n{own}The platform's guides:\n- beeuni: "));
    assert_says(&listed, "Skills that do not load:\n- half: skills/half/SKILL.md, line 3");
    let read = |name, file| read(&mira, &project, name, file);
    let with_files = format!("{NOTES}\n\nReference files, in skills/notes/:\nreferences/style.md\n");
    assert_eq!(read("Notes", None).await?.to_string(), with_files);
    assert_eq!(read("notes", Some("references/style.md")).await?.to_string(), "Be brief.");
    assert_eq!(read("deploy", None).await?.to_string(), NOTES);
    assert_says(&read("triage", Some("SKILL.md")).await?.to_string(), "Sort issues.");
    assert_eq!(read("beeuni", None).await?.source, SkillSource::Platform);
    assert_refused(read("half", None).await, 409, "put quotes around text");
    assert_refused(read("note", None).await, 404, "Did you mean `notes`?");
    for file in ["missing.md", "references", "../half/SKILL.md"] {
        assert_refused(read("notes", Some(file)).await, 404, "Read it without `file`");
    }
    server.finish().await
}
