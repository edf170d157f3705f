#![allow(clippy::unwrap_used)]

use beeuni_manifest::{
    Config,
    Effect::{self, Allow, Ask, Block},
    FilesInMemory, Pattern, Policy,
    Risk::{self, Destructive, Read, Write},
    Rule,
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::{Value, json};

fn policy(yaml: &str) -> Policy {
    Config::load(&FilesInMemory(&[("beeuni.yaml", &format!("policy: {yaml}"))])).unwrap().policy
}

fn effect(policy: &Policy, tool: &str, risk: Risk, args: Value) -> Effect {
    policy.decide(tool, risk, args.as_object().unwrap()).effect
}

fn rule(yaml: &str) -> Rule {
    policy(&format!("{{ rules: [{yaml}] }}")).rules.remove(0)
}

#[test]
fn the_first_rule_that_matches_decides_and_else_the_default() {
    let rules = policy(
        "{ rules: [{ match: t.delete_draft, action: allow }, { match: 'T.Delete_*', action: Block },
                   { match: '*', risk: destructive, action: ask, second_person: true }] }",
    );
    assert_eq!(effect(&rules, "t.delete_draft", Destructive, json!({})), Allow);
    assert_eq!(effect(&rules, "t.delete_issue", Read, json!({})), Block);
    assert_eq!(effect(&rules, "t.deleted_issues", Read, json!({})), Allow);
    let decision = rules.decide("tt.delete_issue", Destructive, &Default::default());
    assert!(decision.second_person);
    let words = "rule 3 of the project's policy (ask a second person for * when its risk is destructive)";
    assert_eq!(decision.to_string(), words);

    for (yaml, effects) in
        [("", [Allow, Ask, Ask]), ("{ default: ask }", [Ask; 3]), ("{ default: ALLOW, rules: }", [Allow; 3])]
    {
        assert_eq!([Read, Write, Destructive].map(|risk| effect(&policy(yaml), "a.b", risk, json!({}))), effects);
    }
}

#[test]
fn a_pattern_may_spell_an_action_as_its_service_does() {
    for typed in ["crm.deleteHTTPRoute", "CRM.DELETE_HTTP_ROUTE", " crm.delete-http-* ", "*HttpRoute", "c*.*"] {
        assert!(typed.parse::<Pattern>().unwrap().matches("crm.delete_http_route"), "{typed}");
    }
}

/// Whether `when` holds, fails or is undecided, by what it does to an `allow` and to a `block`.
fn truth(when: &str, args: &Value) -> Option<bool> {
    let decide = |action| {
        let yaml = format!("{{ default: ask, rules: [{{ match: a.b, action: {action}, when: {{ {when} }} }}] }}");
        effect(&policy(&yaml), "a.b", Write, args.clone())
    };
    match (decide("allow"), decide("block")) {
        (Allow, Block) => Some(true),
        (Ask, Ask) => Some(false),
        (Ask, Block) => None,
        both => panic!("{both:?}"),
    }
}

