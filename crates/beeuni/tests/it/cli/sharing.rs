//! Grants, and sharing a session.

use super::shell::Shell;
use crate::{sharing::Team, support::*};

#[tokio::test]
async fn a_session_is_shared_and_an_agent_a_skill_and_an_account_are_narrowed() -> TestResult {
    let team = Team::start().await?;
    team.ada.create_group("platform", &[&team.omar]).await?;
    team.give_key(&team.ada, "project", "live", "live-key").await?;
    let session_id = team.ada.open_sandbox(&team.project).await?.session_id;
    let shell = Shell::of(&team.server, &team.ada)?.with("SESSION", session_id).with("NOOR", &team.noor.token);
    let shell = shell.with("BEEUNI_PROJECT_ID", team.project_id);
    assert_prints!(
        shell,
        "sharing",
        r#"
        beeuni sessions share $SESSION
        beeuni sessions share $SESSION --with project
        beeuni sessions share $SESSION --with noor@example.com --write
        beeuni sessions share $SESSION --with vera@example.com --write
        BEEUNI_TOKEN=$NOOR beeuni sessions ls --shared | cut -f 1,7
        BEEUNI_TOKEN=$NOOR beeuni sessions exec $SESSION -- echo here
        beeuni sessions unshare $SESSION --with project
        beeuni grants ls
        beeuni grants assign agent builder
        beeuni grants assign agent builder ada@example.com group:platform
        beeuni grants assign skill payroll --nobody
        beeuni grants assign account tracker/live omar@example.com
        beeuni connectors accounts tracker
        beeuni access explain omar@example.com | tail -n 4
        beeuni grants revoke account tracker/live omar@example.com
        beeuni grants reopen skill payroll --yes
        beeuni grants ls
        beeuni sessions chat $SESSION --prompt 'Go on'
        beeuni sessions share $SESSION
        beeuni sessions dismiss $SESSION --writer noor@example.com --yes
        "#
    );
    team.server.finish().await
}
