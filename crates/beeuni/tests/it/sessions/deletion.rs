use std::path::Path;

use beeuni_api::{
    projects::{DeleteProject, RestoreProject},
    sessions::{DeleteSession, RestoreSession, SendMessage, SessionStatus},
};

use super::*;

const DAY: Duration = Duration::from_secs(24 * 3600);

/// Whether anything near the top of the data folder is named after the session.
fn has_disk(world: &World, session_id: SessionId) -> bool {
    fn holds(folder: &Path, name: &str, depth: u8) -> bool {
        let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| entry.file_name() == name || (depth > 0 && holds(&entry.path(), name, depth - 1)))
    }
    holds(&world.server.path("data"), session_id.as_str(), 2)
}

#[tokio::test]
async fn a_deleted_session_stops_at_once_and_comes_back_whole() -> TestResult {
    let world = World::new().await?;
    let session_id = world.start_stuck_in_a_command().await?;
    let mut events = world.follow(session_id, "0").await?;
    world.mira.call(DeleteSession { session_id }).await?;

    let refused = world.mira.call(SendMessage { session_id, text: "Hello".into() }).await.unwrap_err();
    assert!(refused.status == 404 && refused.detail.contains("sessions restore"), "{refused:?}");
    assert_eq!(closing_problem(&mut events).await?.code, "deleted");
    assert_eq!(world.list(world.listing()).await?, []);
    assert_eq!(world.list(ListSessions { deleted: Some(true), ..world.listing() }).await?, [session_id]);

    world.server.advance(29 * DAY)?;
    let restored = world.mira.call(RestoreSession { session_id }).await?;
    assert_eq!((restored.status, restored.turn, restored.deleted_at), (SessionStatus::Stopped, TurnState::Idle, None));
    assert_eq!(texts(&world.mira.settled(session_id).await?)[0], "Work");
    assert_eq!(world.mira.run(session_id, "cat runs").await?.stdout, "ran\n");
    world.finish().await
}

#[tokio::test]
async fn after_30_days_a_deleted_session_is_gone_with_its_disk_and_a_restored_one_is_not() -> TestResult {
    let world = World::new().await?;
    let (kept, gone) = (world.open().await?, world.open().await?);
    let child = world.start_child(gone, json!({})).await??.session_id;
    for session_id in [kept, gone] {
        world.mira.run(session_id, "echo mine > file").await?;
        world.mira.call(DeleteSession { session_id }).await?;
    }
    world.mira.call(RestoreSession { session_id: kept }).await?;
    assert!(has_disk(&world, gone));

    world.server.advance(30 * DAY)?;
    assert_eq!(status(world.mira.call(RestoreSession { session_id: gone }).await), 404);
    eventually("the purge", async || Ok(world.get(gone).await.unwrap_err().code == "not_found")).await?;
    assert!(!has_disk(&world, gone));
    assert_eq!(world.mira.run(kept, "cat file").await?.stdout, "mine\n");
    assert_eq!(world.start_child(child, json!({})).await??.parent_id, Some(child));
    world.finish().await
}

#[tokio::test]
async fn deleting_a_project_stops_its_sessions_and_purging_it_purges_them() -> TestResult {
    let world = World::new().await?;
    let project_id = world.project.project_id;
    let (busy, idle) = (world.start_stuck_in_a_command().await?, world.open().await?);
    leave_running(&world.mira, idle, "while true; do sleep 1; done").await?;

    world.mira.call(DeleteProject { project_id }).await?;
    eventually("the sandbox stop", async || Ok(!is_left_running(idle))).await?;
    world.mira.call(RestoreProject { project_id }).await?;
    assert_eq!(texts_by(Role::System, &world.mira.settled(busy).await?).len(), 1);

    world.mira.call(DeleteProject { project_id }).await?;
    world.server.advance(30 * DAY)?;
    eventually("the purge", async || Ok(!has_disk(&world, busy) && !has_disk(&world, idle))).await?;
    world.finish().await
}
