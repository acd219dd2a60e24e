//! Drops and ends goals from outside their plans.

use super::context::Context;
use super::goals::{depth_of, is_goal, take_unplanned};
use super::{clear, failure, lifecycle, suspension};
use crate::agent::circumstance::{Circumstance, Event};
use crate::agent::focus::Command;
use crate::agent::goal_states;
use crate::agent::intention::{Frame, Id, Status};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::StepKind;
use crate::query::Error;
use crate::term::{Bindings, Prefix, Term};

pub(super) fn carry_out(state: &mut State, cx: &mut Context, command: Command) {
    match command {
        Command::Drop(id)
        | Command::Done(id, _)
        | Command::SuspendSelf(id)
        | Command::Clear(id)
            if !state.circumstance.contains(id) => {}
        Command::Drop(id) => lifecycle::discard_whole(state, cx, id),
        Command::DropIntention(pattern) => drop_intentions(state, cx, &pattern),
        Command::DropEvent(pattern) => drop_events(state, cx, &pattern),
        Command::DropDesire(pattern) => {
            drop_events(state, cx, &pattern);
            drop_intentions(state, cx, &pattern);
        }
        Command::DropFuture(pattern) => {
            drop_future(state, cx, &pattern);
            drop_events(state, cx, &pattern);
        }
        Command::DropAll {
            intentions,
            events,
            spared,
        } => drop_all(state, cx, intentions, events, spared),
        Command::Succeed(pattern) => succeed_goals(state, cx, &pattern),
        Command::Fail(pattern) => fail_goals(state, cx, &pattern),
        Command::Done(id, pattern) => done(state, cx, id, pattern),
        Command::Suspend(pattern) => suspension::suspend_goals(state, cx, &pattern),
        Command::SuspendSelf(id) => suspension::suspend(state, cx, id),
        Command::Clear(id) => clear::clear_if_ended(state, cx, id),
        Command::Resume(pattern) => suspension::resume_goals(state, cx, &pattern),
    }
}

/// Calls `act` for each intention that pursues the goal, with the depth of its innermost match.
fn for_each_pursuit(
    state: &mut State,
    cx: &mut Context,
    pattern: &Term,
    act: impl Fn(&mut State, &mut Context, Id, usize),
) {
    for id in state.circumstance.pursuers(pattern) {
        if let Some(depth) = depth_of(&state.circumstance, id, pattern, cx.bindings) {
            act(state, cx, id, depth);
        }
    }
}

fn drop_intentions(state: &mut State, cx: &mut Context, pattern: &Term) {
    for_each_pursuit(state, cx, pattern, |state, cx, id, _| {
        lifecycle::discard_whole(state, cx, id)
    });
}

fn drop_events(state: &mut State, cx: &mut Context, pattern: &Term) {
    for event in take_unplanned(&mut state.circumstance, pattern, cx.bindings) {
        drop_event(state, cx, event);
    }
}

fn drop_event(state: &mut State, cx: &mut Context, event: Event) {
    if let Some(id) = event
        .intention
        .filter(|&id| state.circumstance.contains(id))
    {
        lifecycle::discard_whole(state, cx, id);
    }
}

fn succeed_goals(state: &mut State, cx: &mut Context, pattern: &Term) {
    for_each_pursuit(state, cx, pattern, clear::succeed_at);
    for event in take_unplanned(&mut state.circumstance, pattern, cx.bindings) {
        goal_states::announce(state, cx.program(), &event.trigger, goal_states::ACHIEVED);
        if let Some(id) = event
            .intention
            .filter(|&id| state.circumstance.contains(id))
        {
            clear::clear_intention(state, cx, id);
        }
    }
}

fn fail_goals(state: &mut State, cx: &mut Context, pattern: &Term) {
    let error = || {
        Box::new(Error {
            id: None,
            ..*Error::new("", "`.fail_goal` was called")
        })
    };
    for_each_pursuit(state, cx, pattern, |state, cx, id, depth| {
        failure::fail_at(state, cx, id, depth, error())
    });
    for event in take_unplanned(&mut state.circumstance, pattern, cx.bindings) {
        // The failure of one branch of a fork drops the others.
        if event
            .intention
            .is_none_or(|id| state.circumstance.contains(id))
        {
            failure::fail(state, cx, event.intention, Some(event.trigger), error());
        }
    }
}

