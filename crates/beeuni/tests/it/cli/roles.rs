//! Groups, roles, access and service accounts.

use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn an_admin_gives_a_group_a_custom_role_and_asks_why() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let noor = mira.hire(&server, "noor").await?;
    mira.create_project("site").await?;
    let shell = Shell::of(&server, &mira)?.with("NOOR", &noor.token);
    assert_prints!(
        shell,
        "roles",
        "
        beeuni groups ls
        beeuni groups create 'On call'
        beeuni groups add 'on call' noor@example.com nobody@example.com
        beeuni groups add 'on call' Noor@example.com
        beeuni groups rename 'group:On call' release
        beeuni groups members release
        beeuni permissions show main.move
        beeuni roles create admin audit.read
        beeuni roles create releaser main.move,secrets.manage --description 'Ships to main'
        beeuni roles edit releaser --remove branches.push
        beeuni roles edit releaser --remove secrets.manage
        beeuni roles show releaser
        beeuni access grant release
        beeuni access grant group:release --role releaser
        beeuni access grant noor@example.com --role manager --expires 12h
        beeuni access ls
        beeuni access explain noor@example.com main.move
        beeuni access revoke noor@example.com
        beeuni access revoke noor@example.com
        beeuni access explain noor@example.com secrets.manage
        BEEUNI_TOKEN=$NOOR beeuni secrets set A=1
        beeuni roles create auditor audit.read
        beeuni access grant group:release --role auditor
        beeuni access grant group:release --role auditor --account-wide
        beeuni access ls --account-wide
        beeuni access ls --of noor@example.com
        beeuni access explain noor@example.com audit.read
        beeuni roles ls
        beeuni roles rm releaser --yes
        beeuni groups remove release noor@example.com
        beeuni groups rm release --yes
        beeuni access explain noor@example.com project.read
        "
    );
    server.finish().await
}

#[tokio::test]
async fn a_service_account_gets_a_role_and_a_token() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    mira.create_project("site").await?;
    let shell = Shell::of(&server, &mira)?;
    assert_prints!(
        shell,
        "service_accounts",
        "
        beeuni tokens service-accounts create 'two words'
        beeuni tokens service-accounts create deploy --description 'Ships the site'
        beeuni tokens service-accounts new-token deploy ci --expires 90d > token
        beeuni tokens service-accounts show deploy
        beeuni tokens service-accounts ls
        BEEUNI_TOKEN=$(< token) beeuni projects ls
        beeuni access grant service:deploy --role viewer
        BEEUNI_TOKEN=$(< token) beeuni projects ls
        beeuni tokens service-accounts rm-token deploy ci --yes
        BEEUNI_TOKEN=$(< token) beeuni projects ls
        beeuni tokens service-accounts rm deploy --yes
        beeuni access ls
        "
    );
    server.finish().await
}
