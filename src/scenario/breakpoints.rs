//! The events, messages and conditions at which a run stops.

use std::collections::BTreeSet;

use super::command::{Breakpoint, Line};
use super::note::{Note, NoteKind, event_of};
use super::question::Observer;
use super::words::message_text;
use crate::agent::Transition;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

struct Entry {
    number: usize,
    text: String,
    agent: Option<Sym>,
    breakpoint: Breakpoint,
    /// A condition stops a run when it comes to hold, not for as long as it does.
    held: bool,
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
        let mut held = false;
        if let Breakpoint::Condition(question) = breakpoint {
            agent = observer.asked(agent.as_ref(), question)?;
            held = observer.holds(agent.as_ref(), question)?;
        }
        self.made += 1;
        let text = line.span.text().trim_start_matches(":break").trim().into();
        self.entries.push(Entry {
            number: self.made,
            text,
            agent,
            breakpoint: breakpoint.clone(),
            held,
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
                let holds = observer.holds(self.agent.as_ref(), question) == Ok(true);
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
            Breakpoint::Event(trigger) => notes
                .filter_map(|note| {
                    let NoteKind::Transition(agent, transition) = note else {
                        return None;
                    };
                    let ((prefix, literal), trigger) =
                        (event_of(transition)?, trigger.as_trigger()?);
                    if !concerns(agent)
                        || trigger.prefix != prefix
                        || !observer.fits_for(agent, trigger.literal, literal)
                    {
                        return None;
                    }
                    // A change of belief is met when it is made, so not again when its event is taken.
                    let seen = (agent.clone(), literal.clone());
                    match transition {
                        Transition::Event(..) if self.changed.remove(&seen) => return None,
                        Transition::Belief { .. } => drop(self.changed.insert(seen)),
                        _ => {}
                    }
                    Some(format!("{agent}: {}{}", prefix.text(), literal.brief()))
                })
                .reduce(|first, _| first),
        }
    }
}
