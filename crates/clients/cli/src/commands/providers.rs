use beeuni_api::providers::{
    AddProvider, ListProviders, ModelName, Provider, ProviderKind, ProviderName, RemoveProvider, SetProvider,
    TestProvider,
};

use super::prelude::*;

commands! {
    /// List the account's model providers
    Ls: "providers ls" => list,
    args: {},
    examples: ["providers ls"],

    /// Add a model provider. The account's first model becomes its default
    Add: "providers add" => add,
    args: {
        /// The first part of its models' ids
        name: ProviderName,
        /// anthropic, openai (or any compatible server), openai-responses, google or openrouter [default: its name]
        #[arg(long)]
        kind: Option<ProviderKind>,
        /// A model, as the provider names it. Repeatable
        #[arg(long = "model", required = true, value_name = "MODEL")]
        models: Vec<ModelName>,
        #[command(flatten)]
        settings: Settings,
    },
    examples: [
        "providers add anthropic --model claude-sonnet-5-5 --key-stdin < key.txt",
        "providers add local --kind openai --base-url http://localhost:11434/v1 --model qwen3:8b",
    ],

    /// Change a provider's address, key or models
    Set: "providers set" => set,
    args: {
        /// As `providers ls` gives it
        name: ProviderName,
        /// A model to add, or to give the limits below. Repeatable
        #[arg(long = "model", value_name = "MODEL")]
        models: Vec<ModelName>,
        /// A model to remove. Repeatable
        #[arg(long = "remove-model", value_name = "MODEL")]
        remove_models: Vec<ModelName>,
        /// Remove its API key
        #[arg(long, conflicts_with = "key_stdin")]
        remove_key: bool,
        #[command(flatten)]
        settings: Settings,
    },
    examples: ["providers set anthropic --key-stdin < key.txt", "providers set local --context-window 32768"],

    /// Ask a provider one short question, to see that it works
    Test: "providers test" => test,
    args: {
        /// As `providers ls` gives it
        name: ProviderName,
        /// [default: its first]
        #[arg(long)]
        model: Option<ModelName>,
    },
    examples: ["providers test anthropic"],

    /// Remove a provider, with its key and its models
    Rm: "providers rm" => remove,
    args: {
        /// As `providers ls` gives it
        name: ProviderName,
    },
    examples: ["providers rm local"],
}

#[derive(clap::Args)]
struct Settings {
    /// Its address, where that is not the vendor's own
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// Read its API key from standard input
    #[arg(long)]
    key_stdin: bool,
    /// How much its models can read at once
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<u32>,
    /// The longest answer of its models
    #[arg(long, value_name = "TOKENS")]
    max_output_tokens: Option<u32>,
}

rows! {
    Provider: |provider| {
        "Name" => provider.name,
        "Kind" => provider.kind,
        "Base URL" => provider.base_url,
        "Key" => provider.has_key,
        "Models" => provider.models.iter().map(|model| &model.name).collect::<Vec<_>>(),
    }
}

pub const NONE_YET: &str = "No model provider yet. `beeuni providers add --help` shows how to add one.";

async fn list(cli: &Cli, _: Ls) -> Result {
    cli.show(ListProviders { account_id: cli.account().await? }, |reply| table(&reply.providers, NONE_YET)).await
}

async fn add(cli: &Cli, Add { name, kind, models, settings }: Add) -> Result {
    let Settings { base_url, key_stdin, context_window, max_output_tokens } = settings;
    let kind = kind.or(name.parse().ok()).ok_or_else(|| {
        Failure::Usage(format!("Say which API {name} speaks, with --kind. For a compatible server, that is openai."))
    })?;
    let (account_id, key) = (cli.account().await?, cli.read_key_if(key_stdin, "API key")?);
    let next = format!("Try it with `beeuni providers test {name}`.");
    let input = AddProvider { account_id, name, kind, base_url, key, models, context_window, max_output_tokens };
    cli.show(input, |provider| details(&provider).note(next)).await
}

async fn set(cli: &Cli, Set { name, models, remove_models, remove_key, settings }: Set) -> Result {
    let Settings { base_url, key_stdin, context_window, max_output_tokens } = settings;
    let account_id = cli.account().await?;
    let key = cli.read_key_if(key_stdin, "API key")?.or(remove_key.then(|| "".into()));
    let input =
        SetProvider { account_id, name, base_url, key, models, remove_models, context_window, max_output_tokens };
    cli.show(input, |provider| details(&provider)).await
}

async fn test(cli: &Cli, Test { name, model }: Test) -> Result {
    let input = TestProvider { account_id: cli.account().await?, name, model };
    cli.show(input, |test| text(test.reply).note(format!("{} answered in {} ms.", test.model, test.milliseconds))).await
}

async fn remove(cli: &Cli, Rm { name }: Rm) -> Result {
    let (account_id, done) = (cli.account().await?, note(format!("Removed {name}.")));
    cli.confirm(&format!("Remove the provider {name}, with its key and its models?"))?;
    cli.show(RemoveProvider { account_id, name }, |_| done).await
}
