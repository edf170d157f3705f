//! Commands, well-behaved and not.

use beeuni_api::{
    JobId,
    audit::ListAudit,
    sandbox::{CancelJob, JobStatus},
    secrets::{SetSecrets, UnsetSecret},
};

use super::*;
use crate::audit::events_of;

#[tokio::test]
async fn a_command_gives_its_streams_and_its_exit_code_now_and_later() -> TestResult {
    let bench = Bench::start("").await?;
    let job = bench.run(r"pwd; printf 'caf\303\251 \377' > /dev/stderr; exit 3").await?;
    assert_eq!((job.exit_code, &*job.stdout, &*job.stderr), (Some(3), "/workspace\n", "café \u{fffd}"));
    assert_eq!(bench.follow(&job, 0).await?, job);
    assert_eq!(bench.output(&format!("cat {}", job.output_path("stdout"))).await?, "/workspace");

    assert_eq!(bench.run("kill -SEGV $$").await?.exit_code, Some(139));
    assert_eq!(bench.run("--help").await?.exit_code, Some(127));
    assert_eq!(bench.output("yes | head -n 1; echo ${PIPESTATUS[0]}").await?, "y\n141");
    for (cwd, full) in [("agents", "/workspace/agents\n"), ("~", "/home/agent\n"), ("/tmp", "/tmp\n")] {
        assert_eq!(bench.mira.call(RunCommand { cwd: Some(cwd.into()), ..bench.command("pwd") }).await?.stdout, full);
    }
    bench.server.finish().await
}

#[tokio::test]
async fn a_command_that_cannot_run_is_told_why() -> TestResult {
    let bench = Bench::start("").await?;
    for (run, why) in [
        (RunCommand { cwd: Some("nowhere".into()), ..bench.command("true") }, "no folder \"/workspace/nowhere\""),
        (RunCommand { timeout_seconds: Some(86_401), ..bench.command("true") }, "from 1 to 86400"),
        (bench.command("echo \0"), "NUL"),
        (bench.command(&"#".repeat(200_000)), "Write it to a file"),
    ] {
        assert_says(&bench.mira.call(run).await.unwrap_err().detail, why);
    }
    let unknown = Job { job_id: JobId::generate(), ..bench.run("true").await? };
    assert_eq!(status(bench.follow(&unknown, 0).await), 404);
    bench.server.finish().await
}

#[tokio::test]
async fn a_running_command_is_audited_and_can_be_followed_to_its_end() -> TestResult {
    let bench = Bench::start("").await?;
    let job = bench.launch("echo begun; until [ -e go ]; do sleep 0.02; done; echo ended").await?;
    assert_eq!((job.status, job.exit_code, &*job.stdout), (JobStatus::Running, None, "begun\n"));
    let runs = ListAudit { action: Some("sandbox.run".into()), ..events_of(bench.mira.account_id) };
    assert_eq!(bench.mira.call(runs).await?.events[0].target.as_deref(), Some(job.job_id.as_str()));

    let (ended, _) = tokio::try_join!(bench.follow(&job, 50), bench.write("go", ""))?;
    assert_eq!((ended.status, ended.exit_code, &*ended.stdout), (JobStatus::Exited, Some(0), "begun\nended\n"));
    bench.server.finish().await
}

/// Changes the database behind the server's back.
async fn execute(server: &TestServer, statement: &str) -> TestResult {
    let Some(url) = &server.database_url else {
        return Ok(rusqlite::Connection::open(server.path("data/beeuni.sqlite"))?.execute_batch(statement)?);
    };
    let (client, connection) = tokio_postgres::connect(url, tokio_postgres::NoTls).await?;
    tokio::spawn(connection);
    Ok(client.batch_execute(statement).await?)
}

#[tokio::test]
async fn a_command_that_cannot_be_audited_does_not_run() -> TestResult {
    let mut bench = Bench::start("").await?;
    bench.output("true").await?;
    execute(&bench.server, "ALTER TABLE audit_events RENAME TO elsewhere").await?;
    assert_eq!(status(bench.mira.call(bench.command("touch ran")).await), 500);
    execute(&bench.server, "ALTER TABLE elsewhere RENAME TO audit_events").await?;

    eventually("the withdrawal", async || Ok(bench.run("grep -r 'did not run' ~/.cache").await?.exit_code == Some(0)))
        .await?;
    assert_eq!(status(bench.read("ran").await), 404);
    bench.server.kill().await
}

#[tokio::test]
async fn a_command_that_reads_standard_input_or_a_terminal_gets_nothing() -> TestResult {
    let bench = Bench::start("").await?;
    assert_eq!(
        bench.output("wc -c; read -r line || echo none; read -r line < /dev/tty || echo none").await?,
        "0\nnone\nnone"
    );
    bench.server.finish().await
}

