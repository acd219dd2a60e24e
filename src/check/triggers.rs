//! A plan for a goal that nothing starts, and a goal whose values no plan takes.

use super::code::signature;
use super::evidence::{Evidence, reads, supplies};
use super::flow::{Channel, Found, Sight, Usage};
use super::{Finding, Lint};
use crate::syntax::Diagnostic;
use crate::term::Prefix;

/// A library has plans that one program does not need, and the REPL can start any goal. So there must be a sign of a slip.
pub(super) fn check<'u>(evidence: &Evidence<'u>, sight: &Sight<'u>) -> Option<Finding> {
    let (system, unit, key) = (&evidence.system, sight.unit, sight.key());
    let is_for_goal = sight.usage == Usage::NamedGoal || sight.usage.reads() == [Channel::Goal];
    if !is_for_goal
        || !matches!(
            system.find(unit, &[Channel::Goal], sight.term),
            Found::Nothing
        )
    {
        return None;
    }
    let has_plan = |other: &Sight| {
        (evidence.named(other.key().name)).any(|it| {
            it.unit == unit && it.key() == other.key() && it.usage == Usage::Trigger(Prefix::Goal)
        })
    };
    let is_handler = sight.usage != Usage::Trigger(Prefix::Goal);
    // These are reported where the goal was meant to start.
    let is_mistaken =
        |it: &Sight| it.key() == key && (it.usage == Usage::Action || it.usage.gives().is_some());
    if is_handler && has_plan(sight) || evidence.named(key.name).any(is_mistaken) {
        return None;
    }
    let label = match sight.usage {
        Usage::NamedGoal => "there is never such a goal",
        _ => "this plan never runs",
    };
    let warning = Diagnostic::warning(format!(
        "nothing gives {} the goal `{}`",
        evidence.who(unit),
        signature(sight.term)
    ))
    .at(&sight.span(), label);
    let is_started = |other: &Sight| supplies(other, unit, &[Channel::Goal]);
    let warning = match evidence.look_alike(key, is_started) {
        // With no plan, that goal is reported.
        Some(other) if !has_plan(other) => return None,
        Some(other)
            if is_handler || other.key().name != key.name || is_lone_arity(evidence, sight) =>
        {
            evidence.compare(warning, sight, other)
        }
        _ if evidence.is_closed() && is_handler => warning,
        _ => return None,
    };
    Some(Lint::UnusedPlan.found(warning))
}

/// A goal whose values fit the head of none of its plans.
pub(super) fn unmatched<'u>(evidence: &Evidence<'u>, sight: &Sight<'u>) -> Option<Finding> {
    let (system, key) = (&evidence.system, sight.key());
    (sight.usage.gives() == Some(Channel::Goal)).then_some(())?;
    let mut misfit = None;
    for unit in sight.receivers(system.units.len()) {
        (system.sees_all_plans(unit, sight.term)).then_some(())?;
        if let Found::Supply(heads) = system.tables.find(unit, &[Channel::Head], key) {
            let at = (0..key.arity).find(|&at| sight.values[at].excludes(&heads.args[at]))?;
            misfit = Some((unit, at, heads));
        }
    }
    let (unit, at, heads) = misfit?;
    let plan = evidence
        .named(key.name)
        .find(|it| it.key() == key && reads(it, unit, Channel::Goal))?;
    let message = format!(
        "no plan of {} matches the goal `{}`",
        evidence.who(unit),
        sight.term.brief()
    );
    let warning = Diagnostic::warning(message)
        .at(
            &sight.span(),
            format!("argument {} is {}", at + 1, sight.values[at].describe()),
        )
        .at(
            &plan.span(),
            format!("the plans take {} there", heads.args[at].describe()),
        )
        .hint("a variable, which matches any value, starts with a capital");
    Some(Lint::NoPlan.found(warning))
}

/// Of several plans for one name, only this has its number of arguments, and it stands among the others.
fn is_lone_arity<'u>(evidence: &Evidence<'u>, sight: &Sight<'u>) -> bool {
    let calls_other = evidence
        .named(sight.key().name)
        .any(|it| std::ptr::eq(it.clause, sight.clause) && it.key() != sight.key());
    evidence.plans_like(sight) == 1 && !calls_other && evidence.is_closed()
}

/// The first plan of a system in which nothing ever happens, as when its initial goal was forgotten.
pub(super) fn idle_system(evidence: &Evidence) -> Option<Finding> {
    let system = &evidence.system;
    let is_first_event = |it: &Sight| {
        let is_initial = std::ptr::eq(it.term, &it.clause.term);
        let is_awaited = |channel| system.may_use(Some(it.unit), channel, it.key());
        match it.usage {
            Usage::Supply(Channel::Goal) => is_initial,
            Usage::Supply(Channel::Belief) if is_initial => {
                evidence
                    .named(it.key().name)
                    .any(|it| matches!(it.usage, Usage::Trigger(_)))
                    && (is_awaited(Channel::Belief) || is_awaited(Channel::Goal))
            }
            Usage::Trigger(_) => matches!(
                system.find(it.unit, it.usage.reads(), it.term),
                Found::Unknown
            ),
            _ => false,
        }
    };
    let is_library = |it: &Sight| it.clause.span.is_in_std();
    if !evidence.is_closed()
        || (evidence.sights.iter()).any(|it| is_first_event(it) || is_library(it))
    {
        return None;
    }
    let is_entry = |it: &&Sight| {
        it.usage == Usage::Trigger(Prefix::Goal)
            && evidence
                .supplier(it.unit, &[Channel::Goal], it.key())
                .is_none()
    };
    let plan = evidence
        .sights
        .iter()
        .find(is_entry)
        .filter(|it| it.term.is_ground())?;
    let start = plan.clause.span.range().start;
    let goal = format!("!{}.", plan.span().text());
    let warning = Diagnostic::warning("no agent has an initial goal, so nothing ever happens")
        .at(&plan.span(), "nothing starts this goal")
        .hint(format!("add the line `{goal}`"));
    Some(Lint::UnusedPlan.found(warning.replacing(
        &plan.clause.span.source.span(start..start),
        format!("{goal}\n"),
    )))
}
