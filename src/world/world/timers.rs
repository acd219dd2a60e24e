//! What is due in a world, and who runs next.

use super::World;
use crate::agent::Micros;
use crate::term::Sym;
use crate::world::alarms::NamedAlarms;
use crate::world::scheduler::{AgentId, Scheduler};
use crate::world::view::Common;

impl World {
    /// From now on a timer expires only when the driver releases it, unless it is for no time at all.
    pub fn hold_timers(&mut self) {
        self.common.holds_timers = true;
    }

    /// See [`Host::is_catching_up`](crate::agent::Host::is_catching_up).
    pub fn set_catching_up(&mut self, is_catching_up: bool) {
        self.common.is_catching_up = is_catching_up;
    }

    /// Timers expire by themselves if they are due by this time.
    #[inline]
    pub(in crate::world) fn alarm_time(&self) -> Micros {
        if self.common.holds_timers {
            0
        } else {
            self.now()
        }
    }

    /// When `.stopMAS` ends the run, and with what status.
    pub fn stop(&self) -> Option<(Micros, u8)> {
        self.stop
    }

    pub fn set_stop(&mut self, stop: Option<(Micros, u8)>) {
        self.stop = stop;
    }

    /// The exit status, once `.stopMAS` has taken effect.
    #[inline]
    pub fn stopped(&self) -> Option<u8> {
        let (time, status) = self.stop?;
        (time <= self.alarm_time()).then_some(status)
    }

    /// When each agent in its period of grace is killed.
    pub fn shutdowns(&self) -> impl Iterator<Item = (Micros, &Sym)> {
        self.shutdowns.iter()
    }

    pub fn schedule_shutdown(&mut self, due: Micros, name: Sym) {
        self.shutdowns.set(due, name);
    }

    pub fn set_shutdowns(&mut self, shutdowns: impl IntoIterator<Item = (Micros, Sym)>) {
        self.shutdowns = NamedAlarms::default();
        for (due, name) in shutdowns {
            self.schedule_shutdown(due, name);
        }
    }

    /// Gives the time for which it was set.
    pub fn cancel_shutdown(&mut self, name: &Sym) -> Option<Micros> {
        self.shutdowns.cancel_all(name)
    }

    pub(in crate::world) fn pop_due_shutdown(&mut self, now: Micros) -> Option<Sym> {
        self.shutdowns.pop_due(now)
    }

    /// Whether an agent has a timer or is in its period of grace, and that may end.
    #[inline]
    pub(in crate::world) fn has_alarms(&self) -> bool {
        (self.scheduler.has_alarms() || !self.shutdowns.is_empty()) && !self.common.is_catching_up
    }

    /// When something next happens by itself.
    #[inline]
    pub fn next_timer(&self) -> Option<Micros> {
        let stop = self.stop.map(|(time, _)| time);
        if self.common.is_catching_up {
            return stop;
        }
        [self.scheduler.next_alarm(), self.shutdowns.earliest(), stop]
            .into_iter()
            .flatten()
            .min()
    }

    /// Whether a round now would run someone.
    #[inline(always)]
    pub fn is_busy(&self) -> bool {
        self.active_count() > 0
            || self
                .next_timer()
                .is_some_and(|due| due <= self.alarm_time())
    }

    /// How many agents the next round runs, timers aside.
    #[inline]
    pub fn active_count(&self) -> usize {
        self.scheduler.active().len()
    }

    /// The agents to run, and what they read meanwhile.
    #[inline]
    pub(in crate::world) fn parts_for_round(&mut self) -> (&mut Scheduler, &Common) {
        (&mut self.scheduler, &self.common)
    }

    /// Takes note of an agent that has just run.
    #[inline(always)]
    pub(in crate::world) fn end_turn(&mut self, id: AgentId) {
        self.scheduler.reschedule(id);
        if self.changes.is_some() || self.audience.is_some() {
            self.trackers().for_each(|it| it.note_run(id));
        }
        if self.common.roster.has_flooded()
            && let Some(agent) = self.scheduler.agent(id)
            && agent.mailbox().messages().len() < self.limits().mailbox_length as usize
        {
            self.common.roster.edit().clear_flooded(agent.name());
        }
    }
}
