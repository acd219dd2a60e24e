//! The events, messages and conditions at which a run stops.

use std::collections::BTreeSet;

use super::command::{Breakpoint, Line};
use super::note::{Note, NoteKind, event_of};
use super::patterns::fits;
use super::question::{Observer, Question};
use super::subject::{Subject, enabled_message};
use super::vigil::Vigil;
use super::words::message_text;
use crate::agent::{Agent, Transition};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Sym, Term, names};

struct Entry {
    number: usize,
    text: String,
    agent: Option<Sym>,
    breakpoint: Breakpoint,
    /// A condition stops a run when it comes to hold, not for as long as it does.
    held: bool,
    vigil: Vigil,
    /// The changes of belief whose events have not been taken yet.
    changed: BTreeSet<(Sym, Term)>,
}

#[derive(Default)]
pub(super) struct Breakpoints {
    entries: Vec<Entry>,
    made: usize,
}

impl Breakpoints {
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn add(
        &mut self,
        line: &Line,
        breakpoint: &Breakpoint,
        observer: Observer,
    ) -> Result<usize, Diagnostic> {
        let mut agent = line
            .agent
            .as_ref()
            .map(|name| observer.addressed(Some(name)))
            .transpose()?;
        let (mut held, mut breakpoint) = (false, breakpoint.clone());
        if let Breakpoint::Subject(written) = &breakpoint {
            let concerned = observer
                .agents()
                .filter(|other| agent.as_ref().is_none_or(|name| name == other.name()));
            let subjects = concerned
                .map(|other| Subject::of(other, written))
                .collect::<Vec<_>>();
            // An agent that cannot read the pattern has no such messages, which is a mistake only if none has.
            if let Some(Err(error)) = subjects
                .first()
                .filter(|_| subjects.iter().all(Result::is_err))
            {
                return Err(error.clone());
            }
            let is_event = written
                .kind()
                .is_some_and(|kind| matches!(kind, Kind::Prefixed(_)));
            if !is_event
                && subjects
                    .iter()
                    .flatten()
                    .all(|subject| matches!(subject, Subject::Formula(_)))
            {
                // A bare name stands for any belief of that name, unless it is that of a rule.
                let has_rule = |other: &Agent| other.beliefs().rules_like(written).next().is_some();
                breakpoint = match written.as_atom() {
                    Some(_) if !observer.agents().any(has_rule) => {
                        Breakpoint::Subject(Term::prefixed(Prefix::Add, written.clone()))
                    }
                    _ => Breakpoint::Condition(Question::new(written.clone())),
                };
            }
        }
        if let Breakpoint::Condition(question) = &breakpoint {
            agent = observer.asked(agent.as_ref(), question)?;
            held = observer.holds(agent.as_ref(), question)?;
        }
        self.made += 1;
        let text = line.span.text().trim_start_matches(":break").trim().into();
        self.entries.push(Entry {
            number: self.made,
            text,
            agent,
            breakpoint,
            held,
            vigil: Vigil::default(),
            changed: BTreeSet::new(),
        });
        Ok(self.made)
    }

    pub fn remove(&mut self, number: Option<usize>) -> Result<(), Diagnostic> {
        if let Some(number) =
            number.filter(|number| self.entries.iter().all(|entry| entry.number != *number))
        {
            return Err(
                Diagnostic::error(format!("there is no breakpoint {number}"))
                    .hint("`:break` lists them"),
            );
        }
        self.entries
            .retain(|entry| number.is_some_and(|number| entry.number != number));
        Ok(())
    }

    pub fn list(&self) -> Vec<String> {
        self.entries
            .iter()
            .map(|entry| format!("{}: {}", entry.number, entry.text))
            .collect()
    }

    /// Says which breakpoints the last step has met, by its notes and the state that it left.
    pub fn met(&mut self, observer: Observer, notes: &[Note]) -> Vec<String> {
        let said = |entry: &mut Entry| {
            entry
                .met(observer, notes)
                .map(|what| format!("breakpoint {}: {what}", entry.number))
        };
        self.entries.iter_mut().filter_map(said).collect()
    }
}

impl Entry {
    fn met(&mut self, observer: Observer, notes: &[Note]) -> Option<String> {
        let concerns = |agent: &Sym| self.agent.as_ref().is_none_or(|name| name == agent);
        let mut notes = notes.iter().map(|note| &note.kind);
        match &self.breakpoint {
            Breakpoint::Condition(question) => {
                self.vigil.catch_up(&observer);
                let verdict =
                    (self.vigil).verdict(&observer, (0, false), self.agent.as_ref(), question);
                let holds = verdict? == Ok(true);
                let is_new = holds && !self.held;
                self.held = holds;
                is_new.then(|| format!("`{}` holds", question.formula.brief()))
            }
            Breakpoint::Message(pattern) => notes.find_map(|note| match note {
                NoteKind::Sent(message)
                    if (concerns(&message.from) || concerns(&message.to))
                        && observer.fits_for(&message.from, pattern, &message.content) =>
                {
                    Some(format!("{} is in transit", message_text(message)))
                }
                _ => None,
            }),
            Breakpoint::Subject(written) => notes
                .filter_map(|note| {
                    let NoteKind::Transition(agent, transition) = note else {
                        return None;
                    };
                    let (prefix, literal) =
                        change_or_event(transition).filter(|_| concerns(agent))?;
                    let (wanted, pattern) = Subject::of(observer.agent(agent).ok()?, written)
                        .ok()?
                        .as_event()?;
                    if wanted != prefix || !fits(&pattern, &literal) {
                        return None;
                    }
                    // A change is met when it is made, so not again when its event is taken.
                    let seen = (agent.clone(), unmarked(&literal));
                    match transition {
                        Transition::Event(..) if self.changed.remove(&seen) => return None,
                        Transition::Event(..) => {}
                        _ => drop(self.changed.insert(seen)),
                    }
                    Some(format!("{agent}: {}{}", prefix.text(), literal.brief()))
                })
                .reduce(|first, _| first),
        }
    }
}

/// A message that becomes enabled counts even if no plan is about it, and so no event is raised.
fn change_or_event(transition: &Transition) -> Option<(Prefix, Term)> {
    let Transition::Enabled { added, message } = transition else {
        return event_of(transition).map(|(prefix, literal)| (prefix, literal.clone()));
    };
    let prefix = if *added { Prefix::Add } else { Prefix::Delete };
    Some((prefix, Term::structure(&names::ENABLED, [message.clone()])))
}

/// The change that enables a message and its event differ in their annotations.
fn unmarked(literal: &Term) -> Term {
    match enabled_message(literal) {
        Some(message) => Term::structure(&names::ENABLED, [message.without_annots()]),
        None => literal.clone(),
    }
}
