//! Signing in, and where a token is and is not sent.

use std::fs;

use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn a_login_lasts_until_logout_in_a_file_that_only_its_owner_reads() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let shell = Shell::new()?.with("URL", &server.url).with("TOKEN", &mira.token);
    fs::write(shell.path("token.txt"), format!("\u{feff} {}\r\n\r\n", mira.token))?;

    assert_prints!(
        shell,
        "login",
        r#"
        beeuni whoami --host $URL
        beeuni login --host $URL --token-stdin
        echo beeuni_pat_wrong | beeuni login --host $URL --token-stdin
        iconv -f UTF-8 -t UTF-16 token.txt | beeuni login --host $URL --token-stdin
        test -e .config/beeuni
        umask 0; beeuni login --host $URL/v1/mcp --token-stdin < token.txt
        stat -c '%a %n' .config/beeuni/*
        beeuni whoami
        beeuni whoami --json
        test "$(beeuni token) $(beeuni whoami --token-only)" = "$TOKEN $TOKEN"
        beeuni token --json
        beeuni logout
        grep -c beeuni_pat .config/beeuni/cli.json
        beeuni token
        "#
    );
    server.finish().await
}

#[tokio::test]
async fn a_token_goes_only_to_the_server_that_it_is_for() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    // The same server under another name would accept the token, if it were sent.
    let elsewhere = server.url.replace("127.0.0.1", "localhost");
    let shell = Shell::new()?.with("URL", &server.url).with("TOKEN", &mira.token).with("ELSEWHERE", &elsewhere);
    shell.output("echo $TOKEN | beeuni login --host $URL --token-stdin").await?;

    for line in [
        "beeuni whoami --host $ELSEWHERE",
        "BEEUNI_API_URL=$ELSEWHERE beeuni whoami",
        "BEEUNI_API_URL=$URL BEEUNI_TOKEN=$TOKEN beeuni whoami --host $ELSEWHERE",
    ] {
        let transcript = shell.transcript(line).await?;
        assert!(transcript.contains(&format!("You are not signed in to {elsewhere}.")), "{transcript}");
    }
    assert!(shell.output("BEEUNI_TOKEN=$TOKEN beeuni whoami --host $ELSEWHERE").await?.contains("mira@"));
    assert!(shell.output("BEEUNI_TOKEN= BEEUNI_API_URL=$URL/ beeuni whoami").await?.contains("mira@"));
    server.finish().await
}

#[tokio::test]
async fn broken_settings_and_a_stopped_server_are_named() -> TestResult {
    let mut server = TestServer::start().await?;
    let shell = Shell::of(&server, &server.sign_up("mira").await?)?;
    assert_prints!(
        shell,
        "broken",
        r#"
        BEEUNI_API_URL=ftp://example.com beeuni whoami
        BEEUNI_SESSION_ID=42 beeuni sessions info
        beeuni whoamy
        beeuni tokens new
        beeuni --json serve
        beeuni whoami > /dev/full
        mkdir -p .config/beeuni; echo '{"host": ' > .config/beeuni/cli.json; beeuni whoami
        beeuni --version | cut -c 1-7
        printf '\xef\xbb\xbf{\r\n}\r\n' > .config/beeuni/cli.json; beeuni whoami | grep Email
        "#
    );

    server.kill().await?;
    let unreachable = shell.transcript("beeuni whoami").await?;
    assert!(
        unreachable.contains(&format!("! error: Cannot reach {}: Connection refused", server.url)),
        "{unreachable}"
    );
    assert!(unreachable.contains("[exit status: 1]"));
    Ok(())
}

#[tokio::test]
async fn a_closed_pipe_ends_a_command_quietly() -> TestResult {
    let server = TestServer::start().await?;
    let shell = Shell::of(&server, &server.sign_up("mira").await?)?;
    for line in ["beeuni --help", "beeuni tokens ls", "beeuni api GET /v1/openapi.json"] {
        let (reader, writer) = std::io::pipe()?;
        drop(reader);
        let process = shell.line(line).stdout(writer).stderr(std::process::Stdio::piped()).spawn()?;
        let output = process.wait_with_output().await?;
        assert_eq!((output.status.code(), &*String::from_utf8(output.stderr)?), (Some(0), ""), "{line}");
    }
    server.finish().await
}

#[tokio::test]
async fn one_help_lists_every_command_and_each_has_an_example() -> TestResult {
    let shell = Shell::new()?;
    let help = shell.output("beeuni --help").await?;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|name| *name != "help").collect();

    assert!(["login", "sessions", "serve", "admin", "doctor"].iter().all(|name| names.contains(name)), "{help}");
    for name in names {
        let help = shell.output(&format!("beeuni {name} --help")).await?;
        assert!(help.contains(&format!(":\n  beeuni {name}")), "{help}");
    }
    Ok(())
}
