//! Pairs the annotations of two literals that are being unified.

use super::resemblance::may_pair;
use super::{Bindings, Compound, Renaming, Term};

impl Bindings {
    /// Pairs the annotations on the left with those on the right, both in order, and each at most once.
    /// An open tail takes what the other side has left over. Both lists have base 0.
    pub(super) fn pair_annots(
        &self,
        wanted: &Term,
        offered: &Term,
        unify: impl Fn(&Term, &Term) -> bool,
    ) -> bool {
        let mut unused: Vec<&Term> = offered.items().collect();
        let (mut from, mut missing) = (0, Vec::new());
        for annot in sorted(wanted) {
            // Variables sort last, and may take any annotation that is left.
            let start = if annot.is_var() { 0 } else { from };
            let mut candidates = unused.iter().skip(start);
            match candidates.position(|candidate| self.would_unify(annot, candidate)) {
                Some(skipped) => {
                    let candidate = unused.remove(start + skipped);
                    if !candidate.is_var() {
                        from = start + skipped;
                    }
                    if !unify(annot, candidate) {
                        return false;
                    }
                }
                None if offered.end().is_var() => missing.push(annot.clone()),
                None => return false,
            }
        }
        let take = |tail: &Term, rest: Vec<Term>| !tail.is_var() || unify(tail, &Term::list(rest));
        take(wanted.end(), unused.into_iter().cloned().collect())
            && (missing.is_empty() || take(offered.end(), missing))
    }

    /// Tries on a copy, since nothing can be unbound in the middle of a unification.
    pub(super) fn would_unify(&self, left: &Term, right: &Term) -> bool {
        if !may_pair(left, right) {
            return false;
        }
        let takes_any =
            |own: &Compound| matches!(own.args(), [only] if self.deref(only, 0).0.is_var());
        match (left, right) {
            _ if !right.is_ground() => {}
            _ if left == right => return true,
            (Term::Compound(own), Term::Compound(other))
                if own.is_plain_literal()
                    && other.is_plain_literal()
                    && own.negated == other.negated
                    && takes_any(own) =>
            {
                return true;
            }
            _ => {}
        }
        let mut renaming = Renaming::default();
        let left = self.export_with(left, 0, &mut renaming);
        let right = self.export_with(right, 0, &mut renaming);
        let mut trial = Bindings::default();
        trial.allocate(renaming.count());
        trial.unify(&left, 0, &right, 0)
    }
}

/// Values may have put the annotations out of order, or made two of them equal.
fn sorted(annots: &Term) -> Vec<&Term> {
    let mut items: Vec<&Term> = annots.items().collect();
    items.sort();
    items.dedup();
    items
}
