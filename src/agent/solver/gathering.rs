//! `.findall` and its kin.

use smallvec::SmallVec;

use crate::agent::code::{Code, Gathering, Op};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::Term;

#[derive(Default)]
pub(super) struct Gathered {
    /// Free-standing. A count keeps none.
    answers: Vec<Term>,
    count: usize,
    size: u32,
}

impl Run<'_> {
    /// Starts a new list of answers, and gives the op to go on at. A count of all of a predicate's facts needs no search.
    pub(super) fn start_gathering(&mut self, code: &Code, at: u32, base: u32) -> u32 {
        let (next, count) = match &code.ops[at as usize + 1..] {
            [
                Op::Barrier(after),
                Op::Call(literal),
                Op::Keep(Term::Nil),
                ..,
            ] if let Some(count) = self.count_if_all_match(literal, base) => (*after, count),
            _ => (at + 1, 0),
        };
        self.stacks.gathered.push(Gathered {
            count,
            ..Gathered::default()
        });
        next
    }

    fn count_if_all_match(&self, literal: &Term, base: u32) -> Option<usize> {
        let mut slots = SmallVec::<[u32; 8]>::new();
        for arg in literal.args() {
            let (Term::Var(var), base) = self.bindings.deref(arg, base) else {
                return None;
            };
            slots.push(var.index() + base);
        }
        slots.sort_unstable();
        let is_open = slots.is_sorted_by(|a, b| a < b) && matches!(literal.annots(), Term::Nil);
        let is_native = self
            .program
            .roles
            .as_ref()
            .is_some_and(|roles| roles.may_answer(literal));
        let predicate = self.state.beliefs.at(self.state.beliefs.place_of(literal)?);
        (is_open && !is_native && !predicate.has_rules).then(|| predicate.len())
    }

    /// Always false, to look for the next answer.
    pub(super) fn keep(&mut self, template: &Term, base: u32) -> Fallible<bool> {
        let answer = self.bindings.export(template, base);
        let answer = self.checked(answer)?;
        let Some(gathered) = self.stacks.gathered.last_mut() else {
            return Ok(false);
        };
        gathered.count += 1;
        if !matches!(template, Term::Nil) {
            gathered.size = gathered.size.saturating_add(answer.size());
            gathered.answers.push(answer);
        }
        if gathered.size > self.limits.term_size {
            return Err(Error::limit(
                "a query has too many answers",
                "term_size",
                self.limits.term_size,
            ));
        }
        Ok(false)
    }

    pub(super) fn finish_gathering(
        &mut self,
        gathering: Gathering,
        result: &Term,
        base: u32,
    ) -> bool {
        let Gathered {
            mut answers, count, ..
        } = self.stacks.gathered.pop().unwrap_or_default();
        if gathering != Gathering::Count {
            answers.resize(count, Term::Nil);
        }
        if gathering == Gathering::Set {
            answers.sort();
            answers.dedup();
        }
        let mut own = answers.iter().map(|answer| self.bindings.import(answer));
        let value = match gathering {
            Gathering::Count => Some(Term::from(count)),
            Gathering::All | Gathering::Set => Some(Term::list(&mut own)),
            Gathering::Least => own.min(),
            Gathering::Greatest => own.max(),
        };
        value.is_some_and(|value| self.bindings.unify(result, base, &value, 0))
    }
}
