//! Checks every message that a program writes against the roles that it plays.

use std::collections::{BTreeSet, HashSet};

use super::code::{Unit, name_of};
use super::{Finding, Lint};
use crate::agent::Roles;
use crate::protocol::{Name, Schema};
use crate::syntax::{Diagnostic, nearest};
use crate::term::{Prefix, Span, Term, names};

pub(super) const VERBS: [&str; 4] = ["attempt", "enact", "complete", "resend"];

/// A term that stands where a message may.
#[derive(Clone, Copy)]
struct Site<'u> {
    term: &'u Term,
    /// The goal or belief that holds it, as `enabled` does; for a reception, the term itself.
    whole: &'u Term,
    span: &'u Span,
    usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// An argument of a goal that is started.
    Goal,
    /// In the head of a `+!complete` plan, or of a failure plan.
    Head,
    /// In `enabled`, `sent` or `consistent`.
    Outgoing,
    Incoming,
    Outcome,
}

pub(super) fn check(units: &[Unit], findings: &mut Vec<Finding>) {
    let playing = || {
        units
            .iter()
            .filter_map(|unit| Some((unit, unit.roles.as_deref()?)))
    };
    if playing().next().is_none() {
        return;
    }
    let all_sites: Vec<_> = playing().map(|(unit, _)| sites(unit)).collect();
    let attempted = all_sites
        .iter()
        .flatten()
        .filter(|site| site.usage == Usage::Goal && name_of(site.whole) != "complete");
    let attempted: HashSet<_> = attempted.map(|site| name_of(site.term)).collect();
    let told: HashSet<_> = units
        .iter()
        .flat_map(Unit::calls)
        .filter_map(|(call, _)| content(call))
        .flat_map(Term::one_or_many)
        .map(shape)
        .collect();
    for ((unit, roles), sites) in playing().zip(&all_sites) {
        let mut ordinary = ordinary_shapes(unit, sites);
        ordinary.extend(told.iter().cloned());
        let mentioned = sites.iter().map(|site| name_of(site.term)).collect();
        let checker = Checker {
            roles,
            ordinary,
            mentioned,
            attempted: &attempted,
        };
        findings.extend(sites.iter().filter_map(|site| checker.site(*site)));
    }
}

/// The messages among the arguments of a goal, with lists spread out.
pub(super) fn arguments(goal: &Term) -> impl Iterator<Item = &Term> {
    goal.args().iter().flat_map(Term::one_or_many)
}

pub(super) fn is_plain(literal: &Term) -> bool {
    literal.is_literal()
        && !literal.is_negated()
        && literal.namespace().is_none()
        && !literal.is_internal_action()
}

fn sites(unit: &Unit) -> Vec<Site<'_>> {
    let mut uses: Vec<_> = unit
        .goals()
        .into_iter()
        .map(|(goal, span)| (goal, span, Some(Usage::Goal)))
        .collect();
    uses.extend(unit.calls().into_iter().map(|(call, span)| {
        let asked = match (name_of(call), call.args()) {
            (".wait", [awaited, ..]) if let Some(trigger) = awaited.as_trigger() => trigger.literal,
            (".wait", [awaited, ..]) => awaited,
            _ => call,
        };
        (asked, span, None)
    }));
    for plan in unit.plans() {
        let is_goal = matches!(
            plan.prefix,
            Prefix::Goal | Prefix::GoalFailure | Prefix::GoalState
        );
        if is_goal || matches!(plan.prefix, Prefix::Add | Prefix::Delete) {
            uses.push((plan.head, plan.span(), is_goal.then_some(Usage::Head)));
        }
    }
    let mut sites = Vec::new();
    for (whole, span, as_goal) in uses.into_iter().filter(|(whole, ..)| is_plain(whole)) {
        let (usage, terms) = match (as_goal, name_of(whole), whole.args().len()) {
            (Some(usage), verb, _) if VERBS.contains(&verb) => (usage, arguments(whole).collect()),
            (Some(_), ..) => continue,
            (None, "enabled" | "sent", 1) | (None, "consistent", 1..) => {
                (Usage::Outgoing, arguments(whole).collect())
            }
            (None, "duplicate", 1) => (Usage::Incoming, arguments(whole).collect()),
            (None, "completed", 1) => (Usage::Outcome, arguments(whole).collect()),
            _ => (Usage::Incoming, vec![whole]),
        };
        let site = |term| Site {
            term,
            whole,
            span: Term::span(term).unwrap_or(span),
            usage,
        };
        sites.extend(terms.into_iter().filter(|term| is_plain(term)).map(site));
    }
    sites
}

fn content(call: &Term) -> Option<&Term> {
    match (name_of(call), call.args()) {
        (".send", [_, _, content, ..]) | (".broadcast", [_, content]) => Some(content),
        (".signal" | ".asserta" | ".assertz", [content, ..]) => Some(content),
        _ => None,
    }
}

