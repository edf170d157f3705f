//! Tests on other people's documents. `scripts/test-data <folder>` runs them.

mod openapi;
mod search;

use std::{fs, path::PathBuf};

use beeuni_api::skills::{ListSkills, ReadSkill, SkillSource};

use crate::support::*;

#[tokio::test]
#[ignore = "scripts/test-data runs it, on a folder of data"]
async fn published_skills_load_whole() -> TestResult {
    let published = PathBuf::from(std::env::var("BEEUNI_TEST_DATA")?).join("skills");
    let mut texts = Vec::new();
    for folder in fs::read_dir(published)? {
        let folder = folder?;
        texts.push((folder.file_name().display().to_string(), fs::read_to_string(folder.path().join("SKILL.md"))?));
    }
    texts.sort();
    assert!(!texts.is_empty(), "the folder has no skills");
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("skills").await?;
    let checkout = Checkout::of(&project, &mira.token).await?;
    texts.iter().try_for_each(|(name, text)| checkout.write(&format!("skills/{name}/SKILL.md"), text))?;
    checkout.commit(&[]).await?;
    checkout.git("push").await?;

    let project_id = project.project_id;
    let mut listed = mira.call(ListSkills { project_id }).await?;
    listed.skills.retain(|skill| skill.source == SkillSource::Project);
    assert_eq!((listed.broken, listed.skills.len()), (Vec::new(), texts.len()));
    for (skill, (name, text)) in listed.skills.into_iter().zip(texts) {
        assert_eq!(skill.name, name);
        let opening: Vec<_> = skill.description.split(' ').take(3).collect();
        assert!(opening.len() == 3 && text.contains(&opening.join(" ")), "{skill:?}");
        let read = mira.call(ReadSkill { project_id, name, file: None, offset: None, column: None }).await?;
        assert!(read.to_string() == text, "{} came back changed", skill.name);
    }
    server.finish().await
}
