//! Runs that outlast a process: the state directory, and the loop that commits before anything becomes visible.

mod backlog;
mod copy;
mod desk;
mod folder;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod fuzz;
mod link;
mod recorder;
mod signals;
mod stats;
mod store;
#[cfg(test)]
mod tests;

pub(crate) use copy::open_copy;
#[cfg(feature = "http")]
pub(crate) use copy::write_copy;
#[cfg(feature = "http")]
pub(crate) use desk::Desk;
pub(crate) use link::{DurableLink, Options};
pub(crate) use store::inspect;
