//! A message that goes to nobody, has no known performative, or is of no use to its receiver.

use super::code::{is_written, signature};
use super::evidence::{Evidence, reads, supplies};
use super::flow::{Channel, Found, Sight, Usage};
use super::spelling::is_slip;
use super::{Finding, Lint};
use crate::agent::{PERFORMATIVES, is_performative};
use crate::syntax::{Diagnostic, nearest};
use crate::term::Term;

/// What FIPA and everyday speech call the performatives.
const SYNONYMS: [(&str, &str); 6] = [
    ("inform", "tell"),
    ("say", "tell"),
    ("request", "achieve"),
    ("do", "achieve"),
    ("ask", "askOne"),
    ("query", "askOne"),
];

pub(super) fn check<'u>(evidence: &Evidence<'u>, sight: &Sight<'u>) -> Option<Finding> {
    match &sight.usage {
        Usage::AgentName => agent(evidence, sight),
        Usage::Mail {
            performative,
            receivers,
        } => {
            let letter = Letter {
                evidence,
                sight,
                performative,
                owners: match receivers {
                    Some(units) => units.iter().copied().map(Some).collect(),
                    None => vec![None],
                },
            };
            letter.check()
        }
        _ => None,
    }
}

fn agent<'u>(evidence: &Evidence<'u>, sight: &Sight<'u>) -> Option<Finding> {
    let system = &evidence.system;
    let created = || system.survey.created.iter().map(|it| it.to_name());
    let known = || {
        system.agents().chain(
            system
                .survey
                .created
                .iter()
                .filter_map(|it| it.as_atom())
                .map(|it| it.as_str()),
        )
    };
    if system.units[sight.unit].is_alone {
        return None;
    }
    let is_missing = |name: &Term| {
        name.to_name().is_some_and(|name| {
            !matches!(name.as_str(), "self" | "df" | "percept")
                && system.unit_of(name.as_str()).is_none()
                && !system.outside.knows(name.as_str())
                && created().all(|other| other.as_ref() != Some(&name))
        })
    };
    let names = sight.values[0].only_constants()?;
    // A variable may also hold a mark such as `none`, which the program tells from a name in some way.
    let is_wrong = |name: &&Term| {
        let text = name
            .to_name()
            .map(|it| it.as_str().to_owned())
            .unwrap_or_default();
        let is_sure = || names.iter().all(is_missing) && created().all(|name| name.is_some());
        is_missing(name) && (is_sure() || known().any(|it| is_slip(&text, it)))
    };
    let name = names.iter().find(is_wrong)?.to_name()?;
    let name = name.as_str();
    let label = match sight.term.is_var() {
        true => format!("this may be `{name}`"),
        false => "unknown agent".into(),
    };
    let mut known = Vec::from_iter(known());
    known.sort_unstable();
    let more = if known.len() > 12 { ", .." } else { "" };
    let warning = Diagnostic::warning(format!("no agent is called `{name}`"))
        .at(&sight.span(), label)
        .hint(format!(
            "the agents are {}{more}",
            known[..known.len().min(12)].join(", ")
        ));
    Some(
        Lint::UnknownAgent.found(match system.unit_of(&format!("{name}1")) {
            Some(_) => warning.hint(format!(
                "the agents of a group are numbered: `{name}1`, `{name}2` and so on"
            )),
            None => warning.suggest(name, known),
        }),
    )
}

struct Letter<'e, 'u> {
    evidence: &'e Evidence<'u>,
    sight: &'e Sight<'u>,
    performative: &'u Term,
    /// The units that it may reach. `None` stands for all.
    owners: Vec<Option<usize>>,
}

impl Letter<'_, '_> {
    fn units(&self) -> impl Iterator<Item = usize> {
        self.sight
            .receivers(self.evidence.system.units.len())
            .into_iter()
    }

    fn may_use(&self, channel: Channel) -> bool {
        let (system, key) = (&self.evidence.system, self.sight.key());
        self.owners
            .iter()
            .any(|&owner| system.may_use(owner, channel, key))
    }

    /// As in "`shop` never reads" or "no agent ever reads".
    fn nobody(&self, one: &str, none: &str) -> String {
        match self.owners[..] {
            [Some(unit)] => format!("{} {one}", self.evidence.who(unit)),
            _ => format!("no receiver {none}"),
        }
    }

