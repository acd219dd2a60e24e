//! Turns a place in compiled code back into the formula that is left to prove from there.

use super::code::{Code, StepKind};
use super::table::CodeTable;
use crate::term::{Kind, Step, Term, deep, names};

impl CodeTable {
    /// The op must be one at which a search can go on after a solution: the start or the end of a part of the
    /// formula, outside any negation or gathering. In a plan it is within the condition of a `for`.
    pub fn rest_of(&self, code: &Code, op: u32) -> Term {
        let (formula, start) = match code.term.as_rule() {
            Some(rule) => (rule.body, 0),
            None => loop_condition(code, op).unwrap_or((&code.term, 0)),
        };
        self.rest(formula, op - start)
    }

    fn rest(&self, formula: &Term, done: u32) -> Term {
        deep(|| match (formula.kind(), formula.args()) {
            _ if done == 0 => formula.clone(),
            (Some(Kind::And), [first, second]) => match done.checked_sub(self.width(first)) {
                Some(done) => self.rest(second, done),
                None => match self.rest(first, done) {
                    nothing if nothing.is_atom(&names::TRUE) => second.clone(),
                    rest => Term::of_kind(Kind::And, [rest, second.clone()]),
                },
            },
            // One op comes before each side.
            (Some(Kind::Or), [first, second]) => match done.checked_sub(self.width(first) + 2) {
                Some(done) => self.rest(second, done),
                None => self.rest(first, done - 1),
            },
            _ => Term::boolean(true),
        })
    }

    /// How many ops a formula takes.
    fn width(&self, formula: &Term) -> u32 {
        // Alone, a rule or a plan would not be compiled as a formula.
        let formula = Term::of_kind(Kind::And, [formula.clone(), Term::boolean(true)]);
        self.compile(&formula).ops.len() as u32 - 1
    }
}

/// The condition of the `for` that has this op, and its first op.
fn loop_condition(plan: &Code, op: u32) -> Option<(&Term, u32)> {
    plan.steps.iter().rev().find_map(|step| {
        match (&step.kind, step.source.first_step().as_step()) {
            (&StepKind::Enter(Some(start)), Step::For { condition, .. }) if start <= op => {
                Some((condition, start))
            }
            _ => None,
        }
    })
}
