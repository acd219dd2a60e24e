//! Runs a test under every order of deliveries and timers.
//!
//! | File | Job |
//! |---|---|
//! | `stages.rs` | Runs the searches that make up a verdict, and `verdict.rs` says what they covered |
//! | `search.rs` | Visits the states of one pace, on all threads, and `graph.rs` remembers them |
//! | `position.rs` | One state: the script in progress, the `item.rs`s that can happen next, and the `zone.rs` of their times |
//! | `knowledge.rs` | What the moves so far have read and written. `dependence.rs` derives which ones commute |
//! | `persistent.rs` | Picks the moves that must be tried in a state |
//! | `witness.rs` | Turns a path into a schedule with concrete times |
//! | `random.rs` | Samples schedules when there are too many |
//!
//! The reduction is persistent sets, as in dynamic partial-order reduction, but with remembered states. A pass
//! assumes that moves commute unless it knows better, and counts only if all that it learns leaves its assumptions standing.
//! Then it has reached every fault and every ending: a run that it skipped is made of moves whose footprints it knows,
//! and swapping those that commute turns it into one that it made.

mod dependence;
mod graph;
mod item;
mod knowledge;
mod persistent;
mod position;
mod random;
mod search;
mod setting;
mod stages;
#[cfg(test)]
mod tests;
mod verdict;
mod witness;
mod zone;

pub(super) use setting::Setting;
pub(crate) use setting::{Bounds, Progress};
pub(super) use stages::explore;
pub(super) use verdict::Exploration;
