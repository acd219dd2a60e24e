//! What a simulation tells whoever is watching it.

use crate::agent::{Message, Micros, Transition};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term, names};

#[derive(Clone)]
pub(crate) struct Note {
    pub step: u64,
    pub time: Micros,
    pub kind: NoteKind,
}

#[derive(Clone)]
pub(crate) enum NoteKind {
    Print(Sym, String),
    /// What a command has to say.
    Said(String),
    Warning(Box<Diagnostic>),
    Sent(Message),
    Held(Message),
    Lost(Message),
    Delivered {
        message: Message,
        is_copy: bool,
    },
    /// All was quiet, so the clock jumped.
    Waited,
    Acted(Sym, Term),
    /// Only while the world is observed.
    Transition(Sym, Transition),
}

/// `buyer -> seller: accept(1)`. A performative is shown unless it is `tell` or a protocol's.
pub(super) fn message_text(message: &Message) -> String {
    let is_plain = message.performative == names::TELL || message.instance.is_some();
    let performative = if is_plain {
        String::new()
    } else {
        format!("{} ", message.performative)
    };
    format!(
        "{} -> {}: {performative}{}",
        message.from,
        message.to,
        message.content.brief()
    )
}

pub(super) fn time_text(time: Micros) -> String {
    match time {
        0..1_000_000 => format!("{} ms", (time / 100) as f64 / 10.0),
        _ => format!("{} s", (time / 1000) as f64 / 1000.0),
    }
}

impl Note {
    /// Its line in the story of a run, if it has one.
    pub fn story(&self) -> Option<String> {
        Some(match &self.kind {
            NoteKind::Held(message) => format!("{}  (held)", message_text(message)),
            NoteKind::Lost(message) => format!("{}  (lost)", message_text(message)),
            NoteKind::Delivered {
                message,
                is_copy: true,
            } => {
                format!("{}  (duplicate)", message_text(message))
            }
            NoteKind::Delivered { message, .. } => message_text(message),
            NoteKind::Waited => format!("the clock reaches {}", time_text(self.time)),
            NoteKind::Acted(agent, action) => format!("{agent} does {}", action.brief()),
            _ => return None,
        })
    }
}
