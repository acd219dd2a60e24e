//! Collects the answers of `.findall` and its kin.

use smallvec::SmallVec;

use super::error::{Error, Fallible, check_faults};
use super::host::Knowledge;
use crate::compile::{Gathering, Op};
use crate::footprint;
use crate::limits::Limits;
use crate::term::{Bindings, Term};

#[derive(Clone, Default)]
pub(super) struct Gathered {
    /// Free-standing. A count keeps none.
    answers: Vec<Term>,
    count: usize,
    size: u32,
}

impl Gathered {
    /// If the ops count all facts of a predicate, which needs no search: the count, and the op after them.
    pub fn counted(
        ops: &[Op],
        base: u32,
        knowledge: &impl Knowledge,
        bindings: &Bindings,
    ) -> Option<(Gathered, u32)> {
        let [
            Op::Barrier(after),
            Op::Call(literal),
            Op::Keep(Term::Nil),
            ..,
        ] = ops
        else {
            return None;
        };
        if let Some(count) = knowledge.count_in_other_sources(literal, base, bindings) {
            return Some((
                Gathered {
                    count,
                    ..Gathered::default()
                },
                *after,
            ));
        }
        let mut slots = SmallVec::<[u32; 8]>::new();
        for arg in literal.args() {
            let (Term::Var(var), base) = bindings.deref(arg, base) else {
                return None;
            };
            slots.push(var.index() + base);
        }
        slots.sort_unstable();
        let matches_all = slots.is_sorted_by(|a, b| a < b) && matches!(literal.annots(), Term::Nil);
        let count = matches_all.then(|| knowledge.fact_count(literal))??;
        Some((
            Gathered {
                count,
                ..Gathered::default()
            },
            *after,
        ))
    }

    pub fn keep(
        &mut self,
        template: &Term,
        base: u32,
        bindings: &Bindings,
        limits: &Limits,
    ) -> Fallible<()> {
        let answer = bindings.export(template, base);
        check_faults(bindings, limits)?;
        self.count += 1;
        if !matches!(template, Term::Nil) {
            self.size = self.size.saturating_add(answer.size());
            self.answers.push(answer);
        }
        if self.size > limits.term_size {
            return Err(Error::limit(
                "a query has too many answers",
                "term_size",
                limits.term_size,
            ));
        }
        Ok(())
    }

    /// `None` for the least or greatest of no answers.
    pub fn into_value(mut self, gathering: Gathering, bindings: &mut Bindings) -> Option<Term> {
        if gathering != Gathering::Count {
            self.answers.resize(self.count, Term::Nil);
        }
        if gathering != Gathering::All {
            footprint::note_ids_in(&self.answers);
        }
        if gathering == Gathering::Set {
            self.answers.sort();
            self.answers.dedup();
        }
        let answers = self.answers.iter().map(|answer| bindings.import(answer));
        match gathering {
            Gathering::Count => Some(Term::from(self.count)),
            Gathering::All | Gathering::Set => Some(Term::list(answers)),
            Gathering::Least => answers.min(),
            Gathering::Greatest => answers.max(),
        }
    }
}
