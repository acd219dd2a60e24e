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

/// Every set of offered annotations that fits those wanted, so that `b[source(S)]` has a solution per source.
/// Both lists are sorted, and are paired in order, so that each set comes once.
fn annotation_matches<C>(
    bindings: &mut Bindings,
    wanted: &Term,
    base: u32,
    offered: &Term,
) -> Outcome<C> {
    let mut wanted: Vec<Term> = bindings.resolve(wanted, base).items().cloned().collect();
    wanted.sort();
    let offered: Vec<Term> = offered.items().cloned().collect();
    let fitting = |annot: &Term| -> Vec<usize> {
        let mark = bindings.mark();
        let fits = |at: &usize| {
            let unified = bindings.unify(annot, 0, &offered[*at], 0);
            bindings.undo(mark);
            unified
        };
        (0..offered.len()).filter(fits).collect()
    };
    let pairings = Pairings {
        options: wanted.iter().map(fitting).collect(),
        first_variable: wanted.partition_point(|annot| !annot.is_var()),
        picks: Vec::new(),
        is_new: true,
    };
    let chosen = move |picks: Vec<usize>| Term::list(picks.iter().map(|&at| offered[at].clone()));
    Outcome::each(Term::list(wanted), pairings.map(chosen))
}

/// Picks one position from each list of options, each after the one before.
#[derive(Clone)]
struct Pairings {
    options: Vec<Vec<usize>>,
    /// Annotations that are variables come last. They start again from the first position.
    first_variable: usize,
    picks: Vec<usize>,
    is_new: bool,
}

impl Iterator for Pairings {
    type Item = Vec<usize>;

    fn next(&mut self) -> Option<Vec<usize>> {
        let mut least = match std::mem::take(&mut self.is_new) {
            true => 0,
            false => self.picks.pop()? + 1,
        };
        while let Some(options) = self.options.get(self.picks.len()) {
            let later = &options[options.partition_point(|&at| at < least)..];
            least = match later.iter().find(|at| !self.picks.contains(at)) {
                Some(&at) => {
                    self.picks.push(at);
                    let starts_again = self.picks.len() == self.first_variable;
                    if starts_again { 0 } else { at + 1 }
                }
                None => self.picks.pop()? + 1,
            };
        }
        Some(self.picks.clone())
    }
}
