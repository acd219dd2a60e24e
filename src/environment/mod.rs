//! Environments and internal actions that run in a child process, which speaks JSON lines.

mod child;
mod json;
mod leash;
mod lines;
mod process;

#[cfg(any(test, feature = "internals"))]
pub(crate) use child::change_in;
pub(crate) use child::{ChildActions, ChildEnvironment};
pub(crate) use json::parse as parse_value;
pub(crate) use leash::kill_children;
pub(crate) use process::{PYTHON_HELPER, Program};
