//! Sharing a session. `core` decides what a share allows.

use std::sync::Arc;

use beeuni_api::{
    InSession, Permission, PrincipalInfo, PrincipalKind, Problem, can,
    shares::{GetSharing, SessionWriter, Share, ShareLevel, ShareSession, Sharing, UnshareSession, WHOLE_PROJECT},
};
use beeuni_core::{Call, Caller, Result, Routes, principals};
use beeuni_db::{Query, Sql, params, sql};

use crate::{Sessions, row::Locked};

const MAX_SHARES: u32 = 100;

pub(crate) fn mount(routes: &mut Routes, sessions: &Arc<Sessions>) {
    routes.of(sessions).add(get_sharing).add(share_session).add(unshare_session);
}

/// Whom a `with` names. Nobody in particular stands for the whole project.
async fn audience(db: &impl Query, session: InSession, with: &str) -> Result<Option<PrincipalInfo>> {
    let with = with.trim();
    if with.eq_ignore_ascii_case(WHOLE_PROJECT) || with == session.project_id.as_str() {
        return Ok(None);
    }
    Ok(Some(principals::resolve(db, session.account_id, &with.parse()?).await?))
}

fn id_and_name(session: InSession, audience: Option<PrincipalInfo>) -> (String, String) {
    audience.map_or((session.project_id.to_string(), "the project".into()), |one| (one.principal_id, one.name))
}

async fn get_sharing(sessions: Arc<Sessions>, Call { proof, .. }: Call<GetSharing>) -> Result<Sharing> {
    sessions.sharing(proof.caller(), *proof).await
}

async fn share_session(
    sessions: Arc<Sessions>,
    Call { proof, input, writer, .. }: Call<ShareSession>,
) -> Result<Sharing> {
    const SHARE: Sql = sql!(
        "INSERT INTO session_shares (session_id, principal_id, account_id, project_id, level) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (session_id, principal_id) DO UPDATE SET level = $5"
    );
    const COUNT: Sql = sql!("SELECT count(*) FROM session_shares WHERE session_id = $1");
    let (session, level) = (*proof, input.level.unwrap_or(ShareLevel::Read));
    if let Some(one) =
        audience(&sessions.core.db, session, &input.with).await?.as_ref().filter(|one| one.kind != PrincipalKind::Group)
    {
        sessions.require_use_for(proof.caller(), session, one, level).await?;
    }

    let tx = writer.begin().await?;
    // Again under the lock that a principal leaves under, so that no share outlasts them.
    tx.lock(session.account_id.as_str()).await?;
    let (principal_id, name) = id_and_name(session, audience(&*tx, session, &input.with).await?);
    drop(Locked::take_undeleted(&sessions.core, &tx, session.session_id).await?);
    tx.execute(SHARE, params![session.session_id, principal_id, session.account_id, session.project_id, level]).await?;
    if tx.one::<u32>(COUNT, params![session.session_id]).await? > MAX_SHARES {
        let detail = format!("A session is shared with at most {MAX_SHARES} people and groups. Use a group.");
        return Err(Problem::too_large(detail).into());
    }
    tx.commit(format!("{} with {name} to {level}", session.session_id)).await?;
    sessions.sharing(proof.caller(), session).await
}

async fn unshare_session(sessions: Arc<Sessions>, call: Call<UnshareSession>) -> Result<Sharing> {
    const UNSHARE: Sql = sql!("DELETE FROM session_shares WHERE session_id = $1 AND principal_id = $2");
    let Call { proof, input, writer, .. } = call;
    let session_id = proof.session_id;
    let (principal_id, name) = id_and_name(*proof, audience(&sessions.core.db, *proof, &input.with).await?);
    let tx = writer.begin().await?;
    if tx.execute(UNSHARE, params![session_id, principal_id]).await? == 0 {
        let detail =
            format!("It is not shared with {name} by name. `beeuni sessions share {session_id}` shows with whom.");
        return Err(Problem::not_found(detail).into());
    }
    // Saving wakes its streams, which then check their readers.
    Locked::take(&sessions.core, &tx, session_id).await?.save().await?;
    tx.commit(format!("{session_id} with {name}")).await?;
    sessions.sharing(proof.caller(), *proof).await
}

impl Sessions {
    /// A share gives no role and no grant. One that would do nothing is refused, so that its maker learns that.
    async fn require_use_for(
        &self,
        caller: &Caller,
        session: InSession,
        PrincipalInfo { principal_id, name, .. }: &PrincipalInfo,
        level: ShareLevel,
    ) -> Result<()> {
        let user_id = principal_id.parse()?;
        let held = self.core.permissions_on(user_id, session.project_id).await?;
        let detail = if user_id == caller.user_id {
            "This session is your own. Name someone else.".into()
        } else if !held.contains(&Permission::ReadSession) {
            format!(
                "{name} has no role on this project that reads sessions. A manager gives one with `beeuni access grant`."
            )
        } else if level == ShareLevel::Write
            && !(held.contains(&Permission::DriveSession) && self.core.could_write(user_id, session.session_id).await?)
        {
            format!(
                "{name} may not use this session's agent, for want of a role or a grant. Share it to read, or ask a manager."
            )
        } else {
            return Ok(());
        };
        Err(Problem::conflict(detail).into())
    }

    pub(crate) async fn sharing(&self, caller: &Arc<Caller>, session: InSession) -> Result<Sharing> {
        const STATE: Sql = sql!(
            "SELECT NOT root.has_second_writer,
                    (SELECT level FROM session_shares WHERE session_id = $1 AND principal_id = project_id)
             FROM sessions AS own JOIN sessions AS root ON root.session_id = own.root_id WHERE own.session_id = $1"
        );
        const SHARES: Sql = sql!(
            "SELECT principal_id, (SELECT kind FROM principals WHERE principal_id = shared.principal_id LIMIT 1),
                    (SELECT name FROM principals WHERE principal_id = shared.principal_id LIMIT 1) AS name, level
             FROM session_shares AS shared WHERE session_id = $1 AND principal_id <> project_id ORDER BY name"
        );
        let (core, session_id) = (&self.core, session.session_id);
        let state = core.db.by_key().optional(STATE, params![session_id]).await?;
        let (uses_personal_accounts, project) = state.ok_or_else(|| session_id.not_found())?;
        let shares = core.db.all(SHARES, params![session_id]).await?.into_iter();
        let shares = shares.map(|(principal_id, kind, name, level)| Share {
            principal: PrincipalInfo { principal_id, kind, name },
            level,
        });
        let shares = shares.collect();
        let mut writers = Vec::new();
        for person in core.participants(session_id).await?.into_iter().filter(|person| !person.is_owner) {
            let obstacle = core.lack_of(&person).await?;
            writers.push(SessionWriter { user_id: person.user_id, email: person.email, obstacle });
        }
        Ok(Sharing {
            project,
            shares,
            writers,
            uses_personal_accounts,
            may_write: core.check::<can::DriveSession>(caller, session_id.as_str()).await.is_ok(),
            may_use_sandbox: core.check::<can::UseSandbox>(caller, session_id.as_str()).await.is_ok(),
            may_manage: core.check::<can::ManageSession>(caller, session_id.as_str()).await.is_ok(),
        })
    }
}