fn shape(literal: &Term) -> (&str, usize) {
    (name_of(literal), literal.args().len())
}

/// The beliefs that a program makes itself, and the verbs for which it has plans of its own.
fn ordinary_shapes<'u>(unit: &'u Unit, sites: &[Site<'u>]) -> HashSet<(&'u str, usize)> {
    let mut shapes: HashSet<_> = unit.asserted().into_iter().map(shape).collect();
    for plan in unit.plans() {
        let is_started = |term: &Term| {
            let is_same =
                |site: &&Site| site.usage == Usage::Goal && shape(site.whole) == shape(plan.head);
            sites.iter().filter(is_same).any(|site| {
                name_of(site.whole) == name_of(plan.head) && shape(site.term) == shape(term)
            })
        };
        match (plan.prefix, name_of(plan.head)) {
            // `+!complete(order(N))` with `!complete(order(7))` is an ordinary goal.
            (Prefix::Goal, "complete") => shapes.extend(
                arguments(plan.head)
                    .filter(|term| is_started(term))
                    .map(shape),
            ),
            (Prefix::Goal, verb) if VERBS.contains(&verb) => drop(shapes.insert(shape(plan.head))),
            (Prefix::TestGoal, _) => drop(shapes.insert(shape(plan.head))),
            _ => {}
        }
    }
    shapes
}

struct Checker<'a> {
    roles: &'a Roles,
    ordinary: HashSet<(&'a str, usize)>,
    mentioned: BTreeSet<&'a str>,
    /// What anyone in the project tries to send.
    attempted: &'a HashSet<&'a str>,
}

impl Checker<'_> {
    fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.roles.all().map(|target| self.roles.schema(target))
    }

    fn site(&self, site: Site) -> Option<Finding> {
        if site.usage == Usage::Outcome {
            return self.outcome(site);
        }
        if let Some(target) = self.roles.schemas_for(site.term).next() {
            return self
                .direction(site)
                .or_else(|| order(site, self.roles.schema(target)));
        }
        let is_sending = site.usage == Usage::Goal && !self.ordinary.contains(&shape(site.whole));
        let is_bare_atom = matches!(site.term, Term::Atom(_));
        let Some(schema) = self
            .schemas()
            .find(|schema| schema.name.atom == name_of(site.term))
        else {
            return self.unknown(site, is_sending);
        };
        // The loader has refused a named parameter that the message lacks.
        let is_by_name = site.term.args().is_empty() && !is_bare_atom;
        let is_own = self.ordinary.contains(&shape(site.whole)) && site.usage != Usage::Head;
        if is_by_name || is_own || is_bare_atom && site.usage == Usage::Incoming {
            return None;
        }
        let (name, count) = (&schema.name.atom, schema.slots.len());
        let warning = Diagnostic::warning(format!(
            "the message `{name}` has {}, not {}",
            parameters(count),
            site.term.args().len()
        ))
        .at(site.span, "this is no message of the protocol")
        .at(&schema.span, "declared here")
        .hint(format!(
            "write `{}`, or name only the parameters needed: `{}`",
            schema.positional(),
            by_name(schema)
        ));
        Some(Lint::MessageShape.found(warning))
    }

    fn direction(&self, site: Site) -> Option<Finding> {
        let is_incoming = site.usage == Usage::Incoming;
        let targets = self.roles.schemas_for(site.term);
        let is_possible = targets.clone().any(|target| {
            let adapter = &self.roles.adapters[target.protocol];
            let receives = self
                .roles
                .schema(target)
                .receivers
                .iter()
                .any(|&role| adapter.plays(role));
            if is_incoming {
                receives
            } else {
                adapter.sends(target.schema)
            }
        });
        let target = targets.into_iter().next().filter(|_| !is_possible)?;
        let schema = self.roles.schema(target);
        let adapter = &self.roles.adapters[target.protocol];
        let roles = adapter
            .protocol
            .roles
            .iter()
            .enumerate()
            .filter(|(role, _)| adapter.plays(*role));
        let own = roles
            .map(|(_, role)| role.name.written.as_str())
            .collect::<Vec<_>>()
            .join(" or ");
        let name = &schema.name.atom;
        let sender = &adapter.protocol.roles[schema.sender].name;
        let (verb, label) = if is_incoming {
            ("never receives", "this never holds")
        } else {
            ("cannot send", "never enabled for this agent")
        };
        let mut warning = Diagnostic::warning(format!("the role {own} {verb} `{name}`"))
            .at(site.span, label)
            .at(&schema.span, format!("sent by {sender}"));
        if adapter.sends(target.schema) {
            warning = warning.hint(format!(
                "for a message of its own, write `sent({name}(..))`"
            ));
        }
        Some(Lint::WrongRole.found(warning))
    }

    /// Any name may be an ordinary belief or goal, so there must be a sign that a message was meant.
    fn unknown(&self, site: Site, is_sending: bool) -> Option<Finding> {
        let name = name_of(site.term);
        if self.ordinary.contains(&shape(site.whole)) || self.ordinary.contains(&shape(site.term)) {
            return None;
        }
        let like = nearest(name, self.schemas().map(|schema| schema.name.atom.as_str()));
        let has_parts = !matches!(site.term, Term::Atom(_));
        let is_meant = match site.usage {
            Usage::Goal => is_sending && (has_parts || name_of(site.whole) != "complete"),
            Usage::Head => self.attempted.contains(name) || like.is_some() || self.is_renamed(site),
            Usage::Outgoing => has_parts,
            _ => {
                let is_slip = self.schemas().any(|schema| {
                    Some(&*schema.name.atom) == like && schema.slots.len() == site.term.args().len()
                });
                has_parts
                    && (self.attempted.contains(name)
                        || is_slip
                        || self.names_parameters(site.term)
                        || self.is_renamed(site))
            }
        };
        let known = self.schemas().map(|schema| schema.name.atom.as_str());
        is_meant.then(|| {
            let warning = Diagnostic::warning(format!(
                "the protocols of this agent have no message `{name}`"
            ))
            .at(site.span, "unknown message")
            .hint(format!(
                "the messages are {}",
                known.take(30).collect::<Vec<_>>().join(", ")
            ));
            Lint::UnknownMessage.found(warning.suggest(name, like))
        })
    }

    fn names_parameters(&self, term: &Term) -> bool {
        let is_parameter = |annot: &Term| {
            self.schemas()
                .flat_map(|schema| &schema.slots)
                .any(|slot| slot.name.atom == name_of(annot))
        };
        term.args().is_empty() && term.annots().items().any(is_parameter)
    }

    /// Its variables are named after the slots of a message that the program never mentions.
    fn is_renamed(&self, site: Site) -> bool {
        let mut unmentioned = self
            .schemas()
            .filter(|schema| !self.mentioned.contains(schema.name.atom.as_str()));
        unmentioned.any(|schema| {
            let named = schema
                .slots
                .iter()
                .zip(site.term.args())
                .filter(|(slot, arg)| is_named(arg, &slot.name));
            schema.slots.len() == site.term.args().len()
                && schema.slots.len() > 2
                && named.count() > 1
        })
    }

    fn outcome(&self, site: Site) -> Option<Finding> {
        let mut protocols = self.roles.adapters.iter().map(|adapter| &adapter.protocol);
        let protocol = protocols.find(|protocol| protocol.name.atom == name_of(site.term))?;
        let public: Vec<_> = protocol
            .public()
            .map(|(_, parameter)| parameter.name.atom.as_str())
            .collect();
        (public.len() != site.term.args().len()).then(|| {
            let message = format!(
                "the outcome of {} has {}, not {}",
                protocol.name,
                parameters(public.len()),
                site.term.args().len()
            );
            let hint = format!(
                "write `completed({}({}))`",
                protocol.name.atom,
                public.join(", ")
            );
            Lint::MessageShape.found(
                Diagnostic::warning(message)
                    .at(site.span, "this never holds")
                    .hint(hint),
            )
        })
    }
}

