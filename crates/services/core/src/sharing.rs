//! Who may reach a session, and how those who have written to it limit it.

use beeuni_api::{Permission, Place, Problem, ProjectId, SessionId, UserId, grants::GrantKind, shares::ShareLevel};
use beeuni_db::{Query, Sql, Tx, params, sql};
use serde::Deserialize;

use crate::{Caller, Core, Result, grants::no_grant};

/// Each is looked at in every call that the session makes.
const MAX_WRITERS: u32 = 50;

/// A session, as it stands to one user.
#[derive(Clone, Deserialize)]
struct Target {
    project_id: ProjectId,
    owner_id: UserId,
    parent_id: Option<SessionId>,
    agents: Vec<String>,
    has_agent_grants: bool,
    level: Option<ShareLevel>,
}

/// A session's owner, or someone else who has written to its family.
#[derive(Clone, Deserialize)]
pub struct Participant {
    pub user_id: UserId,
    pub email: String,
    pub is_owner: bool,
    project_id: ProjectId,
    agents: Vec<String>,
    has_agent_grants: bool,
}

impl Core {
    /// The owner comes first.
    pub async fn participants(&self, session_id: SessionId) -> Result<Vec<Participant>> {
        const ALL: Sql = sql!(
            "SELECT user_id, email, user_id = owner_id AS is_owner, project_id, agents,
                    EXISTS (SELECT 1 FROM grants WHERE project_id = s.project_id AND kind = 'agent') AS has_agent_grants
             FROM sessions AS s CROSS JOIN users
             WHERE session_id = $1 AND user_id IN (
                 SELECT owner_id FROM sessions WHERE session_id = $1
                 UNION ALL SELECT user_id FROM sessions JOIN session_writers USING (root_id) WHERE session_id = $1)
             ORDER BY is_owner DESC, email"
        );
        Ok(self.db.recall(ALL, params![session_id]).await?)
    }

    /// What they have lost of all that it takes to start the session. It goes on from their name.
    pub async fn lack_of(&self, person: &Participant) -> Result<Option<String>> {
        let agents = if person.has_agent_grants { &person.agents[..] } else { &[] };
        self.lack(person.user_id, person.project_id, agents).await
    }

    async fn lack(&self, user_id: UserId, project_id: ProjectId, agents: &[String]) -> Result<Option<String>> {
        if !self.permissions_on(user_id, project_id).await?.contains(&Permission::StartSessions) {
            return Ok(Some("may not start sessions in this project".into()));
        }
        if agents.is_empty() {
            return Ok(None);
        }
        let withheld = self.withheld_from(user_id, None, project_id, GrantKind::Agent).await?;
        Ok(withheld.first_of(agents).map(|agent| format!("has no grant on the agent {agent}")))
    }

    /// Why a session may not run: it can do no more than each of its people could.
    pub async fn bar_on(&self, session_id: SessionId) -> Result<Option<String>> {
        self.first_bar(session_id, &self.participants(session_id).await?).await
    }

    async fn first_bar(&self, session_id: SessionId, people: &[Participant]) -> Result<Option<String>> {
        for person @ Participant { email, is_owner, .. } in people {
            let Some(lack) = self.lack_of(person).await? else { continue };
            return Ok(Some(match is_owner {
                true => format!(
                    "The session's owner has lost access, or its project was deleted: {email} {lack}. Once that is put \
                     right, send a message to go on."
                ),
                false => format!(
                    "A session can do no more than all who have written to it, and {email} {lack}. Its owner can go on \
                     without them: on its page, or with `beeuni sessions dismiss {session_id} --writer {email}`."
                ),
            }));
        }
        Ok(None)
    }

    /// Whether the session could still run, once this user had written to it.
    pub async fn could_write(&self, user_id: UserId, session_id: SessionId) -> Result<bool> {
        let Some(target) = self.target(session_id, user_id).await? else { return Ok(false) };
        let people = self.participants(session_id).await?;
        let has_room = people.len() <= MAX_WRITERS as usize || people.iter().any(|person| person.user_id == user_id);
        Ok(has_room && self.lack(user_id, target.project_id, &target.agents).await?.is_none())
    }

    async fn target(&self, session_id: SessionId, user_id: UserId) -> Result<Option<Target>> {
        const TARGET: Sql = sql!(
            "SELECT project_id, owner_id, parent_id, agents,
                    EXISTS (SELECT 1 FROM grants WHERE project_id = s.project_id AND kind = 'agent') AS has_agent_grants,
                    CASE WHEN owner_id <> $2
                         THEN (SELECT max(level) FROM session_audience WHERE session_id = $1 AND user_id = $2)
                    END AS level
             FROM sessions AS s WHERE session_id = $1"
        );
        Ok(self.db.recall(TARGET, params![session_id, user_id]).await?.pop())
    }

