//! Changes each section of `beeuni.yaml` in place. `None` means that the file's layout is in the way.

use serde::Serialize;
use serde_json::{Map, Value, json};
use yaml_edit::{AsYaml, Mapping, Sequence, YamlFile, YamlNode};

use super::flow::flow;
use crate::{Agent, Config, Policy};

pub(super) fn edit(root: &Mapping, before: &Config, wanted: &Config) -> Option<()> {
    edit_agents(root, &before.agents, &wanted.agents)?;
    edit_named(root, "connectors", &before.connectors, &wanted.connectors, |one| (&one.slug, json!(one.declaration)))?;
    if before.policy != wanted.policy {
        edit_policy(&section(root, "policy")?, &before.policy, &wanted.policy)?;
    }
    edit_named(root, "tools", &before.tools, &wanted.tools, |one| (&one.name, json!(one.declaration)))
}

/// A key that is absent, or has nothing under it, gets an empty block.
fn section(parent: &Mapping, key: impl AsYaml + Copy) -> Option<Mapping> {
    if parent.get_mapping(key).is_none_or(|section| section.is_empty() && !parent.is_flow_style()) {
        parent.set(key, Mapping::new_pending_block());
    }
    parent.get_mapping(key)
}

fn key_of(section: &Mapping, name: &str) -> Option<YamlNode> {
    section.keys().find(|key| key.as_scalar().is_some_and(|key| key.as_string().to_lowercase() == name.to_lowercase()))
}

fn add_entry(section: &Mapping, name: &str, fields: &Map<String, Value>) -> Option<()> {
    let lines = fields.iter().map(|(key, value)| format!("{key}: {}\n", flow(value)));
    let entry = if section.is_flow_style() || fields.is_empty() { flow(fields) } else { lines.collect() };
    section.set(name, entry.parse::<YamlFile>().ok()?.document()?.as_mapping()?);
    Some(())
}

/// A value as a node that fits on one line.
fn node(value: &impl Serialize) -> Option<YamlNode> {
    format!("key: {}", flow(value)).parse::<YamlFile>().ok()?.document()?.as_mapping()?.get("key")
}

/// For a section whose entries are only ever added and removed whole.
fn edit_named<T: PartialEq>(
    root: &Mapping,
    key: &str,
    before: &[T],
    wanted: &[T],
    entry: fn(&T) -> (&String, Value),
) -> Option<()> {
    for (name, _) in before.iter().filter(|old| !wanted.contains(old)).map(entry) {
        let section = root.get_mapping(key)?;
        section.remove(key_of(&section, name)?);
    }
    let mut added = wanted.iter().filter(|new| !before.contains(new)).map(entry);
    added.try_for_each(|(name, fields)| add_entry(&section(root, key)?, name, fields.as_object()?))
}

fn edit_agents(root: &Mapping, before: &[Agent], wanted: &[Agent]) -> Option<()> {
    let written = |agents: &[Agent]| agents.iter().map(|one| (one.name.clone(), one.settings())).collect::<Vec<_>>();
    if written(before) == written(wanted) {
        return Some(());
    }
    let default = &wanted.first()?.name;
    if *default != before.first()?.name {
        match root.find_entry_index_by_key("agents") {
            Some(at) if !root.contains_key("default_agent") => {
                root.insert_at_index(at, "default_agent", node(default)?)
            }
            _ => root.set("default_agent", node(default)?),
        }
    }
    let agents = section(root, "agents")?;
    // The agent of a file that declares none is written out once there are others.
    let before = if agents.is_empty() { &[] } else { before };
    for agent in wanted {
        match before.iter().find(|old| old.name == agent.name) {
            Some(old) if old.settings() == agent.settings() => {}
            Some(old) => edit_agent(&section(&agents, &key_of(&agents, &agent.name)?)?, old, agent)?,
            None => add_entry(&agents, &agent.name, &changed_settings(&Agent::new(&agent.name).ok()?, agent))?,
        }
    }
    for removed in before.iter().filter(|old| wanted.iter().all(|new| new.name != old.name)) {
        agents.remove(key_of(&agents, &removed.name)?);
    }
    Some(())
}

fn changed_settings(before: &Agent, wanted: &Agent) -> Map<String, Value> {
    let before = before.settings();
    wanted.settings().into_iter().filter(|(key, value)| before[key] != *value).collect()
}

fn edit_agent(entry: &Mapping, before: &Agent, wanted: &Agent) -> Option<()> {
    for (key, value) in changed_settings(before, wanted) {
        match (entry.get_sequence(&*key), &before.settings()[&key], &value) {
            (_, _, Value::Null) => drop(entry.remove(&*key)),
            (Some(list), Value::Array(old), Value::Array(new)) if !list.is_flow_style() => edit_list(&list, old, new)?,
            _ => entry.set(&*key, node(&value)?),
        }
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
    edit_list(&section.get_sequence("rules")?, &before.rules, &wanted.rules)
}

/// Leaves in place each item that stays, and so its comment.
fn edit_list<T: PartialEq + Serialize>(list: &Sequence, before: &[T], wanted: &[T]) -> Option<()> {
    let mut rest = before;
    let mut stale = Vec::new();
    let mut at = 0;
    for item in wanted {
        match rest.iter().position(|old| old == item) {
            Some(skipped) => {
                stale.extend(at..at + skipped);
                (rest, at) = (&rest[skipped + 1..], at + skipped);
            }
            None => list.insert(at, node(item)?),
        }
        at += 1;
    }
    stale.into_iter().chain(at..at + rest.len()).rev().try_for_each(|at| list.remove(at).map(drop))
}
