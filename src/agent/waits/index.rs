//! Waiters by key, and within a key by the time of their arrival.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::accesses;
use super::key::{BeliefKey, Key, Keys};
use crate::agent::enactment::FormId;
use crate::agent::intention::Id;

#[derive(Clone)]
pub(super) enum Waiter {
    Intention(Id),
    /// The condition of the goal at this depth.
    GoalCondition(Id, usize),
    Enabled(FormId),
}

/// Where a waiter is in the index. The waiter's own record holds it, to be taken out by.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Filing {
    pub arrival: u64,
    keys: Keys,
}

#[derive(Clone, Default)]
pub(super) struct Index {
    entries: BTreeMap<(Key, u64), Waiter>,
    /// How many entries have a broad key.
    broad: usize,
    /// How many entries have the key of a certain event.
    events: usize,
    /// How many entries are those of `+enabled` events under a key that is not broad.
    narrow_enabled: usize,
}

/// Waiters with their times of arrival.
pub(super) type Found = Vec<(u64, Waiter)>;

impl Index {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether all waiters are `+enabled` events that wait for certain beliefs.
    #[inline]
    pub fn has_only_enabled(&self) -> bool {
        self.entries.len() == self.narrow_enabled
    }

    #[inline]
    pub fn has_broad(&self) -> bool {
        self.broad > 0
    }

    pub fn file(&mut self, waiter: Waiter, keys: Keys, arrival: u64) -> Filing {
        for &key in &keys {
            accesses::note_filing(key);
            self.broad += usize::from(key.is_broad());
            self.events += usize::from(matches!(key, Key::Event(_)));
            self.narrow_enabled +=
                usize::from(!key.is_broad() && matches!(waiter, Waiter::Enabled(_)));
            self.entries.insert((key, arrival), waiter.clone());
        }
        Filing { arrival, keys }
    }

    pub fn remove(&mut self, filing: &Filing) {
        for &key in &filing.keys {
            accesses::note_filing(key);
            let Some(waiter) = self.entries.remove(&(key, filing.arrival)) else {
                continue;
            };
            self.broad -= usize::from(key.is_broad());
            self.events -= usize::from(matches!(key, Key::Event(_)));
            self.narrow_enabled -=
                usize::from(!key.is_broad() && matches!(waiter, Waiter::Enabled(_)));
        }
    }

    fn range(&self, keys: RangeInclusive<Key>) -> impl Iterator<Item = (u64, Waiter)> {
        let entries = self
            .entries
            .range((*keys.start(), 0)..=(*keys.end(), u64::MAX));
        entries.map(|(&(_, arrival), waiter)| (arrival, waiter.clone()))
    }

    pub fn under(&self, key: Key) -> impl Iterator<Item = (u64, Waiter)> {
        (self.has_broad() || !key.is_broad())
            .then(|| self.range(key..=key))
            .into_iter()
            .flatten()
    }

    #[inline]
    fn add_under(&self, key: Key, found: &mut Found) {
        if self.has_broad() || !key.is_broad() {
            found.extend(self.range(key..=key));
        }
    }

    /// Those that may wait for an event with this key.
    #[inline]
    pub fn awaiting_event(&self, key: Key) -> Found {
        let mut found = Found::new();
        self.add_under(Key::AnyEvent, &mut found);
        if self.events > 0 {
            self.add_under(key, &mut found);
        }
        found
    }

    /// Those that may have read a belief with this key.
    pub fn reading_belief(&self, key: BeliefKey) -> Found {
        let mut found = Found::new();
        self.add_under(Key::AnyBelief, &mut found);
        if self.range(key.predicate()).next().is_some() {
            found.extend(key.matching().into_iter().flat_map(|keys| self.range(keys)));
        }
        found
    }

    /// Those that may have read any belief or rule of this key's predicate.
    pub fn reading_predicate(&self, key: BeliefKey) -> Found {
        self.under(Key::AnyBelief)
            .chain(self.range(key.predicate()))
            .collect()
    }
}
