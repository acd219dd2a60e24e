//! The messages in transit, and what may happen to them.

use std::collections::{BTreeMap, BTreeSet};

use super::command::LoadOptions;
use super::schedule::{Grain, Schedule};
use crate::agent::{Message, Micros, RoleNews};
use crate::term::Sym;

/// What may happen to a message. It keeps the conditions under which it was sent.
#[derive(Clone, Copy, Default)]
struct Conditions {
    reorder: bool,
    duplicate: f64,
    drop: f64,
    delay: Micros,
}

#[derive(Clone)]
pub(super) struct Parcel {
    pub message: Message,
    conditions: Conditions,
    /// It arrives no later than this.
    latest: Micros,
    /// More than its conditions allow, if it must wait for slower mail.
    delay: Micros,
    pub is_copy: bool,
}

/// When a parcel arrives: the time, the step, and a number that keeps the order of sending.
pub(super) type Arrival = (Micros, u64, u64);

#[derive(Clone, Default)]
pub(super) struct Network {
    conditions: Conditions,
    moving: BTreeMap<Arrival, Parcel>,
    held: im::Vector<Parcel>,
    /// The names to hold.
    holds: BTreeSet<Sym>,
    /// The last arrival from each sender to each receiver. Without `reorder`, no later message comes before it.
    last: im::OrdMap<(Sym, Sym), (Micros, u64)>,
    posted: u64,
}

/// What may happen next, when all agents are idle.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Move {
    Deliver(Arrival),
    /// Delivers a message and leaves a copy in transit.
    Duplicate(Arrival),
    Drop(Arrival),
    Wait(Micros),
}

/// What became of a message when it was posted.
pub(super) enum Fate {
    Moving,
    Held,
    Lost,
}

impl Parcel {
    fn ends(&self) -> (&Sym, &Sym) {
        (&self.message.from, &self.message.to)
    }

    pub fn latest(&self) -> Micros {
        self.latest
    }

    /// The longest that it may take.
    pub fn delay(&self) -> Micros {
        self.delay
    }

    /// Whether it arrives after the earlier mail between its two agents.
    pub fn keeps_order(&self) -> bool {
        !self.conditions.reorder
    }

    pub fn may_be_lost(&self) -> bool {
        self.conditions.drop > 0.0
    }

    pub fn may_be_doubled(&self) -> bool {
        self.conditions.duplicate > 0.0
    }
}

impl Network {
    pub fn set(&mut self, setting: LoadOptions) {
        match setting {
            LoadOptions::Reliable => self.conditions = Conditions::default(),
            LoadOptions::Reorder => self.conditions.reorder = true,
            LoadOptions::Duplicate(chance) => self.conditions.duplicate = chance,
            LoadOptions::Drop(chance) => self.conditions.drop = chance,
            LoadOptions::Delay(most) => self.conditions.delay = most,
        }
    }

    pub fn post(
        &mut self,
        message: Message,
        now: Micros,
        step: u64,
        schedule: &mut Schedule,
    ) -> Fate {
        let mut conditions = self.conditions;
        // It stands for what the world tells, so it takes time but is neither lost nor doubled.
        if RoleNews::of(&message).is_some() {
            (conditions.drop, conditions.duplicate) = (0.0, 0.0);
        }
        let mut parcel = Parcel {
            message,
            delay: conditions.delay,
            conditions,
            latest: now.saturating_add(conditions.delay),
            is_copy: false,
        };
        if parcel
            .message
            .content
            .name()
            .is_some_and(|name| self.holds.contains(name))
        {
            self.held.push_back(parcel);
            return Fate::Held;
        }
        if matches!(schedule.grain(), Grain::Timed(_)) && !conditions.reorder {
            let is_ahead = |other: &&Parcel| other.keeps_order() && other.ends() == parcel.ends();
            if let Some(ahead) = self.moving.values().rfind(is_ahead) {
                (parcel.latest, parcel.delay) = (
                    parcel.latest.max(ahead.latest),
                    parcel.delay.max(ahead.delay),
                );
            }
        }
        if schedule.grain() != Grain::Cycle {
            self.enqueue(parcel, (0, 0));
            return Fate::Moving;
        }
        // Every message takes four draws, so that changing one does not shift the draws after it.
        let is_lost = schedule.happens(conditions.drop);
        let is_doubled = schedule.happens(conditions.duplicate);
        let [first, second] = [(); 2].map(|()| match conditions.delay {
            0 => (0, step.saturating_add(schedule.lateness())),
            most => (now.saturating_add(schedule.up_to(most)), 0),
        });
        if is_lost {
            return Fate::Lost;
        }
        let copy = is_doubled.then(|| Parcel {
            is_copy: true,
            ..parcel.clone()
        });
        self.enqueue(parcel, first);
        copy.into_iter()
            .for_each(|copy| self.enqueue(copy, second.max(first)));
        Fate::Moving
    }

