//! An action is embedded once. The tests reverse the stored vectors, and so see which were made anew.

use beeuni_db::{Blob, Query, Sql, params};

use super::*;

const VECTORS: Sql = Sql("SELECT digest, vector FROM connector_embeddings");
const REPLACE: Sql = Sql("UPDATE connector_embeddings SET vector = $2 WHERE digest = $1");
const ACTIONS: usize = 14;

type Row = (bytes::Bytes, bytes::Bytes);

/// Gives the vectors that it leaves.
async fn reverse_vectors(server: &TestServer) -> TestResult<Vec<Vec<u8>>> {
    let (db, mut reversed) = (server.database()?, Vec::new());
    let (rows, tx) = (db.all::<Row>(VECTORS, params![]).await?, db.begin().await?);
    for (digest, vector) in rows {
        let opposite = Vec::from_iter(vector.iter().map(|byte| byte.wrapping_neg()));
        tx.execute(REPLACE, params![Blob(&digest), Blob(&opposite)]).await?;
        reversed.push(opposite);
    }
    tx.commit().await?;
    Ok(reversed)
}

/// How many of the stored vectors are among `old`, and how many are not.
async fn old_and_new(server: &TestServer, old: &[Vec<u8>]) -> TestResult<(usize, usize)> {
    let rows = server.database()?.all::<Row>(VECTORS, params![]).await?;
    let kept = rows.iter().filter(|(_, vector)| old.contains(&vector.to_vec())).count();
    Ok((kept, rows.len() - kept))
}

#[tokio::test]
async fn after_a_restart_the_first_search_is_by_meaning() -> TestResult {
    let mut workspace = shop(with_model).await?;
    workspace.until_indexed().await?;
    workspace.server.restart_with(with_model).await?;
    assert_eq!(workspace.best(PARAPHRASE).await?, "shop.create_refund");
    workspace.server.restart_with(with_model).await?;
    assert!(!workspace.is_indexing().await?);
    workspace.server.finish().await
}

#[tokio::test]
async fn a_sync_embeds_only_what_changed_and_a_removal_leaves_nothing() -> TestResult {
    let workspace = shop(with_model).await?;
    workspace.until_indexed().await?;
    let old = reverse_vectors(&workspace.server).await?;

    workspace.declare_specs(&[("shop", &SHOP.replace("Track a parcel", "Follow a delivery"))]).await?;
    workspace.until_indexed().await?;
    assert_eq!(old_and_new(&workspace.server, &old).await?, (ACTIONS - 1, 1));

    workspace.declare_specs(&[]).await?;
    assert_eq!(old_and_new(&workspace.server, &old).await?, (0, 0));
    workspace.server.finish().await
}

#[tokio::test]
async fn vectors_are_shared_within_an_account_and_never_with_another() -> TestResult {
    let mut workspace = shop(with_model).await?;
    workspace.until_indexed().await?;
    let old = reverse_vectors(&workspace.server).await?;

    workspace.project = workspace.ada.create_project("Second").await?;
    workspace.declare_specs(&[("store", SHOP)]).await?;
    workspace.until_indexed().await?;
    assert_eq!(old_and_new(&workspace.server, &old).await?, (2 * ACTIONS, 0));

    workspace.ada = workspace.server.sign_up("stranger").await?;
    workspace.project = workspace.ada.create_project("Theirs").await?;
    workspace.declare_specs(&[("shop", SHOP)]).await?;
    workspace.until_indexed().await?;
    assert_eq!(old_and_new(&workspace.server, &old).await?, (2 * ACTIONS, ACTIONS));
    workspace.server.finish().await
}

#[tokio::test]
async fn another_model_replaces_the_vectors_and_a_moved_one_keeps_them() -> TestResult {
    let mut workspace = shop(with_model).await?;
    workspace.until_indexed().await?;
    let old = reverse_vectors(&workspace.server).await?;

    let folder = linked_model(&workspace.server)?;
    workspace.server.restart_with(using(&folder)).await?;
    workspace.until_indexed().await?;
    assert_eq!(old_and_new(&workspace.server, &old).await?, (ACTIONS, 0));

    std::fs::create_dir(folder.join("1_Pooling"))?;
    std::fs::write(folder.join("1_Pooling/config.json"), r#"{ "pooling_mode_cls_token": true }"#)?;
    workspace.server.restart_with(using(&folder)).await?;
    workspace.until_indexed().await?;
    assert_eq!(old_and_new(&workspace.server, &old).await?, (0, ACTIONS));
    workspace.server.finish().await
}
