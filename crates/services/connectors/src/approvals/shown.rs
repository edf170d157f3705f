//! Writes a held call down for the person who answers. Whoever made the call may want to mislead them.

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{
    UNSEEN,
    attachments::AttachedFile,
    clip, keep_start,
    review::{Argument, HeldCall},
};
use beeuni_core::{Error, Result};
use beeuni_projects::Masker;
use regex::Captures;
use serde_json::{Map, Value};

use super::asked::{Asked, stand_in};
use crate::provider::Outline;

const MAX_REASON_BYTES: usize = 2000;
const GIST_CHARS: usize = 160;
const GIST_VALUE_CHARS: usize = 50;

impl Asked<'_> {
    pub(super) fn shown(&self, secrets: &Masker) -> Result<HeldCall> {
        let plain = |text: &str| revealed(&secrets.mask(text));
        let with_files = |text: String| plain(&self.attached.iter().fold(text, name_file));

        let Outline { head, body } = self.request(self.args)?;
        let body = String::from_utf8_lossy(&body);
        // Only where reading it loses nothing, such as the first of two equal keys.
        let json = serde_json::from_str(&body).ok().filter(|json| Value::to_string(json) == body);
        let request = match json {
            Some(json) => format!("{head}\n\n{}", indented(&json)),
            None if body.is_empty() => head,
            None => format!("{head}\n\n{body}"),
        };
        let arguments = listed(self.stand_ins().inline(self.args).map_err(Error::internal)?)
            .map(|(name, value)| Argument { name: plain(&name).replace('\n', "\\n"), value: with_files(value) });
        // One paragraph, so that it cannot pass for a part of the page.
        let reason = self.reason.map(|reason| secrets.mask(reason).split_whitespace().collect::<Vec<_>>().join(" "));
        let attachments = self.attached.iter().cloned();
        Ok(HeldCall {
            risk: self.action.risk,
            description: plain(&self.action.summary),
            account: self.account.map(|account| plain(&account.label)),
            reason: reason.filter(|reason| !reason.is_empty()).map(|reason| revealed(&clip(&reason, MAX_REASON_BYTES))),
            arguments: arguments.collect(),
            request: with_files(request),
            attachments: attachments.map(|file| AttachedFile { filename: plain(&file.filename), ..file }).collect(),
        })
    }
}

/// One line that tells calls of one action apart. Each value is shortened, so that a long one hides no other.
pub(super) fn gist(call: &HeldCall) -> String {
    let brief = |Argument { name, value }: &Argument| {
        format!("{}: {}", name.strip_prefix("body.").unwrap_or(name), shortened(value, GIST_VALUE_CHARS))
    };
    shortened(&call.arguments.iter().take(GIST_CHARS).map(brief).collect::<Vec<_>>().join(", "), GIST_CHARS)
}

fn shortened(text: &str, chars: usize) -> String {
    let mut line = text.split_whitespace().take(chars).collect::<Vec<_>>().join(" ");
    if keep_start(&mut line, chars) {
        line.push('…');
    }
    line
}

fn name_file(text: String, file: &AttachedFile) -> String {
    let (stand_in, label) = (stand_in(file), format!("[attachment: {}]", file.filename));
    text.replace(&BASE64_STANDARD.encode(&stand_in), &label).replace(&stand_in, &label)
}

/// Each argument and each field of the body, with a text as it reads and not as JSON spells it.
fn listed(args: Map<String, Value>) -> impl Iterator<Item = (String, String)> {
    let fields = args.into_iter().flat_map(|(name, value)| match value {
        Value::Object(fields) if name == "body" && !fields.is_empty() => {
            fields.into_iter().map(|(field, value)| (format!("body.{field}"), value)).collect()
        }
        value => vec![(name, value)],
    });
    fields.map(|(name, value)| match value {
        Value::String(text) if !text.trim().is_empty() => (name, text),
        other => (name, indented(&other)),
    })
}

/// Left compact where it is nested so deeply that it would be mostly spaces.
fn indented(json: &Value) -> String {
    let compact = json.to_string();
    let mut room = std::io::Cursor::new(vec![0; compact.len() * 8].into_boxed_slice());
    match serde_json::to_writer_pretty(&mut room, json) {
        Ok(()) => String::from_utf8_lossy(&room.get_ref()[..room.position() as usize]).into(),
        Err(_) => compact,
    }
}

/// Writes as an escape each character that is not seen, reorders others, or piles up over its neighbours.
pub(super) fn revealed(text: &str) -> String {
    UNSEEN.replace_all(&text.replace("\r\n", "\n"), |found: &Captures| found[0].escape_unicode().to_string()).into()
}

#[cfg(test)]
mod tests {
    use beeuni_api::disturbs_a_line;
    use proptest::{prelude::*, test_runner::RngSeed};
    use serde_json::json;

    use super::*;

    #[test]
    fn what_would_not_be_seen_is_spelled_out_and_writing_of_any_language_is_left_alone() {
        assert_eq!(revealed("a\u{202e}b\u{200b}\u{e0041}\r\u{1b}[2J"), r"a\u{202e}b\u{200b}\u{e0041}\u{d}\u{1b}[2J");
        assert_eq!(revealed("\u{3164}\u{2028}\u{fe0f}"), r"\u{3164}\u{2028}\u{fe0f}");
        assert_eq!(revealed(&format!("e{}", "\u{301}".repeat(5))), format!("e{}", r"\u{301}".repeat(5)));
        let writing = "Grüße, שלום, مرحبا, नमस्ते, 你好 🐝\n\tok";
        assert_eq!(revealed(writing), writing);
    }

    #[test]
    fn deep_nesting_does_not_multiply_the_size() {
        let deep = (0..100).fold(json!(vec![1; 1000]), |inner, _| json!([inner]));
        assert_eq!(indented(&deep), deep.to_string());
        assert_eq!(indented(&json!({ "a": [1] })), "{\n  \"a\": [\n    1\n  ]\n}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_keeps_a_character_that_disturbs_a_line(characters: Vec<char>) {
            let shown = revealed(&String::from_iter(&characters));
            prop_assert!(!shown.replace(['\n', '\t'], "").contains(disturbs_a_line));
            prop_assert!(characters.iter().filter(|it| it.is_ascii_graphic()).all(|it| shown.contains(*it)));
        }
    }
}
