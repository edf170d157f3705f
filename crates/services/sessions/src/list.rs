//! Finding and naming sessions.

use std::sync::Arc;

use beeuni_api::{
    page_size,
    sessions::{GetSession, ListSessions, RenameSession, Session, SessionPage},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_db::{Listing, Page, Query, Sql, params, sql};

use crate::{
    Sessions,
    row::{Locked, select_rows},
    search,
};

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(list_sessions).add(get_session).add(rename_session);
}

async fn list_sessions(sessions: Arc<Sessions>, Call { proof, input, .. }: Call<ListSessions>) -> Result<SessionPage> {
    const OWN: Sql = select_rows!("project_id = $1 AND owner_id = $2 AND deleted_at IS NULL");
    // Each index gives its ids, so that nobody's page costs more for the sessions that they cannot see.
    const VISIBLE: Sql = select_rows!(
        "session_id IN (SELECT session_id FROM sessions WHERE project_id = $1 AND owner_id = $2 AND $3
                        UNION ALL SELECT session_id FROM session_audience WHERE project_id = $1 AND user_id = $2)
         AND deleted_at IS NULL AND (owner_id <> $2 OR $3)"
    );
    const HAS_SHARED: Sql = sql!(
        "SELECT EXISTS (SELECT 1 FROM session_audience WHERE project_id = $1 AND user_id = $2)
                AND EXISTS (SELECT 1 FROM project_permissions
                            WHERE project_id = $1 AND user_id = $2 AND permission = 'session.read')"
    );
    const DELETED: Sql = select_rows!("project_id = $1 AND owner_id = $2 AND deleted_at IS NOT NULL");
    const FAMILY: Sql = select_rows!("(session_id = $1 OR parent_id = $1) AND (deleted_at IS NOT NULL) = $2");
    let (caller, deleted) = (proof.caller(), input.deleted.unwrap_or(false));
    let (project_id, user_id, has_own) = (proof.project_id, caller.user_id, input.mine != Some(false));
    let may_have_shared = caller.session_id.is_none() && !deleted && input.mine != Some(true);
    let has_shared = may_have_shared && sessions.core.db.by_key().one(HAS_SHARED, params![project_id, user_id]).await?;
    let listing = match caller.session_id {
        _ if has_shared => Listing::new(VISIBLE, params![project_id, user_id, has_own]),
        _ if !has_own => return Ok(SessionPage { sessions: Vec::new(), next_cursor: None }),
        Some(own) => Listing::new(FAMILY, params![own, deleted]),
        None => Listing::new(if deleted { DELETED } else { OWN }, params![project_id, user_id]),
    };
    let listing = search::narrow(listing, input.query.as_deref().unwrap_or_default())?;
    let limit = page_size(input.limit, 20, 200);
    let Page { items, next } = listing.newest(&sessions.core.db, "session_id", input.cursor, limit).await?;
    Ok(SessionPage { sessions: items.into_iter().map(|row| sessions.describe(row)).collect(), next_cursor: next })
}

async fn get_session(sessions: Arc<Sessions>, Call { proof, .. }: Call<GetSession>) -> Result<Session> {
    Ok(sessions.describe(sessions.row(proof.session_id).await?))
}

async fn rename_session(sessions: Arc<Sessions>, call: Call<RenameSession>) -> Result<Session> {
    let Call { proof, input, writer, .. } = call;
    let title = sessions.projects.masker(proof.project_id).await?.mask(&input.name);
    let tx = writer.begin().await?;
    let mut session = Locked::take(&sessions.core, &tx, proof.session_id).await?;
    session.retitle(title).await?;
    let row = session.save().await?;
    tx.commit(proof.session_id).await?;
    Ok(sessions.describe(row))
}
