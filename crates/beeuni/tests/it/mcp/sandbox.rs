//! The four sandbox tools, in real sandboxes.

use base64::{Engine, prelude::BASE64_STANDARD};
use beeuni_api::{
    sandbox::{MAX_WRITE_BYTES, RunCommand},
    sessions::StopSession,
};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

#[tokio::test]
async fn a_written_file_is_there_for_commands_also_after_a_stop() -> TestResult {
    let (server, mira, mcp, session_id) = in_session().await?;
    let write = |path: &str, content: &str| {
        mcp.call("write_file", json!({ "session_id": session_id, "path": path, "content": content }))
    };
    assert_eq!(
        write("a/b/go.sh", "echo é; echo no >&2; exit 3").await?,
        json!({ "path": "/workspace/a/b/go.sh", "bytes": 28 })
    );
    assert_eq!(write("a/empty", "").await?["bytes"], 0);
    mira.call(StopSession { session_id }).await?;

    let run = json!({ "session_id": session_id, "command": "bash go.sh", "cwd": "a/b", "job_id": "", "timeout_seconds": 0, "cancel": false });
    let ran = mcp.call("run_command", run).await?;
    let seen = ["status", "exit_code", "stdout", "stderr"].map(|field| ran[field].clone());
    assert_eq!(seen, [json!("exited"), json!(3), json!("é\n"), json!("no\n")]);
    assert_eq!(mcp.text("list_files", json!({ "session_id": session_id, "path": "a" })).await?, "b/\nempty\n");
    assert_mentions(&mcp.text("list_files", json!({ "session_id": session_id })).await?, &["a/\n", "beeuni.yaml\n"]);
    server.finish().await
}

#[tokio::test]
async fn a_long_command_becomes_a_job_before_the_deadline() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    let command = "echo once >> runs; echo early; until [ -e go ]; do sleep 0.2; done; cat runs";
    let running = mcp.call("run_command", json!({ "session_id": session_id, "command": command })).await?;
    assert_eq!((&running["status"], &running["stdout"]), (&json!("running"), &json!("early\n")));

    mcp.call("write_file", json!({ "session_id": session_id, "path": "go", "content": "" })).await?;
    let follow = json!({ "session_id": session_id, "command": command, "job_id": running["job_id"] });
    let ended = mcp.call("run_command", follow).await?;
    assert_eq!((&ended["exit_code"], &ended["stdout"]), (&json!(0), &json!("early\nonce\n")));
    server.finish().await
}

#[tokio::test]
async fn a_command_can_be_cancelled_or_timed_out() -> TestResult {
    let (server, mira, mcp, session_id) = in_session().await?;
    let sleep =
        RunCommand { session_id, command: "sleep 999".into(), cwd: None, timeout_seconds: None, wait_seconds: Some(0) };
    let job_id = mira.call(sleep).await?.job_id;
    let cancelled =
        mcp.call("run_command", json!({ "session_id": session_id, "job_id": job_id, "cancel": true })).await?;
    assert_eq!(cancelled["status"], "exited");

    let limited = json!({ "session_id": session_id, "command": "sleep 999", "timeout_seconds": 1 });
    assert_eq!(mcp.call("run_command", limited).await?["exit_code"], 124);
    assert_mentions(&mcp.error("run_command", json!({ "session_id": session_id })).await?, &["`command`", "`job_id`"]);
    let nothing_to_cancel = json!({ "session_id": session_id, "command": "true", "cancel": true });
    assert_mentions(&mcp.error("run_command", nothing_to_cancel).await?, &["`job_id`"]);
    server.finish().await
}

#[tokio::test]
async fn long_output_keeps_its_end_and_stays_json_whatever_it_holds() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    let run = |command: &str| mcp.call("run_command", json!({ "session_id": session_id, "command": command }));

    let counted = run("seq 100000").await?;
    assert!(counted["stdout"].as_str().is_some_and(|end| end.len() == 24_000 && end.ends_with("\n100000\n")));
    let whole = format!("~/.cache/beeuni-mcp/jobs/{}/stdout", counted["job_id"].as_str().unwrap());
    let lines =
        mcp.text("read_file", json!({ "session_id": session_id, "path": whole, "offset": 1, "limit": 2 })).await?;
    assert!(lines.starts_with("2\n3\n") && lines.ends_with("offset=3"), "{lines}");

    let noisy =
        run("noise() { head -c 23000 /dev/zero | tr '\\0' '\\1'; echo é$1; }; noise out; noise err >&2").await?;
    assert!(
        noisy["stdout"].as_str().unwrap().ends_with("éout\n") && noisy["stderr"].as_str().unwrap().ends_with("éerr\n")
    );
    assert_eq!(noisy["truncated"], true);
    server.finish().await
}