#[test]
fn a_condition_is_decided_only_where_every_reading_of_the_argument_agrees() {
    // Each condition, the values for which it holds, those for which it fails, and those that leave it undecided.
    let cases = json!([
        ["'sandbox-*'", ["sandbox-1", "sandbox-", ["sandbox-1", "sandbox-2"], "sandbox-1, sandbox-2"],
            ["prod", "sandboxed", "", ["prod"], "a, b"],
            [null, 7, true, {}, [], { "$beeuni_attachment": "x" }, "SANDBOX-1", " sandbox-1", "sand\u{200b}box-1",
             "%73andbox-1", ["sandbox-1", "prod"], ["prod", null], "sandbox-1,prod", "sandbox-1\nprod",
             "sandbox-1/../prod"]],
        ["'*@example.com'", ["a@example.com"], ["a@example.com.evil.org", "a@evil.org"],
            ["x@evil.org;a@example.com", "Mira <a@example.com>", "a@EXAMPLE.com"]],
        ["'/admin/*'", ["/admin/users"], ["/administrators", "/public/admin/x"],
            ["admin/users", "//admin/users", "/./admin/x", "/x/../admin/x", "/admin/%2e%2e/x", "/admin\\..\\x"]],
        ["/admin", ["/admin"], ["/admins"], ["/admin/", "/admin?x=1"]],
        ["'a, b'", ["a, b"], ["c"], ["A, B"]],
        ["'fix: *, *'", ["fix: a, b"], ["c, d"], ["FIX: a, b"]],
        ["true", [true, "true"], [false, "false"], [1, 0, "yes", "True", ""]],
        ["5", [5, 5.0, "5"], [6, "6", 5.5], ["05", "5.0", "0x5", "five", true]],
        ["9007199254740993", [9007199254740993_u64], [9007199254740992_u64], [9007199254740992.0]],
        ["'12*'", [123, "123"], [45], [true]],
        ["'7'", ["7", 7], ["8", 8], ["07", "+7", "7.0"]],
        ["NO", ["NO"], ["SE"], [false]],
        ["[dev, test]", ["test", ["dev", "test"]], ["prod"], ["Dev", ["dev", "prod"]]],
        ["{ min: 1, max: 100 }", [1, 100, "50", [2, 3]], [0, 100.5, "1e3", -5], ["NaN", "many", [2, 300], "1,000", null]],
    ]);
    for case in cases.as_array().unwrap() {
        let when = format!("body.x: {}", case[0].as_str().unwrap());
        for (values, expected) in [(&case[1], Some(true)), (&case[2], Some(false)), (&case[3], None)] {
            for value in values.as_array().unwrap() {
                assert_eq!(truth(&when, &json!({ "body": { "x": value } })), expected, "{when} on {value}");
            }
        }
    }
}

#[test]
fn a_field_cannot_be_hidden_or_given_twice() {
    for (args, expected) in [
        (json!({ "body": { "team_id": "a" }, "other": 1 }), Some(true)),
        (json!({ "body": [{ "team_id": "a" }, { "team_id": "a" }] }), Some(true)),
        (json!({ "body.team_id": "a" }), Some(true)),
        (json!({ "body": { "team_id": "b", "team": "a" } }), Some(false)),
        (json!({}), None),
        (json!({ "body": {} }), None),
        (json!({ "body": "{\"team_id\": \"a\"}" }), None),
        (json!({ "body": [{ "team_id": "a" }, {}] }), None),
        (json!({ "body": { "Team_Id": "a" } }), None),
        (json!({ "body": { "team_id": "a", "teamId": "b" } }), None),
        (json!({ "body": { "team_id": "b", "team_id[]": "a" } }), None),
        (json!({ "body": { "team_id": "b" }, "body.team_id": "a" }), None),
        (json!({ "body": { "team_id": "b" }, "body[team_id]": "a" }), None),
        (json!({ "body": {}, "body.team_id": "a" }), None),
    ] {
        assert_eq!(truth("body.team_id: a", &args), expected, "{args}");
    }
    assert_eq!(truth("a: 1, b: 2", &json!({ "a": 1 })), None);
    assert_eq!(truth("a: 1, b: 2", &json!({ "a": 0 })), Some(false));
    assert_eq!(truth("to.0.id: 1", &json!({ "to": [{ "id": 1 }, { "id": 2 }] })), Some(true));
}

#[test]
fn a_rule_names_each_connector_that_it_could_match() {
    let rules = policy("{ rules: [{ match: 'crm*.*', action: allow }, { match: '*', action: ask }] }");
    assert!(rules.names("crm") && rules.names("crm2") && !rules.names("mail") && !rules.restricts("crm"));
    let uneven = policy("{ rules: [{ match: a.x, action: block }, { match: '*.y', action: ask }] }");
    assert!(uneven.is_stricter_on("a", "b") && !uneven.is_stricter_on("b", "a") && !uneven.is_stricter_on("b", "c"));
    for yaml in ["match: '*.delete_*'", "match: '*_all'", "match: '*', risk: write", "match: '*.*', when: { a: 1 }"] {
        assert!(policy(&format!("{{ rules: [{{ action: block, {yaml} }}] }}")).restricts("mail"), "{yaml}");
    }
}

