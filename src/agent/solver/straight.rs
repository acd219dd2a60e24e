//! The start of a query, for as long as it leaves no alternative. Most contexts and steps never need more.

use crate::agent::actions::Outcome;
use crate::agent::code::{Code, Op};
use crate::agent::cycle::Run;
use crate::term::{Relation, Term};

pub(super) enum Straight {
    Holds,
    Fails,
    /// The search must take over at this op.
    Branches(u32),
}

impl Run<'_> {
    /// Leaves its bindings in place, also when it fails.
    #[inline(always)]
    pub(super) fn run_straight(&self, code: &Code, mut at: u32, base: u32) -> Straight {
        let bindings = &*self.bindings;
        loop {
            let holds = match &code.ops[at as usize] {
                Op::Exit => return Straight::Holds,
                Op::Relate(relation, left, right) if *relation != Relation::Univ => {
                    match (
                        bindings.quick_number(left, base),
                        bindings.quick_number(right, base),
                    ) {
                        (Some(left), Some(right)) if !left.is_nan() && !right.is_nan() => {
                            Some(relation.holds_between(left, right))
                        }
                        _ => None,
                    }
                }
                Op::Unify(left, right)
                    if let (Term::Var(var), var_base) = bindings.deref(left, base)
                        && let Some(value) = bindings.quick_number(right, base) =>
                {
                    bindings.bind(var.index() + var_base, Term::num(value));
                    Some(true)
                }
                Op::Call(literal) => self.match_only_fact(literal, base),
                _ => None,
            };
            match holds {
                Some(true) => at += 1,
                Some(false) => return Straight::Fails,
                None => return Straight::Branches(at),
            }
        }
    }

    /// `None` unless the predicate has at most one clause, a fact without variables.
    #[inline(never)]
    fn match_only_fact(&self, literal: &Term, base: u32) -> Option<bool> {
        let is_native = self
            .program
            .roles
            .as_ref()
            .is_some_and(|roles| roles.may_answer(literal));
        if is_native || !matches!(literal.annots(), Term::Nil) {
            return None;
        }
        let Some(place) = self.state.beliefs.place_of(literal) else {
            return Some(false);
        };
        match self.state.beliefs.at(place).few()? {
            [] => Some(false),
            [fact] if fact.rule.is_none() && fact.vars == 0 => {
                Some(self.bindings.match_head::<false>(
                    fact.head.args(),
                    self.bindings.slots.len(),
                    literal.args(),
                    base,
                ))
            }
            _ => None,
        }
    }

    #[inline]
    pub(super) fn first_answer(&mut self, outcome: Outcome) -> bool {
        let mut answers = match outcome {
            Outcome::Answers(answers) => answers,
            Outcome::Yes => return true,
            Outcome::No => return false,
        };
        let mark = self.bindings.mark();
        for _ in 0..self.limits.query_steps {
            let Some(answer) = (answers.next)(self.state) else {
                break;
            };
            let base = if answers.free_standing {
                self.bindings.allocate(answer.var_count())
            } else {
                0
            };
            if self.bindings.unify(&answers.pattern, 0, &answer, base) {
                return true;
            }
            self.bindings.undo(mark);
        }
        false
    }
}
