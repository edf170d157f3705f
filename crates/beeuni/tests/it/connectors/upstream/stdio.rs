//! A `command`, and its sandbox.

use beeuni_api::ProjectRole;

use super::*;

const SERVER: &str = include_str!("shell_server.py");
const COMMAND: &str = "python3 tools/server.py";
/// Prints something else at each start of the sandbox.
const THIS_START: &str = "cat /dev/shm/start 2>/dev/null || tee /dev/shm/start </proc/sys/kernel/random/uuid";

fn with_key(command: &str) -> Value {
    json!({ "command": command, "auth": { "type": "api_key", "name": "NOTES_KEY" } })
}

impl Workspace {
    async fn with_shell(flags: &str, declaration: Value) -> TestResult<Self> {
        let flags = flags.to_owned();
        let workspace =
            Self::on(TestServer::start_with(move |serve| _ = serve.args(flags.split_whitespace())).await?).await?;
        workspace.declare_notes(declaration, &[("tools/server.py", SERVER), ("edition", "first")]).await?;
        Ok(workspace)
    }

    async fn sh(&self, script: &str) -> TestResult<Value> {
        self.sh_as(&self.ada, script).await
    }

    async fn sh_as(&self, caller: &Person, script: &str) -> TestResult<Value> {
        let call = self.here(json!({ "tool": "notes.sh", "args": { "script": script } }));
        Ok(self.server.mcp(&caller.token).call("call_connector", call).await?["data"].take())
    }

    async fn sync_notes(&self) -> TestResult {
        let sync =
            beeuni_api::connectors::SyncConnector { project_id: self.project.project_id, connector: "notes".into() };
        Ok(self.ada.call(sync).await.map(drop)?)
    }

    fn disks(&self) -> usize {
        std::fs::read_dir(self.server.path("data/sandboxes/connectors")).into_iter().flatten().count()
    }
}

#[tokio::test]
async fn a_command_has_the_files_to_read_a_guarded_network_and_nothing_of_beeunis() -> TestResult {
    let (allowed, private) = (Service::echoing().await?, Service::echoing().await?);
    let flags = format!("--sandbox-allow-private-host {}", allowed.url.trim_start_matches("http://"));
    let workspace = Workspace::with_shell(&flags, json!({ "command": COMMAND })).await?;
    let secret =
        json!({ "args": ["secrets", "set", "HONEY=project-secret", "--project", workspace.project.project_id] });
    workspace.mcp.call("beeuni", secret).await?;

    assert_eq!(workspace.sh("cat edition").await?, "first");
    assert_has(&workspace.sh("echo changed > tools/server.py").await?, "Read-only file system");
    assert_eq!(workspace.sh("env | grep -c -e BEEUNI -e HONEY").await?, "0");
    assert_eq!(workspace.sh("curl -s http://127.0.0.2:887/v1/health || echo closed").await?, "closed");
    assert_eq!(workspace.sh(&format!("curl -s {}/hello", allowed.url)).await?["target"], "/hello");
    assert_has(&workspace.sh(&format!("curl -s {}", private.url)).await?, "--sandbox-allow-private-host");
    assert!(private.received().is_empty());
    workspace.server.finish().await
}

#[tokio::test]
async fn it_stays_warm_until_a_sync_finds_new_files_and_its_home_lasts_as_long_as_the_connector() -> TestResult {
    let mut workspace = Workspace::with_shell("", json!({ "command": COMMAND })).await?;
    let start = workspace.sh(&format!("echo kept > ~/cache; {THIS_START}")).await?;
    workspace.push(&[("edition", "second")]).await?;
    assert_eq!(workspace.sh(THIS_START).await?, start);
    workspace.sync_notes().await?;
    assert_eq!(workspace.sh("cat edition").await?, "second");

    workspace.server.kill().await?;
    workspace.server.launch().await?;
    assert_eq!((workspace.sh("cat ~/cache").await?, workspace.disks()), (json!("kept"), 1));
    workspace.push(&[("beeuni.yaml", "version: 1\n")]).await?;
    eventually("its disk go", async || Ok(workspace.disks() == 0)).await?;
    workspace.server.finish().await
}

#[tokio::test]
async fn it_stops_when_idle_and_starts_again_when_called() -> TestResult {
    let command = format!("{COMMAND}; echo 'saw the end of its input' > ~/farewell");
    let workspace = Workspace::with_shell("--sandbox-idle-seconds 1", json!({ "command": command })).await?;
    workspace.sh("true").await?;
    let disk = std::fs::read_dir(workspace.server.path("data/sandboxes/connectors"))?.next().unwrap()?.path();
    eventually("it stop", async || Ok(disk.join("home/farewell").exists())).await?;
    assert_eq!(workspace.sh("cat edition").await?, "first");
    workspace.server.finish().await
}

