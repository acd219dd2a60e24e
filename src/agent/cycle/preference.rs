//! SelAppl for an agent with a rule `select__option(Event, Intention, Plan, Variables)`.
//!
//! Each solution of each plan's context is an option. The rule is asked about all, and the first that it accepts is taken.

use super::context::Context;
use super::scopes::Chosen;
use super::{options, scopes};
use crate::agent::actions::{variables_of, with_url};
use crate::agent::circumstance::Event;
use crate::agent::scope::Scope;
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::compile::CodeRef;
use crate::footprint::{self, Sight};
use crate::query::{Error, Fallible, Query};
use crate::term::{Prefix, Slots, Term, names};

/// A plan, how many scopes it is written in, and its variables.
type Candidate = (CodeRef, usize, Slots);

/// On success the bindings are those of the plan's new frame.
pub(super) fn preferred_option(
    state: &mut State,
    cx: &mut Context,
    event: &Event,
    scopes: &[Scope],
) -> Fallible<Option<Chosen>> {
    let trigger = &event.trigger;
    let is_goal =
        matches!(trigger.prefix, Prefix::Goal | Prefix::TestGoal) && !trigger.is_message();
    let Some(options) = all_options(state, cx, trigger, scopes)? else {
        // Jason calls a plan relevant by its name and arity, but here only if its head unifies.
        if is_goal && (state.library(cx.program())).is_relevant(trigger.prefix, &trigger.literal) {
            let why = format!("the head of no plan matches `{}`", trigger.brief());
            return Err(Error::new("no_relevant", why));
        }
        return Ok(None);
    };
    footprint::note_sight(Sight::Numbers);
    let circumstance = &state.circumstance;
    let number = event.intention.map_or(-1.0, |id| {
        circumstance[circumstance.root_of(id)].number as f64
    });
    let (has_options, mut preferred) = (!options.is_empty(), None);
    for (plan, count, slots) in options {
        cx.renew_bindings(0);
        cx.bindings.slots = slots.clone();
        let code = cx.program().code.get(&plan);
        let variables = variables_of(code, cx.bindings, trigger.vars);
        let args = [
            trigger.to_term(),
            Term::num(number),
            cx.bindings.resolve(&with_url(&code.term), trigger.vars),
            cx.bindings.resolve(&variables, trigger.vars),
        ];
        let question = cx.checked(Term::structure(&names::SELECT_OPTION, args))?;
        if cx.holds(state, &question)? && preferred.is_none() {
            preferred = Some((plan, count, slots));
        }
    }
    match preferred {
        Some((plan, count, slots)) => {
            cx.renew_bindings(0);
            cx.bindings.slots = slots;
            Ok(Some((plan, scopes[..count].to_vec())))
        }
        None if has_options && is_goal => {
            let why = format!("`select__option` accepts no plan for `{}`", trigger.brief());
            Err(Error::new("no_option", why))
        }
        None => Ok(None),
    }
}

/// `None` if the head of no plan unifies with the trigger.
fn all_options(
    state: &mut State,
    cx: &mut Context,
    trigger: &Trigger,
    scopes: &[Scope],
) -> Fallible<Option<Vec<Candidate>>> {
    let (program, most) = (cx.program(), cx.runtime.limits.term_size);
    let library = state.plans.hold(&program.plans);
    let outermost = library.candidates(trigger.prefix, &trigger.literal);
    let (mut options, mut size) = (None, 0);
    for (plan, count) in scopes::subplans(scopes).chain(outermost.map(|it| (it.code.clone(), 0))) {
        let code = program.code.hold(&plan);
        let is_relevant = match scopes[..count].last() {
            Some(scope) => scopes::is_relevant(cx, &plan, scope, trigger),
            None => options::is_relevant(cx, &code, trigger) & cx.bindings.take_fault().is_none(),
        };
        if !is_relevant {
            continue;
        }
        let options: &mut Vec<Candidate> = options.get_or_insert_default();
        let (mark, base) = (cx.bindings.mark(), trigger.vars);
        let mut solutions = Vec::new();
        cx.solve_all(
            state,
            Query {
                code: &code,
                start: 0,
                base,
            },
            |bindings| {
                solutions.push(bindings.solution(mark));
                size += u64::from(mark.slots) + 1;
                size <= most.into()
            },
        )?;
        if size > most.into() {
            return Err(Error::limit(
                "an event has too many options",
                "term_size",
                most,
            ));
        }
        for solution in solutions {
            cx.bindings.restore(&solution);
            options.push((plan.clone(), count, cx.bindings.slots.clone()));
            cx.bindings.undo(mark);
        }
    }
    Ok(options)
}
