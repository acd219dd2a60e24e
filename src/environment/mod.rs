//! Environments and internal actions that run in a child process, which speaks JSON lines, and the actions that
//! call HTTP services.

mod background;
mod child;
#[cfg(feature = "http")]
mod http;
mod json;
mod leash;
mod lines;
mod process;

pub(crate) use background::BackgroundChild;
#[cfg(any(test, feature = "internals"))]
pub(crate) use child::change_in;
pub(crate) use child::{ChildActions, ChildEnvironment};
#[cfg(feature = "http")]
pub(crate) use http::{Host, HttpActions, HttpSettings, with_causes};
pub(crate) use json::parse as parse_value;
pub(crate) use leash::kill_children;
pub(crate) use process::{PYTHON_HELPER, Program};
