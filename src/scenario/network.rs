//! The messages in transit, and what may happen to them.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::command::Setting;
use super::schedule::{Grain, Schedule};
use crate::agent::{Message, Micros};
use crate::term::Sym;

/// What may happen to a message. It keeps the conditions under which it was sent.
#[derive(Clone, Copy, Default)]
pub(super) struct Conditions {
    pub reorder: bool,
    pub duplicate: f64,
    pub drop: f64,
    pub delay: Micros,
}

#[derive(Clone)]
pub(super) struct Parcel {
    pub message: Message,
    pub conditions: Conditions,
    /// It arrives no later than this.
    pub latest: Micros,
    pub is_copy: bool,
}

/// When a parcel arrives: the time, the step, and a number that keeps the order of sending.
pub(super) type Arrival = (Micros, u64, u64);

#[derive(Clone, Default)]
pub(super) struct Network {
    pub conditions: Conditions,
    pub moving: BTreeMap<Arrival, Parcel>,
    pub held: im::Vector<Parcel>,
    /// The names to hold.
    pub holds: BTreeSet<Sym>,
    /// The last arrival on each way between two agents, which an orderly message may not precede.
    last: im::OrdMap<(Sym, Sym), (Micros, u64)>,
    posted: u64,
}

pub(super) enum Fate {
    Moving,
    Held,
    Lost,
}

impl Parcel {
    fn way(&self) -> (&Sym, &Sym) {
        (&self.message.from, &self.message.to)
    }

    /// A message's number matters only to an ask that waits, and to plans that read it.
    pub fn identity(&self, number_is_read: bool) -> u64 {
        let Parcel {
            message,
            conditions,
            latest,
            ..
        } = self;
        let hasher = &mut DefaultHasher::new();
        (
            self.way(),
            &message.performative,
            &message.content,
            &message.instance,
            latest,
        )
            .hash(hasher);
        (
            conditions.reorder,
            conditions.duplicate > 0.0,
            conditions.drop > 0.0,
            conditions.delay,
        )
            .hash(hasher);
        [message.id, message.reply_to]
            .map(|id| if id % 2 == 1 || number_is_read { id } else { 0 })
            .hash(hasher);
        hasher.finish()
    }
}

impl Network {
    pub fn set(&mut self, setting: Setting) {
        match setting {
            Setting::Reliable => self.conditions = Conditions::default(),
            Setting::Reorder => self.conditions.reorder = true,
            Setting::Duplicate(chance) => self.conditions.duplicate = chance,
            Setting::Drop(chance) => self.conditions.drop = chance,
            Setting::Delay(most) => self.conditions.delay = most,
        }
    }

    pub fn post(
        &mut self,
        message: Message,
        now: Micros,
        step: u64,
        schedule: &mut Schedule,
    ) -> Fate {
        let conditions = self.conditions;
        let parcel = Parcel {
            message,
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
        if schedule.grain == Grain::Delivery {
            self.enqueue(parcel, (0, 0));
            return Fate::Moving;
        }
        // Every message takes four draws, so that changing one leaves the others in their places.
        let (is_lost, is_doubled) = (
            schedule.happens(conditions.drop),
            schedule.happens(conditions.duplicate),
        );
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

    /// Those that could arrive next, oldest first: an orderly one only if it is the first on its way.
    pub fn deliverable(&self) -> impl Iterator<Item = (&Arrival, &Parcel)> {
        let mut ways = BTreeSet::new();
        self.moving
            .iter()
            .filter(move |(_, parcel)| parcel.conditions.reorder || ways.insert(parcel.way()))
    }

    /// The order of sending counts only where it binds the order of arrival.
    pub fn fingerprint(&self, identity: impl Fn(&Parcel) -> u64, hasher: &mut DefaultHasher) {
        let mut all: Vec<_> = self
            .parcels()
            .map(|(parcel, is_held)| (is_held, parcel, identity(parcel)))
            .collect();
        all.sort_by_key(|&(is_held, parcel, identity)| {
            (
                is_held,
                parcel.way(),
                (parcel.conditions.reorder && !is_held).then_some(identity),
            )
        });
        all.iter()
            .for_each(|(is_held, _, identity)| (is_held, identity).hash(hasher));
    }
}
