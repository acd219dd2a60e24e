//! The plans that an event could have had.

use crate::agent::{Agent, Trigger};
use crate::term::{Bindings, Plan, Term, names};

/// The plans with the name of an event, in order, each with its context as the event binds it;
/// `None` if its head does not match.
pub(crate) fn contexts_for<'a>(agent: &'a Agent, event: &Term) -> Vec<(&'a Term, Option<Term>)> {
    let Some(event) = event.as_trigger() else {
        return Vec::new();
    };
    let trigger = Trigger::own(event.prefix, event.literal.clone());
    let message_name = |literal: &Term| match literal.args_of(&names::ENABLED, 1) {
        Some([message]) if agent.program().roles().is_some() => message.name().cloned(),
        _ => None,
    };
    let is_named_alike = |plan: &Plan| {
        plan.trigger().as_trigger().is_some_and(|own| {
            let names = message_name(own.literal).zip(message_name(event.literal));
            let has_name =
                own.literal.name() == event.literal.name() && names.is_none_or(|(a, b)| a == b);
            own.prefix == event.prefix && (!own.literal.is_literal() || has_name)
        })
    };
    let bound_context = |plan: Plan| {
        let mut bindings = Bindings::default();
        bindings.allocate(trigger.vars + plan.term().var_count());
        let is_relevant = trigger.unifies_with(plan.trigger().as_trigger(), &bindings);
        is_relevant.then(|| bindings.export(plan.context(), trigger.vars))
    };
    let plans = agent
        .library()
        .entries()
        .iter()
        .filter_map(|entry| entry.term.as_plan());
    plans
        .filter(is_named_alike)
        .map(|plan| (plan.term(), bound_context(plan)))
        .collect()
}
