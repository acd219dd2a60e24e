//! A belief that is asked for and never comes, or that is added and never asked for.

use super::code::signature;
use super::evidence::{Evidence, reads, supplies};
use super::flow::{Channel, Found, Key, Sight, Usage};
use super::spelling::is_slip;
use super::{Finding, Lint, patterns};
use crate::agent::actions;
use crate::syntax::Diagnostic;
use crate::term::Prefix;

pub(super) fn check(evidence: &Evidence, sight: &Sight) -> Option<Finding> {
    let channels = sight.usage.reads();
    if sight.usage == Usage::Supply(Channel::Belief) {
        return unread(evidence, sight);
    }
    match channels
        .first()
        .map(|_| evidence.system.find(sight.unit, channels, sight.term))?
    {
        Found::Unknown => None,
        Found::Supply(supply) => patterns::check(evidence, sight, &supply),
        Found::Nothing if channels[0] == Channel::Belief => unknown(evidence, sight),
        Found::Nothing => None,
    }
}

/// The built-in action that this literal would be with a dot.
pub(super) fn lacks_dot(key: Key) -> Option<&'static str> {
    let action = actions::find(&format!(".{}", key.name))?;
    action.arities.contains(&key.arity).then_some(action.name)
}

pub(super) fn with_dot(warning: Diagnostic, action: &str) -> Diagnostic {
    let hint = format!("the built-in action starts with a dot: write `{action}`");
    warning.hint(hint).respelling(&action[1..], action)
}

fn unknown(evidence: &Evidence, sight: &Sight) -> Option<Finding> {
    let (unit, key, channels) = (sight.unit, sight.key(), sight.usage.reads());
    // Mail whose receiver could not be worked out may come here.
    let is_astray = |it: &Sight| matches!(&it.usage, Usage::Mail { receivers: Some(none), .. } if none.is_empty());
    if evidence.named(key.name).any(is_astray) {
        return None;
    }
    let (who, what) = (evidence.who(unit), signature(sight.term));
    let (label, is_needed) = match sight.usage {
        Usage::Trigger(_) => ("this event never comes", true),
        Usage::Query {
            is_under_not: false,
        } => ("this never holds", true),
        Usage::Query { .. } => ("this never holds", false),
        _ => ("there is never one to delete", false),
    };
    let warning = Diagnostic::warning(format!("nothing makes {who} believe `{what}`"))
        .at(&sight.span(), label);
    let fits = |other: &Sight| supplies(other, unit, channels);
    let is_sure = is_needed && evidence.is_closed();
    let is_query = matches!(sight.usage, Usage::Query { .. });
    let warning = if let Some(action) = lacks_dot(key).filter(|_| is_query && is_sure) {
        with_dot(warning, action)
    } else if let Some(other) = evidence.supplier(unit, &[Channel::Rule, Channel::Signal], key) {
        let hint = match is_query {
            true => "a signal raises an event and leaves no belief; use `tell` for a belief",
            false => "a rule raises no event; react to a belief that it depends on",
        };
        let message = format!("{who} never adds the belief `{what}`");
        Diagnostic { message, ..warning }
            .at(&other.span(), "it comes only from here")
            .hint(hint)
    } else if !is_query
        && evidence.supplier(unit, &[Channel::Goal], key).is_some()
        && !evidence.system.may_use(Some(unit), Channel::Goal, key)
    {
        // The goal has no plan, and is reported for that.
        return None;
    } else if let Some(other) = evidence.look_alike(key, fits) {
        evidence.compare(warning, sight, other)
    } else if let Some(percept) = misspelt_outside(evidence, key.name) {
        (warning.hint(format!(
            "the environment has `{percept}`; did you mean that?"
        )))
        .respelling(key.name, percept)
    } else if is_sure {
        explain(evidence, sight, warning)
    } else {
        return None;
    };
    Some(Lint::UnknownBelief.found(warning))
}

/// A word in the environment's strings for which this name is a slip.
pub(super) fn misspelt_outside<'e>(evidence: &'e Evidence, name: &str) -> Option<&'e str> {
    let words = evidence.system.outside.quoted.iter().map(String::as_str);
    let is_near = |word: &&str| word.len().abs_diff(name.len()) < 2 && is_slip(name, word);
    words.filter(is_near).min()
}

