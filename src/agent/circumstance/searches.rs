//! Finds intentions and queued goals. Each search may name too many, so the caller must look at what it gets.

use super::{Circumstance, Event};
use crate::agent::goal_index::Clue;
use crate::agent::intention::Id;
use crate::term::Term;

impl Circumstance {
    /// The intentions that pursue a goal which unifies with the pattern, oldest first.
    pub fn pursuers(&self, pattern: &Term) -> Vec<Id> {
        match pattern.is_literal() {
            true => self.search(Clue::Goal(pattern), None),
            false => self.ids(),
        }
    }

    /// The same, perhaps only among the suspended. If `is_enough` picks any, it may leave out all but the oldest of those.
    pub fn first_pursuers(
        &self,
        pattern: &Term,
        suspended: bool,
        is_enough: &mut dyn FnMut(Id) -> bool,
    ) -> Vec<Id> {
        match (pattern.is_literal(), suspended) {
            (true, true) => self.search(Clue::Suspended(pattern), Some(is_enough)),
            (true, false) => self.search(Clue::Goal(pattern), Some(is_enough)),
            (false, _) => self.ids(),
        }
    }

    pub fn numbered(&self, number: u64) -> Option<Id> {
        let found = self.search(Clue::Number(number), None);
        found.into_iter().find(|&id| self[id].number == number)
    }

    /// The intentions for which a sub-plan reacts to an event in this one.
    pub fn owners_of(&self, reaction: Id) -> Vec<Id> {
        match self.has_scopes() {
            true => self.search(Clue::Reaction(self[reaction].number), None),
            false => Vec::new(),
        }
    }

    /// Oldest first.
    fn search(&self, clue: Clue, is_enough: Option<&mut dyn FnMut(Id) -> bool>) -> Vec<Id> {
        let found = self
            .followers
            .find_intentions(clue, &self.intentions, is_enough);
        let mut found = found.unwrap_or_else(|| self.intentions.keys().collect());
        found.sort_unstable_by_key(|&id| self[id].number);
        found.dedup();
        found
    }

    /// The queued events of the goals that unify with the pattern, in order.
    pub fn goal_events(&self, pattern: &Term) -> impl Iterator<Item = &Event> + use<'_> {
        let places = self.places_of(pattern).into_iter();
        places.filter_map(|at| self.queue[at].as_event())
    }
}
