#![allow(clippy::unwrap_used)]

use beeuni_manifest::{Config, Fault, FilesInMemory, Network, STARTER, Selection};
use proptest::{prelude::*, test_runner::RngSeed};

const MANIFEST: &str = "version: 1
default_agent: reviewer
agents:
  writer:
  reviewer:
    model: local/qwen3:8b
    secrets: [NPM_TOKEN]
    skills: none
    network: [example.com, '*.npmjs.org:443']
";
const SKILL: &str = "---\nname: notes\ndescription: >\n  Write release\n  notes.\nlicense: MIT\n---\n# Notes\n";

fn load(files: &[(&str, &str)]) -> Result<Config, Fault> {
    Config::load(&FilesInMemory(files))
}

#[test]
fn agents_get_what_they_list_and_safe_defaults_for_the_rest() {
    let config = load(&[("agents/reviewer.md", "Review."), ("beeuni.yaml", MANIFEST)]).unwrap();
    let (reviewer, writer) = (config.agent(None).unwrap(), config.agent(Some("Writer")).unwrap());

    assert_eq!((&*reviewer.name, reviewer.prompt.as_deref()), ("reviewer", Some("Review.")));
    assert_eq!(reviewer.model.as_deref(), Some("local/qwen3:8b"));
    assert!(reviewer.secrets.allows("NPM_TOKEN") && !reviewer.secrets.allows("OTHER") && !reviewer.skills.allows("a"));
    assert_eq!(reviewer.network, Network::Only(vec!["example.com".into(), "*.npmjs.org:443".into()]));
    assert_eq!((&writer.secrets, &writer.skills), (&Selection::Only(vec![]), &Selection::All));
    assert_eq!(writer.network, Network::Public);
    assert!(config.agent(Some("writr")).unwrap_err().contains("Did you mean `writer`?"));
}

#[test]
fn the_first_agent_is_the_default_and_a_project_always_has_one() {
    assert_eq!(load(&[("beeuni.yaml", "agents:\n  zed:\n  amy: {}\n")]).unwrap().agents[0].name, "zed");
    for empty in ["", "# Nothing yet\n", "version: 1\nagents:\n"] {
        assert_eq!(load(&[("beeuni.yaml", empty)]), load(&[]));
    }
    assert_eq!(load(&[]).unwrap().agents[0].name, "builder");
    assert_eq!(Config::load(&STARTER).unwrap().agents[0].secrets, Selection::All);
}

#[test]
fn each_fault_has_its_line_column_and_cause() {
    let deep = format!("agents:\n  a:\n    <<: {}{}", "{<<: ".repeat(40), "}".repeat(40));
    let cases = [
        ("version: 1\nagnets:\n", (2, 1), "Unknown key `agnets`. Did you mean `agents`?"),
        ("agents:\n  a:\n    Network: none\n", (3, 5), "Did you mean `network`?"),
        ("version: 2\n", (1, 10), "Write `version: 1`"),
        ("version: 1\nversion: 1\n", (2, 1), "appears twice"),
        ("default_agent: buidler\n", (1, 16), "Did you mean `builder`?"),
        ("agents:\n  a/b:\n", (2, 3), "cannot name an agent"),
        ("agents:\n  a:\n  network: none\n", (3, 3), "Indent it under"),
        ("agents:\n  a: {}\n  A: {}\n", (3, 6), "Two agents"),
        ("agents:\n  a:\n    model: sonnet\n", (3, 12), "<provider>/<model>"),
        ("agents:\n  a:\n    secrets: TOKEN\n", (3, 14), "is not all, none or a list"),
        ("agents:\n  a:\n    secrets: [A, all]\n", (3, 18), "stands alone"),
        ("agents:\n  a:\n    secrets:\n      - A\n      - B=c\n", (5, 9), "not a secret's name"),
        ("agents:\n  a:\n    network: false\n", (3, 5), "Write public, none, or a list"),
        ("agents:\n  a:\n    network:\n    # - a.com\n", (3, 5), "The value is missing"),
        ("agents:\n  a:\n    network: [https://a.com]\n", (3, 15), "names no host"),
        ("agents:\n  - a\n", (2, 3), "`key: value`"),
        ("agents:\n\ta:\n", (2, 2), "Indent with spaces"),
        ("version: 1\n---\nversion: 1\n", (3, 1), "second YAML document"),
        ("v\0e\0r\0", (1, 2), "Save the file as UTF-8"),
        (&deep, (3, 74), "over 16 levels"),
    ];
    let wrong = cases.iter().map(|case| (case, load(&[("beeuni.yaml", case.0)]).unwrap_err()));
    let wrong: Vec<_> =
        wrong.filter(|(case, fault)| fault.place != Some(case.1) || !fault.cause.contains(case.2)).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(load(&[("beeuni.yaml", &"#".repeat(300_000))]).unwrap_err().cause.contains("256 KiB"));
    assert!(load(&[("beeuni.yaml", ""), ("beeuni.yml", "")]).unwrap_err().cause.contains("Keep one"));
}

