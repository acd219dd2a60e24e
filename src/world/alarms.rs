//! Things that are due at a time.

use std::collections::BTreeSet;

use crate::agent::Micros;
use crate::term::Sym;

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

    pub fn set(&mut self, due: Micros, key: K) {
        self.0.insert((due, key));
    }

    pub fn cancel(&mut self, due: Micros, key: K) {
        self.0.remove(&(due, key));
    }

    pub fn pop_due(&mut self, now: Micros) -> Option<K> {
        self.earliest().filter(|due| *due <= now)?;
        self.0.pop_first().map(|(_, key)| key)
    }
}

/// Alarms that can also be found by name.
#[derive(Clone, Default)]
pub(super) struct NamedAlarms {
    by_time: Alarms<Sym>,
    by_name: BTreeSet<(Sym, Micros)>,
}

impl std::ops::Deref for NamedAlarms {
    type Target = Alarms<Sym>;

    fn deref(&self) -> &Alarms<Sym> {
        &self.by_time
    }
}

impl NamedAlarms {
    pub fn set(&mut self, due: Micros, name: Sym) {
        self.by_name.insert((name.clone(), due));
        self.by_time.set(due, name);
    }

    /// Cancels every alarm with this name, and gives the time of the earliest.
    pub fn cancel_all(&mut self, name: &Sym) -> Option<Micros> {
        let own = (name.clone(), 0)..=(name.clone(), Micros::MAX);
        let cancel = |(name, due)| {
            self.by_time.cancel(due, name);
            due
        };
        self.by_name.extract_if(own, |_| true).map(cancel).min()
    }

    pub fn pop_due(&mut self, now: Micros) -> Option<Sym> {
        let (due, name) = (self.earliest()?, self.by_time.pop_due(now)?);
        self.by_name.remove(&(name.clone(), due));
        Some(name)
    }
}
