//! Calls to a model: the agent's, and the test of a provider.

use std::{pin::pin, sync::Arc, time::Duration};

use beeuni_api::{
    AccountId, Event, Events, Problem,
    providers::{CallModel, Conversation, Message, Model, ModelEvent, ProviderTest, TestProvider},
};
use beeuni_core::{Call, Result, Routes};
use futures_util::StreamExt;
use tokio::time::{Instant, timeout};

use crate::{Gateway, models, providers::Stored, upstream::Upstream};

/// Within the time that an MCP client waits for a tool.
const TEST_TIMEOUT: Duration = Duration::from_secs(40);
/// Room for a model that reasons first.
const TEST_OUTPUT_TOKENS: u32 = 1024;

pub(crate) fn mount(routes: &mut Routes, gateway: &Arc<Gateway>) {
    routes.of(gateway).add(call_model).add(test_provider);
}

async fn call_model(gateway: Arc<Gateway>, call: Call<CallModel>) -> Result<Events<ModelEvent>> {
    let Call { proof, input, writer, .. } = call;
    let model = models::choose(models::of_account(&gateway.core.db, proof.account_id).await?, Some(&input.model))?;
    let upstream = gateway.upstream(proof.account_id, model).await?;
    writer.record_before_effect(&upstream.model.id).await?;

    let cache_key = proof.caller().session_id.map_or(proof.project_id.to_string(), |session| session.to_string());
    Ok(Events::new(upstream.ask(&input.conversation, &cache_key)?.map(|data| Ok(Event { id: None, data }))))
}

async fn test_provider(gateway: Arc<Gateway>, call: Call<TestProvider>) -> Result<ProviderTest> {
    let Call { proof, input, writer, .. } = call;
    let db = &gateway.core.db;
    let provider = Stored::find(db, proof.account_id, &input.name).await?;
    let mut list = models::of_account(db, proof.account_id).await?;
    list.models.retain(|model| model.provider == provider.name);
    list.default_model = list.models.first().map(|model| model.id.clone());
    let mut model = models::choose(list, input.model.as_deref())?;
    model.max_output_tokens = model.max_output_tokens.min(TEST_OUTPUT_TOKENS);
    let upstream = gateway.upstream(proof.account_id, model).await?;
    writer.record_before_effect(&upstream.model.id).await?;

    let messages = vec![Message::User { text: "Reply with the one word: OK".into() }];
    let started = Instant::now();
    let events = upstream.ask(&Conversation { messages, ..Conversation::default() }, proof.account_id.as_str())?;
    let mut ending = pin!(events.skip_while(|event| std::future::ready(matches!(event, ModelEvent::Delta(_)))));
    let detail = match timeout(TEST_TIMEOUT, ending.next()).await {
        Ok(Some(ModelEvent::Answer(answer))) => {
            let milliseconds = started.elapsed().as_millis() as u64;
            return Ok(ProviderTest { reply: answer.text(), model: answer.model, milliseconds });
        }
        Ok(Some(ModelEvent::Failure(failure))) => failure.message,
        _ => format!("{} gave no answer in {TEST_TIMEOUT:?}. If it is loading its model, try again.", provider.name),
    };
    Err(Problem::bad_gateway(detail).with_code("provider_failed").into())
}

impl Gateway {
    async fn upstream(&self, account_id: AccountId, model: Model) -> Result<Upstream> {
        let provider = Stored::find(&self.core.db.by_key(), account_id, &model.provider).await?;
        let egress = if provider.is_trusted { &self.unguarded } else { &self.core.egress };
        Ok(Upstream {
            egress: egress.clone(),
            address: provider.address()?,
            key: provider.key(&self.core.vault)?,
            model,
        })
    }
}
