//! Decides which user the person whom a provider names is, and brings their groups in step.

use std::collections::BTreeMap;

use beeuni_api::{AccountId, AccountRole, GroupId, Place, Problem, UserId, sso::LINK_NEEDED, users::Email};
use beeuni_core::{Caller, Core, Result, audit::Writer};
use beeuni_db::{Query, Sql, Tx, params, sql};
use serde::Deserialize;

use super::{Provider, openid::Assertion};
use crate::{browser_sessions::KIND, membership};

pub(super) struct Admission<'a> {
    pub core: &'a Core,
    pub tx: &'a Tx,
    pub writer: &'a Writer,
    pub provider: &'a Provider,
    pub person: &'a Assertion,
}

/// The user who has the address that the provider gave.
#[derive(Deserialize)]
struct Namesake {
    user_id: UserId,
    provisioned_by: Option<AccountId>,
    made_at_sign_in: bool,
}

fn refusal(code: &str, detail: impl Into<String>) -> Problem {
    Problem::forbidden(detail).with_code(code)
}

fn unverified(email: &Email) -> Problem {
    refusal("email_unverified", format!("The provider has not verified {email}. Verify it there, or ask your admin."))
}

/// The same for someone unknown and for someone who is only in other accounts.
fn not_a_member(who: &str) -> Problem {
    refusal("not_a_member", format!("{who} is not a member of this account. Ask one of its admins to add you."))
}

impl Admission<'_> {
    /// `linker` is the user who has proved their own side with a password. Also gives what to tell the audit log.
    pub async fn admit(&self, linker: Option<UserId>) -> Result<(UserId, String)> {
        const LINKED: Sql = sql!("SELECT user_id FROM sso_links WHERE account_id = $1 AND subject = $2");
        let linked = self.tx.optional(LINKED, params![self.provider.account_id, self.person.subject]).await?;
        let (user_id, news) = match linked {
            Some(user_id) if linker.is_none_or(|linker| linker == user_id) => (user_id, None),
            Some(_) => {
                let detail =
                    "The provider has you signed in as another user of this server. Sign out there, and retry.";
                return Err(refusal("another_identity", detail).into());
            }
            None => self.link(linker).await.map(|(user_id, news)| (user_id, Some(news)))?,
        };
        let mut outcome = vec![self.identify_member(user_id).await?];
        outcome.extend(news.map(str::to_owned));
        outcome.extend(self.map_groups(user_id).await?);
        Ok((user_id, outcome.join(", ")))
    }

    /// Nobody comes back by signing in: whoever was removed stays so until an admin or the directory adds them.
    async fn identify_member(&self, user_id: UserId) -> Result<String> {
        const MEMBER: Sql =
            sql!("SELECT EXISTS (SELECT 1 FROM account_members WHERE account_id = $1 AND user_id = $2)");
        let account_id = self.provider.account_id;
        if !self.tx.one::<bool>(MEMBER, params![account_id, user_id]).await? {
            return Err(not_a_member(self.person.email.as_deref().unwrap_or("Your user")).into());
        }
        let caller = Caller::obtaining(self.tx, user_id, KIND, None).await?;
        self.writer.locate(Place { account_id: Some(account_id), ..Place::default() });
        self.writer.identify(caller.clone());
        Ok(caller.email.clone())
    }

    async fn link(&self, linker: Option<UserId>) -> Result<(UserId, &'static str)> {
        const NAMESAKE: Sql = sql!("SELECT user_id, provisioned_by, made_at_sign_in FROM users WHERE email = $1");
        const LINK: Sql =
            sql!("INSERT INTO sso_links (account_id, subject, user_id) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
        let email = self.person.email.as_ref().ok_or_else(|| {
            refusal("no_email", "The provider did not give your email address. An admin has it send the claim `email`.")
        })?;
        if self.person.is_verified == Some(false) {
            return Err(unverified(email).into());
        }
        let namesake: Option<Namesake> = self.tx.optional(NAMESAKE, params![email]).await?;
        if linker.is_some() && linker != namesake.as_ref().map(|user| user.user_id) {
            let detail = format!("The provider has you signed in as {email}. Sign in there with your address here.");
            return Err(refusal("another_identity", detail).into());
        }
        let (user_id, news) = match namesake {
            Some(user) => (self.recognise(user, email, linker.is_some()).await?, "newly linked"),
            None => (self.create(email).await?, "a new member"),
        };
        if self.tx.execute(LINK, params![self.provider.account_id, self.person.subject, user_id]).await? == 0 {
            return Err(refusal(
                "another_identity",
                format!(
                    "{email} is linked to someone else at the provider. An admin ends that with `beeuni sso unlink`."
                ),
            )
            .into());
        }
        Ok((user_id, news))
    }

    /// The provider's word is enough only for a user whom this same account made.
    async fn recognise(&self, user: Namesake, email: &Email, gave_password: bool) -> Result<UserId> {
        self.identify_member(user.user_id).await?;
        if gave_password {
            return Ok(user.user_id);
        }
        if user.provisioned_by != Some(self.provider.account_id) {
            let detail = format!("{email} already has a user here. Sign in with its password once, to link the two.");
            return Err(refusal(LINK_NEEDED, detail).into());
        }
        // A directory has vouched for the address of a user that it made.
        if user.made_at_sign_in && self.person.is_verified.is_none() {
            return Err(unverified(email).into());
        }
        Ok(user.user_id)
    }

    async fn create(&self, email: &Email) -> Result<UserId> {
        const MARK: Sql = sql!("UPDATE users SET made_at_sign_in = TRUE WHERE user_id = $1");
        let Provider { account_id, domains, .. } = self.provider;
        if !email.split_once('@').is_some_and(|(_, own)| domains.iter().any(|domain| domain == own)) {
            return Err(not_a_member(email).into());
        }
        if self.person.is_verified != Some(true) {
            return Err(unverified(email).into());
        }
        let user_id = membership::provision(self.core, self.tx, *account_id, email).await?;
        self.tx.execute(MARK, params![user_id]).await?;
        membership::join(self.core, self.tx, *account_id, user_id, AccountRole::Member).await?;
        Ok(user_id)
    }

    /// Touches only the groups that are mapped. Gives each change, in words.
    async fn map_groups(&self, user_id: UserId) -> Result<Vec<String>> {
        const MAPPED: Sql = sql!(
            "SELECT groups.group_id, groups.name,
                    EXISTS (SELECT 1 FROM group_members WHERE user_id = $2 AND group_id = groups.group_id) AS is_in,
                    mapping.provider_group
             FROM sso_group_mappings AS mapping JOIN groups ON groups.group_id = mapping.group_id
             WHERE mapping.account_id = $1"
        );
        let mappings: Vec<(GroupId, String, bool, String)> =
            self.tx.all(MAPPED, params![self.provider.account_id, user_id]).await?;
        let mut groups = BTreeMap::new();
        for (group_id, name, is_in, provider_group) in mappings {
            *groups.entry((name, group_id, is_in)).or_insert(false) |= self.person.groups.contains(&provider_group);
        }
        let mut changes = Vec::new();
        for ((name, group_id, is_in), belongs) in groups {
            if belongs && !is_in {
                membership::add_to_group(self.core, self.tx, group_id, user_id).await?;
                changes.push(format!("joined {name}"));
            } else if is_in && !belongs {
                membership::remove_from_group(self.core, self.tx, group_id, user_id).await?;
                changes.push(format!("left {name}"));
            }
        }
        Ok(changes)
    }
}
