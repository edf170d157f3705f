//! Sessions: a conversation with an agent, a sandbox, and a branch.

use http::HeaderName;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ApprovalId, Done, Events, Name, ProjectId, SessionId, Timestamp, UserId, can,
    operation::{operation, types},
    words,
};

/// Makes a repeated `StartSession` or `SendMessage` take effect once.
pub const IDEMPOTENCY_KEY: HeaderName = HeaderName::from_static("idempotency-key");
/// Resumes `FollowSession`.
pub const LAST_EVENT_ID: HeaderName = HeaderName::from_static("last-event-id");

/// The longest that `ReadTranscript` waits.
pub const MAX_WAIT_SECONDS: u32 = 45;

/// The one branch that a session may push to.
pub fn branch_name(session_id: SessionId) -> String {
    format!("{BRANCH_FOLDER}/{session_id}")
}

/// Every session's branch lies under it.
pub const BRANCH_FOLDER: &str = "sessions";

operation! {
    /// Start a new agent session in a project, with its own sandbox and branch. It does not wait for the turn. A
    /// request repeated with the same `Idempotency-Key` header returns the first one's session.
    StartSession: POST "/v1/projects/{projectId}/sessions",
    input: {
        project_id: ProjectId,
        /// The first message. Without one, no turn runs.
        prompt: Option<String>,
        /// The title. By default, the start of the first message.
        name: Option<Name>,
        /// An agent of beeuni.yaml. By default, its `default_agent`.
        agent: Option<String>,
        /// `<provider>/<model>`. By default, the agent's, the project's or the account's.
        model: Option<String>,
        /// With `false` the prompt is only recorded, for a client that drives the sandbox itself.
        run_agent: Option<bool>,
    },
    output: Session,
    requires: can::StartSessions,
    credentials: Any,
    audit: "session.create",

    /// List or search the caller's sessions in a project, and those shared with them, newest first.
    ListSessions: GET "/v1/projects/{projectId}/sessions",
    input: {
        project_id: ProjectId,
        /// Only those that have each of these words, in any letter case, in the title or in the first 2,000
        /// characters of a message that was sent to them. Up to 200 characters.
        query: Option<String>,
        /// With `true`, only the caller's own. With `false`, only those that others have shared.
        mine: Option<bool>,
        /// With `true`, those of the caller's own that were deleted and can still be restored.
        deleted: Option<bool>,
        /// 20 by default, 200 at most.
        limit: Option<u32>,
        /// The `next_cursor` of the page before.
        cursor: Option<SessionId>,
    },
    output: SessionPage,
    requires: can::ReadProject,
    credentials: Any,
    audit: "session.list",

    /// Get a session's title, status, agent and branch.
    GetSession: GET "/v1/sessions/{sessionId}",
    input: { session_id: SessionId },
    output: Session,
    requires: can::ReadSession,
    credentials: Any,
    audit: "session.get",

    /// Read a session's transcript: its status and newest messages, with each tool call's input and output.
    ReadTranscript: GET "/v1/sessions/{sessionId}/messages",
    input: {
        session_id: SessionId,
        /// 10 by default, 100 at most. Fewer come if they would be over 2 MB.
        limit: Option<u32>,
        /// Only messages older than the one with this `message_id`.
        before: Option<i64>,
        /// First waits up to this long, 45 at most, until no turn is left to run or a person is needed.
        wait_seconds: Option<u32>,
        /// Shortens each tool output, and each text in a tool input, to about this many bytes. 16,000 by default.
        max_tool_bytes: Option<u32>,
    },
    output: Transcript,
    requires: can::ReadSession,
    credentials: Any,
    audit: "session.read",

    /// Follow a session's live events: messages, text as it is written, tool results and state. The header
    /// `Last-Event-ID` resumes the stream, and comes before `after`.
    FollowSession: GET "/v1/sessions/{sessionId}/events",
    input: {
        session_id: SessionId,
        /// An event's id, or a transcript's `last_event_id`. `0` replays all. By default, the stream starts now.
        after: Option<String>,
    },
    output: Events<SessionEvent>,
    requires: can::ReadSession,
    credentials: Any,
    audit: "session.follow",

    /// Send a message to a session's agent, or answer its question. It is queued, and a stopped session starts. A
    /// request repeated with the same `Idempotency-Key` header is queued once.
    SendMessage: POST "/v1/sessions/{sessionId}/messages",
    input: { session_id: SessionId, text: String },
    output: MessageSent,
    requires: can::DriveSession,
    credentials: Any,
    audit: "session.message",

    /// Answer an agent's question only if it still waits. `question` is its text, so that a late answer cannot go to
    /// the next one.
    AnswerQuestion: POST "/v1/sessions/{sessionId}/answer",
    input: { session_id: SessionId, question: String, text: String },
    output: MessageSent,
    requires: can::DriveSession,
    credentials: Any,
    audit: "session.answer",

    /// Interrupt (cancel) the turn that is running. Messages queued behind it still run.
    InterruptSession: POST "/v1/sessions/{sessionId}/interrupt",
    input: { session_id: SessionId },
    output: Session,
    requires: can::DriveSession,
    credentials: Any,
    audit: "session.interrupt",

    /// Wake a stopped session: start its sandbox, and go on with its queue.
    WakeSession: POST "/v1/sessions/{sessionId}/start",
    input: { session_id: SessionId },
    output: Session,
    requires: can::ManageSession,
    credentials: Any,
    audit: "session.start",

    /// Stop a session: end its turn and its commands. Its disk, branch, transcript and queue are kept.
    StopSession: POST "/v1/sessions/{sessionId}/stop",
    input: { session_id: SessionId },
    output: Session,
    requires: can::ManageSession,
    credentials: Any,
    audit: "session.stop",

    /// Fork (copy, branch off) a session: start a new one with its disk and conversation as they are now, on a branch
    /// of its own. Running programs and queued messages stay with the original.
    ForkSession: POST "/v1/sessions/{sessionId}/fork",
    input: {
        session_id: SessionId,
        /// The title. By default, the original's and "(fork)".
        name: Option<Name>,
    },
    output: Session,
    requires: can::UseSandbox,
    credentials: Any,
    audit: "session.fork",

    /// Rename a session, which changes its title.
    RenameSession: PATCH "/v1/sessions/{sessionId}",
    input: { session_id: SessionId, name: Name },
    output: Session,
    requires: can::ManageSession,
    credentials: Any,
    audit: "session.rename",

    /// Delete (remove) a session. It stops, and can be restored for 30 days.
    DeleteSession: DELETE "/v1/sessions/{sessionId}",
    input: { session_id: SessionId },
    output: Done,
    requires: can::ManageSession,
    credentials: Any,
    audit: "session.delete",

    /// Restore a deleted session, with its disk and transcript.
    RestoreSession: POST "/v1/sessions/{sessionId}/restore",
    input: { session_id: SessionId },
    output: Session,
    requires: can::RestoreSession,
    credentials: Any,
    audit: "session.restore",
}

