//! The keys under which waiters are filed: the changes that may concern them.

use std::num::NonZeroU64;
use std::ops::RangeInclusive;

use smallvec::{SmallVec, smallvec};

use super::wait::Until;
use crate::agent::analysis::Analysis;
use crate::compile::{Reads, first_argument_key, functor_key};
use crate::footprint::{Place, Region};
use crate::term::{Prefix, Term, names};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Key {
    /// For a condition that may come to hold without notice.
    EveryCycle,
    Intentions,
    Collections,
    AnyBelief,
    AnyEvent,
    /// A hash of the prefix and the functor.
    Event(u64),
    Belief(BeliefKey),
    /// The id of the message that asked.
    Answer(u64),
    /// The ticket.
    Request(u64),
}

/// Hashes of the parts of a literal. `None` stands for any.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BeliefKey {
    predicate: u64,
    first: Option<NonZeroU64>,
    /// The first argument of the first argument, which tells apart enactments in `sent(M)` and its kin.
    inner: Option<NonZeroU64>,
}

pub(super) type Keys = SmallVec<[Key; 1]>;

fn argument_key(literal: &Term) -> Option<NonZeroU64> {
    // In an enabled message, the atom `out` stands for a value that is still to be chosen.
    literal
        .args()
        .first()
        .filter(|first| !first.is_atom(&names::OUT))?;
    NonZeroU64::new(first_argument_key(literal)?)
}

impl BeliefKey {
    pub fn of(literal: &Term) -> BeliefKey {
        let first = argument_key(literal);
        let inner = first.and(literal.args().first()).and_then(argument_key);
        BeliefKey {
            predicate: functor_key(literal),
            first,
            inner,
        }
    }

    /// Overlaps the places of the keys that match it.
    pub fn place(self) -> Place {
        let parts = [self.first, self.inner].map(|part| part.map(NonZeroU64::get));
        Place::within(Region::Watch(self.predicate), parts)
    }

    /// The keys of all literals of its predicate.
    pub fn predicate(self) -> RangeInclusive<Key> {
        let last = Some(NonZeroU64::MAX);
        Key::Belief(BeliefKey {
            first: None,
            inner: None,
            ..self
        })..=Key::Belief(BeliefKey {
            first: last,
            inner: last,
            ..self
        })
    }

    /// The keys of the literals that may unify with this one.
    pub fn matching(self) -> SmallVec<[RangeInclusive<Key>; 3]> {
        let only = |key| Key::Belief(key)..=Key::Belief(key);
        let any_first = BeliefKey {
            first: None,
            inner: None,
            ..self
        };
        let any_inner = BeliefKey {
            inner: None,
            ..self
        };
        let last_inner = BeliefKey {
            inner: Some(NonZeroU64::MAX),
            ..self
        };
        match (self.first, self.inner) {
            (None, _) => smallvec![self.predicate()],
            (Some(_), None) => {
                smallvec![only(any_first), Key::Belief(self)..=Key::Belief(last_inner)]
            }
            (Some(_), Some(_)) => smallvec![only(any_first), only(any_inner), only(self)],
        }
    }
}

impl Key {
    pub fn event(prefix: Prefix, literal: &Term) -> Key {
        Key::Event(functor_key(literal).wrapping_add(prefix as u64))
    }

    /// Few waiters have such a key, so the index counts them in order to skip the search.
    pub fn is_broad(self) -> bool {
        self <= Key::AnyEvent
    }
}

pub(super) fn of_wait(until: &Until, analysis: &Analysis) -> Keys {
    match until {
        Until::Event(event) => match event.as_trigger() {
            Some(event)
                if event.literal.is_literal()
                    && event.literal.namespace().is_none_or(Term::is_ground) =>
            {
                smallvec![Key::event(event.prefix, event.literal)]
            }
            _ => smallvec![Key::AnyEvent],
        },
        Until::Condition(formula) => of_condition(formula, analysis),
        Until::Answer(ask) => smallvec![Key::Answer(ask.message)],
        Until::Request { ticket, .. } => smallvec![Key::Request(*ticket)],
        Until::Time | Until::Branches { .. } | Until::GoalCondition => Keys::new(),
    }
}

/// For `.wait` and for goal conditions, which must notice whatever makes them hold.
pub(super) fn of_condition(formula: &Term, analysis: &Analysis) -> Keys {
    let reads = analysis.reads(formula);
    if reads.untracked || reads.intentions {
        smallvec![Key::EveryCycle]
    } else {
        sorted(of_reads(reads).collect())
    }
}

/// For the contexts of `+enabled` plans. Time and chance are no reason to try those again:
/// a context such as `math.random < 0.3` must get one try.
pub(super) fn of_contexts(contexts: &[Term], analysis: &Analysis) -> Keys {
    sorted(
        contexts
            .iter()
            .flat_map(|context| of_reads(analysis.reads(context)))
            .collect(),
    )
}

fn of_reads(reads: Reads) -> impl Iterator<Item = Key> {
    let broad = [
        (reads.any_belief, Key::AnyBelief),
        (reads.collections, Key::Collections),
        (reads.intentions, Key::Intentions),
    ];
    let beliefs = reads
        .beliefs
        .into_iter()
        .map(|literal| Key::Belief(BeliefKey::of(&literal)));
    broad
        .into_iter()
        .filter_map(|(is_read, key)| is_read.then_some(key))
        .chain(beliefs)
}

fn sorted(mut keys: Keys) -> Keys {
    keys.sort_unstable();
    keys.dedup();
    keys
}
