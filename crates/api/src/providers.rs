//! Model providers, their models, and calls to them. A model's id is `<provider>/<model>`.

pub use beeuni_models::{Conversation, Failure, FailureKind, Message, ModelEvent, Tool};

use crate::{
    AccountId, Done, Events, Plaintext, ProjectId, Timestamp,
    access::words,
    can, excerpt,
    operation::{operation, types},
    text::checked_text,
};

operation! {
    /// List an account's model providers. Their keys are never returned.
    ListProviders: GET "/v1/accounts/{accountId}/providers",
    input: { account_id: AccountId },
    output: ProviderList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "provider.list",

    /// Add a model provider (an LLM API) to an account. The account's first model becomes its default.
    AddProvider: POST "/v1/accounts/{accountId}/providers",
    input: {
        account_id: AccountId,
        name: ProviderName,
        kind: ProviderKind,
        /// Such as `http://localhost:11434/v1`. Without it, the vendor's own.
        base_url: Option<String>,
        /// The API key. A local server may need none.
        key: Option<Plaintext>,
        /// At least one, named as the provider names it.
        models: Vec<ModelName>,
        /// Of these models, in tokens. Without it, a default that goes by the model's name.
        context_window: Option<u32>,
        /// The longest answer of these models, in tokens.
        max_output_tokens: Option<u32>,
    },
    output: Provider,
    requires: can::ManageProviders,
    credentials: NotSessions,
    audit: "provider.add",

    /// Change a model provider's address, key or models. What is left out stays as it is.
    SetProvider: PATCH "/v1/accounts/{accountId}/providers/{name}",
    input: {
        account_id: AccountId,
        name: ProviderName,
        /// A key never follows to another origin: give it again.
        base_url: Option<String>,
        /// An empty one removes the key.
        key: Option<Plaintext>,
        /// Models to add, or to give the limits below.
        #[serde(default)]
        models: Vec<ModelName>,
        #[serde(default)]
        remove_models: Vec<ModelName>,
        /// Of `models`, or of all the provider's models if none is named.
        context_window: Option<u32>,
        /// Of `models`, or of all the provider's models if none is named.
        max_output_tokens: Option<u32>,
    },
    output: Provider,
    requires: can::ManageProviders,
    credentials: NotSessions,
    audit: "provider.set",

    /// Test a model provider with one short question. It fails with the provider's own error.
    TestProvider: POST "/v1/accounts/{accountId}/providers/{name}/test",
    input: {
        account_id: AccountId,
        name: ProviderName,
        /// Without it, the provider's first.
        model: Option<ModelName>,
    },
    output: ProviderTest,
    requires: can::ManageProviders,
    credentials: NotSessions,
    audit: "provider.test",

    /// Remove a model provider, with its key and its models.
    RemoveProvider: DELETE "/v1/accounts/{accountId}/providers/{name}",
    input: { account_id: AccountId, name: ProviderName },
    output: Done,
    requires: can::ManageProviders,
    credentials: NotSessions,
    audit: "provider.remove",

    /// List an account's models, and its default.
    ListModels: GET "/v1/accounts/{accountId}/models",
    input: { account_id: AccountId },
    output: ModelList,
    requires: can::ReadAccount,
    credentials: NotSessions,
    audit: "model.list",

    /// Choose an account's default model.
    SetDefaultModel: PUT "/v1/accounts/{accountId}/models/default",
    input: {
        account_id: AccountId,
        /// `<provider>/<model>`.
        model: String,
    },
    output: ModelList,
    requires: can::ManageProviders,
    credentials: NotSessions,
    audit: "model.set_default",

    /// List the models that a project can use, and its default.
    ListProjectModels: GET "/v1/projects/{projectId}/models",
    input: { project_id: ProjectId },
    output: ModelList,
    requires: can::ReadProject,
    credentials: Any,
    audit: "model.list",

    /// Choose a project's default model, which comes before the account's.
    SetProjectModel: PUT "/v1/projects/{projectId}/models/default",
    input: {
        project_id: ProjectId,
        /// `<provider>/<model>`. Without it, the project follows its account again.
        model: Option<String>,
    },
    output: ModelList,
    requires: can::ManageProject,
    credentials: NotSessions,
    audit: "model.set_default",

    /// Find the model that a session of this project would use. If there is none, the error says how to add it.
    ResolveModel: GET "/v1/projects/{projectId}/models/resolve",
    input: {
        project_id: ProjectId,
        /// The session's or its agent's choice. Without it, the project's default.
        model: Option<String>,
    },
    output: Model,
    requires: can::ReadProject,
    credentials: Any,
    audit: "model.resolve",

    /// Stream a model's answer to a conversation. Only the built-in agent calls this.
    CallModel: POST "/v1/projects/{projectId}/models/call",
    input: { project_id: ProjectId, model: String, conversation: Conversation },
    output: Events<ModelEvent>,
    requires: can::UseModels,
    credentials: Agent,
    audit: "model.call",
    max_body_bytes: 64 << 20,
}

words! {
    ProviderKind {
        Anthropic = "anthropic",
        /// OpenAI itself, or with a `base_url` any server that speaks Chat Completions: Ollama, llama.cpp, vLLM.
        Openai = "openai",
        /// Another server that speaks OpenAI's Responses API, such as Azure's.
        OpenaiResponses = "openai-responses",
        Google = "google",
        Openrouter = "openrouter",
    }
}

checked_text! {
    /// The first part of its models' ids: 1 to 40 letters, digits, `-` or `_`, kept in lower case.
    ProviderName,
    |text| {
        let name = text.trim().to_ascii_lowercase();
        let is_plain = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_plain && (1..=40).contains(&name.len()) {
            Ok(name)
        } else {
            Err(format!("{} cannot name a provider. Use 1 to 40 letters, digits, - or _.", excerpt(text)))
        }
    }
}

checked_text! {
    /// A model as its provider names it, such as `claude-sonnet-5-5` or `qwen3:8b`.
    ModelName,
    |text| {
        let name = text.trim();
        if name.bytes().all(|byte| byte.is_ascii_graphic()) && (1..=200).contains(&name.len()) {
            Ok(name.to_owned())
        } else {
            Err(format!("{} cannot name a model. Use the provider's id for it, with no spaces.", excerpt(text)))
        }
    }
}

types! {
    Provider {
        name: String,
        kind: ProviderKind,
        base_url: String,
        has_key: bool,
        models: Vec<Model>,
        created_at: Timestamp,
    }
    ProviderList { providers: Vec<Provider> }
    ProviderTest { model: String, reply: String, milliseconds: u64 }

    Model {
        /// `<provider>/<name>`.
        id: String,
        provider: String,
        name: String,
        context_window: u32,
        max_output_tokens: u32,
    }
    ModelList {
        models: Vec<Model>,
        /// The id of the model that is used when neither a session nor its agent names one.
        default_model: Option<String>,
    }
}
