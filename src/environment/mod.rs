//! Environments and internal actions that run in a child process, which speaks JSON lines, and the actions that
//! call HTTP services.

mod background;
mod bridge_lines;
mod calls;
mod child;
mod conversation;
#[cfg(feature = "python")]
mod hosted;
#[cfg(feature = "http")]
mod http;
mod java;
mod json;
mod leash;
mod lines;
mod process;
mod python;
mod replies;
mod requests;

pub(crate) use background::BackgroundChild;
pub(crate) use child::{Child, Command};
#[cfg(feature = "python")]
pub(crate) use hosted::{Guest, Hosted};
#[cfg(feature = "http")]
pub(crate) use http::{Host, HttpActions, HttpSettings, with_causes};
pub(crate) use java::{JavaCode, JavaEnvironment, JavaSettings};
pub(crate) use json::{from_json, parse as parse_value, plain_atom, to_json};
pub(crate) use leash::kill_children;
pub(crate) use process::Program;
pub(crate) use python::python_module;
#[cfg(any(test, feature = "internals"))]
pub(crate) use replies::changes_in;
pub(crate) use requests::Setup;
