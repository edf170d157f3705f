//! The database layer, and the data folder that holds it.

use std::{fs, os::unix::fs::PermissionsExt};

use beeuni_api::{tokens::CreateToken, users::GetMe};
use beeuni_core::MIGRATIONS;
use beeuni_db::{Db, Migration, Query, Sql, params};
// Linked so that their statements are registered.
use {beeuni_connectors as _, beeuni_gateway as _, beeuni_identity as _, beeuni_projects as _, beeuni_sessions as _};

use crate::support::*;

async fn add_table(db: &Db) -> TestResult {
    let notes = Migration { name: "9999_notes", script: "CREATE TABLE notes (number BIGINT PRIMARY KEY, body TEXT)" };
    Ok(db.migrate(&[MIGRATIONS, &[notes]].concat()).await?)
}

#[tokio::test]
async fn every_statement_of_every_service_prepares() -> TestResult {
    let server = TestServer::start().await?;
    let statements = server.database()?.check_statements().await?.concat();
    for table in ["audit_events", "oauth_consents", "projects", "providers", "sessions"] {
        assert!(statements.contains(&format!("INSERT INTO {table}")), "nothing registered writes {table}");
    }
    server.finish().await
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_transactions_at_once_exactly_the_committed_ones_take_effect() -> TestResult {
    let server = TestServer::start().await?;
    let db = server.database()?;
    add_table(&db).await?;

    let mut writers = tokio::task::JoinSet::new();
    for number in 0..320 {
        let db = db.clone();
        writers.spawn(async move {
            let tx = db.begin().await.unwrap();
            // Out of order, which SQLite would silently swap if arguments were bound by position.
            let insert = Sql("INSERT INTO notes (body, number) VALUES ($2, $1)");
            tx.execute(insert, params![number, "kept"]).await.unwrap();
            match number % 4 {
                0 => drop(tx),
                1 => assert!(tx.execute(insert, params![number, "again"]).await.is_err()),
                _ => tx.commit().await.unwrap(),
            }
        });
    }
    writers.join_all().await;

    let kept: Vec<i32> = db.all(Sql("SELECT number FROM notes WHERE body = 'kept' ORDER BY number"), params![]).await?;
    assert_eq!(kept, (0..320).filter(|number| number % 4 > 1).collect::<Vec<_>>());
    server.finish().await
}

#[tokio::test]
async fn a_token_that_another_process_deletes_fails_on_its_next_request() -> TestResult {
    let server = TestServer::start().await?;
    let (mira, db) = (server.sign_up("mira").await?, server.database()?);
    for _ in 0..20 {
        let new = mira.call(CreateToken { name: "brief".parse()?, expires_at: None }).await?;
        let holder = server.client(new.token.expose());
        holder.call(GetMe {}).await?;

        let tx = db.begin().await?;
        tx.execute(Sql("DELETE FROM credentials WHERE credential_id = $1"), params![new.token_id]).await?;
        tx.commit().await?;
        assert_eq!(status(holder.call(GetMe {}).await), 401);
    }
    server.finish().await
}

#[tokio::test]
async fn any_number_of_rows_is_inserted_whole() -> TestResult {
    let server = TestServer::start().await?;
    let db = server.database()?;
    add_table(&db).await?;
    for count in [0, 1, 7, 8, 64, 147] {
        let tx = db.begin().await?;
        let notes: Vec<(i32, String)> = (0..count).map(|number| (number, format!("note {number}"))).collect();
        let rows = notes.iter().map(|(number, body)| params![number, body]);
        tx.insert_all(Sql("INSERT INTO notes (number, body) VALUES ($1, $2)"), rows).await?;
        assert_eq!(tx.all::<(i32, String)>(Sql("SELECT * FROM notes ORDER BY number"), params![]).await?, notes);
    }
    server.finish().await
}

#[tokio::test]
async fn data_from_a_newer_version_is_refused() -> TestResult {
    let mut server = TestServer::start().await?;
    server.kill().await?;
    add_table(&server.database()?).await?;

    let refusal = server.launch().await.unwrap_err().to_string();
    assert!(refusal.contains("9999_notes") && refusal.contains("Run that version or a newer one"), "{refusal}");
    Ok(())
}

#[tokio::test]
async fn a_lost_or_wrong_key_stops_the_start_and_is_never_replaced() -> TestResult {
    let mut server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    server.kill().await?;
    let (file, key) = (server.path("data/key"), fs::read_to_string(server.path("data/key"))?);

    fs::remove_file(&file)?;
    assert!(server.launch().await.unwrap_err().to_string().contains("--key-file"));
    assert!(!file.exists());
    fs::write(&file, format!("{}=", "A".repeat(43)))?;
    assert!(server.launch().await.unwrap_err().to_string().contains("not the one that this database uses"));

    fs::write(&file, format!("\u{feff}{}\r\n\r\n", key.trim()))?;
    server.launch().await?;
    mira.call(GetMe {}).await?;
    server.finish().await
}

#[tokio::test]
async fn the_data_folder_has_one_reader_and_one_server() -> TestResult {
    let server = TestServer::start().await?;
    assert_eq!(fs::metadata(server.path("data"))?.permissions().mode() & 0o777, 0o700);

    let second = server.command().args(["serve", "--listen", "127.0.0.1:0"]).output().await?;
    assert_eq!(second.status.code(), Some(1));
    assert!(String::from_utf8(second.stderr)?.contains("another server is using"));
    server.finish().await
}

#[tokio::test]
async fn a_folder_that_others_use_is_refused_and_left_open() -> TestResult {
    let mut server = TestServer::start().await?;
    let (shared, open) = (server.path("shared"), fs::Permissions::from_mode(0o755));
    fs::create_dir_all(shared.join("postgresql"))?;
    fs::set_permissions(&shared, open.clone())?;

    let refused =
        server.command().args(["serve", "--listen", "127.0.0.1:0", "--data-dir"]).arg(&shared).output().await?;
    assert!(String::from_utf8(refused.stderr)?.contains("other things use it"));
    assert_eq!(fs::metadata(&shared)?.permissions().mode() & 0o777, 0o755);

    // As a copy from a backup may be.
    server.kill().await?;
    fs::set_permissions(server.path("data"), open)?;
    server.launch().await?;
    assert_eq!(fs::metadata(server.path("data"))?.permissions().mode() & 0o777, 0o700);
    server.finish().await
}
