//! The commands of a local folder, and those that edit agents and skills.

use beeuni_api::ProjectRole;

use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn a_folder_is_started_checked_and_given_tools_with_no_server() -> TestResult {
    assert_prints!(
        Shell::new()?.with("BEEUNI_API_URL", "http://127.0.0.1:0"),
        "folder",
        r#"
        mkdir site; echo mine > site/agents.md; beeuni init site; cat site/agents.md
        cd site; beeuni init; cd agents; beeuni validate
        cd site; beeuni tools ls; beeuni tools add lint --description 'Lint the changed files.'
        cd site; beeuni tools add test --run 'pytest -k "$INPUT_NAME"' --input '{"properties": {"name": {"type": "string"}}}'; cat beeuni.yaml
        cd site; beeuni tools add Lint --run true; beeuni tools add bash; beeuni tools rm lnt
        cd site; mkdir scripts; touch scripts/lint; beeuni validate
        cd site; beeuni tools rm test; beeuni tools ls; beeuni tools ls --json
        cd site; mkdir -p skills/release; echo 'Tag it.' > skills/release/SKILL.md; chmod +x scripts/lint; beeuni validate
        printf '\xef\xbb\xbfversion: 1\r\nagnts:\r\n' > site/beeuni.yaml; beeuni validate site/beeuni.yaml --json
        echo 'version: 1' > outside; ln -sf ../outside site/beeuni.yaml; cd site; beeuni tools add lint
        mkdir evil elsewhere; ln -s ../elsewhere evil/agents; beeuni init evil; ls elsewhere
        "#
    );
    Ok(())
}

#[tokio::test]
async fn a_link_moves_with_its_folder_and_means_nothing_to_anyone_else() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (shell, elsewhere) = (Shell::of(&server, &mira)?, Shell::of(&server, &mira)?);
    let name = "beeuni projects info | grep Name";
    shell.output("beeuni projects create site; beeuni projects create api; beeuni projects use api").await?;
    shell.output("mkdir -p a/src; cd a; git init -q; beeuni projects link site; mv ../a ../b").await?;
    assert_eq!(
        shell.output(&format!("cd b/src; git status --short; {name}; cd; {name}")).await?,
        "Name\tsite\nName\tapi"
    );
    assert_eq!(shell.output(&format!("cd b; BEEUNI_PROJECT_ID=api {name}")).await?, "Name\tapi");
    assert_eq!(shell.output(&format!("git init -q b/other; cd b/other; {name}")).await?, "Name\tapi");

    let copy = format!("cp -r {} b; cd b; ! beeuni secrets ls 2>&1", shell.path("b").display());
    assert!(elsewhere.output(&copy).await?.contains("You have 2 projects"));
    server.finish().await
}

#[tokio::test]
async fn a_env_file_gives_the_same_secrets_however_it_was_saved_and_pulling_destroys_none() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let (shell, project) = (Shell::of(&server, &mira)?, mira.create_project("site").await?);
    let saved =
        "\u{feff}# Keys\r\nexport A=pa$word # why\r\n\r\nB=\"one\r\ntwo\"\r\nC='${HOME} é'\r\nEMPTY=\r\nPATH=/bin";
    std::fs::write(shell.path(".env"), saved)?;
    assert_prints!(
        shell,
        "env",
        r#"
        beeuni env push
        beeuni secrets set D=kept; iconv -f UTF-8 -t UTF-16LE .env > wide; beeuni env pull wide; iconv -f UTF-16 wide | tail -2 | cat -A
        beeuni env push wide 2>&1 | head -2
        beeuni env pull new.env; cat new.env; stat -c %a new.env; beeuni env pull new.env
        beeuni env push - < new.env
        printf 'A=changed\nB="hunter2\n' > broken; beeuni env push broken; beeuni env pull broken
        printf 'A=caf\xe9' > latin; beeuni env push latin; beeuni env push absent
        "#
    );
    let session_id = mira.open_sandbox(&project).await?.session_id;
    let values = mira.run(session_id, r#"printf '%s|' "$A" "$B" "$C" "$D" "${EMPTY-unset}""#).await?.stdout;
    assert_eq!(values, "pa$word|one\ntwo|${HOME} é|kept||");
    server.finish().await
}

#[tokio::test]
async fn the_secrets_of_a_folder_that_is_not_shipped_yet_go_to_no_other_project() -> TestResult {
    let server = TestServer::start().await?;
    let shell = Shell::of(&server, &server.sign_up("mira").await?)?;
    shell.output("beeuni projects create shop; beeuni init blog; echo TOKEN=blogs-own > blog/.env").await?;
    for choice in ["true", "beeuni projects use shop"] {
        let refusal = shell.output(&format!("{choice}; cd blog; ! beeuni env push 2>&1")).await?;
        assert!(refusal.contains("linked to no project"), "{refusal}");
    }
    shell.output("cd blog; beeuni ship && beeuni env push").await?;
    assert_eq!(shell.output("beeuni secrets ls --project shop").await?, "");
    assert!(shell.output("beeuni secrets ls --project blog").await?.contains("TOKEN"));
    server.finish().await
}

#[tokio::test]
async fn agents_and_skills_are_edited_in_place_and_a_members_edit_waits_for_a_manager() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, noor) = (server.sign_up("mira").await?, server.sign_up("noor").await?);
    mira.share_project(&mira.create_project("site").await?, &noor, ProjectRole::Member).await?;
    assert_prints!(
        Shell::of(&server, &mira)?.with("NOOR", &noor.token),
        "agents",
        r#"
        beeuni agents add reviewer --prompt 'Review the code.' --network none --model acme/large
        beeuni agents add Reviewer; beeuni agents add 'a/b'; beeuni agents set reviewr --default
        beeuni agents set builder --secrets NPM_TOKEN,REGION --secrets B; beeuni agents set builder --secrets A=hunter2
        printf 'One\r\nTwo\r\n' | beeuni agents set reviewer --prompt - --model ''; beeuni agents show reviewer
        beeuni agents set reviewer --network none --json; beeuni agents set reviewer 2>&1 | head -1
        beeuni agents rm builder --yes
        beeuni agents default reviewer; beeuni agents default; beeuni files cat beeuni.yaml
        BEEUNI_TOKEN=$NOOR beeuni agents set reviewer --secrets all; beeuni agents rm builder --yes; beeuni agents ls
        echo 'Tag it.' | beeuni skills add Release --description 'Use when: asked'; beeuni skills show release
        beeuni skills add release --description Again --instructions Tag
        "#
    );
    server.finish().await
}
