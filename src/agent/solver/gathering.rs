//! `.findall` and its kin.

use crate::agent::code::Gathering;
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
    /// Always false, to look for the next answer.
    pub(super) fn keep(&mut self, template: &Term, base: u32) -> Fallible<bool> {
        let answer = self.bindings.export(template, base);
        let answer = self.checked(answer)?;
        let Some(gathered) = self.stacks.gathered.last_mut() else { return Ok(false) };
        gathered.count += 1;
        if !matches!(template, Term::Nil) {
            gathered.size = gathered.size.saturating_add(answer.size());
            gathered.answers.push(answer);
        }
        if gathered.size > self.limits.term_size {
            return Err(Error::limit("a query has too many answers", "term_size", self.limits.term_size));
        }
        Ok(false)
    }

    pub(super) fn finish_gathering(&mut self, gathering: Gathering, result: &Term, base: u32) -> bool {
        let Gathered { mut answers, count, .. } = self.stacks.gathered.pop().unwrap_or_default();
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
