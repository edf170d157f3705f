//! Shortening text for a model.

pub(crate) use beeuni_api::clip;

/// A line of a file, as `read` and `edit` show it.
pub(crate) fn numbered(number: usize, line: &str) -> String {
    const MAX_LINE_BYTES: usize = 2000;
    match line.split_at(line.floor_char_boundary(MAX_LINE_BYTES)) {
        (whole, "") => format!("{number}\t{whole}\n"),
        (start, _) => format!("{number}\t{}[… the line goes on: see the rest with bash]\n", without_torn_end(start)),
    }
}

/// Half a secret is not recognised by masking, so a cut gives up the word that it went through.
fn without_torn_end(text: &str) -> &str {
    text.rfind(ends_a_word).map_or(text, |last| &text[..text.ceil_char_boundary(last + 1)])
}

/// The same for a piece of a line, which has `…` at each end where it was cut.
pub(crate) fn without_torn_words(piece: &str) -> String {
    let piece = match piece.strip_prefix('…') {
        Some(rest) => format!("…{}", &rest[rest.find(ends_a_word).unwrap_or(0)..]),
        None => piece.to_owned(),
    };
    piece.strip_suffix('…').map(|rest| format!("{}…", without_torn_end(rest))).unwrap_or(piece)
}

fn ends_a_word(character: char) -> bool {
    character.is_whitespace() || "\"'`,;<>(){}[]".contains(character)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_leaves_no_part_of_the_word_that_it_went_through() {
        assert_eq!(without_torn_words(r#"…t_4eC39H","url":"x","key":"sk_live_51…"#), r#"…","url":"x","key":"…"#);
        assert_eq!(without_torn_words("uncut sk_live_51"), "uncut sk_live_51");

        let line = format!("{}key=sk_live_4eC39HqLyjWDarjtT1zdp7dc", "é ".repeat(660));
        assert!(numbered(1, &line).ends_with("é [… the line goes on: see the rest with bash]\n"));
    }
}
