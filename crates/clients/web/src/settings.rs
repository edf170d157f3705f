//! What the pages under /settings share: the account that they are about, and lists that are searched and paged.

use std::time::Duration;

use beeuni_api::{AccountId, Timestamp, users::GetMe};

use crate::{Result, respond::redirect, visit::Visit};

/// How many rows a page of a list has.
pub const ROWS: Option<u32> = Some(50);

impl Visit {
    /// The one that the query names, or else the person's own.
    pub async fn account_id(&self) -> Result<AccountId> {
        match self.query.parse_filled("account_id")? {
            Some(account_id) => Ok(account_id),
            None => Ok(self.call(GetMe {}).await?.account_id),
        }
    }

    /// Goes to another page of the same account.
    pub async fn go_to_setting(&self, page: &str) -> Result {
        redirect(&format!("/settings/{page}?account_id={}", self.account_id().await?))
    }

    /// The word that follows /settings.
    pub fn setting(&self) -> Option<&str> {
        self.uri.path().strip_prefix("/settings/")?.split('/').next()
    }

    pub fn search(&self) -> Option<String> {
        self.query.filled("search").map(Into::into)
    }

    pub fn cursor(&self) -> Option<String> {
        self.query.all("cursor").next().map(Into::into)
    }

    /// A link to this same list, from `cursor` on.
    pub fn link_to_cursor(&self, cursor: &str) -> String {
        let kept = self.query.0.iter().filter(|(name, _)| name != "cursor");
        let mut query = form_urlencoded::Serializer::new(String::new());
        format!("?{}", query.extend_pairs(kept).append_pair("cursor", cursor).finish())
    }

    /// What the form's `team::expiry` says.
    pub fn expiry(&self) -> Result<Option<Timestamp>> {
        Ok(self.form.number::<u32>("hours")?.map(|hours| Timestamp::now() + Duration::from_hours(hours.into())))
    }
}
