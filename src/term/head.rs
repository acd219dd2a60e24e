//! Matches the head of a plan or clause, whose variables are new, against the arguments of a call.
//!
//! It gives what `unify` would, but a variable's first occurrence is a plain store. That needs no trail,
//! since undoing to any earlier mark drops the head's slots altogether.

use super::bindings::store;
use super::{Annotations, Bindings, Term};
use crate::short_cuts::ShortCut;

/// The literal of a plan's trigger, with what each argument needs worked out at load.
pub(crate) struct Head {
    literal: Term,
    /// For each argument that is the first occurrence of a variable, its number.
    firsts: Box<[Option<u32>]>,
    /// `X` in `[source(X)]`, if that is the first occurrence of a variable and the only annotation.
    first_source: Option<u32>,
}

impl Head {
    /// Only for a literal with no namespace.
    pub fn new(literal: &Term) -> Option<Head> {
        let mut seen = rustc_hash::FxHashSet::default();
        let mut first = |part: &Term| {
            let first = if let Term::Var(var) = part {
                Some(var.index())
            } else {
                None
            };
            let first = first.filter(|index| !seen.contains(index));
            part.each_var(|var| _ = seen.insert(var.index()));
            first
        };
        (literal.is_literal() && literal.namespace().is_none()).then(|| Head {
            firsts: literal.args().iter().map(&mut first).collect(),
            first_source: super::annotations::lone_source(literal.annots()).and_then(first),
            literal: literal.clone(),
        })
    }

    /// Whether `admit` can be used for this goal: it has no annotations or namespace.
    #[inline(always)]
    pub fn suits(literal: &Term) -> bool {
        literal
            .as_compound()
            .is_none_or(|literal| literal.is_plain && !literal.args().is_empty())
    }

    /// The arguments of a literal with the same functor, unless its first argument cannot match.
    #[inline(always)]
    pub fn admit<'t>(&self, literal: &'t Term) -> Option<&'t [Term]> {
        match (&self.literal, literal) {
            (Term::Compound(own), Term::Compound(given)) => {
                let clashes = match (own.args().first(), given.args().first()) {
                    (Some(Term::Num(own)), Some(Term::Num(given))) => {
                        own.get() < given.get() || own.get() > given.get()
                    }
                    (Some(Term::Nil), Some(Term::Cons(_)))
                    | (Some(Term::Cons(_)), Some(Term::Nil)) => true,
                    _ => false,
                };
                let is_same = own.name == given.name && own.negated == given.negated;
                (is_same && own.args().len() == given.args().len() && !clashes)
                    .then(|| given.args())
            }
            (own, Term::Atom(name)) => {
                (own.args_of(name, 0).is_some() && !own.is_negated()).then_some(&[])
            }
            _ => None,
        }
    }

    /// Matches what `admit` gave, at base 0. The head's slots, from `base` on, must be new.
    #[inline(always)]
    pub fn bind(
        &self,
        args: &[Term],
        annots: &Annotations,
        bindings: &mut Bindings,
        base: u32,
    ) -> bool {
        for (at, (first, given)) in self.firsts.iter().zip(args).enumerate() {
            match (first, given) {
                (Some(slot), Term::Num(number)) => {
                    bindings.slots.settle(slot + base, Term::Num(*number))
                }
                (Some(slot), Term::Var(var)) => bindings.slots.settle(slot + base, Term::Var(*var)),
                (Some(slot), _) if given.is_ground() => {
                    bindings.slots.settle(slot + base, given.clone())
                }
                _ if bindings.match_one(&self.literal.args()[at], base, given) => {}
                _ => return false,
            }
        }
        match (self.first_source, annots.lone_source()) {
            (Some(slot), Some(agent)) => bindings.slots.settle(slot + base, Term::from(agent)),
            _ => return annots.cover(0, self.literal.annots(), base, bindings),
        }
        true
    }
}

impl Bindings {
    /// The head's slots, from `base` on, must have been allocated since the last mark.
    /// `HEAD_LEFT` says on which side of the unification the head stands, which matters for annotations.
    #[inline(always)]
    pub fn match_head<const HEAD_LEFT: bool>(
        &self,
        head: &[Term],
        base: u32,
        args: &[Term],
        args_base: u32,
    ) -> bool {
        for (own, given) in head.iter().zip(args) {
            let (given, given_base) = self.deref(given, args_base);
            let matched = match (own, given) {
                _ if !self.short_cuts.allow(ShortCut::ClauseHead) => {
                    self.match_otherwise::<HEAD_LEFT>(own, base, given, given_base)
                }
                (Term::Cons(own), Term::Cons(given)) if !own.ground => {
                    self.match_part::<HEAD_LEFT>(
                        &own.head,
                        base,
                        self.deref(&given.head, given_base),
                    ) && self.match_part::<HEAD_LEFT>(
                        &own.tail,
                        base,
                        self.deref(&given.tail, given_base),
                    )
                }
                _ => self.match_part::<HEAD_LEFT>(own, base, (given, given_base)),
            };
            if !matched {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn match_one(&self, own: &Term, base: u32, given: &Term) -> bool {
        self.match_head::<true>(
            std::slice::from_ref(own),
            base,
            std::slice::from_ref(given),
            0,
        )
    }

    #[inline(always)]
    fn match_part<const HEAD_LEFT: bool>(
        &self,
        own: &Term,
        base: u32,
        (given, given_base): (&Term, u32),
    ) -> bool {
        match (own, given) {
            (Term::Var(var), _) if let Some(cell) = self.slots.unbound(var.index() + base) => {
                let value = match given {
                    Term::Num(number) => Term::Num(*number),
                    Term::Var(older) if older.index() + given_base < base => {
                        Term::Var(older.at(older.index() + given_base))
                    }
                    Term::Cons(_) if given_base == 0 => given.clone(),
                    _ if given.is_ground() => given.clone(),
                    _ => return self.match_otherwise::<HEAD_LEFT>(own, base, given, given_base),
                };
                store(cell, value);
                return true;
            }
            (Term::Var(var), Term::Var(open))
                if let Some(Term::Num(number)) = self.slots.get(var.index() + base) =>
            {
                self.bind(open.index() + given_base, Term::Num(*number));
                return true;
            }
            (Term::Num(own), Term::Num(given)) if own.get() == given.get() => return true,
            (Term::Num(_) | Term::Atom(_) | Term::Nil, Term::Var(var)) => {
                self.bind(var.index() + given_base, own.clone());
                return true;
            }
            _ => {}
        }
        self.match_otherwise::<HEAD_LEFT>(own, base, given, given_base)
    }

    #[inline(never)]
    fn match_otherwise<const HEAD_LEFT: bool>(
        &self,
        own: &Term,
        base: u32,
        given: &Term,
        given_base: u32,
    ) -> bool {
        if HEAD_LEFT {
            self.unify(own, base, given, given_base)
        } else {
            self.unify(given, given_base, own, base)
        }
    }
}
