//! The states in which one intention of an agent can act on another without going through beliefs or events.

use super::circumstance::Queued;
use super::handle::Agent;
use super::intention::Status;
use super::waits::{Timer, Until};
use crate::footprint::{self, Sight};

impl Agent {
    /// Reports to a footprint whatever ties its intentions together now.
    pub fn note_coupling(&self) {
        footprint::enter(&self.name);
        let (circumstance, waits) = (self.circumstance(), self.waits());
        if circumstance.has_scopes()
            || self.library().features().sleep_plans
            || self.state.settings.options.requeues
        {
            footprint::note_sight(Sight::Cycles);
        }
        let is_forked = |id| {
            matches!(
                waits.of(id).map(|wait| &wait.until),
                Some(Until::Branches { .. })
            )
        };
        let waits_atomically = circumstance
            .atomic()
            .is_some_and(|id| circumstance[id].status == Status::Waiting);
        if waits_atomically
            || circumstance.ids().into_iter().any(is_forked)
            || waits
                .timers()
                .any(|(_, timer)| matches!(timer, Timer::Deadline { .. }))
        {
            footprint::note_sight(Sight::Intentions);
        }
    }

    /// Reports to a footprint the generated ids that its program names, since it can tell those from others.
    pub fn note_named_ids(&self) {
        let code = self.program.code.all().iter().map(|code| &code.term);
        let goals = self
            .circumstance()
            .queue()
            .iter()
            .filter_map(Queued::as_event);
        footprint::note_ids_in(code.chain(goals.map(|event| &event.trigger.literal)));
        for predicate in self.beliefs().all_predicates() {
            footprint::note_ids_in(predicate.clauses().map(|clause| &clause.head));
        }
    }
}