    fn check(&self) -> Option<Finding> {
        let (system, name) = (&self.evidence.system, self.performative.as_atom()?.as_str());
        let is_alone = system.units[self.sight.unit].is_alone;
        let is_unseen = system.outside.is_opaque || is_alone && self.owners == [None];
        if !is_performative(name) {
            return self.unknown_performative(name, is_unseen);
        }
        if is_unseen || self.owners.is_empty() || !is_written(self.sight.term) {
            return None;
        }
        match name {
            "untell" => {
                return self.takes_back_nothing([Channel::Belief, Channel::Goal], "unachieve");
            }
            "unachieve" => {
                return self.takes_back_nothing([Channel::Goal, Channel::Belief], "untell");
            }
            _ => {}
        }
        match self.sight.usage.gives()? {
            _ if let Some(finding) = self.forgery() => Some(finding),
            Channel::Goal => self.unserved(),
            Channel::Question => self.unanswerable(),
            channel => self.unread(channel),
        }
    }

    fn unknown_performative(&self, name: &str, is_unseen: bool) -> Option<Finding> {
        let system = &self.evidence.system;
        let synonym = SYNONYMS
            .iter()
            .find(|(word, _)| *word == name)
            .map(|(_, right)| *right);
        let known = PERFORMATIVES.map(|(name, _)| name);
        let close = nearest(name, known);
        let is_taken = system.survey.has_unseen_code
            || self.units().any(|it| system.survey.units[it].reads_mail);
        if is_taken || is_unseen && close.is_none() {
            return None;
        }
        let warning = Diagnostic::warning(format!("there is no performative `{name}`"))
            .at(
                &self.sight.span_around(self.performative),
                "the receiver ignores this message",
            )
            .note(format!("the performatives are {}", known.join(", ")));
        Some(
            Lint::UnknownPerformative.found(match close.or(synonym) {
                Some(right) => warning
                    .hint(format!("did you mean `{right}`?"))
                    .respelling(name, right),
                None => warning
                    .hint("to give it a meaning, write a `+!kqml_received` plan in the receiver"),
            }),
        )
    }

    /// `other_way` is the performative that takes back what comes by the second channel.
    fn takes_back_nothing(&self, [own, other]: [Channel; 2], other_way: &str) -> Option<Finding> {
        let (evidence, key) = (self.evidence, self.sight.key());
        let has = |unit, channels: &[Channel]| {
            !matches!(
                evidence.system.find(unit, channels, self.sight.term),
                Found::Nothing
            )
        };
        if self.units().any(|unit| {
            has(unit, &[own, Channel::Rule]) || evidence.system.survey.units[unit].reads_mail
        }) {
            return None;
        }
        let what = if own == Channel::Goal {
            "goal"
        } else {
            "belief"
        };
        let warning = Diagnostic::warning(format!(
            "{} the {what} `{}`",
            self.nobody("never has", "ever has"),
            signature(self.sight.term)
        ))
        .at(&self.sight.span(), "there is nothing to take back");
        let fits = |it: &Sight| self.units().any(|unit| supplies(it, unit, &[own]));
        Some(
            Lint::UnusedMessage.found(
                match self
                    .units()
                    .find_map(|unit| evidence.supplier(unit, &[other], key))
                {
                    Some(given) => (warning.at(&given.span(), format!("this is no {what}")))
                        .hint(format!("to take that back, write `{other_way}`"))
                        .replacing(&self.sight.span_around(self.performative), other_way),
                    None => evidence.compare(warning, self.sight, evidence.look_alike(key, fits)?),
                },
            ),
        )
    }

    fn forgery(&self) -> Option<Finding> {
        let (units, term) = (self.evidence.system.units, self.sight.term);
        let refuses =
            |unit: usize| (units[unit].roles.as_ref()).is_some_and(|it| it.is_message(term));
        let is_told = self.sight.usage.gives() == Some(Channel::Belief);
        (is_told && self.units().all(refuses)).then(|| {
            let warning = Diagnostic::warning(format!(
                "`{}` is a message of a protocol, so `.send` cannot carry it",
                self.sight.key().name
            ))
            .at(&self.sight.span(), "the receiver refuses this")
            .hint(format!("write `!attempt({})`", self.sight.span().text()));
            Lint::UnusedMessage.found(warning)
        })
    }

    /// The receiver's plan that would take the message with another performative.
    fn other_way(
        &self,
        warning: Diagnostic,
        channel: Channel,
    ) -> Result<Diagnostic, Box<Diagnostic>> {
        let key = self.sight.key();
        let is_plan = |it: &&Sight| {
            it.key() == key
                && matches!(it.usage, Usage::Trigger(_))
                && self.sight.reaches(it.unit)
                && reads(it, it.unit, channel)
        };
        let Some(plan) = self.evidence.named(key.name).find(is_plan) else {
            return Err(Box::new(warning));
        };
        let (what, right) = match channel {
            Channel::Goal => ("goal", "achieve"),
            _ => ("belief", "tell"),
        };
        Ok(warning
            .at(&plan.span(), format!("this plan is for a {what}"))
            .hint(format!("to send a {what}, write `{right}`"))
            .replacing(&self.sight.span_around(self.performative), right))
    }

