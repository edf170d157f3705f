//! Setting, listing and unsetting secrets.

use beeuni_api::{
    ProjectRole,
    secrets::{ListSecrets, SecretList, SecretName, SetSecrets, UnsetSecret},
};

use super::*;

async fn set(client: &Client, project: &Project, secrets: &[(&str, &str)]) -> Result<SecretList, Problem> {
    let secrets = secrets.iter().map(|(name, value)| (name.parse().unwrap(), (*value).into())).collect();
    client.call(SetSecrets { project_id: project.project_id, secrets }).await
}

async fn names(client: &Client, project: &Project) -> TestResult<Vec<String>> {
    let secrets = client.call(ListSecrets { project_id: project.project_id }).await?.secrets;
    Ok(secrets.into_iter().map(|secret| format!("{} for {:?}", secret.name, secret.agents)).collect())
}

#[tokio::test]
async fn a_value_goes_in_and_never_comes_out() -> TestResult {
    let (server, mira, project) = start().await?;
    let noor = server.sign_up("noor").await?;
    mira.share_project(&project, &noor, ProjectRole::Member).await?;
    mira.push_files(&project, &[("beeuni.yaml", "agents:\n  a:\n    secrets: [NPM_TOKEN]\n")]).await?;

    let reply = set(&mira, &project, &[("NPM_TOKEN", "npm-value-4711"), ("OTHER", "")]).await?;

    assert_eq!(names(&noor, &project).await?, ["NPM_TOKEN for [\"a\"]", "OTHER for []"]);
    assert_refused(set(&noor, &project, &[("OTHER", "x")]).await, 403, "`secrets.manage`");
    assert!(!format!("{reply:?}").contains("value-4711") && !is_on_disk(&server, "value-4711")?);
    assert_eq!(audited(&mira, "secret.set").await?[0], ("NPM_TOKEN, OTHER".into(), Outcome::Ok));
    let unset = || mira.call(UnsetSecret { project_id: project.project_id, name: "NPM_TOKEN".parse().unwrap() });
    unset().await?;
    assert_refused(unset().await, 404, "beeuni secrets ls");
    assert_eq!(names(&mira, &project).await?, ["OTHER for []"]);
    server.finish().await
}

#[tokio::test]
async fn secrets_past_a_limit_are_refused_together() -> TestResult {
    let (server, mira, project) = start().await?;
    let (largest, too_large) = ("x".repeat(32 << 10), "x".repeat((32 << 10) + 1));
    let many: Vec<_> = (0..300).map(|number| format!("S{number}")).collect();
    let all = |names: &'_ [String], value: &str| {
        let secrets = names.iter().map(|name| (name.parse().unwrap(), value.into())).collect();
        mira.call(SetSecrets { project_id: project.project_id, secrets })
    };

    assert_refused(
        set(&mira, &project, &[("A", "fine"), ("B", &too_large)]).await,
        413,
        "B is over the limit of 32 KiB",
    );
    assert_refused(set(&mira, &project, &[("A", "fine"), ("B", "a\0b")]).await, 400, "base64");
    assert_refused(all(&many[..9], &largest).await, 413, "256 KiB");
    assert_eq!(names(&mira, &project).await?.len(), 0);
    let (first, second) = tokio::join!(all(&many[..150], "x"), all(&many[150..], "x"));
    assert_refused(first.and(second), 413, "at most 200 secrets");
    assert_eq!(names(&mira, &project).await?.len(), 150);
    server.finish().await
}

#[test]
fn a_name_is_a_variable_that_the_sandbox_can_spare() {
    for name in ["PATH", "https_proxy", "BEEUNI_TOKEN", "LD_PRELOAD"] {
        assert_refused(name.parse::<SecretName>(), 400, "the sandbox itself needs");
    }
    for name in ["", "1A", "A-B", "É", "A=value"] {
        assert_refused(name.parse::<SecretName>(), 400, "letters, digits and underscores");
    }
}
