//! Holds the agents, and knows who runs in the next round and who sleeps until when.

use std::collections::BTreeSet;

use super::alarms::Alarms;
use crate::agent::{Agent, Micros};

/// Older agents have lower ones. They hold until the next [`Scheduler::close_gaps`].
pub(super) type AgentId = u32;

/// The new id for each old one, unless that agent is gone.
pub(super) struct Renumbering(Vec<Option<AgentId>>);

impl Renumbering {
    pub fn of(&self, old: AgentId) -> Option<AgentId> {
        self.0[old as usize]
    }
}

#[derive(Clone)]
struct Slot {
    /// `None` once the agent has been removed, and while another thread runs it.
    agent: Option<Box<Agent>>,
    /// It is in `active` or `paused`, or in the round that is running.
    is_active: bool,
    /// The time of its entry in `alarms`.
    alarm: Option<Micros>,
}

#[derive(Clone, Default)]
pub(super) struct Scheduler {
    /// By id.
    slots: Vec<Slot>,
    /// How many agents there have ever been.
    added: usize,
    /// Those who will run in the next round, in order.
    active: Vec<AgentId>,
    paused: BTreeSet<AgentId>,
    /// The earliest timer of each agent that has one.
    alarms: Alarms<AgentId>,
}

impl Scheduler {
    /// The agent will run in the next round.
    pub fn add(&mut self, agent: Agent) -> AgentId {
        let id = self.slots.len() as AgentId;
        self.added += 1;
        self.slots.push(Slot {
            agent: Some(Box::new(agent)),
            is_active: false,
            alarm: None,
        });
        self.wake(id);
        id
    }

    pub fn remove(&mut self, id: AgentId) -> Option<Box<Agent>> {
        self.paused.remove(&id);
        self.set_alarm(id, None);
        self.lend(id)
    }

    /// Forgets the agents without freeing them.
    pub fn leak_agents(&mut self) {
        std::mem::forget(std::mem::take(&mut self.slots));
    }

    /// How many agents there have ever been.
    pub fn ids_given(&self) -> usize {
        self.added
    }

    /// Frees the slots of removed agents, once they outnumber the `living`. No round may be under way.
    pub fn close_gaps(&mut self, living: usize) -> Option<Renumbering> {
        if self.slots.len() < 2 * living + 64 {
            return None;
        }
        let mut ids = 0..;
        let new_id = |slot: &Slot| slot.agent.as_ref().and_then(|_| ids.next());
        let new = Renumbering(self.slots.iter().map(new_id).collect());
        self.slots.retain(|slot| slot.agent.is_some());
        self.slots.shrink_to_fit();
        self.active = self.active.iter().filter_map(|&id| new.of(id)).collect();
        self.paused = self.paused.iter().filter_map(|&id| new.of(id)).collect();
        self.alarms = Alarms::default();
        for (id, slot) in (0..).zip(&self.slots) {
            if let Some(due) = slot.alarm {
                self.alarms.set(due, id);
            }
        }
        Some(new)
    }

    #[inline]
    pub fn agent(&self, id: AgentId) -> Option<&Agent> {
        self.slots[id as usize].agent.as_deref()
    }

    /// This does not wake it.
    #[inline]
    pub fn agent_mut(&mut self, id: AgentId) -> Option<&mut Agent> {
        self.slots[id as usize].agent.as_deref_mut()
    }

