mod answer;
mod request;

pub(crate) use answer::Reading;
pub(crate) use request::request;

/// The servers whose Chat Completions need more than OpenAI's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Plain,
    Google,
    OpenRouter,
}

/// Where servers put a model's reasoning: llama.cpp and DeepSeek in the first; Ollama, vLLM and OpenRouter in the second.
const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];
