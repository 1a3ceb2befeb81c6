//! A report, or the result of `check`, in the formats that are not JSON.

pub(crate) mod check_markdown;
pub(crate) mod html;
pub(crate) mod junit;
pub(crate) mod markdown;
mod markup;
pub(crate) mod pull_request;
pub(crate) mod wording;
