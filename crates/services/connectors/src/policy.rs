//! Shows, explains and edits a project's policy.

use std::sync::Arc;

use beeuni_api::{
    Problem, ProjectId, can,
    policy::{self, AddRule, ExplainCall, Explanation, GetPolicy, RemoveRule, RuleNote, SetPolicy},
};
use beeuni_core::{Allowed, Call, Result, Routes, audit::Writer};
use beeuni_manifest::{Effect, Policy, Risk, Rule};
use beeuni_projects::Edit;
use serde_json::{Map, Value};

use crate::{
    Connectors, provider,
    synced::{Synced, split_tool},
};

pub(crate) fn mount(routes: &mut Routes, connectors: &Arc<Connectors>) {
    routes.of(connectors).add(get_policy).add(set_policy).add(add_rule).add(remove_rule).add(explain_call);
}

impl Connectors {
    /// **Always allow**: commits a rule under which this call, and others of its action, no longer ask.
    pub(crate) async fn always_allow(
        self: &Arc<Self>,
        proof: &Allowed<can::ProposeChanges>,
        writer: &Writer,
        tool: String,
        risk: Risk,
        args: Map<String, Value>,
    ) -> Result<()> {
        let allow = move |policy: &mut Policy| {
            policy.always_allow(&tool, risk, &args).map_err(Problem::conflict)?;
            Ok(format!("Always allow {tool}"))
        };
        self.edit_policy(proof, writer, allow).await.map(drop)
    }

    /// Returns the policy that holds afterwards.
    async fn edit_policy(
        self: &Arc<Self>,
        proof: &Allowed<can::ProposeChanges>,
        writer: &Writer,
        change: impl Fn(&mut Policy) -> Result<String, Problem> + Send + Sync + 'static,
    ) -> Result<policy::Policy> {
        let checked = move |edit: &mut Edit<'_>| {
            let subject = change(&mut edit.config.policy)?;
            edit.config.policy.check().map(|()| subject).map_err(Problem::invalid_input)
        };
        let change_request = self.projects.edit(proof, writer, checked).await?.change_request;
        Ok(policy::Policy { change_request, ..self.policy(proof.project_id).await? })
    }

    async fn policy(self: &Arc<Self>, project_id: ProjectId) -> Result<policy::Policy> {
        let project = self.projects.state(project_id).await?;
        let policy = &project.config.policy;
        let is_reached = |slug: &str| policy.rules.iter().any(|rule| rule.pattern.reaches(slug));
        let connectors = self.connectors_of(&project, is_reached).await?;
        let warnings = (1..).zip(&policy.rules).filter_map(|(number, rule)| {
            let detail = match policy.hider_of(rule, number - 1) {
                Some(hider) => format!("Rule {hider} matches all of its calls first. Move it up, or remove it."),
                None if connectors.iter().any(|synced| may_cover(rule, synced)) => return None,
                None => "It matches no action now. Check its `match` against `beeuni connectors search`.".into(),
            };
            Some(RuleNote { rule: number, detail })
        });
        let (default, rules) = (policy.default, policy.rules.clone());
        Ok(policy::Policy { default, rules, warnings: warnings.collect(), change_request: None })
    }
}

/// A connector with no actions may only be waiting for an account.
fn may_cover(rule: &Rule, synced: &Synced) -> bool {
    let actions = &synced.description.actions;
    rule.pattern.reaches(synced.slug())
        && (actions.is_empty() || actions.iter().any(|action| rule.covers(&synced.tool(action), action.risk)))
}

async fn get_policy(service: Arc<Connectors>, Call { proof, .. }: Call<GetPolicy>) -> Result<policy::Policy> {
    service.policy(proof.project_id).await
}

async fn set_policy(service: Arc<Connectors>, call: Call<SetPolicy>) -> Result<policy::Policy> {
    let Call { proof, input: SetPolicy { default, rules, .. }, writer, .. } = call;
    let subject = match (default, &rules) {
        (_, Some(_)) => "Replace the policy's rules".into(),
        (Some(default), None) => format!("Set the policy's default to {default}"),
        (None, None) => return Err(Problem::invalid_input("Give a `default`, `rules`, or both.").into()),
    };
    let set = move |policy: &mut Policy| {
        policy.default = default.unwrap_or(policy.default);
        rules.iter().for_each(|rules| policy.rules.clone_from(rules));
        Ok(subject.clone())
    };
    service.edit_policy(&proof, &writer, set).await
}

