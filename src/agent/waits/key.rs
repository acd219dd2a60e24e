//! What a waiter is filed under: the changes that may concern it.

use smallvec::{SmallVec, smallvec};

use super::wait::Until;
use crate::agent::analysis::Analysis;
use crate::agent::intention::Id;
use crate::compile::Reads;
use crate::term::{Prefix, Term, names};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// For a condition that may come to hold without notice.
    EveryCycle,
    Intentions,
    Collections,
    AnyBelief,
    AnyEvent,
    /// The id of the message that asked.
    Answer(u64),
    /// The ticket.
    Request(u64),
    /// A step of this intention.
    Step(Id),
}

impl Key {
    /// Few waiters have such a key, so the index counts them in order to skip the search.
    pub fn is_broad(self) -> bool {
        self <= Key::AnyEvent
    }
}

#[derive(Clone, Default)]
pub(crate) struct Concerns {
    pub(super) keys: SmallVec<[Key; 1]>,
    /// The literals are of events with this prefix, or else of beliefs.
    pub(super) event: Option<Prefix>,
    pub(super) literals: Box<[Term]>,
    /// The literals follow what the condition asked for when it was last tried. That differs from try to try.
    pub(super) is_tracked: bool,
}

impl Concerns {
    fn under(key: Key) -> Concerns {
        Concerns {
            keys: smallvec![key],
            ..Concerns::default()
        }
    }

    #[inline]
    pub(super) fn of_wait(until: &Until, analysis: &Analysis) -> Concerns {
        match until {
            Until::Event(event) => match event.as_trigger() {
                Some(event)
                    if event.literal.is_literal()
                        && event.literal.namespace().is_none_or(Term::is_ground) =>
                {
                    Concerns {
                        event: Some(event.prefix),
                        literals: Box::new([event.literal.clone()]),
                        ..Concerns::default()
                    }
                }
                _ => Concerns::under(Key::AnyEvent),
            },
            Until::Condition(formula) => Concerns::of_condition(analysis.reads(formula), None),
            Until::Answer(ask) => Concerns::under(Key::Answer(ask.message)),
            Until::Request { ticket, .. } => Concerns::under(Key::Request(*ticket)),
            Until::Time | Until::Branches { .. } | Until::GoalCondition => Concerns::default(),
        }
    }

    /// For `.wait` and for goal conditions, which must notice whatever makes them hold.
    pub(super) fn of_condition(reads: Reads, asked: Option<Vec<Term>>) -> Concerns {
        if reads.untracked || reads.intentions {
            Concerns::under(Key::EveryCycle)
        } else {
            Concerns::of_context(reads, asked)
        }
    }

    /// For the contexts of `+enabled` plans. Time and chance are no reason to try those again:
    /// a context such as `math.random < 0.3` must get one try.
    ///
    /// `asked` is what a try that failed has asked for. While that stays as it is, another try would go the same way.
    pub fn of_context(reads: Reads, asked: Option<Vec<Term>>) -> Concerns {
        let broad = [
            (reads.any_belief, Key::AnyBelief),
            (reads.collections, Key::Collections),
            (reads.intentions, Key::Intentions),
        ];
        let keys = broad.into_iter().filter(|(is_read, _)| *is_read);
        Concerns {
            keys: keys.map(|(_, key)| key).collect(),
            event: None,
            is_tracked: reads.is_repeatable() && !reads.is_exact(),
            literals: match asked.filter(|_| reads.is_repeatable()) {
                Some(asked) => asked.into_iter().chain(reads.inspected).collect(),
                None => reads.beliefs.into(),
            },
        }
    }

    /// Sending a message can change `enabled` and `completed` in ways that raise no event, as by using up a key.
    /// So a goal condition that reads those is also tried after each step of its intention.
    pub(super) fn for_goal_of(mut self, id: Id) -> Concerns {
        let is_derived = |literal: &Term| {
            (literal.name())
                .is_some_and(|name| [&names::ENABLED, &names::COMPLETED].contains(&name))
        };
        if self.literals.iter().any(is_derived) || self.keys.contains(&Key::AnyBelief) {
            self.keys.push(Key::Step(id));
        }
        self
    }
}
