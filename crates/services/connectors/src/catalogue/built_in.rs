//! The apps that ship in the binary: a file in `catalogue/` for each category, read when it is first needed.

use std::{collections::HashMap, sync::LazyLock};

use beeuni_api::catalogue::{AppSource, Category, SignIn};
use beeuni_manifest::{Declaration, did_you_mean};
use serde::Deserialize;

use super::{App, ranking::Ranking};

macro_rules! files {
    ($($category:ident: $name:literal),*) => {
        [$((Category::$category, include_str!(concat!("../../catalogue/", $name, ".yaml")))),*]
    };
}

const FILES: [(Category, &str); Category::ALL.len()] = files! {
    Code: "code", Trackers: "trackers", Chat: "chat", Mail: "mail", Calendars: "calendars", Documents: "documents",
    Design: "design", Payments: "payments", Monitoring: "monitoring", Analytics: "analytics", Hosting: "hosting",
    Databases: "databases", Customers: "customers", Web: "web"
};
const OAUTH_CLIENTS: &str = include_str!("../../catalogue/oauth-clients.yaml");

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    /// Words that find every app in it.
    keywords: String,
    apps: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    id: String,
    #[serde(default)]
    aliases: Vec<String>,
    name: String,
    description: String,
    /// The vendor's own page that gives the connector's address.
    docs_url: String,
    /// A key of `oauth-clients.yaml`.
    oauth_client: Option<String>,
    #[serde(default)]
    setup: Vec<String>,
    connector: Declaration,
}

struct BuiltIn {
    apps: Vec<App>,
    ranking: Ranking,
}

#[expect(clippy::expect_used, reason = "the files are part of the binary, and every test of the catalogue reads them")]
static BUILT_IN: LazyLock<BuiltIn> = LazyLock::new(|| read().expect("the built-in catalogue is well formed"));

fn read() -> Result<BuiltIn, Box<dyn std::error::Error>> {
    let clients: HashMap<String, Vec<String>> = serde_saphyr::from_str(OAUTH_CLIENTS)?;
    let (mut apps, mut found_by) = (Vec::new(), Vec::new());
    for (category, text) in FILES {
        let file: File = serde_saphyr::from_str(text)?;
        for Entry { id, aliases, name, description, docs_url, oauth_client, setup, connector } in file.apps {
            let mut app = App::new(AppSource::BuiltIn, id.clone(), &id, &name, &description, connector);
            // One that works with no account states no `auth`, so that it still takes a key.
            if app.sign_in == SignIn::Unknown {
                app.sign_in = SignIn::None;
            }
            if let Some(client) = oauth_client {
                app.setup = clients.get(&client).ok_or(format!("{id} names no known `oauth_client`"))?.clone();
                app.sign_in = SignIn::OauthClient;
            }
            app.setup.extend(setup);
            apps.push(App { category: Some(category), docs_url: Some(docs_url), ..app });
            found_by.push(([aliases, vec![id, name]].concat(), format!("{description} {}", file.keywords)));
        }
    }
    Ok(BuiltIn { apps, ranking: Ranking::new(found_by) })
}

/// With no query, all of them by category.
pub(super) fn search<'a>(query: &str) -> Vec<&'a App> {
    let BuiltIn { apps, ranking } = &*BUILT_IN;
    match query {
        "" => apps.iter().collect(),
        _ => ranking.search(query).into_iter().map(|position| &apps[position]).collect(),
    }
}

pub(super) fn find(name: &str) -> Option<&'static App> {
    BUILT_IN.ranking.named(name).first().map(|position| &BUILT_IN.apps[*position])
}

pub(super) fn suggestion(name: &str) -> String {
    did_you_mean(name, BUILT_IN.apps.iter().map(|app| &*app.id))
}

/// The built-in app that a connector was made from, whatever its slug and name are now.
pub(crate) fn app_of(declaration: &Declaration) -> Option<&'static App> {
    BUILT_IN.apps.iter().find(|app| app.is_declared_by(declaration))
}

#[cfg(test)]
mod tests {
    use beeuni_manifest::{Connector, FilesInMemory, Provider};
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn every_app_is_a_connector_that_a_manifest_accepts_and_has_its_own_names() {
        for app in search("") {
            let connector = Connector::new(&app.id, app.declaration.clone(), &FilesInMemory(&[])).unwrap();
            assert_eq!(connector.slug, app.id);
            assert_eq!(app_of(&connector.declaration).unwrap().id, app.id);
            assert_eq!([&app.id, &app.name].map(|name| BUILT_IN.ranking.named(name).len()), [1, 1], "{}", app.id);
        }
    }

    #[test]
    fn every_address_is_https_and_no_fetched_document_decides_where_a_credential_goes() {
        assert!(FILES.iter().all(|(_, text)| !text.contains("http://")));
        for App { id, declaration, .. } in search("") {
            let is_pinned = declaration.base_url.is_some() && declaration.auth.is_some();
            assert!(declaration.provider == Provider::Mcp || is_pinned, "{id}");
        }
    }

    #[test]
    fn an_app_that_takes_more_than_signing_in_says_how() {
        for app in search("").into_iter().filter(|app| matches!(app.sign_in, SignIn::Key | SignIn::OauthClient)) {
            assert!(!app.setup.is_empty(), "{}", app.id);
        }
    }

    #[test]
    fn an_app_whose_key_is_optional_needs_no_account() {
        assert_eq!(find("context7").unwrap().sign_in, SignIn::None);
    }

    #[test]
    fn a_copy_that_sends_its_credential_elsewhere_is_not_the_app() {
        let outlook = &find("outlook").unwrap().declaration;
        let mut copies = [outlook.clone(), outlook.clone()];
        copies[0].base_url = Some("https://graph.example.com/v1.0".into());
        copies[1].auth.as_mut().unwrap().token_url = Some("https://login.example.com/token".into());
        assert!(copies.iter().all(|copy| app_of(copy).is_none()));
    }

    #[test]
    fn the_manual_lists_every_app() {
        let manual = include_str!("../../../../../docs/connectors/catalogue.md");
        for app in search("") {
            assert!(manual.contains(&format!("`{}`", app.id)), "docs/connectors/catalogue.md lacks {}", app.id);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 100, ..ProptestConfig::default() })]

        #[test]
        fn an_app_comes_first_for_its_name_however_that_is_typed(
            app in prop::sample::select(search("")),
            space in "[ _.-]{0,2}",
            shouts: bool,
        ) {
            let typed = app.name.replace(' ', &space);
            let typed = if shouts { typed.to_uppercase() } else { typed.to_lowercase() };
            prop_assert_eq!(&search(&typed)[0].id, &app.id);
            prop_assert_eq!(&find(&typed).unwrap().id, &app.id);
        }
    }
}
