//! An app of the catalogue, from whichever source.

use beeuni_api::{
    catalogue::{AppSource, Category, ConnectorApp, SignIn},
    disturbs_a_line, keep_start,
};
use beeuni_manifest::{AuthType, COMPOSIO_URL, Connector, Declaration};
use url::Url;

const MAX_NAME_CHARS: usize = 48;
const MAX_DESCRIPTION_CHARS: usize = 200;

#[derive(Clone, Debug)]
pub(crate) struct App {
    pub id: String,
    pub slug: String,
    pub name: String,
    pub description: String,
    pub source: AppSource,
    pub category: Option<Category>,
    pub sign_in: SignIn,
    pub docs_url: Option<String>,
    /// What a person does at the vendor's before connecting, such as making a key.
    pub setup: Vec<String>,
    pub declaration: Declaration,
}

impl App {
    /// The texts may be a stranger's, so each is cut to one line.
    pub(super) fn new(source: AppSource, id: String, slug: &str, name: &str, about: &str, of: Declaration) -> Self {
        let name = one_line(name, MAX_NAME_CHARS);
        let sign_in = of.auth.as_ref().map_or(SignIn::Unknown, |auth| match auth.kind {
            AuthType::None => SignIn::None,
            AuthType::Oauth => SignIn::Oauth,
            AuthType::Bearer | AuthType::Basic | AuthType::ApiKey => SignIn::Key,
        });
        Self {
            id,
            slug: slug.into(),
            declaration: Declaration { name: Some(name.clone()), ..of },
            name,
            description: one_line(about, MAX_DESCRIPTION_CHARS),
            source,
            category: None,
            sign_in,
            docs_url: None,
            setup: Vec::new(),
        }
    }

    /// A copy that sends its credential elsewhere is not this app, and must not borrow its good name.
    pub(super) fn is_declared_by(&self, other: &Declaration) -> bool {
        fn addresses(Declaration { url, spec, base_url, app, auth, .. }: &Declaration) -> [Option<&str>; 5] {
            let token_url = auth.as_ref().map_or(&None, |auth| &auth.token_url);
            [url, spec, base_url, app, token_url].map(|text| Some(text.as_deref()?.trim_end_matches('/')))
        }
        addresses(&self.declaration) == addresses(other)
    }

    pub(super) fn listed(&self, connectors: &[Connector]) -> ConnectorApp {
        let Declaration { provider, url, base_url, .. } = &self.declaration;
        let address = Url::parse(url.as_deref().or(base_url.as_deref()).unwrap_or(COMPOSIO_URL)).ok();
        let added = connectors.iter().filter(|connector| self.is_declared_by(&connector.declaration));
        ConnectorApp {
            app: self.id.clone(),
            slug: self.slug.clone(),
            name: self.name.clone(),
            description: self.description.clone(),
            source: self.source,
            category: self.category,
            provider: *provider,
            host: address.as_ref().and_then(Url::host_str).unwrap_or_default().into(),
            sign_in: self.sign_in,
            docs_url: self.docs_url.clone(),
            added_as: added.map(|connector| connector.slug.clone()).collect(),
        }
    }
}

fn one_line(text: &str, most_chars: usize) -> String {
    let words = text.split(|character: char| character.is_whitespace() || disturbs_a_line(character));
    let mut line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    if keep_start(&mut line, most_chars) {
        line.push('…');
    }
    line
}
