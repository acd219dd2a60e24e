//! The public API: run a project inside a Rust program, with an environment and actions of its own.

mod background;
mod environment;
mod error;
mod system;
mod value;

pub use background::Call;
pub use environment::{Action, Environment, Scene};
pub use error::Error;
pub use system::{Finished, System};
pub use value::Value;
