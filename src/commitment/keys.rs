//! Values for some of the keys that a contract uses.
//!
//! Under one binding of its keys a parameter has one value. So a row need hold only keys, and two rows that agree on
//! those agree on all.

use smallvec::{SmallVec, smallvec};

use crate::protocol::adapter::Key;
use crate::term::Term;

/// A bit for each of the contract's keys.
pub(super) type KeySet = u64;

pub(super) fn is_within(some: KeySet, all: KeySet) -> bool {
    some & !all == 0
}

/// Rising.
pub(super) fn members(mut set: KeySet) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let first = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        first
    })
}

/// A place for each of the contract's keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binding(SmallVec<[Option<Term>; 1]>);

impl Binding {
    #[inline]
    pub(super) fn empty(length: usize) -> Binding {
        Binding(smallvec![None; length])
    }

    #[inline]
    pub fn get(&self, key: usize) -> Option<&Term> {
        self.0[key].as_ref()
    }

    #[inline]
    pub fn set(&mut self, key: usize, value: Term) {
        self.0[key] = Some(value);
    }

    pub(super) fn keys(&self) -> KeySet {
        (self.0.iter().rev()).fold(0, |set, value| set << 1 | u64::from(value.is_some()))
    }

    #[inline]
    pub(super) fn matches(&self, other: &Binding) -> bool {
        (self.0.iter().zip(&other.0)).all(|pair| !matches!(pair, (Some(a), Some(b)) if a != b))
    }

    #[inline]
    pub(super) fn merged(&self, other: &Binding) -> Binding {
        let either = |(a, b): (&Option<Term>, &Option<Term>)| a.as_ref().or(b.as_ref()).cloned();
        Binding(self.0.iter().zip(&other.0).map(either).collect())
    }

    pub(super) fn only(&self, keys: KeySet) -> Binding {
        let kept =
            |(at, value): (usize, &Option<Term>)| value.clone().filter(|_| keys >> at & 1 == 1);
        Binding(self.0.iter().enumerate().map(kept).collect())
    }

    /// The values of these keys, up to the first that has none.
    #[inline]
    pub(super) fn prefix(&self, keys: KeySet) -> Key {
        members(keys).map_while(|at| self.0[at].clone()).collect()
    }
}
