//! The cycles that an agent may still run before the world acts.

use crate::agent::host::Micros;

#[derive(Default)]
pub(super) struct Turn {
    /// Not counting the cycle that is under way.
    pub cycles_left: u32,
    /// Reading the clock costs as much as a cycle, so timers go by the time at which the turn began.
    pub now: Micros,
    /// The local states have a time that will do for all further messages of this turn.
    pub has_set_time: bool,
}
