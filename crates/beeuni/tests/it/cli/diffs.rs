//! `files diff` and `sessions diff`.

use super::sessions::shell_with_session;
use crate::support::*;

#[tokio::test]
async fn a_pipe_gets_a_patch_and_a_terminal_gets_colours_and_no_escapes_of_the_files() -> TestResult {
    let server = TestServer::start().await?;
    let shell = shell_with_session(&server, &server.sign_up("mira").await?).await?;
    assert_prints!(
        shell,
        "diffs",
        r#"beeuni sessions diff $SESSION --stat
        beeuni sessions exec $SESSION 'seq 9 > list; git add .; git commit -qm One; sed -i s/5/five/ list; git commit -qam Two; git push -q origin HEAD'
        beeuni sessions diff $SESSION --stat
        beeuni files diff $(beeuni sessions exec $SESSION 'git rev-parse HEAD~ HEAD')
        beeuni files diff $(beeuni sessions exec $SESSION 'echo $(git rev-parse HEAD)..$(git rev-parse HEAD~)') -U1
        beeuni files diff $(beeuni sessions exec $SESSION 'echo main...$(git branch --show-current)') --json
        beeuni files diff --path README.md --stat
        beeuni files diff nothing"#
    );

    let hostile = r#"sed -i '1s/$/ now/' README.md; printf 'a\033[2Jb\n' > $'x\e]0;y\a'"#;
    shell.output(&format!("beeuni sessions exec $SESSION {}", shell_words::quote(hostile))).await?;
    let screen = shell.terminal().await?.enter("beeuni sessions diff $SESSION", "3 files changed").await?;
    for part in ["\x1b[7m now", r"x\u{1b}]0;y\u{7}", "[2Jb"] {
        assert!(screen.contains(part), "{part:?} is not in: {screen}");
    }
    server.finish().await
}
