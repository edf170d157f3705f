use beeuni_api::{
    AccountRole, Problem,
    accounts::SetMember,
    providers::{
        AddProvider, ListModels, ListProviders, ProviderKind, ProviderTest, RemoveProvider, SetDefaultModel,
        SetProvider, TestProvider,
    },
};

use crate::support::*;

fn unchanged(person: &Person) -> SetProvider {
    SetProvider {
        account_id: person.account_id,
        name: "scripted".parse().unwrap(),
        base_url: None,
        key: None,
        models: vec![],
        remove_models: vec![],
        context_window: None,
        max_output_tokens: None,
    }
}

async fn test(person: &Person) -> Result<ProviderTest, Problem> {
    person.call(TestProvider { account_id: person.account_id, name: "scripted".parse()?, model: None }).await
}

#[tokio::test]
async fn a_provider_is_tested_in_its_own_wire_format_and_a_broken_answer_fails() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    for wire in [Wire::Anthropic, Wire::Responses, Wire::Google, Wire::OpenRouter, Wire::Compatible] {
        let model = ScriptedModel::start(wire).await?;
        let added = mira.call(model.provider(&mira)).await?;
        model.says("OK, and ready.").then(Step::BreakOff(Reply::text("OK"))).fails(404, "No such model");

        let tested = test(&mira).await?;
        assert_eq!((&tested.model, &*tested.reply), (&added.models[0].id, "OK, and ready."));
        assert!(test(&mira).await.unwrap_err().detail.contains("ended before it was complete"), "{wire:?}");
        assert!(test(&mira).await.unwrap_err().detail.contains("HTTP 404: No such model. Check"), "{wire:?}");
        mira.call(RemoveProvider { account_id: mira.account_id, name: added.name.parse()? }).await?;
        model.finish()?;
    }
    server.finish().await
}

#[tokio::test]
async fn a_key_is_never_shown_and_never_follows_to_another_origin() -> TestResult {
    let server = TestServer::start_with(|serve| _ = serve.env("ANTHROPIC_API_KEY", MODEL_KEY)).await?;
    let mira = server.sign_up("mira").await?;
    let model = ScriptedModel::start(Wire::Anthropic).await?;
    mira.call(AddProvider { key: Some(format!("\u{feff}{MODEL_KEY}\r\n").into()), ..model.provider(&mira) }).await?;

    model.fails(401, &format!("Incorrect API key provided: {MODEL_KEY}"));
    assert_eq!(
        test(&mira).await.unwrap_err().detail,
        "scripted/claude-sonnet-5-5 failed. HTTP 401: Incorrect API key provided: [the key]. \
         Give it a new key with `beeuni providers set scripted --key-stdin`."
    );
    let listed = mira.call(ListProviders { account_id: mira.account_id }).await?;
    assert!(listed.providers[0].has_key && !serde_json::to_string(&listed)?.contains(MODEL_KEY));
    for file in std::fs::read_dir(server.path("data"))?.map(|entry| entry.unwrap().path()).chain([server.path("log")]) {
        assert!(!String::from_utf8_lossy(&std::fs::read(&file).unwrap_or_default()).contains(MODEL_KEY), "{file:?}");
    }

    let elsewhere = ScriptedModel::start(Wire::Anthropic).await?;
    let moved = SetProvider { base_url: Some(elsewhere.base_url.clone()), ..unchanged(&mira) };
    assert!(mira.call(moved.clone()).await.unwrap_err().detail.contains("Give a key again"));
    assert!(!mira.call(SetProvider { key: Some("".into()), ..moved }).await?.has_key);
    assert_eq!(status(test(&mira).await), 502);
    assert_eq!(elsewhere.take_refusals(), ["wrong key"]);
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn only_the_operator_points_a_provider_at_a_private_address() -> TestResult {
    let server = TestServer::start().await?;
    let (operator, omar) = (server.sign_up("mira").await?, server.sign_up("omar").await?);
    let model = ScriptedModel::of(&operator).await?;
    omar.call(model.provider(&omar)).await?;
    assert!(test(&omar).await.unwrap_err().detail.contains("--allow-private-host"));

    let account_id = operator.account_id;
    operator.call(SetMember { account_id, email: omar.email.clone(), role: AccountRole::Admin }).await?;
    omar.call(SetProvider { base_url: Some(format!("{}/admin", model.base_url)), ..unchanged(&operator) }).await?;
    assert!(test(&operator).await.unwrap_err().detail.contains("--allow-private-host"));
    model.finish()?;
    server.finish().await
}

#[tokio::test]
async fn the_first_model_is_the_default_until_another_is_chosen() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let account_id = mira.account_id;
    let _model = ScriptedModel::of(&mira).await?;
    let small = SetProvider { models: vec!["a-small-one".parse()?], context_window: Some(8192), ..unchanged(&mira) };
    let limits: Vec<_> =
        mira.call(small).await?.models.iter().map(|it| (it.context_window, it.max_output_tokens)).collect();
    assert_eq!(limits, [(200_000, 32_000), (8192, 2048)]);
    let default = async || mira.call(ListModels { account_id }).await.unwrap().default_model;
    assert_eq!(default().await.as_deref(), Some("scripted/claude-sonnet-5-5"));

    mira.call(SetDefaultModel { account_id, model: "a-small-one".into() }).await?;
    assert_eq!(default().await.as_deref(), Some("scripted/a-small-one"));
    let unknown = mira.call(SetDefaultModel { account_id, model: "gpt-9".into() }).await.unwrap_err();
    assert!(unknown.detail.contains("Use one of scripted/claude-sonnet-5-5, scripted/a-small-one"), "{unknown}");

    mira.call(SetProvider { remove_models: vec!["a-small-one".parse()?], ..unchanged(&mira) }).await?;
    assert_eq!(default().await.as_deref(), Some("scripted/claude-sonnet-5-5"));
    mira.call(RemoveProvider { account_id, name: "Scripted".parse()? }).await?;
    assert_eq!(default().await, None);
    server.finish().await
}

#[tokio::test]
async fn a_provider_that_could_not_work_is_refused_with_the_cause() -> TestResult {
    let server = TestServer::start().await?;
    let mira = server.sign_up("mira").await?;
    let good = ScriptedModel::start(Wire::Compatible).await?.provider(&mira);
    for (bad, cause) in [
        (AddProvider { base_url: Some("localhost:11434".into()), ..good.clone() }, "not a web address"),
        (AddProvider { base_url: Some("https://example.com/v1?key=abc".into()), ..good.clone() }, "no password, query"),
        (AddProvider { kind: ProviderKind::Anthropic, base_url: None, key: None, ..good.clone() }, "needs an API key"),
        (AddProvider { key: Some("one\ntwo".into()), ..good.clone() }, "not an API key"),
        (AddProvider { models: vec![], ..good.clone() }, "at least one model"),
        (AddProvider { context_window: Some(128), ..good.clone() }, "a window of at least 4096"),
    ] {
        let problem = mira.call(bad).await.unwrap_err();
        assert!(problem.status == 400 && problem.detail.contains(cause), "{problem}");
    }
    mira.call(good.clone()).await?;
    assert_eq!(status(mira.call(good).await), 409);
    server.finish().await
}
