//! Equality, the standard order and hashing of terms. None of them depends on addresses.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use triomphe::Arc;

use super::stack::SMALL;
use super::{Kind, Term, deep, names};

#[inline]
fn descend<T>(into: &Term, level: impl FnOnce() -> T) -> T {
    if into.size() > SMALL {
        deep(level)
    } else {
        level()
    }
}

/// Zero equals minus zero, and `NaN` equals itself and comes last.
#[inline]
fn compare_numbers(a: f64, b: f64) -> Ordering {
    a.partial_cmp(&b)
        .unwrap_or_else(|| a.is_nan().cmp(&b.is_nan()))
}

fn rank(term: &Term) -> u8 {
    match term {
        Term::Num(_) => 0,
        Term::Str(_) => 1,
        Term::Nil => 2,
        Term::Cons(_) => 3,
        Term::Compound(compound) if compound.kind == Kind::Decorated => 7,
        Term::Compound(compound) if matches!(compound.kind, Kind::Handle(_)) => 5,
        Term::Atom(_) | Term::Compound(_) => 4,
        Term::Var(_) => 6,
    }
}

fn compare_lists(mut a: &Term, mut b: &Term) -> Ordering {
    while let (Term::Cons(left), Term::Cons(right)) = (a, b) {
        if Arc::ptr_eq(left, right) {
            return Ordering::Equal;
        }
        match left.head.cmp(&right.head) {
            Ordering::Equal => (a, b) = (&left.tail, &right.tail),
            unequal => return unequal,
        }
    }
    a.cmp(b)
}

fn compare_structures(a: &Term, b: &Term) -> Ordering {
    compare_namespaces(a.namespace(), b.namespace())
        .then_with(|| a.name().cmp(&b.name()))
        .then_with(|| a.kind().cmp(&b.kind()))
        .then_with(|| a.is_negated().cmp(&b.is_negated()))
        .then_with(|| a.args().cmp(b.args()))
        .then_with(|| a.annots().cmp(b.annots()))
}

#[inline]
fn compare_namespaces(a: Option<&Term>, b: Option<&Term>) -> Ordering {
    if a.is_none() && b.is_none() {
        return Ordering::Equal;
    }
    let default = Term::from(&names::DEFAULT);
    a.unwrap_or(&default).cmp(b.unwrap_or(&default))
}

/// Jason compares strings with their quotes, so `"a b"` comes before `"a"`.
fn compare_strings(a: &str, b: &str) -> Ordering {
    let (a, b, shared) = (a.as_bytes(), b.as_bytes(), a.len().min(b.len()));
    let next = |text: &[u8]| text.get(shared).copied().unwrap_or(b'"');
    a[..shared]
        .cmp(&b[..shared])
        .then(next(a).cmp(&next(b)))
        .then(a.len().cmp(&b.len()))
}

impl Ord for Term {
    #[inline]
    fn cmp(&self, other: &Term) -> Ordering {
        match (self, other) {
            (Term::Num(a), Term::Num(b)) => compare_numbers(a.get(), b.get()),
            (Term::Atom(a), Term::Atom(b)) => a.cmp(b),
            (Term::Str(a), Term::Str(b)) => compare_strings(a.as_str(), b.as_str()),
            (Term::Var(a), Term::Var(b)) => a.index().cmp(&b.index()),
            (Term::Nil, Term::Nil) => Ordering::Equal,
            (Term::Cons(_), Term::Cons(_)) => descend(self, || compare_lists(self, other)),
            (Term::Compound(a), Term::Compound(b)) if a.address() == b.address() => Ordering::Equal,
            _ => rank(self)
                .cmp(&rank(other))
                .then_with(|| descend(self, || compare_structures(self, other))),
        }
    }
}

impl PartialOrd for Term {
    #[inline]
    fn partial_cmp(&self, other: &Term) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Term {
    #[inline]
    fn eq(&self, other: &Term) -> bool {
        match (self, other) {
            (Term::Num(a), Term::Num(b)) => {
                a.get() == b.get() || a.get().is_nan() && b.get().is_nan()
            }
            (Term::Atom(a), Term::Atom(b)) => a == b,
            (Term::Str(a), Term::Str(b)) => a == b,
            (Term::Var(a), Term::Var(b)) => a.index() == b.index(),
            (Term::Nil, Term::Nil) => true,
            (Term::Cons(a), Term::Cons(b)) => a.size == b.size && self.cmp(other).is_eq(),
            (Term::Compound(a), Term::Compound(b)) => {
                a.address() == b.address()
                    || a.size == b.size && a.name == b.name && self.cmp(other).is_eq()
            }
            _ => false,
        }
    }
}

impl Eq for Term {}

impl Hash for Term {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Term::Num(number) => {
                let number = number.get();
                let bits = if number.is_nan() {
                    1
                } else {
                    (number + 0.0).to_bits()
                };
                // Whole numbers differ only in their high bits, which weak hashers spread badly.
                state.write_u64(bits ^ (bits >> 32));
            }
            Term::Atom(name) => name.hash(state),
            Term::Str(text) => state.write_u64(!text.stable_hash()),
            Term::Var(var) => state.write_u64(0x7661_7200_0000_0000 | u64::from(var.index())),
            Term::Nil => state.write_u64(0x006e_696c),
            Term::Cons(_) | Term::Compound(_) => descend(self, || hash_parts(self, state)),
        }
    }
}

fn hash_parts<H: Hasher>(term: &Term, state: &mut H) {
    match term.as_compound() {
        Some(compound) => {
            (
                &compound.name,
                compound.kind,
                compound.negated,
                compound.args(),
            )
                .hash(state);
            if !compound.is_plain {
                (compound.annots(), compound.namespace()).hash(state);
            }
        }
        None => {
            for item in term.items() {
                state.write_u8(b',');
                item.hash(state);
            }
            term.end().hash(state);
        }
    }
}
