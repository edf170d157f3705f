#![allow(clippy::unwrap_used)]

use beeuni_manifest::{Config, Connector, Fault, FilesInMemory, Source, Spec};

const MANIFEST: &str = "agents:
  builder:
    connectors: [Tracker, mial]
  other:
connectors:
  Tracker:
    provider: OpenAPI
    spec: ./specs/Tracker.yaml
    headers: { Api-Version: 2022-06-28, Level: 1.10 }
    auth: { type: apiKey, in: Query, name: key }
  mail: { provider: mcp, url: 'https://mail.example.com/mcp', transport: SSE, auth: Bearer }
policy:
  rules:
    - { match: 'trakcer.*', action: block }
";

fn load(manifest: &str) -> Result<Config, Fault> {
    Config::load(&FilesInMemory(&[("beeuni.yaml", manifest), ("specs/copy.yaml", "A"), ("specs/tracker.yaml", "A")]))
}

#[test]
fn connectors_are_read_as_people_write_them() {
    let config = load(MANIFEST).unwrap();
    let tracker = config.connector("tracker").unwrap();
    let spec = Spec::File { path: "specs/tracker.yaml".into(), version: "A".into() };
    assert_eq!(tracker.source, Source::Openapi { spec, base_url: None });
    assert_eq!(tracker.declaration.headers.values().collect::<Vec<_>>(), ["2022-06-28", "1.10"]);
    let allowed = |agent: usize| ["tracker", "mail"].map(|slug| config.agents[agent].connectors.allows(slug));
    assert_eq!((allowed(0), allowed(1)), ([true, false], [true, true]));

    let warnings = config.warnings().join("\n");
    assert!(warnings.contains("lists a connector `mial` that is not there. Did you mean `mail`?"), "{warnings}");
    assert!(warnings.contains("Rule 1 (`trakcer.*`) is for no connector"), "{warnings}");
}

#[test]
fn each_fault_of_a_connector_or_a_rule_has_its_line_and_cause() {
    let connectors = [
        ("provider: rest", "`rest` is not known here. Write one of `openapi`"),
        ("base_url: 'http://a'", "`provider` is missing"),
        ("provider: http, baseurl: 'http://a'", "Did you mean `base_url`?"),
        ("provider: http", "needs `base_url`"),
        ("provider: http, base_url: example.com", "Start it with https://"),
        ("provider: http, base_url: 'https://me:secret@a'", "holds a user or a password"),
        ("provider: graphql, url: 'http://a'", "takes no `url`. It takes: endpoint"),
        ("provider: mcp, url: 'http://a', command: x", "with a `command` takes no `url`"),
        ("provider: openapi, spec: specs/none.yaml", "There is no file `specs/none.yaml`"),
        ("provider: openapi, spec: ../../etc/passwd", "There is no file"),
        ("provider: openapi, spec: 'file:///etc/passwd'", "not a web address"),
        ("provider: composio, app: a/b", "not a toolkit's slug"),
        ("provider: mcp, url: 'http://a', headers: { Authorization: secret }", "holds a credential"),
        ("provider: mcp, url: 'http://a', headers: { X-HTTP-Method-Override: DELETE }", "what a request does"),
        ("provider: mcp, url: 'http://a', headers: { A: \"b\\nc\" }", "not one line"),
        ("provider: mcp, url: 'http://a', auth: secret", "`auth` names a type"),
        ("provider: mcp, url: 'http://a', auth: { type: bearer, token: secret }", "Unknown key `token`"),
        ("provider: mcp, url: 'http://a', auth: { type: api_key }", "needs the `name`"),
        ("provider: mcp, url: 'http://a', auth: { type: basic, name: x }", "are for `type: api_key`"),
        ("provider: mcp, command: x, auth: { type: bearer }", "in a variable"),
        ("provider: http, base_url: 'http://a', auth: { type: oauth }", "needs both"),
    ];
    let rules = [
        ("match: tracker, action: block", "matches no action"),
        ("match: 'a.{b,c}', action: block", "matches no action"),
        ("match: a.b, action: deny", "Write one of `allow`, `ask`, `block`"),
        ("match: a.b", "`action` is missing"),
        ("match: a.b, action: allow, wehn: { a: 1 }", "Did you mean `when`?"),
        ("match: a.b, action: allow, when: ", "`when` is empty"),
        ("match: a.b, action: allow, when: { a: }", "A condition is"),
        ("match: a.b, action: allow, when: { body: { team: x } }", "with a dot"),
        ("match: a.b, action: allow, when: { $.a: 1 }", "not an argument's name"),
        ("match: a.b, action: allow, second_person: true", "for a rule that asks"),
    ];
    let cases =
        connectors.iter().map(|(fields, cause)| (format!("version: 1\nconnectors:\n  a: {{ {fields} }}"), *cause));
    let cases =
        cases.chain(rules.iter().map(|(fields, cause)| (format!("policy:\n  rules:\n  - {{ {fields} }}"), *cause)));
    let cases = cases.chain([
        ("version: 1\nconnectors:\n  a.b: { provider: mcp, command: x }".into(), "cannot be a connector's slug"),
        ("connectors:\n  a: &a { provider: mcp, command: x }\n  A: *a".into(), "Two connectors"),
        ("agents:\n  a:\n    connectors: [a.b]".into(), "cannot be a connector's slug"),
    ]);
    let is_right = |fault: &Fault, cause| {
        fault.place.is_some_and(|(line, _)| line == 3) && fault.cause.contains(cause) && !fault.cause.contains("secret")
    };
    let faults = cases.map(|(text, cause)| (load(&text).err(), cause));
    let wrong: Vec<_> =
        faults.filter(|(fault, cause)| !fault.as_ref().is_some_and(|it| is_right(it, *cause))).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn a_second_road_to_a_service_is_known_however_it_is_spelled() {
    let connector =
        |fields| -> Connector { load(&format!("connectors: {{ a: {{ {fields} }} }}")).unwrap().connectors.remove(0) };
    let tracker = "provider: openapi, spec: specs/tracker.yaml, base_url: 'https://api.example.com/v1'";
    for (left, right, is_duplicate) in [
        (tracker, "provider: http, base_url: 'http://API.example.com.:443/v2'", true),
        (tracker, "provider: graphql, endpoint: 'https://api.example.com/graphql'", true),
        (tracker, "provider: openapi, spec: specs/copy.yaml, base_url: 'https://other.example.com'", true),
        (tracker, "provider: mcp, url: 'https://api.example.com:8443'", false),
        (tracker, "provider: mcp, url: 'https://example.com'", false),
        ("provider: http, base_url: 'http://localhost:9'", "provider: mcp, url: 'http://[::ffff:7f00:1]:9'", true),
        ("provider: openapi, spec: 'https://a/x.json'", "provider: openapi, spec: 'http://A/x.json#b'", true),
        ("provider: openapi, spec: 'https://a/x.json'", "provider: openapi, spec: 'https://a/y.json'", false),
        ("provider: mcp, command: npx  x", "provider: mcp, command: npx x", true),
        ("provider: composio, app: gmail", "provider: composio, app: GMAIL", true),
        ("provider: composio, app: gmail", "provider: composio, app: slack", false),
    ] {
        assert_eq!(connector(left).duplicates(&connector(right)), is_duplicate, "{left} and {right}");
    }
}
