//! The platform's guides say only what is so.

use beeuni_api::skills::{ListSystemSkills, ReadSystemSkill, Skill};

use super::*;

/// The text of every guide and reference file.
async fn read_all(client: &Client) -> TestResult<String> {
    let guides = client.call(ListSystemSkills {}).await?.skills;
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../services/projects/guides"))?;
    assert_eq!(guides.len(), folders.count());

    let mut all = String::new();
    for guide in guides {
        let read = |file| client.call(ReadSystemSkill { name: guide.name.clone(), file, offset: None, column: None });
        let Skill { content, files, .. } = read(None).await?;
        let text = content.to_string();
        all += &text;
        assert_eq!(text.matches("See references/").count(), files.len(), "{}", guide.name);
        for file in files {
            assert_says(&text, &file);
            all += &read(Some(file)).await?.to_string();
        }
    }
    Ok(all)
}

#[tokio::test]
async fn each_command_flag_and_example_in_the_guides_is_real() -> TestResult {
    let (server, mira, project) = start().await?;
    let guides = read_all(&mira).await?;

    let commands: Vec<_> = guides.split("`beeuni ").skip(1).filter_map(|rest| rest.split('`').next()).collect();
    assert!(commands.len() > 20);
    for command in commands {
        let names = command.split(' ').take_while(|word| word.bytes().all(|byte| byte.is_ascii_lowercase()));
        let help = server.command().args(names).arg("--help").output().await?;
        assert!(help.status.success(), "beeuni {command}");
        for flag in command.split(' ').filter(|word| word.starts_with("--")) {
            assert_says(str::from_utf8(&help.stdout)?, flag);
        }
    }
    let example = |language| guides.split(language).nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let files = [("beeuni.yaml", example("```yaml")), ("skills/release/SKILL.md", example("```markdown"))];
    mira.push_files(&project, &files).await?;
    assert_eq!(current(&mira, &project).await?.warnings, [""; 0]);
    server.finish().await
}
