//! The parts of an agent's state, and the ways in which a step uses them.

use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;

use crate::term::{Bindings, Kind, Term};

/// How many values tell apart the places of one region.
const PARTS: usize = 6;
/// A larger argument counts as a variable, so that no hash takes long.
const LARGEST: u32 = 32;

/// Places in different regions never overlap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Region {
    /// What all agents share: the directory, the set of agents and the environment. Every step reads it.
    World,
    /// What has no finer region, such as plans, rules, collections and settings. Every step of the agent reads it.
    Agent,
    /// The facts of the predicate with this key.
    Belief(u64),
    /// The waiters on the predicate with this key.
    Watch(u64),
    /// The waiters for the event with this key.
    Event(u64),
    /// The waiter for the answer to the message with this id.
    Answer(u64),
    /// The order in which intentions began to wait.
    Arrivals,
    /// By the keys that all messages of an enactment share.
    Enactment,
    /// The count of generated ids.
    Ids,
    Random,
    /// The mail to this agent, if it keeps its order.
    Route(u64),
    /// The order among the timers of this length.
    Timers(u64),
    /// Stands for whatever the explorer must keep in order, under a number of its own choice.
    Order(u64),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Place {
    pub region: Region,
    /// Hashes of values. 0 stands for any.
    parts: [u64; PARTS],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Use {
    Read,
    /// A read that also sees the order in which the place was written.
    Scan,
    Write,
    /// A write that commutes with others of its kind, unless something scans the place.
    Append,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Access {
    /// The stable hash of its name. 0 for what belongs to no agent.
    pub agent: u64,
    pub place: Place,
    pub how: Use,
}

/// Something that most programs never look at. The explorer ignores it until one does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Sight {
    /// The time, in milliseconds.
    Clock,
    /// The time, finely enough to count reasoning cycles.
    FineClock,
    Chance,
    /// Other intentions than the one that is running.
    Intentions,
    /// The numbers of intentions or of messages.
    Numbers,
    /// All beliefs, whatever their names.
    Everything,
    /// The text of a generated id.
    IdText,
    /// The order of the keys of different enactments.
    KeyOrder,
    /// The order of keys within one enactment.
    SubKeyOrder,
    /// A generated id among the keys that all messages of an enactment share.
    KeyIds,
    /// A generated id among its other keys.
    SubKeyIds,
    /// Something that happens once in a reasoning cycle, such as the test of a goal condition.
    Cycles,
    /// One of the project's own internal actions.
    UserAction,
    /// A rule, which may gather answers in their order.
    Rule,
}

impl Place {
    pub fn whole(region: Region) -> Place {
        Place {
            region,
            parts: [0; PARTS],
        }
    }

    /// `parts` are hashes, with `None` for any value.
    pub fn within(region: Region, parts: impl IntoIterator<Item = Option<u64>>) -> Place {
        let mut place = Place::whole(region);
        for (own, given) in place.parts.iter_mut().zip(parts) {
            *own = given.map_or(0, |hash| hash | 1);
        }
        place
    }

    /// The enactments whose shared keys have these values, with `None` for any.
    /// What has no such keys, like the message that starts an enactment, has a place of its own.
    pub fn enactment<'t>(keys: impl IntoIterator<Item = Option<&'t Term>>) -> Place {
        let mut hashes = keys
            .into_iter()
            .map(|key| value_hash(key?, 0, None))
            .peekable();
        let keyless = hashes.peek().is_none().then_some(Some(0));
        Place::within(Region::Enactment, hashes.chain(keyless))
    }

    /// Overlaps the place of every literal whose arguments may unify with these. Without bindings they are free-standing.
    pub fn literal(region: Region, args: &[Term], base: u32, bindings: Option<&Bindings>) -> Place {
        let leaf = args
            .first()
            .and_then(|first| leaf_hash(first, base, bindings));
        let values = args.iter().map(|arg| value_hash(arg, base, bindings));
        Place::within(region, [leaf].into_iter().chain(values))
    }

    pub fn overlaps(&self, other: &Place) -> bool {
        let mut pairs = self.parts.iter().zip(&other.parts);
        self.region == other.region && pairs.all(|(a, b)| a == b || *a == 0 || *b == 0)
    }
}

impl Use {
    pub fn changes(self) -> bool {
        matches!(self, Use::Write | Use::Append)
    }
}

impl Access {
    pub fn overlaps(&self, other: &Access) -> bool {
        self.agent == other.agent && self.place.overlaps(&other.place)
    }

    /// Whether two steps with these accesses may fail to commute.
    pub fn conflicts_with(&self, other: &Access) -> bool {
        let both_append = self.how == Use::Append && other.how == Use::Append;
        (self.how.changes() || other.how.changes()) && !both_append && self.overlaps(other)
    }
}

/// Has a fixed seed, so that all threads agree on it.
pub(crate) fn hash_of(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

fn looked_up<'t>(term: &'t Term, base: u32, bindings: Option<&'t Bindings>) -> (&'t Term, u32) {
    bindings.map_or((term, base), |bindings| bindings.deref(term, base))
}

/// Equal for terms that unify. `None` if the term has a variable or is anything but plain data.
/// Annotations are left out, as terms with different ones may unify.
fn value_hash(term: &Term, base: u32, bindings: Option<&Bindings>) -> Option<u64> {
    let (mut hash, mut unread) = (0, smallvec::SmallVec::<[_; 8]>::from_iter([(term, base)]));
    for _ in 0..LARGEST {
        let Some((term, base)) = unread.pop() else {
            return Some(hash);
        };
        let (term, base) = looked_up(term, base, bindings);
        hash = hash_of((hash, outside_hash(term)?));
        match term {
            Term::Cons(cell) => unread.extend([(&cell.tail, base), (&cell.head, base)]),
            _ => unread.extend(term.args().iter().map(|arg| (arg, base))),
        }
    }
    None
}

/// Follows first arguments to the end, so that `order(1, _)` is told from `order(2, _)`.
fn leaf_hash(term: &Term, base: u32, bindings: Option<&Bindings>) -> Option<u64> {
    let (mut term, mut base) = looked_up(term, base, bindings);
    for _ in 0..LARGEST {
        let hash = outside_hash(term)?;
        let Some(first) = term.args().first() else {
            return Some(hash);
        };
        (term, base) = looked_up(first, base, bindings);
    }
    None
}

fn outside_hash(term: &Term) -> Option<u64> {
    match term {
        Term::Var(_) => None,
        Term::Cons(_) => Some(1),
        Term::Atom(name) => Some(name.stable_hash()),
        Term::Compound(_) if term.kind() == Some(Kind::Literal) => Some(term.name()?.stable_hash()),
        Term::Compound(_) => None,
        _ => Some(hash_of(term)),
    }
}

/// Whether a text is or holds something like `seller-1`, the form of the values that `!attempt` makes up for keys.
pub(crate) fn is_like_generated_id(text: &str) -> bool {
    let is_start = |three: &[u8]| {
        (three[0].is_ascii_alphanumeric() || three[0] == b'_' || !three[0].is_ascii())
            && three[1] == b'-'
            && three[2].is_ascii_digit()
    };
    text.as_bytes().windows(3).any(is_start)
}

pub(crate) fn has_generated_id(term: &Term) -> bool {
    let mut has_one = false;
    term.walk(|part| {
        has_one |= part.as_str().is_some_and(is_like_generated_id);
        !has_one
    });
    has_one
}
