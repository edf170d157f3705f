#![allow(clippy::unwrap_used)]

use beeuni_manifest::{is_env_file, parse_env_file};
use proptest::{prelude::*, test_runner::RngSeed};

fn read(text: &str) -> Vec<(String, String)> {
    parse_env_file(".env", text).unwrap().into_iter().map(|one| (one.name, one.value)).collect()
}

#[test]
fn a_value_is_what_was_written() {
    for (line, value) in [
        ("A=pa$word${HOME}$(id)", "pa$word${HOME}$(id)"),
        ("\u{feff}export\tA = two words  # why\r\n", "two words"),
        ("A=#fff#0", "#fff#0"),
        ("A= # none", ""),
        ("A=a=b==", "a=b=="),
        ("A=it's \"so\"", "it's \"so\""),
        (r"A=C:\new", r"C:\new"),
        (r"A=' \n $B # '", r" \n $B # "),
        (r#"A="a\n\"b\" \$c \\ \d $e" # why"#, "a\n\"b\" $c \\ \\d $e"),
        ("A=`'\"`", "'\""),
        ("A=\"one\r\n# two\r\n\r\nB=3\"\r\n", "one\n# two\n\nB=3"),
    ] {
        assert_eq!(read(line), [("A".into(), value.into())], "{line}");
    }
}

#[test]
fn an_error_has_its_place_and_nothing_of_the_file() {
    for (text, error) in [
        ("A=1\r\n\r\nKEY=-----BEGIN\r\nhunter2\r\n", "line 4, column 1: This line is not NAME=value"),
        ("A: hunter2", "line 1, column 1: This line is not"),
        ("hunter2/+x==", "line 1, column 1: This line is not"),
        ("A=1\nB='hunter2\nC=3", "line 2, column 3: This quote is never closed"),
        ("A=\"hunter2\nB=\"2\"", "line 1, column 3: Text follows the quote"),
        ("A\0=\0hunter2", "line 1, column 2: This is not UTF-8"),
    ] {
        let fault = parse_env_file(".env", text).unwrap_err().to_string();
        assert!(fault.starts_with(&format!(".env, {error}")) && !fault.contains("hunter2"), "{fault}");
    }
}

#[test]
fn a_file_of_secrets_is_known_by_its_name() {
    let secret = ".env a/b/.ENV .env.local .Env.production.local .env~ .env_old .env2 .envrc prod.env .env/keys";
    assert_eq!(secret.split(' ').find(|path| !is_env_file(path)), None);
    let copies = "#.env# #.env.production# prod.env~ #prod.env# .prod.env.swp prod.env.bak a.env.2024-01-31 a.env.TXT";
    assert_eq!(copies.split(' ').find(|path| !is_env_file(path)), None);
    assert_eq!(["a.env.d.ts", "a.envelope", "example.env.bak"].into_iter().find(|path| is_env_file(path)), None);
    let shared = "env .env.example a/.env.local.sample example.env src/env.rs .environment .gitignore a.env.ts . ..";
    assert_eq!(shared.split(' ').find(|path| is_env_file(path)), None);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn any_value_reads_the_same_however_it_is_saved(
        variables in prop::collection::vec(("[A-Z_][a-z0-9_]{0,6}", "[ -~\n\té]{0,12}", 0..3), 0..5),
        start in "|\u{feff}|\n# it's a comment\n",
        before in "|export | \t",
        equals in " ?= ?",
        after in "|  | # \"why\n",
        line_break in "\n|\r\n|\r",
    ) {
        let line = |(name, value, style): &(String, String, i32)| {
            let is_bare = value.trim() == value && !value.contains(['\n', '#']) && !value.starts_with(['"', '\'', '`']);
            let spelled = match style {
                0 if is_bare => value.clone(),
                1 if !value.contains('\'') => format!("'{value}'"),
                _ => format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\"")),
            };
            format!("{before}{name}{equals}{spelled}{after}")
        };
        let text = start + &variables.iter().map(line).collect::<Vec<_>>().join("\n");
        let expected: Vec<_> = variables.iter().map(|(name, value, _)| (name.clone(), value.clone())).collect();
        prop_assert_eq!(read(&text.replace('\n', &line_break)), expected);
    }

    #[test]
    fn any_text_is_read_or_refused_at_a_line_that_it_has(text in "[A=\"'`\\\\# \né\u{feff}\u{a0}]{0,20}") {
        if let Err(fault) = parse_env_file(".env", &text) {
            prop_assert!(fault.place.unwrap().0 as usize <= text.lines().count());
        }
    }
}
