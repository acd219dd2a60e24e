//! A hash map whose copies share all but the small shards that they change.
//!
//! The hash map of `im` would do, but its nodes are mostly empty at some sizes.

use std::collections::hash_map::Entry;

use rustc_hash::{FxBuildHasher, FxHashMap};
use triomphe::Arc;

/// The average size of a shard at which there become four times as many.
const FULL: usize = 800;

/// The keys must be hashes already.
#[derive(Clone)]
pub(super) struct Shards<V> {
    /// Their number is a power of two.
    shards: im::Vector<Arc<FxHashMap<u64, V>>>,
    len: usize,
}

#[inline]
fn shard_of(key: u64, count: usize) -> usize {
    (key >> 32) as usize & (count - 1)
}

impl<V: Clone> Shards<V> {
    pub fn new() -> Self {
        Shards {
            shards: im::Vector::unit(Arc::default()),
            len: 0,
        }
    }

    #[inline]
    fn shard_mut(&mut self, key: u64) -> &mut FxHashMap<u64, V> {
        let at = shard_of(key, self.shards.len());
        Arc::make_mut(&mut self.shards[at])
    }

    #[inline]
    pub fn get(&self, key: u64) -> Option<&V> {
        self.shards[shard_of(key, self.shards.len())].get(&key)
    }

    /// Adds the value, or else has `merge` change the one that is there.
    #[inline]
    pub fn insert_or(&mut self, key: u64, value: V, merge: impl FnOnce(&mut V)) {
        match self.shard_mut(key).entry(key) {
            Entry::Occupied(held) => return merge(held.into_mut()),
            Entry::Vacant(room) => _ = room.insert(value),
        }
        self.len += 1;
        if self.len > self.shards.len() * FULL {
            self.spread_over(self.shards.len() * 4);
        }
    }

    /// Removes the value if `change` returns true.
    #[inline]
    pub fn remove_if(&mut self, key: u64, change: impl FnOnce(&mut V) -> bool) {
        let Entry::Occupied(mut held) = self.shard_mut(key).entry(key) else {
            return;
        };
        if change(held.get_mut()) {
            held.remove();
            self.len -= 1;
            if self.shards.len() > 1 && self.len < self.shards.len() * FULL / 16 {
                self.spread_over(self.shards.len() / 4);
            }
        }
    }

    #[cold]
    fn spread_over(&mut self, count: usize) {
        let shard = |_| FxHashMap::with_capacity_and_hasher(self.len / count, FxBuildHasher);
        let mut shards: Vec<_> = (0..count).map(shard).collect();
        for (key, value) in
            (std::mem::take(&mut self.shards).into_iter()).flat_map(Arc::unwrap_or_clone)
        {
            shards[shard_of(key, count)].insert(key, value);
        }
        self.shards = shards.into_iter().map(Arc::new).collect();
    }
}
