use beeuni_api::{sandbox_files::SaveSandboxText, secrets::SetSecrets};
use serde_json::{Value, json};

use super::Rig;
use crate::support::*;

/// Runs one turn of these calls, and returns their results.
async fn results<const N: usize>(
    rig: &Rig,
    model: &ScriptedModel,
    calls: [(&str, Value); N],
) -> TestResult<[String; N]> {
    model.answers(calls.into_iter().fold(Reply::default(), |reply, (tool, input)| reply.and_call(tool, input)));
    model.says("Done.");
    rig.turn("Go").await?;
    Ok(model.request(1).await?.told[1..].to_vec().try_into().unwrap())
}

fn edit(path: &str, old: &str, new: &str) -> (&'static str, Value) {
    ("edit", json!({ "path": path, "old_string": old, "new_string": new }))
}

#[tokio::test]
async fn an_edit_keeps_how_a_file_was_saved_and_a_failed_one_changes_nothing() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    rig.run(r"printf '\xef\xbb\xbfa\r\nb\r\n' > dos; chmod 751 dos; ln -s dos link; printf 'caf\xe9' > latin").await?;
    let half_good = json!([{ "old_string": "a", "new_string": "x" }, { "old_string": "b c", "new_string": "y" }]);
    let calls = [
        ("edit", json!({ "path": "dos", "edits": half_good })),
        edit("link", "a\nb", "a\nmiddle\nb"),
        edit("latin", "caf", "tea"),
        edit("absent", "a", "b"),
        ("write", json!({ "path": "new/folder/file", "content": "one\ntwo\n" })),
        ("glob", json!({ "pattern": "new/**" })),
    ];
    let [half_good, _, latin, absent, written, found] = results(&rig, &model, calls).await?;

    assert!(half_good.starts_with("dos was not changed.\nEdit 2: ") && half_good.contains("2\tb\n"), "{half_good}");
    assert_eq!(rig.run("cat dos; stat -c %a dos; readlink link").await?, "\u{feff}a\r\nmiddle\r\nb\r\n751\ndos\n");
    assert_eq!(latin, r#""latin" cannot be edited: it is not UTF-8, at byte 3. Change it with a command."#);
    rig.run(r"printf 'caf\xe9' | cmp - latin && test ! -e absent").await?;
    assert!(absent.contains("absent"), "{absent}");
    assert_eq!([written, found], ["Wrote 2 lines to new/folder/file.", "new/folder/file"]);
    rig.finish(model).await
}

