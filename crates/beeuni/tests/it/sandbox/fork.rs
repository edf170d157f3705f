//! The disk of a fork.

use std::time::Duration;

use beeuni_api::sessions::{ForkSession, ListSessions, branch_name};

use super::*;

const ODD_FILES: &str = r#"
    git commit -q --allow-empty -m Pushed && git push -q
    echo staged > staged && git add staged && echo edited >> AGENTS.md && echo ignored > .env
    mkdir -p ~/odd/{empty,shut,read-only} /tmp/kept && cd ~/odd
    echo run > script && chmod 4751 script && ln script read-only/twin && touch -d 2001-02-03 script empty
    ln -s /etc/passwd outside && ln -s missing dangling && ln -s . loop && mkfifo pipe
    truncate -s 5G sparse && echo middle | dd of=sparse bs=1M seek=2000 conv=notrunc status=none
    echo hidden | tee unreadable shut/inside $'new\nline\xff' > /dev/null
    chmod 000 unreadable shut && chmod 555 read-only
    (for level in $(seq 30); do name=$(printf %0200d $level); mkdir $name; cd $name; done; echo deep > leaf)
    touch /workspace/.git/index.lock"#;

const DESCRIBE: &str = r#"
    find ~/odd /tmp/kept /workspace -name .git -prune -o -printf '%p %y %m %n %T@ %l\n' 2> /dev/null | sort | md5sum
    git status --porcelain; git log --format=%H; cd ~/odd
    du -k sparse | grep -cE '^[0-9]{1,3}\s'; stat -c %s sparse; dd if=sparse bs=1M skip=2000 count=1 status=none | md5sum"#;

fn fork_of(bench: &Bench) -> ForkSession {
    ForkSession { session_id: bench.session_id, name: None }
}

async fn is_a_true_copy(operator: Operator) -> TestResult {
    let bench = Bench::on(TestServer::start_as(operator, |_| {}).await?).await?;
    bench.output(ODD_FILES).await?;
    let original = bench.output(DESCRIBE).await?;
    let fork = bench.mira.call(fork_of(&bench)).await?.session_id;
    assert_eq!(bench.output_in(fork, DESCRIBE).await?, original);

    let read = "cd ~/odd; chmod u+rx unreadable shut; cat unreadable shut/inside; find -name leaf -execdir cat {} +";
    let in_fork =
        bench.output_in(fork, &format!("PATH=/usr/bin; {read}; echo more >> script; cat read-only/twin")).await?;
    assert_eq!(in_fork, "hidden\nhidden\ndeep\nrun\nmore");
    let pushed = bench.output_in(fork, "git commit -qam Forked; git push -q; git status -sb | head -1").await?;
    assert_eq!(pushed, format!("## {0}...origin/{0}", branch_name(fork)));
    assert_eq!(bench.output(DESCRIBE).await?, original);
    assert_eq!(bench.output("git branch --show-current").await?, branch_name(bench.session_id));
    bench.server.finish().await
}

#[tokio::test]
async fn a_fork_has_every_kind_of_file_under_root() -> TestResult {
    is_a_true_copy(Operator::Root).await
}

#[tokio::test]
async fn a_fork_has_every_kind_of_file_under_a_user_with_subordinate_ids() -> TestResult {
    is_a_true_copy(Operator::UserWithSubordinateIds).await
}

#[tokio::test]
async fn a_fork_has_every_kind_of_file_under_a_user_with_one_id() -> TestResult {
    is_a_true_copy(Operator::UserWithOneId).await
}

#[tokio::test]
async fn a_session_is_forked_whatever_its_repository_is_in_the_middle_of() -> TestResult {
    let bench = Bench::start("").await?;
    let churn = "while :; do mkdir -p a/b; touch a/b/{1..20}; rm -r a; ln -s /usr a; rm a
                 date +%N > f; git add f; git commit -qm More; done";
    let job = bench.launch(&format!("echo started; {churn}")).await?;
    for _ in 0..3 {
        let fork = bench.mira.call(fork_of(&bench)).await?.session_id;
        bench
            .output_in(fork, "git fsck --no-dangling; git commit --allow-empty -qm Works; [ ! -e a/bin -o -L a ]")
            .await?;
    }
    bench.mira.call(beeuni_api::sandbox::CancelJob { session_id: bench.session_id, job_id: job.job_id }).await?;

    bench
        .output("rm -f .git/*.lock .git/refs/heads/*/*.lock; git reset -q --hard; git commit -q --allow-empty -m Last")
        .await?;
    bench.output("GIT_SEQUENCE_EDITOR='sed -i s/^pick/edit/' git rebase -qi HEAD~").await?;
    bench.stop().await?;
    let fork = bench.mira.call(fork_of(&bench)).await?.session_id;
    assert_eq!(bench.output_in(fork, "git rebase --continue >&2; git branch --show-current").await?, branch_name(fork));

    bench.output("rm -rf .git").await?;
    let fork = bench.mira.call(fork_of(&bench)).await?.session_id;
    bench.output_in(fork, "[ -f beeuni.yaml -a ! -e .git ]").await?;
    bench.server.finish().await
}

#[tokio::test]
async fn a_fork_that_fails_or_is_cut_off_leaves_nothing() -> TestResult {
    let mut bench = Bench::start("--sandbox-spares 0").await?;
    bench.output("mkdir many; cd many; seq 5000 | xargs mkdir").await?;
    let disks = bench.server.path("data/sandboxes");
    let count = |folder: &str| fs::read_dir(disks.join(folder)).unwrap().count();

    let (client, input) = (beeuni_api::Client::clone(&bench.mira), fork_of(&bench));
    let forking = tokio::spawn(async move { client.call(input).await });
    while count("loose") == 0 && !forking.is_finished() {
        tokio::task::yield_now().await;
    }
    bench.server.kill().await?;
    assert!(forking.await?.is_err());
    bench.server.launch().await?;
    bench.server.advance(Duration::from_secs(3601))?;
    eventually("the half copy go", async || Ok((count("loose"), count("sessions")) == (0, 1))).await?;

    bench.server.restart_with(|serve| _ = serve.args(["--disk-reserve-mib", "4000000000"])).await?;
    assert_says(&bench.mira.call(fork_of(&bench)).await.unwrap_err().detail, "free disk would fall below");
    assert_eq!((count("loose"), count("sessions")), (0, 1));
    let listing: ListSessions = serde_json::from_value(serde_json::json!({ "project_id": bench.project.project_id }))?;
    assert_eq!(bench.mira.call(listing).await?.sessions.len(), 1);
    bench.server.finish().await
}
