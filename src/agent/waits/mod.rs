//! Everything that waits in an agent, in one registry: intentions, timers, goal conditions and `+enabled`
//! events that no plan has taken yet.
//!
//! The registry only says who should look again. The cycle does the looking.

mod accesses;
mod enabled;
mod index;
mod key;
mod outlines;
mod pending;
mod registry;
mod wait;

pub(super) use accesses::{note_change, note_event};
pub(crate) use index::Waiter;
pub(crate) use key::Concerns;
pub(crate) use pending::{Obstacle, PendingForms, Retry};
pub(crate) use registry::Waits;
pub(crate) use wait::{Ask, Timer, Until, Wait};
