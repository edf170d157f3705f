//! Walks the text of valid JSON without building a tree, which would cost many times its size and round its numbers.

use std::borrow::Cow;

/// Each string with its quotes, each number and word, and each mark. White space is left out.
pub fn tokens(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        rest = rest.trim_ascii_start();
        let mut bytes = rest.bytes();
        let length = match bytes.next()? {
            b'"' => {
                let mut is_escaped = false;
                let closes = |byte| {
                    let closes = byte == b'"' && !is_escaped;
                    is_escaped = byte == b'\\' && !is_escaped;
                    closes
                };
                bytes.position(closes).map(|inside| inside + 2)
            }
            b'{' | b'}' | b'[' | b']' | b',' | b':' => Some(1),
            _ => bytes.position(|byte| b",]} \t\r\n".contains(&byte)).map(|others| others + 1),
        };
        let token;
        (token, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(token)
    })
}

/// What a string says, or a number's digits.
pub fn text(token: &str) -> Cow<'_, str> {
    let inside = token.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(token);
    if !inside.contains('\\') {
        return inside.into();
    }
    // Half a surrogate pair is valid JSON, and no text.
    serde_json::from_str::<String>(token).map_or(inside.into(), Cow::from)
}

pub fn quote(text: &str) -> String {
    serde_json::to_string(text).unwrap_or_default()
}

/// For people to read. Every value keeps its spelling.
pub fn indented(json: &str) -> String {
    /// Past this the lines grow no longer, or the text would grow with the square of its depth.
    const MAX_DEPTH: usize = 20;
    let (mut shown, mut depth, mut previous) = (String::new(), 0_usize, "");
    for token in tokens(json) {
        let (has_opened, closes) = (matches!(previous, "{" | "["), matches!(token, "}" | "]"));
        depth = (depth + usize::from(has_opened)).saturating_sub(closes.into());
        if has_opened != closes || previous == "," {
            shown.push('\n');
            shown.extend(std::iter::repeat_n("  ", depth.min(MAX_DEPTH)));
        }
        shown.extend([if previous == ":" { " " } else { "" }, token]);
        previous = token;
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_indented_as_a_tree_would_be() {
        let tree = serde_json::json!({ "a": [1, {}, [], { "b": "[,]" }], "c": null });
        assert_eq!(indented(&tree.to_string()), format!("{tree:#}"));
    }

    #[test]
    fn marks_inside_strings_are_text() {
        let json = r#" { "a\\" : [ -1.5e3,"\",] é" ,true] } "#;
        let expected = ["{", r#""a\\""#, ":", "[", "-1.5e3", ",", r#""\",] é""#, ",", "true", "]", "}"];
        assert_eq!(tokens(json).collect::<Vec<_>>(), expected);
        assert_eq!(text(expected[6]), "\",] é");
    }
}
