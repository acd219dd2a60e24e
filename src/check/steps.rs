//! A step that is not what it looks like: an action that nothing performs, or a step that a period has cut off from its plan.

use super::beliefs::{lacks_dot, misspelt_outside, with_dot};
use super::code::{Plan, Unit, signature};
use super::evidence::{Evidence, reads, supplies};
use super::flow::{Channel, Sight, Usage};
use super::{Finding, Lint};
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Clause, Item, tokens};
use crate::term::{Prefix, Span, Term};

/// An environment is unlikely to have actions of these names.
const SELDOM_ACTIONS: [&str; 5] = ["print", "send", "broadcast", "my_name", "findall"];

pub(super) fn action(evidence: &Evidence, sight: &Sight) -> Option<Finding> {
    let (unit, key) = (sight.unit, sight.key());
    if sight.usage != Usage::Action || evidence.system.outside.knows(key.name) {
        return None;
    }
    let (span, what, is_sure) = (sight.span(), signature(sight.term), evidence.is_closed());
    let warning = Diagnostic::warning(format!("no environment performs the action `{what}`")).at(
        &span,
        "with no mark before it, this is an action on the environment",
    );
    let marked = |warning: Diagnostic, mark: &str, purpose: &str| {
        (warning.hint(format!("{purpose}, write `{mark}{}`", span.text())))
            .replacing(&span, format!("{mark}{}", span.text()))
    };
    let namesakes = || evidence.named(key.name).filter(|it| it.key() == key);
    // A goal and the action that achieves it often share a name.
    let is_plan = |it: &&Sight| it.unit == unit && it.usage == Usage::Trigger(Prefix::Goal);
    let is_started = namesakes().any(|it| supplies(it, unit, &[Channel::Goal]));
    let warning = if let Some(action) =
        lacks_dot(key).filter(|_| is_sure || SELDOM_ACTIONS.contains(&key.name))
    {
        with_dot(warning, action)
    } else if let Some(plan) = namesakes()
        .find(is_plan)
        .filter(|plan| is_sure || !is_started && !std::ptr::eq(plan.clause, sight.clause))
    {
        marked(
            warning.at(&plan.span(), "there is a plan for such a goal"),
            "!",
            "to start the goal",
        )
    } else if let Some(known) = misspelt_outside(evidence, key.name) {
        (warning.hint(format!("the environment has `{known}`; did you mean that?")))
            .respelling(key.name, known)
    } else if !is_sure {
        return None;
    } else if namesakes().any(|it| supplies(it, unit, &[Channel::Belief, Channel::Rule]))
        && sight.values.iter().any(|it| !it.is_bound())
    {
        marked(warning, "?", "to ask the beliefs")
    } else if namesakes().any(|it| reads(it, unit, Channel::Belief)) {
        marked(warning, "+", "to add the belief")
    } else {
        warning
            .hint("a goal starts with `!`, a new belief with `+`, and a built-in action with a dot")
    };
    Some(Lint::NoEnvironment.found(warning))
}

/// A goal, a belief or an empty plan that is indented like a step of the plan above it.
pub(super) fn stray(unit: &Unit, findings: &mut Vec<Finding>) {
    for pair in unit.items.windows(2) {
        let (Item::Plan(before), Some(next)) = (&pair[0], pair[1].clause()) else {
            continue;
        };
        let is_bare = |plan: Plan| {
            matches!(plan.prefix, Prefix::Add | Prefix::Delete)
                && plan.span().range().end + 1 == next.span.range().end
        };
        let could_be_step = match &pair[1] {
            Item::Plan(_) => Plan::of(&next.term, next).is_some_and(is_bare),
            Item::Rule(_) => false,
            _ => !next.term.is_internal_action(),
        };
        if let Some(period) = could_be_step
            .then(|| period_between(before, next))
            .flatten()
        {
            let warning = Diagnostic::warning(
                "this looks like a step of the plan above, but a period has ended that plan",
            )
            .at(&next.span, "this stands by itself")
            .at(&period, "write `;` here")
            .hint("if it is meant to stand by itself, start it at the margin");
            findings.push(Lint::StrayStep.found(warning.replacing(&period, ";")));
        }
    }
}

fn period_between(plan: &Clause, next: &Clause) -> Option<Span> {
    let (source, end) = (&plan.span.source, plan.span.range().end);
    let has_steps = *Plan::of(&plan.term, plan)?.body() != Term::boolean(true);
    let period = source.span(end.checked_sub(1)?..end);
    let is_below = next.span.source.name == source.name && next.span.line() == period.line() + 1;
    let start = tokens(&source.text, end..next.span.range().end.max(end))
        .next()?
        .start;
    let indent = |at: usize| at - source.text[..at].rfind('\n').map_or(0, |it| it + 1);
    (has_steps
        && is_below
        && period.text() == "."
        && indent(start) > indent(plan.span.range().start) + 1)
        .then_some(period)
}
