//! Learns from a condition that fails what it has asked for. Only a change to that can make it hold.

use super::context::{Context, Workspace};
use crate::agent::intention::Id;
use crate::agent::state::State;
use crate::agent::waits::{Concerns, Obstacle, Waiter};
use crate::compile::Reads;
use crate::query::Fallible;
use crate::term::{Bindings, Kind, Term, deep};

pub(super) enum Trial {
    Holds,
    /// With the literals that it asked for, unless they were too many.
    Fails(Option<Vec<Term>>),
    /// It has a fault, which a real try must report.
    Faulty,
}

/// Tries a free-standing formula and leaves no mark. It must be repeatable.
pub(super) fn try_aside(state: &mut State, cx: &Context, formula: &Term) -> Trial {
    let mut workspace = Workspace::default();
    let mut aside = Context::new(
        cx.runtime.name,
        cx.program(),
        cx.runtime.host,
        &mut workspace,
    );
    aside.renew_bindings(formula.var_count());
    aside.focus.begin_asking();
    let holds = aside.holds(state, formula);
    let asked = aside.focus.end_asking();
    match holds {
        Ok(true) if workspace.effects.is_empty() => Trial::Holds,
        Ok(false) if workspace.effects.is_empty() => Trial::Fails(asked),
        _ => Trial::Faulty,
    }
}

/// Has `try_it` try a waiter's condition. If that fails, the waiter is filed under what it has asked for.
pub(super) fn track<'p>(
    state: &mut State,
    cx: &mut Context<'p>,
    waiter: Waiter,
    try_it: impl FnOnce(&mut State, &mut Context<'p>) -> Fallible<bool>,
) -> Fallible<bool> {
    if !state.waits.is_tracked(waiter) {
        return try_it(state, cx);
    }
    cx.focus.begin_asking();
    let holds = try_it(state, cx);
    let asked = cx.focus.end_asking();
    if matches!(holds, Ok(false)) {
        let (waits, analysis) = state.waits_and_analysis(cx.program());
        waits.has_asked(waiter, asked, &analysis);
    }
    holds
}

/// The intentions with a goal whose condition has come to hold must end it. This gives those that may have one,
/// in the order in which they got a scope, each with the depths of those goals, outermost first.
pub(super) fn woken_goals(state: &mut State) -> Vec<(Id, Vec<usize>)> {
    let (mut woken, scoped) = (state.waits.take_woken_goals(), state.circumstance.scoped());
    woken.sort_by_key(|&(id, depth)| (scoped.place_of(id), id, depth));
    woken.dedup();
    let each = woken.chunk_by(|a, b| a.0 == b.0);
    each.map(|own| (own[0].0, own.iter().map(|(_, depth)| *depth).collect()))
        .collect()
}

/// Has `holds` try the condition of a goal, unless the goal has ended meanwhile.
pub(super) fn try_goal(
    state: &mut State,
    cx: &mut Context,
    (id, depth): (Id, usize),
    holds: fn(&mut State, &mut Context, Id, usize) -> bool,
) -> bool {
    let try_it = |state: &mut State, cx: &mut Context| Ok(holds(state, cx, id, depth));
    state.waits.watches_goal(id, depth)
        && track(state, cx, Waiter::GoalCondition(id, depth), try_it).is_ok_and(|holds| holds)
}

/// For an `+enabled` event whose plans have these contexts, free-standing, which have just failed.
pub(super) fn obstacle_in(state: &mut State, cx: &Context, contexts: Vec<Term>) -> Obstacle {
    let reads = reads_of(state, cx, &contexts);
    let is_whole = |it: &Term| it.kind() != Some(Kind::And) || independent_parts(it).len() == 1;
    if reads.is_exact() && reads.is_repeatable() && contexts.iter().all(is_whole) {
        return obstacle(cx, contexts, reads, Some(None));
    }
    let found = reads
        .is_repeatable()
        .then(|| false_parts(state, cx, &contexts));
    match found.flatten() {
        Some((parts, asked)) => obstacle(cx, parts, reads, Some(asked)),
        None => obstacle(cx, contexts, reads, None),
    }
}

