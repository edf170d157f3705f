//! Where a provider is, and which wire format it speaks.

use beeuni_api::{Problem, providers::ProviderKind};
use beeuni_models::{Dialect, Format};
use url::Url;

/// A provider's base URL, in one spelling.
pub(crate) struct Address {
    url: Url,
    kind: ProviderKind,
}

const fn vendor_url(kind: ProviderKind) -> &'static str {
    match kind {
        ProviderKind::Anthropic => "https://api.anthropic.com",
        ProviderKind::Openai | ProviderKind::OpenaiResponses => "https://api.openai.com/v1",
        ProviderKind::Google => "https://generativelanguage.googleapis.com/v1beta/openai",
        ProviderKind::Openrouter => "https://openrouter.ai/api/v1",
    }
}

impl Address {
    /// Without a URL, the vendor's own. The errors never quote the URL, which may hold a key.
    pub(crate) fn new(kind: ProviderKind, base_url: Option<&str>) -> Result<Self, Problem> {
        let text = base_url.map(str::trim).filter(|text| !text.is_empty()).unwrap_or(vendor_url(kind));
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https") && url.as_str().len() <= 2000;
        let url = Url::parse(text).ok().filter(is_web).ok_or_else(|| {
            Problem::invalid_input("The base URL is not a web address. Write it like http://localhost:11434/v1.")
        })?;
        if !url.username().is_empty() || url.password().or(url.query()).or(url.fragment()).is_some() {
            let detail = "A base URL takes no password, query or fragment. Leave them out, and give the key by itself.";
            return Err(Problem::invalid_input(detail));
        }
        Ok(Self { url, kind })
    }

    /// People paste the whole endpoint, or a part of it that the format adds itself.
    pub(crate) fn base_url(&self) -> &str {
        let (url, path) = (self.url.as_str().trim_end_matches('/'), self.format().path());
        let repeated = [path, path.rsplit_once('/').map_or(path, |(start, _)| start)];
        let is_in_path = |end: &&str| self.url.path().trim_end_matches('/').ends_with(end);
        repeated.into_iter().find(is_in_path).and_then(|end| url.strip_suffix(end)).unwrap_or(url)
    }

    /// All that a key may be sent to.
    pub(crate) fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    pub(crate) fn is_vendors_own(&self) -> bool {
        self.is_at(self.kind)
    }

    fn is_at(&self, vendor: ProviderKind) -> bool {
        Url::parse(vendor_url(vendor)).is_ok_and(|url| url.origin() == self.url.origin())
    }

    /// A vendor that is added as just another OpenAI-compatible server still gets what it needs.
    pub(crate) fn format(&self) -> Format {
        use ProviderKind::{Anthropic, Google, Openai, OpenaiResponses, Openrouter};
        match self.kind {
            Anthropic => Format::Anthropic,
            OpenaiResponses => Format::Responses,
            Openai if self.is_at(Openai) => Format::Responses,
            _ if self.kind == Google || self.is_at(Google) => Format::Chat(Dialect::Google),
            _ if self.kind == Openrouter || self.is_at(Openrouter) => Format::Chat(Dialect::OpenRouter),
            _ => Format::Chat(Dialect::Plain),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn endpoint(kind: &str, base_url: Option<&str>) -> String {
        let address = Address::new(kind.parse().unwrap(), base_url).unwrap();
        format!("{}{}", address.base_url(), address.format().path())
    }

    #[test]
    fn each_way_of_writing_an_address_reaches_the_endpoint() {
        for (kind, written, expected) in [
            ("anthropic", None, "https://api.anthropic.com/v1/messages"),
            ("anthropic", Some("https://API.anthropic.com/v1/"), "https://api.anthropic.com/v1/messages"),
            ("anthropic", Some("http://v1"), "http://v1/v1/messages"),
            ("openai", None, "https://api.openai.com/v1/responses"),
            ("openai", Some("https://api.openai.com/v1/"), "https://api.openai.com/v1/responses"),
            ("openai", Some(" http://box:8080/v1/chat/completions "), "http://box:8080/v1/chat/completions"),
            ("google", Some(""), "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions"),
            ("openrouter", None, "https://openrouter.ai/api/v1/chat/completions"),
        ] {
            assert_eq!(endpoint(kind, written), expected);
        }
        let google = Address::new(ProviderKind::Openai, Some(vendor_url(ProviderKind::Google))).unwrap();
        assert_eq!(google.format(), Format::Chat(Dialect::Google));
    }
}
