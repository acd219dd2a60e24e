//! Scans of clauses in a search that lasts while beliefs change.
//!
//! As in Jason, a scan that takes a fact already holds the one after it. That one still answers if it is removed
//! meanwhile, and a scan that has taken the last does not see those that are added at the end.

use super::clauses;
use super::error::Fallible;
use super::host::{Knowledge, SolverHost};
use super::outcome::Outcome;
use super::stacks::{Alternative, Held, Position, Stacks};
use crate::compile::Code;
use crate::term::{Bindings, Term};

/// `at` is the op of `code` that calls the literal.
#[inline(never)]
pub(super) fn try_from<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &mut H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    from: i64,
) -> Fallible<bool> {
    let found = clauses::candidates(stacks, host, bindings, (literal, at.base), from);
    let Some((taken, next)) = found.map(|(taken, next)| (taken.clone(), next)) else {
        return Ok(false);
    };
    match (&taken.rule, next) {
        (None, _) => hold_next(stacks, host, bindings, (at, literal), taken.rank + 1),
        (Some(_), Some(next)) => {
            stacks.push_choice(at.clone(), Alternative::Clauses(next), bindings)
        }
        (Some(_), None) => {}
    }
    let program = (host.code(), host.limits());
    clauses::apply(stacks, program, bindings, at, (code, literal), &taken)
}

#[inline(never)]
pub(super) fn try_held<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &mut H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    held: &mut Held,
) -> Fallible<bool> {
    held.check(host.clause_from(literal, held.from));
    if !held.is_removed {
        return try_from(stacks, host, bindings, at, (code, literal), held.from);
    }
    hold_next(stacks, host, bindings, (at, literal), held.from);
    // A removed fact has lost its annotations.
    let pattern = bindings.resolve(literal, at.base);
    Ok(stacks.follow(at, Outcome::fresh(pattern, [held.fact.clone()]), bindings))
}

fn hold_next<K: Knowledge>(
    stacks: &mut Stacks<K::Cursor>,
    knowledge: &K,
    bindings: &Bindings,
    (at, literal): (&Position, &Term),
    from: i64,
) {
    let Some(next) = knowledge.clause_from(literal, from) else {
        return;
    };
    let alternative = match next.rule {
        Some(_) => Alternative::Clauses(next.rank),
        None => Alternative::Held(Box::new(Held {
            from: next.rank,
            fact: next.head.clone(),
            is_removed: false,
        })),
    };
    stacks.push_choice(at.clone(), alternative, bindings);
}
