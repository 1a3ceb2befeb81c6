//! The forward pass of the pinned model. candle-transformers has one too, but compiles a hundred other models with it.

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::{LayerNorm, Linear, VarBuilder, layer_norm, linear, ops};

use super::DIMENSIONS;

const LAYERS: usize = 6;
const HEADS: usize = 12;
const HEAD_SIZE: usize = DIMENSIONS / HEADS;
const INNER_SIZE: usize = 1536;
/// From 64 K elements on, candle hands a step to a pool that spins, and that takes one caller at a time.
const SERIAL_ROWS: usize = 40;
const EPSILON: f64 = 1e-12;

pub(super) struct Bert {
    words: Tensor,
    /// With the embedding of the first segment added, since every text is one segment.
    positions: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub(super) fn new(safetensors: &[u8]) -> Result<Self> {
        let weights = VarBuilder::from_slice_safetensors(safetensors, DType::F32, &Device::Cpu)?;
        let table =
            |name: &str| weights.get_unchecked(&format!("embeddings.{name}_embeddings.weight"));
        Ok(Self {
            words: table("word")?,
            positions: table("position")?.broadcast_add(&table("token_type")?.get(0)?)?,
            norm: layer_norm(DIMENSIONS, EPSILON, weights.pp("embeddings.LayerNorm"))?,
            layers: (0..LAYERS)
                .map(|at| Layer::new(&weights.pp("encoder.layer").pp(at)))
                .collect::<Result<_>>()?,
        })
    }

    /// A row for each token.
    pub(super) fn states(&self, tokens: &[u32]) -> Result<Tensor> {
        let words = self
            .words
            .index_select(&Tensor::new(tokens, &Device::Cpu)?, 0)?;
        let first = self
            .norm
            .forward(&(words + self.positions.narrow(0, 0, tokens.len())?)?)?;
        self.layers
            .iter()
            .try_fold(first, |states, layer| layer.forward(&states))
    }
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mix_norm: LayerNorm,
    widen: Tensor,
    widen_bias: Tensor,
    narrow: Linear,
    norm: LayerNorm,
}

impl Layer {
    fn new(weights: &VarBuilder) -> Result<Self> {
        let square = |name| linear(DIMENSIONS, DIMENSIONS, weights.pp(name));
        let norm = |name| layer_norm(DIMENSIONS, EPSILON, weights.pp(name));
        Ok(Self {
            query: square("attention.self.query")?,
            key: square("attention.self.key")?,
            value: square("attention.self.value")?,
            mix: square("attention.output.dense")?,
            mix_norm: norm("attention.output.LayerNorm")?,
            widen: weights.get((INNER_SIZE, DIMENSIONS), "intermediate.dense.weight")?,
            widen_bias: weights.get(INNER_SIZE, "intermediate.dense.bias")?,
            narrow: linear(INNER_SIZE, DIMENSIONS, weights.pp("output.dense"))?,
            norm: norm("output.LayerNorm")?,
        })
    }

    fn forward(&self, states: &Tensor) -> Result<Tensor> {
        let by_head = |it: &Linear| {
            it.forward(states)?
                .reshape(((), HEADS, HEAD_SIZE))?
                .transpose(0, 1)?
                .contiguous()
        };
        let query = (by_head(&self.query)? / (HEAD_SIZE as f64).sqrt())?;
        let attention = ops::softmax_last_dim(&query.matmul(&by_head(&self.key)?.t()?)?)?;
        let attended = attention
            .matmul(&by_head(&self.value)?)?
            .transpose(0, 1)?
            .reshape(((), DIMENSIONS))?;
        let states = self
            .mix_norm
            .forward(&(self.mix.forward(&attended)? + states)?)?;
        let slices = states
            .matmul(&self.widen.t()?)?
            .chunk(states.dim(0)?.div_ceil(SERIAL_ROWS), 0)?;
        let activated = slices
            .iter()
            .map(|rows| rows.broadcast_add(&self.widen_bias)?.gelu_erf());
        let widened = Tensor::cat(&activated.collect::<Result<Vec<_>>>()?, 0)?;
        self.norm
            .forward(&(self.narrow.forward(&widened)? + states)?)
    }
}
