#![allow(clippy::unwrap_used)]

use beeuni_manifest::{Agent, Config, Connector, Declaration, Effect, Fallback, FilesInMemory, Rule, Tool, rewrite};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

const COMMENTED: &str = "# Our project
version: 1
connectors:   # services
  # The old one
  Wiki:
    provider: http   # no description
    base_url: https://wiki.example.com

  # The new one
  mail: { provider: mcp, url: 'https://mail.example.com' }   # hosted

# What may run
policy:
  default: ask   # for now
  rules:   # first wins
    # Never
    - { match: \"wiki.delete\", action: block }   # really
    - match: wiki.get
      action: allow   # harmless

# Who works
agents:
  a: {}   # plain
# The end
";

/// Each has comments that every edit must keep.
const LAYOUTS: [&str; 18] = [
    "",
    "# kept 1",
    "---\n# kept 1\n",
    "version: 1   # kept 1",
    "connectors:   # kept 1\npolicy:   # kept 2\nversion: 1\n",
    "connectors:\n  # kept 1\n\n# kept 2\npolicy:\n  rules:   # kept 3\n    # kept 4\n",
    "connectors: {}   # kept 1\npolicy: {}   # kept 2\n",
    "connectors: ~\npolicy:\n  rules: []   # kept 1\n  default: allow   # kept 2\n",
    "policy:\n    rules:\n    - match: a.b\n      action: ask\n# kept 1\nconnectors:\n    a:\n        provider: http\n        base_url: http://a\n",
    "policy: { default: ask, rules: [{ match: a.b, action: ask }] }   # kept 1\nconnectors: { a: { provider: http, base_url: 'http://a' } }\n",
    "{\n  \"version\": 1,\n  \"agents\": {\"a\": {}}\n}\n",
    "\u{feff}# kept 1\r\nversion: 1\r\n",
    "  version: 1   # kept 1\n  agents:\n    a:\n",
    "---\nagents:\n  a:\n    secrets:\n      - A   # kept 1\n...\n",
    "default_agent: a   # kept 1\nagents:   # kept 2\n  a:   # kept 3\n    secrets: all   # kept 4\n    skills: [x]   # kept 5\n",
    "agents: { a: { secrets: all } }   # kept 1\ntools: {}   # kept 2\n",
    "agents:\n  a:   # kept 1\ntools:   # kept 2\n  # kept 3\n",
    "agents:\n    a:\n        skills:\n        - x\n        network: none\n# kept 1\n",
];

fn edited(text: &str, change: impl FnOnce(&mut Config)) -> Result<String, String> {
    let files = FilesInMemory(&[("beeuni.yaml", text)]);
    let mut config = Config::load(&files).unwrap();
    change(&mut config);
    let mut written = rewrite(&files, &config).map_err(|fault| fault.cause)?;
    Ok(written.pop().map_or(text.into(), |(_, text)| text))
}

fn connector(slug: &str, declaration: Value) -> Connector {
    Connector::new(slug, serde_json::from_value::<Declaration>(declaration).unwrap(), &FilesInMemory(&[])).unwrap()
}

fn rule(rule: Value) -> Rule {
    serde_json::from_value(rule).unwrap()
}

#[test]
fn an_edit_changes_only_its_own_lines() {
    let crm = json!({ "provider": "http", "base_url": "https://crm.example.com", "auth": { "type": "bearer" } });
    let added = edited(COMMENTED, |config| config.connectors.push(connector("crm", crm))).unwrap();
    let lines = "  crm:\n    provider: http\n    base_url: https://crm.example.com\n    auth: { type: bearer }\n";
    assert_eq!(added, COMMENTED.replace("# hosted\n", &format!("# hosted\n{lines}")));
    assert_eq!(edited(&added, |config| drop(config.connectors.pop())).unwrap(), COMMENTED);

    let ask = rule(json!({ "match": "wiki.p*", "action": "ask", "when": { "body.team": ["a*", 7] } }));
    let added = edited(COMMENTED, |config| config.policy.rules.insert(1, ask)).unwrap();
    let line = "    - { match: \"wiki.p*\", action: ask, when: { body.team: [\"a*\", 7] } }\n";
    assert_eq!(added, COMMENTED.replace("# really\n", &format!("# really\n{line}")));
    assert_eq!(edited(&added, |config| drop(config.policy.rules.remove(1))).unwrap(), COMMENTED);

    let allowing = edited(COMMENTED, |config| config.policy.default = Fallback::Allow).unwrap();
    assert_eq!(allowing, COMMENTED.replace("default: ask", "default: allow"));

    let emptied = edited(COMMENTED, |config| (config.connectors, config.policy.rules) = (vec![], vec![])).unwrap();
    for comment in ["# Our project", "# services", "# What may run", "# first wins", "# Who works", "# The end"] {
        assert!(emptied.contains(comment), "{comment} is not in {emptied}");
    }
}

#[test]
fn a_file_stays_as_it_was_saved() {
    let text = edited("\u{feff}version: 1\r\n", |config| {
        config.policy.add(rule(json!({ "match": "a.b", "action": "block" })), None).unwrap()
    });
    assert_eq!(text.unwrap(), "\u{feff}version: 1\r\npolicy:\r\n  rules:\r\n    - { match: a.b, action: block }\r\n");
}

#[test]
fn a_connector_that_others_are_made_from_goes_without_harming_them() {
    let text = "connectors:\n  a: &shared { provider: http, base_url: 'http://a' }\n  b: *shared\n";
    assert!(edited(text, |config| drop(config.connectors.remove(0))).unwrap().contains("http://a"));

    let merged = "connectors:\n  <<: { a: { provider: http, base_url: 'http://a' } }\n";
    assert!(edited(merged, |config| config.connectors.clear()).unwrap_err().contains("Make it by hand"));
}

#[test]
fn an_edit_past_a_limit_names_the_limit() {
    let full: String = (0..200).map(|n| format!("  c{n}: {{ provider: mcp, command: x }}\n")).collect();
    let one_more = connector("more", json!({ "provider": "mcp", "command": "x" }));
    let refusal = edited(&format!("connectors:\n{full}"), |config| config.connectors.push(one_more)).unwrap_err();
    assert!(refusal.contains("at most 200 connectors"), "{refusal}");
}

#[test]
fn an_agent_changes_in_place_and_the_one_that_was_never_declared_stays() {
    let text =
        "agents:\n  a:   # first\n    secrets:   # few\n      - A   # for npm\n      - B\n    skills: all   # any\n";
    let changed = edited(text, |config| {
        config.agents[0].set("secrets", json!(["A", "C"])).unwrap();
        config.agents[0].set("skills", json!("None")).unwrap();
    });
    assert_eq!(changed.unwrap(), text.replace("- B", "- C").replace("all", "none"));

    let mut reviewer = Agent::new("reviewer").unwrap();
    reviewer.set("model", json!("acme/large")).unwrap();
    let chosen = edited("version: 1\n", |config| config.agents.insert(0, reviewer)).unwrap();
    assert_eq!(
        chosen,
        "version: 1\ndefault_agent: reviewer\nagents:\n  reviewer:\n    model: acme/large\n  builder: {}\n"
    );
}

#[test]
fn a_prompt_is_written_to_the_file_that_it_came_from_as_that_was_saved() {
    let files = FilesInMemory(&[("Agents/Builder.md", "\u{feff}Old\r\n")]);
    let mut config = Config::load(&files).unwrap();
    assert_eq!(rewrite(&files, &config).unwrap(), []);
    config.agents[0].prompt = Some("New\n".into());
    assert_eq!(rewrite(&files, &config).unwrap(), [("Agents/Builder.md".into(), "\u{feff}New\r\n".into())]);
    config.agents.push(Agent { prompt: Some("Read\n".into()), ..Agent::new("b").unwrap() });
    assert_eq!(rewrite(&files, &config).unwrap()[1], ("Agents/b.md".into(), "Read\n".into()));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 800, ..Default::default() })]

    /// `rewrite` itself refuses a text that does not read as it was meant.
    #[test]
    fn any_edits_work_on_any_layout(
        layout in prop::sample::select(&LAYOUTS[..]),
        steps in prop::collection::vec((0..12, 0..9_usize, "[ -~\n\té\u{85}\u{a0}\u{2028}]{1,8}|null|1e3|No|[a-z][a-z ./-]{1,6}|~|a://b"), 1..7),
        slug in "a1|no|007|1e3|null",
    ) {
        let mut text = layout.to_owned();
        for (count, (kind, at, typed)) in steps.into_iter().enumerate() {
            let next = edited(&text, |Config { connectors, policy, agents, tools, .. }| match kind {
                0 if connectors.iter().all(|other| other.slug != slug) => {
                    connectors.push(connector(&slug, json!({ "provider": "mcp", "command": format!("x{typed}") })));
                }
                0 => connectors.push(connector(&format!("c{count}"), json!({ "provider": "mcp", "url": "http://a" }))),
                1 if !connectors.is_empty() => drop(connectors.remove(at % connectors.len())),
                2 if !policy.rules.is_empty() => drop(policy.rules.remove(at % policy.rules.len())),
                3 => policy.default = [Fallback::Allow, Fallback::AskOnWrite, Fallback::Ask][at % 3],
                5 if agents.iter().all(|other| other.name != slug) => agents.push(Agent::new(&slug).unwrap()),
                6 => {
                    let next_default = at % agents.len();
                    agents.swap(0, next_default);
                }
                7 if agents.len() > 1 => agents.retain(|agent| agent.name != slug),
                8 | 9 => {
                    let (key, value) = [
                        ("model", json!("a/b:1")),
                        ("model", json!(null)),
                        ("secrets", json!(["A", "no"])),
                        ("skills", json!("none")),
                        ("skills", json!(["y", "007"])),
                        ("network", json!(["*.example.com:443"])),
                    ][at % 6].clone();
                    agents.last_mut().unwrap().set(key, value).unwrap();
                }
                10 => {
                    let input = json!({ "type": "object", "properties": { &typed: {} }, "required": [] });
                    let declared = json!({ "run": format!("x{typed}x"), "description": "Run it.", "input": input });
                    tools.push(Tool::new(&format!("t{count}"), serde_json::from_value(declared).unwrap()).unwrap());
                }
                11 if !tools.is_empty() => drop(tools.remove(at % tools.len())),
                _ => {
                    let when = [("a.b".into(), json!(typed).try_into().unwrap())].into();
                    let rule = Rule { when, ..Rule::new("*.x".parse().unwrap(), Effect::Block) };
                    policy.rules.insert(at % (policy.rules.len() + 1), rule);
                }
            });
            prop_assert!(next.is_ok(), "step {count} on:\n{text}");
            text = next.unwrap();
            prop_assert_eq!(text.matches("# kept").count(), layout.matches("# kept").count(), "{}", text);
        }
    }
}