    /// Oldest first.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.slots.iter().filter_map(|slot| slot.agent.as_deref())
    }

    pub fn agents_mut(&mut self) -> impl Iterator<Item = &mut Agent> {
        let slots = self.slots.iter_mut();
        slots.filter_map(|slot| slot.agent.as_deref_mut())
    }

    /// Takes an agent out, for another thread to run.
    pub fn lend(&mut self, id: AgentId) -> Option<Box<Agent>> {
        self.slots[id as usize].agent.take()
    }

    pub fn take_back(&mut self, id: AgentId, agent: Box<Agent>) {
        self.slots[id as usize].agent = Some(agent);
    }

    /// Makes an agent run in the next round, unless it is paused.
    #[inline(always)]
    pub fn wake(&mut self, id: AgentId) -> Option<&mut Agent> {
        let slot = &mut self.slots[id as usize];
        if !std::mem::replace(&mut slot.is_active, true) {
            self.active.push(id);
        }
        slot.agent.as_deref_mut()
    }

    /// Oldest first.
    pub fn wake_all(&mut self) {
        for id in 0..self.slots.len() {
            if self.slots[id].agent.is_some() {
                self.wake(id as AgentId);
            }
        }
    }

    #[inline]
    pub fn active(&self) -> &[AgentId] {
        &self.active
    }

    /// Those that may have mail or events.
    pub fn active_or_paused(&self) -> impl Iterator<Item = AgentId> {
        self.active.iter().chain(&self.paused).copied()
    }

    /// Begins a round of one agent, if just one is active. [`Scheduler::reschedule`] must follow.
    #[inline]
    pub fn take_only_active(&mut self) -> Option<AgentId> {
        let [only] = self.active[..] else { return None };
        self.active.clear();
        Some(only)
    }

    /// Begins a round, and gives its agents. [`Scheduler::reschedule`] must follow for each.
    /// `spare` is an empty list whose memory is used again.
    pub fn take_active(&mut self, spare: Vec<AgentId>) -> Vec<AgentId> {
        std::mem::replace(&mut self.active, spare)
    }

    /// Notes when an agent that has just run must run again.
    #[inline(always)]
    pub fn reschedule(&mut self, id: AgentId) {
        let slot = &mut self.slots[id as usize];
        let Some(agent) = &slot.agent else {
            slot.is_active = false;
            return;
        };
        slot.is_active = agent.has_work();
        if slot.is_active {
            self.active.push(id);
        }
        let due = agent.next_timer();
        if slot.alarm != due {
            self.set_alarm(id, due);
        }
    }

    #[inline]
    pub fn has_alarms(&self) -> bool {
        !self.alarms.is_empty()
    }

    pub fn next_alarm(&self) -> Option<Micros> {
        self.alarms.earliest()
    }

    /// Wakes the agents whose timers are due.
    pub fn ring_alarms(&mut self, now: Micros) {
        while let Some(id) = self.alarms.pop_due(now) {
            self.slots[id as usize].alarm = None;
            self.wake(id);
        }
    }

    fn set_alarm(&mut self, id: AgentId, alarm: Option<Micros>) {
        if let Some(due) = std::mem::replace(&mut self.slots[id as usize].alarm, alarm) {
            self.alarms.cancel(due, id);
        }
        if let Some(due) = alarm {
            self.alarms.set(due, id);
        }
    }

    pub fn pause(&mut self, id: AgentId) {
        if self.paused.insert(id) {
            // It counts as active meanwhile, so that `wake` leaves it off the list.
            self.slots[id as usize].is_active = true;
            self.active.retain(|&other| other != id);
        }
    }

    pub fn is_paused(&self, id: AgentId) -> bool {
        self.paused.contains(&id)
    }

    pub fn resume(&mut self, id: AgentId) {
        if self.paused.remove(&id) {
            self.active.push(id);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::Sym;

    #[test]
    fn closing_gaps_frees_the_slots_and_keeps_order_alarms_and_pauses() {
        let mut scheduler = Scheduler::default();
        for number in 0..300 {
            let name = Sym::new(&format!("a{number}"));
            scheduler.add(Agent::new(name, Default::default(), &[], &[], 0));
        }
        scheduler.pause(199);
        scheduler.active.retain(|&id| id != 99);
        scheduler.slots[99].is_active = false;
        scheduler.set_alarm(99, Some(7));
        assert!(scheduler.close_gaps(300).is_none());
        for id in (0..300).filter(|id| id % 100 != 99) {
            scheduler.remove(id);
        }
        let new = scheduler.close_gaps(3).unwrap();
        assert_eq!([98, 99, 299].map(|id| new.of(id)), [None, Some(0), Some(2)]);
        assert_eq!(
            (scheduler.slots.capacity(), scheduler.ids_given()),
            (3, 300)
        );
        scheduler.ring_alarms(7);
        scheduler.resume(1);
        let name = |&id| scheduler.agent(id).unwrap().name().as_str();
        assert_eq!(
            Vec::from_iter(scheduler.active().iter().map(name)),
            ["a299", "a99", "a199"]
        );
    }
}
