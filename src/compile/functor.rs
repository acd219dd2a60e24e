//! The hashes under which beliefs, plans and waits are indexed.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::term::{Kind, Term};

/// A hash of a literal's name, arity, sign and namespace.
#[inline(always)]
pub(crate) fn functor_key(literal: &Term) -> u64 {
    match literal {
        Term::Atom(name) => name.stable_hash(),
        Term::Compound(compound) => {
            let shape = compound.args().len() as u64 * 2 + u64::from(compound.negated);
            let key = compound
                .name
                .stable_hash()
                .wrapping_add(shape.wrapping_mul(0x9E37_79B9_7F4A_7C15));
            compound
                .namespace()
                .map_or(key, |namespace| key ^ namespace_key(namespace))
        }
        _ => 0,
    }
}

/// A variable may put any term in the place of a namespace, so the whole term counts.
#[cold]
fn namespace_key(namespace: &Term) -> u64 {
    FxBuildHasher.hash_one(namespace).rotate_left(17) | 1
}

#[inline]
pub(crate) fn same_functor(a: &Term, b: &Term) -> bool {
    a.name() == b.name()
        && a.args().len() == b.args().len()
        && a.is_negated() == b.is_negated()
        && a.namespace() == b.namespace()
}

/// A hash of the outside of the first argument, if only arguments with the same hash can unify with it.
#[inline]
pub(crate) fn first_argument_key(literal: &Term) -> Option<u64> {
    argument_key(literal.args().first()?)
}

/// The same, for any argument.
#[inline]
pub(crate) fn argument_key(argument: &Term) -> Option<u64> {
    match argument {
        Term::Var(_) => None,
        Term::Cons(_) => Some(1),
        Term::Atom(name) => Some(name.stable_hash()),
        Term::Compound(compound) => {
            (compound.kind == Kind::Literal).then(|| compound.name.stable_hash())
        }
        _ => Some(FxBuildHasher.hash_one(argument)),
    }
}
