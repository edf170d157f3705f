//! Which account, project and session a command is about. An id is taken as it is; only a name costs a call.

use std::{fmt::Display, str::FromStr};

use beeuni_api::{
    AccountId, ProjectId, SessionId,
    accounts::{Account, ListAccounts},
    excerpt,
    projects::{GetProject, ListProjects, ProjectSummary},
    sessions::GetSession,
    users::GetMe,
};

use crate::{
    context::Cli,
    failure::{Failure, Result, usage},
    saved::Choices,
};

/// What people can refer to by a name as well as by its id.
pub trait Named {
    type Id: FromStr + Display + PartialEq + Copy;
    const NOUN: &str;
    /// The command that lists them.
    const LISTING: &str;

    fn id(&self) -> Self::Id;
    fn name(&self) -> &str;
}

macro_rules! named {
    ($type:ty: $noun:literal, $id_field:ident: $id:ty, $name_field:ident, $listing:literal) => {
        impl $crate::scope::Named for $type {
            type Id = $id;
            const NOUN: &str = $noun;
            const LISTING: &str = $listing;

            fn id(&self) -> $id {
                self.$id_field
            }

            fn name(&self) -> &str {
                &self.$name_field
            }
        }
    };
}
pub(crate) use named;

named!(Account: "account", account_id: AccountId, name, "accounts ls");
named!(ProjectSummary: "project", project_id: ProjectId, name, "projects ls");

/// The one with this id or name. Letter case counts only where it tells two apart.
pub fn pick<T: Named>(wanted: &str, mut all: Vec<T>) -> Result<T> {
    let (id, name) = (wanted.parse().ok(), wanted.trim().to_lowercase());
    all.retain(|item| Some(item.id()) == id || item.name().to_lowercase() == name);
    if all.iter().any(|item| item.name() == wanted) {
        all.retain(|item| item.name() == wanted);
    }
    let (noun, wanted) = (T::NOUN, excerpt(wanted));
    if all.len() > 1 {
        let ids: Vec<_> = all.iter().map(|item| item.id().to_string()).collect();
        return Err(Failure::Failed(format!("Several {noun}s are named {wanted}. Give an id: {}.", ids.join(", "))));
    }
    all.pop()
        .ok_or_else(|| Failure::Failed(format!("There is no {noun} {wanted}. `beeuni {}` lists them.", T::LISTING)))
}

/// The id itself, or the id of what has that name in `listing`, which is only then fetched.
pub async fn id_of<T: Named>(wanted: &str, listing: impl Future<Output = Result<Vec<T>>>) -> Result<T::Id> {
    if let Ok(id) = wanted.parse() {
        return Ok(id);
    }
    Ok(pick(wanted, listing.await?)?.id())
}

impl Cli {
    pub fn choices(&self) -> Choices {
        self.machine.as_ref().map(|machine| machine.linked.unwrap_or(machine.choices)).unwrap_or_default()
    }

    pub async fn accounts(&self) -> Result<Vec<Account>> {
        Ok(self.call(ListAccounts {}).await?.accounts)
    }

    /// Those that the caller can open, in the account of `--account` if it is given.
    pub async fn projects(&self) -> Result<Vec<ProjectSummary>> {
        self.projects_in(self.flags.account.as_deref()).await
    }

    async fn projects_in(&self, account: Option<&str>) -> Result<Vec<ProjectSummary>> {
        let mut projects = self.call(ListProjects {}).await?.projects;
        if let Some(account) = account {
            let account_id = id_of(account, self.accounts()).await?;
            projects.retain(|project| project.account_id == account_id);
        }
        Ok(projects)
    }

    pub fn named_project(&self) -> Option<&str> {
        self.flags.project.as_deref().or(self.given_project.as_deref())
    }

    pub async fn project(&self) -> Result<ProjectId> {
        self.project_or(None).await
    }

    /// The project that an argument names, and otherwise the current one.
    pub async fn project_or(&self, argument: Option<String>) -> Result<ProjectId> {
        self.find_project(argument, self.flags.account.as_deref()).await
    }

    /// For a command in which `--account` means something else.
    pub async fn project_in_any_account(&self) -> Result<ProjectId> {
        self.find_project(None, None).await
    }

    async fn find_project(&self, argument: Option<String>, account: Option<&str>) -> Result<ProjectId> {
        if let Some(wanted) = argument.as_deref().or(self.named_project()) {
            return id_of(wanted, self.projects_in(account)).await;
        }
        if let Some(session_id) = self.current_session()? {
            return Ok(self.call(GetSession { session_id }).await?.project_id);
        }
        if let Some(chosen) = self.choices().project_id.filter(|_| account.is_none()) {
            return Ok(chosen);
        }
        let how = match self.machine {
            Some(_) => "Add `--project <name>`, or choose one with `beeuni projects use <name>`",
            None => "Pass `project_id`, or add `--project <name>`",
        };
        match &self.projects_in(account).await?[..] {
            [only] => Ok(only.project_id),
            [] => {
                Err(Failure::Failed("You have no project yet. Make one with `beeuni projects create <name>`.".into()))
            }
            all => Err(Failure::Usage(format!("You have {} projects. {how}.", all.len()))),
        }
    }

    pub async fn account(&self) -> Result<AccountId> {
        if let Some(wanted) = &self.flags.account {
            return id_of(wanted, self.accounts()).await;
        }
        if self.named_project().is_some() || self.given_session.is_some() {
            return Ok(self.call(GetProject { project_id: self.project().await? }).await?.account_id);
        }
        match self.choices().account_id {
            Some(chosen) => Ok(chosen),
            None => Ok(self.call(GetMe {}).await?.account_id),
        }
    }

    pub fn current_session(&self) -> Result<Option<SessionId>> {
        self.given_session.as_ref().map(|id| id.parse().map_err(usage)).transpose()
    }
}

#[derive(clap::Args, Default)]
pub struct WhichSession {
    /// The session's id [default: the current session]
    session: Option<SessionId>,
}

impl WhichSession {
    pub fn id(self, cli: &Cli) -> Result<SessionId> {
        let missing = || Failure::Usage("Name a session by its id. `beeuni sessions ls` lists them.".into());
        self.session.map_or_else(|| cli.current_session()?.ok_or_else(missing), Ok)
    }
}
