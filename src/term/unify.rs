//! Unification. It is not symmetric: the annotations on the left must be among those on the right.

use triomphe::Arc;

use super::structure::label_or_none;
use super::{Bindings, Compound, Fault, Kind, Step, Term, Var, names};

/// A term and the base of its variables.
type At<'t> = (&'t Term, u32);

#[inline(always)]
fn is_decorated(term: &Term) -> bool {
    matches!(term, Term::Compound(compound) if matches!(compound.kind, Kind::Decorated))
}

impl Bindings {
    /// On failure some variables may stay bound: undo to a mark.
    #[inline(never)]
    pub fn unify(&self, left: &Term, left_base: u32, right: &Term, right_base: u32) -> bool {
        self.unify_at((left, left_base), (right, right_base), 0)
    }

    /// `unify_all`, for a right side without variables.
    #[inline(always)]
    pub fn unify_with_ground(&self, left: &[Term], base: u32, ground: &[Term]) -> bool {
        for (left, right) in left.iter().zip(ground) {
            let value = match left {
                Term::Var(var) => self.follow(*var, base),
                value => Ok(value),
            };
            match (value, right) {
                (Err(var), _) => self.fill(var, right.copy()),
                (Ok(Term::Num(left)), Term::Num(right)) if left.get() == right.get() => {}
                (Ok(Term::Atom(left)), Term::Atom(right)) if left != right => return false,
                (Ok(Term::Atom(_)), Term::Atom(_)) => {}
                _ if self.unify(left, base, right, 0) => {}
                _ => return false,
            }
        }
        true
    }

    #[inline]
    pub fn unify_all(
        &self,
        left: &[Term],
        left_base: u32,
        right: &[Term],
        right_base: u32,
    ) -> bool {
        left.iter()
            .zip(right)
            .all(|(left, right)| self.unify(left, left_base, right, right_base))
    }

    /// Like `unify`, but binds nothing on failure.
    pub fn try_unify(
        &mut self,
        left: &Term,
        left_base: u32,
        right: &Term,
        right_base: u32,
    ) -> bool {
        let mark = self.mark();
        self.unify(left, left_base, right, right_base) || {
            self.undo(mark);
            false
        }
    }

    /// Whether a term of these bindings would unify with a free-standing one. Binds nothing.
    pub fn matches(&mut self, left: &Term, base: u32, free_standing: &Term) -> bool {
        let mark = self.mark();
        let other_base = self.allocate(free_standing.var_count());
        let unified = self.unify(left, base, free_standing, other_base);
        self.undo(mark);
        unified
    }

    #[inline]
    fn unify_at(&self, left: At, right: At, depth: u32) -> bool {
        let (left, right) = (self.deref(left.0, left.1), self.deref(right.0, right.1));
        match (left.0, right.0) {
            (Term::Var(a), Term::Var(b)) => {
                self.alias(a.at(a.index() + left.1), b.at(b.index() + right.1));
                true
            }
            (Term::Var(var), value) if !is_decorated(value) => {
                self.assign(var.shifted(left.1), right)
            }
            (value, Term::Var(var)) if !is_decorated(value) => {
                self.assign(var.shifted(right.1), left)
            }
            (Term::Compound(a), Term::Compound(b))
                if a.is_plain_literal() && b.is_plain_literal() && self.is_shallow(depth) =>
            {
                self.unify_plain((a, left.1), (b, right.1), depth + 1)
            }
            (Term::Compound(_), _) | (_, Term::Compound(_)) | (Term::Cons(_), Term::Cons(_)) => {
                self.descend(depth, || self.unify_parts(left, right, depth + 1))
            }
            (a, b) => a == b,
        }
    }

    #[inline(never)]
    fn unify_plain(
        &self,
        (a, a_base): (&Compound, u32),
        (b, b_base): (&Compound, u32),
        depth: u32,
    ) -> bool {
        let mut pairs = a.args().iter().zip(b.args());
        a.ground && a.address() == b.address()
            || (a.negated, a.args().len()) == (b.negated, b.args().len())
                && a.name == b.name
                && pairs.all(|(a, b)| self.unify_at((a, a_base), (b, b_base), depth))
    }

