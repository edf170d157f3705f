//! Writes a changed configuration back to its files, keeping their comments, their order and how they were saved.

mod flow;
mod sections;

pub(crate) use flow::flow;
use yaml_edit::YamlFile;

use crate::{
    Agent, Config, Fault, Files,
    files::{joined, spelling},
    manifest::{parse_manifest, read_manifest},
};

/// The path and the new text of each file that must change for `files` to declare the agents, prompts, connectors,
/// policy and tools of `wanted`. No file is removed, so the prompt of a removed agent stays.
pub fn rewrite(files: &dyn Files, wanted: &Config) -> Result<Vec<(String, String)>, Fault> {
    let before = Config::load(files)?;
    let prompts = wanted.agents.iter().filter(|agent| !before.agents.iter().any(|old| has_prompt_of(old, agent)));
    let prompts = prompts.filter_map(|agent| Some((prompt_file(files, agent), agent.prompt.clone()?)));
    let changed = prompts.chain(rewrite_manifest(files, &before, wanted)?);
    Ok(changed.map(|(path, text)| (path.clone(), as_saved(files, &path, &text))).collect())
}

fn has_prompt_of(old: &Agent, new: &Agent) -> bool {
    (&old.name, &old.prompt) == (&new.name, &new.prompt)
}

fn prompt_file(files: &dyn Files, agent: &Agent) -> String {
    let path = agent.prompt_path();
    let in_folder_as_spelled = || {
        let (folder, name) = path.split_once('/')?;
        Some(joined(&spelling(files, "", folder)?, name))
    };
    spelling(files, "", &path).or_else(in_folder_as_spelled).unwrap_or(path.clone())
}

/// With the byte order mark and the line breaks of the file that is there.
fn as_saved(files: &dyn Files, path: &str, text: &str) -> String {
    let saved = String::from_utf8(files.read(path).unwrap_or_default()).unwrap_or_default();
    let mark = if saved.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_break = if saved.contains("\r\n") { "\r\n" } else { "\n" };
    format!("{mark}{}", text.replace('\n', line_break))
}

/// What of a configuration the manifest alone says. Of the agents' order, only the default's place matters.
fn meaning(config: &Config) -> impl PartialEq + '_ {
    let mut agents: Vec<_> = config.agents.iter().map(|agent| (&agent.name, agent.settings())).collect();
    agents.get_mut(1..).unwrap_or_default().sort_by_key(|(name, _)| *name);
    (agents, &config.connectors, &config.policy, &config.tools)
}

fn rewrite_manifest(files: &dyn Files, before: &Config, wanted: &Config) -> Result<Option<(String, String)>, Fault> {
    if meaning(before) == meaning(wanted) {
        return Ok(None);
    }
    let (path, text) = read_manifest(files)?;
    // Aliases and merge keys can make an edit mean something else, so only a text that reads as wanted is taken.
    let refusal = |cause: &str| Fault::new(&path, format!("This edit cannot be made. {cause}"));
    let tangled = || refusal("An alias, a merge key or the file's layout would change its meaning. Make it by hand.");
    let edited = edit(&text, before, wanted).ok_or_else(tangled)?;
    let after = parse_manifest(&path, &edited, files).map_err(|fault| refusal(&fault.cause))?;
    if meaning(&after) != meaning(wanted) {
        return Err(tangled());
    }
    Ok(Some((path, edited)))
}

fn edit(text: &str, before: &Config, wanted: &Config) -> Option<String> {
    let mut text = text.replace('\u{a0}', " ");
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let root = |file: &YamlFile| file.document()?.as_mapping();
    let with_root = [text.clone(), text + "version: 1\n"].into_iter().filter_map(|text| text.parse().ok());
    let (root, file) = with_root.into_iter().find_map(|file: YamlFile| Some((root(&file)?, file)))?;
    sections::edit(&root, before, wanted)?;
    Some(file.to_string())
}
