//! All that one commit declares.

use crate::{
    Agent, BrokenSkill, Connector, Fault, Files, Policy, Rule, Skill, Tool, did_you_mean,
    fault::quoted,
    files::{read_text, spelling},
    manifest::{parse_manifest, read_manifest},
    skill::read_skills,
};

const MAX_PROMPT_KIB: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// There is always one, and the default comes first.
    pub agents: Vec<Agent>,
    /// As they are written.
    pub connectors: Vec<Connector>,
    pub policy: Policy,
    /// As they are written.
    pub tools: Vec<Tool>,
    pub agents_md: Option<String>,
    pub skills: Vec<Skill>,
    pub broken_skills: Vec<BrokenSkill>,
}

impl Config {
    /// Fails on a fault that would leave an agent with the wrong rights or instructions. A broken skill is only noted.
    pub fn load(files: &dyn Files) -> Result<Self, Fault> {
        let prompt = |path: &str| {
            let path = spelling(files, "", path).filter(|path| files.size(path).is_some());
            path.map(|path| read_text(files, &path, MAX_PROMPT_KIB)).transpose()
        };
        let (path, text) = read_manifest(files)?;
        let mut config = parse_manifest(&path, &text, files)?;
        for agent in &mut config.agents {
            agent.prompt = prompt(&agent.prompt_path())?;
        }
        let (skills, broken_skills) = read_skills(files);
        Ok(Self { agents_md: prompt("AGENTS.md")?, skills, broken_skills, ..config })
    }

    pub fn connector(&self, slug: &str) -> Option<&Connector> {
        self.connectors.iter().find(|connector| connector.slug.eq_ignore_ascii_case(slug.trim()))
    }

    /// The agent of that name, or with `None` the default one. The error is for the user.
    pub fn agent(&self, name: Option<&str>) -> Result<&Agent, String> {
        self.agents.iter().find(|agent| name.is_none_or(|name| agent.is_named(name))).ok_or_else(|| {
            let (name, names) = (name.unwrap_or_default(), self.agents.iter().map(|agent| &*agent.name));
            let (suggestion, names) = (did_you_mean(name, names.clone()), names.collect::<Vec<_>>().join(", "));
            format!("This project has no agent {}.{suggestion} Its beeuni.yaml declares: {names}.", quoted(name))
        })
    }

    /// What does not work, although the rest does.
    pub fn warnings(&self) -> Vec<String> {
        let skills = self.skills.iter().map(|skill| &*skill.name);
        let skills: Vec<_> = skills.chain(self.broken_skills.iter().map(|skill| &*skill.name)).collect();
        let slugs: Vec<_> = self.connectors.iter().map(|connector| &*connector.slug).collect();
        let lists = self.agents.iter().flat_map(|agent| {
            [
                agent.lists_absent("skill", &agent.skills, &skills),
                agent.lists_absent("connector", &agent.connectors, &slugs),
            ]
        });
        let is_idle = |rule: &Rule| !slugs.iter().any(|slug| rule.pattern.reaches(slug)) && !rule.pattern.reaches("");
        let rules = (1..).zip(&self.policy.rules).filter(|(_, rule)| is_idle(rule)).map(|(number, rule)| {
            format!("Rule {number} (`{}`) is for no connector that is declared. Correct it, or add one.", rule.pattern)
        });
        let own = lists.flatten().chain(rules).map(|cause| Fault::new("beeuni.yaml", cause));
        self.broken_skills.iter().map(|skill| skill.fault.clone()).chain(own).map(|fault| fault.to_string()).collect()
    }
}
