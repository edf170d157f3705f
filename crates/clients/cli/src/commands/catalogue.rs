//! The apps that can be added as connectors.

use beeuni_api::catalogue::{Category, ConnectorApp, SearchConnectorApps};

use super::prelude::*;

const WHOLE_PAGE: u32 = 100;

commands! {
    /// Find apps that can be added as connectors. With no words, list them
    Apps: "connectors apps" => search,
    args: {
        /// An app's name, or what it should do
        words: Vec<String>,
        /// Only the built-in apps of this category, such as mail, trackers or monitoring
        #[arg(long)]
        category: Option<Category>,
        /// How many to show [default: 20 for a search, 100 for the list]
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    examples: ["connectors apps", "connectors apps send an email", "connectors apps --category monitoring"],
}

rows! {
    ConnectorApp: |app| {
        "App" => app.app,
        "Name" => app.name,
        "Sign-in" => app.sign_in,
        "Added as" => app.added_as,
        "Description" => app.description,
    }
}

async fn search(cli: &Cli, Apps { words, category, limit, cursor }: Apps) -> Result {
    let limit = limit.or(words.is_empty().then_some(WHOLE_PAGE));
    let input =
        SearchConnectorApps { project_id: cli.project().await?, query: Some(words.join(" ")), category, limit, cursor };
    cli.show(input, |found| {
        let none =
            "No app matches. Add a service of your own with `beeuni connectors add <slug> --provider <provider>`.";
        let view = found.warnings.into_iter().fold(table(&found.apps, none), View::note).paged(found.next_cursor);
        if found.apps.is_empty() { view } else { view.note("Add one with `beeuni connectors add <app>`.") }
    })
    .await
}