fn drop_all(
    state: &mut State,
    cx: &mut Context,
    intentions: bool,
    events: bool,
    spared: Option<Id>,
) {
    let spared = spared
        .filter(|&id| state.circumstance.contains(id))
        .map(|id| state.circumstance.root_of(id));
    if intentions {
        state.waits.cancel_posts();
    }
    if events {
        drop_external_events(state, cx);
    }
    let ids = match intentions {
        true => state.circumstance.ids(),
        false => state.circumstance.ids_in_events(),
    };
    for id in ids {
        let circumstance = &state.circumstance;
        if circumstance.contains(id)
            && (intentions || circumstance[id].status == Status::InEvent)
            && Some(circumstance.root_of(id)) != spared
        {
            lifecycle::discard_whole(state, cx, id);
        }
    }
}

/// Those that are queued, suspended, put back, or due in an enactment.
fn drop_external_events(state: &mut State, cx: &mut Context) {
    if let Some(enactments) = &mut state.enactments {
        enactments.turns_mut().drop_due();
        state.circumstance.drop_turns();
        state.waits.drop_all_pending();
    }
    state.circumstance.take_requeued();
    let queued = state
        .circumstance
        .take_events(|event| event.intention.is_none());
    let suspended = state.circumstance.take_suspended_goals(|_| true);
    for event in queued
        .into_iter()
        .chain(suspended.into_iter().map(|goal| Event::new(goal, None)))
    {
        drop_event(state, cx, event);
    }
}

/// Drops the intentions that have a step with the goal ahead of them.
fn drop_future(state: &mut State, cx: &mut Context, pattern: &Term) {
    let code = &cx.program().code;
    for id in state.circumstance.ids() {
        let has_ahead = |frame: &Frame| {
            let own = Bindings::over(frame.slots.clone());
            code.get(&frame.plan).steps[frame.next as usize..]
                .iter()
                .any(|step| match &step.kind {
                    StepKind::Achieve(goal) | StepKind::Spawn(goal) => is_goal(
                        pattern,
                        &Trigger::own(Prefix::Goal, own.export(goal, frame.base)),
                        cx.bindings,
                    ),
                    _ => false,
                })
        };
        if state.circumstance.contains(id) && state.circumstance[id].frames.iter().any(has_ahead) {
            lifecycle::discard_whole(state, cx, id);
        }
    }
}

fn done(state: &mut State, cx: &mut Context, id: Id, pattern: Option<Term>) {
    let circumstance = &state.circumstance;
    let root = circumstance.root_of(id);
    let mut lineage = circumstance.lineage(id);
    let own = match &pattern {
        Some(pattern) => {
            lineage.find_map(|id| Some((id, depth_of(circumstance, id, pattern, cx.bindings)?)))
        }
        None => lineage.find_map(|id| {
            Some((
                id,
                circumstance[id].frames.iter().rposition(Frame::is_plan)?,
            ))
        }),
    };
    drop(lineage);
    match (owner_of(circumstance, root), own) {
        (Some((owner, goal)), _) if pattern.is_none() || own.is_none() => {
            let depth = match &pattern {
                Some(pattern) => depth_of(circumstance, owner, pattern, cx.bindings),
                None => circumstance[owner]
                    .frames
                    .iter()
                    .position(|it| it.pursued().to_term() == *goal),
            };
            if pattern.is_none() || depth.is_some() {
                lifecycle::discard(state, cx, root);
            }
            if let Some(depth) = depth.filter(|_| state.circumstance.contains(owner)) {
                clear::end_at(state, cx, owner, depth);
            }
        }
        (_, Some((id, depth))) => clear::succeed_at(state, cx, id, depth),
        (_, None) => {}
    }
}

/// If a sub-plan reacts to an event in this intention: the one that it does so for, and the goal that `.done` ends.
fn owner_of(circumstance: &Circumstance, id: Id) -> Option<(Id, &Term)> {
    circumstance.owners_of(id).into_iter().find_map(|owner| {
        let mut reactions = circumstance[owner].frames.iter().flat_map(Frame::reactions);
        let reaction = reactions.find(|it| it.id == id && owner != id)?;
        Some((owner, &reaction.goal))
    })
}
