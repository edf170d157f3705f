//! Talking to one session: its live conversation, what is typed and sent, and the keys that `chat` and the full screen
//! share.

mod footer;

use std::time::{Duration, Instant};

use beeuni_api::{
    Client, Problem, SessionId,
    sessions::{
        GetSession, InterruptSession, ReadTranscript, Session, SessionEvent, StartSession, Transcript, Waiting,
    },
    users::GetMe,
};
use crossterm::event::{Event, KeyCode};
use futures_util::{
    FutureExt, StreamExt,
    future::BoxFuture,
    stream::{self, BoxStream, FuturesUnordered},
};

use super::{
    composer::Composer,
    conversation::Conversation,
    diff,
    outbox::{Outbox, Recipient},
    review,
    text::{PLAIN, span},
    view::{Key, Notice, Step},
};
use crate::{
    commands::newest,
    feed::{News, follow},
};

const SPINNER_STEP: Duration = Duration::from_millis(120);

pub struct Talk {
    pub client: Client,
    /// Absent until the first message has started it.
    pub session: Option<Session>,
    pub conversation: Conversation,
    pub composer: Composer,
    pub notice: Option<Notice>,
    news: BoxStream<'static, News>,
    link: Link,
    outbox: Outbox,
    calls: FuturesUnordered<BoxFuture<'static, Answer>>,
    working_since: Option<Instant>,
    is_interrupting: bool,
    /// It leaves as soon as all is sent.
    is_leaving: bool,
}

enum Link {
    Live,
    Offline,
    Ended(Notice),
}

enum Answer {
    Interrupted(Result<(), Problem>),
    Queue(Result<Transcript, Problem>),
    Titled(Box<Result<Session, Problem>>),
}

impl Talk {
    pub fn new(client: Client, start: StartSession) -> Self {
        Self::with(client, Recipient::New(start), Conversation::default())
    }

    /// With this many of its newest messages.
    pub async fn open(client: Client, session_id: SessionId, messages: u32) -> Result<Self, Problem> {
        let (session, transcript, me) = tokio::try_join!(
            client.call(GetSession { session_id }),
            client.call(newest(session_id, Some(messages))),
            client.call(GetMe {}),
        )?;
        let after = transcript.last_event_id.clone();
        let mut talk =
            Self::with(client, Recipient::Session(session_id), Conversation::of(transcript, me.email.to_string()));
        talk.follow(session, after);
        Ok(talk)
    }

    fn with(client: Client, recipient: Recipient, conversation: Conversation) -> Self {
        Self {
            outbox: Outbox::new(client.clone(), recipient),
            client,
            session: None,
            composer: Composer::new(conversation.prompts()),
            conversation,
            notice: None,
            news: stream::pending().boxed(),
            link: Link::Live,
            calls: FuturesUnordered::new(),
            working_since: None,
            is_interrupting: false,
            is_leaving: false,
        }
    }

    fn follow(&mut self, session: Session, after: String) {
        self.news = follow(self.client.clone(), session.session_id, after);
        self.conversation.reader.get_or_insert_with(|| session.owner.clone());
        self.session = Some(session);
    }

    pub fn session_id(&self) -> Option<SessionId> {
        self.session.as_ref().map(|session| session.session_id)
    }

    fn waiting_for(&self) -> &[Waiting] {
        self.conversation.state.as_ref().map_or(&[], |state| &state.waiting_for)
    }

    fn can_interrupt(&self) -> bool {
        self.conversation.is_working() && matches!(self.link, Link::Live) && !self.is_interrupting
    }

