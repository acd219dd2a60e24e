//! Writes what is left of a search as formulas, for the store and for fingerprints.

use rustc_hash::FxHashMap;

use super::host::Clause;
use super::outcome::{Answers, Source};
use super::search::Search;
use super::stacks::{Alternative, Choice, Position, TOP};
use crate::compile::{CodeTable, Op};
use crate::snapshot::{self as stored, Untried};
use crate::term::{Slots, Term, names};

/// What a search refers to.
pub(crate) trait Surroundings<C> {
    fn code(&self) -> &CodeTable;
    /// The clauses of a literal's predicate, in order.
    fn clauses_like(&self, literal: &Term) -> impl Iterator<Item = &Clause>;
    /// A formula that has the answers which are left in a cursor.
    fn formula_of(&self, cursor: &C, pattern: &Term) -> Term;
}

struct Writer<'a, C, S> {
    search: &'a Search<C>,
    surroundings: &'a S,
    /// As the last choice has them.
    values: Slots,
    /// For each slot, the first choice that has its value.
    levels: Vec<u32>,
    /// The slot behind each stored variable. Those that nothing leads to are left out.
    slots: Vec<u32>,
    numbers: FxHashMap<u32, u32>,
    goals: Vec<(Term, Option<u32>)>,
    /// The goal that each position to return to has become.
    returns: FxHashMap<u32, Option<u32>>,
    /// By the address of some code, and an op.
    rests: FxHashMap<(usize, u32), Term>,
}

impl<C> Search<C> {
    /// `shared` are the slots of the caller, which become the first variables.
    pub fn to_stored(
        &self,
        shared: Vec<u32>,
        surroundings: &impl Surroundings<C>,
    ) -> stored::Search {
        let (values, levels) = self.values_and_levels();
        let mut writer = Writer {
            search: self,
            surroundings,
            values,
            levels,
            numbers: shared.iter().copied().zip(0..).collect(),
            slots: shared,
            goals: Vec::new(),
            returns: FxHashMap::default(),
            rests: FxHashMap::default(),
        };
        let choices = self.solver.stacks.choices.iter();
        let choices = choices.map(|choice| writer.choice(choice)).collect();
        let mut variables = Vec::new();
        while let Some(&slot) = writer.slots.get(variables.len()) {
            let value = writer.values.get(slot).cloned();
            variables.push(value.map(|it| (writer.levels[slot as usize], writer.term(&it, 0))));
        }
        stored::Search {
            variables,
            goals: writer.goals,
            choices,
        }
    }

    fn values_and_levels(&self) -> (Slots, Vec<u32>) {
        let (mut bindings, choices) = (self.bindings.clone(), &self.solver.stacks.choices);
        if let Some(last) = choices.last() {
            bindings.undo(last.mark);
        }
        let values = bindings.slots.clone();
        let mut levels = vec![0; values.len() as usize];
        for (index, choice) in choices.iter().enumerate().rev().skip(1) {
            let younger = choice.mark.slots..bindings.slots.len();
            for slot in bindings.bound_since(choice.mark).chain(younger) {
                levels[slot as usize] = levels[slot as usize].max(index as u32 + 1);
            }
            bindings.undo(choice.mark);
        }
        (values, levels)
    }
}

