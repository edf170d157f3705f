use beeuni_api::turn::Masked;
use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

const SECRET: &str = "s3cr3t\r\nvalue";
const LABEL: &str = "[secret:KEY]";
const CODE: &str = "def area(r):\n\treturn 3.14 * r * r\n\ndef ring(r):\n\treturn 2 * 3.14 * r\n";

fn view(file: &str) -> View<'_> {
    let secrets =
        file.match_indices(SECRET).map(|(at, _)| Masked { range: at..at + SECRET.len(), label: LABEL.into() });
    View::new(file, secrets.collect())
}

fn one(old: &str, new: &str) -> Replacement {
    Replacement { old_string: old.into(), new_string: new.into(), replace_all: None }
}

fn all(old: &str, new: &str) -> Replacement {
    Replacement { replace_all: Some(true), ..one(old, new) }
}

fn edited(file: &str, edits: &[Replacement]) -> Result<String, String> {
    apply(&view(file), edits)
}

#[test]
fn a_miss_shows_the_closest_place_and_how_it_differs() {
    assert_eq!(
        edited(CODE, &[one("def ring(r):\n    return 2 * 3.14 * r", "")]).unwrap_err(),
        "old_string is not in the file. It differs only in spaces, tabs or line breaks.\n\
         Line 5 is \"\\treturn 2 * 3.14 * r\" where old_string has \"    return 2 * 3.14 * r\".\n\
         The closest text, to copy from:\n\
         2\t\treturn 3.14 * r * r\n3\t\n4\tdef ring(r):\n5\t\treturn 2 * 3.14 * r\n"
    );
    for (edit, hint) in [
        (one("4\tdef ring(r):", "def circle(r):"), "Leave out the line numbers"),
        (one("def ring(radius):", "def ring(r):"), "may have been made already"),
        (one("import os", ""), "nothing in it is close"),
        (one("", "import os"), "old_string is empty"),
    ] {
        assert!(edited(CODE, &[edit]).unwrap_err().contains(hint), "{hint}");
    }
}

#[test]
fn an_ambiguity_shows_each_place_even_where_they_overlap() {
    let refusal = edited(CODE, &[one("3.14", "pi")]).unwrap_err();
    assert!(refusal.starts_with("old_string occurs 2 times"), "{refusal}");
    assert!(refusal.contains("At line 2:\n1\tdef area(r):\n") && refusal.contains("At line 5:\n"), "{refusal}");
    assert!(edited("x\nx\nx\n", &[one("x\nx\n", "y\n")]).unwrap_err().starts_with("old_string occurs 2 times"));
    assert_eq!(edited(CODE, &[all("3.14", "pi")]).unwrap(), CODE.replace("3.14", "pi"));
}

#[test]
fn several_edits_all_see_the_file_as_it_was() {
    let swapped = edited(CODE, &[one("ring", "area"), one("area", "ring")]).unwrap();
    assert!(swapped.starts_with("def ring") && swapped.contains("\ndef area"));
    let overlap = edited(CODE, &[one("def area", "def a"), one("area(r)", "area(x)")]);
    assert_eq!(overlap.unwrap_err(), "Edits 1 and 2 overlap. Make them one edit.");
    let faults = edited(CODE, &[one("def", "fn"), one("area", "disc"), one("rings", "x")]).unwrap_err();
    assert!(faults.starts_with("Edit 1: ") && !faults.contains("Edit 2") && faults.contains("\nEdit 3: "), "{faults}");
}

#[test]
fn mixed_line_endings_stay_as_they_are() {
    assert_eq!(edited("a\r\nb\nc\r\n", &[one("a", "1\n2"), one("b", "3\r\n4")]).unwrap(), "1\r\n2\r\n3\n4\nc\r\n");
}

#[test]
fn a_secret_is_edited_by_its_label_and_never_shown() {
    let file = format!("KEY={SECRET}\nMODE=test\n");
    let renamed = edited(&file, &[one(&format!("KEY={LABEL}\nMODE=test"), &format!("MODE=live\nTOKEN={LABEL}"))]);
    assert_eq!(renamed.unwrap(), format!("MODE=live\nTOKEN={SECRET}\n"));
    assert_eq!(edited(&file, &[all("KEY", "TOKEN")]).unwrap(), file.replace("KEY", "TOKEN"));
    assert_eq!(view(&file).rewrite(&format!("A={LABEL}\n")), format!("A={SECRET}\n"));
    let miss = edited(&file, &[one("KEY=s3cr", "")]).unwrap_err();
    assert!(miss.ends_with(&format!("1\tKEY={LABEL}\n3\tMODE=test\n")), "{miss}");
}

fn text(most: usize) -> impl Strategy<Value = String> {
    let piece = prop::sample::select(vec!["a", "b", "é", "🐝", " ", "\t", "\n", "\n", LABEL]);
    prop::collection::vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    /// The expected file is worked out on plain text, and only then given its BOM, line endings and secrets.
    #[test]
    fn an_edit_changes_only_its_own_text_however_the_file_is_saved(
        body in text(30), old in text(4), new in text(5),
        bom in prop::sample::select(vec!["", "\u{feff}"]),
        [file_ending, edit_ending] in prop::array::uniform2(prop::sample::select(vec!["\n", "\r\n"])),
        replace_all: bool,
    ) {
        let plain = format!("{LABEL}{body}\n");
        let saved = |text: &str| format!("{bom}{}", text.replace('\n', file_ending).replace(LABEL, SECRET));
        let edit = one(&old.replace('\n', edit_ending), &new.replace('\n', edit_ending));
        let result = edited(&saved(&plain), &[Replacement { replace_all: Some(replace_all), ..edit }]);

        // As one character, a label cannot be matched in part.
        let [plain, old, new] = [plain, old, new].map(|text| text.replace(LABEL, "§"));
        let occurrences = plain.char_indices().filter(|(at, _)| plain[*at..].starts_with(&old)).count();
        if !old.is_empty() && old != new && (occurrences == 1 || (occurrences > 1 && replace_all)) {
            prop_assert_eq!(result, Ok(saved(&plain.replace(&old, &new).replace('§', LABEL))));
        } else {
            prop_assert!(!result.unwrap_err().contains("s3cr3t"));
        }
    }

    #[test]
    fn a_misremembered_line_is_found_again(lines in 20..300_usize, pick: prop::sample::Index, slip in 0..3_usize) {
        let line = |at: usize| format!("    let value_{at} = compute(value_{}, {});", at / 2, at % 7);
        let file: String = (0..lines).map(|at| line(at) + "\n").collect();
        let at = pick.index(lines - 3);
        let mut wanted = [at, at + 1, at + 2].map(line);
        wanted[slip] = wanted[slip].replace("compute", "calculate");
        let hint = edited(&file, &[one(&wanted.join("\n"), "")]).unwrap_err();
        prop_assert!(hint.contains(&format!("Line {} is", at + slip + 1)), "{}", hint);
    }
}
