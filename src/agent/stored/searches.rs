//! Converts the search of a `for` that is under way.

use super::temporaries::Temporaries;
use crate::agent::beliefs::BeliefBase;
use crate::agent::cursor::Cursor;
use crate::agent::handle::Agent;
use crate::agent::intention::{Frame, Loop};
use crate::compile::CodeTable;
use crate::query::{Clause, Search, Surroundings};
use crate::snapshot as stored;
use crate::term::Term;

impl Surroundings<Cursor> for Agent {
    fn code(&self) -> &CodeTable {
        &self.program.code
    }

    fn clauses_like(&self, literal: &Term) -> impl Iterator<Item = &Clause> {
        self.beliefs().clauses_like(literal)
    }

    fn formula_of(&self, cursor: &Cursor, pattern: &Term) -> Term {
        cursor.to_formula(pattern)
    }
}

impl Agent {
    /// `None` for a `while`, and for a `for` that has nothing left to try.
    pub(in crate::agent) fn search_of(
        &self,
        frame: &Frame,
        running: &Loop,
    ) -> Option<stored::Search> {
        let search = running.search.as_ref()?;
        let temporaries = Temporaries::of(self.program.code.get(&frame.plan), frame.base);
        let shared =
            (0..running.slot_count).filter(|&slot| temporaries.stored_slot(slot).is_some());
        Some(search.to_stored(shared.collect(), self))
    }
}

pub(super) fn restore(
    stored: &stored::Search,
    temporaries: &Temporaries,
    code: &CodeTable,
    beliefs: &BeliefBase,
) -> Box<Search<Cursor>> {
    let slot_of = |number| temporaries.restored_slot(number);
    let rank_behind = |literal: &Term, skipped| {
        let passed = beliefs.clauses_like(literal).take(skipped as usize).last();
        passed.map_or(0, |clause| clause.rank + 1)
    };
    Box::new(Search::from_stored(stored, code, slot_of, rank_behind))
}
