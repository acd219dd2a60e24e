//! What a simulation tells whoever is watching it.

use super::words::{message_text, time_text};
use crate::agent::{Message, Micros, Transition};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Sym, Term};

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
        /// The schedule has chosen to deliver it while its receiver was at work.
        is_mid_plan: bool,
    },
    /// The schedule has let a timer expire, which this describes.
    Expired(String),
    /// All was quiet, so the clock jumped.
    Waited,
    Acted(Sym, Term),
    /// Only while the world is observed.
    Transition(Sym, Transition),
}

impl Note {
    /// Its line in the story of a run, if it has one.
    pub fn story(&self) -> Option<String> {
        Some(match &self.kind {
            NoteKind::Held(message) => format!("{}  (held)", message_text(message)),
            NoteKind::Lost(message) => format!("{}  (lost)", message_text(message)),
            NoteKind::Delivered {
                message,
                is_copy,
                is_mid_plan,
            } => {
                let copy = if *is_copy { "  (duplicate)" } else { "" };
                let moment = if *is_mid_plan {
                    "  (in the middle of a plan)"
                } else {
                    ""
                };
                format!("{}{copy}{moment}", message_text(message))
            }
            NoteKind::Expired(text) => text.clone(),
            NoteKind::Waited => format!("the clock reaches {}", time_text(self.time)),
            NoteKind::Acted(agent, action) => format!("{agent} does {}", action.brief()),
            _ => return None,
        })
    }
}

/// The event that a transition is or raises.
pub(super) fn event_of(transition: &Transition) -> Option<(Prefix, &Term)> {
    match transition {
        Transition::Event(prefix, literal) => Some((*prefix, literal)),
        Transition::Belief { added, literal, .. } => {
            Some((if *added { Prefix::Add } else { Prefix::Delete }, literal))
        }
        _ => None,
    }
}
