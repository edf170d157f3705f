//! Which connector calls run, ask or are blocked, and a way to try a call against that.

use std::str::FromStr;

use askama::Template;
use beeuni_api::{
    Problem,
    policy::{
        AddRule, Effect, ExplainCall, Explanation, Fallback, GetPolicy, Policy, RemoveRule, Rule, SetPolicy,
        parse_conditions,
    },
};

use crate::{Result, frame::Frame, respond::render, visit::Visit};

const DEFAULTS: [(Fallback, &str, &str); 3] = [
    (Fallback::AskOnWrite, "Ask before changes", "Reads run at once. Everything else waits for a person."),
    (Fallback::Ask, "Ask every time", "Reads wait for a person too."),
    (Fallback::Allow, "Allow everything", "Writes and deletions run with nobody asked."),
];

#[derive(Template)]
#[template(path = "policy.html")]
struct PolicyPage {
    visit: Visit,
    frame: Frame,
    policy: Policy,
    explanation: Option<Explanation>,
}

fn word<T: FromStr<Err = String>>(typed: &str) -> Result<T> {
    typed.parse().map_err(Problem::invalid_input)
}

async fn page(visit: Visit, explanation: Option<Explanation>) -> Result {
    let policy = visit.call(GetPolicy { project_id: visit.project_id()? }).await?;
    render(&PolicyPage { frame: Frame::load(&visit).await?, visit, policy, explanation })
}

pub async fn show(visit: Visit) -> Result {
    page(visit, None).await
}

pub async fn set_default(visit: Visit) -> Result {
    let default = Some(word(visit.form.text("default"))?);
    let policy = visit.call(SetPolicy { project_id: visit.project_id()?, default, rules: None }).await?;
    visit.after_edit(&policy.change_request, || visit.reload())
}

pub async fn add(visit: Visit) -> Result {
    let form = &visit.form;
    let second_person = form.has("effect", "second_person");
    let rule = Rule {
        pattern: word(form.text("match"))?,
        effect: if second_person { Effect::Ask } else { word(form.text("effect"))? },
        risk: form.filled("risk").map(word).transpose()?,
        when: parse_conditions(form.text("when").lines()).map_err(Problem::invalid_input)?,
        second_person,
    };
    let policy =
        visit.call(AddRule { project_id: visit.project_id()?, rule, position: form.number("position")? }).await?;
    visit.after_edit(&policy.change_request, || visit.reload())
}

pub async fn remove(visit: Visit) -> Result {
    let (number, pattern) = visit.form.text("target").split_once(':').unwrap_or_default();
    let (number, r#match) = (number.parse().unwrap_or_default(), Some(word(pattern)?));
    let policy = visit.call(RemoveRule { project_id: visit.project_id()?, number, r#match }).await?;
    visit.after_edit(&policy.change_request, || visit.reload())
}

pub async fn explain(visit: Visit) -> Result {
    let args = visit.form.filled("args").map(serde_json::from_str).transpose();
    let args =
        args.map_err(|error| Problem::invalid_input(format!("The arguments are not a JSON object: {error}.")))?;
    let input = ExplainCall { project_id: visit.project_id()?, tool: visit.form.text("tool").into(), args };
    let explanation = visit.call(input).await?;
    page(visit, Some(explanation)).await
}
