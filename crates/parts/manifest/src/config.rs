//! All that one commit declares.

use crate::{
    BrokenSkill, Fault, Files, Network, Selection, Skill, did_you_mean,
    fault::quoted,
    files::{read_text, spelling},
    manifest::read_agents,
    skill::read_skills,
};

const MAX_PROMPT_KIB: u64 = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Config {
    /// There is always one, and the default comes first.
    pub agents: Vec<Agent>,
    pub agents_md: Option<String>,
    pub skills: Vec<Skill>,
    pub broken_skills: Vec<BrokenSkill>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub name: String,
    pub model: Option<String>,
    pub secrets: Selection,
    pub skills: Selection,
    pub network: Network,
    /// The text of `agents/<name>.md`.
    pub prompt: Option<String>,
}

impl Agent {
    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.trim().to_lowercase()
    }
}

impl Config {
    /// Fails on a fault that would leave an agent with the wrong rights or instructions. A broken skill is only noted.
    pub fn load(files: &dyn Files) -> Result<Self, Fault> {
        let prompt = |path: &str| {
            let path = spelling(files, "", path).filter(|path| files.size(path).is_some());
            path.map(|path| read_text(files, &path, MAX_PROMPT_KIB)).transpose()
        };
        let mut agents = read_agents(files)?;
        for agent in &mut agents {
            agent.prompt = prompt(&format!("agents/{}.md", agent.name))?;
        }
        let (skills, broken_skills) = read_skills(files);
        Ok(Self { agents, agents_md: prompt("AGENTS.md")?, skills, broken_skills })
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
        let mut warnings: Vec<_> = self.broken_skills.iter().map(|skill| skill.fault.to_string()).collect();
        let names = self.skills.iter().map(|skill| &*skill.name);
        let names = names.chain(self.broken_skills.iter().map(|skill| &*skill.name));
        for Agent { name: agent, skills, .. } in &self.agents {
            let Selection::Only(listed) = skills else { continue };
            if let Some(absent) = listed.iter().find(|listed| !names.clone().any(|name| name == *listed)) {
                let suggestion = did_you_mean(absent, names.clone());
                let cause = format!(
                    "The agent `{agent}` lists a skill {} that is not there.{suggestion} Add the skill, or unlist it.",
                    quoted(absent)
                );
                warnings.push(Fault::new("beeuni.yaml", cause).to_string());
            }
        }
        warnings
    }
}