async fn add_rule(service: Arc<Connectors>, call: Call<AddRule>) -> Result<policy::Policy> {
    let Call { proof, input: AddRule { rule, position, .. }, writer, .. } = call;
    let add = move |policy: &mut Policy| {
        policy.add(rule.clone(), position).map_err(Problem::invalid_input)?;
        Ok(format!("Add a rule: {} {}", rule.effect, rule.pattern))
    };
    service.edit_policy(&proof, &writer, add).await
}

async fn remove_rule(service: Arc<Connectors>, call: Call<RemoveRule>) -> Result<policy::Policy> {
    let Call { proof, input: RemoveRule { number, r#match: expected, .. }, writer, .. } = call;
    let next_step = "`beeuni connectors policy ls` lists the rules.";
    let remove = move |policy: &mut Policy| {
        if !(1..=policy.rules.len()).contains(&number) {
            return Err(Problem::not_found(format!("The policy has no rule {number}. {next_step}")));
        }
        let Rule { pattern, effect, .. } = policy.rules.remove(number - 1);
        if expected.as_ref().is_some_and(|expected| *expected != pattern) {
            return Err(Problem::conflict(format!("Rule {number} is now for `{pattern}`, so it stays. {next_step}")));
        }
        Ok(format!("Remove a rule: {effect} {pattern}"))
    };
    service.edit_policy(&proof, &writer, remove).await
}

async fn explain_call(
    service: Arc<Connectors>,
    Call { proof, input, writer, .. }: Call<ExplainCall>,
) -> Result<Explanation> {
    let (project, mut args) = (service.projects.state(proof.project_id).await?, input.args.unwrap_or_default());
    let (slug, name) = split_tool(&input.tool)?;
    let synced = service.with_actions(proof.caller(), &project, slug).await?;
    let action = synced.action(name)?;
    let (tool, risk) = (synced.tool(action), action.risk);
    writer.name_target(&tool);
    // It may be asked about a part of the arguments, so those that miss the schema are judged as they are.
    let _ = provider::settle(&synced, action, &mut args);

    let (action, rule, second_person, conditions) = (Effect::Block, None, false, Vec::new());
    if let Some(detail) = service.detour(&project, &synced).await? {
        return Ok(Explanation { tool, risk, action, rule, second_person, detail, conditions });
    }
    let decision = project.config.policy.decide(&tool, risk, &args);
    let rule = decision.rule.as_ref().map(|(number, _)| *number);
    let tried = (1..=rule.unwrap_or(usize::MAX)).zip(&project.config.policy.rules);
    let conditions = tried.filter(|(_, rule)| rule.covers(&tool, risk)).flat_map(|tried| notes(tried, &args)).collect();
    let detail = match decision.effect {
        Effect::Allow => format!("{tool} would run at once, by {decision}."),
        Effect::Ask => format!("{tool} would wait for approval, by {decision}."),
        Effect::Block => format!("{tool} would be blocked, by {decision}."),
    };
    let (action, second_person) = (decision.effect, decision.second_person);
    Ok(Explanation { tool, risk, action, rule, second_person, detail, conditions })
}

fn notes((number, rule): (usize, &Rule), args: &Map<String, Value>) -> Vec<RuleNote> {
    let counts_as = if rule.effect == Effect::Allow { "no match" } else { "a match" };
    let notes = rule.test(args).map(|(path, condition, holds)| match holds {
        Some(true) => format!("`{path}` is {condition}."),
        Some(false) => format!("`{path}` is not {condition}."),
        None => format!(
            "Whether `{path}` is {condition} cannot be decided: it is missing, of another type, or open to several \
             readings. For `{}` that is {counts_as}.",
            rule.effect
        ),
    });
    notes.map(|detail| RuleNote { rule: number, detail }).collect()
}
