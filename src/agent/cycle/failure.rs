//! Takes a failure to the nearest goal that has a plan for it, or reports it.

use super::context::Context;
use super::{frames, inapplicable, lifecycle, report};
use crate::agent::actions::describe_frames;
use crate::agent::circumstance::{Event, Failure};
use crate::agent::intention::{Failed, Frame, Id, append};
use crate::agent::scope::{Scope, Scopes};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::{events, goal_states};
use crate::query::Error;
use crate::term::{Annotations, Bindings, Prefix, Term, names};

/// `unserved` is a goal that got no plan; otherwise the intention's last step failed.
/// The intention must be in no queue.
#[cold]
pub(super) fn fail(
    state: &mut State,
    cx: &mut Context,
    mut intention: Option<Id>,
    unserved: Option<Trigger>,
    error: Box<Error>,
) {
    cx.bindings.take_fault();
    cx.focus.set_intention(intention);
    let (details, mut failure) =
        report::describe(state, &cx.runtime, intention, unserved.as_ref(), &error);
    let scopes = intention.map_or(Vec::new(), |id| state.circumstance.scopes_of(id).to_vec());
    let scope = handling_scope(state, intention, unserved.as_ref(), &scopes);
    let is_handled = |state: &State, cx: &Context, goal: &Trigger| match scope {
        Some(scope) => is_handled_in(scope, goal),
        None => has_handler(state, cx, goal),
    };
    // Only a failure that will be reported is worth the work.
    if let Some(goal) = unserved
        .as_ref()
        .filter(|_| error.id == Some("no_applicable"))
    {
        let lineage = intention
            .into_iter()
            .flat_map(|id| state.circumstance.lineage(id));
        let stack = lineage.flat_map(|id| state.circumstance[id].frames.iter().rev());
        if ![goal]
            .into_iter()
            .chain(stack.map(|frame| &frame.trigger))
            .any(|goal| is_handled(state, cx, goal))
        {
            inapplicable::explain(state, cx, goal, &scopes, &mut failure.report);
        }
    }
    let again = requeued_event(state, intention);
    if goal_states::are_followed(state, cx.program()) {
        let stack = intention.into_iter();
        let stack = stack.flat_map(|id| goal_states::stack(&state.circumstance, id));
        let goals: Vec<Trigger> = unserved.iter().chain(stack).cloned().collect();
        let is_handled = goals.iter().any(|goal| is_handled(state, cx, goal));
        goal_states::announce_failure(state, cx.program(), &goals, error.id, is_handled);
    }
    if let Some(goal) = unserved.filter(|goal| is_handled(state, cx, goal)) {
        return raise_failure(state, cx, goal, intention, &details, failure);
    }
    while let Some(id) = intention {
        cx.focus.set_intention(Some(id));
        if let Some(depth) = state.circumstance[id]
            .frames
            .iter()
            .rposition(|frame| is_handled(state, cx, &frame.trigger))
        {
            let failed = failed_plans(state, cx, id, depth, scopes.clone());
            frames::unwind(state, cx, id, depth + 1);
            state.circumstance.leave_finished_atomic(id);
            let Some(frame) = frames::pop(state, cx, id) else {
                return;
            };
            state.circumstance.note_failure(id, failed);
            let goal = frame
                .extra
                .and_then(|extra| extra.bound_trigger)
                .unwrap_or(frame.trigger);
            return raise_failure(state, cx, goal, Some(id), &details, failure);
        }
        lifecycle::fail_client(state, cx, id, &details);
        let is_asked = state.circumstance[id].asker.is_some();
        intention = state.circumstance[id].parent;
        note_unattended(state, cx, id);
        frames::unwind(state, cx, id, 0);
        lifecycle::end(state, cx, id);
        match intention {
            Some(parent) => {
                if state.waits.branch_failed(parent, id) {
                    return cx.effects.report(failure);
                }
                lifecycle::detach(state, cx, parent);
            }
            // The asker hears `false`, which is an answer like any other.
            None if is_asked && !error.is_limit() => return,
            None => {}
        }
    }
    match again {
        Some(event) if !error.is_limit() => events::post(state, cx.program(), event),
        _ => cx.effects.report(failure),
    }
}

/// With `events=requeue`, a change of belief whose own plan fails comes again.
fn requeued_event(state: &State, intention: Option<Id>) -> Option<Trigger> {
    let id = intention.filter(|_| state.settings.options.requeues)?;
    let event = state.circumstance[id].frames.last()?.pursued();
    matches!(event.prefix, Prefix::Add | Prefix::Delete)
        .then(|| Trigger::new(event.prefix, event.literal.clone(), event.annots.clone()))
}

