use beeuni_api::providers::{ListModels, ListProjectModels, Model, ModelList, SetDefaultModel, SetProjectModel};

use super::{prelude::*, providers::NONE_YET};

commands! {
    /// List the models that sessions can use
    Ls: "models ls" => list,
    args: {},
    examples: ["models ls"],

    /// Show the default model, or choose the account's. With --project, choose that project's
    ChooseDefault: "models default" => default,
    args: {
        /// As <provider>/<model>
        model: Option<String>,
    },
    examples: ["models default anthropic/claude-sonnet-5-5", "models default local/qwen3:8b --project website"],
}

struct Listed<'a> {
    model: &'a Model,
    is_default: bool,
}

rows! {
    Listed<'_>: |listed| {
        "ID" => listed.model.id,
        "Default" => listed.is_default,
        "Context" => listed.model.context_window,
        "Output" => listed.model.max_output_tokens,
    }
}

fn listed(ModelList { models, default_model }: ModelList) -> View {
    let rows = models.iter().map(|model| Listed { model, is_default: default_model.as_ref() == Some(&model.id) });
    table(&rows.collect::<Vec<_>>(), NONE_YET)
}

fn its_default(reply: ModelList) -> View {
    reply.default_model.map_or_else(|| note(NONE_YET), text)
}

/// A session can read its project's models, and not its account's.
async fn read(cli: &Cli, render: fn(ModelList) -> View) -> Result {
    if cli.named_project().is_some() {
        return cli.show(ListProjectModels { project_id: cli.project().await? }, render).await;
    }
    cli.show(ListModels { account_id: cli.account().await? }, render).await
}

async fn list(cli: &Cli, _: Ls) -> Result {
    read(cli, listed).await
}

async fn default(cli: &Cli, ChooseDefault { model }: ChooseDefault) -> Result {
    match model {
        None => read(cli, its_default).await,
        model if cli.flags.project.is_some() => {
            cli.show(SetProjectModel { project_id: cli.project().await?, model }, its_default).await
        }
        Some(model) => cli.show(SetDefaultModel { account_id: cli.account().await?, model }, its_default).await,
    }
}