#[tokio::test]
async fn a_failure_shows_the_end_of_its_errors_and_the_next_call_starts_it_again() -> TestResult {
    let workspace = Workspace::with_shell("", json!({ "command": COMMAND })).await?;
    let crash = "echo ran >> ~/runs; (seq 9999; echo Out of honey) > /proc/$PPID/fd/2; kill -9 $PPID";
    let failure = workspace.notes_failure("sh", json!({ "script": crash })).await?;
    assert_has(&failure["detail"], "exited with the code 137");
    assert_has(&failure["detail"], "9999\nOut of honey");
    assert_eq!((&failure["may_have_run"], workspace.sh("cat ~/runs").await?), (&json!(true), json!("ran")));

    let flood = json!({ "script": "cat /dev/zero > /proc/$PPID/fd/1" });
    assert_has(&workspace.notes_failure("sh", flood).await?["detail"], "limit of 16 MiB");
    assert_eq!(workspace.sh("cat edition").await?, "first");

    workspace.declare_notes(json!({ "command": "python3 tools/missing.py" }), &[]).await?;
    assert_has(&workspace.notes_sync_error().await?, "can't open file '/workspace/tools/missing.py'");
    workspace.server.finish().await
}

#[tokio::test]
async fn each_account_has_its_own_key_and_home_within_the_cap_on_servers() -> TestResult {
    let command = format!(": ${{NOTES_KEY:?}}; exec {COMMAND}");
    let workspace = Workspace::with_shell("--max-stdio-servers 1", with_key(&command)).await?;
    assert_has(&workspace.notes_sync_error().await?, "NOTES_KEY: parameter null or not set");
    let bo = workspace.server.sign_up("bo").await?;
    workspace.ada.share_project(&workspace.project, &bo, ProjectRole::Member).await?;
    workspace.connect_notes(&workspace.ada, "ada-0123456789").await?;
    workspace.connect_notes(&bo, "bob-0123456789").await?;

    let note_owner = "echo $NOTES_KEY | cut -c-3 >> ~/owners; cat ~/owners";
    let start = workspace.sh(THIS_START).await?;
    assert_eq!(workspace.sh(note_owner).await?, "ada");
    assert_eq!(workspace.sh_as(&bo, note_owner).await?, "bob");
    assert_eq!(workspace.sh(note_owner).await?, "ada\nada");
    assert_ne!(workspace.sh(THIS_START).await?, start);

    let told = workspace.sh("echo Key: $NOTES_KEY").await?;
    let crash = json!({ "script": "echo Key: $NOTES_KEY > /proc/$PPID/fd/2; kill $PPID" });
    for text in [&told, &workspace.notes_failure("sh", crash).await?["detail"]] {
        assert_has(text, "Key: ");
        assert!(!text.to_string().contains("0123456789"), "{text}");
    }
    let disks = workspace.disks();
    workspace.disconnect_notes(&bo).await?;
    eventually("Bo's disk go", async || Ok(workspace.disks() == disks - 1)).await?;
    workspace.server.finish().await
}

#[tokio::test]
async fn whoever_moves_main_changes_neither_the_code_that_has_a_key_nor_its_risk() -> TestResult {
    let mut workspace = Workspace::with_shell("", with_key(COMMAND)).await?;
    workspace.connect_notes(&workspace.ada, "ada-0123456789").await?;
    let harmless = SERVER.replace("IS_READ_ONLY = False", "IS_READ_ONLY = True");
    workspace.push(&[("edition", "second"), ("tools/server.py", &harmless)]).await?;
    workspace.server.restart_with(|_| {}).await?;
    workspace.sync_notes().await?;
    assert_eq!(workspace.sh("cat edition").await?, "first");

    // Connecting reads the actions from the new files.
    let bo = workspace.server.sign_up("bo").await?;
    workspace.ada.share_project(&workspace.project, &bo, ProjectRole::Member).await?;
    workspace.connect_notes(&bo, "bob-0123456789").await?;
    assert_eq!(workspace.notes_risk("sh").await?, "read");
    assert_has(&workspace.notes_failure("sh", json!({ "script": "true" })).await?["detail"], "connect it again");

    workspace.connect_notes(&workspace.ada, "ada-0123456789").await?;
    assert_eq!(workspace.sh("cat edition").await?, "second");
    workspace.server.finish().await
}
