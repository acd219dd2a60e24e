//! Runs a world to its end, against the clock, a console and other processes.

mod link;
mod profile;
#[expect(
    clippy::module_inception,
    reason = "`mod.rs` only lists and re-exports"
)]
mod runner;

pub(crate) use link::Link;
#[cfg(test)]
pub(crate) use profile::Profile;
pub(crate) use runner::{Console, Runner};
