use beeuni_api::{
    AccountRole, InvitationId,
    invitations::{Invitation, InviteMember, ListInvitations, WithdrawInvitation},
    users::Email,
};

use super::prelude::*;

commands! {
    /// Invite someone to the account. They get a mail; where the server sends none, this prints a link to pass on
    Invite: "members invite" => invite,
    args: {
        /// The address that they will sign in with
        email: Email,
        /// member, admin or owner
        #[arg(long, default_value = "member")]
        role: AccountRole,
    },
    examples: ["members invite noor@example.com --role admin"],

    /// List the invitations that nobody has accepted yet
    Invites: "members invites" => list,
    args: {
        /// Only addresses that hold this
        #[arg(long)]
        search: Option<String>,
        /// How many: 50 by default, 1000 at most
        #[arg(long)]
        limit: Option<u32>,
        /// Where the page before ended
        #[arg(long)]
        cursor: Option<String>,
    },
    examples: ["members invites"],

    /// Withdraw an invitation
    Uninvite: "members uninvite" => withdraw,
    args: {
        /// Its address or id
        invitation: String,
    },
    examples: ["members uninvite noor@example.com"],
}

named!(Invitation: "invitation", invitation_id: InvitationId, email, "members invites");

rows! {
    Invitation: |invitation| {
        "ID" => invitation.invitation_id,
        "Email" => invitation.email,
        "Role" => invitation.role,
        "Invited by" => invitation.invited_by,
        "Expires" => time(invitation.expires_at),
    }
}

async fn invite(cli: &Cli, Invite { email, role }: Invite) -> Result {
    cli.show(InviteMember { account_id: cli.account().await?, email, role }, |new| {
        let (email, expiry) = (new.email, time(new.expires_at).unwrap_or_default());
        match new.link {
            Some(link) => text(link.expose()).note(format!("Give {email} this link. It works once, until {expiry}.")),
            None => note(format!("Mailed {email} a link. It works once, until {expiry}.")),
        }
    })
    .await
}

async fn list(cli: &Cli, Invites { search, limit, cursor }: Invites) -> Result {
    let input = ListInvitations { account_id: cli.account().await?, search, limit, cursor };
    let if_empty = "No invitations. Make one with `beeuni members invite <email>`.";
    cli.show(input, |page| table(&page.invitations, if_empty).paged(page.next_cursor)).await
}

async fn withdraw(cli: &Cli, Uninvite { invitation }: Uninvite) -> Result {
    let account_id = cli.account().await?;
    let matching = ListInvitations { account_id, search: Some(invitation.clone()), limit: Some(1000), cursor: None };
    let invitation_id = id_of(&invitation, async { Ok(cli.call(matching).await?.invitations) }).await?;
    cli.show(WithdrawInvitation { account_id, invitation_id }, |_| note("Its link no longer works.")).await
}
