//! The platform's guides: skills that are built into the binary.

use std::sync::{Arc, LazyLock};

use beeuni_api::{
    Problem,
    files::Pager,
    skills::{ListSystemSkills, ReadSystemSkill, Skill, SkillList, SkillSource, SkillSummary},
};
use beeuni_core::{Call, Result};
use beeuni_manifest::{self as manifest, Config, FilesInMemory};

use super::{Wanted, summary};
use crate::Projects;

macro_rules! guide_files {
    ($($path:literal),* $(,)?) => {
        FilesInMemory(&[$((concat!("skills/", $path), include_str!(concat!("../../guides/", $path)))),*])
    };
}

const FILES: FilesInMemory<'static> = guide_files! {
    "beeuni/SKILL.md",
    "beeuni-cli/SKILL.md",
    "beeuni-connectors/SKILL.md",
    "beeuni-projects/SKILL.md",
    "beeuni-projects/references/manifest.md",
    "beeuni-projects/references/skills.md",
    "beeuni-sessions/SKILL.md",
};

static GUIDES: LazyLock<Vec<manifest::Skill>> =
    LazyLock::new(|| Config::load(&FILES).map(|config| config.skills).unwrap_or_default());

pub(super) fn summaries() -> impl Iterator<Item = SkillSummary> {
    GUIDES.iter().map(|guide| summary(guide, SkillSource::Platform))
}

/// `others` are the names of other skills that the caller may have meant.
pub(super) fn read<'a>(wanted: &Wanted, others: impl Iterator<Item = &'a str>) -> Result<Skill, Problem> {
    let guide = GUIDES.iter().find(|guide| guide.name == wanted.name);
    let guide = guide.ok_or_else(|| wanted.no_such_skill(others.chain(GUIDES.iter().map(|guide| &*guide.name))))?;
    let path = wanted.path(guide)?;
    let content =
        Pager::page(FILES.text(&path).ok_or_else(|| wanted.no_such_file())?.as_bytes(), wanted.window, &path)?;
    let files = FILES.under(&guide.folder).filter(|file| wanted.is_first_page() && *file != guide.main_file);
    let SkillSummary { name, description, source } = summary(guide, SkillSource::Platform);
    let files = files.map(String::from).collect();
    Ok(Skill { name, description, source, folder: None, content, files, has_more_files: false })
}

pub(super) async fn list_guides(_: Arc<Projects>, _: Call<ListSystemSkills>) -> Result<SkillList> {
    Ok(SkillList { skills: summaries().collect(), broken: Vec::new() })
}

pub(super) async fn read_guide(_: Arc<Projects>, Call { input, .. }: Call<ReadSystemSkill>) -> Result<Skill> {
    Ok(read(&Wanted::new(&input.name, input.file, input.offset, input.column), std::iter::empty())?)
}
