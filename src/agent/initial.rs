//! Functions in initial beliefs, initial goals and the heads of rules, which no step computes.

use std::collections::HashMap;

use super::random::Random;
use super::state::State;
use crate::term::{Annotations, Bindings, Function, Kind, Relation, Term, names};

fn calls(term: &Term, is_it: fn(Function) -> bool) -> bool {
    let mut found = false;
    term.walk(|part| {
        found |= matches!(part.kind(), Some(Kind::Function(function)) if is_it(function));
        !found && !part.is_ground() && !part.kind().is_some_and(Kind::is_code)
    });
    found
}

/// Whether each agent gets a value of its own for it as it starts.
pub(super) fn is_drawn(term: &Term) -> bool {
    calls(term, |function| {
        matches!(function, Function::Random | Function::Time)
    })
}

/// Any other initial belief is kept as a rule.
pub(super) fn is_fact(belief: &Term) -> bool {
    belief.var_count() == 0 && !counts(belief)
}

/// Whether it has a value only when it is asked for.
fn counts(term: &Term) -> bool {
    calls(term, |function| function == Function::Count)
}

/// A free-standing term with its random numbers drawn, and the time filled in.
pub(super) fn drawn(term: &Term, random: &mut Random, unix_millis: i64) -> Term {
    fn draw(term: &Term, random: &mut Random, unix_millis: i64) -> Term {
        match (term.kind(), term.args()) {
            _ if !is_drawn(term) => term.clone(),
            (Some(Kind::Function(Function::Time)), _) => Term::num(unix_millis as f64),
            (Some(Kind::Function(Function::Random)), scale) => {
                let scale = scale.iter().map(|scale| draw(scale, random, unix_millis));
                let scale = scale.last().unwrap_or(Term::num(1.0));
                let factors = [scale, Term::num(random.fraction())];
                Term::of_kind(Kind::Function(Function::Multiply), factors)
            }
            _ => term.map_parts(|part| draw(part, random, unix_millis)),
        }
    }
    let mut bindings = Bindings::default();
    bindings.allocate(term.var_count());
    bindings.export_or_keep(&draw(term, random, unix_millis), 0)
}

/// Works out the values in a new agent's beliefs and events. That waits for its first cycle, when the seed
/// and the clock of the run are known.
#[cold]
pub(super) fn draw_values(state: &mut State, unix_millis: i64) {
    let facts = state.beliefs.facts().map(|fact| Annotations::split(fact).0);
    let written: Vec<Term> = facts.filter(is_drawn).collect();
    let mut values = HashMap::new();
    for fact in written {
        let value = drawn(&fact, &mut state.random, unix_millis);
        state.beliefs.replace(&fact, &value);
        values.insert(fact, value);
    }
    for event in state.circumstance.triggers_mut() {
        if is_drawn(&event.literal) {
            let known = values.get(&event.literal).cloned();
            event.literal =
                known.unwrap_or_else(|| drawn(&event.literal, &mut state.random, unix_millis));
        }
    }
}

/// Moves the arguments that need the agent from the head of a rule to the end of its body.
pub(super) fn with_plain_head(term: &Term) -> Term {
    let needs_agent = |part: &Term| is_drawn(part) || counts(part);
    let Some(rule) = term.as_rule().filter(|rule| needs_agent(rule.head)) else {
        return term.clone();
    };
    let (mut body, mut next) = (rule.body.clone(), term.var_count());
    let head = rule.head.edited(|head| {
        for arg in head.args.iter_mut().filter(|arg| needs_agent(arg)) {
            let call = std::mem::replace(arg, Term::var(next));
            let value = Term::of_kind(Kind::Relation(Relation::Unify), [Term::var(next), call]);
            body = match body.is_atom(&names::TRUE) {
                true => value,
                false => Term::of_kind(Kind::And, [body.clone(), value]),
            };
            next += 1;
        }
    });
    term.edited(|rule| (rule.args[0], rule.args[1]) = (head, body))
}
