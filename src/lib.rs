//! A BDI interpreter for Jason's AgentSpeak, with native BSPL protocols.

mod agent;
mod cli;
mod protocol;
mod syntax;
mod system;
mod term;

#[doc(hidden)]
pub use cli::main as command_line;