words! {
    SessionStatus {
        Running = "running",
        /// Any use starts it again.
        Stopped = "stopped",
        /// Its sandbox could not start, and `last_turn_error` says why. Any use tries again.
        Failed = "failed",
    }
}

words! {
    TurnState {
        /// No turn is left to run, or the agent waits for a person.
        Idle = "idle",
        /// A turn waits for the sandbox.
        Booting = "booting",
        Running = "running",
        /// A turn waits for the server to have room.
        Queued = "queued",
    }
}

words! {
    Role {
        User = "user",
        Assistant = "assistant",
        /// A note by Beeuni, such as that a turn failed or that the conversation was compacted.
        System = "system",
    }
}

words! {
    WaitKind { Question = "question", Approval = "approval" }
}

types! {
    Session {
        session_id: SessionId,
        project_id: ProjectId,
        title: String,
        status: SessionStatus,
        turn: TurnState,
        agent: String,
        /// The session's own choice, if it made one.
        model: Option<String>,
        /// The owner's email address.
        owner: String,
        owner_id: UserId,
        /// The session that started this one.
        parent_id: Option<SessionId>,
        branch: String,
        /// The commit that the branch was cut from.
        base_commit: String,
        /// Its page in the web app.
        url: String,
        last_turn_error: Option<String>,
        waiting_for: Vec<Waiting>,
        created_at: Timestamp,
        updated_at: Timestamp,
        deleted_at: Option<Timestamp>,
    }
    SessionPage { sessions: Vec<Session>, next_cursor: Option<SessionId> }

    /// Something that only a person can settle. `SendMessage` answers a question, and a person answers an approval
    /// at its `url`.
    Waiting {
        kind: WaitKind,
        #[serde(skip_serializing_if = "Option::is_none")]
        approval_id: Option<ApprovalId>,
        text: String,
        /// Answers that the agent suggests.
        options: Vec<String>,
        url: String,
    }

    ToolCall {
        tool_call_id: String,
        name: String,
        input: serde_json::Value,
        /// Absent while it runs.
        output: Option<String>,
        is_error: bool,
    }

    Message {
        /// Rises within a session.
        message_id: i64,
        role: Role,
        /// The email address of the person who sent it, if one did.
        #[serde(skip_serializing_if = "Option::is_none")]
        author: Option<String>,
        text: String,
        tool_calls: Vec<ToolCall>,
        created_at: Timestamp,
    }

    /// A message that joins the transcript when its turn begins. A long one is shortened here.
    QueuedMessage {
        #[serde(skip_serializing_if = "Option::is_none")]
        author: Option<String>,
        text: String,
        created_at: Timestamp,
    }

    Transcript {
        title: String,
        status: SessionStatus,
        turn: TurnState,
        /// Oldest first.
        messages: Vec<Message>,
        /// How many come before these. `before` reads them.
        omitted_older: u64,
        queued: Vec<QueuedMessage>,
        last_turn_error: Option<String>,
        waiting_for: Vec<Waiting>,
        /// Where `FollowSession` goes on from.
        last_event_id: String,
    }

    MessageSent { queued: bool }

    SessionState {
        status: SessionStatus,
        turn: TurnState,
        /// How many messages wait behind the turn.
        queued: u32,
        last_turn_error: Option<String>,
        waiting_for: Vec<Waiting>,
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SessionEvent {
    /// A whole message, whose tool calls have no output yet. It replaces the text that was streamed before it.
    Message(Message),
    ToolResult {
        tool_call_id: String,
        output: String,
        is_error: bool,
    },
    /// More of the message that the agent is writing.
    TextDelta {
        text: String,
    },
    /// The text streamed since the last message is void, as when a model call is tried again.
    TextReset,
    /// Comes once the stream has caught up, and at each change. All events that led to it have come before it.
    State(SessionState),
}
