//! Drives the coding-agent CLIs. It knows their defaults, their arguments, their event streams,
//! their failures and their prices.

mod adapters;
mod call;
mod commands;
mod conversation;
mod event;
mod json_line;
mod mcp;
mod price;
mod provider;
mod reader;
mod reset_time;

pub use adapters::{CopilotPricing, Facts, McpAdapters, OwnPath, ProviderKind, facts, own_paths};
pub use call::{Call, CallError, Live, Role, Transcript};
pub use commands::Commands;
pub use event::{Failure, FailureClass, ModelUse, Step, Tokens, Usage};
pub use mcp::McpServer;
pub use price::{Cost, ModelPrice, Pricing, cost};
pub use provider::{Permissions, Provider};
pub use reader::{Outcome, Vocabulary, replay};
