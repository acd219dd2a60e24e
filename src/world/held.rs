//! For a driver that decides by itself what happens next: which timer expires, and which agent does what.

use super::workers::Workers;
use super::world::World;
use crate::agent::{Micros, Task, TimerKey};
use crate::short_cuts::ShortCuts;
use crate::term::Sym;

/// A timer that waits for its release. See [`World::hold_timers`].
#[derive(Clone, PartialEq)]
pub(crate) enum HeldTimer {
    Agent(Sym, TimerKey),
    /// The end of an agent's period of grace.
    Shutdown(Sym, Micros),
    /// The end of the run, by `.stopMAS`.
    Stop(Micros),
}

impl HeldTimer {
    pub fn due(&self) -> Micros {
        match *self {
            HeldTimer::Agent(_, (due, _)) | HeldTimer::Shutdown(_, due) | HeldTimer::Stop(due) => {
                due
            }
        }
    }
}

impl World {
    /// Those of each agent come earliest first.
    pub fn held_timers(&self) -> impl Iterator<Item = HeldTimer> {
        let of_agents = self.agents().flat_map(|agent| {
            let keys = agent.waits().timers().map(|(key, _)| *key);
            keys.map(|key| HeldTimer::Agent(agent.name().clone(), key))
        });
        let shutdowns = self
            .shutdowns()
            .map(|(due, name)| HeldTimer::Shutdown(name.clone(), due));
        let stop = self.stop().map(|(due, _)| HeldTimer::Stop(due));
        of_agents
            .chain(shutdowns)
            .chain(stop)
            .filter(|timer| timer.due() > 0)
    }

    /// An agent's timer expires in its next cycle, and any other at once.
    pub fn release_timer(&mut self, timer: &HeldTimer) {
        match timer {
            HeldTimer::Agent(name, key) => {
                if let Some(agent) = self.agent_mut(name) {
                    agent.release_timer(*key);
                }
            }
            HeldTimer::Shutdown(name, _) => self.kill(name),
            HeldTimer::Stop(_) => self.set_stop(self.stop().map(|(_, status)| (0, status))),
        }
    }

    /// In place of a round, one agent does one part of a cycle. That takes no time.
    pub fn perform(&mut self, workers: &mut Workers, name: &Sym, task: Task) {
        let Some(id) = self.id_of(name) else { return };
        let workspace = workers.first_workspace();
        let short_cuts = workspace.short_cuts();
        workspace.is_observed = self.is_observed();
        workspace.set_short_cuts(ShortCuts::ONE_RULE_AT_A_TIME);
        let (scheduler, common) = self.parts_for_round();
        if let Some(agent) = scheduler.agent_mut(id) {
            agent.perform(&common.view(), workspace, task);
        }
        workspace.set_short_cuts(short_cuts);
        if self.is_out_of_memory() {
            self.abandon_turn(name, &mut workspace.effects);
        }
        for effect in workspace.effects.drain(..) {
            self.apply(name, effect);
        }
    }
}
