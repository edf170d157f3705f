//! Skills: a project's own, and the platform's guides. `Display` gives each as text for a model or a terminal.

use std::fmt;

use crate::{
    ProjectId,
    access::words,
    can,
    changes::Edited,
    files::FileContent,
    operation::{operation, types},
};

operation! {
    /// List the platform's guides (system skills), which teach how to use Beeuni.
    ListSystemSkills: GET "/v1/system-skills",
    input: {},
    output: SkillList,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "system_skill.list",

    /// Read one of the platform's guides, or one of its reference files.
    ReadSystemSkill: GET "/v1/system-skills/{name}",
    input: {
        name: String,
        /// A reference file, by its path in the skill's folder. The default is `SKILL.md`.
        file: Option<String>,
        /// Lines to skip.
        offset: Option<u64>,
        /// Characters to skip in the first line.
        column: Option<u64>,
    },
    output: Skill,
    requires: can::ReadSelf,
    credentials: Any,
    audit: "system_skill.read",

    /// List a project's skills, and after them the platform's guides.
    ListSkills: GET "/v1/projects/{projectId}/skills",
    input: { project_id: ProjectId },
    output: SkillList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "skill.list",

    /// Read a project's skill, or one of its reference files. A name that the project lacks may be a platform guide's.
    ReadSkill: GET "/v1/projects/{projectId}/skills/{name}",
    input: {
        project_id: ProjectId,
        name: String,
        /// A reference file, by its path in the skill's folder. The default is `SKILL.md`.
        file: Option<String>,
        /// Lines to skip.
        offset: Option<u64>,
        /// Characters to skip in the first line.
        column: Option<u64>,
    },
    output: Skill,
    requires: can::ReadProject,
    credentials: Any,
    audit: "skill.read",

    /// Add a skill, as `skills/<name>/SKILL.md`. Where the caller may not change the default branch, it becomes a
    /// change request.
    AddSkill: POST "/v1/projects/{projectId}/skills",
    input: {
        project_id: ProjectId,
        /// Up to 64 letters, digits and hyphens.
        name: String,
        /// What it is for and when to use it, in up to 1,024 characters.
        description: String,
        /// Markdown.
        instructions: String,
    },
    output: Edited,
    requires: can::ProposeChanges,
    credentials: Any,
    audit: "skill.add",
}

words! {
    SkillSource { Project = "project", Platform = "platform" }
}

types! {
    SkillSummary { name: String, description: String, source: SkillSource }
    /// A skill that does not load.
    BrokenSkill { name: String, problem: String }
    SkillList { skills: Vec<SkillSummary>, broken: Vec<BrokenSkill> }

    Skill {
        name: String,
        description: String,
        source: SkillSource,
        /// Where a project's skill lies in the repository.
        folder: Option<String>,
        /// A page of `SKILL.md`, or of the file that was asked for.
        content: FileContent,
        /// The reference files, which come with the first page of `SKILL.md`.
        files: Vec<String>,
        /// Whether there are too many to list them all.
        has_more_files: bool,
    }
}

impl fmt::Display for SkillList {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for group in self.skills.chunk_by(|left, right| left.source == right.source) {
            let is_own = group[0].source == SkillSource::Project;
            writeln!(formatter, "{}", if is_own { "The project's skills:" } else { "The platform's guides:" })?;
            group.iter().try_for_each(|skill| writeln!(formatter, "- {}: {}", skill.name, skill.description))?;
        }
        if !self.broken.is_empty() {
            writeln!(formatter, "Skills that do not load:")?;
        }
        self.broken.iter().try_for_each(|skill| writeln!(formatter, "- {}: {}", skill.name, skill.problem))
    }
}

impl fmt::Display for Skill {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.content.fmt(formatter)?;
        if !self.files.is_empty() {
            let place = self.folder.as_ref().map(|folder| format!(", in {folder}/")).unwrap_or_default();
            write!(formatter, "\n\nReference files{place}:\n{}\n", self.files.join("\n"))?;
        }
        if self.has_more_files {
            writeln!(formatter, "There are more. List the folder to see them all.")?;
        }
        Ok(())
    }
}
