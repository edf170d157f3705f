//! What an authorized call costs in a large company, beside an install with one user.

use anyhow::Result;
use serde_json::{Value, json};

use crate::{
    beeuni::Install,
    calls::{cost, tokens},
    connection::rpc,
    process::Server,
    table::{Table, Target::AtMostTimes, medians},
};

/// In the order in which they must be dropped.
struct Company {
    server: Server,
    tokens: Vec<String>,
    project_id: String,
    _install: Install,
}

impl Company {
    async fn of(people_and_groups: Option<[&str; 2]>) -> Result<Self> {
        let install = Install::new().await?;
        let (server, mut connection, project) = install.open().await?;
        let tokens = tokens(&mut connection).await?;
        drop(server);
        if let Some([people, groups]) = people_and_groups {
            install.grow(&["people", people, groups]).await?;
        }
        Ok(Self { server: install.serve()?, tokens, project_id: project.id, _install: install })
    }

    /// The cost of a list, and of a call that is checked on the project.
    async fn costs(&self) -> Result<[f64; 2]> {
        let tool = |name: &str, arguments: Value| rpc("tools/call", json!({ "name": name, "arguments": arguments }));
        let list = tool("list_projects", json!({}));
        let checked = tool("list_sessions", json!({ "project_id": self.project_id }));
        Ok([
            cost(&self.server, &self.tokens, &list, &self.project_id).await?,
            cost(&self.server, &self.tokens, &checked, "sessions").await?,
        ])
    }
}

pub async fn authorized_calls(table: &mut Table) -> Result<()> {
    let (large, alone) = (Company::of(Some(["10000", "1000"])).await?, Company::of(None).await?);
    let [list, checked, list_alone, checked_alone] = medians(5, async || {
        let ([list, checked], [list_alone, checked_alone]) = (large.costs().await?, alone.costs().await?);
        Ok([list, checked, list_alone, checked_alone])
    })
    .await?;
    for (tool, ours, theirs) in [("list_projects", list, list_alone), ("list_sessions", checked, checked_alone)] {
        let work = format!("`{tool}` among 10,000 users in 1,000 groups, server CPU");
        table.beside(&work, "µs", ours, ("one user", theirs), AtMostTimes(1.2));
    }
    Ok(())
}