#[tokio::test]
async fn a_file_with_a_secret_is_edited_by_a_model_that_never_sees_it() -> TestResult {
    const VALUE: &str = "npm_8fK2mQ9xLw4T";
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    let secrets = [("NPM_TOKEN".parse()?, VALUE.into())].into();
    rig.mira.call(SetSecrets { project_id: rig.project.project_id, secrets }).await?;
    rig.run(r#"echo "token=$NPM_TOKEN" > .npmrc"#).await?;
    let calls = [
        ("read", json!({ "path": ".npmrc" })),
        edit(".npmrc", "token=[secret:NPM_TOKEN]", "_authToken=[secret:NPM_TOKEN]"),
        ("write", json!({ "path": "copy", "content": "[secret:NPM_TOKEN]" })),
        ("bash", json!({ "command": "echo $NPM_TOKEN; yes | head -c 23990" })),
    ];
    let [read, _, copied, torn] = results(&rig, &model, calls).await?;

    assert_eq!(read, "1\ttoken=[secret:NPM_TOKEN]\n");
    assert!(torn.starts_with("y\ny\n"), "the end of the secret was shown");
    assert!(copied.starts_with("copy was not changed") && copied.contains("Use $NPM_TOKEN"), "{copied}");
    rig.run(r#"test "$(cat .npmrc)" = "_authToken=$NPM_TOKEN" && test ! -e copy"#).await?;
    assert!(!model.request(1).await?.body.to_string().contains(VALUE));
    rig.finish(model).await
}

#[tokio::test]
async fn a_real_secrets_label_is_never_taken_literally_and_any_other_is_text() -> TestResult {
    let manifest = [("beeuni.yaml", "agents:\n  builder:\n    secrets: [REGION]\n")];
    let (rig, model) = Rig::start(Wire::Anthropic, &manifest).await?;
    let secrets = [("REGION".parse()?, "production".into()), ("WITHHELD".parse()?, "staging".into())].into();
    rig.mira.call(SetSecrets { project_id: rig.project.project_id, secrets }).await?;
    let calls = [
        ("bash", json!({ "command": "touch [secret:WITHHELD]" })),
        ("write", json!({ "path": "doc", "content": "See [secret:NAME]." })),
        ("read", json!({ "path": "[secret:REGION]/a" })),
        ("write", json!({ "path": "[secret:REGION]/b", "content": "" })),
        edit("[secret:REGION]/a", "a", "b"),
        edit("doc", "NAME", "REGION"),
        ("bash", json!({ "command": "echo '[secret:REGION]' > f" })),
        ("glob", json!({ "pattern": "*", "path": "[secret:REGION]" })),
        ("grep", json!({ "pattern": r"ENV=\[secret:REGION\]" })),
    ];
    let [withheld, doc, refused @ ..] = results(&rig, &model, calls).await?;

    assert!(withheld.contains("No variable of yours has that value"), "{withheld}");
    assert_eq!(doc, "Wrote 1 line to doc.");
    assert!(refused.iter().all(|told| told.contains("Use $REGION in `bash`")), "{refused:?}");
    assert_eq!(rig.run("git status -s; cat doc").await?, "?? doc\nSee [secret:NAME].");
    rig.finish(model).await
}

#[tokio::test]
async fn a_long_file_comes_in_pages_that_fit_the_model() -> TestResult {
    let (rig, model) = Rig::start(Wire::Compatible, &[]).await?;
    rig.run("seq 20000 > long; head -c 200000 /dev/zero | tr '\\0' x > wide; echo $'\\nend' >> wide").await?;
    let calls = [
        ("read", json!({ "path": "long" })),
        ("read", json!({ "path": "long", "start_line": 19_998, "limit": 2 })),
        ("read", json!({ "path": "wide" })),
        ("read", json!({ "path": "/usr/bin/env" })),
    ];
    let [first, later, wide, binary] = results(&rig, &model, calls).await?;

    let next = first.lines().count();
    assert!(
        first.len() <= 32_768
            && first.ends_with(&format!("\t{}\n[More follows. Continue with start_line={next}.]", next - 1))
    );
    assert_eq!(later, "19998\t19998\n19999\t19999\n[More follows. Continue with start_line=20000.]");
    assert!(wide.ends_with("the line goes on: see the rest with bash]\n[More follows. Continue with start_line=2.]"));
    assert!(binary.contains("binary file") && binary.contains("`bash`"), "{binary}");
    rig.finish(model).await
}

#[tokio::test]
async fn an_image_reaches_the_model_and_is_withdrawn_from_one_that_refuses_it() -> TestResult {
    for wire in [Wire::Anthropic, Wire::Responses, Wire::Compatible] {
        let (rig, model) = Rig::start(wire, &[]).await?;
        rig.run(&format!("echo {DOT_PNG} | base64 -d > shot.png")).await?;
        model
            .answers(Reply::call("read", json!({ "path": "shot.png" })).and_call("bash", json!({ "command": "true" })));
        model.fails(400, "This model takes only text").says("I cannot see it.");

        assert_eq!(rig.turn("Look").await?, "I cannot see it.");
        let (with, without) = (model.request(1).await?, model.request(2).await?);
        assert_eq!((with.images, without.images), (1, 0), "{wire:?}");
        assert!(without.told[1].contains("cannot be shown"));
        rig.finish(model).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_long_command_goes_on_as_a_job() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    let waiting = "until test -e go; do sleep 0.05; done; echo out; echo err >&2; exit 3";
    let start = json!({ "command": waiting, "wait_seconds": 1 });
    model.answers(Reply::call("bash", start.clone()).and_call("bash", start));
    rig.send("Build it").await?;

    let told = model.request(1).await?.told;
    let job_id =
        |told: &str| told.strip_prefix("[Still running as job ").unwrap().split('.').next().unwrap().to_owned();
    let cancelling = Reply::call("job", json!({ "job_id": job_id(&told[1]), "cancel": true }));
    let releasing = cancelling.and_call("write", json!({ "path": "go", "content": "" }));
    model.answers(releasing.and_call("job", json!({ "job_id": job_id(&told[2]) }))).says("It fails.");
    rig.settled().await?;

    let told = model.request(2).await?.told;
    assert!(told[3].ends_with("[exit code 130]"), "{told:?}");
    assert_eq!(told[5], "out\n[stderr]\nerr\n[exit code 3]");
    rig.finish(model).await
}

#[tokio::test]
async fn the_projects_own_tools_are_offered_and_their_arguments_stay_data() -> TestResult {
    let manifest = r#"
        agents: { builder: {} }
        connectors: { crm: { provider: http, base_url: "https://crm.example.com" } }
        tools:
          lint: { run: "pwd; echo 'it''s bad' >&2; exit 3 # why", description: Lint it. }
          greet:
            run: printf '%s|%s|' "$INPUT_FULL_NAME" "$INPUT_TIMES"; cat
            input: { properties: { full-name: { type: string }, times: { type: integer } }, required: [full-name] }
    "#;
    let (rig, model) = Rig::start(Wire::Anthropic, &[("beeuni.yaml", manifest)]).await?;
    let name = "'; touch a; $(touch b) `touch c` \"\n\\ é";
    let arguments = json!({ "full-name": name, "times": 2 });
    let calls = [("lint", json!({})), ("greet", arguments.clone()), ("greet", json!({ "full-name": 1 }))];
    let [linted, greeted, refused] = results(&rig, &model, calls).await?;
    assert_eq!(linted, "/workspace\n[stderr]\nits bad\n[exit code 3]");
    assert_eq!(greeted, format!("{name}|2|{arguments}\n[exit code 0]"));
    assert_eq!(refused, "Not run: `full-name` is not of type \"string\". Call `greet` again.");
    assert_eq!(rig.run("git status --short").await?, "");

    let seen = model.request(0).await?;
    assert_eq!(seen.tools.join(" "), format!("{} lint greet", beeuni_manifest::BUILT_IN_TOOLS));
    let lint = &seen.body["tools"][seen.tools.len() - 2];
    assert_eq!((&lint["description"], &lint["input_schema"]["type"]), (&json!("Lint it."), &json!("object")));
    rig.finish(model).await
}

#[tokio::test]
async fn a_persons_save_is_kept_by_an_edit_and_not_written_over_until_it_has_been_read() -> TestResult {
    let (rig, model) = Rig::start(Wire::Anthropic, &[]).await?;
    let (session_id, text) = (rig.session_id, "theirs\nold\n".into());
    rig.mira.call(SaveSandboxText { session_id, path: "/workspace/notes".into(), text, version: None }).await?;
    let write = || ("write", json!({ "path": "notes", "content": "all mine\n" }));
    let calls = [edit("notes", "old", "new"), write(), ("read", json!({ "path": "./notes" })), write(), write()];
    let [_, refused, read, written, again] = results(&rig, &model, calls).await?;

    assert!(refused.contains("a person has saved it since you last read it"), "{refused}");
    assert_eq!(read, "1\ttheirs\n2\tnew\n");
    assert!(written.starts_with("Wrote") && again.starts_with("Wrote"), "{written} {again}");
    rig.finish(model).await
}
