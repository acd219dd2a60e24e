//! When each enactment last saw a message, for agents that retire them by age.

use im::{OrdMap, OrdSet};

use super::Key;

/// Times are in whatever unit the caller likes.
#[derive(Clone, Default)]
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

    #[inline]
    pub fn oldest(&self) -> Option<&(u64, Key)> {
        self.by_time.get_min()
    }

    pub fn remove(&mut self, enactment: &Key) {
        if let Some(time) = self.by_enactment.remove(enactment) {
            self.by_time.remove(&(time, enactment.clone()));
        }
    }
}
