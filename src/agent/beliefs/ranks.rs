//! The ranks of the clauses that an index has under one key.

use triomphe::Arc;

/// Up to this many, a sorted vector is smaller and faster than a tree.
const MOST_LISTED: usize = 64;

#[derive(Clone)]
pub(super) enum Ranks {
    One(i64),
    Listed(Arc<Vec<i64>>),
    Tree(Box<im::OrdSet<i64>>),
}

impl Ranks {
    #[inline]
    pub fn first_from(&self, from: i64) -> Option<i64> {
        match self {
            Ranks::One(rank) => Some(*rank).filter(|&rank| rank >= from),
            Ranks::Listed(all) => all.get(all.partition_point(|&rank| rank < from)).copied(),
            Ranks::Tree(all) => all.get_next(&from).copied(),
        }
    }

    /// It must not be there yet.
    pub fn insert(&mut self, rank: i64) {
        match self {
            Ranks::One(other) => {
                *self = Ranks::Listed(Arc::new(vec![rank.min(*other), rank.max(*other)]))
            }
            Ranks::Listed(all) if all.len() < MOST_LISTED => {
                let at = all.partition_point(|&other| other < rank);
                Arc::make_mut(all).insert(at, rank);
            }
            Ranks::Listed(all) => {
                *self = Ranks::Tree(Box::new(all.iter().copied().chain([rank]).collect()))
            }
            Ranks::Tree(all) => _ = all.insert(rank),
        }
    }

    /// It must be there. Says whether it was the last.
    pub fn remove(&mut self, rank: i64) -> bool {
        match self {
            Ranks::One(_) => true,
            Ranks::Listed(all) => {
                if let Ok(at) = all.binary_search(&rank) {
                    Arc::make_mut(all).remove(at);
                }
                all.is_empty()
            }
            Ranks::Tree(all) => all.remove(&rank).is_some() && all.is_empty(),
        }
    }
}
