//! Which connector calls run, wait for approval, or are blocked. Each change is a commit to `beeuni.yaml`.

pub use beeuni_manifest::{Condition, Effect, Fallback, Pattern, Rule, parse_conditions};
use serde_json::{Map, Value};

use crate::{
    ProjectId, can,
    changes::Proposal,
    connectors::Risk,
    operation::{operation, types},
};

operation! {
    /// Get a project's policy: the rules that allow or block connector calls, or ask for their approval.
    GetPolicy: GET "/v1/projects/{projectId}/policy",
    input: { project_id: ProjectId },
    output: Policy,
    requires: can::ReadProject,
    credentials: Any,
    audit: "policy.read",

    /// Set the policy's default, or replace all of its rules. What is left out stays as it is.
    SetPolicy: PUT "/v1/projects/{projectId}/policy",
    input: { project_id: ProjectId, default: Option<Fallback>, rules: Option<Vec<Rule>> },
    output: Policy,
    requires: can::ProposeChanges,
    credentials: Human,
    audit: "policy.set",

    /// Add a rule to the policy.
    AddRule: POST "/v1/projects/{projectId}/policy/rules",
    input: {
        project_id: ProjectId,
        rule: Rule,
        /// Its number, from 1. By default it goes last, or else just before the rule that would hide it.
        position: Option<usize>,
    },
    output: Policy,
    requires: can::ProposeChanges,
    credentials: Human,
    audit: "policy.add_rule",

    /// Remove a rule from the policy.
    RemoveRule: DELETE "/v1/projects/{projectId}/policy/rules/{number}",
    input: {
        project_id: ProjectId,
        /// From 1.
        number: usize,
        /// Remove it only if this is still its `match`.
        r#match: Option<Pattern>,
    },
    output: Policy,
    requires: can::ProposeChanges,
    credentials: Human,
    audit: "policy.remove_rule",

    /// Explain what the policy would do with a connector call, and why. Nothing is run.
    ExplainCall: POST "/v1/projects/{projectId}/policy/explain",
    input: {
        project_id: ProjectId,
        /// `<connector>.<action>`.
        tool: String,
        args: Option<Map<String, Value>>,
    },
    output: Explanation,
    requires: can::ReadProject,
    credentials: Any,
    audit: "policy.explain",
}

types! {
    Policy {
        /// For a call that no rule matches.
        default: Fallback,
        /// The first match wins.
        rules: Vec<Rule>,
        /// The rules that have no effect, and why.
        warnings: Vec<RuleNote>,
        /// After an edit that its caller may not land: the policy stays as it is until a manager merges this.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        change_request: Option<Proposal>,
    }
    RuleNote {
        /// The rule's number, from 1.
        rule: usize,
        detail: String,
    }
    Explanation {
        tool: String,
        risk: Risk,
        action: Effect,
        /// The number of the rule that decides.
        rule: Option<usize>,
        second_person: bool,
        detail: String,
        /// How the arguments met the conditions of each rule for this action, up to the one that decides.
        conditions: Vec<RuleNote>,
    }
}
