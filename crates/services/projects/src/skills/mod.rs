//! A project's skills, and behind them the platform's guides.

mod guides;

use std::sync::Arc;

use beeuni_api::{
    Problem, can,
    changes::Edited,
    excerpt,
    files::Window,
    grants::GrantKind,
    skills::{AddSkill, BrokenSkill, ListSkills, ReadSkill, Skill, SkillList, SkillSource, SkillSummary},
};
use beeuni_core::{Allowed, Call, Error, Result, Routes};
use beeuni_manifest::{self as manifest, Agent, did_you_mean, draft_skill};

use crate::{ProjectState, Projects, edits::Edit, files::page};

/// With a full page of `SKILL.md`, the list must still fit in one result.
const MAX_FILE_LIST_BYTES: usize = 8000;

pub(crate) fn mount(routes: &mut Routes, projects: &Arc<Projects>) {
    routes
        .of(projects)
        .add(list_skills)
        .add(read_skill)
        .add(add_skill)
        .add(guides::list_guides)
        .add(guides::read_guide);
}

/// The project's skills that one caller may see.
struct Visible<'a> {
    skills: Vec<&'a manifest::Skill>,
    broken: Vec<&'a manifest::BrokenSkill>,
}

impl Projects {
    async fn visible<'a>(&self, proof: &Allowed<can::ReadProject>, project: &'a ProjectState) -> Result<Visible<'a>> {
        let agents: Vec<&Agent> = match proof.caller().session_id {
            Some(session_id) => self.session_agents(project, session_id).await?,
            None => Vec::new(),
        };
        let withheld = self.core.withheld(proof.caller(), proof.project_id, GrantKind::Skill).await?;
        let allows = |name: &str| !withheld.has(name) && agents.iter().all(|agent| agent.skills.allows(name));
        Ok(Visible {
            skills: project.config.skills.iter().filter(|skill| allows(&skill.name)).collect(),
            broken: project.config.broken_skills.iter().filter(|skill| allows(&skill.name)).collect(),
        })
    }
}

fn summary(skill: &manifest::Skill, source: SkillSource) -> SkillSummary {
    SkillSummary { name: skill.name.clone(), description: skill.description.clone(), source }
}

async fn list_skills(service: Arc<Projects>, Call { proof, .. }: Call<ListSkills>) -> Result<SkillList> {
    let project = service.state(proof.project_id).await?;
    let Visible { skills, broken } = service.visible(&proof, &project).await?;
    let guides = guides::summaries().filter(|guide| skills.iter().all(|skill| skill.name != guide.name));
    let broken = broken.iter().map(|skill| BrokenSkill { name: skill.name.clone(), problem: skill.fault.to_string() });
    let own = skills.iter().map(|skill| summary(skill, SkillSource::Project));
    Ok(SkillList { skills: own.chain(guides).collect(), broken: broken.collect() })
}

async fn add_skill(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<AddSkill>) -> Result<Edited> {
    let add = move |edit: &mut Edit<'_>| {
        let drafted = draft_skill(edit.files, &input.name, &input.description, &input.instructions);
        let (path, text) = drafted.map_err(Problem::invalid_input)?;
        edit.write(&path, text);
        Ok(format!("Add the skill {}", input.name.trim()))
    };
    service.edit(&proof, &writer, add).await
}

/// What a caller asked to read.
struct Wanted {
    name: String,
    file: Option<String>,
    window: Window,
}

impl Wanted {
    fn new(name: &str, file: Option<String>, offset: Option<u64>, column: Option<u64>) -> Self {
        let file = file.filter(|file| !file.trim().is_empty());
        Self { name: name.trim().to_lowercase(), file, window: Window { offset, column, limit: None } }
    }

    /// The file's path from the root. The caller's may start at the skill's folder, or at the root.
    fn path(&self, skill: &manifest::Skill) -> Result<String, Problem> {
        let folder = format!("{}/", skill.folder);
        let file = self.file.as_deref().map(|file| file.trim_start_matches("./").trim_start_matches(&folder));
        let file = file.filter(|file| !file.eq_ignore_ascii_case(&skill.main_file)).unwrap_or(&skill.main_file);
        if file.split('/').any(|step| step == "..") { Err(self.no_such_file()) } else { Ok(folder + file) }
    }

    fn is_first_page(&self) -> bool {
        self.file.is_none() && self.window.offset.unwrap_or(0) == 0 && self.window.column.unwrap_or(0) == 0
    }

    fn no_such_file(&self) -> Problem {
        let (name, file) = (&self.name, excerpt(self.file.as_deref().unwrap_or_default()));
        Problem::not_found(format!("The skill {name} has no file {file}. Read it without `file` to see its files."))
    }

    fn no_such_skill<'a>(&self, others: impl Iterator<Item = &'a str>) -> Problem {
        let (name, suggestion) = (excerpt(&self.name), did_you_mean(&self.name, others));
        Problem::not_found(format!(
            "There is no skill {name}.{suggestion} `read_skill` with no name lists them, and with `project_id` a \
             project's own too."
        ))
    }
}

async fn read_skill(service: Arc<Projects>, Call { proof, input, writer, .. }: Call<ReadSkill>) -> Result<Skill> {
    let wanted = Wanted::new(&input.name, input.file, input.offset, input.column);
    let project = service.state(proof.project_id).await?;
    let Visible { skills, broken } = service.visible(&proof, &project).await?;
    let Some(skill) = skills.iter().find(|skill| skill.name == wanted.name) else {
        return match broken.iter().find(|skill| skill.name == wanted.name) {
            Some(skill) => Err(Problem::conflict(skill.fault.to_string()).with_code("broken_skill").into()),
            None => Ok(guides::read(&wanted, skills.iter().map(|skill| &*skill.name))
                .inspect(|guide| writer.name_target(&guide.name))?),
        };
    };
    writer.name_target(&skill.name);

    let (path, folder, lists_files) = (wanted.path(skill)?, skill.folder.clone(), wanted.is_first_page());
    let file = path.clone();
    let read = service.read_tree(&proof, Some(project.main_commit.clone()), move |tree| {
        let files = if lists_files { tree.list(&folder, None)?.entries } else { Vec::new() };
        Ok((tree.file(&file), files))
    });
    let (blob, files) = read.await?;
    let blob = blob.map_err(|error| match error {
        Error::Problem(_) => wanted.no_such_file().into(),
        failure => failure,
    })?;
    let content = page(service.repositories.of(proof.project_id).bytes_of(blob)?, wanted.window, &path).await?;

    let files =
        files.iter().filter(|file| file.path != path).filter_map(|file| file.path.get(skill.folder.len() + 1..));
    let mut bytes = 0;
    let files = files.map(String::from).take_while(|file| {
        bytes += file.len() + 1;
        bytes <= MAX_FILE_LIST_BYTES
    });
    let files = files.collect();
    let SkillSummary { name, description, source } = summary(skill, SkillSource::Project);
    let (folder, has_more_files) = (Some(skill.folder.clone()), bytes > MAX_FILE_LIST_BYTES);
    Ok(Skill { name, description, source, folder, content, files, has_more_files })
}
