//! Decides a call: its arguments, the policy, and the account. Nothing is sent until all three have passed.

use std::sync::Arc;

use beeuni_actions::{Action, Files};
use beeuni_api::{
    Problem,
    connectors::{CallAction, CallResult, Denial},
};
use beeuni_core::{Call, Result, Routes};
use beeuni_manifest::{Effect, Risk};
use serde_json::{Map, Value};

use crate::{
    Connectors,
    approvals::Asked,
    exchange::TIME_LIMIT,
    provider::{self, Prepared},
    select::Selector,
    sync::declared,
    synced::{Synced, split_tool},
};

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(call_action);
}

async fn call_action(service: Arc<Connectors>, call: Call<CallAction>) -> Result<CallResult> {
    let writer = call.writer.clone();
    writer.name_target(&call.input.tool);
    let result = service.call(call).await?;
    writer.conclude(result.status.outcome());
    Ok(result)
}

fn bad_arguments(tool: &str, cause: &str) -> Problem {
    let detail = format!("Nothing was sent. {cause} `describe_connector_action` shows what {tool} takes.");
    Problem::invalid_input(detail).with_code("invalid_arguments")
}

pub(crate) fn prepare(
    synced: &Synced,
    action: &Action,
    args: &Map<String, Value>,
    files: &Files,
) -> Result<Prepared, Problem> {
    provider::prepare(synced, action, args, files).map_err(|cause| bad_arguments(&synced.tool(action), &cause))
}

impl Connectors {
    async fn call(self: &Arc<Self>, Call { proof, input, writer, .. }: Call<CallAction>) -> Result<CallResult> {
        let (caller, mut args) = (proof.caller(), input.args.unwrap_or_default());
        let project = self.projects.state(proof.project_id).await?;
        let (slug, name) = split_tool(&input.tool)?;
        let slug = &declared(&project, slug)?.slug;
        if !self.reach(caller, &project).await?(slug) {
            let detail = format!("This session's agent does not list {slug} under `connectors`. Do not try again.");
            return Ok(CallResult::denied(Denial::AgentNotAllowed, detail));
        }
        let synced = self.completed_for(self.connector_of(&project, slug).await?, caller, TIME_LIMIT).await?;
        let action = synced.action(name)?;
        let tool = synced.tool(action);
        writer.name_target(&tool);

        let selector = input.select.as_deref().map(Selector::parse).transpose()?;
        provider::settle(&synced, action, &mut args).map_err(|cause| bad_arguments(&tool, &cause))?;
        if let Some(detail) = self.detour(&project, &synced).await? {
            return Ok(CallResult::denied(Denial::PolicyBlock, detail));
        }
        let decision = project.config.policy.decide(&tool, action.risk, &args);
        if decision.effect == Effect::Block {
            let detail =
                format!("{tool} is blocked by {decision}. That is final: tell the person, and try no other way.");
            return Ok(CallResult::denied(Denial::PolicyBlock, detail));
        }
        let account = self.choose_account(&synced, caller, input.account.as_deref()).await?;
        let attached = self.attached(caller, &synced, &args).await?;

        let (synced, args, attached, account) = (&*synced, &args, &attached[..], account.as_ref());
        let run = async {
            let prepared = prepare(synced, action, args, &self.files(attached).await?)?;
            // The record of a read follows within a second, as those of all reads do.
            if action.risk != Risk::Read {
                writer.record_before_effect(&tool).await?;
            }
            self.run(synced, action.risk, prepared, account).await
        };
        let (reason, needs_second_person) = (input.reason.as_deref(), decision.second_person);
        let asked = Asked { caller, synced, action, args, attached, account, reason, needs_second_person };
        let is_gated =
            decision.effect == Effect::Ask || (action.risk != Risk::Read && self.was_approved(&asked).await?);
        let result = if is_gated { Box::pin(self.once_approved(&asked, &writer, run)).await? } else { run.await? };
        self.present(result, selector).await
    }
}
