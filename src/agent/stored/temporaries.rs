//! The slots in which the compiler keeps the values of a plan's functions.
//!
//! They come after the plan's variables, and matter only within a step. So they are not stored, and the slots
//! behind them are renumbered.

use std::ops::Range;

use crate::compile::Code;
use crate::term::{Slots, Term, deep};

pub(super) struct Temporaries(Range<u32>);

impl Temporaries {
    pub fn of(plan: &Code, base: u32) -> Temporaries {
        Temporaries(base + plan.term.var_count()..base + plan.vars)
    }

    pub fn slots(&self) -> Range<u32> {
        self.0.clone()
    }

    fn count(&self) -> u32 {
        self.0.end - self.0.start
    }

    fn moves_variables_of(&self, term: &Term) -> bool {
        self.count() > 0 && term.var_count() > self.0.start
    }

    /// `None` for a temporary.
    pub fn stored_slot(&self, slot: u32) -> Option<u32> {
        if slot < self.0.start {
            Some(slot)
        } else {
            Some(self.0.start + slot.checked_sub(self.0.end)?)
        }
    }

    /// For a count of slots that includes the temporaries.
    pub fn stored_count(&self, count: u32) -> u32 {
        count - self.count()
    }

    /// `None` for a temporary that is unbound. Only joining a fork makes a reference to one, which nothing reads.
    pub fn stored_term(&self, term: &Term, slots: &Slots) -> Option<Term> {
        if self.moves_variables_of(term) {
            self.close_gap(term, slots)
        } else {
            Some(term.clone())
        }
    }

    fn close_gap(&self, term: &Term, slots: &Slots) -> Option<Term> {
        match term {
            Term::Var(var) => match self.stored_slot(var.index()) {
                Some(slot) => Some(Term::Var(var.at(slot))),
                None => deep(|| self.close_gap(slots.get(var.index())?, slots)),
            },
            _ if term.is_ground() => Some(term.clone()),
            _ => Some(term.map_parts(|part| self.close_gap(part, slots).unwrap_or_default())),
        }
    }

    /// Also for a count of slots.
    pub fn restored_slot(&self, slot: u32) -> u32 {
        if slot < self.0.start {
            slot
        } else {
            slot + self.count()
        }
    }

    pub fn restored_term(&self, term: Term) -> Term {
        if self.moves_variables_of(&term) {
            self.open_gap(&term)
        } else {
            term
        }
    }

    fn open_gap(&self, term: &Term) -> Term {
        match term {
            Term::Var(var) => Term::Var(var.at(self.restored_slot(var.index()))),
            _ if term.is_ground() => term.clone(),
            _ => term.map_parts(|part| self.open_gap(part)),
        }
    }
}
