//! Says why no plan applies to an `+enabled` event, in a way that many events can share.
//!
//! If `offer(7, Item) & stock(Item, S) & S > 0` fails, the obstacle is `stock(book, S) & S > 0`, which is the same
//! for all orders of books. Only what `offer(7, Item)` has asked for concerns order 7 alone.

use std::ops::RangeInclusive;

use super::context::Context;
use super::trial;
use crate::agent::state::State;
use crate::agent::waits::{Concerns, Obstacle};
use crate::compile::{Definitions, Reads};
use crate::term::{Bindings, Kind, Term};

/// Bounds on how far a formula is taken apart: the steps in a row, and the cases that one step may make.
const MOST_STEPS: u32 = 5;
const MOST_CASES: usize = 4;

/// Formulas that are false, and together show that some others are.
#[derive(Default)]
struct Refutation {
    formulas: Vec<Term>,
    /// By the formulas.
    asked: Vec<Term>,
    /// What else was asked for: in deriving them, and by the false formulas that are about this event alone.
    premises: Option<Vec<Term>>,
}

struct Refuter<'a, 'p> {
    state: &'a mut State,
    cx: &'a Context<'p>,
    /// The values that tell the event from others.
    key: &'a [Term],
}

/// For an event with this key whose plans have these contexts, free-standing, which have just failed.
pub(super) fn find(state: &mut State, cx: &Context, contexts: Vec<Term>, key: &[Term]) -> Obstacle {
    let reads = reads_of(state, cx, &contexts);
    let is_whole = |it: &Term| {
        it.kind() != Some(Kind::And) || cuts_in(&it.conjuncts(), it.var_count()).len() == 1
    };
    let is_plain = reads.is_exact() && contexts.len() < 2 && contexts.iter().all(is_whole);
    let mut refuter = Refuter { state, cx, key };
    // An action does not tell which part it has inspected beliefs for.
    let may_split = reads.is_repeatable() && reads.inspected.is_empty() && !is_plain;
    let found = may_split.then(|| refuter.refute_all(&contexts, MOST_STEPS));
    match found.flatten() {
        Some(refutation) => refutation.into_obstacle(cx, reads),
        None => Obstacle {
            formulas: Term::list(contexts),
            is_shared: is_plain && reads.is_repeatable() && may_share(cx),
            concerns: Concerns::of_context(reads, None),
            premises: None,
        },
    }
}

/// For the formulas of an earlier obstacle. `None` if one of them may hold now.
pub(super) fn again(state: &mut State, cx: &Context, formulas: &Term) -> Option<Obstacle> {
    let formulas: Vec<Term> = formulas.items().cloned().collect();
    let reads = Some(reads_of(state, cx, &formulas)).filter(Reads::is_repeatable)?;
    let refutation = Refuter {
        state,
        cx,
        key: &[],
    }
    .refute_all(&formulas, 0)?;
    Some(refutation.into_obstacle(cx, reads))
}

/// The explorer takes the turns of enactments in any order, so it needs each in the queue.
fn may_share(cx: &Context) -> bool {
    !cx.runtime.host.holds_timers()
}

fn reads_of(state: &mut State, cx: &Context, formulas: &[Term]) -> Reads {
    let (_, analysis) = state.waits_and_analysis(cx.program());
    let each = formulas.iter().map(|formula| analysis.reads(formula));
    each.reduce(Reads::and).unwrap_or_default()
}

impl Refutation {
    fn add(&mut self, other: Refutation) {
        self.formulas.extend(other.formulas);
        self.asked.extend(other.asked);
        if let Some(premises) = other.premises {
            self.premises.get_or_insert_default().extend(premises);
        }
    }

    fn into_obstacle(self, cx: &Context, reads: Reads) -> Obstacle {
        let premises =
            (self.premises).map(|asked| Concerns::of_context(reads.clone(), Some(asked)));
        Obstacle {
            formulas: Term::list(self.formulas),
            concerns: Concerns::of_context(reads, Some(self.asked)),
            is_shared: may_share(cx),
            premises,
        }
    }
}

impl Refuter<'_, '_> {
    /// `None` if one holds, has a fault, or asks for too much.
    fn refute_all(&mut self, formulas: &[Term], steps: u32) -> Option<Refutation> {
        let mut all = Refutation::default();
        for formula in formulas {
            all.add(self.refute(formula, steps)?);
        }
        Some(all)
    }

