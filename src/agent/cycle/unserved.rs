//! What becomes of an event that no plan takes.

use super::context::Context;
use super::{failure, kqml, lifecycle};
use crate::agent::circumstance::Event;
use crate::agent::enactment::{Roles, is_protocol_verb};
use crate::agent::plans::PlanLibrary;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::query::Error;
use crate::syntax::nearest;
use crate::term::{self, Prefix, Span, Sym, Term};

/// False if the event came to nothing.
#[inline(never)]
pub(super) fn without_plan(state: &mut State, cx: &mut Context, event: Event) -> bool {
    match (event.trigger.prefix, event.intention) {
        (Prefix::Goal, None) if event.trigger.is_message() => {
            kqml::obey_unclaimed(state, cx, event.trigger.literal.args())
        }
        (Prefix::Goal | Prefix::TestGoal, intention) => {
            let (plans, goal) = (state.library(cx.program()), &event.trigger);
            let scopes = intention.map_or(&[][..], |id| state.circumstance.scopes_of(id));
            let is_relevant = plans.is_relevant(goal.prefix, &goal.literal)
                || scopes
                    .iter()
                    .any(|it| it.has_relevant(goal.prefix, &goal.literal));
            let mut error = no_plan_error(plans, goal, is_relevant);
            error.hint = cx
                .program()
                .roles()
                .and_then(|roles| arity_hint(roles, &event.trigger.literal))
                .or(error.hint);
            failure::fail(state, cx, intention, Some(event.trigger), error);
        }
        (Prefix::GoalFailure | Prefix::TestFailure, _) => failure::give_up(state, cx, event),
        (_, Some(id)) => {
            if let Some(frame) = state.circumstance.top_mut(id) {
                frame.awaiting.clear();
            }
            lifecycle::make_ready(state, id)
        }
        (_, None) => {
            if state.settings.options.requeues {
                state.circumstance.requeue(event.trigger);
            }
            return false;
        }
    }
    true
}

#[cold]
fn no_plan_error(plans: &PlanLibrary, goal: &Trigger, is_relevant: bool) -> Box<Error> {
    let (literal, written) = (&goal.literal, goal.brief());
    if goal.prefix == Prefix::TestGoal {
        return Error::new(
            if is_relevant {
                "no_applicable"
            } else {
                "test_goal_failed"
            },
            format!(
                "no belief matches `{}`, and no plan for it applies",
                literal.brief()
            ),
        );
    }
    if !is_relevant {
        let error = Error::new("no_relevant", format!("there is no plan for `{written}`"));
        return Box::new(Error {
            hint: nearest_plan(plans, literal),
            ..*error
        });
    }
    Error::new("no_applicable", format!("no plan for `{written}` applies"))
}

fn triggers(
    plans: &PlanLibrary,
) -> impl Iterator<Item = (term::Trigger<'_>, Option<&Span>)> + Clone {
    plans
        .entries()
        .iter()
        .filter_map(|entry| Some((entry.trigger()?, entry.term.span())))
}

fn nearest_plan(plans: &PlanLibrary, goal: &Term) -> Option<String> {
    let goals = triggers(plans).filter(|(own, _)| own.prefix == Prefix::Goal);
    let written = goal.name().map(Sym::as_str);
    let name = nearest(
        written.unwrap_or(""),
        goals
            .clone()
            .filter_map(|(own, _)| own.literal.name())
            .map(Sym::as_str),
    );
    let (own, span) = goals
        .chain(triggers(plans))
        .find(|(own, _)| own.literal.name().map(Sym::as_str) == name.or(written))?;
    let span = span.map_or(String::new(), |span| format!(" at {span}"));
    Some(format!(
        "the nearest plan is `{}{}`{span}",
        own.prefix.text(),
        own.literal.brief()
    ))
}

/// For a goal such as `!attempt(offer(1))`, which names a message but has the wrong number of arguments.
fn arity_hint(roles: &Roles, goal: &Term) -> Option<String> {
    goal.name().filter(|verb| is_protocol_verb(verb))?;
    let written = goal.args().first()?.one_or_many().next()?.name()?.as_str();
    let schemas = || roles.all().map(|schema| roles.schema(schema));
    let name = nearest(written, schemas().map(|schema| schema.name.atom.as_str()))?;
    let schema = schemas().find(|schema| schema.name.atom == name)?;
    let slots: Vec<_> = schema
        .slots
        .iter()
        .map(|slot| slot.name.atom.as_str())
        .collect();
    Some(format!(
        "the protocol's message is `{name}({})`",
        slots.join(", ")
    ))
}
