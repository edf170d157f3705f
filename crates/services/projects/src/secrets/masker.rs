//! Hides secrets in text. It stops accidents: a program that holds a secret can always spell it some other way.

use std::collections::{BTreeMap, BTreeSet};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use beeuni_api::turn::{Masked, label};
use beeuni_core::{
    Error, Result,
    credentials::{SESSION_TOKEN_PREFIX, TOKEN_LETTERS},
};

use super::spellings::spellings;

/// The variable in which a sandbox has its session's token. Tokens are known by their shape, so that all of a
/// project's sessions can share one masker.
pub const TOKEN_VARIABLE: &str = "BEEUNI_TOKEN";

pub struct Masker {
    finder: AhoCorasick,
    /// Each spelling of a secret with its label, sorted.
    spellings: Vec<(String, String)>,
    longest: usize,
    names: BTreeSet<String>,
}

fn is_random_part(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

impl Masker {
    /// From names and values. Where two have the same value, the later name is shown.
    pub fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let mut names = BTreeSet::from([TOKEN_VARIABLE.to_owned()]);
        let mut labelled = BTreeMap::from([(SESSION_TOKEN_PREFIX.to_owned(), label(TOKEN_VARIABLE))]);
        for (name, value) in secrets {
            names.insert(name.to_owned());
            labelled.extend(spellings(value).into_iter().map(|spelling| (spelling, label(name))));
        }
        let spellings: Vec<_> = labelled.into_iter().collect();
        let texts = spellings.iter().map(|(spelling, _)| spelling);
        let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(texts.clone());
        Ok(Self {
            finder: finder.map_err(Error::internal)?,
            longest: texts.map(String::len).max().unwrap_or(0),
            spellings,
            names,
        })
    }

    /// All the names that its labels can show.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.names.iter().map(String::as_str)
    }

    /// Where the secrets stand, in order. Those that overlap count as one, so that no part of either is left.
    pub fn find(&self, text: &str) -> Vec<Masked> {
        let mut places: Vec<(std::ops::Range<usize>, &str)> = Vec::new();
        // They come in the order of their ends.
        for found in self.finder.find_overlapping_iter(text) {
            let (mut range, mut label) = (found.range(), &*self.spellings[found.pattern().as_usize()].1);
            if &text[range.clone()] == SESSION_TOKEN_PREFIX {
                if !text.get(range.end..range.end + TOKEN_LETTERS).is_some_and(is_random_part) {
                    continue;
                }
                range.end += TOKEN_LETTERS;
            }
            while let Some((earlier, its_label)) = places.pop_if(|(earlier, _)| earlier.end > range.start) {
                range.end = range.end.max(earlier.end);
                if earlier.start < range.start {
                    (range.start, label) = (earlier.start, its_label);
                }
            }
            places.push((range, label));
        }
        places.into_iter().map(|(range, label)| Masked { range, label: label.into() }).collect()
    }

    pub fn mask(&self, text: &str) -> String {
        let (mut masked, mut end) = (String::with_capacity(text.len()), 0);
        for Masked { range, label } in self.find(text) {
            masked.extend([&text[end..range.start], &label]);
            end = range.end;
        }
        masked + &text[end..]
    }

    /// For text that is still arriving: how many of its last bytes must wait, since they may become a secret.
    pub fn unsettled(&self, text: &str) -> usize {
        let starts_a_secret = |tail: &str| {
            let next = self.spellings.partition_point(|(spelling, _)| **spelling <= *tail);
            self.spellings.get(next).is_some_and(|(spelling, _)| spelling.starts_with(tail))
                || tail.strip_prefix(SESSION_TOKEN_PREFIX).is_some_and(is_random_part)
        };
        let mut starts = text.len().saturating_sub(self.longest + TOKEN_LETTERS)..text.len();
        let Some(start) = starts.find(|start| text.get(*start..).is_some_and(starts_a_secret)) else { return 0 };
        let cut_through = self.find(text).into_iter().find(|masked| masked.range.contains(&start));
        text.len() - cut_through.map_or(start, |masked| masked.range.start)
    }
}