    /// The younger variable points at the older, so that dropping young slots leaves nothing dangling.
    #[inline]
    fn alias(&self, a: Var, b: Var) {
        if a.index() != b.index() {
            let (older, younger) = if a.index() < b.index() {
                (a, b)
            } else {
                (b, a)
            };
            self.bind(younger.index(), Term::Var(older));
        }
    }

    #[inline(always)]
    fn assign(&self, var: Var, (value, base): At) -> bool {
        if value.is_ground() {
            self.fill(var, value.copy());
            return true;
        }
        self.assign_non_ground(var.index(), (value, base))
    }

    #[inline(never)]
    fn assign_non_ground(&self, slot: u32, (value, base): At) -> bool {
        let value = match value {
            // A list at base 0 is shared as it is, or walking a long open list would copy it at each cell.
            Term::Cons(_) if base == 0 && value.size() > 8 => value.clone(),
            _ => self.instantiate(value, base),
        };
        self.bind(slot, value);
        !self.is_faulted()
    }

    fn unify_parts<'t>(&'t self, mut left: At<'t>, mut right: At<'t>, depth: u32) -> bool {
        if let (Term::Cons(_), Term::Cons(_)) = (left.0, right.0) {
            let mut length = 0;
            while let (Term::Cons(a), Term::Cons(b)) = (left.0, right.0) {
                if Arc::ptr_eq(a, b) && (a.ground || left.1 == right.1) {
                    return true;
                }
                length += 1;
                if length > self.max_size {
                    self.raise(Fault::TooLarge);
                    return false;
                }
                if !self.unify_at((&a.head, left.1), (&b.head, right.1), depth) {
                    return false;
                }
                (left, right) = (self.deref(&a.tail, left.1), self.deref(&b.tail, right.1));
            }
            return self.unify_at(left, right, depth);
        }
        let special =
            |side: At| side.0.is_open() || matches!(side.0.kind(), Some(Kind::Function(_)));
        if special(left) || special(right) {
            return self.unify_special(left, right, depth);
        }
        self.inside(left.0.kind(), || self.unify_structures(left, right, depth))
    }

    #[inline]
    fn unify_structures(&self, left: At, right: At, depth: u32) -> bool {
        let (a, b) = (left.0, right.0);
        if let (Term::Compound(a), Term::Compound(b)) = (a, b)
            && a.address() == b.address()
            && a.ground
        {
            return true;
        }
        if a.kind() != b.kind() || matches!(a.kind(), Some(Kind::Sequence | Kind::Plan)) {
            return self.unify_code(left, right, depth);
        }
        a.name() == b.name()
            && a.is_negated() == b.is_negated()
            && a.args().len() == b.args().len()
            && a.args()
                .iter()
                .zip(b.args())
                .all(|(a, b)| self.unify_at((a, left.1), (b, right.1), depth))
            && self.unify_namespaces(a, left.1, b, right.1)
            && self.unify_annots_at((a.annots(), left.1), (b.annots(), right.1), depth)
    }

    /// Two plans, two bodies, or terms of different kinds.
    #[cold]
    fn unify_code(&self, left: At, right: At, depth: u32) -> bool {
        let unify = |a: &Term, b: &Term| self.unify_at((a, left.1), (b, right.1), depth);
        let (a, b) = (left.0, right.0);
        match (a.as_step(), b.as_step()) {
            _ if let (Some(a), Some(b)) = (a.as_plan(), b.as_plan()) => {
                let mut parts = a.term().args().iter().zip(b.term().args()).skip(1);
                unify(&label_or_none(a.label()), &label_or_none(b.label()))
                    && parts.all(|(a, b)| unify(a, b))
            }
            (
                Step::Sequence { first, rest },
                Step::Sequence {
                    first: other_first,
                    rest: other_rest,
                },
            ) => {
                // A variable takes a step as a body of its own, which then matches `{ !G }`.
                let is_body = |step: &Term, base| {
                    let step = self.deref(step, base).0;
                    step.is_var() || step.kind() == Some(Kind::Sequence)
                };
                let step = |step: &Term, base, other: &Term, other_base| match () {
                    _ if is_body(other, other_base) && !is_body(step, base) => step.alone(),
                    _ => step.clone(),
                };
                unify(
                    &step(first, left.1, other_first, right.1),
                    &step(other_first, right.1, first, left.1),
                ) && unify(&a.braced_like(rest), &b.braced_like(other_rest))
            }
            (Step::Sequence { .. }, Step::Prefixed(..)) => unify(a, &b.alone()),
            (Step::Prefixed(..), Step::Sequence { .. }) => unify(&a.alone(), b),
            _ if a.is_literal() => b.as_structure().is_some_and(|b| unify(a, &b)),
            _ => b.is_literal() && a.as_structure().is_some_and(|a| unify(&a, b)),
        }
    }

    /// Arithmetic and decorated variables first become what they stand for.
    fn unify_special(&self, left: At, right: At, depth: u32) -> bool {
        let settle = |side: At| match side.0.kind() {
            Some(Kind::Function(_) | Kind::Decorated) => (self.instantiate(side.0, side.1), 0),
            _ => (side.0.clone(), side.1),
        };
        let (left, right) = (settle(left), settle(right));
        let (left, right) = ((&left.0, left.1), (&right.0, right.1));
        match (left.0.kind(), right.0.kind()) {
            _ if left.0.is_open() || right.0.is_open() => self.unify_open(left, right, depth),
            (Some(_), Some(_)) => self.unify_structures(left, right, depth),
            (None, None) => self.unify_at(left, right, depth),
            _ => false,
        }
    }

    /// A variable takes what is left of a literal beside the variable's own namespace, `~` and annotations.
    fn unify_open(&self, left: At, right: At, depth: u32) -> bool {
        let (open, other) = if left.0.is_open() {
            (left, right)
        } else {
            (right, left)
        };
        let variable = (open.0.undecorated(), open.1);
        if !other.0.is_literal() && !other.0.is_open() {
            // To Jason, code and formulas are literals too, and so of the default namespace.
            let has_namespace = other.0.as_structure().is_some();
            return !open.0.is_negated()
                && (!has_namespace || self.unify_namespaces(open.0, open.1, &Term::Nil, 0))
                && self.unify_at(variable, other, depth);
        }
        let signs_fit = match other.0.is_open() {
            true => open.0.is_negated() == other.0.is_negated(),
            false => !open.0.is_negated() || other.0.is_negated(),
        };
        let has_annots = |side: At| side.0.is_open() && !matches!(side.0.annots(), Term::Nil);
        let takes_annots = has_annots(open) || has_annots(other);
        let takes_namespace = open.0.namespace().is_some() || other.0.is_open();
        let annots = [left, right].map(|side| (side.0.annots(), side.1));
        if !signs_fit
            || takes_annots && !self.unify_annots_at(annots[0], annots[1], depth)
            || takes_namespace && !self.unify_namespaces(left.0, left.1, right.0, right.1)
        {
            return false;
        }
        let value = other.0.undecorated().edited(|literal| {
            if takes_namespace {
                literal.set_namespace(None);
            }
            literal.negated &= !open.0.is_negated();
            // As in Jason, they stay on a literal from another namespace.
            if takes_annots && other.0.namespace().is_none() {
                literal.set_annots(Term::Nil);
            }
        });
        self.unify_at(variable, (&value, other.1), depth)
    }

    #[inline]
    pub fn unify_namespaces(
        &self,
        left: &Term,
        left_base: u32,
        right: &Term,
        right_base: u32,
    ) -> bool {
        match (left.namespace(), right.namespace()) {
            (None, None) => true,
            (a, b) => {
                let default = Term::from(&names::DEFAULT);
                let a = self.deref(a.unwrap_or(&default), left_base);
                let b = self.deref(b.unwrap_or(&default), right_base);
                let is_hidden =
                    |name: At, other: At| name.0.is_local_namespace() && other.0.is_var();
                !is_hidden(a, b) && !is_hidden(b, a) && self.unify_at(a, b, 0)
            }
        }
    }

    pub fn unify_annots(&self, left: &Term, left_base: u32, right: &Term, right_base: u32) -> bool {
        self.unify_annots_at((left, left_base), (right, right_base), 0)
    }

    #[inline]
    fn unify_annots_at(&self, left: At, right: At, depth: u32) -> bool {
        matches!(left.0, Term::Nil) || self.unify_sets(left, right, depth)
    }

    fn unify_sets(&self, left: At, right: At, depth: u32) -> bool {
        let (wanted, offered) = (self.resolve(left.0, left.1), self.resolve(right.0, right.1));
        self.pair_annots(&wanted, &offered, |a, b| {
            self.unify_at((a, 0), (b, 0), depth)
        })
    }
}
