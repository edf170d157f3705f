//! Which connector calls run, ask or are blocked.

use beeuni_api::{
    connectors::Risk,
    excerpt,
    policy::{
        AddRule, Effect, ExplainCall, Explanation, Fallback, GetPolicy, Pattern, Policy, RemoveRule, Rule, RuleNote,
        SetPolicy, parse_conditions,
    },
};

use super::{changes::unless_proposed, connectors::WhichCall, prelude::*};

commands! {
    /// List the policy's rules, and its default
    Ls: "connectors policy ls" => list,
    args: {},
    examples: ["connectors policy ls"],

    /// Set what becomes of a call that no rule matches
    Set: "connectors policy set" => set,
    args: {
        /// allow, ask_on_write or ask
        default: Fallback,
    },
    examples: ["connectors policy set ask"],

    /// Add a rule. The first rule that matches a call decides
    Add: "connectors policy add" => add,
    args: {
        /// <connector>.<action>, with * for any text
        #[arg(value_name = "MATCH")]
        pattern: Pattern,
        /// allow, ask or block
        action: Effect,
        /// Only where an argument fits a pattern, or a value in JSON
        #[arg(long, value_name = "FIELD=VALUE")]
        when: Vec<String>,
        /// Only actions of this risk: read, write or destructive
        #[arg(long)]
        risk: Option<Risk>,
        /// ask: a manager other than the caller must approve
        #[arg(long)]
        second_person: bool,
        /// Its number [default: last, or just before the rule that would hide it]
        #[arg(long, value_name = "NUMBER")]
        position: Option<usize>,
    },
    examples: [
        "connectors policy add 'tracker.delete_*' block",
        "connectors policy add tracker.create_issue allow --when 'body.team=sandbox-*'",
    ],

    /// Remove a rule
    Rm: "connectors policy rm" => remove,
    args: {
        /// Its number, or its match
        rule: String,
    },
    examples: ["connectors policy rm 2"],

    /// Say what would become of a call, and why. Nothing is run
    Explain: "connectors policy explain" => explain,
    args: {
        #[command(flatten)]
        call: WhichCall,
    },
    examples: ["connectors policy explain tracker.create_issue '{\"body\": {\"team\": \"web\"}}'"],
}

struct Numbered(usize, Rule);

rows! {
    Numbered: |Numbered(number, rule)| {
        "Rule" => number,
        "Match" => rule.pattern,
        "Action" => format!("{}{}", rule.effect, if rule.second_person { " a second person" } else { "" }),
        "When" => rule.conditions(),
    }
}

fn about(RuleNote { rule, detail }: &RuleNote) -> String {
    format!("Rule {rule}: {detail}")
}

fn view(Policy { default, rules, warnings, change_request }: Policy) -> View {
    let rules: Vec<_> = (1..).zip(rules).map(|(number, rule)| Numbered(number, rule)).collect();
    let view =
        table(&rules, "No rules. Add one with `beeuni connectors policy add`.").text(format!("Default: {default}"));
    unless_proposed(change_request.as_ref(), warnings.iter().map(about).fold(view, View::note))
}

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(GetPolicy { project_id: cli.project().await? }, view).await
}

async fn set(cli: &Cli, Set { default }: Set) -> Result {
    cli.show(SetPolicy { project_id: cli.project().await?, default: Some(default), rules: None }, view).await
}

async fn add(cli: &Cli, Add { pattern, action, when, risk, second_person, position }: Add) -> Result {
    let when = parse_conditions(when.iter().map(String::as_str)).map_err(Failure::Usage)?;
    let rule = Rule { pattern, effect: action, risk, when, second_person };
    cli.show(AddRule { project_id: cli.project().await?, rule, position }, view).await
}

async fn remove(cli: &Cli, Rm { rule: typed }: Rm) -> Result {
    let project_id = cli.project().await?;
    let rules = (1..).zip(cli.call(GetPolicy { project_id }).await?.rules);
    let mut found =
        rules.filter(|(number, rule)| typed.parse() == Ok(*number) || typed.parse().as_ref() == Ok(&rule.pattern));
    let (Some((number, rule)), None) = (found.next(), found.next()) else {
        let detail = format!("{} is not one rule. Give a number from `beeuni connectors policy ls`.", excerpt(&typed));
        return Err(Failure::Failed(detail));
    };
    cli.confirm(&format!("Remove rule {number} ({rule})?"))?;
    cli.show(RemoveRule { project_id, number, r#match: Some(rule.pattern) }, view).await
}

async fn explain(cli: &Cli, Explain { call }: Explain) -> Result {
    let (tool, args) = call.read(cli)?;
    let render = |reply: Explanation| reply.conditions.iter().map(about).fold(text(&reply.detail), View::text);
    cli.show(ExplainCall { project_id: cli.project().await?, tool, args }, render).await
}
