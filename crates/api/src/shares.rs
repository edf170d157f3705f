//! Sharing a session with people, groups or its project.

use crate::{
    PrincipalInfo, SessionId, UserId, can,
    operation::{operation, types},
    words,
};

/// As a `with`, all who have a role on the session's project.
pub const WHOLE_PROJECT: &str = "project";

operation! {
    /// See whom a session is shared with, and who has written to it.
    GetSharing: GET "/v1/sessions/{sessionId}/shares",
    input: { session_id: SessionId },
    output: Sharing,
    requires: can::ReadSession,
    credentials: NotSessions,
    audit: "session.get_sharing",

    /// Share a session with a person, a group or the whole project, or change what they may do with it.
    ShareSession: POST "/v1/sessions/{sessionId}/shares",
    input: {
        session_id: SessionId,
        /// `project`, an email address, `group:<name>`, a service account, or an id.
        with: String,
        /// `read` by default.
        level: Option<ShareLevel>,
    },
    output: Sharing,
    requires: can::ManageSession,
    credentials: NotSessions,
    audit: "session.share",

    /// Stop sharing (unshare) a session with a person, a group or the whole project.
    UnshareSession: DELETE "/v1/sessions/{sessionId}/shares",
    input: { session_id: SessionId, with: String },
    output: Sharing,
    requires: can::ManageSession,
    credentials: NotSessions,
    audit: "session.unshare",

    /// Let a session go on without a writer who has lost the access that it needs. Their queued messages are dropped,
    /// and its sandbox is stopped.
    DismissWriter: DELETE "/v1/sessions/{sessionId}/writers",
    input: {
        session_id: SessionId,
        /// Their email address or user id.
        writer: String,
    },
    output: Sharing,
    requires: can::ManageSession,
    credentials: Human,
    audit: "session.dismiss_writer",
}

words! {
    ShareLevel {
        /// Its transcript, live too.
        Read = "read",
        /// Also send messages, interrupt, and use its sandbox.
        Write = "write",
    }
}

types! {
    Share { principal: PrincipalInfo, level: ShareLevel }

    SessionWriter {
        user_id: UserId,
        email: String,
        /// What they have lost, for want of which the session cannot run.
        obstacle: Option<String>,
    }

    Sharing {
        /// What all of the project may do.
        project: Option<ShareLevel>,
        shares: Vec<Share>,
        /// Those besides its owner who have written to it or its family. It can do no more than each of them.
        writers: Vec<SessionWriter>,
        /// False for good once a second person has written.
        uses_personal_accounts: bool,
        /// What the caller may do: send messages, reach the sandbox, and share, rename, stop or delete it.
        may_write: bool,
        may_use_sandbox: bool,
        may_manage: bool,
    }
}

impl Sharing {
    pub fn is_private(&self) -> bool {
        self.project.is_none() && self.shares.is_empty()
    }
}
