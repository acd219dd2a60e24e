//! Raises `^!goal[state(State)[reason(Why)]]`, for the plans that follow what becomes of a goal.

use super::circumstance::Circumstance;
use super::intention::{Id, Intention};
use super::plans::PlanLibrary;
use super::program::Program;
use super::state::State;
use super::trigger::Trigger;
use super::waits::{Until, Wait};
use crate::term::{Annotations, Bindings, Prefix, Sym, Term, names};

/// Some states, and why the goal is in them if there is a reason to give.
pub(super) type News<'a> = (&'a [&'a str], Option<Term>);

pub(super) const ACHIEVED: News = (&["achieved", "finished"], None);
pub(super) const EXECUTING: News = (&["executing"], None);
pub(super) const FINISHED: News = (&["finished"], None);

pub(super) fn because<'a>(states: &'a [&'a str], reason: &str) -> News<'a> {
    (states, Some(Term::atom(reason)))
}

/// Free-standing. `None` for a fork, which is no reason that a program sees.
pub(super) fn wait_reason(intention: &Intention, wait: &Wait) -> Option<Term> {
    let awaited = match &wait.until {
        Until::Request { .. } => return Some(Term::atom("act")),
        Until::Answer(_) => return Some(Term::atom("waiting_ask")),
        Until::GoalCondition => return Some(Term::atom("wait_goal_condition")),
        Until::Branches { .. } => return None,
        Until::Time => Term::structure(
            &Sym::new("time"),
            wait.timeout.map(|millis| Term::num(millis.trunc())),
        ),
        Until::Event(what) | Until::Condition(what) => {
            let what = what.as_trigger().map_or(what, |event| event.literal);
            Bindings::over(intention.frames.last()?.slots.clone()).export_or_keep(what, 0)
        }
    };
    let number = Term::num(intention.number as f64);
    Some(Term::structure(&Sym::new("wait"), [number]).with_more_annots([awaited]))
}

/// Whether any plan is for the state of a goal.
#[inline]
pub(super) fn are_followed(state: &State, program: &Program) -> bool {
    state.library(program).features().state_plans
}

/// The prefix of a goal's states, if some plan could take them. A failure plan stands in for its goal.
pub(super) fn prefix_for(goal: &Trigger, plans: &PlanLibrary) -> Option<Prefix> {
    let prefix = match goal.prefix {
        Prefix::Goal | Prefix::GoalFailure => Prefix::GoalState,
        Prefix::TestGoal | Prefix::TestFailure => Prefix::TestState,
        _ => return None,
    };
    plans.is_relevant(prefix, &goal.literal).then_some(prefix)
}

#[inline(always)]
pub(super) fn announce(state: &mut State, program: &Program, goal: &Trigger, news: News) {
    if are_followed(state, program) {
        push(state, program, goal, news);
    }
}

#[cold]
fn push(state: &mut State, program: &Program, goal: &Trigger, (states, reason): News) {
    let Some(prefix) = prefix_for(goal, state.library(program)) else {
        return;
    };
    // The reason has variables of its own, which follow the goal's.
    let mut shifted = Bindings::default();
    shifted.allocate(goal.vars);
    let reason = reason.map_or(Term::string(""), |reason| shifted.import(&reason));
    let reason = Term::structure(&Sym::new("reason"), [reason]);
    for name in states {
        let annot = Term::structure(&names::STATE, [Term::atom(name)]);
        let annot = Annotations::new([annot.with_more_annots([reason.clone()])]);
        let event = Trigger::new(prefix, goal.literal.clone(), goal.annots.union(&annot));
        state.circumstance.push_state(event);
    }
}

/// For an event that is being raised.
#[inline]
pub(super) fn announce_pending(state: &mut State, program: &Program, event: &Trigger) {
    if are_followed(state, program) && is_adopted(event) {
        // Jason says this of a test goal too as if it were one to achieve.
        let goal = Trigger {
            prefix: Prefix::Goal,
            ..event.clone()
        };
        push(state, program, &goal, (&["pending"], None));
    }
}

fn is_adopted(trigger: &Trigger) -> bool {
    matches!(trigger.prefix, Prefix::Goal | Prefix::TestGoal)
}

/// The triggers of an intention's plans, innermost first, and then those of the intention that it is a branch of.
pub(super) fn stack(circumstance: &Circumstance, id: Id) -> impl Iterator<Item = &Trigger> {
    let frames = (circumstance.lineage(id)).flat_map(|id| circumstance[id].frames.iter().rev());
    frames.filter(|it| it.is_plan()).map(|it| it.pursued())
}

/// For the goal of an intention's innermost plan.
#[inline]
pub(super) fn announce_top(state: &mut State, program: &Program, id: Id, news: News) {
    if are_followed(state, program) {
        let top = stack(&state.circumstance, id).next().cloned();
        if let Some(goal) = top.filter(is_adopted) {
            push(state, program, &goal, news);
        }
    }
}

/// For each goal on an intention's own stack, innermost first.
pub(super) fn announce_all(state: &mut State, program: &Program, id: Id, news: News) {
    if are_followed(state, program) {
        let goals = state.circumstance[id].goals().map(|(_, goal)| goal);
        let goals: Vec<Trigger> = goals.filter(|goal| is_adopted(goal)).cloned().collect();
        for goal in goals {
            push(state, program, &goal, news.clone());
        }
    }
}

/// `goals` are the one that has failed, and then its callers. They end too unless some plan is for the failure.
pub(super) fn announce_failure(
    state: &mut State,
    program: &Program,
    goals: &[Trigger],
    error: Option<&str>,
    is_handled: bool,
) {
    let Some((failed, callers)) = goals.split_first() else {
        return;
    };
    let reason = match error {
        None => "drop_by_fail_goal",
        Some("no_relevant") => "no_relevant_plan",
        Some("no_applicable") => "no_applicable_plan",
        Some("wrong_arguments" | "internal_action") => "ia_failed",
        Some(id) => id,
    };
    let reason = (!reason.starts_with("body_var")).then(|| Term::atom(reason));
    push(state, program, failed, (&["failed"], reason));
    if is_handled {
        let news = because(&["executing"], "has_failure_plan");
        return push(state, program, failed, news);
    }
    push(state, program, failed, FINISHED);
    for caller in callers {
        push(state, program, caller, (&["failed", "finished"], None));
    }
}
