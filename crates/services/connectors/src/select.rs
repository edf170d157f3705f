//! `select`: a JSONPath (RFC 9535) that keeps part of a call's data.

use std::borrow::Cow;

use beeuni_api::{Problem, excerpt, json};
use serde_json::{Value, value::RawValue};
use serde_json_path::JsonPath;

use crate::exchange::MAX_REPLY_BYTES;

const MAX_BYTES: usize = 500;
/// The parser takes twice as long for each level.
const MAX_NESTING: i32 = 5;
/// Each takes about 100 bytes in a tree.
const MAX_VALUES: usize = 1_000_000;
const MAX_STEPS: usize = 20_000_000;

pub(crate) struct Selector {
    path: JsonPath,
    text: String,
}

impl Selector {
    /// The `$` at its start may be left out.
    pub(crate) fn parse(typed: &str) -> Result<Self, Problem> {
        let refuse = |cause: &str| {
            let detail =
                format!("`select` cannot be {}: {cause}. Write a JSONPath, such as $.items[*].title.", excerpt(typed));
            Problem::invalid_input(detail)
        };
        let text = match typed.trim() {
            rooted if rooted.starts_with('$') => rooted.to_owned(),
            rest if rest.starts_with(['.', '[']) => format!("${rest}"),
            name => format!("$.{name}"),
        };
        if text.len() > MAX_BYTES || nesting(&text) > MAX_NESTING {
            return Err(refuse(&format!(
                "it has over {MAX_BYTES} characters, or over {MAX_NESTING} levels of brackets"
            )));
        }
        Ok(Self { path: JsonPath::parse(&text).map_err(|error| refuse(&error.to_string()))?, text })
    }

    /// The list of what matches. The error ends a sentence.
    pub(crate) fn apply(&self, data: &RawValue) -> Result<Box<RawValue>, String> {
        let values = json::tokens(data.get()).filter(|token| matches!(*token, "," | "[" | "{")).count() + 1;
        if values > MAX_VALUES || self.steps(values, depth(data.get())) > MAX_STEPS {
            return Err("its data has too many values for this `select`".into());
        }
        let exact: String = json::tokens(data.get()).map(without_rounding).collect();
        let tree: Value =
            serde_json::from_str(&exact).map_err(|error| format!("its data cannot be searched ({error})"))?;
        let mut matches = Vec::new();
        let mut bytes = 0;
        for found in self.path.query(&tree) {
            matches.push(found.to_string());
            bytes += matches.last().map_or(0, String::len);
            if bytes > MAX_REPLY_BYTES {
                return Err("`select` matches more than a reply can hold".into());
            }
        }
        RawValue::from_string(format!("[{}]", matches.join(","))).map_err(|error| error.to_string())
    }

    /// At worst. A union repeats what follows it, a further `..` goes over a value once for each level above it, and
    /// a `$` in a filter goes over all the data for each value.
    fn steps(&self, values: usize, depth: usize) -> usize {
        let unions = self.text.split('[').map(|selectors| selectors.matches(',').count() + 1);
        let descents = self.text.matches("..").skip(1).map(|_| depth);
        let roots = self.text.split('$').skip(2).filter(|rest| rest.starts_with(['.', '['])).map(|_| values);
        unions.chain(descents).chain(roots).fold(values, usize::saturating_mul)
    }
}

fn depth(json: &str) -> usize {
    let depths = json::tokens(json).scan(0_usize, |depth, token| {
        *depth = *depth + usize::from(matches!(token, "[" | "{")) - usize::from(matches!(token, "]" | "}"));
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn nesting(path: &str) -> i32 {
    let step = |byte| i32::from(matches!(byte, b'[' | b'(')) - i32::from(matches!(byte, b']' | b')'));
    // Never below zero, or brackets inside a quoted name could hide the real ones.
    let depths = path.bytes().scan(0, |depth, byte| {
        *depth = (*depth + step(byte)).max(0);
        Some(*depth)
    });
    depths.max().unwrap_or(0).max(path.matches('?').count() as i32)
}

/// A number that a tree would round becomes a string of its digits.
fn without_rounding(token: &str) -> Cow<'_, str> {
    const EXACT_DIGITS: usize = 17;
    let is_number = token.starts_with(|first: char| first == '-' || first.is_ascii_digit());
    let digits =
        || token.split(['e', 'E']).next().unwrap_or_default().trim_start_matches(['-', '0', '.']).replace('.', "");
    let is_rounded = is_number
        && token.len() > EXACT_DIGITS
        && token.parse::<i64>().is_err()
        && token.parse::<u64>().is_err()
        && digits().len() > EXACT_DIGITS;
    if is_rounded { json::quote(token).into() } else { token.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn selected(path: &str, json: &str) -> Result<String, String> {
        let selector = Selector::parse(path).map_err(|problem| problem.detail)?;
        Ok(selector.apply(&RawValue::from_string(json.into()).unwrap())?.get().into())
    }

    #[test]
    fn a_path_may_be_written_without_its_root() {
        for path in ["$.a[*].b", ".a[*].b", " a[*].b", "['a'][*].b", "$..b"] {
            assert_eq!(selected(path, r#"{"a":[{"b":1},{"b":"x"},{}]}"#).unwrap(), r#"[1,"x"]"#);
        }
    }

    #[test]
    fn no_digit_is_lost() {
        let json = "[18446744073709551615, 123456789012345678901234, 0.30000000000000004, 1.00000000000000000001]";
        let kept = r#"[18446744073709551615,"123456789012345678901234",0.30000000000000004,"1.00000000000000000001"]"#;
        assert_eq!(selected("$[*]", json).unwrap(), kept);
    }

    #[test]
    fn a_path_that_would_take_for_ever_is_not_tried() {
        let nested = format!("{}0{}", "[".repeat(30), "]".repeat(30));
        assert!(selected(&"[0,0,0,0]".repeat(30), &nested).unwrap_err().contains("too many values"));
        assert!(selected(&format!("{}{}", "[?@".repeat(30), "]".repeat(30)), &nested).unwrap_err().contains("levels"));
        let deep = format!("{}0{}", "[".repeat(120), "]".repeat(120));
        assert!(selected(&"..*".repeat(5), &deep).unwrap_err().contains("too many values"));
        let wide = format!("[{}0]", "0,".repeat(9999));
        assert!(selected("$[?$[?$[?@==1]]]", &wide).unwrap_err().contains("too many values"));
    }
}