#[test]
fn a_new_rule_goes_where_it_has_an_effect() {
    let mut rules = policy("{ rules: [{ match: a.x, action: block }, { match: 'a.*', action: allow }] }");
    for added in
        ["{ match: 'b.*', action: ask }", "{ match: 'a.delete_*', action: block }", "{ match: a.x, action: block }"]
    {
        rules.add(rule(added), None).unwrap();
    }
    let order: Vec<_> = rules.rules.iter().map(Rule::to_string).collect();
    assert_eq!(order, ["block a.x", "block a.delete_*", "allow a.*", "ask b.*"]);
    assert!(rules.add(rule("{ match: c.x, action: ask }"), Some(6)).unwrap_err().contains("from 1 to 5"));
}

#[test]
fn always_allow_lifts_the_question_and_no_block() {
    let mut rules = policy(
        "{ rules: [{ match: 'a.*', action: ask, when: { n: 1 } }, { match: 'a.*', action: block, when: { n: 2 } },
                   { match: 'b.*', action: ask, second_person: true }] }",
    );
    let mut always_allow = |tool, args: Value| rules.always_allow(tool, Write, args.as_object().unwrap());
    assert!(always_allow("a.x", json!({})).unwrap_err().contains("undecided"));
    assert!(always_allow("a.x", json!({ "n": 2 })).unwrap_err().contains("blocked"));
    assert!(always_allow("b.x", json!({})).unwrap_err().contains("second person"));
    for (tool, n) in [("a.x", 1), ("a.x", 1), ("a.y", 3)] {
        always_allow(tool, json!({ "n": n })).unwrap();
    }
    let effects = |tool| [1, 2, 3].map(|n| effect(&rules, tool, Write, json!({ "n": n })));
    assert_eq!((effects("a.x"), effects("a.y"), rules.rules.len()), ([Allow, Block, Ask], [Ask, Block, Allow], 5));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn a_star_stands_for_any_text_and_a_rule_names_what_it_matches(
        pattern in "[ab*]{1,4}[.][ab*]{1,4}|[*][ab*]{0,5}",
        slug in "[ab]{1,4}",
        action in "[ab]{1,4}",
    ) {
        fn fits(pattern: &[u8], text: &[u8]) -> bool {
            match pattern {
                [] => text.is_empty(),
                [b'*', rest @ ..] => (0..=text.len()).any(|skipped| fits(rest, &text[skipped..])),
                [letter, rest @ ..] => text.first() == Some(letter) && fits(rest, &text[1..]),
            }
        }
        let (parsed, tool) = (pattern.parse::<Pattern>().unwrap(), format!("{slug}.{action}"));
        prop_assert_eq!(parsed.matches(&tool), fits(pattern.as_bytes(), tool.as_bytes()));
        prop_assert!(!parsed.matches(&tool) || parsed.reaches(&slug));
    }

    #[test]
    fn no_respelling_of_a_blocked_value_gets_through(
        key in "(?i-u:team_?id)(\\[\\])?",
        value in "[ \t\n]?(x, ?)?(?i-u:pro(d|%64))[ \t\n]?(;x)?",
        is_listed: bool,
    ) {
        let mut args = json!({ "team_id": "dev" });
        args[key] = if is_listed { json!(["dev", value]) } else { json!(value) };
        let when = [("team_id".into(), json!("prod").try_into().unwrap())].into();
        let rules = Policy { rules: vec![Rule { when, ..Rule::new("*".parse().unwrap(), Block) }], ..Policy::default() };
        prop_assert_eq!(effect(&rules, "a.b", Read, args), Block);
    }
}
