//! Waiters by what concerns them.

use std::collections::BTreeMap;

use super::accesses;
use super::key::{Concerns, Key};
use super::outlines::{self, Shelf};
use crate::agent::intention::Id;
use crate::agent::patterns::Patterns;
use crate::term::{Annotations, Prefix, Term};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Waiter {
    Intention(Id),
    /// The condition of the goal at this depth.
    GoalCondition(Id, usize),
    /// The `+enabled` events behind the gate whose number is the time of arrival.
    Gate,
}

/// Where a waiter is in the index. The waiter's own record holds it, to be taken out by.
#[derive(Clone)]
pub(super) struct Filing {
    pub arrival: u64,
    pub concerns: Concerns,
}

#[derive(Clone, Default)]
pub(super) struct Index {
    by_key: BTreeMap<(Key, u64), Waiter>,
    by_literal: Patterns<(u64, Waiter)>,
    /// How many keys and literals are filed.
    entries: usize,
    /// How many of those are broad keys.
    broad: usize,
    /// How many are those of gates, and not broad.
    narrow_gates: usize,
}

/// Waiters with their times of arrival.
pub(super) type Found = Vec<(u64, Waiter)>;

impl Index {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries == 0
    }

    /// Whether all waiters are `+enabled` events that wait for certain beliefs.
    #[inline]
    pub fn has_only_enabled(&self) -> bool {
        self.entries == self.narrow_gates
    }

    #[inline]
    pub fn has_broad(&self) -> bool {
        self.broad > 0
    }

    #[inline]
    pub fn file(&mut self, waiter: Waiter, concerns: Concerns, arrival: u64) -> Filing {
        for &key in &concerns.keys {
            self.by_key.insert((key, arrival), waiter);
        }
        for literal in &concerns.literals {
            for outline in outlines::of_waiter(concerns.event, literal) {
                self.by_literal.insert(&outline, (arrival, waiter));
            }
        }
        self.tally(waiter, &concerns, |count, more| *count += more);
        Filing { arrival, concerns }
    }

    #[inline]
    pub fn remove(&mut self, waiter: Waiter, Filing { arrival, concerns }: &Filing) {
        for &key in &concerns.keys {
            self.by_key.remove(&(key, *arrival));
        }
        for literal in &concerns.literals {
            for outline in outlines::of_waiter(concerns.event, literal) {
                self.by_literal.remove(&outline, (*arrival, waiter));
            }
        }
        self.tally(waiter, concerns, |count, fewer| *count -= fewer);
    }

    pub fn refile(&mut self, waiter: Waiter, filing: &mut Filing, concerns: Concerns) {
        self.remove(waiter, filing);
        *filing = self.file(waiter, concerns, filing.arrival);
    }

    #[inline]
    fn tally(&mut self, waiter: Waiter, concerns: &Concerns, change: fn(&mut usize, usize)) {
        accesses::note_filing(concerns);
        let all = concerns.keys.len() + concerns.literals.len();
        let broad = concerns.keys.iter().filter(|key| key.is_broad()).count();
        change(&mut self.entries, all);
        change(&mut self.broad, broad);
        if waiter == Waiter::Gate {
            change(&mut self.narrow_gates, all - broad);
        }
    }

    pub fn under(&self, key: Key) -> impl Iterator<Item = (u64, Waiter)> {
        let entries = (self.has_broad() || !key.is_broad())
            .then(|| self.by_key.range((key, 0)..=(key, u64::MAX)));
        (entries.into_iter().flatten()).map(|(&(_, arrival), &waiter)| (arrival, waiter))
    }

    /// A look at the literal's name and arity alone.
    pub fn may_concern(&self, literal: &Term) -> bool {
        let has_root =
            |event, shelf| (self.by_literal).has_root(outlines::root(event, shelf, literal));
        let mut broad = self.under(Key::AnyBelief).chain(self.under(Key::AnyEvent));
        broad.next().is_some()
            || [None, Some(Prefix::Add), Some(Prefix::Delete)]
                .into_iter()
                .any(|event| has_root(event, Shelf::Plain) || has_root(event, Shelf::Whole))
    }

    /// Those that may wait for this event.
    pub fn awaiting_event(
        &mut self,
        prefix: Prefix,
        literal: &Term,
        annots: &Annotations,
    ) -> Found {
        let mut found = self.under(Key::AnyEvent).collect();
        self.find(Some(prefix), Shelf::Plain, (literal, None), &mut found);
        self.find(
            Some(prefix),
            Shelf::Whole,
            (literal, Some(annots)),
            &mut found,
        );
        found
    }

    /// Those that may have read a clause with this head, as these annotations come or go, or any for `None`.
    /// `is_whole` says whether they are all that it has.
    pub fn reading(
        &mut self,
        head: &Term,
        annots: Option<&Annotations>,
        is_whole: impl FnOnce() -> bool,
    ) -> Found {
        let mut found = self.under(Key::AnyBelief).collect();
        self.find(None, Shelf::Plain, (head, None), &mut found);
        if (self.by_literal).has_root(outlines::root(None, Shelf::Whole, head)) {
            let shelf = if is_whole() {
                Shelf::Whole
            } else {
                Shelf::Partial
            };
            self.find(None, shelf, (head, annots), &mut found);
        }
        found
    }

    #[inline]
    fn find(
        &mut self,
        event: Option<Prefix>,
        shelf: Shelf,
        (literal, annots): (&Term, Option<&Annotations>),
        found: &mut Found,
    ) {
        let root = outlines::root(event, shelf, literal);
        if !self.by_literal.has_root(root) {
            return;
        }
        match annots.map(Annotations::to_list).filter(Term::is_ground) {
            Some(annots) => (outlines::of_change(root, shelf, literal, &annots).iter())
                .for_each(|outline| self.by_literal.find(outline, found)),
            None => (self.by_literal).find(&outlines::outline(root, literal, &[]), found),
        }
    }
}
