//! Scans of clauses in a search that lasts while beliefs change.
//!
//! As in Jason, a scan that takes a fact already holds the one after it. That one still answers if it is removed
//! meanwhile, and a scan that has taken the last does not see those that are added at the end.

use super::clauses::try_clauses;
use super::error::Fallible;
use super::host::{Clause, Knowledge, Probe, Scan, SolverHost};
use super::outcome::Outcome;
use super::stacks::{Alternative, Held, Position, Stacks};
use crate::compile::Code;
use crate::term::{Bindings, Term};

/// `at` is the op of `code` that calls the literal.
#[inline(never)]
pub(super) fn call<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &mut H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
) -> Fallible<bool> {
    let other = host.ask_other_sources(literal, at.base, bindings)?;
    let scan = match other {
        Some((_, false)) => None,
        _ => host.scan(literal, at.base, bindings),
    };
    match (other, scan) {
        (Some((outcome, _)), scan) => {
            if let Some(scan) = scan {
                stacks.push_choice(at.clone(), Alternative::Clauses(scan), bindings);
            }
            Ok(stacks.follow(at, outcome, bindings))
        }
        (None, Some(scan)) => try_next(stacks, host, bindings, at, (code, literal), scan),
        (None, None) => Ok(false),
    }
}

#[inline(never)]
pub(super) fn try_next<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    scan: Scan,
) -> Fallible<bool> {
    let Some(taken) = host.next_clause(scan, literal.args(), at.base, bindings) else {
        return Ok(false);
    };
    let from = |from| Scan { from, ..scan };
    if taken.rule.is_some() {
        return try_clauses(
            stacks,
            host,
            bindings,
            at,
            (code, literal),
            from(taken.rank),
        );
    }
    hold_next(stacks, host, bindings, at, from(taken.rank + 1));
    if matches!(literal.annots(), Term::Nil) {
        let base = bindings.allocate(taken.vars);
        let holds = bindings.match_head::<false>(taken.head.args(), base, literal.args(), at.base);
        at.op += u32::from(holds);
        return Ok(holds);
    }
    let depth = stacks.choices.len();
    let holds = try_clauses(
        stacks,
        host,
        bindings,
        at,
        (code, literal),
        from(taken.rank),
    );
    // The choice that holds the next clause stands for all the others.
    if let Some(Alternative::Clauses(_)) = stacks.choices.get(depth).map(|it| &it.alternative) {
        stacks.choices.remove(depth);
    }
    holds
}

#[inline(never)]
pub(super) fn try_held<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    held: &mut Held,
) -> Fallible<bool> {
    held.check(first_of(held.scan, host, bindings));
    if !held.is_removed {
        return try_next(stacks, host, bindings, at, (code, literal), held.scan);
    }
    hold_next(stacks, host, bindings, at, held.scan);
    // A removed fact has lost its annotations.
    let pattern = bindings.resolve(literal, at.base);
    Ok(stacks.follow(at, Outcome::fresh(pattern, [held.fact.clone()]), bindings))
}

fn hold_next<K: Knowledge>(
    stacks: &mut Stacks<K::Cursor>,
    knowledge: &K,
    bindings: &Bindings,
    at: &Position,
    scan: Scan,
) {
    let Some(next) = first_of(scan, knowledge, bindings) else {
        return;
    };
    let scan = Scan {
        from: next.rank,
        ..scan
    };
    let alternative = match next.rule {
        Some(_) => Alternative::Clauses(scan),
        None => Alternative::Held(Box::new(Held {
            scan,
            fact: next.head.clone(),
            is_removed: false,
        })),
    };
    stacks.push_choice(at.clone(), alternative, bindings);
}

/// The next clause, whether it may match or not.
fn first_of<'k>(
    scan: Scan,
    knowledge: &'k impl Knowledge,
    bindings: &Bindings,
) -> Option<&'k Clause> {
    let probe = Probe::default();
    knowledge.next_clause(Scan { probe, ..scan }, &[], 0, bindings)
}
