//! Links that let someone in: invitations, and password resets.

mod accepting;
pub(crate) mod addresses;
mod inviting;
mod resets;

use std::{sync::Arc, time::Duration};

use beeuni_api::{AccountId, UserId};
use beeuni_core::{Core, Result, Routes};
use beeuni_db::{Sql, Tx, params, sql};

use crate::{
    attempts::Attempts,
    mail::{MailSettings, Mailer},
};

pub struct Invitations {
    core: Arc<Core>,
    mailer: Option<Mailer>,
    /// By inviter, so that nobody makes the server a source of spam.
    mails: Attempts,
    /// By address.
    reset_requests: Attempts,
}

impl Invitations {
    pub fn mount(routes: &mut Routes, core: &Arc<Core>, settings: MailSettings) -> Result<()> {
        let service = Arc::new(Self {
            core: core.clone(),
            mailer: Mailer::new(settings)?,
            mails: Attempts::limited("invitations".into(), 100, Duration::from_hours(1)),
            reset_requests: Attempts::limited("requests for a link".into(), 10, Duration::from_mins(5)),
        });
        inviting::mount(routes, &service);
        accepting::mount(routes, core);
        resets::mount(routes, &service);
        Ok(())
    }
}

/// Those that someone who leaves an account has made, and any that would let them back in.
pub(crate) async fn withdraw_all_of(tx: &Tx, account_id: AccountId, user_id: UserId) -> Result<()> {
    const WITHDRAW: Sql = sql!(
        "DELETE FROM invitations
         WHERE account_id = $1 AND (invited_by = $2 OR email = (SELECT users.email FROM users WHERE user_id = $2))"
    );
    Ok(tx.execute(WITHDRAW, params![account_id, user_id]).await.map(drop)?)
}
