//! Which account a call is made with.

use beeuni_api::{Problem, connectors::Owner, excerpt};
use beeuni_core::{Caller, Result};

use super::{Account, binding::takes_no_credential};
use crate::{Connectors, synced::Synced};

impl Connectors {
    /// The one that is `named`, or else the person's own before the project's. `None` where the call needs none.
    ///
    /// One that cannot be used is an error, and never a reason to act as somebody else.
    pub(crate) async fn choose_account(
        &self,
        synced: &Synced,
        caller: &Caller,
        named: Option<&str>,
    ) -> Result<Option<Account>> {
        if takes_no_credential(synced) {
            return Ok(None);
        }
        let mut accounts = self.offered(synced, caller).await?;
        let has_any = !accounts.is_empty();
        accounts.retain(|account| !account.is_withheld);
        if accounts.is_empty() && synced.needs_credential() {
            let slug = synced.slug();
            let hint = if has_any { " The project's takes a grant, which a manager can assign." } else { "" };
            return Err(not_connected(&format!("{slug} has no account that you can use.{hint}"), slug, None).into());
        }
        let chosen = match (named.map(str::trim).filter(|name| !name.is_empty()), accounts.first()) {
            (Some(name), _) => find(synced, &accounts, name)?,
            (None, Some(first)) => usual(synced, &accounts, first.owner())?,
            (None, None) => return Ok(None),
        };
        match chosen.problem(synced) {
            Some(problem) => Err(chosen.unusable(synced.slug(), &problem).into()),
            None => Ok(Some(chosen.clone())),
        }
    }
}

impl Account {
    pub(super) fn unusable(&self, slug: &str, problem: &str) -> Problem {
        let (label, owner) = (excerpt(&self.label), self.owner());
        let cause = format!("The account {label} (owner: {owner}) of {slug} must be connected again. {problem}");
        not_connected(&cause, slug, Some(self))
    }
}

/// A link with another label or owner would add an account beside the one that has failed, which would stay in use.
pub(crate) fn how_to_connect(slug: &str, replaced: Option<&Account>) -> String {
    let link = format!("the link from `connect_connector` or `beeuni connectors connect {slug}`");
    match replaced.map(|account| (account.owner(), excerpt(&account.label))) {
        None => format!("Give a person {link}."),
        Some((Owner::Me, label)) => format!("To replace it, give its owner {link}, with the label {label}."),
        Some((Owner::Project, label)) => {
            format!("To replace it, a manager opens {link}, with the label {label} and the owner `project`.")
        }
    }
}

fn not_connected(cause: &str, slug: &str, replaced: Option<&Account>) -> Problem {
    let next_step = how_to_connect(slug, replaced);
    Problem::conflict(format!("Nothing was done. {cause} {next_step}")).with_code("not_connected")
}

fn labels<'a>(accounts: impl IntoIterator<Item = &'a Account>) -> String {
    accounts.into_iter().map(|account| excerpt(&account.label)).collect::<Vec<_>>().join(", ")
}

/// By id or label. Where the person and the project use one label, it is the person's.
pub(super) fn find<'a>(synced: &Synced, accounts: &'a [Account], name: &str) -> Result<&'a Account, Problem> {
    let by_id = accounts.iter().find(|account| account.id.as_str() == name);
    by_id.or_else(|| accounts.iter().find(|account| account.has_label(name))).ok_or_else(|| {
        let others = match accounts {
            [] => "It has none yet: connect one with `connect_connector`.".into(),
            _ => format!("Name one of: {}.", labels(accounts)),
        };
        Problem::not_found(format!("{} has no account {} that you can use. {others}", synced.slug(), excerpt(name)))
    })
}

/// The owner's only account, or their default.
fn usual<'a>(synced: &Synced, accounts: &'a [Account], owner: Owner) -> Result<&'a Account, Problem> {
    let owned: Vec<_> = accounts.iter().filter(|account| account.owner() == owner).collect();
    owned.iter().copied().find(|account| account.is_default || owned.len() == 1).ok_or_else(|| {
        let slug = synced.slug();
        let detail = format!(
            "{slug} has several accounts and no default, so `account` is required. Name one of: {}. \
             `beeuni connectors accounts {slug} --default <label>` sets a default.",
            labels(accounts)
        );
        Problem::invalid_input(detail).with_code("account_required")
    })
}
