//! Which accounts a credential reaches, given how its holder signed in.

use beeuni_api::{AccountId, Problem, sso::SSO_REQUIRED};

use crate::Caller;

impl Caller {
    /// The accounts that turn this credential away for want of single sign-on, with the name of each one's.
    pub fn sso_required(&self) -> impl Iterator<Item = (AccountId, &str)> {
        let accounts = self.requiring_sso.iter().flatten().filter(|_| self.sso_account_id.is_none());
        accounts.map(|(account_id, name)| (*account_id, name.as_str()))
    }

    /// Every list that spans accounts must ask this.
    pub fn reaches_account(&self, account_id: AccountId) -> bool {
        self.admit_to_account(Some(account_id)).is_ok()
    }

    pub fn admit_to_account(&self, account_id: Option<AccountId>) -> Result<(), Problem> {
        let Some(account_id) = account_id else { return Ok(()) };
        if self.sso_account_id.is_some_and(|own| own != account_id) {
            return Err(Problem::forbidden(
                "Single sign-on reaches only the account whose provider it came through. Sign out, and in another way.",
            ));
        }
        if self.only_account_id.is_some_and(|only| only != account_id) {
            return Err(Problem::forbidden("This app reaches only the account that registered it. Use another app."));
        }
        match self.sso_required().find(|(requiring, _)| *requiring == account_id) {
            Some((_, name)) => Err(Problem::forbidden(format!(
                "This account requires single sign-on. Sign in at `/sso/{name}` on this server. Then run \
                 `beeuni login`, connect the app or make the token again."
            ))
            .with_code(SSO_REQUIRED)),
            None => Ok(()),
        }
    }
}
