//! Unification. It is not symmetric: the annotations on the left must be among those on the right.

use triomphe::Arc;

use super::{Bindings, Compound, Fault, Kind, Term, Var, names};

/// A term and the base of its variables.
type At<'t> = (&'t Term, u32);

impl Bindings {
    /// On failure some variables may stay bound: undo to a mark.
    #[inline]
    pub fn unify(&self, left: &Term, left_base: u32, right: &Term, right_base: u32) -> bool {
        self.unify_at((left, left_base), (right, right_base), 0)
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
            (Term::Var(var), _) => self.assign(var.index() + left.1, right),
            (_, Term::Var(var)) => self.assign(var.index() + right.1, left),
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

    #[inline]
    fn assign(&self, slot: u32, (value, base): At) -> bool {
        if let Term::Num(number) = value {
            self.bind(slot, Term::Num(*number));
            return true;
        }
        if value.is_ground() {
            self.bind(slot, value.clone());
            return true;
        }
        self.assign_non_ground(slot, (value, base))
    }

    #[inline(never)]
    fn assign_non_ground(&self, slot: u32, (value, base): At) -> bool {
        let value = match value {
            // A list at base 0 is shared as it is, or walking a long open list would copy it at each cell.
            Term::Cons(_) if base == 0 && value.size() > 8 => value.clone(),
            _ => self.instantiate(value, base),
        };
        let is_itself = value.kind() == Some(Kind::Decorated) && value.args() == [Term::var(slot)];
        if !is_itself {
            self.bind(slot, value);
        }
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
        let special = |side: At| matches!(side.0.kind(), Some(Kind::Function(_) | Kind::Decorated));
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
        a.name() == b.name()
            && a.kind() == b.kind()
            && a.is_negated() == b.is_negated()
            && a.args().len() == b.args().len()
            && a.args()
                .iter()
                .zip(b.args())
                .all(|(a, b)| self.unify_at((a, left.1), (b, right.1), depth))
            && self.unify_namespaces(a, left.1, b, right.1)
            && self.unify_annots_at((a.annots(), left.1), (b.annots(), right.1), depth)
    }

    /// Arithmetic and decorated variables first become what they stand for.
    fn unify_special(&self, left: At, right: At, depth: u32) -> bool {
        let settle = |side: At| match side.0.kind() {
            Some(Kind::Function(_) | Kind::Decorated) => (self.instantiate(side.0, side.1), 0),
            _ => (side.0.clone(), side.1),
        };
        let (left, right) = (settle(left), settle(right));
        let (left, right) = ((&left.0, left.1), (&right.0, right.1));
        let decorated = |side: At| side.0.kind() == Some(Kind::Decorated);
        if decorated(left) || decorated(right) {
            let (var, other) = if decorated(left) {
                (left, right)
            } else {
                (right, left)
            };
            if !other.0.is_literal() && !decorated(other)
                || var.0.is_negated() && !other.0.is_negated()
            {
                return false;
            }
            let [inner] = var.0.args() else { return false };
            let bare = other.0.edited(|literal| {
                literal.set_annots(Term::Nil);
                literal.negated &= !var.0.is_negated();
                if var.0.namespace().is_some() {
                    literal.set_namespace(None);
                }
            });
            return (var.0.namespace().is_none()
                || self.unify_namespaces(left.0, left.1, right.0, right.1))
                && self.unify_annots_at(
                    (left.0.annots(), left.1),
                    (right.0.annots(), right.1),
                    depth,
                )
                && self.unify_at((inner, var.1), (&bare, other.1), depth);
        }
        match (left.0.kind(), right.0.kind()) {
            (Some(_), Some(_)) => self.unify_structures(left, right, depth),
            (None, None) => self.unify_at(left, right, depth),
            _ => false,
        }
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
                self.unify(
                    a.unwrap_or(&default),
                    left_base,
                    b.unwrap_or(&default),
                    right_base,
                )
            }
        }
    }

    /// Matches each annotation on the left with the first on the right that fits.
    /// An open tail takes what the other side has left over.
    pub fn unify_annots(&self, left: &Term, left_base: u32, right: &Term, right_base: u32) -> bool {
        self.unify_annots_at((left, left_base), (right, right_base), 0)
    }

    #[inline]
    fn unify_annots_at(&self, left: At, right: At, depth: u32) -> bool {
        matches!((left.0, right.0.end()), (Term::Nil, Term::Nil))
            || self.unify_sets(left, right, depth)
    }

    fn unify_sets(&self, left: At, right: At, depth: u32) -> bool {
        let (wanted, offered) = (self.resolve(left.0, left.1), self.resolve(right.0, right.1));
        let mut unused: Vec<&Term> = offered.items().collect();
        let mut missing = Vec::new();
        for annot in wanted.items() {
            let fits = |candidate: &&Term| self.would_unify(annot, candidate);
            let found = unused.iter().position(fits).map(|at| unused.remove(at));
            match found.or_else(|| offered.items().find(fits)) {
                Some(candidate) if self.unify_at((annot, 0), (candidate, 0), depth) => {}
                None if offered.end().is_var() => missing.push(annot.clone()),
                _ => return false,
            }
        }
        let take = |tail: &Term, rest: Vec<Term>| {
            !tail.is_var() || self.unify(tail, 0, &Term::list(rest), 0)
        };
        take(wanted.end(), unused.into_iter().cloned().collect()) && take(offered.end(), missing)
    }

    /// Tries on a copy, since nothing can be unbound in the middle of a unification.
    fn would_unify(&self, left: &Term, right: &Term) -> bool {
        let comparable = |term: &Term| term.is_literal() || term.kind().is_none() && !term.is_var();
        if comparable(left) && comparable(right) && left.name() != right.name() {
            return false;
        }
        let mut renaming = super::Renaming::default();
        let left = self.export_with(left, 0, &mut renaming);
        let right = self.export_with(right, 0, &mut renaming);
        let mut trial = Bindings::default();
        trial.allocate(renaming.count());
        trial.unify(&left, 0, &right, 0)
    }
}
