//! Resolves a literal against the facts and rules of its predicate.

use super::error::Fallible;
use super::host::{Call, Clause, SolverHost};
use super::outcome::Outcome;
use super::stacks::{Alternative, Position, Stacks};
use crate::compile::{Code, CodeTable};
use crate::limits::Limits;
use crate::term::{Bindings, Term};

/// The rank from which a new call looks for clauses.
pub(super) const FIRST: i64 = i64::MIN;

/// Asks the sources of beliefs other than clauses. `None` if the literal has none.
#[inline(always)]
pub(super) fn ask_others<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &mut H,
    bindings: &mut Bindings,
    at: &mut Position,
    literal: &Term,
) -> Fallible<Option<bool>> {
    let Some((outcome, has_more)) = host.ask_other_sources(literal, at.base, bindings)? else {
        return Ok(None);
    };
    if has_more {
        stacks.push_choice(at.clone(), Alternative::Clauses(FIRST), bindings);
    }
    Ok(Some(stacks.follow(at, outcome, bindings)))
}

/// Tries the first clause from a rank on that may answer. A choice is left only if another may too.
/// `at` is the op of `code` that calls the literal.
#[inline(always)]
pub(super) fn try_from<'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &mut H,
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    from: i64,
) -> Fallible<bool> {
    let program = (host.code(), host.limits());
    let Some((clause, next)) = candidates(stacks, host, bindings, (literal, at.base), from) else {
        return Ok(false);
    };
    if let Some(next) = next {
        stacks.push_choice(at.clone(), Alternative::Clauses(next), bindings);
    }
    apply(stacks, program, bindings, at, (code, literal), clause)
}

/// Also leaves the arguments of the call on the stacks, for [`apply`].
#[inline(always)]
pub(super) fn candidates<'h, 'p, H: SolverHost<'p>>(
    stacks: &mut Stacks<H::Cursor>,
    host: &'h mut H,
    bindings: &Bindings,
    (literal, base): (&Term, u32),
    from: i64,
) -> Option<(&'h Clause, Option<i64>)> {
    let args = stacks.load_args(literal.args(), base, bindings);
    if bindings.is_faulted() {
        return None;
    }
    let call = Call {
        literal,
        base,
        args,
        bindings,
    };
    host.candidates(call, from)
}

/// Matches the clause's head, and enters its body if it has one.
#[inline(always)]
pub(super) fn apply<C>(
    stacks: &mut Stacks<C>,
    (table, limits): (&CodeTable, &Limits),
    bindings: &mut Bindings,
    at: &mut Position,
    (code, literal): (&Code, &Term),
    clause: &Clause,
) -> Fallible<bool> {
    let wanted = literal.annots();
    let is_annotated = !matches!(wanted, Term::Nil);
    let rule = (clause.rule.as_ref()).map(|rule| (rule, table.get(rule)));
    if rule.is_some() && !is_annotated && code.ends_at(at.op + 1) {
        // A rule that makes its last call needs its slots no more, but for those that it passes on unbound.
        stacks.free_slots(at.base.max(stacks.passed), bindings);
    }
    let base = bindings.allocate(rule.map_or(clause.vars, |(_, rule)| rule.vars));
    let matches = match &clause.compiled_head {
        Some(head) => head.bind_taking(&mut stacks.args, bindings, base),
        None => bindings.unify_with_ground(&stacks.args, 0, clause.head.args()),
    };
    if !matches {
        return Ok(false);
    }
    if is_annotated {
        let outcome = match_annots(bindings, (wanted, at.base), (clause, base));
        if !matches!(outcome, Outcome::Yes) {
            return Ok(stacks.follow(at, outcome, bindings));
        }
    }
    match rule {
        Some((reference, rule)) => {
            stacks.enter(at, code, (reference.clone(), rule), base, limits)?
        }
        None => {
            at.op += 1;
            if clause.vars > 0 {
                stacks.free_slots(base, bindings);
            }
        }
    }
    Ok(true)
}

/// A fact has a solution for each way in which it has the annotations wanted.
#[inline(never)]
fn match_annots<C>(
    bindings: &mut Bindings,
    (wanted, base): (&Term, u32),
    (clause, own_base): (&Clause, u32),
) -> Outcome<C> {
    let has_ways = clause.rule.is_none()
        && clause.annots.is_several()
        && !wanted.is_ground()
        && matches!(wanted.end(), Term::Nil);
    if !has_ways {
        return (clause.annots.cover(own_base, wanted, base, bindings)).into();
    }
    if let Some(sources) = clause.annots.sources_for(wanted, base, bindings) {
        let lists = sources.map(|source| Term::list([source]));
        return Outcome::each(bindings.resolve(wanted, base), lists);
    }
    let offered = bindings.instantiate(&clause.annots.to_list(), own_base);
    annotation_matches(bindings, wanted, base, &offered)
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
