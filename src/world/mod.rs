//! The agents of a system, their mail and the time, run round by round.

mod clock;
mod control;
mod requests;
mod residence;
mod round;
mod society;
#[cfg(test)]
mod tests;
mod tracing;
mod workers;
#[expect(
    clippy::module_inception,
    reason = "`mod.rs` only lists and re-exports"
)]
mod world;

pub(crate) use clock::Clock;
pub(crate) use residence::{Belongings, Departure, Surroundings};
pub(crate) use round::BUDGET;
pub(crate) use society::{Society, Supplier, View};
pub(crate) use workers::Workers;
pub(crate) use world::{Output, World};
