//! Lists and pages on a large install, beside one with a hundredth of its data.

use anyhow::{Result, ensure};
use bytes::Bytes;
use serde_json::json;

use crate::{
    beeuni::Install,
    connection::Connection,
    process::Server,
    table::{Table, Target::AtMostTimes, medians, time},
};

/// A name, a path, and something that its answer must hold.
const READS: &[(&str, &str, &str)] = &[
    ("the session list", "/v1/projects/{project}/sessions", "ses_"),
    (
        "a late page of the session list",
        "/v1/projects/{project}/sessions?cursor=ses_00000000000000000000000100",
        "ses_",
    ),
    ("the list of deleted sessions", "/v1/projects/{project}/sessions?deleted=true", "sessions"),
    ("the audit log", "/v1/accounts/{account}/audit", "req_"),
    ("the audit log's refusals", "/v1/accounts/{account}/audit?outcome=denied", "events"),
    ("the audit log of a rare action", "/v1/accounts/{account}/audit?action=project.create", "events"),
    ("the projects page", "/projects", "bench"),
    ("a project's page", "/projects/{project}", "ses_"),
];

/// In the order in which they must be dropped.
struct Grown {
    browser: Connection,
    project_id: String,
    _server: Server,
    install: Install,
}

impl Grown {
    async fn to(sessions: u32, audit_records: u32) -> Result<Self> {
        let install = Install::new().await?;
        let (server, mut connection, project) = install.open().await?;
        let session_id = connection.start_session(&project.id).await?;
        connection.post(&format!("/v1/sessions/{session_id}/stop"), json!({})).await?;
        let cookie = connection.sign_in().await?;
        drop(server);

        install.grow(&["lists", &sessions.to_string(), &audit_records.to_string()]).await?;
        let server = install.serve()?;
        let mut browser = server.connect("").await?;
        browser.headers.remove("authorization");
        browser.headers.insert("cookie", format!("beeuni_session={cookie}").parse()?);
        Ok(Self { browser, project_id: project.id, _server: server, install })
    }

    async fn read(&mut self, path: &str, expected: &str) -> Result<()> {
        let path = path.replace("{project}", &self.project_id).replace("{account}", &self.install.account_id);
        let answer = self.browser.send("GET", &path, Bytes::new()).await?;
        ensure!(String::from_utf8_lossy(&answer).contains(expected), "{path}: {answer:?}");
        Ok(())
    }
}

pub async fn lists(table: &mut Table) -> Result<()> {
    let mut large = Grown::to(100_000, 10_000_000).await?;
    let mut small = Grown::to(1000, 100_000).await?;
    let mut worst = ("", 0.0, 1.0);
    for (name, path, expected) in READS {
        let [on_small, on_large] = medians(21, async || {
            Ok([time(small.read(path, expected)).await?, time(large.read(path, expected)).await?])
        })
        .await?;
        if on_large / on_small > worst.1 / worst.2 {
            worst = (name, on_large, on_small);
        }
    }
    let work = format!(
        "The worst of {} lists and pages, on 100,000 sessions and 10 million records: {}",
        READS.len(),
        worst.0
    );
    table.beside(&work, "ms", worst.1, ("a hundredth of the data", worst.2), AtMostTimes(2.0));
    Ok(())
}
