//! Keeps the beliefs with `source(percept)` in line with what is perceived.

use std::sync::Arc;

use super::reviser::Reviser;
use crate::agent::beliefs::Insert;
use crate::agent::percepts::{PerceptChange, Percepts};
use crate::term::{Annotations, Bindings, Term, names};

impl Reviser<'_, '_> {
    /// Believes what is perceived now, and no longer what was only perceived before.
    pub fn perceive(&mut self, percepts: &[Term], bindings: &mut Bindings) {
        let now: Percepts = percepts.iter().collect();
        let before = self.state.percepts.take().unwrap_or_default();
        for percept in before.iter().filter(|percept| !now.contains(percept)) {
            self.forget_percept(percept, bindings);
        }
        now.iter().for_each(|percept| self.believe_percept(percept));
        self.state.has_lost_percept = false;
        self.state.percepts = Some(Arc::new(now));
    }

    /// The same, at the cost of the change alone.
    pub fn perceive_change(&mut self, change: &PerceptChange, bindings: &mut Bindings) {
        let mut shared = self.state.percepts.take().unwrap_or_default();
        let percepts = Arc::make_mut(&mut shared);
        // A belief that goes with one percept may be held up by another, which differs in its annotations.
        let may_lose_others = percepts.has_annotations() && !change.removed.is_empty();
        for percept in &change.removed {
            percepts.remove(percept);
            self.forget_percept(percept, bindings);
        }
        for percept in &change.added {
            percepts.add(percept);
        }
        match std::mem::take(&mut self.state.has_lost_percept) || may_lose_others {
            true => (percepts.iter()).for_each(|percept| self.believe_percept(percept)),
            false => (change.added.iter()).for_each(|percept| self.believe_percept(percept)),
        }
        self.state.percepts = Some(shared);
    }

    fn believe_percept(&mut self, percept: &Term) {
        let (literal, annots) = as_belief(percept);
        if percept.is_literal()
            && let Some(event) = self.add_belief(literal, annots, Insert::First)
        {
            self.post(event);
        }
    }

    fn forget_percept(&mut self, percept: &Term, bindings: &mut Bindings) {
        let (literal, annots) = as_belief(percept);
        if let Some(event) = self.retract(&literal, &annots, bindings) {
            self.post(event);
        }
    }
}

fn as_belief(percept: &Term) -> (Term, Annotations) {
    let (literal, annots) = Annotations::split(percept.clone());
    let source = Annotations::source(&names::PERCEPT);
    match annots.is_empty() {
        true => (literal, source),
        false => (literal, annots.union(&source)),
    }
}
