//! The agents of a system, their mail and the time, run round by round.

mod alarms;
mod audience;
mod backend;
mod bell;
mod births;
mod calls;
mod census;
mod changes;
mod clock;
mod directory;
mod effects;
mod environment;
mod held;
mod made_names;
mod origins;
mod output;
mod perception;
mod players;
mod post;
mod programs;
mod roster;
mod round;
mod scheduler;
mod settings;
mod shared;
#[cfg(feature = "python")]
mod sketch;
pub(crate) mod step;
mod stored;
mod supplier;
#[cfg(test)]
mod tests;
mod view;
mod wakes;
mod workers;
#[expect(
    clippy::module_inception,
    reason = "`mod.rs` only lists and re-exports"
)]
mod world;

pub(crate) use backend::{Backend, Change, Moment, Stimulus, When};
pub(crate) use bell::Bell;
pub(crate) use calls::Calls;
pub(crate) use census::LAST_LINES;
pub(crate) use clock::Clock;
pub(crate) use environment::Environment;
pub(crate) use held::HeldTimer;
pub(crate) use origins::Origins;
pub(crate) use output::{Departure, Output, Record, spoken};
pub(crate) use perception::Edit;
pub(crate) use settings::Settings;
#[cfg(feature = "python")]
pub(crate) use sketch::Sketch;
pub(crate) use supplier::{Background, Cancel, Done, Solution, Supplier};
#[cfg(feature = "http")]
pub(crate) use view::Portrait;
pub(crate) use workers::Workers;
pub(crate) use world::World;
