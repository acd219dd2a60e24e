//! Values for some of the keys that a contract uses.
//!
//! Under one binding of its keys a parameter has one value. So a row need hold only keys, and two rows that agree on
//! those agree on all.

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

/// A place for each of the contract's keys. Most contracts have one, and copying these is much of the work.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Binding {
    One(Option<Term>),
    Other(Box<[Option<Term>]>),
}

impl Binding {
    #[inline]
    pub(super) fn empty(length: usize) -> Binding {
        match length {
            1 => Binding::One(None),
            _ => Binding::Other(vec![None; length].into()),
        }
    }

    #[inline(always)]
    fn places(&self) -> &[Option<Term>] {
        match self {
            Binding::One(value) => std::slice::from_ref(value),
            Binding::Other(values) => values,
        }
    }

    /// With the value that is given for each place.
    #[inline(always)]
    fn like<'t>(&self, value: impl Fn(usize) -> Option<&'t Term>) -> Binding {
        match self {
            Binding::One(_) => Binding::One(value(0).cloned()),
            Binding::Other(values) => {
                Binding::Other((0..values.len()).map(|at| value(at).cloned()).collect())
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, key: usize) -> Option<&Term> {
        self.places()[key].as_ref()
    }

    #[inline]
    pub fn set(&mut self, key: usize, value: Term) {
        match self {
            Binding::One(only) => *only = Some(value),
            Binding::Other(values) => values[key] = Some(value),
        }
    }

    #[inline(always)]
    pub(super) fn keys(&self) -> KeySet {
        match self {
            Binding::One(value) => value.is_some().into(),
            Binding::Other(values) => {
                (values.iter().rev()).fold(0, |set, value| set << 1 | u64::from(value.is_some()))
            }
        }
    }

    #[inline]
    pub(super) fn matches(&self, other: &Binding) -> bool {
        (self.places().iter().zip(other.places()))
            .all(|pair| !matches!(pair, (Some(a), Some(b)) if a != b))
    }

    #[inline]
    pub(super) fn merged(&self, other: &Binding) -> Binding {
        self.like(|at| self.get(at).or(other.get(at)))
    }

    #[inline]
    pub(super) fn only(&self, keys: KeySet) -> Binding {
        self.like(|at| self.get(at).filter(|_| keys >> at & 1 == 1))
    }

    /// The values of some keys and then of others, up to the first that has none.
    #[inline]
    pub(super) fn prefix(&self, [first, then]: [KeySet; 2]) -> Key {
        match self {
            Binding::One(Some(value)) if first == 1 => Key::One(value.clone()),
            _ => members(first)
                .chain(members(then))
                .map_while(|at| self.get(at).cloned())
                .collect(),
        }
    }
}
