use proptest::{prelude::*, sample::select, test_runner::RngSeed};

use super::*;

const PROCESS: Runner = Runner::Process { add_own: |root| root, wraps_help: false };

/// The words that a shell would pass on, less a redirection.
fn argv(line: &str) -> Vec<OsString> {
    let line = line.replace("$SESSION", beeuni_api::SessionId::generate().as_str());
    let line = line.replace("$APPROVAL", beeuni_api::ApprovalId::generate().as_str());
    shell_words::split(&line)
        .unwrap()
        .into_iter()
        .take_while(|word| !word.starts_with(['<', '>']))
        .map(OsString::from)
        .collect()
}

fn refusal(argv: &[OsString]) -> Option<String> {
    match parse(argv, Runner::Tool) {
        Err(Failure::Usage(message)) if message.contains("is refused in this tool") => Some(message),
        _ => None,
    }
}

fn help(line: &str, runner: Runner) -> String {
    match parse(&argv(&format!("{line} --help")), runner) {
        Err(Failure::Parser(help)) if !help.use_stderr() => help.to_string(),
        _ => panic!("`{line}` has no help"),
    }
}

fn working() -> impl Iterator<Item = (&'static str, &'static Body)> {
    commands::all().filter_map(|command| Some((command.path, command.body.as_ref()?)))
}

#[test]
fn the_tree_is_sound() {
    whole_tree(PROCESS).debug_assert();
    whole_tree(Runner::Tool).debug_assert();
}

#[test]
fn every_command_and_group_has_help_with_an_example_and_json() {
    let parents = working().filter_map(|(path, _)| Some(path.rsplit_once(' ')?.0));
    for path in working().map(|(path, _)| path).chain(parents) {
        let help = help(path, PROCESS);
        assert!(help.contains(&format!("Examples:\n  beeuni {path}")) && help.contains("--json"), "{help}");
        assert!(!help.starts_with("Usage"), "`{path}` does not say what it does");
    }
}

#[test]
fn every_example_parses_as_its_own_command() {
    for (_, body) in working() {
        for example in body.examples {
            let parsed = parse(&argv(example), PROCESS).unwrap_or_else(|failure| panic!("{example}: {failure:?}"));
            assert_eq!(parsed.body.help, body.help, "{example}");
        }
    }
    assert!(commands::FIRST_STEPS.iter().all(|example| parse(&argv(example), Runner::Tool).is_ok()));
}

#[test]
fn help_lists_only_what_works() {
    let lists = |help: &str, name: &str| help.lines().any(|line| line.starts_with(&format!("  {name} ")));
    let (in_process, in_tool) = (help("", PROCESS), help("", Runner::Tool));
    assert!(lists(&in_process, "login") && lists(&in_tool, "whoami") && lists(&in_tool, "tokens"));
    assert!(lists(&in_process, "tui") && !lists(&in_process, "apps"), "{in_process}");
    assert!(!["login", "hosts", "serve", "apps", "env"].iter().any(|name| lists(&in_tool, name)), "{in_tool}");
    assert!(!in_tool.contains("--host"), "{in_tool}");
}

