//! Makes a search of the formulas that were stored, which must have been validated.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::outcome::{Answers, Source};
use super::search::Search;
use super::solver::Solver;
use super::stacks::{Alternative, Held, Position, TOP};
use crate::compile::{Code, CodeRef, CodeTable};
use crate::snapshot::{self as stored, Untried};
use crate::term::{Bindings, Term, Var};

struct Reader<'a, F> {
    table: &'a CodeTable,
    slot_of: F,
    bindings: Bindings,
    /// A deep search has the same formula at every level.
    compiled: BTreeMap<Term, Arc<Code>>,
}

impl<C> Search<C> {
    /// `slot_of` gives the slot of each stored variable, and keeps their order. `rank_behind` gives the rank
    /// that follows this many clauses of a literal's predicate.
    pub fn from_stored(
        stored: &stored::Search,
        table: &CodeTable,
        slot_of: impl Fn(u32) -> u32,
        rank_behind: impl Fn(&Term, u32) -> i64,
    ) -> Search<C> {
        let mut bindings = Bindings::default();
        bindings.allocate(slot_of(stored.variables.len() as u32));
        let mut reader = Reader {
            table,
            slot_of,
            bindings,
            compiled: BTreeMap::new(),
        };
        let mut solver = Solver::lasting();
        let goals = stored.goals.iter();
        solver.stacks.returns = goals
            .map(|(goal, then)| reader.start(goal, *then))
            .collect();
        // All slots must be there before the first mark is taken.
        let starts = stored.choices.iter().map(|choice| match &choice.untried {
            Untried::Clauses { literal, .. } => reader.start(literal, choice.then),
            _ => reader.start(&Term::boolean(true), choice.then),
        });
        let starts: Vec<Position> = starts.collect();
        let mut bound = vec![Vec::new(); starts.len()];
        for (number, variable) in (0..).zip(&stored.variables) {
            if let Some((level, value)) = variable {
                bound[*level as usize].push(((reader.slot_of)(number), reader.term(value)));
            }
        }
        solver.stacks.floor = reader.bindings.slots.len();
        for ((choice, at), bound) in stored.choices.iter().zip(starts).zip(bound) {
            for (slot, value) in bound {
                reader.bindings.bind(slot, value);
            }
            let alternative = reader.alternative(&choice.untried, &rank_behind);
            solver.stacks.push_choice(at, alternative, &reader.bindings);
        }
        reader.bindings.take_fault();
        Search {
            solver,
            bindings: reader.bindings,
        }
    }
}

impl<F: Fn(u32) -> u32> Reader<'_, F> {
    fn term(&self, term: &Term) -> Term {
        renumbered(term, &mut |var| (self.slot_of)(var.index()))
    }

    /// The formula is not resolved, as arithmetic in it may be an error until the search has come to it.
    fn start(&mut self, formula: &Term, then: Option<u32>) -> Position {
        let mut own = BTreeMap::new();
        let formula = renumbered(formula, &mut |var| {
            let next = own.len() as u32;
            own.entry(var.index()).or_insert((next, var)).0
        });
        let code = self.compiled.entry(formula);
        let code = code.or_insert_with_key(|it| self.table.compile(it)).clone();
        let base = self.bindings.allocate(code.vars);
        for (number, (own, var)) in own {
            let variable = Term::Var(var.at((self.slot_of)(number)));
            self.bindings.slots.settle(base + own, variable);
        }
        Position {
            code: CodeRef::Made(code),
            op: 0,
            base,
            caller: then.unwrap_or(TOP),
        }
    }

    fn alternative<C>(
        &self,
        untried: &Untried,
        rank_behind: impl Fn(&Term, u32) -> i64,
    ) -> Alternative<C> {
        match untried {
            Untried::Goals => Alternative::Resume,
            Untried::Clauses {
                literal,
                skipped,
                held,
                is_removed,
            } => match (rank_behind(&self.term(literal), *skipped), held) {
                (from, None) => Alternative::Clauses(from),
                (from, Some(fact)) => Alternative::Held(Box::new(Held {
                    from,
                    fact: fact.clone(),
                    is_removed: *is_removed,
                })),
            },
            Untried::Values {
                pattern,
                values: stored,
                are_free_standing,
            } => {
                let left = match are_free_standing {
                    true => stored.clone(),
                    false => stored.iter().map(|value| self.term(value)).collect(),
                };
                Alternative::Answers(Box::new(Answers {
                    pattern: self.term(pattern),
                    source: Source::Values(Box::new(left.into_iter())),
                    free_standing: *are_free_standing,
                }))
            }
        }
    }
}

fn renumbered(term: &Term, number: &mut dyn FnMut(Var) -> u32) -> Term {
    match term {
        Term::Var(var) => Term::Var(var.at(number(*var))),
        _ if term.is_ground() => term.clone(),
        _ => term.map_parts(|part| renumbered(part, number)),
    }
}
