//! Links that let someone in: invitations, and password resets.

use crate::{
    AccountId, AccountRole, Anyone, Done, InvitationId, Plaintext, Timestamp, can,
    operation::{operation, types},
    users::{BrowserSession, Email},
};

/// The pages that the links lead to, each with `?token=`.
pub const INVITATION_PATH: &str = "/invitation";
pub const RESET_PATH: &str = "/reset-password";

operation! {
    /// Invite someone to an account as a member. They get a mail, or where the server sends none the reply has a link.
    InviteMember: POST "/v1/accounts/{accountId}/invitations",
    input: { account_id: AccountId, email: Email, role: AccountRole },
    output: NewInvitation,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "invitation.create",

    /// List the invitations that nobody has accepted yet, by address.
    ListInvitations: GET "/v1/accounts/{accountId}/invitations",
    input: {
        account_id: AccountId,
        /// A part of the address.
        search: Option<String>,
        /// 50 by default, 1000 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<String>,
    },
    output: InvitationList,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "invitation.list",

    /// Withdraw an invitation, so that its link no longer works.
    WithdrawInvitation: DELETE "/v1/accounts/{accountId}/invitations/{invitationId}",
    input: { account_id: AccountId, invitation_id: InvitationId },
    output: Done,
    requires: can::ManageMembers,
    credentials: NotSessions,
    audit: "invitation.withdraw",

    /// Show what an invitation's link offers.
    ReadInvitation: POST "/v1/invitations/read",
    input: { token: Plaintext },
    output: Offer,
    requires: Anyone,
    credentials: Direct,
    audit: "invitation.read",

    /// Accept an invitation as the person who is signed in, whose address it must have.
    AcceptInvitation: POST "/v1/invitations/accept",
    input: { token: Plaintext },
    output: Offer,
    requires: can::ManageSelf,
    credentials: Browser,
    audit: "invitation.accept",

    /// Accept an invitation as a newcomer, with a new password, and sign in.
    SignUp: POST "/v1/invitations/sign-up",
    input: { token: Plaintext, password: Plaintext },
    output: BrowserSession,
    requires: Anyone,
    credentials: Direct,
    audit: "invitation.sign_up",

    /// Mail a link that resets a forgotten password. The reply does not tell whether the address is known.
    RequestPasswordReset: POST "/v1/auth/password-reset",
    input: { email: Email },
    output: Done,
    requires: Anyone,
    credentials: Direct,
    audit: "password.request_reset",

    /// Choose a new password with a mailed link. It ends every browser session, and starts none.
    ResetPassword: POST "/v1/auth/password-reset/complete",
    input: { token: Plaintext, password: Plaintext },
    output: Done,
    requires: Anyone,
    credentials: Direct,
    audit: "password.reset",
}

types! {
    Invitation {
        invitation_id: InvitationId,
        email: String,
        role: AccountRole,
        /// The inviter's address.
        invited_by: String,
        is_mailed: bool,
        created_at: Timestamp,
        expires_at: Timestamp,
    }
    InvitationList { invitations: Vec<Invitation>, next_cursor: Option<String> }

    NewInvitation {
        invitation_id: InvitationId,
        email: String,
        role: AccountRole,
        expires_at: Timestamp,
        /// To pass on, if no mail was sent. It is shown this once.
        link: Option<Plaintext>,
    }

    Offer {
        account_id: AccountId,
        account_name: String,
        email: String,
        role: AccountRole,
        invited_by: String,
        /// Whether the address has a user already, who must sign in to accept.
        has_user: bool,
    }
}