/// For a belief that surely never comes.
fn explain(evidence: &Evidence, sight: &Sight, warning: Diagnostic) -> Diagnostic {
    let (unit, key, channels) = (sight.unit, sight.key(), sight.usage.reads());
    let is_elsewhere = |it: &&Sight| it.key() == key && it.usage.gives() == Some(Channel::Belief);
    let opposite = Key {
        is_negated: false,
        ..key
    };
    if let Some(other) = evidence.supplier(unit, &[Channel::Goal], key) {
        warning
            .at(&other.span(), "here it is a goal")
            .hint("a plan for a goal starts with `+!`, and a goal is no belief")
    } else if let Some(other) = evidence.supplier(unit, channels, opposite) {
        (warning.at(&other.span(), "here it has no `~`")).hint(format!(
            "for a belief that is absent, write `not {}`",
            key.name
        ))
    } else if let Some(other) = evidence.best_guess(key, |other| supplies(other, unit, channels)) {
        evidence.compare(warning, sight, other)
    } else if let Some(other) = evidence.named(key.name).find(is_elsewhere) {
        (warning.at(&other.span(), "this gives it to another agent"))
            .hint("each agent has beliefs of its own; share one with `.send(Agent, tell, ..)`")
    } else {
        warning.hint("write it as an initial belief, add it in a plan with `+`, or have another agent tell it")
    }
}

/// A belief may be there just to be looked at, so there must be a sign that something else was meant.
fn unread(evidence: &Evidence, sight: &Sight) -> Option<Finding> {
    let (system, unit, key) = (&evidence.system, sight.unit, sight.key());
    let is_asked = |it: &Sight| it.usage.gives() == Some(Channel::Question) && it.key() == key;
    if system.may_use(Some(unit), Channel::Belief, key)
        || system.survey.is_data(key.name)
        || system.outside.may_read(key.name)
        || evidence.named(key.name).any(is_asked)
    {
        return None;
    }
    let (span, what) = (sight.span(), signature(sight.term));
    let is_plan = |it: &&Sight| {
        it.unit == unit && it.usage == Usage::Trigger(Prefix::Goal) && it.key() == key
    };
    if let Some(plan) = evidence.named(key.name).find(is_plan)
        && matches!(
            system.find(unit, &[Channel::Goal], sight.term),
            Found::Nothing
        )
    {
        let is_initial = std::ptr::eq(sight.term, &sight.clause.term);
        let start = span.range().start;
        let sign = span.source.span(
            start - usize::from(!is_initial && span.source.text[..start].ends_with('+'))..start,
        );
        let warning = Diagnostic::warning(format!(
            "`{what}` is a belief here, so the plan for that goal never runs"
        ))
        .at(&span, "without `!`, this is a belief")
        .at(&plan.span(), "nothing starts this goal")
        .hint(format!(
            "to start the goal, write `!{}`",
            sight.term.brief()
        ));
        return Some(Lint::UnusedPlan.found(warning.replacing(&sign, "!")));
    }
    // If nothing supplies the other, that one is reported.
    let fits = |other: &Sight| {
        let is_given = |it: &Sight| {
            it.key() == other.key()
                && it
                    .usage
                    .gives()
                    .is_some_and(|it| other.usage.reads().contains(&it))
        };
        reads(other, unit, Channel::Belief) && evidence.named(other.key().name).any(is_given)
    };
    // An update is of something that is there already.
    let other = match span.source.text[..span.range().start].ends_with("-+") {
        true => evidence
            .named(&format!("{}s", key.name))
            .chain(evidence.named(key.name.trim_end_matches('s')))
            .find(|it| {
                it.key().arity == key.arity && std::ptr::eq(it.clause, sight.clause) && fits(it)
            }),
        false => None,
    };
    let other = other.or_else(|| evidence.look_alike(key, fits))?;
    let warning = Diagnostic::warning(format!(
        "{} never reads the belief `{what}`",
        evidence.who(unit)
    ));
    Some(Lint::UnreadBelief.found(evidence.compare(warning.at(&span, "added here"), sight, other)))
}
