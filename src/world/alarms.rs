//! Things that are due at a time.

use std::collections::BTreeSet;

use crate::agent::Micros;

/// Earliest first, and in the order of their keys at one time.
#[derive(Clone, Hash)]
pub(super) struct Alarms<K>(BTreeSet<(Micros, K)>);

impl<K> Default for Alarms<K> {
    fn default() -> Alarms<K> {
        Alarms(BTreeSet::new())
    }
}

impl<K: Ord> Alarms<K> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn earliest(&self) -> Option<Micros> {
        self.0.first().map(|(due, _)| *due)
    }

    pub fn iter(&self) -> impl Iterator<Item = (Micros, &K)> {
        self.0.iter().map(|(due, key)| (*due, key))
    }

    /// False if this alarm is set already.
    pub fn set(&mut self, due: Micros, key: K) -> bool {
        self.0.insert((due, key))
    }

    pub fn cancel(&mut self, due: Micros, key: K) {
        self.0.remove(&(due, key));
    }

    /// Cancels every alarm with this key, and gives the time of the earliest. It searches them all.
    pub fn cancel_all(&mut self, key: &K) -> Option<Micros> {
        let earliest = self.iter().find(|(_, other)| *other == key)?.0;
        self.0.retain(|(_, other)| other != key);
        Some(earliest)
    }

    pub fn pop_due(&mut self, now: Micros) -> Option<K> {
        self.earliest().filter(|due| *due <= now)?;
        self.0.pop_first().map(|(_, key)| key)
    }
}
