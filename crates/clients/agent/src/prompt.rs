//! The system prompt. Nothing in it changes from one call to the next, since all that follows is cached behind it.
//! Nor does it name the session, so that a fork keeps the cache, and the signatures of its reasoning stay valid.

use std::fmt::Write;

use beeuni_api::{Problem, skills::ListSystemSkills, turn::Turn};

use crate::tools::has_connectors;

const MAX_SKILLS: usize = 100;
/// It is about tools that this agent does not have.
const GUIDE_FOR_MCP_CLIENTS: &str = "beeuni";

pub(crate) async fn system(Turn { client, brief, .. }: &Turn) -> Result<String, Problem> {
    let mut prompt = include_str!("../prompts/system.md").replace("{default_branch}", &brief.default_branch);

    if has_connectors(brief) {
        prompt += &include_str!("../prompts/connectors.md").replace("{connectors}", &brief.connectors.join(", "));
    }

    prompt +=
        "\n# Skills\n\nA skill holds instructions for one kind of task. When one fits, load it with `skill` first.\n\n";
    let mut guides = client.call(ListSystemSkills {}).await?.skills;
    guides.retain(|guide| guide.name != GUIDE_FOR_MCP_CLIENTS);
    let own = brief.skills.iter().take(MAX_SKILLS).map(|skill| (&skill.name, &skill.description));
    let unshadowed = guides.iter().filter(|guide| brief.skills.iter().all(|skill| skill.name != guide.name));
    for (name, description) in own.chain(unshadowed.map(|guide| (&guide.name, &guide.description))) {
        let _ = writeln!(prompt, "- {name}: {description}");
    }
    if brief.skills.len() > MAX_SKILLS {
        prompt += "\nThe project has more, in /workspace/skills.\n";
    }

    let instructions = [
        (
            "The project's AGENTS.md",
            "A folder may have an AGENTS.md of its own, for the files under it.",
            &brief.agents_md,
        ),
        ("Your role", "The project wrote this for you.", &brief.agent_prompt),
    ];
    for (title, remark, text) in instructions {
        if let Some(text) = text.as_deref().map(str::trim).filter(|text| !text.is_empty()) {
            let _ =
                write!(prompt, "\n# {title}\n\n{remark} Where it differs from the habits above, it wins.\n\n{text}\n");
        }
    }
    Ok(prompt)
}