/// One child ignores the polite signal, and one leaves its parent, its session and its environment.
const STUBBORN: &str = "(trap '' TERM; exec sleep 600) & (env -i setsid sleep 600 &); echo begun; sleep 600";

#[tokio::test]
async fn a_timeout_gives_124_and_ends_every_child() -> TestResult {
    let bench = Bench::start("").await?;
    let job = bench.mira.call(RunCommand { timeout_seconds: Some(1), ..bench.command(STUBBORN) }).await?;
    assert_eq!(job.exit_code, Some(124));
    assert_says(note(&job), "timed out after 1 s");
    assert!(bench.processes("sleep").is_empty());
    bench.server.finish().await
}

#[tokio::test]
async fn cancelling_ends_every_child_of_that_job_and_of_no_other() -> TestResult {
    let bench = Bench::start("").await?;
    let cancel = |job: &Job| bench.mira.call(CancelJob { session_id: bench.session_id, job_id: job.job_id });
    let finished =
        bench.run("(until [ -e go ]; do sleep 0.02; done; echo later; exec tail -f /dev/null) & echo now").await?;
    assert_eq!((finished.exit_code, &*finished.stdout), (Some(0), "now\n"));
    bench.write("go", "").await?;
    eventually("its child's output", async || Ok(bench.follow(&finished, 0).await?.stdout == "now\nlater\n")).await?;
    bench.expect_processes("tail", 1).await?;

    let running = bench.launch(STUBBORN).await?;
    bench.expect_processes("sleep", 3).await?;
    assert_eq!(cancel(&running).await?.exit_code, Some(130));
    assert_eq!((bench.processes("sleep").len(), bench.processes("tail").len()), (0, 1));

    assert_eq!(cancel(&finished).await?.exit_code, Some(0));
    assert!(bench.processes("tail").is_empty());
    bench.server.finish().await
}

#[tokio::test]
async fn a_command_that_prints_gigabytes_gives_its_end_and_fills_nothing() -> TestResult {
    let bench = Bench::start("--sandbox-disk-mib 40").await?;
    let job = bench.launch("echo first; head -c 2G /dev/zero; printf '%.0s€' {1..9000}; echo last").await?;
    eventually("its end", async || Ok(bench.follow(&job, 50).await?.status == JobStatus::Exited)).await?;
    let job = bench.follow(&job, 0).await?;
    assert_eq!((job.exit_code, job.truncated), (Some(0), true));
    assert!(job.stdout == "€".repeat(7998) + "last\n");
    assert_says(note(&job), "too long to keep whole");

    let kept = format!("f={}; head -n 1 $f; tail -c 5 $f; du -m $f | cut -f 1", job.output_path("stdout"));
    assert_eq!(bench.output(&kept).await?, "first\nlast\n2");
    for pid in bench.processes("beeuni-sandbox").into_iter().chain([bench.server.pid()]) {
        let peak_kib: u64 = process_field(pid, "VmHWM").unwrap().trim_end_matches(" kB").parse()?;
        assert!(peak_kib < 400 << 10, "{peak_kib} KiB");
    }

    let endless = bench.launch("yes").await?;
    assert_eq!(bench.output("echo alive").await?, "alive");
    bench.mira.call(CancelJob { session_id: bench.session_id, job_id: endless.job_id }).await?;
    bench.server.finish().await
}

#[tokio::test]
async fn old_jobs_are_pruned_by_count_and_by_size() -> TestResult {
    let bench = Bench::start("--sandbox-disk-mib 40").await?;
    let first = bench.run("true").await?;
    for _ in 0..230 {
        bench.run("true").await?;
    }
    assert_eq!(status(bench.follow(&first, 0).await), 404);
    assert!((200..=220).contains(&bench.output("ls ~/.cache/beeuni-mcp/jobs | wc -l").await?.parse::<u32>()?));

    for _ in 0..8 {
        bench.run("head -c 1M /dev/zero").await?;
    }
    assert_eq!(bench.output("find ~/.cache/beeuni-mcp/jobs -size +1000k | wc -l").await?, "3");
    bench.server.finish().await
}

#[tokio::test]
async fn a_secret_is_a_variable_from_the_next_command_on() -> TestResult {
    let bench = Bench::start("").await?;
    let (project_id, show) = (bench.project.project_id, r#"printf %s "${NPM_TOKEN-unset}""#);
    assert_eq!(bench.output(show).await?, "unset");
    let value = "$(two) 'lines'\n\"é\"";
    bench.mira.call(SetSecrets { project_id, secrets: [("NPM_TOKEN".parse()?, value.into())].into() }).await?;
    assert_eq!(bench.output(show).await?, value);
    bench.mira.call(UnsetSecret { project_id, name: "NPM_TOKEN".parse()? }).await?;
    assert_eq!(bench.output(show).await?, "unset");
    bench.server.finish().await
}
