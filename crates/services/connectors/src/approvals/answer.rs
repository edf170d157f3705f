//! A person's answer to an approval.

use std::sync::Arc;

use beeuni_api::{
    Problem, can,
    review::{AnswerApproval, Approval, ReviewStatus, Verdict},
};
use beeuni_core::{APPROVAL_ANSWERED, Allowed, Call, Caller, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use bytes::Bytes;
use serde_json::{Map, Value};

use super::{WINDOW, shown::revealed, upkeep::LAPSE};
use crate::Connectors;

const MAX_NOTE_CHARS: usize = 2000;

pub(super) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(answer_approval);
}

async fn answer_approval(service: Arc<Connectors>, call: Call<AnswerApproval>) -> Result<Approval> {
    const ANSWER: Sql = sql!(
        "UPDATE approvals SET status = $2, answered_by = $3, answered_at = $4, note = $5, expires_at = $6
         WHERE approval_id = $1 AND status = 'pending' AND expires_at > $4"
    );
    let Call { proof, input: AnswerApproval { approval_id, verdict, note, always }, writer, .. } = call;
    let (core, caller, always) = (&service.core, proof.caller(), always == Some(true));
    let approval = service.approval(caller, approval_id).await?;
    let target = format!("{} {approval_id} {verdict}{}", approval.tool, if always { " always" } else { "" });
    writer.name_target(&target);
    admit(&approval, verdict, always)?;
    let note = service.kept_note(&approval, note.as_deref()).await?;
    let lasting = if always { Some(service.try_always_allow(caller, &approval).await?) } else { None };

    let status = if verdict == Verdict::Approve { ReviewStatus::Approved } else { ReviewStatus::Denied };
    let now = core.clock.now();
    let tx = writer.begin().await?;
    if tx.execute(ANSWER, params![approval_id, status, caller.user_id, now, note, now + WINDOW]).await? == 0 {
        drop(tx);
        return Err(too_late(&service.approval(caller, approval_id).await?).into());
    }
    core.jobs.schedule(&tx, LAPSE, approval_id.as_str(), now + WINDOW).await?;
    if let Some(session_id) = approval.session_id {
        core.jobs.schedule(&tx, APPROVAL_ANSWERED, session_id.as_str(), now).await?;
    }
    tx.commit(target).await?;
    service.tell_watchers(approval.session_id);

    if let Some((proof, args)) = lasting {
        service.always_allow(&proof, &writer, approval.tool, approval.call.risk, args).await.map_err(|error| {
            let problem = error.into_problem(writer.request_id());
            Problem { detail: format!("This call is approved, but no rule was added. {problem}"), ..problem }
        })?;
    }
    service.approval(caller, approval_id).await
}

fn admit(approval: &Approval, verdict: Verdict, always: bool) -> Result<(), Problem> {
    match verdict {
        _ if approval.status != ReviewStatus::Pending => Err(too_late(approval)),
        Verdict::Approve if !approval.can_approve => {
            let detail = "The project's policy demands a second person for this call. Send its link to a manager.";
            Err(Problem::forbidden(detail).with_code("second_person_needed"))
        }
        Verdict::Deny if always => Err(Problem::invalid_input(
            "`always` goes with `approve`. To deny an action for good, add a rule: `beeuni connectors policy add`.",
        )),
        Verdict::Approve | Verdict::Deny => Ok(()),
    }
}

fn too_late(approval: &Approval) -> Problem {
    let detail = match &approval.answered_by {
        Some(who) if approval.status == ReviewStatus::Denied => format!("{who} has already denied this call."),
        Some(who) => format!("{who} has already approved this call."),
        None => "This approval has expired. If the call is still wanted, making it again asks anew.".into(),
    };
    Problem::conflict(format!("{detail} `beeuni review ls` lists those that wait.")).with_code("not_pending")
}

impl Connectors {
    /// A note reaches the caller's transcript, so it is masked as that is.
    async fn kept_note(&self, approval: &Approval, note: Option<&str>) -> Result<Option<String>> {
        let Some(note) = note.map(str::trim).filter(|note| !note.is_empty()) else { return Ok(None) };
        if note.chars().nth(MAX_NOTE_CHARS).is_some() {
            return Err(
                Problem::invalid_input(format!("The note is over {MAX_NOTE_CHARS} characters. Shorten it.")).into()
            );
        }
        Ok(Some(revealed(&self.projects.masker(approval.project_id).await?.mask(note))))
    }

    /// Fails, before the call is approved, wherever its rule could not be added afterwards.
    async fn try_always_allow(
        &self,
        caller: &Arc<Caller>,
        approval: &Approval,
    ) -> Result<(Allowed<can::ProposeChanges>, Map<String, Value>)> {
        const ARGS: Sql = sql!("SELECT args FROM approvals WHERE approval_id = $1 AND args IS NOT NULL");
        let Approval { approval_id, project_id, .. } = approval;
        self.core.check::<can::MoveMain>(caller, project_id.as_str()).await?;
        let proof = self.core.check(caller, project_id.as_str()).await?;
        let sealed: Option<Bytes> = self.core.db.optional(ARGS, params![approval_id]).await?;
        let args = self.unseal(approval_id, "args", &sealed.ok_or_else(|| too_late(approval))?)?;
        let mut policy = self.projects.state(*project_id).await?.config.policy.clone();
        policy.always_allow(&approval.tool, approval.call.risk, &args).map_err(Problem::conflict)?;
        Ok((proof, args))
    }
}
