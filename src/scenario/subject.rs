//! What `:why` and `:break` are about.

use crate::agent::Agent;
use crate::describe;
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Term, names};

/// Messages in it are written out in full.
pub(super) enum Subject {
    Event(Prefix, Term),
    /// One that the agent may come to send.
    Message(Term),
    Formula(Term),
}

/// The message in `enabled(Message)`.
pub(super) fn enabled_message(literal: &Term) -> Option<&Term> {
    literal.args_of(&names::ENABLED, 1)?.first()
}

/// In `enabled(M)` and `sent(M)`, the bare name of a message stands for any such message.
fn in_full(agent: &Agent, literal: &Term) -> Term {
    let written_out = [&names::ENABLED, &names::SENT]
        .into_iter()
        .find_map(|name| {
            let message = describe::message_pattern(agent, literal.args_of(name, 1)?.first()?)?;
            Some(Term::structure(name, [message]))
        });
    written_out.unwrap_or_else(|| literal.clone())
}

impl Subject {
    /// As this agent reads what was written.
    pub fn of(agent: &Agent, written: &Term) -> Result<Subject, Diagnostic> {
        let subject = agent.expanded(written)?;
        if let (Some(Kind::Prefixed(prefix)), [literal]) = (subject.kind(), subject.args()) {
            let prefix = if prefix == Prefix::Achieve {
                Prefix::Goal
            } else {
                prefix
            };
            return Ok(Subject::Event(prefix, in_full(agent, literal)));
        }
        let is_own = |message: &Term| {
            let name = message.name().map(|name| name.as_str());
            describe::sendable(agent).any(|schema| name == Some(&schema.name.atom))
        };
        let asked_about =
            enabled_message(&subject).and_then(|message| describe::message_pattern(agent, message));
        let message =
            asked_about.or_else(|| describe::message_pattern(agent, &subject).filter(is_own));
        Ok(message.map_or(Subject::Formula(subject), Subject::Message))
    }

    /// The event by which it comes about, if there is just one.
    pub fn as_event(&self) -> Option<(Prefix, Term)> {
        match self {
            Subject::Event(prefix, literal) => Some((*prefix, literal.clone())),
            Subject::Message(message) => Some((
                Prefix::Add,
                Term::structure(&names::ENABLED, [message.clone()]),
            )),
            Subject::Formula(_) => None,
        }
    }
}
