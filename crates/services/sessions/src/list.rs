//! Finding and naming sessions.

use std::sync::Arc;

use beeuni_api::{
    page_size,
    sessions::{GetSession, ListSessions, RenameSession, Session, SessionPage},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_db::{Listing, Page, Sql, params};

use crate::{
    Sessions,
    row::{Locked, select_rows},
    search,
};

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(list_sessions).add(get_session).add(rename_session);
}

async fn list_sessions(sessions: Arc<Sessions>, Call { proof, input, .. }: Call<ListSessions>) -> Result<SessionPage> {
    const KEPT: Sql = select_rows!("project_id = $1 AND owner_id = $2 AND deleted_at IS NULL");
    const DELETED: Sql = select_rows!("project_id = $1 AND owner_id = $2 AND deleted_at IS NOT NULL");
    const FAMILY: Sql = select_rows!("(session_id = $1 OR parent_id = $1) AND (deleted_at IS NOT NULL) = $2");
    let (caller, deleted) = (proof.caller(), input.deleted.unwrap_or(false));
    let listing = match caller.session_id {
        Some(own) => Listing::new(FAMILY, params![own, deleted]),
        None => Listing::new(if deleted { DELETED } else { KEPT }, params![proof.project_id, caller.user_id]),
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
