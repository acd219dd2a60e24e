//! Visiting the parts and the variables of a term.

use super::stack::SMALL;
use super::{Term, Var};

impl Term {
    /// Visits this term and, wherever `visit` returns true, the parts inside, left to right.
    pub fn walk<'t>(&'t self, mut visit: impl FnMut(&'t Term) -> bool) {
        let mut pending: smallvec::SmallVec<[&Term; 8]> = smallvec::smallvec![self];
        while let Some(term) = pending.pop() {
            if !visit(term) {
                continue;
            }
            match term {
                Term::Cons(cell) => pending.extend([&cell.tail, &cell.head]),
                Term::Compound(compound) => {
                    pending.extend(
                        Some(compound.annots()).filter(|annots| !matches!(annots, Term::Nil)),
                    );
                    pending.extend(compound.args().iter().rev());
                    pending.extend(compound.namespace());
                }
                _ => {}
            }
        }
    }

    /// Visits each occurrence of a variable.
    pub fn each_var(&self, mut visit: impl FnMut(Var)) {
        self.walk(|term| {
            if let Term::Var(var) = term {
                visit(*var);
            }
            !term.is_ground()
        });
    }

    /// One more than the highest variable number: the slots that this term needs.
    #[inline(always)]
    pub fn var_count(&self) -> u32 {
        if self.is_ground() {
            0
        } else {
            self.count_vars()
        }
    }

    #[inline(never)]
    fn count_vars(&self) -> u32 {
        match self {
            Term::Var(var) => var.index() + 1,
            Term::Compound(small) if small.is_plain && small.size <= SMALL => small
                .args()
                .iter()
                .fold(0, |count, arg| count.max(arg.var_count())),
            _ => {
                let mut count = 0;
                self.each_var(|var| count = count.max(var.index() + 1));
                count
            }
        }
    }
}