#[cfg(test)]
mod tests {
    use base64::{Engine, prelude::BASE64_STANDARD};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_secret_is_masked_however_programs_commonly_print_it() {
        let key = "-----BEGIN KEY-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n";
        let masker = Masker::new([("PASS", "p@ss \"word\"/é\n"), ("KEY", key), ("DEBUG", "true")]).unwrap();
        for (text, masked) in [
            ("is p@ss \"word\"/é true?", "is [secret:PASS] true?"),
            (r#"{"a":"p@ss \"word\"/é"}"#, r#"{"a":"[secret:PASS]"}"#),
            ("https://me:p%40ss%20%22word%22%2F%C3%A9@host", "https://me:[secret:PASS]@host"),
            (key, "[secret:KEY]\n"),
            ("2\tMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\r\n", "2\t[secret:KEY]\r\n"),
        ] {
            assert_eq!(masker.mask(text), masked);
        }
    }

    #[test]
    fn each_languages_json_and_url_escapes_are_masked() {
        let masker = Masker::new([("PW", "p@ss \"w/é&😀!~")]).unwrap();
        for (writer, spelling) in [
            ("json.dumps", r#"p@ss \"w/\u00e9&\ud83d\ude00!~"#),
            ("json_encode", r#"p@ss \"w\/\u00e9&\ud83d\ude00!~"#),
            ("json.Marshal", r#"p@ss \"w/é\u0026😀!~"#),
            ("quote", "p%40ss%20%22w/%C3%A9%26%F0%9F%98%80%21~"),
            ("quote_plus", "p%40ss+%22w%2F%C3%A9%26%F0%9F%98%80%21~"),
            ("encodeURIComponent", "p%40ss%20%22w%2F%C3%A9%26%F0%9F%98%80!~"),
            ("URLSearchParams", "p%40ss+%22w%2F%C3%A9%26%F0%9F%98%80%21%7E"),
            ("lower-case hex", "p%40ss%20%22w%2f%c3%a9%26%f0%9f%98%80%21~"),
        ] {
            assert_eq!(masker.mask(spelling), "[secret:PW]", "{writer}");
        }
    }

    #[test]
    fn a_secret_on_an_error_page_is_masked() {
        let masker = Masker::new([("PW", "k3y/a+b&<'=")]).unwrap();
        for (writer, spelling) in [
            ("html.escape", "k3y/a+b&amp;&lt;&#x27;="),
            ("htmlspecialchars", "k3y/a+b&amp;&lt;&#039;="),
            ("html/template", "k3y/a&#43;b&amp;&lt;&#39;="),
            ("Razor", "k3y/a&#x2B;b&amp;&lt;&#x27;="),
            ("Mustache", "k3y&#x2F;a+b&amp;&lt;&#39;&#x3D;"),
        ] {
            assert_eq!(masker.mask(spelling), "[secret:PW]", "{writer}");
        }
    }

    #[test]
    fn a_sessions_token_is_masked_and_held_back_until_it_is_whole() {
        let token = beeuni_core::credentials::random_token(SESSION_TOKEN_PREFIX).expose().to_owned();
        let masker = Masker::new([("PART", &token[20..30])]).unwrap();
        assert_eq!(masker.mask(&format!("beeuni_ses_… is {token}.")), "beeuni_ses_… is [secret:BEEUNI_TOKEN].");
        (1..=token.len()).for_each(|end| assert_eq!(masker.unsettled(&format!("is {}", &token[..end])), end));
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn base64_hides_no_secret_wherever_it_stands(before in "[a-z:]{0,5}", value in "[!-~]{6,99}", after in "\n?") {
            let encoded = BASE64_STANDARD.encode(format!("{before}{value}{after}"));
            let found = Masker::new([("A", &*value)]).unwrap().find(&encoded);
            prop_assert!(found.iter().any(|masked| masked.range.len() + 2 >= value.len() * 4 / 3));
        }

        #[test]
        fn a_stream_is_masked_as_its_whole_text_would_be(
            values in prop::collection::vec("[aé]{6,8}", 1..4),
            pieces in prop::collection::vec("[aé]{0,9} ?", 0..30),
        ) {
            let masker = Masker::new(values.iter().map(|value| ("X", &**value))).unwrap();
            let (mut shown, mut held) = (String::new(), String::new());
            for piece in &pieces {
                held += piece;
                let rest = held.split_off(held.len() - masker.unsettled(&held));
                shown += &masker.mask(&std::mem::replace(&mut held, rest));
            }
            shown += &masker.mask(&held);
            prop_assert!(values.iter().all(|value| !shown.contains(value)));
            prop_assert_eq!(shown, masker.mask(&pieces.concat()));
        }
    }
}
