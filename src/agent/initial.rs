//! Functions in initial beliefs, initial goals and the heads of rules, which no step computes.

use super::plans::PlanLibrary;
use super::random::Random;
use crate::term::{Bindings, Function, Kind, Relation, Term, names};

fn calls(term: &Term, is_it: fn(Function) -> bool) -> bool {
    let mut found = false;
    term.walk(|part| {
        found |= matches!(part.kind(), Some(Kind::Function(function)) if is_it(function));
        !found && !part.is_ground() && !part.kind().is_some_and(Kind::is_code)
    });
    found
}

/// Whether each agent gets a value of its own for it as it starts.
pub(super) fn has_start_value(term: &Term, plans: &PlanLibrary) -> bool {
    let mut found = is_drawn(term);
    if !plans.functions().is_empty() {
        term.walk(|part| {
            found |= plans.function(part).is_some();
            !found && !part.kind().is_some_and(Kind::is_code)
        });
    }
    found
}

fn is_drawn(term: &Term) -> bool {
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
