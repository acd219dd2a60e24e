//! One state of a search: a script in progress, what can happen next, and when.

mod moves;
mod stock;

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::item::{Item, What};
use super::knowledge::Lens;
use super::setting::{Mishaps, Setting};
use super::zone::{Duration, Moment, Zone};
use crate::agent::Micros;
use crate::footprint::{Access, Place, Region, Use, hash_of};
use crate::scenario::network::Parcel;
use crate::scenario::play::Play;
use crate::scenario::schedule::Pace;
use crate::scenario::simulation::Simulation;
use crate::world::{Clock, World};

/// A longer time counts as this one, so that sums cannot overflow. It is about 36 years.
const LONGEST: Micros = 1 << 50;

/// What it takes to make a move.
pub(super) struct Mover<'m> {
    pub setting: &'m Setting<'m>,
    pub lens: &'m Lens,
    pub pace: Pace,
    pub mishaps: Mishaps,
    /// Where a move has a choice of times, the clock shows the latest instead of the earliest.
    pub is_late: bool,
}

#[derive(Clone)]
pub(super) struct Position {
    play: Play,
    /// Oldest first.
    items: Vec<Item>,
    zone: Zone,
    /// The time of the zone's origin. A new zone begins whenever all has come to rest.
    origin: Micros,
    /// How many zones came before.
    phase: u32,
    /// The hash of the name of each agent, and its fingerprint.
    agents: Vec<(u64, u64)>,
    pub mishaps: Mishaps,
    /// How many moves have led here.
    pub depth: u32,
    has_ended: bool,
}

/// Where new items come from: a move, or the lines of the script.
struct Source {
    at: Moment,
    /// What the clock showed.
    clock: Micros,
    /// This long after the item with this id.
    after: (u64, Duration),
    /// From which the ids of its items are made.
    name: u64,
    focus: u32,
    made: u32,
}

fn duration(time: Micros) -> Duration {
    time.min(LONGEST) as Duration
}

impl Position {
    pub fn simulation(&self) -> &Simulation {
        self.play.simulation()
    }

    pub fn simulation_mut(&mut self) -> &mut Simulation {
        self.play.simulation_mut()
    }

    fn world(&self) -> &World {
        self.simulation().world()
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    pub fn zone(&self) -> &Zone {
        &self.zone
    }

    /// How many zones came before this one, and the time of its origin.
    pub fn phase(&self) -> (u32, Micros) {
        (self.phase, self.origin)
    }

    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Marks the items that the search is to finish with before it turns to others.
    pub fn focus_on(&mut self, items: &[usize]) {
        items
            .iter()
            .for_each(|&at| self.items[at].focus = self.depth + 1);
    }

    /// Whether an item is the next task of an atomic plan that has begun.
    pub fn holds_lock(&self, at: usize) -> bool {
        let What::Task(name, _) = &self.items[at].what else {
            return false;
        };
        let agent = self.world().agent(name);
        !self.items[at].is_held
            && agent.is_some_and(|agent| agent.circumstance().atomic().is_some())
    }

    /// Whether one item has to wait for the other, whatever the time.
    pub fn waits_for(&self, lens: &Lens, later: usize, earlier: usize) -> bool {
        let (item, other) = (&self.items[later], &self.items[earlier]);
        earlier < later
            && item.queue.is_some()
            && item.queue == other.queue
            && (lens.keeps_timer_order || !item.is_timer())
    }

    /// Equal for positions that can go on in the same ways.
    pub fn fingerprint(&self, lens: &Lens) -> u64 {
        let hasher = &mut FixedState::default().build_hasher();
        (&self.agents, self.play.progress()).hash(hasher);
        self.simulation()
            .hash_surroundings(lens.orders_agents, hasher);
        if self.has_ended {
            return hasher.finish();
        }
        let describe = |(at, item): (usize, &Item)| {
            let ahead = (0..at)
                .filter(|&earlier| self.waits_for(lens, at, earlier))
                .count();
            (hash_of((item.label, item.identity, ahead)), at)
        };
        let mut items: Vec<(u64, usize)> = self.items.iter().enumerate().map(describe).collect();
        items.sort_unstable();
        items.iter().for_each(|(hash, _)| hash.hash(hasher));
        let items = items.iter().map(|&(_, at)| &self.items[at]);
        let mut moments: Vec<Moment> = items
            .flat_map(|item| item.copy_by.into_iter().chain([item.at]))
            .collect();
        if lens.reads_clock {
            self.origin.hash(hasher);
            moments.push(Moment::ORIGIN);
        }
        let compared = if self.zone.is_point() {
            1
        } else {
            moments.len()
        };
        for &from in moments.iter().take(compared) {
            moments
                .iter()
                .for_each(|&to| self.zone.most_after(to, from).hash(hasher));
        }
        self.mishaps.hash(hasher);
        hasher.finish()
    }

    /// Makes an item come no later than some others, and sets the clock to a time at which it can.
    pub fn put_first(&mut self, mover: &Mover, chosen: usize, others: &[usize]) {
        let at = self.items[chosen].at;
        for other in 0..self.items.len() {
            if others.contains(&other) || self.waits_for(mover.lens, other, chosen) {
                self.zone.order(at, self.items[other].at);
            }
        }
        // Once cycles have taken time, the clock is ahead of the zone.
        let least = if self.simulation().has_stalled() {
            self.simulation().now()
        } else {
            0
        };
        let since_origin = match mover.is_late {
            true => self.zone.most_after(at, Moment::ORIGIN),
            false => -self.zone.most_after(Moment::ORIGIN, at),
        };
        let time = self.origin.saturating_add_signed(since_origin).max(least);
        *self.simulation_mut().world_mut().clock_mut() = Clock::Virtual(time);
    }
}

/// Mail on one route keeps the order of the moves that send it.
fn route_of(parcel: &Parcel) -> Access {
    Access {
        agent: parcel.message.from.stable_hash(),
        place: Place::whole(Region::Route(parcel.message.to.stable_hash())),
        how: Use::Write,
    }
}
