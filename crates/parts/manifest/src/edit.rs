//! Writes changed connectors and policy back to `beeuni.yaml`, keeping its comments, its order and how it was saved.

use serde::Serialize;
use serde_json::{Value, json};
use yaml_edit::{Mapping, Sequence, YamlFile, YamlNode};

use crate::{
    Config, Connector, Fault, Files, Policy, Rule,
    manifest::{parse_manifest, read_manifest},
};

/// The path and the new text of the manifest, once it declares `connectors` and `policy`.
pub fn rewrite(files: &dyn Files, connectors: &[Connector], policy: &Policy) -> Result<(String, String), Fault> {
    let (path, text) = read_manifest(files)?;
    let before = parse_manifest(&path, &text, files)?;
    let wanted = Config { connectors: connectors.to_vec(), policy: policy.clone(), ..before.clone() };

    // Aliases and merge keys can make an edit mean something else, so only a text that reads as wanted is taken.
    let refusal = |cause: &str| Fault::new(&path, format!("This edit cannot be made. {cause}"));
    let tangled = || refusal("An alias, a merge key or the file's layout would change its meaning. Make it by hand.");
    let edited = edit(&text, &before, &wanted).ok_or_else(tangled)?;
    if parse_manifest(&path, &edited, files).map_err(|fault| refusal(&fault.cause))? != wanted {
        return Err(tangled());
    }

    let saved = String::from_utf8(files.read(&path).unwrap_or_default()).unwrap_or_default();
    let mark = if saved.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let line_break = if saved.contains("\r\n") { "\r\n" } else { "\n" };
    Ok((path, format!("{mark}{}", edited.replace('\n', line_break))))
}

fn edit(text: &str, before: &Config, wanted: &Config) -> Option<String> {
    let mut text = text.replace('\u{a0}', " ");
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    let root = |file: &YamlFile| file.document()?.as_mapping();
    let with_root = [text.clone(), text + "version: 1\n"].into_iter().filter_map(|text| text.parse().ok());
    let (root, file) = with_root.into_iter().find_map(|file: YamlFile| Some((root(&file)?, file)))?;

    if before.connectors != wanted.connectors {
        edit_connectors(&section(&root, "connectors")?, &before.connectors, &wanted.connectors)?;
    }
    if before.policy != wanted.policy {
        edit_policy(&section(&root, "policy")?, &before.policy, &wanted.policy)?;
    }
    Some(file.to_string())
}

/// A key that is absent, or has nothing under it, gets an empty block.
fn section(root: &Mapping, key: &str) -> Option<Mapping> {
    if root.get_mapping(key).is_none_or(|section| section.is_empty() && !root.is_flow_style()) {
        root.set(key, Mapping::new_pending_block());
    }
    root.get_mapping(key)
}

fn edit_connectors(section: &Mapping, before: &[Connector], wanted: &[Connector]) -> Option<()> {
    for removed in before.iter().filter(|old| !wanted.contains(old)) {
        let is_its = |key: &YamlNode| key.as_scalar().is_some_and(|key| key.as_string().to_lowercase() == removed.slug);
        section.remove(section.keys().find(is_its)?);
    }
    for added in wanted.iter().filter(|new| !before.contains(new)) {
        let fields = json!(added.declaration);
        let lines = fields.as_object()?.iter().map(|(key, value)| format!("{key}: {}\n", flow(value)));
        let declaration = if section.is_flow_style() { flow(&fields) } else { lines.collect() };
        section.set(&*added.slug, mapping(&declaration)?);
    }
    Some(())
}

fn edit_policy(section: &Mapping, before: &Policy, wanted: &Policy) -> Option<()> {
    if before.default != wanted.default {
        match section.contains_key("default") {
            true => section.set("default", wanted.default.to_string()),
            false => section.insert_at_index(0, "default", wanted.default.to_string()),
        }
    }
    if before.rules == wanted.rules {
        return Some(());
    }
    if before.rules.is_empty() {
        section.set("rules", Sequence::new_pending_block());
    }
    edit_rules(&section.get_sequence("rules")?, &before.rules, &wanted.rules)
}

/// Leaves in place each rule that stays, and so its comment.
fn edit_rules(list: &Sequence, before: &[Rule], wanted: &[Rule]) -> Option<()> {
    let mut rest = before;
    let mut stale = Vec::new();
    let mut at = 0;
    for rule in wanted {
        match rest.iter().position(|old| old == rule) {
            Some(skipped) => {
                stale.extend(at..at + skipped);
                (rest, at) = (&rest[skipped + 1..], at + skipped);
            }
            None => list.insert(at, mapping(&flow(rule))?),
        }
        at += 1;
    }
    stale.into_iter().chain(at..at + rest.len()).rev().try_for_each(|at| list.remove(at).map(drop))
}

fn mapping(yaml: &str) -> Option<Mapping> {
    yaml.parse::<YamlFile>().ok()?.document()?.as_mapping()
}

/// A value on one line, as a person would type it.
fn flow(value: &impl Serialize) -> String {
    match json!(value) {
        Value::Object(fields) => {
            let fields: Vec<_> =
                fields.iter().map(|(key, value)| format!("{}: {}", scalar(key), flow(value))).collect();
            format!("{{ {} }}", fields.join(", "))
        }
        Value::Array(items) => format!("[{}]", items.iter().map(flow).collect::<Vec<_>>().join(", ")),
        Value::String(text) => scalar(&text),
        other => other.to_string(),
    }
}

fn scalar(text: &str) -> String {
    let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.replace("://", "").bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-/".contains(&byte));
    let has_meaning = ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf", "infinity"];
    if is_word && !has_meaning.contains(&&*text.to_lowercase()) {
        return text.into();
    }
    let escaped = |letter: char| match letter {
        '\u{7f}'..='\u{a0}' | '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}' => {
            format!("\\u{:04x}", letter as u32)
        }
        _ => letter.into(),
    };
    json!(text).to_string().chars().map(escaped).collect()
}
