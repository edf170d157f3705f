//! Lists and pages on a large install, beside one with a hundredth of its data.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use anyhow::{Context, Result, ensure};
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
    ("the audit page", "/settings/audit", "req_"),
    ("the projects page", "/projects", "bench"),
    ("a project's page", "/projects/{project}", "ses_"),
];

/// Every mix of these is read. They match what grow.py makes, and with the other action nothing.
const AUDIT_FILTERS: [&[&str]; 5] = [
    &["", "action=thing.do2", "action=thing.do3"],
    &["", "actor_id=usr_00000000000000000000000002"],
    &["", "project_id=prj_00000000000000000000000003"],
    &["", "outcome=ok", "outcome=denied", "outcome=failed"],
    &["", "until=2020-07-01T00:00:00Z", "since=2020-02-01T00:00:00Z&until=2020-07-01T00:00:00Z"],
];

/// In the order in which they must be dropped.
struct Grown {
    browser: Connection,
    project_id: String,
    server: Server,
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
        Ok(Self { browser, project_id: project.id, server, install })
    }

    async fn read(&mut self, path: &str, expected: &str) -> Result<()> {
        let path = path.replace("{project}", &self.project_id).replace("{account}", &self.install.account_id);
        let answer = self.browser.send("GET", &path, Bytes::new()).await?;
        ensure!(String::from_utf8_lossy(&answer).contains(expected), "{path}: {answer:?}");
        Ok(())
    }

    async fn count_events(&mut self, path: &str) -> Result<usize> {
        let path = path.replace("{account}", &self.install.account_id);
        let answer = self.browser.send("GET", &path, Bytes::new()).await?;
        Ok(String::from_utf8_lossy(&answer).matches("event_id").count())
    }

    fn peak_megabytes_of_export(&self, records: usize) -> Result<f64> {
        let mut export = self.install.command();
        export.args(["audit", "export"]).env("BEEUNI_TOKEN", &self.install.token);
        export.env("BEEUNI_API_URL", format!("http://127.0.0.1:{}", self.server.port));
        let mut export = export.stdout(Stdio::piped()).spawn()?;
        let (mut lines, mut peak) = (0, 0.0);
        for line in BufReader::new(export.stdout.take().context("no output")?).lines() {
            line?;
            lines += 1;
            if lines % (records / 100) == 0 {
                peak = self.server.memory()?.max(peak);
            }
        }
        ensure!(export.wait()?.success() && lines > records, "the export has {lines} lines");
        Ok(peak)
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
    audit_filters(table, &mut small, &mut large).await?;
    audit_export(table, &small, &large)
}

async fn audit_filters(table: &mut Table, small: &mut Grown, large: &mut Grown) -> Result<()> {
    let queries = AUDIT_FILTERS.iter().fold(vec![String::new()], |queries, choices| {
        queries.iter().flat_map(|query| choices.iter().map(move |choice| format!("{query}&{choice}"))).collect()
    });
    let mut worst = (String::new(), 0.0, 1.0);
    for query in &queries {
        // Pages of the same size, since a rare mix has fewer records in the small log than a page holds.
        let path = format!("/v1/accounts/{{account}}/audit?{query}");
        let path = format!("{path}&limit={}", small.count_events(&path).await?.max(1));
        let [on_small, on_large] = medians(21, async || {
            Ok([time(small.read(&path, "events")).await?, time(large.read(&path, "events")).await?])
        })
        .await?;
        if on_large / on_small > worst.1 / worst.2 {
            worst = (
                query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0)).collect::<Vec<_>>().join(", "),
                on_large,
                on_small,
            );
        }
    }
    let work = format!("The worst of {} mixes of audit filters, on 10 million records: {}", queries.len(), worst.0);
    table.beside(&work, "ms", worst.1, ("100,000 records", worst.2), AtMostTimes(2.0));
    Ok(())
}

fn audit_export(table: &mut Table, small: &Grown, large: &Grown) -> Result<()> {
    let on_small = ("100,000 records", small.peak_megabytes_of_export(100_000)?);
    let on_large = large.peak_megabytes_of_export(10_000_000)?;
    table.beside(
        "The server's peak memory, exporting 10 million audit records",
        "MiB",
        on_large,
        on_small,
        AtMostTimes(1.2),
    );
    Ok(())
}