    /// Why a caller lacks a permission that their role has, on a project or on its session `target`.
    pub(crate) async fn sharing_obstacle(
        &self,
        caller: &Caller,
        permission: Permission,
        target: Option<SessionId>,
    ) -> Result<Option<String>> {
        if let Some(own) = caller.session_id
            && let Some(obstacle) = self.writers_obstacle(own, permission).await?
        {
            return Ok(Some(obstacle));
        }
        let Some(session_id) = target else { return Ok(None) };
        self.privacy_obstacle(caller, permission, session_id).await
    }

    /// Why a session's token lacks a permission on its project that the session's owner holds.
    async fn writers_obstacle(&self, own: SessionId, permission: Permission) -> Result<Option<String>> {
        let people = self.participants(own).await?;
        if matches!(&people[..], [owner] if !owner.has_agent_grants) {
            return Ok(None);
        }
        if let Some(bar) = self.first_bar(own, &people).await? {
            return Ok(Some(bar));
        }
        for Participant { user_id, email, project_id, .. } in people {
            if !self.permissions_on(user_id, project_id).await?.contains(&permission) {
                return Ok(Some(format!(
                    "A session can do no more than all who have written to it: {email} lacks it."
                )));
            }
        }
        Ok(None)
    }

    /// Why a caller whose role has a permission on sessions may not use it on this one.
    async fn privacy_obstacle(
        &self,
        caller: &Caller,
        permission: Permission,
        session_id: SessionId,
    ) -> Result<Option<String>> {
        let target = self.target(session_id, caller.user_id).await?.ok_or_else(|| session_id.not_found())?;
        let is_owner = target.owner_id == caller.user_id;
        let is_use = matches!(permission, Permission::DriveSession | Permission::UseSandbox);
        let is_reading = permission == Permission::ReadSession;
        let obstacle = match (caller.session_id, target.level) {
            (Some(own), _) if own != session_id && target.parent_id != Some(own) => {
                Some("A session reaches only itself and the sessions that it started.")
            }
            // Or a writer could have it delete itself.
            (Some(own), _) if own == session_id && !is_use && !is_reading => {
                (self.participants(own).await?.len() > 1).then_some("Others have written to it, so ask its owner.")
            }
            _ if is_owner => None,
            (_, None) => Some("A session is private to whoever started it. Ask them to share it, or start your own."),
            _ if is_reading => None,
            _ if !is_use => Some("Only a session's owner may do this. Ask them."),
            (_, Some(ShareLevel::Read)) => Some("It is shared with you to read. Ask its owner to let you write."),
            (_, Some(ShareLevel::Write)) => self
                .lack(caller.user_id, target.project_id, &[])
                .await?
                .map(|_| "Writing to a session also takes `sessions.start`. Ask a manager of the project."),
        };
        if obstacle.is_some() || !is_use || !target.has_agent_grants {
            return Ok(obstacle.map(Into::into));
        }
        Ok(self.withheld(caller, target.project_id, GrantKind::Agent).await?.first_of(&target.agents).map(no_grant))
    }

    /// For a call that may change something. Whoever changes a sandbox has the session's token to use.
    pub(crate) async fn count_as_writer(&self, caller: &Caller, permission: Permission, place: Place) -> Result<()> {
        let is_a_persons = permission == Permission::UseSandbox && caller.session_id.is_none();
        let (Some(session_id), user_id) = (place.session_id.filter(|_| is_a_persons), caller.user_id) else {
            return Ok(());
        };
        if self.participants(session_id).await?.iter().all(|person| person.user_id != user_id) {
            let tx = self.db.begin().await?;
            admit_writer(&tx, session_id, user_id).await?;
            tx.commit().await?;
        }
        Ok(())
    }
}

/// Counts someone other than its owner among a session's writers, and says whether they are new. What a session is told
/// can reach its whole family, so they count for all of it.
pub async fn admit_writer(tx: &Tx, session_id: SessionId, user_id: UserId) -> Result<bool> {
    const MARK: Sql = sql!(
        "UPDATE sessions SET has_second_writer = TRUE
         WHERE session_id = (SELECT root_id FROM sessions WHERE session_id = $1) RETURNING session_id"
    );
    const ADD: Sql = sql!("INSERT INTO session_writers (root_id, user_id) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    const COUNT: Sql = sql!("SELECT count(*) FROM session_writers WHERE root_id = $1");
    let root_id: SessionId = tx.optional(MARK, params![session_id]).await?.ok_or_else(|| session_id.not_found())?;
    let is_new = tx.execute(ADD, params![root_id, user_id]).await? > 0;
    if is_new && tx.one::<u32>(COUNT, params![root_id]).await? > MAX_WRITERS {
        let detail = format!("{MAX_WRITERS} people have written to this session, which is the limit. Start another.");
        return Err(Problem::conflict(detail).with_code("cap_reached").into());
    }
    Ok(is_new)
}
