//! Resolves a literal against the facts and rules of its predicate.

use super::error::Fallible;
use super::host::{Scan, SolverHost};
use super::outcome::Outcome;
use super::stacks::{Alternative, Position, Stacks};
use crate::compile::Code;
use crate::term::{Bindings, Term};

/// `at` is the op of `code` that calls the literal.
#[inline]
pub(super) fn call<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &mut H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
) -> Fallible<bool> {
    if let Some((outcome, has_more)) = host.ask_other_sources(literal, at.base, bindings)? {
        if has_more && let Some(scan) = host.scan(literal, at.base, bindings) {
            stacks.push_choice(at.clone(), Alternative::Clauses(scan), bindings);
        }
        return Ok(stacks.follow(at, outcome, bindings));
    }
    let Some(scan) = host.scan(literal, at.base, bindings) else {
        return Ok(false);
    };
    try_clauses(stacks, host, bindings, at, (code, literal), scan)
}

/// Tries the next clause that may match. A choice is left only if another may too.
#[inline]
pub(super) fn try_clauses<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    scan: Scan,
) -> Fallible<bool> {
    let args = literal.args();
    let Some(clause) = host.next_clause(scan, args, at.base, bindings) else {
        return Ok(false);
    };
    if let Some(next) = host.next_clause(
        Scan {
            from: clause.rank + 1,
            ..scan
        },
        args,
        at.base,
        bindings,
    ) {
        stacks.push_choice(
            at.clone(),
            Alternative::Clauses(Scan {
                from: next.rank,
                ..scan
            }),
            bindings,
        );
    }
    let rule = clause
        .rule
        .as_ref()
        .map(|rule| (rule, host.code().get(rule)));
    let base = bindings.allocate(rule.map_or(clause.vars, |(_, rule)| rule.vars));
    if !bindings.match_head::<false>(clause.head.args(), base, args, at.base) {
        return Ok(false);
    }
    let wanted = literal.annots();
    if !matches!(wanted, Term::Nil)
        && rule.is_none()
        && clause.annots.is_several()
        && !wanted.is_ground()
        && matches!(wanted.end(), Term::Nil)
    {
        let offered = bindings.instantiate(&clause.annots.to_list(), base);
        let matches = annotation_matches(bindings, wanted, at.base, &offered);
        return Ok(stacks.follow(at, matches, bindings));
    }
    if !clause.annots.cover(base, wanted, at.base, bindings) {
        return Ok(false);
    }
    match rule {
        Some((reference, rule)) => {
            stacks.enter(at, code, (reference.clone(), rule), base, host.limits())?
        }
        None => at.op += 1,
    }
    Ok(true)
}

/// Every way to pair each wanted annotation with an offered one, so that `b[source(S)]` has a solution per source.
fn annotation_matches<C>(
    bindings: &mut Bindings,
    wanted: &Term,
    base: u32,
    offered: &Term,
) -> Outcome<C> {
    let pattern = bindings.resolve(wanted, base);
    let fitting = |annot: &Term| -> Vec<Term> {
        let mark = bindings.mark();
        let fits = |candidate: &&Term| {
            let unified = bindings.unify(annot, 0, candidate, 0);
            bindings.undo(mark);
            unified
        };
        offered.items().filter(fits).cloned().collect()
    };
    let options: Vec<Vec<Term>> = pattern.items().map(fitting).collect();
    let total = options
        .iter()
        .fold(1_usize, |total, option| total.saturating_mul(option.len()));
    let pairings = (0..total)
        .map(move |mut number| {
            let picked = options.iter().rev().map(|option| {
                let pick = option[number % option.len()].clone();
                number /= option.len();
                pick
            });
            picked.fold(Term::Nil, |rest, pick| Term::cons(pick, rest))
        })
        .filter(|picks| {
            picks
                .items()
                .enumerate()
                .all(|(at, pick)| !picks.items().take(at).any(|earlier| earlier == pick))
        });
    Outcome::each(pattern, pairings)
}
