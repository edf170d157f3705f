//! Roles that were given before there were groups and custom roles.

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt};

use beeuni_api::{AccountId, ProjectId, ProjectRole, UserId, projects::ListProjects};
use beeuni_core::{MIGRATIONS, credentials::hash};
use beeuni_db::{Blob, Sql, params};

use crate::support::*;

#[tokio::test]
async fn project_roles_survive_the_upgrade() -> TestResult {
    let mut server = TestServer::unlaunched().await?;
    DirBuilder::new().mode(0o700).create(server.path("data"))?;
    let db = server.database()?;
    db.migrate(&MIGRATIONS[..MIGRATIONS.iter().position(|it| it.name == "0014_roles").unwrap()]).await?;
    let (account_id, project_id) = (AccountId::generate(), ProjectId::generate());
    let people = [
        ("owner", None, Some(ProjectRole::Manager)),
        ("admin", Some("viewer"), Some(ProjectRole::Manager)),
        ("member", Some("manager"), Some(ProjectRole::Manager)),
        ("member", Some("member"), Some(ProjectRole::Member)),
        ("member", Some("viewer"), Some(ProjectRole::Viewer)),
        ("member", None, None),
    ]
    .map(|person| (UserId::generate(), person));

    let tx = db.begin().await?;
    tx.execute(Sql("INSERT INTO accounts VALUES ($1, 'Acme', 0)"), params![account_id]).await?;
    let project = "INSERT INTO projects (project_id, account_id, name, default_branch, main_commit, protect_main, \
                   secrets_revision, created_at) VALUES ($1, $2, 'shop', 'main', '', TRUE, 0, 0)";
    tx.execute(Sql(project), params![project_id, account_id]).await?;
    for (user_id, (on_account, on_project, _)) in people {
        let user = Sql("INSERT INTO users VALUES ($1, $2, '', $3, FALSE, 0, NULL)");
        tx.execute(user, params![user_id, format!("{user_id}@example.com"), account_id]).await?;
        let token = "INSERT INTO credentials (token_hash, credential_id, kind, user_id, read_only, created_at) \
                     VALUES ($1, $2, 'personal_access_token', $3, FALSE, 0)";
        let token_id = beeuni_api::CredentialId::generate();
        tx.execute(Sql(token), params![Blob(&hash(user_id.as_str())), token_id, user_id]).await?;
        tx.execute(Sql("INSERT INTO account_members VALUES ($1, $2, $3)"), params![user_id, account_id, on_account])
            .await?;
        if let Some(role) = on_project {
            tx.execute(Sql("INSERT INTO project_members VALUES ($1, $2, $3)"), params![project_id, user_id, role])
                .await?;
        }
    }
    tx.commit().await?;

    server.launch().await?;
    for (user_id, (.., expected)) in people {
        let projects = server.client(user_id.as_str()).call(ListProjects {}).await?.projects;
        assert_eq!(projects.first().map(|project| project.role), expected);
    }
    server.finish().await
}
