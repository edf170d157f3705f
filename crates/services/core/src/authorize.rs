//! Decides whether a caller holds a permission, and makes the proof that services demand.

use std::{ops::Deref, sync::Arc};

use beeuni_api::{
    AccountId, ApprovalId, CredentialKind, Credentials, Holders, McpTool, Permission, Permit, Place, Problem,
    ProjectId, ProjectRole, Request, Scope, SessionId, Timestamp, UserId,
};
use beeuni_db::{Sql, params, sql};
use serde::Deserialize;

use crate::{Caller, Channel, Core, Error, Result, audit::Writer};

const PROJECT_TOKEN_LIMIT: &str =
    "A project CLI token reaches one project, and no credentials. Use the web app, or a personal access token.";

/// Shows that the caller holds `P`, and gives the ids of where they hold it. Only a check makes one.
pub struct Allowed<P: Permit> {
    caller: Arc<Caller>,
    place: Place,
    scope: P::Scope,
}

impl<P: Permit> Allowed<P> {
    pub(crate) fn after_check(caller: Arc<Caller>, place: Place) -> Result<Self> {
        let scope = P::Scope::at(place).ok_or_else(|| Error::internal("a check did not find its scope"))?;
        Ok(Self { caller, place, scope })
    }

    pub fn caller(&self) -> &Arc<Caller> {
        &self.caller
    }
}

impl<P: Permit> Deref for Allowed<P> {
    type Target = P::Scope;

    fn deref(&self) -> &P::Scope {
        &self.scope
    }
}

impl Caller {
    fn is_project_token(&self) -> bool {
        self.kind == CredentialKind::PersonalAccessToken && !self.reaches(None)
    }

    /// What a person's role on a project comes to through this credential.
    pub fn effective_role(&self, role: ProjectRole) -> ProjectRole {
        match self.session_id {
            _ if self.read_only => ProjectRole::Viewer,
            Some(_) => role.min(ProjectRole::Member),
            None => role,
        }
    }

    /// Whether this credential keeps a permission that its user holds on a project.
    pub fn keeps(&self, permission: Permission) -> bool {
        let is_a_managers = permission.least_project_role() == Some(ProjectRole::Manager);
        (!self.read_only || permission.only_reads()) && (self.session_id.is_none() || !is_a_managers)
    }
}

/// Where a call points, and how the caller stands there.
#[derive(Clone, Default, Deserialize)]
pub(crate) struct Standing {
    account_id: Option<AccountId>,
    project_id: Option<ProjectId>,
    session_id: Option<SessionId>,
    /// Whether one of their roles there has the permission.
    is_held: bool,
    manages_approvals: Option<bool>,
    owner_id: Option<UserId>,
    /// What stands in the way although a role has the permission.
    sharing_obstacle: Option<String>,
    project_deleted_at: Option<Timestamp>,
    session_deleted_at: Option<Timestamp>,
}

impl Core {
    /// Checks a further permission inside a handler. `target` is the id of the account, project or session.
    pub async fn check<P: Permit>(&self, caller: &Arc<Caller>, target: &str) -> Result<Allowed<P>> {
        let standing = self.standing(caller, P::NEEDED, target).await?;
        standing.permits(caller, P::NEEDED)?;
        Allowed::after_check(caller.clone(), standing.place())
    }

    /// Takes the pipeline's steps for a raw operation that has found its caller by itself.
    pub(crate) async fn admit_to<P: Permit>(
        &self,
        caller: Arc<Caller>,
        target: &str,
        writer: &Writer,
    ) -> Result<Allowed<P>> {
        self.audit.has_room()?;
        writer.identify(caller.clone());
        self.expire_roles_if_due().await?;
        let standing = self.standing(&caller, P::NEEDED, target).await?;
        writer.locate(standing.place());
        standing.permits(&caller, P::NEEDED)?;
        self.count_as_writer(&caller, P::NEEDED, standing.place()).await?;
        Allowed::after_check(caller, standing.place())
    }

    /// For a stream or a long wait: fails once the credential or the permission behind a proof is gone.
    pub async fn recheck<P: Permit>(&self, proof: &Allowed<P>) -> Result<()> {
        self.recheck_at(&proof.caller, proof.place, P::NEEDED).await
    }

