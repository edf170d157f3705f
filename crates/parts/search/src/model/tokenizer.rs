//! Text in, token numbers out.

use std::collections::HashMap;

use rten_text::{
    models::{Model, WordPiece},
    normalizers::{self, BertOptions, Normalizer},
    pre_tokenizers::{self, PreTokenizer},
};
use serde::Deserialize;

use super::{ModelError, Result, TOKENIZER};

/// Time grows with the number of tokens, and some 70 words say what a text is about.
pub(super) const MAX_TOKENS: usize = 96;

#[derive(Deserialize)]
pub(super) struct File {
    normalizer: Option<Normalization>,
    model: Pieces,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Normalization {
    lowercase: bool,
    strip_accents: Option<bool>,
}

#[derive(Deserialize)]
struct Pieces {
    vocab: Vocabulary,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "only WordPiece tokenizers can be used")]
enum Vocabulary {
    WordPiece(HashMap<String, u32>),
}

/// Put together from the library's parts, since its own `Tokenizer` cannot be shared between threads.
pub(super) struct Tokenizer {
    normalizer: normalizers::Bert,
    pieces: WordPiece,
    start: u32,
    end: u32,
}

impl Tokenizer {
    pub(super) fn new(file: File) -> Result<Self> {
        let Vocabulary::WordPiece(vocabulary) = file.model.vocab;
        let [Some(start), Some(end), Some(_)] = ["[CLS]", "[SEP]", "[UNK]"].map(|it| vocabulary.get(it).copied())
        else {
            return Err(ModelError::new(TOKENIZER, "only WordPiece tokenizers can be used"));
        };
        let Normalization { lowercase, strip_accents } = file.normalizer.unwrap_or_default();
        let options = BertOptions { lowercase, strip_accents: strip_accents.unwrap_or(lowercase) };
        let pieces = WordPiece::from_vocab(vocabulary, Default::default());
        Ok(Self { normalizer: normalizers::Bert::new(options), pieces, start, end })
    }

    pub(super) fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let (text, _) = self.normalizer.normalize(text).map_err(|error| ModelError::new(TOKENIZER, error))?;
        let words =
            pre_tokenizers::Bert::new().pre_tokenize(&text).map_err(|error| ModelError::new(TOKENIZER, error))?;
        let mut tokens = vec![self.start];
        for word in words {
            tokens.extend(self.pieces.encode(word).map_err(|error| ModelError::new(TOKENIZER, error))?);
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(self.end);
        Ok(tokens)
    }
}
