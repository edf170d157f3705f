//! The CLI, in a terminal and as an MCP tool.

use anyhow::{Result, ensure};
use serde_json::json;

use crate::{
    beeuni::Install,
    process::output,
    table::{Table, Target::AtMostTimes, medians, time},
};

pub async fn cli(table: &mut Table) -> Result<()> {
    let install = Install::new().await?;
    let (server, mut connection, project) = install.open().await?;
    connection
        .post(&format!("/v1/projects/{}/secrets", project.id), json!({ "secrets": { "API_KEY": "not a real key" } }))
        .await?;

    let mut listing = async |tool, arguments, field| {
        time(async {
            let result = connection.tool(tool, arguments).await?;
            ensure!(result[field]["secrets"][0]["name"] == "API_KEY", "{result}");
            Ok(())
        })
        .await
    };
    let [as_command, as_route] = medians(2001, async || {
        let command = json!({ "args": ["secrets", "ls", "--json"], "project_id": project.id });
        let route = json!({ "method": "GET", "path": "/v1/projects/{projectId}/secrets", "project_id": project.id });
        Ok([listing("beeuni", command, "json").await? * 1e3, listing("call_api", route, "body").await? * 1e3])
    })
    .await?;
    let beside = ("`call_api` on the same route", as_route);
    table.beside("The `beeuni` tool, `secrets ls --json`", "µs", as_command, beside, AtMostTimes(1.5));

    let run = async |arguments: &[&str], expected: &str| {
        let mut command = install.command();
        command.args(arguments).env("BEEUNI_API_URL", format!("http://127.0.0.1:{}", server.port));
        ensure!(output(command.env("BEEUNI_TOKEN", &install.token)).await?.contains(expected));
        Ok(())
    };
    let [help, projects] = medians(101, async || {
        Ok([time(run(&["--help"], "sessions")).await?, time(run(&["projects", "ls"], &project.id)).await?])
    })
    .await?;
    table.alone("`beeuni --help`", "ms", help, 10.0);
    table.alone("`beeuni projects ls`", "ms", projects, 20.0);
    Ok(())
}
