//! Starting, stopping, waking and deleting sandboxes.

use std::time::Duration;

use beeuni_api::sessions::{DeleteSession, GetSession, SessionStatus};

use super::*;

impl Bench {
    async fn status(&self) -> TestResult<SessionStatus> {
        Ok(self.mira.call(GetSession { session_id: self.session_id }).await?.status)
    }

    fn disks(&self, kind: &str) -> usize {
        fs::read_dir(self.server.path("data/sandboxes").join(kind)).map_or(0, Iterator::count)
    }
}

#[tokio::test]
async fn stopping_ends_commands_and_keeps_the_disk_and_any_use_wakes_it() -> TestResult {
    let bench = Bench::start("").await?;
    let job = bench.launch("echo kept > file; echo begun; sleep 600").await?;
    bench.expect_processes("sleep", 1).await?;
    bench.stop().await?;
    assert_eq!((bench.status().await?, bench.processes("sleep").len()), (SessionStatus::Stopped, 0));

    let reads = futures_util::future::try_join_all((0..8).map(|_| bench.read("file"))).await?;
    assert_eq!((bench.status().await?, reads.concat()), (SessionStatus::Running, "kept\n".repeat(8)));
    let job = bench.follow(&job, 50).await?;
    assert_eq!((job.exit_code, &*job.stdout), (Some(137), "begun\n"));
    assert_says(note(&job), "when the sandbox stopped");
    bench.server.finish().await
}

#[tokio::test]
async fn an_idle_sandbox_stops_but_not_while_a_job_runs() -> TestResult {
    let bench = Bench::start("--sandbox-idle-seconds 1").await?;
    let job = bench.mira.call(RunCommand { wait_seconds: Some(0), ..bench.command("sleep 3; sleep 600 &") }).await?;
    eventually("the stop", async || Ok(bench.status().await? == SessionStatus::Stopped)).await?;
    assert!(bench.processes("sleep").is_empty());
    assert_eq!(bench.follow(&job, 0).await?.exit_code, Some(0));
    bench.server.finish().await
}

#[tokio::test]
async fn killing_the_server_leaves_no_process_and_loses_no_file() -> TestResult {
    let mut bench = Bench::start("").await?;
    bench.launch("(trap '' TERM HUP; setsid sleep 600 &); echo begun; sleep 600").await?;
    let processes = [bench.expect_processes("sleep", 2).await?, bench.processes("beeuni-sandbox")].concat();
    bench.write("acknowledged", "text").await?;

    bench.server.kill().await?;
    let has_ended = |pid: &u32| process_field(*pid, "State").is_none_or(|state| state.starts_with('Z'));
    eventually("the end of every process", async || Ok(processes.iter().all(has_ended))).await?;

    bench.server.launch().await?;
    assert_eq!(bench.read("acknowledged").await?, "text");
    eventually("the old spare go", async || Ok(bench.disks("loose") == 0)).await?;
    bench.server.finish().await
}

#[tokio::test]
async fn sandboxes_come_back_after_something_kills_them_all() -> TestResult {
    let bench = Bench::start("").await?;
    bench.write("file", "text").await?;
    for pid in bench.processes("beeuni-sandbox") {
        let _ = rustix::process::kill_process(
            rustix::process::Pid::from_raw(pid.try_into()?).unwrap(),
            rustix::process::Signal::KILL,
        );
    }
    eventually("a new start", async || Ok(bench.read("file").await.is_ok_and(|text| text == "text"))).await?;
    bench.output_in(bench.mira.open_sandbox(&bench.project).await?.session_id, "git status").await?;
    bench.server.finish().await
}

#[tokio::test]
async fn each_session_starts_clean_on_its_own_branch_at_the_newest_main() -> TestResult {
    let bench = Bench::start("").await?;
    bench.output("touch stray").await?;
    for version in ["1", "2", "3"] {
        let commit = bench.mira.push_files(&bench.project, &[("version", version)]).await?;
        let sessions =
            futures_util::future::try_join_all((0..3).map(|_| bench.mira.open_sandbox(&bench.project))).await?;
        for session in sessions {
            let state = "git status --short --branch; git rev-parse HEAD main origin/main | uniq; cat version";
            let expected = format!("## {}\n{commit}\n{version}", session.branch);
            assert_eq!(bench.output_in(session.session_id, state).await?, expected);
        }
    }
    assert_eq!(bench.output("git pull -q origin main; git mv agents moved; cat version").await?, "3");
    bench.server.finish().await
}

#[tokio::test]
async fn spares_and_running_sandboxes_are_bounded() -> TestResult {
    let bench = Bench::start("--sandbox-spares 2 --max-sandboxes 4").await?;
    for name in ["One", "Two", "Three"] {
        let project = bench.mira.create_project(name).await?;
        bench.output_in(bench.mira.open_sandbox(&project).await?.session_id, "true").await?;
    }
    eventually("two spares", async || Ok((bench.disks("sessions"), bench.disks("loose")) == (4, 2))).await?;

    let fifth = bench.mira.open_sandbox(&bench.project).await?.session_id;
    assert_says(&bench.output_in(fifth, "true").await.unwrap_err().to_string(), "limit of 4 running sandboxes");
    bench.stop().await?;
    bench.output_in(fifth, "true").await?;
    bench.server.finish().await
}

#[tokio::test]
async fn a_purged_sessions_disk_is_deleted_and_its_links_are_not_followed() -> TestResult {
    let bench = Bench::on(TestServer::start_as(Operator::UserWithOneId, |_| {}).await?).await?;
    let data = bench.server.path("data");
    bench.output(&format!("ln -s {} data; mkdir -p a/b; touch a/b/c; chmod 0 a/b a ~ .", data.display())).await?;
    bench.mira.call(DeleteSession { session_id: bench.session_id }).await?;
    assert_eq!(bench.disks("sessions"), 1);

    bench.server.advance(Duration::from_secs(31 * 86_400))?;
    eventually("only the spare", async || Ok((bench.disks("sessions"), bench.disks("loose")) == (0, 1))).await?;
    assert!(data.join("key").exists() && !bench.server.log().contains("WARN"));
    bench.server.finish().await
}
