//! The moves of a run in which reasoning takes no time, and the schedule says when mail arrives and timers expire.

use std::hash::{Hash, Hasher};

use super::network::{Arrival, Move, Network};
use crate::agent::{Micros, Task};
use crate::term::Sym;
use crate::world::{HeldTimer, World};

#[derive(Clone, PartialEq)]
pub(super) enum TimedMove {
    Round,
    Task(Sym, Task),
    /// Anything but [`Move::Wait`].
    Mail(Move),
    Expire(HeldTimer),
    /// The time of a `:run` is up.
    Deadline,
}

/// What bounds the clock in a run.
pub(super) struct Agenda<'s> {
    pub world: &'s World,
    pub network: &'s Network,
    pub deadline: Option<Micros>,
}

impl Agenda<'_> {
    /// The clock may not pass this before something happens. What is due at the deadline comes after it,
    /// as it does when cycles take time, but see [`Punctuality`].
    pub fn latest(&self) -> Option<Micros> {
        let timers = self.world.held_timers().map(|timer| timer.due());
        let deadline = self.deadline.map(|time| time.saturating_sub(1));
        timers
            .chain(self.network.must_deliver_by())
            .chain(deadline)
            .min()
    }

    /// An agent takes one message in a cycle, so one that would have to queue may as well arrive later.
    pub fn has_room(&self, at: Arrival) -> bool {
        let receiver = self
            .network
            .parcel(at)
            .and_then(|parcel| self.world.agent(&parcel.message.to));
        receiver.is_none_or(|agent| agent.mailbox().messages().is_empty())
    }

    /// The uneventful move comes first. Unless the clock `may_jump`, only what is due now can happen.
    pub fn moves(&self, may_jump: bool) -> Vec<TimedMove> {
        let now = self.world.now();
        let limit = self
            .latest()
            .filter(|_| may_jump)
            .map_or(now, |latest| latest.max(now));
        let mut mail = self.network.moves(None);
        mail.retain(|chosen| match *chosen {
            Move::Deliver(at) | Move::Duplicate(at) => self.has_room(at),
            Move::Drop(_) | Move::Wait(_) => true,
        });
        let deliveries = mail
            .iter()
            .take_while(|chosen| matches!(chosen, Move::Deliver(_)))
            .count();
        let timers = self
            .world
            .held_timers()
            .filter(|timer| timer.due() <= limit);
        let is_up = self
            .deadline
            .is_some_and(|time| time <= limit.saturating_add(1));
        let mut moves: Vec<TimedMove> = mail.into_iter().map(TimedMove::Mail).collect();
        let by_time = timers
            .map(TimedMove::Expire)
            .chain(is_up.then_some(TimedMove::Deadline));
        moves.splice(deliveries..deliveries, by_time);
        moves
    }

    /// The time to which the clock must jump for a move.
    pub fn time_of(&self, chosen: &TimedMove) -> Option<Micros> {
        match chosen {
            TimedMove::Expire(timer) => Some(timer.due()),
            TimedMove::Deadline => self.deadline,
            TimedMove::Round | TimedMove::Task(..) | TimedMove::Mail(_) => None,
        }
    }
}

/// Which timers would be due at exactly their nominal time if cycles took time: those that are set in the first
/// round of a run, or in the first after such a timer. All others would be some microseconds late.
#[derive(Clone, Default)]
pub(super) struct Punctuality {
    /// The next round is such a first one.
    is_on_time: bool,
    timers: Vec<HeldTimer>,
}

impl Punctuality {
    pub fn begin_run(&mut self) {
        self.is_on_time = true;
    }

    pub fn expire(&mut self, world: &World, timer: &HeldTimer) {
        self.is_on_time |= self.timers.contains(timer) && !world.is_busy();
    }

    /// Gives the timers before the round, if the new ones will be punctual.
    pub fn begin_round(&mut self, world: &World) -> Option<Vec<HeldTimer>> {
        std::mem::take(&mut self.is_on_time).then(|| world.held_timers().collect())
    }

    pub fn end_round(&mut self, world: &World, before: Option<Vec<HeldTimer>>) {
        if let Some(before) = before {
            let is_punctual =
                |timer: &HeldTimer| self.timers.contains(timer) || !before.contains(timer);
            self.timers = world.held_timers().filter(is_punctual).collect();
        }
    }

    pub fn due_at(&self, world: &World, time: Micros) -> Vec<HeldTimer> {
        let is_due = |timer: &HeldTimer| timer.due() == time && self.timers.contains(timer);
        world.held_timers().filter(is_due).collect()
    }

    pub fn hash_in(&self, world: &World, hasher: &mut impl Hasher) {
        self.is_on_time.hash(hasher);
        if !self.timers.is_empty() {
            let punctual = world
                .held_timers()
                .enumerate()
                .filter(|(_, timer)| self.timers.contains(timer));
            punctual.for_each(|(at, _)| at.hash(hasher));
        }
    }
}
