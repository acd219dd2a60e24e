//! Runs a world to its end, against the clock, a console and other processes.

mod driver;
mod link;
mod profile;
mod resumable;
#[expect(
    clippy::module_inception,
    reason = "`mod.rs` only lists and re-exports"
)]
mod runner;

pub(crate) use driver::Console;
pub(crate) use link::Link;
#[cfg(test)]
pub(crate) use profile::Profile;
pub(crate) use resumable::{Halt, Resumable};
pub(crate) use runner::Runner;