#[test]
fn a_description_may_have_a_colon_without_quotes() {
    for (written, read) in [
        ("Use when: it's \"late\"\r", "Use when: it's \"late\""),
        ("Use for these:", "Use for these:"),
        ("Plain # note: a comment", "Plain"),
    ] {
        let config = load(&[("skills/a/SKILL.md", &format!("---\ndescription: {written}\nname: a\n---\n"))]).unwrap();
        assert_eq!(config.skills[0].description, read);
    }
}

#[test]
fn a_broken_skill_says_why_and_hides_no_other() {
    let config = load(&[
        (".beeuni/opencode/skills/notes/SKILL.md", SKILL),
        (".beeuni/opencode/skills/other/SKILL.md", SKILL),
        ("beeuni.yaml", "agents:\n  a:\n    skills: [Notes, bare, noets]"),
        ("skills/bare/SKILL.md", "# Just text"),
        ("skills/colon/SKILL.md", "\n---\ndescription: Use when: asked\nname: a: b\n---\n"),
        ("skills/mute/SKILL.md", "---\nname: mute\n---\n"),
        ("skills/notes/SKILL.md", SKILL),
        ("skills/open/SKILL.md", "---\ndescription: x\n"),
        ("skills/package/code.py", ""),
    ])
    .unwrap();

    let skills: Vec<_> = config.skills.iter().map(|skill| (&*skill.folder, &*skill.description)).collect();
    assert_eq!(
        skills,
        [("skills/notes", "Write release notes."), (".beeuni/opencode/skills/other", "Write release notes.")]
    );
    let expected = [
        "skills/bare/SKILL.md, line 1, column 1: It has no front matter",
        "skills/colon/SKILL.md, line 4, column 8: This is not the YAML",
        "skills/mute/SKILL.md, line 1, column 1: The front matter has no `description`",
        "skills/open/SKILL.md, line 1, column 1: The front matter that starts here never ends",
        ".beeuni/opencode/skills/notes/SKILL.md: skills/notes has the same name",
        "beeuni.yaml: The agent `a` lists a skill `noets` that is not there. Did you mean `notes`?",
    ];
    let warnings = config.warnings();
    assert_eq!(warnings.len(), expected.len());
    for (warning, start) in warnings.iter().zip(expected) {
        assert!(warning.starts_with(start), "{warning}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn files_mean_the_same_however_they_were_saved(
        start in "\u{feff}?\n{0,2}",
        line_break in " {0,2}(\n|\r\n|\r)",
        space in "[ \u{a0}]",
        manifest in "(?i-u:beeuni[.]ya?ml)",
        skill in "(?i-u:skills/notes/skill[.]md)",
    ) {
        let saved = |text: &str| format!("{start}{}", text.replace(' ', &space).replace('\n', &line_break));
        let config = load(&[(&manifest, &saved(MANIFEST)), (&skill, &saved(SKILL))]).unwrap();

        prop_assert_eq!(&config.agents, &load(&[("beeuni.yaml", MANIFEST)]).unwrap().agents);
        prop_assert_eq!((&*config.skills[0].name, &*config.skills[0].description), ("notes", "Write release notes."));
    }

    #[test]
    fn any_damage_gives_a_place_in_the_file(at in 0..MANIFEST.len(), cut in 0..9_usize, typed in "[ -~\n\té]{0,4}") {
        let text = format!("{}{typed}{}", &MANIFEST[..at], MANIFEST.get(at + cut..).unwrap_or_default());
        if let Err(fault) = load(&[("beeuni.yaml", &text)]) {
            prop_assert!(fault.place.is_some_and(|(line, _)| line as usize <= text.lines().count() + 1), "{fault}");
        }
    }
}