    fn enqueue(&mut self, parcel: Parcel, mut arrival: (Micros, u64)) {
        if !parcel.conditions.reorder {
            let last = self
                .last
                .entry((parcel.message.from.clone(), parcel.message.to.clone()))
                .or_default();
            arrival = arrival.max(*last);
            *last = arrival;
        }
        self.posted += 1;
        self.moving
            .insert((arrival.0, arrival.1, self.posted), parcel);
    }

    /// When the next parcel arrives.
    pub fn next_arrival(&self) -> Option<Micros> {
        self.moving.keys().next().map(|(time, ..)| *time)
    }

    /// The clock may not pass this before some parcel has arrived.
    pub fn must_deliver_by(&self) -> Option<Micros> {
        self.moving.values().map(|parcel| parcel.latest).min()
    }

    /// The next parcel, if it is due. Its step counts only while agents are busy, as no steps pass otherwise.
    pub fn take_due(&mut self, now: Micros, step: u64, is_busy: bool) -> Option<Parcel> {
        let next = self.moving.first_entry()?;
        let (time, after_step, _) = *next.key();
        (time <= now && (after_step < step || !is_busy)).then(|| next.remove())
    }

    /// What may happen next, given the next timer. The uneventful move comes first.
    pub fn moves(&self, timer: Option<Micros>) -> Vec<Move> {
        let mut moves: Vec<Move> = self
            .deliverable()
            .map(|(at, _)| Move::Deliver(*at))
            .collect();
        let may_wait = |time: &Micros| self.must_deliver_by().is_none_or(|latest| latest >= *time);
        moves.extend(timer.filter(may_wait).map(Move::Wait));
        let losable = self
            .deliverable()
            .filter(|(_, parcel)| parcel.conditions.drop > 0.0);
        moves.extend(losable.map(|(at, _)| Move::Drop(*at)));
        let copiable = self
            .deliverable()
            .filter(|(_, parcel)| parcel.conditions.duplicate > 0.0);
        moves.extend(copiable.map(|(at, _)| Move::Duplicate(*at)));
        moves
    }

    /// The parcel that a move delivers or loses.
    pub fn take_for(&mut self, chosen: Move) -> Option<Parcel> {
        match chosen {
            Move::Deliver(at) | Move::Drop(at) => self.moving.remove(&at),
            Move::Duplicate(at) => {
                let parcel = self.moving.get_mut(&at)?;
                let original = parcel.clone();
                parcel.is_copy = true;
                Some(original)
            }
            Move::Wait(_) => None,
        }
    }

    pub fn parcel(&self, at: Arrival) -> Option<&Parcel> {
        self.moving.get(&at)
    }

    /// The parcels that are not held, in order of arrival.
    pub fn moving(&self) -> impl Iterator<Item = (Arrival, &Parcel)> {
        self.moving.iter().map(|(at, parcel)| (*at, parcel))
    }

    /// Oldest first.
    pub fn held(&self) -> &im::Vector<Parcel> {
        &self.held
    }

    /// The messages that are not held, in order of arrival.
    pub fn into_moving(self) -> impl Iterator<Item = Message> {
        self.moving.into_values().map(|parcel| parcel.message)
    }

    /// The names that are held.
    pub fn holds(&self) -> impl Iterator<Item = &Sym> {
        self.holds.iter()
    }

    pub fn has_held_mail(&self) -> bool {
        !self.held.is_empty()
    }

    /// Stops the messages of this name, those under way too.
    pub fn hold(&mut self, name: &Sym) {
        let mut stopped: Vec<(Arrival, Parcel)> = Vec::new();
        self.moving.retain(|arrival, parcel| {
            let stops = parcel.message.content.name() == Some(name);
            stopped.extend(stops.then(|| (*arrival, parcel.clone())));
            !stops
        });
        stopped.sort_by_key(|(arrival, _)| arrival.2);
        self.held
            .extend(stopped.into_iter().map(|(_, parcel)| parcel));
        self.holds.insert(name.clone());
    }

    /// Gives the messages that are no longer held, to be posted again.
    pub fn release(&mut self, name: Option<&Sym>) -> Vec<Message> {
        self.holds
            .retain(|held| name.is_some_and(|name| held != name));
        let is_held = |parcel: &Parcel| {
            parcel
                .message
                .content
                .name()
                .is_some_and(|name| self.holds.contains(name))
        };
        let (held, freed): (Vec<Parcel>, Vec<Parcel>) = std::mem::take(&mut self.held)
            .into_iter()
            .partition(is_held);
        self.held = held.into();
        freed.into_iter().map(|parcel| parcel.message).collect()
    }

    /// Each parcel, and whether it is held.
    pub fn parcels(&self) -> impl Iterator<Item = (&Parcel, bool)> {
        self.moving
            .values()
            .map(|parcel| (parcel, false))
            .chain(self.held.iter().map(|parcel| (parcel, true)))
    }

    /// Those that could arrive next, oldest first: without `reorder`, only the first between two agents.
    fn deliverable(&self) -> impl Iterator<Item = (&Arrival, &Parcel)> {
        let mut routes = BTreeSet::new();
        self.moving
            .iter()
            .filter(move |(_, parcel)| parcel.conditions.reorder || routes.insert(parcel.ends()))
    }
}
