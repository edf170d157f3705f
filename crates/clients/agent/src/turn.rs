//! The loop: ask the model, run its tools, and again. Each step is stored before the next begins.

use beeuni_api::{
    Problem,
    providers::{Conversation, FailureKind, Model, ResolveModel},
    turn::{Answer, Ending, Entry, Part, Stop, ToolCall, Turn},
};

use crate::{
    compaction, history,
    model::{self, Audience},
    prompt,
    tools::{self, Output},
};

/// Answers in a row that are empty or cut off.
const MAX_FRUITLESS_ANSWERS: u32 = 4;

const CUT_OFF: &str = "This call was cut off: its turn ended abruptly, as when the server restarts. It may have \
    taken effect in part or in full. Check before you run it again.";
const TRUNCATED: &str = "Not run: your reply reached the limit on output, so this call may be incomplete. Send less \
    at once: write a long file in parts, or change it with `edit`.";

pub(crate) async fn run(mut turn: Turn) -> Result<Ending, Problem> {
    close_calls_after_crash(&mut turn).await?;
    if let Some(ending) = ending(&turn.history) {
        return ending;
    }
    let choice = ResolveModel { project_id: turn.brief.project_id, model: turn.brief.model.clone() };
    let model = turn.client.call(choice).await?;
    let conversation = Conversation {
        system: prompt::system(&turn).await?,
        tools: tools::definitions(&turn.brief),
        messages: history::messages(&turn.history),
    };
    Work { turn, model, conversation }.run().await
}

/// Calls run in order, so the first without a result is the only one that can have started.
async fn close_calls_after_crash(turn: &mut Turn) -> Result<(), Problem> {
    for (at, call) in history::open_calls(&turn.history).into_iter().enumerate() {
        let why = if at == 0 { CUT_OFF } else { "Not run: its turn ended before this call began." };
        let stored = turn.transcript.append(Entry::ToolResult(Output::error(why).answering(&call))).await?;
        turn.history.push(stored);
    }
    Ok(())
}

/// How the turn ends, if the history leaves the model nothing to respond to.
fn ending(history: &[Entry]) -> Option<Result<Ending, Problem>> {
    match history.last()? {
        Entry::Question { .. } => Some(Ok(Ending::Asked)),
        Entry::Assistant(answer) => match answer.stop {
            Stop::Interrupted => Some(Ok(Ending::Interrupted)),
            Stop::Refusal => {
                Some(Err(model::failed(format!("{} declined to answer. Reword the request.", answer.model))))
            }
            _ => history::remark_on(answer).is_none().then_some(Ok(Ending::Finished)),
        },
        _ => None,
    }
}

struct Work {
    turn: Turn,
    model: Model,
    /// Follows the history, less what the model has refused in this turn.
    conversation: Conversation,
}

impl Work {
    async fn run(mut self) -> Result<Ending, Problem> {
        let mut fruitless = 0;
        for _ in 0..self.turn.brief.max_steps {
            let Some(mut answer) = self.next_answer().await? else { return Ok(Ending::Interrupted) };
            history::give_unique_ids(&mut answer, &self.turn.history);
            self.store(Entry::Assistant(answer.clone())).await?;
            let awaits_approval = self.run_calls(&answer).await?;

            if let Some(ending) = ending(&self.turn.history) {
                return ending;
            }
            if self.turn.interrupt.is_cancelled() {
                return Ok(Ending::Interrupted);
            }
            if awaits_approval {
                return Ok(Ending::Asked);
            }
            let is_fruitless = answer.stop == Stop::Length || history::remark_on(&answer).is_some();
            fruitless = if is_fruitless { fruitless + 1 } else { 0 };
            if fruitless == MAX_FRUITLESS_ANSWERS {
                return Err(model::failed(format!(
                    "{} gave {fruitless} answers in a row that were empty or cut off. Send a message to go on, or raise \
                     its limit with `beeuni providers set {} --max-output-tokens N`.",
                    self.model.id, self.model.provider
                )));
            }
        }
        let steps = self.turn.brief.max_steps;
        let detail =
            format!("The turn reached its limit of {steps} steps (--max-turn-steps). Send a message to go on.");
        Err(Problem::conflict(detail).with_code("cap_reached"))
    }

    /// Returns nothing if the person interrupts before the model has said a word.
    async fn next_answer(&mut self) -> Result<Option<Answer>, Problem> {
        let mut must_compact = compaction::is_due(&self.conversation, &self.model);
        loop {
            if must_compact {
                let Some(compaction) = compaction::compact(&self.turn, &self.model).await? else { return Ok(None) };
                self.turn.history.clear();
                self.conversation.messages.clear();
                self.store(compaction).await?;
            }
            let failure = match model::ask(&self.turn, &self.model, &self.conversation, Audience::Person).await? {
                Ok(answer) if answer.stop == Stop::Interrupted && answer.text().is_empty() => return Ok(None),
                Ok(mut answer) => {
                    // What was written before a refusal is not to be acted on.
                    if answer.stop == Stop::Refusal {
                        answer.parts = vec![Part::text(answer.text())];
                    }
                    return Ok(Some(answer));
                }
                Err(failure) => failure,
            };
            must_compact = failure.kind == FailureKind::ContextOverflow && self.turn.history.len() > 1;
            let is_simpler =
                failure.kind == FailureKind::Rejected && history::simplify(&mut self.conversation.messages);
            if !must_compact && !is_simpler {
                return Err(model::failed(failure.message));
            }
        }
    }

    /// Gives every call a result, whether or not it runs. These are the model's own calls, not the masked copies.
    /// Says whether any of them waits for approval.
    async fn run_calls(&mut self, answer: &Answer) -> Result<bool, Problem> {
        let calls: Vec<&ToolCall> = answer.tool_calls().collect();
        let (mut question, mut awaits_approval) = (None, false);
        for (at, call) in calls.iter().enumerate() {
            let mut output = if self.turn.interrupt.is_cancelled() {
                Output::error("Not run: the person interrupted the turn.")
            } else if question.is_some() {
                Output::error("Not run: the person has yet to answer your question.")
            } else if answer.stop == Stop::Length && at + 1 == calls.len() {
                Output::error(TRUNCATED)
            } else {
                tools::run(&self.turn, &self.model, call).await?
            };
            question = question.or(output.question.take());
            awaits_approval |= output.awaits_approval;
            self.store(Entry::ToolResult(output.answering(call))).await?;
        }
        if let Some(question) = question {
            self.store(question).await?;
        }
        Ok(awaits_approval)
    }

    async fn store(&mut self, entry: Entry) -> Result<(), Problem> {
        let stored = self.turn.transcript.append(entry).await?;
        self.conversation.messages.extend(history::messages(std::slice::from_ref(&stored)));
        self.turn.history.push(stored);
        Ok(())
    }
}
