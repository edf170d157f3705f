//! Hides secrets in text. It stops accidents: a program that holds a secret can always spell it some other way.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use beeuni_api::turn::Masked;
use beeuni_core::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

/// Masking `true` or `3000` wherever it stands would garble a transcript, and show the value as well.
const MIN_VALUE_BYTES: usize = 6;
/// The same, for one line of a longer value.
const MIN_LINE_BYTES: usize = 16;
const BASE64_LINE_BYTES: usize = 76;
const URL_ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

pub struct Masker {
    finder: AhoCorasick,
    /// Each spelling of a secret with its label, sorted.
    spellings: Vec<(String, String)>,
    longest: usize,
}

fn spellings(value: &str) -> Vec<String> {
    let value = value.trim();
    if value.len() < MIN_VALUE_BYTES {
        return Vec::new();
    }
    let json = serde_json::Value::from(value).to_string();
    let in_url = utf8_percent_encode(value, URL_ESCAPED).to_string();
    let mut spellings = vec![value.to_owned(), json[1..json.len() - 1].to_owned(), in_url];
    let mut lines: Vec<String> = value.lines().map(|line| line.trim().to_owned()).collect();

    // Base64 spells it three ways, by how many bytes come before. Its first and last letters depend on its neighbours.
    for before in 0..3_usize {
        let encoded = BASE64_STANDARD_NO_PAD.encode([&[0, 0][..before], value.as_bytes()].concat());
        let own = &encoded[(before * 8).div_ceil(6)..(before + value.len()) * 8 / 6];
        spellings.extend([own.to_owned(), own.replace('+', "-").replace('/', "_")]);
        if before == 0 {
            lines.extend(own.as_bytes().chunks(BASE64_LINE_BYTES).map(|line| String::from_utf8_lossy(line).into()));
        }
    }
    spellings.extend(lines.into_iter().filter(|line| line.len() >= MIN_LINE_BYTES));
    spellings
}

impl Masker {
    /// From names and values.
    pub fn new<'a>(secrets: impl IntoIterator<Item = (&'a str, &'a str)>) -> Result<Self> {
        let labelled = secrets.into_iter().flat_map(|(name, value)| {
            spellings(value).into_iter().map(move |spelling| (spelling, format!("[secret:{name}]")))
        });
        let spellings: Vec<_> = labelled.collect::<BTreeMap<_, _>>().into_iter().collect();
        let texts = spellings.iter().map(|(spelling, _)| spelling);
        let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(texts.clone());
        Ok(Self {
            finder: finder.map_err(Error::internal)?,
            longest: texts.map(String::len).max().unwrap_or(0),
            spellings,
        })
    }

    /// Where the secrets stand, in order. Those that overlap count as one, so that no part of either is left.
    pub fn find(&self, text: &str) -> Vec<Masked> {
        let mut places: Vec<(std::ops::Range<usize>, &str)> = Vec::new();
        // They come in the order of their ends.
        for found in self.finder.find_overlapping_iter(text) {
            let (mut range, mut label) = (found.range(), &*self.spellings[found.pattern().as_usize()].1);
            while let Some((earlier, its_label)) = places.pop_if(|(earlier, _)| earlier.end > range.start) {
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
        };
        let mut starts = text.len().saturating_sub(self.longest)..text.len();
        let Some(start) = starts.find(|start| text.get(*start..).is_some_and(starts_a_secret)) else { return 0 };
        let cut_through = self.find(text).into_iter().find(|masked| masked.range.contains(&start));
        text.len() - cut_through.map_or(start, |masked| masked.range.start)
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::BASE64_STANDARD;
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
