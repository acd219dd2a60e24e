//! Finds the intentions and the queued events of a goal, among many.
//!
//! An agent has these indexes only from its first search among many, and until it has long made none.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use slotmap::SlotMap;

use super::intention::{Frame, Id, Intention, Status};
use super::patterns::{FEW, Outline, Patterns, name_hash, shrink};
use super::trigger::Trigger;
use crate::term::{Prefix, Term};

/// What an intention can be found by.
#[derive(Clone, Copy)]
pub(super) enum Clue<'t> {
    /// A literal that may unify with a goal on its stack.
    Goal(&'t Term),
    /// The same, if it is suspended.
    Suspended(&'t Term),
    Number(u64),
    /// The number of an intention in which one of its sub-plans reacts to an event.
    Reaction(u64),
}

impl Clue<'_> {
    fn outline(self) -> Outline {
        match self {
            Clue::Goal(literal) => Outline::new(name_hash(literal), literal.args()),
            Clue::Suspended(literal) => Outline::new(!name_hash(literal), literal.args()),
            Clue::Number(number) => Outline::new(0, [&Term::num(number as f64)]),
            Clue::Reaction(number) => Outline::new(1, [&Term::num(number as f64)]),
        }
    }
}

fn goal_outline(trigger: &Trigger) -> Option<Outline> {
    (trigger.prefix == Prefix::Goal).then(|| Clue::Goal(&trigger.literal).outline())
}

fn outlines_of(intention: &Intention) -> Box<[Outline]> {
    let goals = intention.goals().filter_map(|(_, goal)| goal_outline(goal));
    let held = intention.goals().take_while(|_| intention.suspended);
    let goals = goals.chain(held.map(|(_, goal)| Clue::Suspended(&goal.literal).outline()));
    let reactions = intention.frames.iter().flat_map(Frame::reactions);
    let numbers = reactions.map(|it| Clue::Reaction(it.number));
    let numbers = numbers.chain([Clue::Number(intention.number)]);
    goals.chain(numbers.map(Clue::outline)).collect()
}

/// Only an intention that rests from one search to the next is filed. So a step costs the same at any depth.
#[derive(Clone)]
pub(super) struct IntentionIndex {
    /// Each with its number, so that the oldest comes first.
    patterns: Patterns<(u64, Id)>,
    filed: FxHashMap<Id, (u64, Box<[Outline]>)>,
    /// Those that any search must look at, each with whether it has changed since the last.
    stirred: FxHashMap<Id, bool>,
    changes_since_search: usize,
}

impl IntentionIndex {
    pub fn new(intentions: &SlotMap<Id, Intention>) -> IntentionIndex {
        IntentionIndex {
            patterns: Patterns::default(),
            filed: FxHashMap::default(),
            stirred: intentions.keys().map(|id| (id, true)).collect(),
            changes_since_search: 0,
        }
    }

    /// The intention is about to change. False once the upkeep has cost more than a new index would.
    pub fn stir(&mut self, id: Id) -> bool {
        self.stirred.insert(id, true);
        self.changes_since_search += 1;
        self.changes_since_search < FEW * (self.filed.len() + self.stirred.len())
    }

    pub fn forget(&mut self, id: Id) {
        self.stirred.remove(&id);
        self.unfile(id);
        shrink(&mut self.filed);
    }

    fn unfile(&mut self, id: Id) {
        if let Some((number, outlines)) = self.filed.remove(&id) {
            (outlines.iter()).for_each(|outline| self.patterns.remove(outline, (number, id)));
        }
    }

    /// In no order. It may name too many, and some twice. With `is_enough`, it may leave out all but the oldest
    /// that this picks, if there is one.
    pub fn find(
        &mut self,
        clue: Clue,
        intentions: &SlotMap<Id, Intention>,
        is_enough: Option<&mut dyn FnMut(Id) -> bool>,
    ) -> Vec<Id> {
        let (mut stirred, mut found) = (Vec::new(), Vec::new());
        for (id, has_changed) in std::mem::take(&mut self.stirred) {
            let intention = &intentions[id];
            // One that is running changes without further notice.
            if has_changed || intention.status == Status::Running {
                self.unfile(id);
                self.stirred.insert(id, false);
                stirred.push(id);
            } else {
                let (number, outlines) = (intention.number, outlines_of(intention));
                (outlines.iter()).for_each(|outline| self.patterns.insert(outline, (number, id)));
                self.filed.insert(id, (number, outlines));
            }
        }
        self.changes_since_search = 0;
        let outline = clue.outline();
        match is_enough.and_then(|is_it| self.patterns.first(&outline, |(_, id)| is_it(id))) {
            Some(first) => found.push(first),
            None => self.patterns.find(&outline, &mut found),
        }
        stirred.extend(found.into_iter().map(|(_, id)| id));
        stirred
    }
}

/// It follows the event queue, in which `None` stands for what is no event.
#[derive(Clone, Default)]
pub(super) struct QueueIndex {
    patterns: Patterns<i64>,
    /// One for each entry of the queue, in order. A goal's differs from all before it.
    stamps: VecDeque<i64>,
}

impl QueueIndex {
    /// A goal must go at either end.
    pub fn insert(&mut self, at: usize, event: Option<&Trigger>) {
        let stamp = match at.checked_sub(1) {
            None => self.stamps.front().map_or(0, |first| first - 1),
            Some(before) => self.stamps[before] + i64::from(at == self.stamps.len()),
        };
        self.stamps.insert(at, stamp);
        if let Some(outline) = event.and_then(goal_outline) {
            self.patterns.insert(&outline, stamp);
        }
    }

    pub fn remove(&mut self, at: usize, event: Option<&Trigger>) {
        if let Some((stamp, outline)) = self.stamps.remove(at).zip(event.and_then(goal_outline)) {
            self.patterns.remove(&outline, stamp);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stamps.is_empty()
    }

    /// The places in the queue of the goals that may unify with a literal, in order.
    pub fn find(&mut self, literal: &Term) -> Vec<usize> {
        let mut stamps = Vec::new();
        (self.patterns).find(&Clue::Goal(literal).outline(), &mut stamps);
        stamps.sort_unstable();
        let place = |stamp: i64| self.stamps.partition_point(|other| *other < stamp);
        stamps.into_iter().map(place).collect()
    }
}
