//! BERT's encoder. A matrix has a row for each token, of one text after another, so nothing is padded.

use std::ops::Range;

use ndarray::{Array1, Array2, Zip, linalg::general_mat_mul, s};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{Gelu, Softmax};
use serde::Deserialize;

use super::{CONFIG, ModelError, Result, tokenizer::MAX_TOKENS, weights::Weights};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

impl Config {
    pub(super) fn check(self) -> Result<Self> {
        let Self { model_type, hidden_act, hidden_size, num_attention_heads: heads, .. } = &self;
        let cause = if model_type != "bert" {
            format!("its model_type is {model_type:?}, and only \"bert\" can be used")
        } else if !hidden_act.starts_with("gelu") {
            format!("its hidden_act is {hidden_act:?}, and only \"gelu\" can be used")
        } else if *hidden_size == 0 || !hidden_size.is_multiple_of(*heads) {
            "its hidden_size is no multiple of its num_attention_heads".into()
        } else {
            return Ok(self);
        };
        Err(ModelError::new(CONFIG, cause))
    }
}

pub(super) struct Bert {
    /// The table of tokens is half of the model, and a text needs few of its rows. So it stays on disk.
    weights: Weights,
    /// What is added to a token for its place in the text.
    places: Array2<f32>,
    norm: Norm,
    layers: Vec<Layer>,
}

/// The rows of each text.
pub(super) fn spans(texts: &[Vec<u32>]) -> impl Iterator<Item = Range<usize>> {
    texts.iter().scan(0, |end, text| Some(std::mem::replace(end, *end + text.len())..*end))
}

impl Bert {
    pub(super) fn load(config: &Config, weights: Weights) -> Result<Self> {
        let table = |name, rows| weights.rows(&format!("embeddings.{name}.weight"), config.hidden_size, 0..rows);
        let layers = (0..config.num_hidden_layers).map(|number| Layer::load(config, &weights, number));
        Ok(Self {
            places: table("position_embeddings", MAX_TOKENS)? + table("token_type_embeddings", 1)?,
            norm: Norm::load(config, &weights, "embeddings.LayerNorm")?,
            layers: layers.collect::<Result<_>>()?,
            weights,
        })
    }

    pub(super) fn encode(&self, texts: &[Vec<u32>]) -> Result<Array2<f32>> {
        let width = self.places.ncols();
        let mut tokens = Array2::zeros((texts.iter().map(Vec::len).sum(), width));
        let placed = texts.iter().flat_map(|text| text.iter().map(|token| *token as usize).zip(self.places.rows()));
        for (mut row, (token, place)) in tokens.rows_mut().into_iter().zip(placed) {
            let word = self.weights.rows("embeddings.word_embeddings.weight", width, token..token + 1)?;
            row.assign(&(word + place).row(0));
        }
        Ok(self.layers.iter().fold(self.norm.apply(tokens), |tokens, layer| layer.apply(tokens, texts)))
    }
}

struct Layer {
    heads: usize,
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mixed_norm: Norm,
    widen: Linear,
    narrow: Linear,
    output_norm: Norm,
}

impl Layer {
    fn load(config: &Config, weights: &Weights, number: usize) -> Result<Self> {
        let (width, wide) = (config.hidden_size, config.intermediate_size);
        let linear = |name, from, to| Linear::load(weights, &format!("encoder.layer.{number}.{name}"), from, to);
        let norm = |name| Norm::load(config, weights, &format!("encoder.layer.{number}.{name}.LayerNorm"));
        Ok(Self {
            heads: config.num_attention_heads,
            query: linear("attention.self.query", width, width)?,
            key: linear("attention.self.key", width, width)?,
            value: linear("attention.self.value", width, width)?,
            mix: linear("attention.output.dense", width, width)?,
            mixed_norm: norm("attention.output")?,
            widen: linear("intermediate.dense", width, wide)?,
            narrow: linear("output.dense", wide, width)?,
            output_norm: norm("output")?,
        })
    }

    fn apply(&self, tokens: Array2<f32>, texts: &[Vec<u32>]) -> Array2<f32> {
        let tokens = self.mixed_norm.apply(self.mix.apply(&self.attend(&tokens, texts)) + tokens);
        let mut wide = self.widen.apply(&tokens);
        each_row(&mut wide, |row| Gelu {}.map_mut(row));
        self.output_norm.apply(self.narrow.apply(&wide) + tokens)
    }

    fn attend(&self, tokens: &Array2<f32>, texts: &[Vec<u32>]) -> Array2<f32> {
        let [queries, keys, values] = [&self.query, &self.key, &self.value].map(|linear| linear.apply(tokens));
        let (mut attended, head_width) = (Array2::zeros(tokens.dim()), tokens.ncols() / self.heads);
        let scale = (head_width as f32).sqrt().recip();
        for rows in spans(texts) {
            let mut attention = Array2::zeros((rows.len(), rows.len()));
            for head in 0..self.heads {
                let part = s![rows.clone(), head * head_width..(head + 1) * head_width];
                general_mat_mul(scale, &queries.slice(part), &keys.slice(part).t(), 0.0, &mut attention);
                each_row(&mut attention, |row| _ = Softmax::new_mut(row).dispatch());
                general_mat_mul(1.0, &attention, &values.slice(part), 0.0, &mut attended.slice_mut(part));
            }
        }
        attended
    }
}

fn each_row(matrix: &mut Array2<f32>, change: impl FnMut(&mut [f32])) {
    matrix.rows_mut().into_iter().filter_map(|row| row.into_slice()).for_each(change);
}

struct Linear {
    /// A row for each input, which is the order that multiplication reads fastest.
    weight: Array2<f32>,
    bias: Array1<f32>,
}

impl Linear {
    fn load(weights: &Weights, name: &str, from: usize, to: usize) -> Result<Self> {
        let weight = weights.rows(&format!("{name}.weight"), from, 0..to)?.t().as_standard_layout().into_owned();
        Ok(Self { weight, bias: weights.vector(&format!("{name}.bias"), to)? })
    }

    fn apply(&self, input: &Array2<f32>) -> Array2<f32> {
        input.dot(&self.weight) + &self.bias
    }
}

struct Norm {
    weight: Array1<f32>,
    bias: Array1<f32>,
    epsilon: f32,
}

impl Norm {
    fn load(config: &Config, weights: &Weights, name: &str) -> Result<Self> {
        let vector = |part| weights.vector(&format!("{name}.{part}"), config.hidden_size);
        Ok(Self { weight: vector("weight")?, bias: vector("bias")?, epsilon: config.layer_norm_eps })
    }

    fn apply(&self, mut tokens: Array2<f32>) -> Array2<f32> {
        let width = tokens.ncols() as f32;
        for mut row in tokens.rows_mut() {
            row -= row.sum() / width;
            let scale = (row.dot(&row) / width + self.epsilon).sqrt().recip();
            Zip::from(row)
                .and(&self.weight)
                .and(&self.bias)
                .for_each(|it, weight, bias| *it = *it * scale * weight + bias);
        }
        tokens
    }
}
