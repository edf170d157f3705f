//! A session's events, taken up again wherever a connection drops, so that none is lost or repeated.

use std::time::{Duration, Instant};

use beeuni_api::{
    Client, Events, Operation, Problem, SessionId,
    sessions::{FollowSession, SessionEvent},
};
use futures_util::{StreamExt, stream, stream::BoxStream};

use crate::http::is_passing;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(2);
/// How long a command that nobody may be watching waits for a server that has gone away.
pub const MAX_OFFLINE: Duration = Duration::from_secs(60);

/// The waits between tries, which grow.
#[derive(Default)]
pub struct Pauses(Duration);

impl Pauses {
    pub async fn wait(&mut self) {
        self.0 = (self.0 * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        tokio::time::sleep(self.0).await;
    }
}

/// Makes a call that changes nothing, and makes it again while the server is out of reach, for up to `patience`.
pub async fn read_patiently<O: Operation>(
    client: &Client,
    patience: Duration,
    input: impl Fn() -> O,
) -> Result<O::Output, Problem> {
    let (mut pauses, mut offline_since) = (Pauses::default(), None);
    loop {
        match client.call(input()).await {
            Err(problem)
                if is_passing(&problem) && offline_since.get_or_insert_with(Instant::now).elapsed() < patience => {}
            outcome => return outcome,
        }
        pauses.wait().await;
    }
}

pub enum News {
    Event(SessionEvent),
    /// A try failed, and another follows.
    Offline,
    /// Trying again would not help, as when the session is deleted.
    Ended(Problem),
}

struct Feed {
    client: Client,
    request: FollowSession,
    events: Option<Events<SessionEvent>>,
    /// Present after a try has failed.
    pauses: Option<Pauses>,
}

/// `after` is an event's id, or a transcript's `last_event_id`. After `Ended` it waits for ever.
pub fn follow(client: Client, session_id: SessionId, after: String) -> BoxStream<'static, News> {
    let feed = Feed { client, request: FollowSession { session_id, after: Some(after) }, events: None, pauses: None };
    let news = stream::unfold(Some(feed), async |feed| {
        let mut feed = feed?;
        Some(match feed.next().await {
            Ok(event) => (News::Event(event), Some(feed)),
            Err(problem) if is_passing(&problem) => (News::Offline, Some(feed)),
            Err(problem) => (News::Ended(problem), None),
        })
    });
    news.chain(stream::pending()).boxed()
}

impl Feed {
    async fn next(&mut self) -> Result<SessionEvent, Problem> {
        if let Some(pauses) = &mut self.pauses {
            pauses.wait().await;
        }
        self.pauses.get_or_insert_default();
        let mut events = match self.events.take() {
            Some(events) => events,
            None => self.client.call(self.request.clone()).await?,
        };
        let event =
            events.0.next().await.ok_or_else(|| Problem::unavailable("The server closed the connection."))??;
        self.request.after = event.id.or(self.request.after.take());
        (self.events, self.pauses) = (Some(events), None);
        Ok(event.data)
    }
}
