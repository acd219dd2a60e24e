//! When each enactment last saw a message, for agents that retire them by age.

use im::{OrdMap, OrdSet};
use serde::{Deserialize, Serialize};

use super::{Adapter, Key, LocalState, Message};

/// Times are in whatever unit the caller likes.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Ages {
    pub by_enactment: OrdMap<Key, u64>,
    by_time: OrdSet<(u64, Key)>,
}

impl Ages {
    pub fn set(&mut self, enactment: Key, time: u64) {
        self.remove(&enactment);
        self.by_time.insert((time, enactment.clone()));
        self.by_enactment.insert(enactment, time);
    }

    pub fn remove(&mut self, enactment: &Key) {
        if let Some(time) = self.by_enactment.remove(enactment) {
            self.by_time.remove(&(time, enactment.clone()));
        }
    }
}

/// How many enactments a local state knows of.
#[derive(Default)]
pub(crate) struct Census {
    pub held: usize,
    pub complete: usize,
    pub retired: usize,
}

impl Adapter {
    /// The enactment of a message with these values; only its shared keys are looked at.
    pub fn enactment_of(&self, schema: usize, values: &[crate::term::Term]) -> Option<Key> {
        self.enactment(&Key::project(
            values,
            &self.layout.shapes[schema].home.positions,
        ))
    }
}

impl LocalState {
    pub fn note_activity(&mut self, adapter: &Adapter, message: &Message, now: u64) {
        if let Some(enactment) = adapter.enactment_of(message.schema, &message.values) {
            self.ages.set(enactment, now);
        }
    }

    /// Starts the age of the enactments that have none, as they began before ages were kept.
    pub fn start_ages(&mut self, adapter: &Adapter, now: u64) {
        for enactment in self.enactments(adapter) {
            if !self.ages.by_enactment.contains_key(&enactment) {
                self.ages.set(enactment, now);
            }
        }
    }

    /// The enactment that has been quiet for longest, and since when.
    #[inline]
    pub fn quietest(&self) -> Option<&(u64, Key)> {
        self.ages.by_time.get_min()
    }

    fn enactments(&self, adapter: &Adapter) -> Vec<Key> {
        let keys = self.tables.iter().flat_map(|table| table.rows.keys());
        let mut all: Vec<Key> = keys
            .map(|key| adapter.enactment(key).unwrap_or_default())
            .collect();
        all.sort();
        all.dedup();
        all
    }

    pub fn census(&self, adapter: &Adapter) -> Census {
        let any =
            smallvec::smallvec![None; adapter.layout.views[adapter.layout.public_view].keys.len()];
        let complete = self
            .meeting(adapter, adapter.completion(), any, None)
            .count();
        Census {
            held: self.enactments(adapter).len(),
            complete,
            retired: self.retired.len(),
        }
    }
}