/// Finds a message written for another order of parameters, or for other adornments.
fn order(site: Site, schema: &Schema) -> Option<Finding> {
    let args = site.term.args();
    let home = |at: usize| {
        schema
            .slots
            .iter()
            .position(|slot| is_named(&args[at], &slot.name))
            .filter(|home| *home != at)
    };
    let (message, label) = schema.slots.iter().enumerate().find_map(|(at, slot)| {
        if !slot.out && args[at].is_atom(&names::OUT) {
            return Some((
                format!(
                    "`{}` is an `in` parameter of `{}`",
                    slot.name.atom, schema.name.atom
                ),
                "its value is never `out`",
            ));
        }
        home(home(at)?)?;
        Some((
            format!(
                "`{}` stands in the place of the parameter `{}`",
                args[at], slot.name.atom
            ),
            "the arguments seem out of order",
        ))
    })?;
    let warning = Diagnostic::warning(message)
        .at(site.span, label)
        .at(&schema.span, "declared here");
    Some(
        Lint::MessageShape.found(warning.hint(format!("the message is `{}`", schema.positional()))),
    )
}

fn is_named(arg: &Term, parameter: &Name) -> bool {
    matches!(arg, Term::Var(var) if Name::new(var.name().as_str().trim_start_matches('_')).atom == parameter.atom)
}

fn parameters(count: usize) -> String {
    format!("{count} parameter{}", if count == 1 { "" } else { "s" })
}

fn by_name(schema: &Schema) -> String {
    let keys: Vec<_> = schema
        .keys()
        .map(|slot| format!("{}({})", slot.name.atom, slot.name.variable()))
        .collect();
    format!("{}[{}]", schema.name.atom, keys.join(", "))
}
