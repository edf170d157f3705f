//! A BERT sentence-embedding model, read from a folder as Hugging Face lays it out, and run on one core.

mod bert;
mod tokenizer;
mod weights;

use std::{
    collections::{BTreeSet, HashMap},
    fs,
    path::Path,
};

use ndarray::{Array1, ArrayView2, Axis};
use serde::{Deserialize, de::DeserializeOwned};

use self::{bert::Bert, tokenizer::Tokenizer, weights::Weights};
use crate::{Document, Vector};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";
const POOLING: &str = "1_Pooling/config.json";
pub const REQUIRED_FILES: [&str; 3] = [CONFIG, TOKENIZER, WEIGHTS];
pub const OPTIONAL_FILES: [&str; 1] = [POOLING];

/// A pass reads all of the weights, and with more than this its work no longer fits in a core's cache.
const DOCUMENTS_PER_PASS: usize = 4;

/// What is wrong with which of a model's files.
#[derive(Debug, thiserror::Error)]
#[error("{file}: {cause}")]
pub struct ModelError {
    file: &'static str,
    cause: String,
}

impl ModelError {
    fn new(file: &'static str, cause: impl ToString) -> Self {
        Self { file, cause: cause.to_string() }
    }
}

type Result<T> = std::result::Result<T, ModelError>;

#[derive(Default, Deserialize)]
struct Pooling {
    /// Whether the first token stands for the text. Otherwise the mean of all does.
    #[serde(default)]
    pooling_mode_cls_token: bool,
}

pub struct Model {
    id: String,
    tokenizer: Tokenizer,
    bert: Bert,
    pooling: Pooling,
}

impl Model {
    pub fn load(folder: &Path) -> Result<Self> {
        let config = bert::Config::check(read_json(folder, CONFIG)?)?;
        let tokenizer = Tokenizer::new(read_json(folder, TOKENIZER)?)?;
        let pooling: Pooling =
            if folder.join(POOLING).exists() { read_json(folder, POOLING)? } else { Pooling::default() };
        let weights = Weights::open(&folder.join(WEIGHTS))?;
        let id =
            format!("{}-{}", weights.fingerprint()?, if pooling.pooling_mode_cls_token { "first" } else { "mean" });
        let model = Self { id, tokenizer, bert: Bert::load(&config, weights)?, pooling };
        model.embed_query("Files that do not belong together fail here, and not in a search.")?;
        Ok(model)
    }

    /// Vectors compare only where their models have one id. It comes from the files, and not from where they are.
    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn embed_query(&self, query: &str) -> Result<Vector> {
        Ok(Vector::new(&self.directions([query].into())?[query].to_vec()))
    }

    pub fn embed_documents(&self, documents: &[Document]) -> Result<Vec<Vector>> {
        let mut vectors = Vec::new();
        for documents in documents.chunks(DOCUMENTS_PER_PASS) {
            let views: Vec<_> = documents.iter().map(Document::views).collect();
            let directions = self.directions(views.iter().flatten().map(String::as_str).collect())?;
            for views in &views {
                let [summary, heading, whole] = views.each_ref().map(|view| &directions[&**view]);
                vectors.push(Vector::new(&(summary + heading + whole).to_vec()));
            }
        }
        Ok(vectors)
    }

    /// Each has a length of 1.
    fn directions<'a>(&self, texts: BTreeSet<&'a str>) -> Result<HashMap<&'a str, Array1<f32>>> {
        let tokens = texts.iter().map(|text| self.tokenizer.encode(text)).collect::<Result<Vec<_>>>()?;
        let encoded = self.bert.encode(&tokens)?;
        let pooled = bert::spans(&tokens).map(|rows| self.pool(encoded.slice_axis(Axis(0), rows.into())));
        Ok(texts.into_iter().zip(pooled.map(|vector| &vector / vector.dot(&vector).sqrt())).collect())
    }

    fn pool(&self, tokens: ArrayView2<f32>) -> Array1<f32> {
        if self.pooling.pooling_mode_cls_token { tokens.row(0).to_owned() } else { tokens.sum_axis(Axis(0)) }
    }
}

fn read_json<T: DeserializeOwned>(folder: &Path, file: &'static str) -> Result<T> {
    let bytes = fs::read(folder.join(file)).map_err(|error| ModelError::new(file, error))?;
    serde_json::from_slice(&bytes).map_err(|error| ModelError::new(file, error))
}
