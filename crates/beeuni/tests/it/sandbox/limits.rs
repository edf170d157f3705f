//! Limits on processes, memory and disk. Each load is small, and would end by itself.

use beeuni_api::sandbox::CancelJob;

use super::*;

#[tokio::test]
async fn a_sandbox_at_its_limit_of_processes_harms_no_other_and_can_be_freed() -> TestResult {
    let bench = Bench::start("--sandbox-processes 20").await?;
    // Perl goes on when a fork fails, where bash gives up.
    let spawn = r#"exec perl -e '$| = 1; while ($made < 100) { $pid = fork;
        if (!defined $pid) { print "full"; sleep 1 } elsif ($pid) { $made++ } else { exec "sleep", 600 } }'"#;
    let job = bench.launch(spawn).await?;
    bench.expect_processes("sleep", 19).await?;
    assert_says(&bench.mira.call(bench.command("true")).await.unwrap_err().detail, "limit of 20 processes");
    eventually("the note", async || Ok(note(&bench.follow(&job, 0).await?).contains("limit of 20 processes"))).await?;
    assert_says(&bench.read("beeuni.yaml").await?, "version");
    bench.output_in(bench.mira.open_sandbox(&bench.project).await?.session_id, "ls | cat").await?;

    bench.mira.call(CancelJob { session_id: bench.session_id, job_id: job.job_id }).await?;
    bench.output("ls | cat").await?;
    bench.server.finish().await
}

#[tokio::test]
async fn the_process_that_takes_a_sandbox_over_its_memory_is_killed() -> TestResult {
    let bench = Bench::start("--sandbox-memory-mib 100").await?;
    bench.output("sleep 600 &").await?;
    let job = bench.run("python3 -c 'import time; held = b\"x\" * (150 << 20); time.sleep(600)'").await?;
    assert_eq!((job.exit_code, bench.processes("sleep").len()), (Some(137), 1));
    assert_says(note(&job), "memory limit of 100 MiB");

    // Four processes that share 40 MiB use 40, and address space that is only reserved costs nothing.
    let shared = "held = b'x' * (40 << 20); unused = mmap.mmap(-1, 1 << 30); os.fork(); os.fork(); time.sleep(1)";
    assert_eq!(bench.run(&format!("python3 -c \"import mmap, os, time; {shared}\"")).await?.note, None);
    bench.server.finish().await
}

#[tokio::test]
async fn a_sandbox_over_its_disk_limit_reads_and_deletes_but_does_not_write() -> TestResult {
    let bench = Bench::start("--sandbox-disk-mib 16").await?;
    let one_file = bench.run("head -c 20M /dev/zero > one; status=$?; rm one; exit $status").await?;
    assert_eq!(one_file.exit_code, Some(1));
    assert_says(note(&one_file), "disk limit of 16 MiB");

    let fill = "mkdir ~/big; for part in 1 2 3; do head -c 8M /dev/zero > ~/big/$part; done
                (while echo more >> growing; do sleep 0.02; done)";
    assert_says(note(&bench.run(fill).await?), "over its disk limit of 16 MiB");
    assert_says(&bench.write("file", "text").await.unwrap_err().detail, "delete some files");
    assert_ne!(bench.run("echo text > file").await?.exit_code, Some(0));
    assert_says(&bench.output("cat beeuni.yaml").await?, "version");

    // The note outlasts the excess, and git has taken its lock away.
    let free = "git commit --allow-empty -m No; rm -r ~/big; until echo text > file; do sleep 0.05; done 2> /dev/null";
    assert_says(note(&bench.run(free).await?), "over its disk limit of 16 MiB");
    bench.output("git commit --allow-empty -m Yes").await?;
    assert_eq!(bench.output("echo text > file; cat file").await?, "text");
    bench.server.finish().await
}

#[tokio::test]
async fn below_the_disks_reserve_sandboxes_stop_writing() -> TestResult {
    let mut bench = Bench::start("").await?;
    bench.write("file", "text").await?;
    bench.server.restart_with(|serve| _ = serve.args(["--disk-reserve-mib", "4000000000"])).await?;

    let job = bench.run("cat file; rm file; echo more > other").await?;
    assert_eq!((&*job.stdout, job.exit_code, status(bench.read("file").await)), ("text", Some(1), 404));
    assert_says(note(&job), "The server's free disk fell below");
    let new = bench.mira.open_sandbox(&bench.project).await?.session_id;
    assert_says(&bench.output_in(new, "true").await.unwrap_err().to_string(), "The server's free disk fell below");
    bench.server.finish().await
}