    pub(crate) async fn recheck_at(&self, caller: &Caller, place: Place, permission: Permission) -> Result<()> {
        // Read again, since an account may have come to require single sign-on.
        let ended = || Problem::invalid_token("This token has expired or been revoked. Sign in again.");
        let caller = &self.holder_of(caller.credential_id.ok_or_else(ended)?).await?.ok_or_else(ended)?;
        let target =
            place.session_or_project().or(place.account_id.as_ref().map(AccountId::as_str)).unwrap_or_default();
        Ok(self.standing(caller, permission, target).await?.permits(caller, permission)?)
    }

    pub(crate) async fn standing(&self, caller: &Caller, permission: Permission, target: &str) -> Result<Standing> {
        const ACCOUNT: Sql = sql!(
            "SELECT account_id,
                    EXISTS (SELECT 1 FROM account_permissions
                            WHERE account_id = $1 AND user_id = $2 AND permission = $3) AS is_held
             FROM accounts WHERE account_id = $1"
        );
        const PROJECT: Sql = sql!(
            "SELECT account_id, project_id, deleted_at AS project_deleted_at,
                    EXISTS (SELECT 1 FROM project_permissions
                            WHERE project_id = $1 AND user_id = $2 AND permission = $3) AS is_held
             FROM projects WHERE project_id = $1"
        );
        const SESSION: Sql = sql!(
            "SELECT p.account_id, p.project_id, s.session_id,
                    p.deleted_at AS project_deleted_at, s.deleted_at AS session_deleted_at,
                    EXISTS (SELECT 1 FROM project_permissions
                            WHERE project_id = s.project_id AND user_id = $2 AND permission = $3) AS is_held
             FROM sessions AS s JOIN projects AS p ON p.project_id = s.project_id WHERE s.session_id = $1"
        );
        const APPROVAL: Sql = sql!(
            "SELECT p.account_id, p.project_id, a.session_id, a.user_id AS owner_id, p.deleted_at AS project_deleted_at,
                    EXISTS (SELECT 1 FROM project_permissions
                            WHERE project_id = a.project_id AND user_id = $2 AND permission = $3) AS is_held,
                    EXISTS (SELECT 1 FROM project_permissions WHERE project_id = a.project_id AND user_id = $2
                            AND permission = 'approvals.manage') AS manages_approvals
             FROM approvals AS a JOIN projects AS p ON p.project_id = a.project_id WHERE a.approval_id = $1"
        );
        let (statement, absent) = match permission.holders() {
            Holders::Everyone | Holders::Operators => return Ok(Standing::default()),
            Holders::Account(_) => (ACCOUNT, target.parse::<AccountId>()?.not_found()),
            Holders::Project(_) => (PROJECT, target.parse::<ProjectId>()?.not_found()),
            Holders::Session(_) => (SESSION, target.parse::<SessionId>()?.not_found()),
            Holders::Approval(_) => (APPROVAL, target.parse::<ApprovalId>()?.not_found()),
        };
        let found = self.db.recall(statement, params![target, caller.user_id, permission]).await?.pop();
        let mut standing: Standing = found.ok_or(absent)?;
        let session_id = standing.session_id.filter(|_| matches!(permission.holders(), Holders::Session(_)));
        if standing.is_held && (session_id.is_some() || caller.session_id.is_some()) {
            standing.sharing_obstacle = Box::pin(self.sharing_obstacle(caller, permission, session_id)).await?;
        }
        Ok(standing)
    }
}

impl Standing {
    pub(crate) fn place(&self) -> Place {
        Place { account_id: self.account_id, project_id: self.project_id, session_id: self.session_id }
    }

