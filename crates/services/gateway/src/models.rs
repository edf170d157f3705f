//! An account's models, and which of them a project uses.

use std::sync::Arc;

use beeuni_api::{
    AccountId, InProject, Problem, excerpt,
    providers::{ListModels, ListProjectModels, Model, ModelList, ResolveModel, SetDefaultModel, SetProjectModel},
};
use beeuni_core::{Call, Core, Result, Routes};
use beeuni_db::{Query, Sql, params, sql};
use beeuni_models::Limits;

const NO_MODEL: &str = "No model is set up. An admin of the account adds one with `beeuni providers add anthropic \
    --kind anthropic --model claude-sonnet-5-5 --key-stdin`, or for a local server `beeuni providers add local \
    --kind openai --base-url URL --model NAME`.";

pub(crate) fn mount(routes: &mut Routes, core: &Arc<Core>) {
    routes.of(core).add(list_models).add(set_default_model);
    routes.of(core).add(list_project_models).add(set_project_model).add(resolve_model);
}

async fn list_models(core: Arc<Core>, Call { proof, .. }: Call<ListModels>) -> Result<ModelList> {
    of_account(&core.db, proof.account_id).await
}

async fn list_project_models(core: Arc<Core>, Call { proof, .. }: Call<ListProjectModels>) -> Result<ModelList> {
    of_project(&core.db, *proof).await
}

async fn resolve_model(core: Arc<Core>, Call { proof, input, .. }: Call<ResolveModel>) -> Result<Model> {
    resolve(&core, *proof, input.model.as_deref()).await
}

/// The model that a choice means in a project. With no choice, the default.
pub async fn resolve(core: &Core, project: InProject, asked: Option<&str>) -> Result<Model> {
    Ok(choose(of_project(&core.db, project).await?, asked)?)
}

async fn set_default_model(
    _: Arc<Core>,
    Call { proof, input, writer, .. }: Call<SetDefaultModel>,
) -> Result<ModelList> {
    const CHOOSE: Sql = sql!("UPDATE models SET is_chosen = (provider = $2 AND name = $3) WHERE account_id = $1");
    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    let model = choose(of_account(&*tx, proof.account_id).await?, Some(&input.model))?;
    tx.execute(CHOOSE, params![proof.account_id, model.provider, model.name]).await?;
    let list = of_account(&*tx, proof.account_id).await?;
    tx.commit(model.id).await?;
    Ok(list)
}

async fn set_project_model(
    _: Arc<Core>,
    Call { proof, input, writer, .. }: Call<SetProjectModel>,
) -> Result<ModelList> {
    const FORGET: Sql = sql!("DELETE FROM project_models WHERE project_id = $1");
    const CHOOSE: Sql =
        sql!("INSERT INTO project_models (project_id, account_id, provider, name) VALUES ($1, $2, $3, $4)");
    let tx = writer.begin().await?;
    tx.lock(proof.account_id.as_str()).await?;
    tx.execute(FORGET, params![proof.project_id]).await?;
    if let Some(asked) = &input.model {
        let model = choose(of_account(&*tx, proof.account_id).await?, Some(asked))?;
        tx.execute(CHOOSE, params![proof.project_id, proof.account_id, model.provider, model.name]).await?;
    }
    let list = of_project(&*tx, *proof).await?;
    tx.commit(input.model.as_deref().unwrap_or("the account's default")).await?;
    Ok(list)
}

/// In the order of adding.
pub(crate) async fn of_account(db: &impl Query, account_id: AccountId) -> Result<ModelList> {
    const LIST: Sql = sql!(
        "SELECT provider, name, context_window, max_output_tokens, is_chosen FROM models
         WHERE account_id = $1 ORDER BY position"
    );
    type Row = (String, String, Option<u32>, Option<u32>, bool);
    let rows: Vec<Row> = db.all(LIST, params![account_id]).await?;
    let chosen = rows.iter().position(|(.., is_chosen)| *is_chosen).unwrap_or(0);
    let model = |(provider, name, window, output, _): Row| {
        let Limits { context_window, max_output_tokens } = Limits::of(&name, window, output);
        Model { id: format!("{provider}/{name}"), provider, name, context_window, max_output_tokens }
    };
    let models: Vec<Model> = rows.into_iter().map(model).collect();
    Ok(ModelList { default_model: models.get(chosen).map(|model| model.id.clone()), models })
}

pub(crate) async fn of_project(db: &impl Query, project: InProject) -> Result<ModelList> {
    const CHOSEN: Sql = sql!("SELECT provider || '/' || name FROM project_models WHERE project_id = $1");
    let chosen: Option<String> = db.optional(CHOSEN, params![project.project_id]).await?;
    let list = of_account(db, project.account_id).await?;
    Ok(ModelList { default_model: chosen.or(list.default_model), ..list })
}

/// The model that was asked for, by its id or by a name that only one has, or else the default.
pub(crate) fn choose(ModelList { models, default_model }: ModelList, asked: Option<&str>) -> Result<Model, Problem> {
    let Some(default_model) = default_model else { return Err(Problem::conflict(NO_MODEL).with_code("no_model")) };
    let asked = asked.map_or(&*default_model, str::trim);
    let named: Vec<&Model> = models.iter().filter(|model| model.name == asked).collect();
    let found = models.iter().find(|model| model.id == asked).or(named.first().copied().filter(|_| named.len() == 1));
    found.cloned().ok_or_else(|| {
        let known: Vec<&str> = models.iter().take(20).map(|model| model.id.as_str()).collect();
        let detail = format!(
            "This account has no model {}. Use one of {}, or add it with `beeuni providers set <name> --model <model>`.",
            excerpt(asked),
            known.join(", ")
        );
        Problem::not_found(detail).with_code("unknown_model")
    })
}