impl<C, S: Surroundings<C>> Writer<'_, C, S> {
    fn term(&mut self, term: &Term, base: u32) -> Term {
        let Term::Var(var) = term else {
            return match term.is_ground() {
                true => term.clone(),
                false => term.map_parts(|part| self.term(part, base)),
            };
        };
        let mut slot = var.index() + base;
        // Restoring links variables to one another. Without this, the links would pile up.
        while !self.numbers.contains_key(&slot)
            && let Some(Term::Var(other)) = self.values.get(slot)
            && self.levels[slot as usize] == 0
        {
            slot = other.index();
        }
        let number = *self.numbers.entry(slot).or_insert_with(|| {
            self.slots.push(slot);
            self.slots.len() as u32 - 1
        });
        Term::Var(var.at(number))
    }

    fn add_goal(&mut self, formula: &Term, base: u32, then: Option<u32>) -> Option<u32> {
        if formula.is_atom(&names::TRUE) {
            return then;
        }
        let formula = self.term(formula, base);
        self.goals.push((formula, then));
        Some(self.goals.len() as u32 - 1)
    }

    fn add_rest(&mut self, at: &Position, then: Option<u32>) -> Option<u32> {
        let table = self.surroundings.code();
        let code = table.get(&at.code);
        let known = self.rests.entry((std::ptr::from_ref(code).addr(), at.op));
        let rest = known.or_insert_with(|| table.rest_of(code, at.op)).clone();
        self.add_goal(&rest, at.base, then)
    }

    /// All that must hold from a position on.
    fn goals_from(&mut self, at: &Position) -> Option<u32> {
        let returns = &self.search.solver.stacks.returns;
        let (mut caller, mut new) = (at.caller, Vec::new());
        while caller != TOP && !self.returns.contains_key(&caller) {
            new.push(caller);
            caller = returns[caller as usize].caller;
        }
        let mut then = self.returns.get(&caller).copied().flatten();
        for caller in new.into_iter().rev() {
            then = self.add_rest(&returns[caller as usize], then);
            self.returns.insert(caller, then);
        }
        self.add_rest(at, then)
    }

    fn choice(&mut self, choice: &Choice<C>) -> stored::Choice {
        let (at, surroundings) = (&choice.at, self.surroundings);
        let ops = &surroundings.code().get(&at.code).ops;
        let (from, mut held) = match &choice.alternative {
            Alternative::Clauses(from) => (*from, None),
            Alternative::Held(held) => (held.from, Some(held.clone())),
            Alternative::Answers(answers) => return self.answers(answers, at, ops),
            // The other kinds are gone by the time of a solution.
            _ => return only_goals(self.goals_from(at)),
        };
        let Op::Call(literal) = &ops[at.op as usize] else {
            return only_goals(self.add_goal(&Term::boolean(false), 0, None));
        };
        let clauses = || surroundings.clauses_like(literal);
        if let Some(held) = &mut held {
            held.check(clauses().find(|clause| clause.rank >= from));
        }
        let from = held.as_ref().map_or(from, |held| held.from);
        stored::Choice {
            then: self.goals_from(&Position {
                op: at.op + 1,
                ..at.clone()
            }),
            untried: Untried::Clauses {
                literal: self.term(literal, at.base),
                skipped: clauses().take_while(|clause| clause.rank < from).count() as u32,
                is_removed: held.as_ref().is_some_and(|held| held.is_removed),
                held: held.map(|held| held.fact),
            },
        }
    }

    /// `at` follows the action that gave the answers.
    fn answers(&mut self, answers: &Answers<C>, at: &Position, ops: &[Op]) -> stored::Choice {
        let then = self.goals_from(at);
        let values = match &answers.source {
            Source::Values(values) => (**values).copy(),
            Source::Cursor(cursor) => {
                let formula = self.surroundings.formula_of(cursor, &answers.pattern);
                return only_goals(self.add_goal(&formula, 0, then));
            }
        };
        let mut values = values.peekable();
        // A range may be far too long to list.
        if let [.., Op::Action(_, call)] = &ops[..at.op as usize]
            && call.name() == Some(&names::RANGE)
            && let Some(next) = values.peek()
        {
            let rest = call.edited(|call| call.args[1] = next.clone());
            return only_goals(self.add_goal(&rest, at.base, then));
        }
        let untried = Untried::Values {
            pattern: self.term(&answers.pattern, 0),
            values: match answers.free_standing {
                true => values.collect(),
                false => values.map(|value| self.term(&value, 0)).collect(),
            },
            are_free_standing: answers.free_standing,
        };
        stored::Choice { untried, then }
    }
}

fn only_goals(then: Option<u32>) -> stored::Choice {
    stored::Choice {
        untried: Untried::Goals,
        then,
    }
}
