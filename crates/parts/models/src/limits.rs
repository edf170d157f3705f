//! How much a model reads and writes, where nobody has said.

/// In tokens.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    pub context_window: u32,
    pub max_output_tokens: u32,
}

/// The start of a name, the context window and the longest answer. The first match wins. Each row holds for the
/// least of its family: too small a window only compacts early.
const FAMILIES: &[(&str, u32, u32)] = &[
    ("claude-3", 200_000, 8_192),
    ("claude-", 200_000, 32_000),
    ("gemini-", 1_000_000, 32_000),
    ("gpt-4", 128_000, 16_000),
    ("gpt-5", 272_000, 32_000),
    ("gpt-6", 272_000, 32_000),
    ("o3", 200_000, 32_000),
    ("o4", 200_000, 32_000),
];

impl Limits {
    /// Fills in what is not given. A model of no known family is taken to be a small one on a local server.
    pub fn of(model: &str, context_window: Option<u32>, max_output_tokens: Option<u32>) -> Self {
        let name = model.rsplit('/').next().unwrap_or(model);
        let family = FAMILIES.iter().find(|(start, ..)| name.starts_with(start));
        let (_, usual_window, usual_output) = family.copied().unwrap_or(("", 32_768, 8_192));
        let context_window = context_window.unwrap_or(usual_window);
        Self { context_window, max_output_tokens: max_output_tokens.unwrap_or(usual_output.min(context_window / 4)) }
    }
}
