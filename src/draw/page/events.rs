//! One step of a run, as numbers.

use super::columns::Texts;
use crate::trace::{Event, Record};

/// `run.js` has the same list.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Kind {
    #[default]
    Other,
    Start,
    End,
    Belief,
    Commitment,
    Forget,
    Enable,
    Plan,
    Send,
    Receive,
    Print,
    Record,
    Act,
    Input,
    Warn,
    Fail,
    Spawn,
    Move,
}

#[derive(Default)]
pub(super) struct Entry {
    pub kind: Kind,
    pub agent: usize,
    pub text: usize,
    /// The number of a message or of an intention, or one more than a deadline in milliseconds.
    pub subject: usize,
    /// The step at which a belief, a plan or an enabled message ends, or 0.
    pub until: usize,
    /// One more than the step that led to it, or 0.
    pub cause: usize,
    /// Texts such as `bob.asl:3`: where the step is that did it, and where its plan is.
    pub place: usize,
    pub plan: usize,
}

impl Entry {
    /// `held` is the belief as it now stands, and `message` the number and the label of one that is sent or received.
    pub fn of(
        record: &Record,
        held: Option<String>,
        message: Option<(usize, &str)>,
        texts: &mut Texts,
    ) -> Entry {
        let (mut subject, label) = message.unwrap_or_default();
        let mut plan = 0;
        let (kind, text) = match (&record.event, &held) {
            (
                Event::Believe {
                    belief,
                    commitment_in: Some(_),
                    ..
                },
                _,
            ) => (Kind::Commitment, &**belief),
            (_, Some(held)) => (Kind::Belief, &**held),
            (Event::Forget { belief, .. }, _) => (Kind::Forget, &**belief),
            (Event::Start { .. }, _) => (Kind::Start, ""),
            (Event::End, _) => (Kind::End, ""),
            (Event::Enable { message }, _) => (Kind::Enable, &**message),
            (
                Event::Push {
                    intention,
                    trigger,
                    plan: place,
                    ..
                },
                _,
            ) => {
                (subject, plan) = (
                    *intention as usize,
                    texts.number(place.as_deref().unwrap_or_default()),
                );
                (Kind::Plan, &**trigger)
            }
            (Event::Send { .. }, _) => (Kind::Send, label),
            (Event::Receive { .. }, _) => (Kind::Receive, label),
            (Event::Print { text }, _) => (Kind::Print, &**text),
            (Event::Record { result }, _) => (Kind::Record, &**result),
            (Event::Act { action }, _) => (Kind::Act, &**action),
            (Event::Input { line }, _) => (Kind::Input, &**line),
            (Event::Warn { text }, _) => (Kind::Warn, &**text),
            (Event::Fail { text }, _) => (Kind::Fail, &**text),
            (Event::Spawn { goal }, _) => (Kind::Spawn, &**goal),
            (Event::Move { to }, _) => (Kind::Move, &**to),
            _ => (Kind::Other, ""),
        };
        let place = texts.number(record.at.as_deref().unwrap_or_default());
        Entry {
            kind,
            text: texts.number(text),
            subject,
            place,
            plan,
            ..Entry::default()
        }
    }
}
