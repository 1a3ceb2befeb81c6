//! Text to a vector, as sentence-transformers does it for this model: the mean of its tokens' states.

use std::fmt::Display;

use tokenizers::{Tokenizer, TruncationParams};
use zurdo_host::first_bytes;

use super::bert::Bert;
use super::{Error, Vector};

/// The model's own limit. Its tokenizer file has a lower one, which the reference overrides too.
const MAX_TOKENS: usize = 256;
/// Far more than those tokens cover. The tokenizer would split all of a text before cutting it.
const MAX_TEXT_BYTES: usize = 16 << 10;

pub(crate) struct Encoder {
    tokenizer: Tokenizer,
    bert: Bert,
}

impl Encoder {
    pub(super) fn new(tokenizer: &[u8], weights: &[u8]) -> Result<Self, Error> {
        let (tokenizer, bert) =
            rayon::join(|| Tokenizer::from_bytes(tokenizer), || Bert::new(weights));
        let mut tokenizer = tokenizer.map_err(failed)?;
        let truncation = TruncationParams {
            max_length: MAX_TOKENS,
            ..Default::default()
        };
        tokenizer
            .with_padding(None)
            .with_truncation(Some(truncation))
            .map_err(failed)?;
        Ok(Self {
            tokenizer,
            bert: bert.map_err(failed)?,
        })
    }

    /// One text at a time: no work goes into padding, and a vector does not depend on its batch.
    pub(crate) fn embed(&self, text: &str) -> Result<Vector, Error> {
        let tokens = self
            .tokenizer
            .encode_fast(first_bytes(text, MAX_TEXT_BYTES), true)
            .map_err(failed)?;
        let mean = self
            .bert
            .states(tokens.get_ids())
            .and_then(|states| states.mean(0)?.to_vec1())
            .map_err(failed)?;
        mean.try_into()
            .map_err(|_| failed("its vector has the wrong size"))
    }
}

fn failed(error: impl Display) -> Error {
    Error::Inference(error.to_string())
}
