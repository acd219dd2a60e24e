//! Finds plans for `+enabled` and `-enabled`, whose messages have gaps that a plan's head may write in its own way.

use super::context::Context;
use super::{adopt, failure, frameless, obstacles, options, scopes};
use crate::agent::effect::Transition;
use crate::agent::enactment::{Attendance, EnactmentId, FormId, Roles, SchemaRef};
use crate::agent::events;
use crate::agent::plans::Entry;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::waits::Waits;
use crate::compile::CodeRef;
use crate::protocol::adapter::Draft;
use crate::query::Fallible;
use crate::term::{Annotations, Prefix};

/// What came of an enactment's turn, or of a sweep.
pub(super) enum Turn {
    NoPlan,
    Adopted,
    /// The plan has also taken its one step.
    Finished,
}

/// Takes the turns that a sweep stands for, up to the first in which a plan may apply.
pub(super) fn sweep(state: &mut State, cx: &mut Context, roles: &Roles) -> Turn {
    let (next, has_more) = Waits::sweep(
        state,
        |state| &mut state.waits,
        |state, formulas| obstacles::again(state, cx, formulas),
    );
    if has_more {
        state.circumstance.resume_sweep();
    }
    let Some(form) = next else {
        return Turn::NoPlan;
    };
    let enactment = roles.enactment_of(&form);
    let turns = state.enactments_mut().turns_mut();
    // A turn that was queued after the sweep would have had this place.
    if turns.make_due(enactment.clone(), form).is_some() || state.circumstance.take_turn(&enactment)
    {
        return take_turn(state, cx, roles, enactment);
    }
    Turn::NoPlan
}

/// Starts a plan for the first of the enactment's due events that has an applicable one.
pub(super) fn take_turn(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    enactment: EnactmentId,
) -> Turn {
    if state.waits.has_sweeps() {
        events::make_swept_due(state, roles, &enactment);
    }
    while let Some(form) = state.enactments_mut().turns_mut().next_due(&enactment) {
        let Some(draft) = state.enactments_mut().form_if_enabled(roles, &form) else {
            continue;
        };
        let schema = form.schema;
        let event = || {
            Trigger::new(
                Prefix::Add,
                roles.as_enabled(schema, &draft),
                Annotations::own(),
            )
        };
        cx.effects
            .trace(|| Transition::Event(Prefix::Add, event().annotated()));
        match first_option(state, cx, roles, Prefix::Add, (schema, &draft)) {
            Ok(Some((plan, trigger))) if frameless::attempt(state, cx, roles, &plan, &trigger) => {
                let turn = state.enactments_mut().turns_mut().pass(enactment);
                events::queue_turn(&mut state.circumstance, turn);
                return Turn::Finished;
            }
            Ok(Some((plan, trigger))) => {
                let id = state.circumstance.start();
                state.enactments_mut().turns_mut().attend(
                    id,
                    Attendance {
                        form: Some(form),
                        turn: Some(enactment),
                    },
                );
                adopt::adopt(state, cx, plan, trigger, Some(id));
                return Turn::Adopted;
            }
            Ok(None) => keep_pending(state, cx, roles, form, &draft),
            Err(error) => {
                state.enactments_mut().note_failed(roles, form);
                failure::fail(state, cx, None, Some(event()), error);
            }
        }
    }
    Turn::NoPlan
}

/// Like `options::first_option`. Also gives the event as the plan sees it.
pub(super) fn first_option(
    state: &mut State,
    cx: &mut Context,
    roles: &Roles,
    prefix: Prefix,
    (schema, draft): (SchemaRef, &Draft),
) -> Fallible<Option<(CodeRef, Trigger)>> {
    cx.focus.set_intention(None);
    if state.circumstance.has_scopes() {
        let event = Trigger::new(prefix, roles.as_enabled(schema, draft), Annotations::own());
        let reacting = state.circumstance.reacting_to(&event);
        scopes::offer(state, cx, &event, &reacting);
    }
    let library = state.plans.hold(&cx.program().plans);
    for entry in library.candidates(prefix, &roles.terms(schema).enabled) {
        if let Some(trigger) = as_seen_by(state, cx, roles, entry, (schema, draft))
            && options::is_applicable(state, cx, &entry.code, &trigger)?
        {
            return Ok(Some((entry.code.clone(), trigger)));
        }
    }
    Ok(None)
}

/// The event with its gaps written as the plan's head has them.
fn as_seen_by(
    state: &State,
    cx: &Context,
    roles: &Roles,
    plan: &Entry,
    (schema, draft): (SchemaRef, &Draft),
) -> Option<Trigger> {
    let head = plan.trigger()?;
    let pattern = if head.literal.is_literal() {
        head.literal.args().first()?
    } else {
        head.literal
    };
    let local = state
        .enactments
        .as_ref()
        .filter(|_| head.prefix == Prefix::Add)
        .map(|all| &all.locals()[schema.protocol]);
    Some(Trigger::new(
        head.prefix,
        roles.fitted(schema, draft, pattern, local, cx.runtime.host.membership())?,
        Annotations::own(),
    ))
}

/// Keeps an event that no plan took, until something that the contexts of its plans read has changed.
fn keep_pending(state: &mut State, cx: &mut Context, roles: &Roles, form: FormId, draft: &Draft) {
    let mut contexts = Vec::new();
    for entry in state
        .library(cx.program())
        .candidates(Prefix::Add, &roles.terms(form.schema).enabled)
    {
        let (Some(plan), Some(trigger)) = (
            entry.term.as_plan(),
            as_seen_by(state, cx, roles, entry, (form.schema, draft)),
        ) else {
            continue;
        };
        cx.renew_bindings(trigger.vars + entry.term.var_count());
        if trigger.unifies_with(entry.trigger(), cx.bindings) {
            contexts.push(cx.bindings.export_or_keep(plan.context(), trigger.vars));
        }
        cx.bindings.take_fault();
    }
    let obstacle = obstacles::find(state, cx, contexts, &form.key);
    state.waits.keep_pending(form, obstacle);
}
