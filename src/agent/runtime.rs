//! What a running agent reads and cannot change.

use super::host::{Host, Meter, Micros};
use super::program::Program;
use crate::limits::Limits;
use crate::short_cuts::ShortCuts;
use crate::term::Sym;

pub(super) struct Runtime<'p> {
    pub name: &'p Sym,
    pub program: &'p Program,
    pub host: &'p dyn Host,
    pub limits: &'p Limits,
    pub short_cuts: ShortCuts,
    pub meter: Option<&'p dyn Meter>,
}

impl Runtime<'_> {
    /// The time that is this many milliseconds ahead.
    pub fn after(&self, millis: f64) -> Micros {
        // Of held timers, only those that are due at the start of time expire by themselves.
        if millis <= 0.0 && self.host.holds_timers() {
            return 0;
        }
        self.host
            .now()
            .saturating_add((millis * 1000.0).ceil() as Micros)
    }
}
