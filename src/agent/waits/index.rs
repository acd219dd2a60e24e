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
            for outline in outlines::of_waiter(concerns.subject, literal) {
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
            for outline in outlines::of_waiter(concerns.subject, literal) {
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

    /// Those that may wait for this event.
    pub fn awaiting_event(
        &mut self,
        prefix: Prefix,
        literal: &Term,
        annots: &Annotations,
    ) -> Found {
        let mut found = self.under(Key::AnyEvent).collect();
        self.find(Some(prefix), literal, Some(annots), &mut found);
        found
    }

    /// Those that may have read a clause with this head and one of these annotations, or with any for `None`.
    pub fn reading(&mut self, head: &Term, annots: Option<&Annotations>, may_go: bool) -> Found {
        let mut found = self.under(Key::AnyBelief).collect();
        self.find(None, head, annots, &mut found);
        if may_go {
            self.find_plain(
                outlines::root(None, Shelf::Vanishing, head),
                head,
                &mut found,
            );
        }
        found
    }

    #[inline]
    fn find_plain(&mut self, root: u64, literal: &Term, found: &mut Found) {
        if self.by_literal.has_root(root) {
            (self.by_literal).find(&outlines::outline(root, literal, None), found);
        }
    }

    fn find(
        &mut self,
        event: Option<Prefix>,
        literal: &Term,
        annots: Option<&Annotations>,
        found: &mut Found,
    ) {
        self.find_plain(outlines::root(event, Shelf::Plain, literal), literal, found);
        let root = outlines::root(event, Shelf::Annotated, literal);
        if !self.by_literal.has_root(root) {
            return;
        }
        match annots.map(Annotations::to_list) {
            Some(list) if !list.end().is_var() => {
                for annot in list.items() {
                    (self.by_literal).find(&outlines::outline(root, literal, Some(annot)), found);
                }
            }
            _ => self.find_plain(root, literal, found),
        }
    }
}
