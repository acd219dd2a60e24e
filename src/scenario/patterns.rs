//! Takes apart the terms that commands are given, and matches them against those of agents.

use std::collections::BTreeMap;

use crate::term::{Bindings, Plan, Step, Term, VarName};

/// The arguments, if this is a literal of that name with two.
pub(super) fn pair_of<'t>(term: &'t Term, name: &str) -> Option<(&'t Term, &'t Term)> {
    match term.args() {
        [first, second] if term.is_literal() && term.name()?.as_str() == name => {
            Some((first, second))
        }
        _ => None,
    }
}

/// The named variables of a term, as a list.
pub(crate) fn variables(term: &Term) -> Term {
    let mut named = BTreeMap::new();
    term.each_var(|var| {
        named.extend((var.name() != VarName::ANONYMOUS).then_some((var.index(), Term::Var(var))))
    });
    Term::list(named.into_values())
}

/// Whether two free-standing terms unify. A pattern that is a bare name stands for any arguments.
pub(super) fn fits(pattern: &Term, term: &Term) -> bool {
    let mut bindings = Bindings::default();
    bindings.allocate(pattern.var_count());
    pattern
        .as_atom()
        .is_some_and(|name| term.name() == Some(name))
        || bindings.matches(pattern, 0, term)
}

/// Whether a plan's trigger is of this kind and could take such an event.
pub(super) fn is_plan_for(trigger: &Term, plan: Plan) -> bool {
    match (trigger.as_trigger(), plan.trigger().as_trigger()) {
        (Some(wanted), Some(own)) => {
            wanted.prefix == own.prefix
                && fits(
                    &wanted.literal.without_annots(),
                    &own.literal.without_annots(),
                )
        }
        _ => false,
    }
}

/// The steps of a body, in order.
pub(super) fn steps(mut body: &Term) -> impl Iterator<Item = &Term> {
    std::iter::from_fn(move || {
        let Step::Sequence { first, rest } = body.as_step() else {
            return None;
        };
        body = rest;
        Some(first)
    })
}