/// A command line, a part of the reason, and a part of the alternative.
const REFUSED: &[(&str, &str, &str)] = &[
    ("tokens ls --host http://elsewhere.example", "another server", "already acts as the caller"),
    ("--host=http://elsewhere.example whoami", "another server", "already acts as the caller"),
    ("whoami --host", "another server", "already acts as the caller"),
    ("no-such-command --host x", "another server", "already acts as the caller"),
    ("hosts", "another server", "already acts as the caller"),
    ("hosts add work --url x", "another server", "already acts as the caller"),
    ("login", "browser sign-in and stored tokens", "already signed in"),
    ("login --token x", "browser sign-in and stored tokens", "already signed in"),
    ("logout", "browser sign-in and stored tokens", "already signed in"),
    ("init", "local folder", "`run_command` in a session that has the source"),
    ("ship .", "local folder", "`run_command` in a session that has the source"),
    ("deploy --help", "local folder", "`run_command` in a session that has the source"),
    ("tools", "local `beeuni.yaml`", "`run_command` with `beeuni tools ls`"),
    ("tools ls", "local `beeuni.yaml`", "`run_command` with `beeuni tools ls`"),
    ("apps deploy site", "local folder", "`run_command` with `beeuni apps deploy <path>`"),
    ("env pull", "local file", "`secrets ls` or `secrets set KEY=value`"),
    ("env push .env", "local file", "`secrets ls` or `secrets set KEY=value`"),
    ("token", "raw token", "`whoami --json`"),
    ("whoami --token-only", "raw token", "`whoami --json`"),
    ("whoami --no-such-flag --token-only", "raw token", "`whoami --json`"),
    ("update", "change the machine", "no alternative"),
    ("uninstall", "change the machine", "no alternative"),
    ("serve --listen 127.0.0.1:0", "change the machine", "no alternative"),
    ("admin create-user --email a@example.com", "change the machine", "no alternative"),
    ("doctor", "the machine", "no alternative"),
    ("tui", "interactive terminal", "`start_session`, `send_message`, `read_session` or `run_command`"),
    ("t", "interactive terminal", "`run_command`"),
    ("connect x", "interactive terminal", "`run_command`"),
    ("attach", "interactive terminal", "`run_command`"),
    ("sessions connect x", "interactive terminal", "`run_command`"),
    ("sessions shell", "interactive terminal", "`run_command`"),
    ("sessions forward x 3000", "interactive terminal", "`run_command`"),
    ("chat", "interactive chat", "`start_session` or `send_message`, or add `--prompt"),
    ("sessions chat $SESSION", "interactive chat", "add `--prompt"),
    ("sessions chat not-an-id", "interactive chat", "add `--prompt"),
    ("chat --prompt hello --host=x", "another server", "already acts as the caller"),
    ("projects clone website", "local folder", "`run_command`"),
    ("projects use website", "local file", "`project_id`"),
    ("api /v1/me --header=a:b", "credential", "already signed in"),
    ("git-credential get", "raw token", "`whoami --json`"),
    ("accounts use Acme", "local file", "`--account`"),
];

#[test]
fn the_tool_refuses_with_a_reason_and_an_alternative() {
    for (line, reason, alternative) in REFUSED {
        let message = refusal(&argv(line)).unwrap_or_else(|| panic!("`{line}` is not refused"));
        assert!(message.contains(reason) && message.contains(alternative), "{line}: {message}");
    }
}

#[test]
fn a_value_that_only_looks_like_a_refused_word_is_not_refused() {
    for line in [
        "secrets set A=--host",
        "chat --prompt login",
        "chat --prompt '--host=x is what?'",
        "sessions exec $SESSION -- psql --host db",
        "tokens new login",
        "tokens new -- --host",
        "--project token whoami",
        "tokens new t --account=--host",
    ] {
        assert!(parse(&argv(line), Runner::Tool).is_ok(), "{line}");
    }
    assert!(help("chat", Runner::Tool).contains("--prompt"));
    assert_eq!(refusal(&argv("chat not-an-id --prompt hello")), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

    #[test]
    fn no_flag_anywhere_hides_a_refusal(
        (line, reason, _) in select(REFUSED),
        flags in prop::collection::vec((select(&["--json", "-y", "--project=ls", "--account login"][..]), 0..8usize), 1..3),
    ) {
        let mut words: Vec<_> = line.split(' ').collect();
        for (flag, at) in flags {
            if !words.contains(&flag) {
                words.insert(at.min(words.len()), flag);
            }
        }
        let line = words.join(" ");
        prop_assert!(refusal(&argv(&line)).is_some_and(|message| message.contains(reason)), "{line}");
    }
}