/// The innermost scope with a failure plan for any goal of the stack. It comes before the library.
fn handling_scope<'s>(
    state: &State,
    intention: Option<Id>,
    unserved: Option<&Trigger>,
    scopes: &'s [Scope],
) -> Option<&'s Scope> {
    let circumstance = &state.circumstance;
    scopes.iter().rfind(|scope| {
        let lineage = intention
            .into_iter()
            .flat_map(|id| circumstance.lineage(id));
        let goals = lineage
            .flat_map(|id| &circumstance[id].frames)
            .map(|frame| &frame.trigger);
        goals.chain(unserved).any(|goal| is_handled_in(scope, goal))
    })
}

/// What is kept of the frames from this depth up.
fn failed_plans(state: &State, cx: &Context, id: Id, depth: usize, scopes: Scopes) -> Failed {
    let (program, intention) = (cx.program(), &state.circumstance[id]);
    let mut goals = im::Vector::new();
    for at in (depth..=intention.frames.len()).rev() {
        let own = intention.frames.get(at).map(Frame::pursued);
        goals.extend(own.filter(|goal| goal.prefix == Prefix::Goal).cloned());
        if let Some(earlier) = intention.failure_at(at) {
            append(&mut goals, &earlier.goals);
        }
    }
    Failed {
        depth,
        goals,
        described: match state.observes_goals(program) {
            true => describe_frames(intention, depth, &program.code, None),
            false => im::Vector::new(),
        },
        scopes,
    }
}

/// Fails the goal at this depth, whatever it was doing.
pub(super) fn fail_at(
    state: &mut State,
    cx: &mut Context,
    id: Id,
    depth: usize,
    error: Box<Error>,
) {
    frames::drop_reactions(state, cx, id, depth);
    lifecycle::detach(state, cx, id);
    state.circumstance.set_suspended(id, false);
    frames::unwind(state, cx, id, depth + 1);
    fail(state, cx, Some(id), None, error);
}

/// No plan for a failure applies: the intention is lost, and outer goals are not asked.
pub(super) fn give_up(state: &mut State, cx: &mut Context, event: Event) {
    let mut failure = report::unhandled(cx.runtime.name, &event.trigger, event.failure);
    inapplicable::explain(state, cx, &event.trigger, &[], &mut failure.report);
    cx.effects.report(failure);
    if let Some(id) = event.intention {
        let root = state.circumstance.root_of(id);
        lifecycle::fail_client(state, cx, root, &event.trigger.annots);
        note_unattended(state, cx, root);
        lifecycle::abandon(state, cx, root);
    }
}

/// If a `+enabled` event started the intention, nothing will attend to its message now.
fn note_unattended(state: &mut State, cx: &Context, id: Id) {
    let attendance = state
        .enactments
        .as_ref()
        .and_then(|enactments| enactments.turns().attendance(id));
    let form = attendance.and_then(|attendance| attendance.form.clone());
    if let Some((roles, form)) = cx.program().roles().zip(form) {
        state.enactments_mut().note_failed(roles, form);
    }
}

/// Whether some plan of the library is relevant to the failure of this goal.
pub(super) fn has_handler(state: &State, cx: &Context, goal: &Trigger) -> bool {
    let plans = state.library(cx.program());
    let prefix = goal
        .failure_prefix()
        .filter(|_| plans.features().failure_plans);
    prefix.is_some_and(|prefix| plans.is_relevant(prefix, &goal.literal))
}

pub(super) fn is_handled_in(scope: &Scope, goal: &Trigger) -> bool {
    goal.failure_prefix()
        .is_some_and(|prefix| scope.has_relevant(prefix, &goal.literal))
}

/// Raises `-!goal`, with the details as annotations.
fn raise_failure(
    state: &mut State,
    cx: &Context,
    mut goal: Trigger,
    intention: Option<Id>,
    details: &Annotations,
    failure: Box<Failure>,
) {
    goal.prefix = goal.failure_prefix().unwrap_or(goal.prefix);
    // The failed step has variables of its own, which follow the goal's.
    let mut shifted = Bindings::default();
    shifted.allocate(goal.vars);
    let details = Annotations::new(shifted.import(&details.to_list()).items().cloned());
    let is_detail = |annot: &Term| {
        [
            &names::ERROR,
            &names::ERROR_MSG,
            &names::CODE,
            &names::CODE_LINE,
            &names::CODE_SRC,
        ]
        .iter()
        .any(|name| annot.args_of(name, 1).is_some())
    };
    goal.annots = Annotations::new(
        goal.annots
            .to_vec()
            .into_iter()
            .filter(|annot| !is_detail(annot)),
    )
    .union(&details);
    goal.vars = shifted.slots.len();
    events::raise(
        state,
        cx.program(),
        Event {
            trigger: goal,
            intention,
            failure: Some(failure),
        },
    );
}
