//! `.env` files, read literally: a `$` is only a character. No error quotes the file, which holds secrets.

use crate::Fault;

const TEMPLATES: [&str; 4] = ["example", "sample", "template", "dist"];
/// What editors and people add to the name of a copy. Any other ending may be source code, as in `app.env.ts`.
const COPIES: [&str; 12] = ["bak", "backup", "bk", "copy", "local", "old", "orig", "save", "swo", "swp", "tmp", "txt"];

#[derive(Debug, PartialEq, Eq)]
pub struct Variable {
    pub name: String,
    pub value: String,
}

/// Whether a path has a step such as `.env`, `.env.local`, `.envrc` or `prod.env`, or a copy of one such as `#.env#` or
/// `prod.env.bak`. A template such as `.env.example` is meant to be shared, and does not count.
pub fn is_env_file(path: &str) -> bool {
    path.to_lowercase().split('/').any(|name| {
        let name = name.trim_start_matches('#');
        let is_hidden = name.starts_with('.') && matches!(words(name).nth(1), Some("env" | "envrc"));
        let is_copy = |ending| words(ending).all(|word| word.is_empty() || COPIES.contains(&word));
        let is_env = is_hidden || name.rsplit_once(".env").is_some_and(|(_, ending)| is_copy(ending));
        is_env && !words(name).any(|word| TEMPLATES.contains(&word))
    })
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split(|letter: char| !letter.is_alphabetic())
}

/// The variables as they are written, so a name may come twice. `path` is only for errors.
pub fn parse_env_file(path: &str, text: &str) -> Result<Vec<Variable>, Fault> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let fault = |(rest, cause): Miss| {
        let before = &text[..text.len() - rest.len()];
        let column = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}').chars().count();
        Fault::new(path, cause).at(before.matches('\n').count() as u64 + 1, column as u64 + 1)
    };
    if let Some(at) = text.find('\0') {
        return Err(fault((&text[at..], "This is not UTF-8 text. Save the file as UTF-8.")));
    }
    let (mut rest, mut variables) = (&*text, Vec::new());
    loop {
        rest = rest.trim_start_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
        rest = match rest.chars().next() {
            None => return Ok(variables),
            Some('#') => split_line(rest).1,
            Some(_) => {
                let (variable, rest) = assignment(rest).map_err(fault)?;
                variables.push(variable);
                rest
            }
        };
    }
}

/// The text from where it goes wrong, and the cause.
type Miss<'a> = (&'a str, &'static str);

fn split_line(text: &str) -> (&str, &str) {
    text.split_at(text.find('\n').unwrap_or(text.len()))
}

fn skip_spaces(text: &str) -> &str {
    text.trim_start_matches(|letter: char| letter.is_whitespace() && letter != '\n')
}

fn assignment(text: &str) -> Result<(Variable, &str), Miss<'_>> {
    let miss =
        (text, "This line is not NAME=value. Put quotes around a value of several lines, or # before a comment.");
    let (before, _) = split_line(text).0.split_once('=').ok_or(miss)?;
    let name = match before.split_whitespace().collect::<Vec<_>>()[..] {
        [name] => name,
        [keyword, name] if keyword.eq_ignore_ascii_case("export") => name,
        _ => return Err(miss),
    };
    if !name.chars().all(|letter| letter.is_alphanumeric() || "_.-".contains(letter)) {
        return Err(miss);
    }
    let after = &text[before.len() + 1..];
    let (value, rest) = match skip_spaces(after).chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => in_quotes(skip_spaces(after), quote)?,
        _ => bare(after),
    };
    Ok((Variable { name: name.into(), value }, rest))
}

/// As in a shell, a `#` starts a comment only after a space.
fn bare(text: &str) -> (String, &str) {
    let (line, rest) = split_line(text);
    let comment = line.match_indices('#').find(|(at, _)| line[..*at].ends_with(char::is_whitespace));
    (comment.map_or(line, |(at, _)| &line[..at]).trim().into(), rest)
}

fn in_quotes(text: &str, quote: char) -> Result<(String, &str), Miss<'_>> {
    let (mut value, mut letters) = (String::new(), text[1..].chars());
    loop {
        match letters.next().ok_or((text, "This quote is never closed. Close it."))? {
            letter if letter == quote => break,
            '\\' if quote == '"' => match letters.next() {
                Some('n') => value.push('\n'),
                Some('r') => value.push('\r'),
                Some('t') => value.push('\t'),
                Some(escaped @ ('"' | '\\' | '$' | '`')) => value.push(escaped),
                other => value.extend(['\\'].into_iter().chain(other)),
            },
            letter => value.push(letter),
        }
    }
    match skip_spaces(letters.as_str()) {
        rest if rest.is_empty() || rest.starts_with(['\n', '#']) => Ok((value, rest)),
        _ => Err((
            text,
            "Text follows the quote that closes this one. Close it at the value's end, and if the value \
                         holds such a quote, put the other kind around it.",
        )),
    }
}
