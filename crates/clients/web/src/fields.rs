//! Named texts, from a path, a query or a form.

use std::str::FromStr;

use beeuni_api::Problem;

use crate::Result;

#[derive(Clone, Default)]
pub struct Fields(pub Vec<(String, String)>);

impl Fields {
    pub fn decode(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.all(name).any(|given| given == value)
    }

    /// Empty if the field is absent.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// For a part of a path, which comes with its escapes.
    pub fn unescaped(&self, name: &str) -> String {
        percent_encoding::percent_decode_str(self.text(name)).decode_utf8_lossy().into()
    }

    /// Without the spaces that pasting brings along. A field that was left blank is absent.
    pub fn filled(&self, name: &str) -> Option<&str> {
        Some(self.text(name).trim()).filter(|text| !text.is_empty())
    }

    /// What was typed into a text area. A browser sends each of its line breaks as CRLF.
    pub fn lines(&self, name: &str) -> String {
        self.text(name).replace("\r\n", "\n")
    }

    pub fn parse<T: FromStr<Err = Problem>>(&self, name: &str) -> Result<T> {
        self.text(name).trim().parse()
    }

    pub fn parse_filled<T: FromStr<Err = Problem>>(&self, name: &str) -> Result<Option<T>> {
        self.filled(name).map(str::parse).transpose()
    }

    pub fn number<T: FromStr>(&self, name: &str) -> Result<Option<T>> {
        let no_number = |_| Problem::invalid_input(format!("`{name}` takes a whole number. Write it in digits."));
        self.filled(name).map(|text| text.parse().map_err(no_number)).transpose()
    }
}