    /// By its first part that is false by itself.
    fn refute(&mut self, formula: &Term, steps: u32) -> Option<Refutation> {
        for part in independent_parts(formula) {
            let (false, asked) = trial::holds_aside(self.state, self.cx, &part)? else {
                continue;
            };
            let asked = asked?;
            let hides_shared = self.is_own(&part) && !asked.iter().all(|it| self.is_own(it));
            if let Some(shared) = (steps > 0 && hides_shared)
                .then(|| self.derive(&part, steps - 1))
                .flatten()
            {
                return Some(shared);
            }
            let mut refutation = Refutation::default();
            match part.kind() {
                // A comparison of values stays false.
                Some(Kind::Relation(_)) if part.is_ground() => {}
                _ if self.is_own(&part) => refutation.premises = Some(asked),
                _ => (refutation.formulas, refutation.asked) = (vec![part], asked),
            }
            return Some(refutation);
        }
        None
    }

    fn is_own(&self, term: &Term) -> bool {
        has_part(term, |part| self.key.contains(part))
    }

    /// Refutes the cases that a formula comes down to.
    fn derive(&mut self, formula: &Term, steps: u32) -> Option<Refutation> {
        let (cases, premises) = match (formula.kind(), formula.args()) {
            (Some(Kind::Or), sides) => return self.refute_all(sides, steps),
            (Some(Kind::And), [first, rest]) if self.is_own(first) => {
                let (cases, asked) =
                    trial::aside(self.state, self.cx, formula.var_count(), |state, cx| {
                        cx.find_all(state, rest, first, MOST_CASES + 1)
                    })?;
                if cases.is_empty() {
                    return self.refute(first, steps);
                }
                (cases, asked?)
            }
            (Some(Kind::Literal), _) => (self.bodies_for(formula)?, vec![formula.clone()]),
            _ => return None,
        };
        let mut all = (cases.len() <= MOST_CASES).then(|| self.refute_all(&cases, steps))??;
        all.premises.get_or_insert_default().extend(premises);
        Some(all)
    }

    /// The bodies of the rules for a call, with the values that it gives them. `None` if there are none, or many.
    fn bodies_for(&mut self, call: &Term) -> Option<Vec<Term>> {
        let (_, analysis) = self.state.waits_and_analysis(self.cx.program());
        let (mut bodies, mut bindings) = (Vec::new(), Bindings::default());
        let is_subtle = |part: &Term| {
            !matches!(part.annots(), Term::Nil) || part.kind().is_some() && !part.is_literal()
        };
        for (at, code) in analysis.rules(call).enumerate() {
            let rule = code.term.as_rule()?;
            if at == MOST_CASES || has_part(rule.head, is_subtle) || has_part(call, is_subtle) {
                return None;
            }
            bindings.renew(call.var_count());
            let base = bindings.allocate(code.vars);
            if bindings.unify(call, 0, rule.head, base) {
                bodies.push(bindings.export(rule.body, base));
            }
        }
        (bindings.take_fault().is_none() && !bodies.is_empty()).then_some(bodies)
    }
}

fn has_part(term: &Term, is_it: impl Fn(&Term) -> bool) -> bool {
    let mut has = false;
    term.walk(|part| {
        has |= is_it(part);
        !has
    });
    has
}

/// Cuts a conjunction wherever no variable links what comes before with what comes after.
fn cuts_in(conjuncts: &[&Term], variables: u32) -> Vec<RangeInclusive<usize>> {
    let mut last_uses = vec![0; variables as usize];
    for (at, conjunct) in conjuncts.iter().enumerate() {
        conjunct.each_var(|var| last_uses[var.index() as usize] = at);
    }
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for (at, conjunct) in conjuncts.iter().enumerate() {
        conjunct.each_var(|var| end = end.max(last_uses[var.index() as usize]));
        if end <= at {
            parts.push(start..=at);
            start = at + 1;
        }
    }
    parts
}

/// Those parts, each free-standing.
fn independent_parts(formula: &Term) -> Vec<Term> {
    let (conjuncts, mut bindings) = (formula.conjuncts(), Bindings::default());
    bindings.allocate(formula.var_count());
    let part = |range: RangeInclusive<usize>| {
        let linked = conjuncts[range].iter().rev().map(|&it| it.clone());
        let part = linked.reduce(|rest, first| Term::of_kind(Kind::And, [first, rest]))?;
        Some(bindings.export_or_keep(&part, 0))
    };
    (cuts_in(&conjuncts, formula.var_count()).into_iter())
        .filter_map(part)
        .collect()
}
