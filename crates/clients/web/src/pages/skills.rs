//! A project's skills: listing, reading and adding them.

use askama::Template;
use beeuni_api::{
    files::{FileContent, Position},
    skills::{AddSkill, BrokenSkill, ListSkills, ReadSkill, Skill, SkillList, SkillSource, SkillSummary},
};

use crate::{
    Result,
    frame::Frame,
    markdown::Markdown,
    respond::{redirect, render},
    visit::Visit,
};

#[derive(Template)]
#[template(path = "skills.html")]
struct SkillsPage {
    visit: Visit,
    frame: Frame,
    own: Vec<SkillSummary>,
    broken: Vec<BrokenSkill>,
    guides: Vec<SkillSummary>,
}

#[derive(Template)]
#[template(path = "skill.html")]
struct SkillPage {
    visit: Visit,
    frame: Frame,
    skill: Skill,
}

#[derive(Template)]
#[template(path = "new_skill.html")]
struct NewSkillPage {
    visit: Visit,
    frame: Frame,
}

impl SkillPage {
    fn file(&self) -> &str {
        self.visit.query.filled("file").unwrap_or("SKILL.md")
    }

    fn text(&self) -> Option<(&str, Option<Position>)> {
        if let FileContent::Text(page) = &self.skill.content { Some((&page.text, page.next)) } else { None }
    }

    /// The heading already shows what the front matter says.
    fn document<'a>(&self, text: &'a str) -> Option<Markdown<'a>> {
        let front_matter = text.trim_start_matches('\u{feff}').trim_start().strip_prefix("---");
        let body = front_matter.and_then(|rest| rest.split_once("\n---")).map_or(text, |(_, body)| body);
        self.file().to_lowercase().ends_with(".md").then(|| Markdown::document(body))
    }
}

pub async fn list(visit: Visit) -> Result {
    let SkillList { skills, broken } = visit.call(ListSkills { project_id: visit.project_id()? }).await?;
    let (own, guides) = skills.into_iter().partition(|skill| skill.source == SkillSource::Project);
    render(&SkillsPage { frame: Frame::load(&visit).await?, visit, own, broken, guides })
}

pub async fn show(visit: Visit) -> Result {
    let name = visit.path.unescaped("skill");
    let (file, query) = (visit.query.filled("file").map(String::from), &visit.query);
    let (project_id, offset, column) = (visit.project_id()?, query.number("offset")?, query.number("column")?);
    let skill = visit.call(ReadSkill { project_id, name, file, offset, column }).await?;
    render(&SkillPage { frame: Frame::load(&visit).await?, visit, skill })
}

pub async fn show_new(visit: Visit) -> Result {
    visit.call(ListSkills { project_id: visit.project_id()? }).await?;
    render(&NewSkillPage { frame: Frame::load(&visit).await?, visit })
}

pub async fn add(visit: Visit) -> Result {
    let project_id = visit.project_id()?;
    let [name, description, instructions] =
        ["name", "description", "instructions"].map(|field| visit.form.text(field).into());
    let edited = visit.call(AddSkill { project_id, name, description, instructions }).await?;
    visit.after_edit(&edited.change_request, || redirect(&format!("/projects/{project_id}/skills")))
}
