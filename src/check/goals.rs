//! A goal that no plan can take.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use super::code::{Plan, Unit, is_unknown, may_match, may_share_functor, name_of, signature};
use super::heads::Heads;
use super::messages::VERBS;
use super::{Finding, Lint};
use crate::syntax::asl::word_in;
use crate::syntax::{Diagnostic, nearest};
use crate::term::{Prefix, Span, Term, names};

/// Looking for a similar name compares all names. With this many goals missing, the cause is no slip of the hand.
const MOST_SUGGESTIONS: usize = 100;

/// What one program can do about a goal.
struct Repertoire<'u> {
    by_name: HashMap<&'u str, Heads<'u>>,
    /// Its first plan for a new belief of each name.
    for_beliefs: HashMap<&'u str, Plan<'u>>,
    /// It has a plan for any goal, or gets plans that the checker cannot see.
    is_open: bool,
    /// It handles messages itself, so `achieve` may mean anything.
    reads_mail: bool,
    suggestions: Cell<usize>,
}

pub(super) fn check(units: &[Unit], findings: &mut Vec<Finding>) {
    let travelling = travelling_plans(units);
    let is_taught = units.iter().any(|unit| {
        unit.calls_if_it_has(&["tellHow"])
            .iter()
            .any(|(call, _)| teaches_unseen_plans(call))
    });
    let repertoires: Vec<_> = units
        .iter()
        .map(|unit| Repertoire::of(unit, is_taught))
        .collect();
    let mut by_agent = HashMap::new();
    for (unit, repertoire) in units.iter().zip(&repertoires).rev() {
        by_agent.extend(unit.agents.iter().map(|name| (name, repertoire)));
    }
    // A file that several programs include may start goals that only some of them ever reach.
    let (mut served, mut missing) = (HashSet::new(), Vec::new());
    for (unit, repertoire) in units.iter().zip(&repertoires) {
        let is_protocol_verb =
            |goal: &Term| (unit.roles.is_some() || unit.is_alone) && VERBS.contains(&name_of(goal));
        let own = unit
            .goals()
            .into_iter()
            .filter(|(goal, _)| !is_protocol_verb(goal))
            .map(|(goal, span)| (goal, span, repertoire, None));
        let delegated = unit.calls().into_iter().filter_map(|(call, span)| {
            let (receiver, goal) = delegation(call)?;
            let other = *by_agent.get(receiver.as_atom()?)?;
            (!other.reads_mail).then_some((goal, span, other, Some(receiver)))
        });
        for (goal, span, repertoire, owner) in own.chain(delegated) {
            match repertoire
                .complaint(goal, span, owner)
                .filter(|_| !travelling.contains(name_of(goal)))
            {
                Some(warning) => missing.push(((&span.source.name, span.range().start), warning)),
                None => drop(served.insert((&span.source.name, span.range().start))),
            }
        }
    }
    let unserved = missing
        .into_iter()
        .filter(|(span, _)| !served.contains(span));
    findings.extend(unserved.map(|(_, warning)| Lint::NoPlan.found(warning)));
}

