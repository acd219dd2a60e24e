//! The values of some keys, parents first.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::term::Term;

/// It compares like a slice. Nearly all have one value, and searching them is most of the adapter's work.
#[derive(Clone)]
pub(crate) enum Key {
    One(Term),
    Other(Box<[Term]>),
}

impl Key {
    #[inline(always)]
    pub(super) fn project(values: &[Term], positions: &[usize]) -> Key {
        match positions {
            [only] => Key::One(values[*only].clone()),
            _ => positions.iter().map(|&at| values[at].clone()).collect(),
        }
    }

    #[inline(always)]
    pub(super) fn is_at_most(&self, other: &Key) -> bool {
        match (self, other) {
            (Key::One(Term::Num(a)), Key::One(Term::Num(b))) if a.get() <= b.get() => true,
            (Key::One(Term::Num(a)), Key::One(Term::Num(b))) if a.get() > b.get() => false,
            _ => compare(self, other).is_le(),
        }
    }
}

impl Default for Key {
    fn default() -> Key {
        Key::Other(Box::default())
    }
}

impl Deref for Key {
    type Target = [Term];

    #[inline]
    fn deref(&self) -> &[Term] {
        match self {
            Key::One(value) => std::slice::from_ref(value),
            Key::Other(values) => values,
        }
    }
}

impl FromIterator<Term> for Key {
    #[inline]
    fn from_iter<I: IntoIterator<Item = Term>>(values: I) -> Key {
        let mut values = values.into_iter();
        let Some(first) = values.next() else {
            return Key::default();
        };
        match values.next() {
            None => Key::One(first),
            Some(second) => Key::Other([first, second].into_iter().chain(values).collect()),
        }
    }
}

impl Ord for Key {
    #[inline]
    fn cmp(&self, other: &Key) -> Ordering {
        match (self, other) {
            (Key::One(Term::Num(a)), Key::One(Term::Num(b))) if a.get() < b.get() => Ordering::Less,
            (Key::One(Term::Num(a)), Key::One(Term::Num(b))) if a.get() > b.get() => {
                Ordering::Greater
            }
            _ => compare(self, other),
        }
    }
}

#[inline(never)]
fn compare(a: &Key, b: &Key) -> Ordering {
    match (a, b) {
        (Key::One(a), Key::One(b)) => a.cmp(b),
        _ => a[..].cmp(&b[..]),
    }
}

impl PartialOrd for Key {
    #[inline]
    fn partial_cmp(&self, other: &Key) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Key {
    #[inline(always)]
    fn eq(&self, other: &Key) -> bool {
        match (self, other) {
            (Key::One(Term::Num(a)), Key::One(Term::Num(b))) if !a.get().is_nan() => {
                a.get() == b.get()
            }
            (Key::One(a), Key::One(b)) => a == b,
            _ => self[..] == other[..],
        }
    }
}

impl Eq for Key {}

impl Hash for Key {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self[..] {
            [only] => only.hash(state),
            values => values.hash(state),
        }
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self[..].fmt(f)
    }
}
