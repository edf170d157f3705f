//! Gets one answer from a model, however many tries that takes.

use std::time::Duration;

use beeuni_api::{
    Problem,
    providers::{CallModel, Conversation, Failure, FailureKind, Model, ModelEvent},
    turn::{Answer, Delta, Part, Stop, Turn},
};
use futures_util::StreamExt;
use tokio::time::{Instant, sleep};

const MAX_TRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// No try starts later than this after the first.
const MAX_TRYING: Duration = Duration::from_secs(15 * 60);
/// The same, once the provider cannot be reached: time for it to restart, though most likely it is not running at all.
const MAX_REACHING: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Audience {
    Person,
    Nobody,
}

/// After an interrupt, the answer holds what had been said by then.
pub(crate) async fn ask(
    turn: &Turn,
    model: &Model,
    conversation: &Conversation,
    audience: Audience,
) -> Result<Result<Answer, Failure>, Problem> {
    let mut said = String::new();
    let trying = async {
        let (mut deadline, mut tries, mut noted) = (Instant::now() + MAX_TRYING, 0, String::new());
        loop {
            let started = Instant::now();
            let failure = match try_once(turn, model, conversation, audience, &mut said).await? {
                Ok(answer) => return Ok(Ok(answer)),
                Err(failure) => failure,
            };
            said.clear();
            turn.transcript.retract();
            let backoff = (FIRST_PAUSE * 2_u32.pow(tries)).mul_f32(rand::random_range(1.0..1.25));
            let pause = failure.retry_after_ms.map_or(backoff, Duration::from_millis);
            tries += 1;
            match failure.kind {
                FailureKind::Transient => {}
                FailureKind::Unreachable => deadline = deadline.min(started + MAX_REACHING),
                _ => return Ok(Err(failure)),
            }
            if tries == MAX_TRIES || pause > deadline - Instant::now() {
                let message = format!("{} Send a message to try again.", failure.message);
                return Ok(Err(Failure { message, ..failure }));
            }
            if failure.message != noted {
                turn.transcript.note(format!("{} The agent is trying again.", failure.message)).await?;
                noted = failure.message;
            }
            sleep(pause).await;
        }
    };
    turn.interrupt.run_until_cancelled(trying).await.unwrap_or_else(|| {
        let parts = vec![Part::text(said)];
        Ok(Ok(Answer { model: model.id.clone(), parts, stop: Stop::Interrupted, ..Answer::default() }))
    })
}

async fn try_once(
    turn: &Turn,
    model: &Model,
    conversation: &Conversation,
    audience: Audience,
    said: &mut String,
) -> Result<Result<Answer, Failure>, Problem> {
    let call =
        CallModel { project_id: turn.brief.project_id, model: model.id.clone(), conversation: conversation.clone() };
    let mut events = match turn.client.call(call).await {
        Err(problem) if problem.code == "too_large" => {
            return Ok(Err(Failure::new(FailureKind::ContextOverflow, problem.detail)));
        }
        events => events?.0,
    };
    while let Some(event) = events.next().await {
        match event?.data {
            ModelEvent::Answer(answer) => return Ok(Ok(answer)),
            ModelEvent::Failure(failure) => return Ok(Err(failure)),
            ModelEvent::Delta(_) if audience == Audience::Nobody => {}
            ModelEvent::Delta(delta) => {
                if let Delta::Text(text) = &delta {
                    said.push_str(text);
                }
                turn.transcript.show(delta);
            }
        }
    }
    Ok(Err(Failure::transient("The model's answer was lost on its way. Send the message again.")))
}

/// Ends the turn.
pub(crate) fn failed(detail: impl Into<String>) -> Problem {
    Problem::bad_gateway(detail).with_code("model_failed")
}
