//! Resolves a literal against the facts and rules of its predicate.

use super::{Alternative, Answers, Choice, Position};
use crate::agent::beliefs::Probe;
use crate::agent::cycle::Run;
use crate::agent::error::Fallible;
use crate::term::{Bindings, Term};

impl<'p> Run<'p> {
    #[inline]
    pub(super) fn call(&mut self, at: &mut Position<'p>, literal: &Term) -> Fallible<bool> {
        if let Some(roles) = &self.program.roles
            && let Some((outcome, has_more)) = self.ask_protocols(roles, literal, at.base)?
        {
            if let Some(predicate) = self.state.beliefs.place_of(literal).filter(|_| has_more) {
                let probe =
                    self.state
                        .beliefs
                        .probe(predicate, literal.args(), at.base, self.bindings);
                self.push_choice(
                    at.clone(),
                    Alternative::Clauses {
                        predicate,
                        from: i64::MIN,
                        probe,
                    },
                );
            }
            return Ok(self.follow(at, outcome));
        }
        let Some(predicate) = self.state.beliefs.place_of(literal) else {
            return Ok(false);
        };
        let probe = self
            .state
            .beliefs
            .probe(predicate, literal.args(), at.base, self.bindings);
        self.try_clauses(at, literal, predicate, i64::MIN, probe)
    }

    /// Tries the first clause from `from` on that may match. A choice is left only if another may.
    #[inline]
    pub(super) fn try_clauses(
        &mut self,
        at: &mut Position<'p>,
        literal: &Term,
        predicate: u32,
        from: i64,
        probe: Probe,
    ) -> Fallible<bool> {
        let (clauses, args) = (self.state.beliefs.at(predicate), literal.args());
        let Some(clause) = clauses.next(probe, from, args, at.base, self.bindings) else {
            return Ok(false);
        };
        if let Some(next) = clauses.next(probe, clause.order + 1, args, at.base, self.bindings) {
            let alternative = Alternative::Clauses {
                predicate,
                from: next.order,
                probe,
            };
            let (mark, returns) = (self.bindings.mark(), self.stacks.returns.len() as u32);
            self.stacks.choices.push(Choice {
                at: at.clone(),
                mark,
                returns,
                alternative,
            });
        }
        let rule = clause.rule.as_ref().map(|rule| self.program.hold(rule));
        let base = self
            .bindings
            .allocate(rule.as_ref().map_or(clause.vars, |rule| rule.vars));
        if !self
            .bindings
            .match_head::<false>(clause.head.args(), base, args, at.base)
        {
            return Ok(false);
        }
        let wanted = literal.annots();
        if !matches!(wanted, Term::Nil)
            && rule.is_none()
            && clause.annots.is_several()
            && !wanted.is_ground()
            && matches!(wanted.end(), Term::Nil)
        {
            let offered = self.bindings.instantiate(&clause.annots.to_list(), base);
            let answers = annotation_matches(self.bindings, wanted, at.base, &offered);
            self.push_choice(
                Position {
                    op: at.op + 1,
                    ..at.clone()
                },
                Alternative::Answers(answers),
            );
            return Ok(false);
        }
        if !clause.annots.cover(base, wanted, at.base, self.bindings) {
            return Ok(false);
        }
        match rule {
            Some(rule) => self.enter(at, rule, base),
            None => {
                at.op += 1;
                Ok(true)
            }
        }
    }
}

/// Every way to pair each wanted annotation with an offered one, so that `b[source(S)]` has a solution per source.
fn annotation_matches(
    bindings: &mut Bindings,
    wanted: &Term,
    base: u32,
    offered: &Term,
) -> Box<Answers> {
    let pattern = bindings.resolve(wanted, base);
    let fitting = |annot: &Term| -> Vec<Term> {
        let mark = bindings.mark();
        let fits = |candidate: &&Term| {
            let unified = bindings.unify(annot, 0, candidate, 0);
            bindings.undo(mark);
            unified
        };
        offered.items().filter(fits).cloned().collect()
    };
    let options: Vec<Vec<Term>> = pattern.items().map(fitting).collect();
    let total = options
        .iter()
        .fold(1_usize, |total, option| total.saturating_mul(option.len()));
    let mut pairings = (0..total)
        .map(move |mut number| {
            let picked = options.iter().rev().map(|option| {
                let pick = option[number % option.len()].clone();
                number /= option.len();
                pick
            });
            picked.fold(Term::Nil, |rest, pick| Term::cons(pick, rest))
        })
        .filter(|picks| {
            picks
                .items()
                .enumerate()
                .all(|(at, pick)| !picks.items().take(at).any(|earlier| earlier == pick))
        });
    Box::new(Answers {
        pattern,
        next: Box::new(move |_| pairings.next()),
        free_standing: false,
    })
}