impl<'u> Repertoire<'u> {
    fn of(unit: &'u Unit, is_taught: bool) -> Repertoire<'u> {
        let is_open = is_taught
            || unit
                .calls_if_it_has(&[".include", ".add_plan", "askHow"])
                .iter()
                .any(|(call, _)| learns_unseen_plans(call));
        let mut repertoire = Repertoire {
            by_name: HashMap::new(),
            for_beliefs: HashMap::new(),
            is_open,
            reads_mail: false,
            suggestions: Cell::new(0),
        };
        for plan in unit.plans() {
            match plan.prefix {
                Prefix::Goal if is_unknown(plan.head) => repertoire.is_open = true,
                Prefix::GoalFailure if is_unknown(plan.head) => {
                    repertoire.is_open |= expects_no_plan(plan)
                }
                Prefix::Goal | Prefix::GoalFailure => {
                    repertoire.reads_mail |= plan.head.name() == Some(&names::KQML_RECEIVED);
                    repertoire
                        .by_name
                        .entry(name_of(plan.head))
                        .or_default()
                        .push(plan);
                }
                Prefix::Add => drop(
                    repertoire
                        .for_beliefs
                        .entry(name_of(plan.head))
                        .or_insert(plan),
                ),
                _ => {}
            }
        }
        repertoire
    }

    fn complaint(&self, goal: &Term, span: &Span, owner: Option<&Term>) -> Option<Diagnostic> {
        let heads = self.by_name.get(name_of(goal));
        let namesakes = heads.map_or(&[][..], Heads::all);
        // A failure plan for it shows that the author expects the failure.
        let is_served = heads.is_some_and(|heads| {
            heads
                .find(goal, |plan| may_match(plan.head, goal))
                .is_some()
        });
        if self.is_open
            || is_served
            || is_unknown(goal)
            || goal.name() == Some(&names::KQML_RECEIVED)
        {
            return None;
        }
        let whose = owner
            .map(|agent| format!(" of {agent}"))
            .unwrap_or_default();
        if let Some(plan) = namesakes
            .iter()
            .find(|plan| may_share_functor(plan.head, goal))
        {
            let warning = Diagnostic::warning(format!(
                "no plan{whose} matches the goal `{}`",
                goal.brief()
            ));
            return Some(
                warning
                    .at(span, "this goal always fails")
                    .at(plan.span(), "this has other arguments"),
            );
        }
        let warning = Diagnostic::warning(format!(
            "there is no plan{whose} for the goal `{}`",
            signature(goal)
        ))
        .at(span, "this goal always fails");
        if let Some(plan) = self
            .for_beliefs
            .get(name_of(goal))
            .filter(|it| may_share_functor(it.head, goal))
        {
            let (trigger, warning) = (
                plan.span(),
                warning.at(plan.span(), "this plan is for a belief"),
            );
            return Some(match (owner, word_in(span, "achieve")) {
                (Some(_), Some(word)) => warning
                    .hint("to send a belief, write `tell`")
                    .replacing(&word, "tell"),
                _ => warning
                    .hint("a plan for a goal starts with `+!`, and `+` adds a belief")
                    .replacing(trigger, trigger.text().replacen('+', "+!", 1)),
            });
        }
        let like = (self.suggestions.replace(self.suggestions.get() + 1) < MOST_SUGGESTIONS)
            .then(|| nearest(name_of(goal), self.by_name.keys().copied()))
            .and_then(|name| self.by_name[name?].all().first());
        let Some(plan) = like else {
            return Some(warning);
        };
        let hint = format!(
            "did you mean `{}`, at {}?",
            signature(plan.head),
            plan.span()
        );
        Some(match (name_of(goal), name_of(plan.head)) {
            (wrong, right) if wrong != right => warning.hint(hint).respelling(wrong, right),
            _ => warning.hint(hint),
        })
    }
}

fn expects_no_plan(handler: Plan) -> bool {
    let text = handler.clause.span.text();
    text.contains("no_relevant") || text.contains("no_applicable")
}

fn delegation(call: &Term) -> Option<(&Term, &Term)> {
    match (name_of(call), call.args()) {
        (".send", [receiver, performative, goal])
            if performative.is_atom(&names::ACHIEVE) && goal.is_literal() =>
        {
            Some((receiver, goal))
        }
        _ => None,
    }
}

fn is_written_out(plans: &Term) -> bool {
    plans.one_or_many().all(|plan| !is_unknown(plan))
}

fn learns_unseen_plans(call: &Term) -> bool {
    match (name_of(call), call.args()) {
        (".include", _) => true,
        (".add_plan", [plans, ..]) => !is_written_out(plans),
        (".send", [_, performative, _, ..]) | (".broadcast", [performative, _]) => {
            performative.is_atom(&names::ASK_HOW)
        }
        _ => false,
    }
}

fn teaches_unseen_plans(call: &Term) -> bool {
    match (name_of(call), call.args()) {
        (".send", [_, performative, plans]) | (".broadcast", [performative, plans]) => {
            performative.is_atom(&names::TELL_HOW) && !is_written_out(plans)
        }
        _ => false,
    }
}

/// The goals for which someone holds a plan as data, in braces or in a string.
fn travelling_plans(units: &[Unit]) -> HashSet<&str> {
    let mut names = HashSet::new();
    for unit in units {
        unit.each_term(|term| match term {
            Term::Str(text) => names.extend(text.as_str().split("+!").skip(1).filter_map(|rest| {
                rest.trim_start()
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next()
            })),
            Term::Compound(code) if code.braced => {
                let trigger = term.as_plan().map_or(term, |plan| plan.trigger());
                if let Some(trigger) = trigger.as_trigger()
                    && trigger.prefix == Prefix::Goal
                {
                    names.insert(name_of(trigger.literal));
                }
            }
            _ => {}
        });
    }
    names
}