    fn with_guess(&self, warning: Diagnostic, channel: Channel) -> Diagnostic {
        let (evidence, key) = (self.evidence, self.sight.key());
        let elsewhere = evidence
            .named(key.name)
            .find(|it| it.key() == key && reads(it, it.unit, channel));
        match (
            evidence.best_guess(key, |it| {
                self.sight.reaches(it.unit) && reads(it, it.unit, channel)
            }),
            elsewhere,
        ) {
            (Some(other), _) => evidence.compare(warning, self.sight, other),
            (None, Some(other)) => (warning.at(
                &other.span(),
                format!("{} has a use for it", evidence.who(other.unit)),
            ))
            .hint("is the receiver the right one?"),
            (None, None) => warning,
        }
    }

    fn unserved(&self) -> Option<Finding> {
        let is_native = |unit| self.evidence.system.is_native(unit, self.sight.term);
        if self.may_use(Channel::Goal) || self.units().any(is_native) {
            return None;
        }
        let nobody = self.nobody("has no plan", "has a plan");
        let warning = Diagnostic::warning(format!(
            "{nobody} for the goal `{}`",
            signature(self.sight.term)
        ))
        .at(&self.sight.span(), "this goal always fails");
        let warning = self.other_way(warning, Channel::Belief);
        Some(Lint::NoPlan.found(warning.unwrap_or_else(|it| self.with_guess(*it, Channel::Goal))))
    }

    fn unread(&self, channel: Channel) -> Option<Finding> {
        let (evidence, key) = (self.evidence, self.sight.key());
        let is_asked = |it: &Sight| it.usage.gives() == Some(Channel::Question) && it.key() == key;
        let is_known =
            evidence.system.survey.is_data(key.name) || evidence.named(key.name).any(is_asked);
        if self.may_use(channel) || self.may_use(Channel::Belief) {
            return None;
        }
        let what = signature(self.sight.term);
        let warning = Diagnostic::warning(format!(
            "{} the belief `{what}`",
            self.nobody("never reads", "ever reads")
        ))
        .at(&self.sight.span(), "no plan or query has a use for this")
        .hint(format!(
            "add a plan such as `+{} <- ..` to the receiver",
            self.sight.span().text()
        ));
        let is_unstarted = |unit| evidence.supplier(unit, &[Channel::Goal], key).is_none();
        let warning = match self.other_way(warning, Channel::Goal) {
            Ok(warning) if !is_known || self.units().all(is_unstarted) => warning,
            Ok(_) => return None,
            Err(_) if is_known || evidence.system.outside.may_read(key.name) => return None,
            // If nothing supplies a belief like it, that one is reported.
            Err(_) if self.is_missed() => return None,
            Err(warning) => self.with_guess(*warning, channel),
        };
        Some(Lint::UnusedMessage.found(warning))
    }

    fn is_missed(&self) -> bool {
        let is_starved = |it: &Sight| {
            self.sight.reaches(it.unit)
                && reads(it, it.unit, Channel::Belief)
                && matches!(
                    self.evidence
                        .system
                        .find(it.unit, it.usage.reads(), it.term),
                    Found::Nothing
                )
        };
        self.evidence
            .best_guess(self.sight.key(), is_starved)
            .is_some()
    }

    fn unanswerable(&self) -> Option<Finding> {
        const KNOWN: &[Channel] = &[Channel::Belief, Channel::Rule];
        let (evidence, system, term) = (self.evidence, &self.evidence.system, self.sight.term);
        let may_answer = |unit: usize| {
            system.survey.units[unit].reads_mail
                || !matches!(system.find(unit, KNOWN, term), Found::Nothing)
        };
        // The asker may believe the answer to its own question.
        let is_other = |unit: &usize| {
            *unit != self.sight.unit
                || self.owners != [None]
                || system.units[*unit].agents.len() != 1
        };
        if self.units().filter(is_other).any(may_answer) || self.may_use(Channel::Question) {
            return None;
        }
        let fits = |it: &Sight| self.units().any(|unit| supplies(it, unit, KNOWN));
        let warning = Diagnostic::warning(format!(
            "{} `{}`",
            self.nobody("never believes", "ever believes"),
            signature(term)
        ))
        .at(&self.sight.span(), "this question never gets an answer");
        let other = match evidence.is_closed() {
            true => evidence.best_guess(self.sight.key(), fits),
            false => Some(evidence.look_alike(self.sight.key(), fits)?),
        };
        Some(Lint::UnusedMessage.found(match other {
            Some(other) => evidence.compare(warning, self.sight, other),
            None => warning.hint("give the receiver such a belief, a rule, or a `+?` plan"),
        }))
    }
}