#[tokio::test]
async fn long_files_and_folders_come_in_pages() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    mcp.call("write_file", json!({ "session_id": session_id, "path": "long", "content": long_text() })).await?;
    assert!(
        read_in_pages(&mcp, "read_file", json!({ "session_id": session_id, "path": "long" })).await? == long_text()
    );

    let fill = "mkdir many; cd many; seq -f %0200g 600 | xargs touch";
    mcp.call("run_command", json!({ "session_id": session_id, "command": fill })).await?;
    let listing = read_in_pages(&mcp, "list_files", json!({ "session_id": session_id, "path": "many" })).await?;
    assert!(listing.lines().map(|name| name.parse::<u32>().unwrap()).eq(1..=600));
    server.finish().await
}

#[tokio::test]
async fn an_image_is_an_image_block_and_other_binary_files_point_to_run_command() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    let write = |path: &str, bytes: &[u8]| {
        let content = BASE64_STANDARD.encode(bytes);
        mcp.call(
            "write_file",
            json!({ "session_id": session_id, "path": path, "content": content, "encoding": "Base64" }),
        )
    };
    let (image, largest) =
        ([BASE64_STANDARD.decode(DOT_PNG)?, vec![7; 100_000]].concat(), b"\0\xff".repeat(MAX_WRITE_BYTES / 2));
    write("logo.png", &image).await?;
    write("largest", &largest).await?;

    let read = json!({ "name": "read_file", "arguments": { "session_id": session_id, "path": "logo.png" } });
    let block = json!({ "type": "image", "mimeType": "image/png", "data": BASE64_STANDARD.encode(&image) });
    assert!(mcp.result("tools/call", read).await?["content"] == json!([block]));
    let sum = mcp.call("run_command", json!({ "session_id": session_id, "command": "sha256sum largest" })).await?;
    let expected: String = Sha256::digest(&largest).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_mentions(&sum.to_string(), &[&expected]);

    assert_mentions(
        &mcp.error("read_file", json!({ "session_id": session_id, "path": "largest" })).await?,
        &["binary", "run_command"],
    );
    let download = json!({ "method": "GET", "path": format!("/v1/sessions/{session_id}/files/download?path=largest") });
    assert_mentions(&mcp.error("call_api", download).await?, &["binary", "run_command"]);
    server.finish().await
}

#[tokio::test]
async fn a_mistake_about_a_file_names_it() -> TestResult {
    let (server, _, mcp, session_id) = in_session().await?;
    let mistakes = [
        ("read_file", json!({ "path": "absent" }), "absent"),
        ("read_file", json!({ "path": "beeuni.yaml", "ref": "main" }), "`ref`"),
        ("list_files", json!({ "path": "absent" }), "absent"),
        ("write_file", json!({ "path": "a", "content": "%", "encoding": "base64" }), "base64"),
        ("write_file", json!({ "path": "a", "content": "", "encoding": "hex" }), "`utf8` or `base64`"),
        ("write_file", json!({ "path": "a" }), "missing field `content`"),
    ];
    for (tool, mut arguments, cause) in mistakes {
        arguments["session_id"] = json!(session_id);
        assert_mentions(&mcp.error(tool, arguments).await?, &[cause]);
    }
    server.finish().await
}

#[tokio::test]
async fn an_empty_file_or_folder_and_an_offset_past_the_end_say_so() -> TestResult {
    let (server, mira, mcp, session_id) = in_session().await?;
    mira.run(session_id, "mkdir bare; touch blank; echo line > short").await?;
    let at = |path: &str, offset: u64| json!({ "session_id": session_id, "path": path, "offset": offset });
    assert_eq!(mcp.text("read_file", at("blank", 0)).await?, "[The file is empty.]");
    assert_eq!(mcp.text("list_files", at("bare", 0)).await?, "[The folder is empty.]");
    for (tool, path, offset) in [("read_file", "short", 1), ("read_file", "short", 99), ("list_files", ".", 99)] {
        assert_mentions(&mcp.error(tool, at(path, offset)).await?, &["Use a lower offset"]);
    }
    server.finish().await
}
