//! A BDI interpreter for Jason's AgentSpeak, with native BSPL protocols.
//!
//! Most people use the `ragent` command. To run agents inside a Rust program, with an [`Environment`]
//! and internal actions of its own, start at [`System`].

#![warn(missing_docs)]

mod agent;
mod check;
mod cli;
mod commitment;
mod compile;
mod describe;
mod draw;
mod durable;
#[cfg(feature = "lsp")]
mod editor;
mod embed;
mod environment;
mod footprint;
mod hermes;
#[cfg(any(test, feature = "internals"))]
#[doc(hidden)]
pub mod internals;
mod json;
mod limits;
#[cfg(feature = "http")]
mod live;
#[cfg(feature = "lsp")]
mod lsp;
mod memory;
mod net;
mod overview;
mod project;
mod protocol;
#[cfg(feature = "python")]
mod python;
mod query;
mod runner;
mod scaffold;
mod scenario;
mod short_cuts;
mod snapshot;
mod sources;
mod sweep;
mod syntax;
mod term;
mod threads;
mod trace;
mod world;

#[doc(hidden)]
pub use cli::main as command_line;
pub use embed::{Action, Call, Environment, Error, Finished, Scene, System, Value};
