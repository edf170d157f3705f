use super::shell::Shell;
use crate::support::*;

#[tokio::test]
async fn files_and_folders_are_copied_both_ways_as_cp_would() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let project = mira.create_project("shop").await?;
    let [one, other] = [mira.open_sandbox(&project).await?.session_id, mira.open_sandbox(&project).await?.session_id];
    let shell = Shell::of(&server, &mira)?.with("S", one).with("OTHER", other);
    assert_prints!(
        shell,
        "copy",
        r#"mkdir -p site/empty site/bin; seq 300000 > site/big; echo hi > "site/é $(printf %0150d 0)"; install -m 700 /dev/null site/bin/run; ln -s ../big site/bin/link; mkfifo site/pipe
        beeuni sessions cp site $S:
        beeuni sessions cp -r $S:site $OTHER:new/place
        rm site/pipe; beeuni sessions cp $OTHER:/workspace/new/place back && diff -r --no-dereference site back && stat -c %a back/bin/run
        beeuni sessions cp $S:site/bin/link $S:site/bin/run flat && ls -F flat
        beeuni sessions cp site/bin/. $S:site/empty --json && beeuni sessions exec $S -- ls site/empty
        echo piped | beeuni sessions cp - $S:~/note && BEEUNI_SESSION_ID=$S beeuni sessions cp :~/note -
        beeuni sessions cp site $S:site/big
        beeuni sessions cp absent $S:
        beeuni sessions cp $S:absent .
        beeuni sessions cp $S:site -
        beeuni sessions cp site back
        beeuni sessions exec $S 'mkdir trap; ln -s ../flat trap/door' && beeuni sessions cp $S:trap .
        beeuni sessions exec $S 'rm trap/door; mkdir trap/door; touch trap/door/planted' && beeuni sessions cp $S:trap .; ls flat"#
    );
    server.finish().await
}
