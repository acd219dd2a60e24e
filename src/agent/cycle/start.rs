//! Works out the functions in a new agent's beliefs and goals.
//!
//! That waits for its first cycle, when the seed and the clock of the run are known and its rules can be asked.

use std::collections::HashMap;

use super::context::Context;
use crate::agent::initial::has_start_value;
use crate::agent::state::State;
use crate::term::{Kind, Relation, Term};

#[cold]
pub(in crate::agent) fn compute_start_values(state: &mut State, cx: &mut Context) {
    let facts = state.beliefs.facts().map(|fact| fact.without_annots());
    let facts: Vec<Term> = facts.collect();
    let mut values = HashMap::new();
    for fact in facts {
        if let Some(value) = value_of(state, cx, &fact) {
            state.beliefs.replace(&fact, &value);
            values.insert(fact, value);
        }
    }
    let events = state.circumstance.triggers_mut();
    let events: Vec<Term> = events.map(|event| event.literal.clone()).collect();
    let value = |event| (values.get(event).cloned()).or_else(|| value_of(state, cx, event));
    let events: Vec<Option<Term>> = events.iter().map(value).collect();
    for (event, value) in state.circumstance.triggers_mut().zip(events) {
        if let Some(value) = value {
            event.literal = value;
        }
    }
}

/// `None` if the free-standing literal stays as it is.
fn value_of(state: &mut State, cx: &mut Context, literal: &Term) -> Option<Term> {
    if !has_start_value(literal, state.library(cx.program())) {
        return None;
    }
    let value = Term::var(literal.var_count());
    let equation = [value.clone(), literal.clone()];
    let equation = Term::of_kind(Kind::Relation(Relation::Unify), equation);
    cx.renew_bindings(literal.var_count() + 1);
    match cx.find_all(state, &value, &equation, 1) {
        Ok(mut values) => values.pop(),
        Err(error) => {
            cx.effects.warn(error.message, literal.span());
            None
        }
    }
}