    pub(crate) fn permits(&self, caller: &Caller, permission: Permission) -> Result<(), Problem> {
        caller.admit_to_account(self.account_id)?;
        if let Some(reason) = self.obstacle(caller, permission) {
            return Err(Problem::forbidden(format!("This needs the permission `{permission}`. {reason}")));
        }
        let deleted = |noun: &str, id: &str| {
            let detail = format!("This {noun} was deleted. `beeuni {noun}s restore {id}` brings it back.");
            Err(Problem::not_found(detail).with_code("deleted"))
        };
        match (self.project_deleted_at.and(self.project_id), self.session_deleted_at.and(self.session_id)) {
            (Some(id), _) if permission != Permission::RestoreProject => deleted("project", id.as_str()),
            (_, Some(id)) if permission != Permission::RestoreSession => deleted("session", id.as_str()),
            _ => Ok(()),
        }
    }

    fn obstacle(&self, caller: &Caller, permission: Permission) -> Option<String> {
        let holders = permission.holders();
        if caller.read_only && !permission.only_reads() {
            return Some("This app was approved as read-only. Connect it again with full access.".into());
        }
        if permission == Permission::ManageSelf && caller.is_project_token() {
            return Some(PROJECT_TOKEN_LIMIT.into());
        }
        if holders != Holders::Everyone && !caller.reaches(self.project_id) {
            return Some(match caller.session_id {
                Some(_) => "A session reaches only its own project.".into(),
                None if caller.is_project_token() => PROJECT_TOKEN_LIMIT.into(),
                None => "This app was approved for chosen projects only. Connect it again with more access.".into(),
            });
        }
        match holders {
            Holders::Everyone => None,
            Holders::Operators => (!caller.is_operator).then(|| "Ask this server's operator.".into()),
            Holders::Account(least) => {
                (!self.is_held).then(|| format!("Ask an owner of the account for the role `{least}` on it."))
            }
            Holders::Project(least) | Holders::Session(least) => self.role_obstacle(caller, least),
            Holders::Approval(least) => self.role_obstacle(caller, least).or_else(|| self.approval_obstacle(caller)),
        }
    }

    fn role_obstacle(&self, caller: &Caller, least: ProjectRole) -> Option<String> {
        if !self.is_held {
            return Some(format!("Ask a manager of the project for the role `{least}` on it."));
        }
        (caller.effective_role(least) < least)
            .then(|| "A session has at most a member's access. Ask a person.".into())
            .or_else(|| self.sharing_obstacle.clone())
    }

    fn approval_obstacle(&self, caller: &Caller) -> Option<String> {
        if caller.session_id.is_some() {
            return (caller.session_id != self.session_id).then(|| "A session sees only its own approvals.".into());
        }
        let is_theirs = self.owner_id == Some(caller.user_id) || self.manages_approvals == Some(true);
        (!is_theirs).then(|| "An approval is for the person whose call it holds, and the project's managers.".into())
    }
}

pub(crate) fn admit_credential(allowed: Credentials, caller: &Caller, request: &Request) -> Result<(), Problem> {
    use CredentialKind::{BrowserSession, PersonalAccessToken, SessionToken};
    let refuse = |detail: String| Err(Problem::forbidden(detail).with_code("credential_not_allowed"));
    if allowed == Credentials::Human && (caller.is_model_made || request.extensions().get::<McpTool>().is_some()) {
        let next_step = "Ask a person to do it in the web app, or in a terminal of their own.";
        return refuse(format!(
            "No call through MCP may do this, whatever its token, nor may a token that was made there. {next_step}"
        ));
    }
    if allowed == Credentials::Person && caller.is_project_token() {
        return refuse(PROJECT_TOKEN_LIMIT.into());
    }
    let channel = Channel::of(request);
    let (is_admitted, next_step) = match allowed {
        Credentials::None | Credentials::Direct | Credentials::Any => return Ok(()),
        Credentials::NotSessions => (caller.kind != SessionToken, "Ask a person to do it."),
        Credentials::Person | Credentials::Human => (
            matches!(caller.kind, BrowserSession | PersonalAccessToken),
            "A person does it in the web app, or with a personal access token.",
        ),
        Credentials::Browser => (caller.kind == BrowserSession, "A person does it in the web app."),
        Credentials::Agent => (matches!(channel, Channel::Agent(_)), "It is for the built-in agent: start a session."),
    };
    if is_admitted {
        return Ok(());
    }
    refuse(format!("A credential of the kind `{}` may not do this. {next_step}", caller.kind))
}