    pub fn handle(&mut self, event: &Event) -> Step {
        self.notice = None;
        let (client, was_leaving) = (self.client.clone(), std::mem::take(&mut self.is_leaving));
        match (Key::of(event), &self.session) {
            (Key::Ctrl('c' | 'd') | Key::Plain(KeyCode::Esc), _) if was_leaving => return Step::Back(self.unsent()),
            (Key::Ctrl('c'), Some(session)) if self.can_interrupt() => {
                let interrupt = InterruptSession { session_id: session.session_id };
                self.calls.push(async move { Answer::Interrupted(client.call(interrupt).await.map(drop)) }.boxed());
                self.is_interrupting = true;
            }
            (Key::Ctrl('c'), _) if !self.composer.is_empty() => drop(self.composer.take()),
            (Key::Ctrl('c' | 'd'), _) if self.composer.is_empty() => return self.leave(),
            (Key::Ctrl('t'), Some(session)) => return Step::Shell(session.session_id),
            (Key::Ctrl('g'), Some(session)) => return Step::open(diff::of_session(client, session.clone())),
            (Key::Ctrl('r'), _) => {
                if let Some(approval_id) = self.waiting_for().iter().find_map(|waiting| waiting.approval_id) {
                    return Step::open(review::approval(client, approval_id));
                }
            }
            (Key::Plain(KeyCode::Tab), _) => self.suggest_next(),
            _ if self.composer.handle(event) => {
                let text = self.composer.take();
                self.outbox.unsent.extend((!text.is_empty()).then_some(text));
            }
            _ => {}
        }
        Step::Stay
    }

    pub fn leave(&mut self) -> Step {
        self.is_leaving = !self.outbox.unsent.is_empty();
        if self.is_leaving { Step::Stay } else { Step::Back(None) }
    }

    fn unsent(&mut self) -> Option<Notice> {
        Some(Notice::Failed(format!(
            "This may not have been sent: {}",
            self.outbox.unsent.make_contiguous().join("\n")
        )))
    }

    /// Puts the agent's next suggested answer in the composer, unless that holds the person's own words.
    fn suggest_next(&mut self) {
        // As they are shown, so that nothing unseen is sent in the person's name.
        let options = self.waiting_for().iter().flat_map(|waiting| &waiting.options);
        let options: Vec<_> = options.map(|option| span(option, PLAIN).content).collect();
        let typed = self.composer.text();
        let next = options.iter().position(|option| *option == typed).map(|shown| (shown + 1) % options.len());
        if let Some(option) = next.or(typed.is_empty().then_some(0)).and_then(|next| options.get(next)) {
            self.composer.set(option);
        }
    }

    pub async fn changed(&mut self) -> Step {
        let is_spinning = self.conversation.is_working() && matches!(self.link, Link::Live);
        tokio::select! {
            Some(news) = self.news.next() => self.take(news),
            delivered = self.outbox.deliver() => match delivered {
                Ok(started) => {
                    started.into_iter().for_each(|session| self.follow(session, "0".into()));
                    if self.is_leaving {
                        return self.leave();
                    }
                }
                Err(problem) => {
                    let typed = self.composer.text();
                    let all: Vec<_> = self.outbox.unsent.drain(..).chain([typed]).collect();
                    self.composer.set(all.join("\n").trim_end());
                    (self.notice, self.is_leaving) = (Some(problem.into()), false);
                }
            },
            Some(answer) = self.calls.next() => match answer {
                Answer::Interrupted(outcome) => (self.notice, self.is_interrupting) = (outcome.err().map(Notice::from), false),
                // The count is shown without it.
                Answer::Queue(Err(_)) => {}
                Answer::Queue(Ok(transcript)) => self.conversation.queued = transcript.queued,
                Answer::Titled(session) => self.session = session.ok().or(self.session.take()),
            },
            () = tokio::time::sleep(SPINNER_STEP), if is_spinning => {}
        }
        Step::Stay
    }

    fn take(&mut self, news: News) {
        let event = match news {
            News::Event(event) => event,
            News::Offline => return self.link = Link::Offline,
            News::Ended(problem) => return self.link = Link::Ended(problem.into()),
        };
        self.link = Link::Live;
        if let (SessionEvent::State(state), Some(session_id)) = (&event, self.session_id())
            && state.queued as usize > self.conversation.queued.len()
        {
            let (client, read) =
                (self.client.clone(), ReadTranscript { max_tool_bytes: Some(1), ..newest(session_id, Some(1)) });
            self.calls.push(async move { Answer::Queue(client.call(read).await) }.boxed());
        }
        // The first message gives the session its title.
        if let (SessionEvent::Message(_), Some(session_id)) = (&event, self.session_id())
            && self.conversation.blocks.is_empty()
        {
            let client = self.client.clone();
            self.calls.push(async move { Answer::Titled(client.call(GetSession { session_id }).await.into()) }.boxed());
        }
        self.conversation.apply(event);
        self.working_since = self.conversation.is_working().then(|| self.working_since.unwrap_or_else(Instant::now));
    }
}