/// The same for the formulas of an earlier obstacle. `None` if one of them may hold now.
pub(super) fn obstacle_again(state: &mut State, cx: &Context, formulas: &Term) -> Option<Obstacle> {
    let formulas: Vec<Term> = formulas.items().cloned().collect();
    let reads = Some(reads_of(state, cx, &formulas)).filter(Reads::is_repeatable)?;
    let (_, asked) = false_parts(state, cx, &formulas)?;
    Some(obstacle(cx, formulas, reads, Some(asked)))
}

fn reads_of(state: &mut State, cx: &Context, formulas: &[Term]) -> Reads {
    let (_, analysis) = state.waits_and_analysis(cx.program());
    let each = formulas.iter().map(|formula| analysis.reads(formula));
    each.reduce(Reads::and).unwrap_or_default()
}

/// `failed` is there if the formulas are sure to fail again, with what they have asked for if that is known.
fn obstacle(
    cx: &Context,
    formulas: Vec<Term>,
    reads: Reads,
    failed: Option<Option<Vec<Term>>>,
) -> Obstacle {
    Obstacle {
        formulas: Term::list(formulas),
        // The explorer takes the turns of enactments in any order, so it needs each in the queue.
        is_shared: failed.is_some() && !cx.runtime.host.holds_timers(),
        concerns: Concerns::of_context(reads, failed.flatten()),
    }
}

/// Of each formula the first part that is false by itself, and what those have asked for.
/// A part that asks for nothing stays false, and is left out.
fn false_parts(
    state: &mut State,
    cx: &Context,
    formulas: &[Term],
) -> Option<(Vec<Term>, Option<Vec<Term>>)> {
    let (mut parts, mut all_asked) = (Vec::new(), Some(Vec::new()));
    for formula in formulas {
        let mut trials = independent_parts(formula)
            .into_iter()
            .map(|part| (try_aside(state, cx, &part), part));
        let (Trial::Fails(asked), part) = trials.find(|(it, _)| !matches!(it, Trial::Holds))?
        else {
            return None;
        };
        if !part.is_ground() || !matches!(part.kind(), Some(Kind::Relation(_))) {
            parts.push(part);
        }
        all_asked = all_asked.zip(asked).map(|both| [both.0, both.1].concat());
    }
    Some((parts, all_asked))
}

/// Cuts a conjunction wherever no variable links what comes before with what comes after. Each part is free-standing.
fn independent_parts(formula: &Term) -> Vec<Term> {
    fn add_conjuncts<'t>(formula: &'t Term, conjuncts: &mut Vec<&'t Term>) {
        match formula.kind() {
            Some(Kind::And) => {
                (formula.args().iter()).for_each(|side| deep(|| add_conjuncts(side, conjuncts)))
            }
            _ => conjuncts.push(formula),
        }
    }
    let (mut conjuncts, mut bindings) = (Vec::new(), Bindings::default());
    add_conjuncts(formula, &mut conjuncts);
    bindings.allocate(formula.var_count());
    let mut last_uses = vec![0; formula.var_count() as usize];
    for (at, conjunct) in conjuncts.iter().enumerate() {
        conjunct.each_var(|var| last_uses[var.index() as usize] = at);
    }
    let (mut parts, mut start, mut end) = (Vec::new(), 0, 0);
    for (at, conjunct) in conjuncts.iter().enumerate() {
        conjunct.each_var(|var| end = end.max(last_uses[var.index() as usize]));
        if end <= at {
            let linked = conjuncts[start..=at].iter().rev().map(|&it| it.clone());
            let part = linked.reduce(|rest, first| Term::of_kind(Kind::And, [first, rest]));
            parts.extend(part.map(|part| bindings.export_or_keep(&part, 0)));
            start = at + 1;
        }
    }
    parts
}
