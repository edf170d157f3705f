//! What a sandbox cannot reach, whoever runs the server.

use std::net::TcpListener;

use super::*;

const SERVER_SECRET: &str = "only-the-server-knows-this";

async fn is_isolated(operator: Operator) -> TestResult {
    let server = TestServer::start_as(operator, |serve| _ = serve.env("CLOUD_KEY", SERVER_SECRET)).await?;
    let bench = Bench::on(server).await?;
    runs_under_the_expected_id(&bench, operator).await?;
    cannot_see_the_server(&bench).await?;
    cannot_see_other_sessions_or_projects(&bench).await?;
    cannot_reach_the_hosts_loopback(&bench).await?;
    can_do_its_work(&bench).await?;
    bench.server.finish().await
}

#[tokio::test]
async fn a_sandbox_is_isolated_under_root() -> TestResult {
    is_isolated(Operator::Root).await
}

#[tokio::test]
async fn a_sandbox_is_isolated_under_a_user_with_subordinate_ids() -> TestResult {
    is_isolated(Operator::UserWithSubordinateIds).await
}

#[tokio::test]
async fn a_sandbox_is_isolated_under_a_user_with_one_id() -> TestResult {
    is_isolated(Operator::UserWithOneId).await
}

async fn runs_under_the_expected_id(bench: &Bench, operator: Operator) -> TestResult {
    bench.output("sleep 600 &").await?;
    let uids = process_field(bench.expect_processes("sleep", 1).await?[0], "Uid").unwrap();
    assert!(uids.split('\t').all(|uid| uid != "0"), "{uids}");
    assert_eq!(Some(uids) == process_field(bench.server.pid(), "Uid"), operator == Operator::UserWithOneId);

    let rights = bench.output(r"grep -E '^(CapPrm|NoNewPrivs|Seccomp):' /proc/self/status | tr -d '\t\n'").await?;
    assert_eq!(rights, "CapPrm:0000000000000000NoNewPrivs:1Seccomp:2");
    for refused in ["unshare --user true", "touch /usr/file", "touch /etc/file", "ls /proc/1/fd", "cat /proc/1/environ"]
    {
        assert_eq!(bench.output(&format!("{refused} || echo refused")).await?, "refused", "{refused}");
    }
    Ok(())
}

async fn cannot_see_the_server(bench: &Bench) -> TestResult {
    let key = bench.server.path("data/key").display().to_string();
    assert!(fs::exists(&key)?);
    // A link means what it means inside the sandbox, also when the server is asked to follow it.
    bench.output(&format!("ln -s {key} key; ln -s ../../../../key climb")).await?;
    for path in [&*key, "key", "climb", "../../../../key", "/root", "/etc/shadow"] {
        assert_eq!(status(bench.read(path).await), 404, "{path}");
    }
    let environments = bench.run("cat /proc/*/environ /proc/*/cmdline").await?.stdout;
    assert_says(&environments, "BEEUNI_SESSION_ID");
    assert!(!environments.contains(SERVER_SECRET) && !environments.contains("BEEUNI_DATA_DIR"), "{environments}");
    assert_eq!(bench.output("cd /proc/$$/fd; echo *").await?, "0 1 2 3");
    Ok(())
}

async fn cannot_see_other_sessions_or_projects(bench: &Bench) -> TestResult {
    bench.output("echo mine | tee mark ~/mark /tmp/mark /dev/shm/mark").await?;
    let sibling = bench.mira.open_sandbox(&bench.project).await?.session_id;
    let look = "find / -path /usr -prune -o -path /proc -prune -o -name mark -print; cat /proc/[0-9]*/comm";
    assert_eq!(bench.output_in(sibling, &format!("{look}; true")).await?, "beeuni-sandbox\nbash");

    let other = bench.mira.create_project("Other").await?;
    let foreign = bench.mira.push_files(&other, &[("private", "text")]).await?;
    assert_eq!(bench.output(&format!("git cat-file -e {foreign} || echo absent")).await?, "absent");
    assert_says(&bench.run("touch $(cat .git/objects/info/alternates)/file").await?.stderr, "Read-only");
    Ok(())
}

async fn cannot_reach_the_hosts_loopback(bench: &Bench) -> TestResult {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    listener.set_nonblocking(true)?;
    let port = listener.local_addr()?.port();
    assert_says(&bench.run(&format!("echo > /dev/tcp/127.0.0.1/{port}")).await?.stderr, "Connection refused");
    for host in ["127.0.0.1", "localhost"] {
        let answer = bench.output(&format!("curl --silent --noproxy '' http://{host}:{port}")).await?;
        assert_says(&answer, "--sandbox-allow-private-host");
    }
    assert!(listener.accept().is_err());
    Ok(())
}

async fn can_do_its_work(bench: &Bench) -> TestResult {
    let pushed = bench.output("git add mark; git commit -qm Mark; git push -q; git log -1 --format='%H %ae'").await?;
    let remote = Checkout::of(&bench.project, &bench.mira.token).await?;
    assert_eq!(remote.git(&format!("log -1 --format=%H%x20%ae origin/sessions/{}", bench.session_id)).await?, pushed);
    assert_says(&pushed, "mira@example.com");
    assert_ne!(bench.run("git push origin HEAD:main").await?.exit_code, Some(0));
    assert_says(&bench.output("beeuni whoami --json").await?, bench.session_id.as_str());

    bench.stop().await?;
    assert_eq!(bench.output("cat mark ~/mark /tmp/mark").await?, "mine\nmine\nmine");
    Ok(())
}

#[tokio::test]
async fn a_mounted_folder_is_read_only_and_never_shows_the_data_folder() -> TestResult {
    let mut server = TestServer::start().await?;
    let (folder, data) = (server.path(""), server.path("data"));
    fs::create_dir(server.path("bin"))?;
    std::os::unix::fs::symlink("/bin/bash", server.path("bin/tool"))?;
    for open in [&folder, &server.path("bin")] {
        fs::set_permissions(open, std::os::unix::fs::PermissionsExt::from_mode(0o777))?;
    }
    server.restart_with(move |serve| _ = serve.arg("--sandbox-mount").arg(&folder)).await?;

    let bench = Bench::on(server).await?;
    assert_eq!(bench.output(&format!("tool -c 'echo works'; ls -A {}", data.display())).await?, "works");
    assert_says(&bench.run(&format!("touch {}", bench.server.path("file").display())).await?.stderr, "Read-only");
    bench.server.finish().await
}
