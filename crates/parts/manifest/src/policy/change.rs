//! Changes to a policy, made so that they have the effect that was meant.

use serde_json::{Map, Value};

use super::{Effect, MAX_RULES, Policy, Rule};
use crate::Risk;

impl Policy {
    /// What its fields cannot check one by one.
    pub fn check(&self) -> Result<(), String> {
        if self.rules.len() > MAX_RULES {
            return Err(format!("A policy has at most {MAX_RULES} rules. Join some with a *."));
        }
        self.rules.iter().try_for_each(Rule::check)
    }

    /// The number of the first rule, of the first `among`, that leaves no call for `rule` to match.
    pub fn hider_of(&self, rule: &Rule, among: usize) -> Option<usize> {
        let hides = |own: &Rule| {
            own.pattern.includes(&rule.pattern)
                && own.risk.is_none_or(|risk| rule.risk == Some(risk))
                && own.when.iter().all(|(path, condition)| rule.when.get(path) == Some(condition))
                // An `allow` passes on the calls for which its conditions are undecided.
                && (own.when.is_empty() || own.effect != Effect::Allow || rule.effect == Effect::Allow)
        };
        self.rules.iter().take(among).position(hides).map(|index| index + 1)
    }

    /// Without a `number`, a rule goes last, or else just before the rule that would hide it.
    pub fn add(&mut self, rule: Rule, number: Option<usize>) -> Result<(), String> {
        let last = self.rules.len() + 1;
        let number = number.or_else(|| self.hider_of(&rule, last)).unwrap_or(last);
        if !(1..=last).contains(&number) {
            return Err(format!("A new rule cannot be number {number}. Give a position from 1 to {last}."));
        }
        if self.rules.get(number - 1) != Some(&rule) {
            self.rules.insert(number - 1, rule);
        }
        Ok(())
    }

    /// Lets an action run wherever the rule that held this call would have asked. So whatever is blocked stays so.
    pub fn always_allow(&mut self, tool: &str, risk: Risk, args: &Map<String, Value>) -> Result<(), String> {
        let (decision, mut rule) = (self.decide(tool, risk, args), Rule::new(tool.parse()?, Effect::Allow));
        let obstacle = |what| Err(format!("This call is {what} by {decision}. Change that rule on the policy page."));
        match (&decision.rule, decision.effect) {
            (_, Effect::Allow) => return Ok(()),
            (_, Effect::Block) => return obstacle("blocked"),
            _ if decision.second_person => return obstacle("held for a second person"),
            (None, Effect::Ask) => self.rules.push(rule),
            (Some((number, asking)), Effect::Ask) => {
                (rule.when, rule.risk) = (asking.when.clone(), asking.risk);
                if !rule.accepts(args) {
                    return obstacle("held, for a condition that its arguments leave undecided,");
                }
                self.rules.insert(number - 1, rule);
            }
        }
        Ok(())
    }
}
