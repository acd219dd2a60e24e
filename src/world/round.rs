//! In a round each active agent runs alone, for a budget of cycles. Then their effects are merged in the
//! order of the round, so the outcome does not depend on which thread ran whom.

use std::sync::Arc;

use super::society::View;
use super::workers::{Batch, Workers};
use super::world::Place;
use super::{Clock, World};
use crate::agent::{Micros, Workspace};

/// The cycles that an agent may run in one round.
pub(crate) const BUDGET: u32 = 4096;

impl World {
    /// Runs every active agent for at most `budget` cycles, and merges what they did.
    /// Virtual time creeps by a microsecond for each cycle of the longest slice, so that a busy agent cannot freeze it.
    #[inline]
    pub fn round(&mut self, workers: &mut Workers, budget: u32) {
        if !self.alarms.is_empty() || !self.doomed.is_empty() {
            self.ring_alarms();
        }
        let longest = match self.active[..] {
            [only] => self.run_one(only, workers.first_workspace(), budget),
            _ => self.run_many(workers, budget),
        };
        if let Some(tracer) = self.tracer.as_ref().filter(|_| self.active.is_empty()) {
            tracer.flush();
        }
        if let Clock::Virtual(now) = &mut self.clock {
            *now += Micros::from(longest);
        }
    }

    /// A round in which there is nothing to share out or to merge, as in any exchange of question and answer.
    #[inline(always)]
    fn run_one(&mut self, place: u32, workspace: &mut Workspace, budget: u32) -> u32 {
        self.active.clear();
        self.tracked
            .iter_mut()
            .for_each(|tracked| tracked.ran.extend([place]));
        let view = View {
            society: &self.society,
            clock: &self.clock,
        };
        let Some(agent) = &mut self.places[place as usize].agent else {
            self.review(place);
            return 0;
        };
        workspace.is_observed = self.is_observed;
        let (cycles, name) = (agent.run(&view, workspace, budget), agent.name().clone());
        self.review(place);
        workspace.effects.reverse();
        while let Some(effect) = workspace.effects.pop() {
            self.apply(&name, effect);
        }
        cycles
    }

    /// Gives the length of the longest slice.
    #[inline(never)]
    fn run_many(&mut self, workers: &mut Workers, budget: u32) -> u32 {
        let mut running =
            std::mem::replace(&mut self.active, std::mem::take(&mut workers.spare_list));
        workers.run(self, &running, budget);
        for &place in &running {
            self.review(place);
        }
        let mut longest = 0;
        for batch in workers.finished() {
            longest = longest.max(self.merge(batch));
        }
        self.tracked
            .iter_mut()
            .for_each(|tracked| tracked.ran.extend(&running));
        running.clear();
        workers.spare_list = running;
        longest
    }

    fn ring_alarms(&mut self) {
        let now = self.clock.now();
        while let Some(&(_, place)) = self.alarms.first().filter(|(due, _)| *due <= now) {
            self.set_alarm(place, None);
            self.activate(place);
        }
        while self.doomed.first().is_some_and(|(due, _)| *due <= now)
            && let Some((_, name)) = self.doomed.pop_first()
        {
            self.kill(&name);
        }
    }

    pub(super) fn set_alarm(&mut self, place: u32, alarm: Option<Micros>) {
        let old = std::mem::replace(&mut self.places[place as usize].alarm, alarm);
        if old != alarm {
            if let Some(due) = old {
                self.alarms.remove(&(due, place));
            }
            self.alarms.extend(alarm.map(|due| (due, place)));
        }
    }

    /// Notes when an agent that has just run must run again.
    #[inline(always)]
    fn review(&mut self, place: u32) {
        let Place {
            agent,
            is_active,
            alarm,
        } = &mut self.places[place as usize];
        *is_active = agent.as_ref().is_some_and(|agent| agent.has_work());
        if *is_active {
            self.active.push(place);
        }
        let Some(agent) = agent else { return };
        if !self.society.flooded.is_empty()
            && agent.state.mailbox.len() < self.society.disk.limits.mailbox_length as usize
        {
            Arc::make_mut(&mut self.society)
                .flooded
                .retain(|other| other != agent.name());
        }
        let due = agent.state.next_timer();
        if *alarm != due {
            self.set_alarm(place, due);
        }
    }

    /// Gives the length of the batch's longest slice.
    #[inline]
    fn merge(&mut self, batch: &mut Batch) -> u32 {
        let mut effects = batch.workspace.effects.drain(..);
        for slice in batch.slices.drain(..) {
            for effect in effects.by_ref().take(slice.effects) {
                self.apply(&slice.agent, effect);
            }
        }
        batch.longest
    }
}
