//! For each agent and kind of literal: what reaches it, and which clauses read that.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::values::Values;
use crate::check::code::name_of;
use crate::protocol::Slot;
use crate::term::Term;

/// How a literal reaches an agent.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Channel {
    Belief,
    Rule,
    /// An event with no belief.
    Signal,
    Goal,
    /// A test goal or an `askOne`.
    Question,
    /// The heads of the plans for a goal.
    Head,
    /// A goal's arguments once it has been achieved.
    Outcome,
    /// The value of a protocol's parameter, which is the only argument.
    Parameter,
}

/// Namespaces are not told apart, as a program may compute them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key<'u> {
    pub name: &'u str,
    pub arity: usize,
    pub is_negated: bool,
}

#[derive(Clone)]
pub(crate) struct Supply {
    pub args: Vec<Values>,
    pub sources: Values,
    /// The names of its other annotations.
    pub annots: Values,
}

pub(crate) enum Found {
    Nothing,
    /// Something that the code does not show may supply it.
    Unknown,
    Supply(Supply),
}

/// A unit, or `None` for what may reach any.
pub(crate) type Owner = Option<usize>;

#[derive(Default)]
struct Cell {
    supplies: Vec<(Channel, Supply)>,
    /// Clauses by their number, with what each reads.
    readers: SmallVec<[(usize, &'static [Channel]); 2]>,
    /// The channels of all its readers.
    read: u8,
    is_assumed: bool,
}

#[derive(Default)]
pub(crate) struct Tables<'u> {
    cells: FxHashMap<(Owner, Key<'u>), Cell>,
    /// The clauses to follow again.
    stale: VecDeque<usize>,
    is_stale: Vec<bool>,
}

impl<'u> Key<'u> {
    pub fn of(literal: &'u Term) -> Key<'u> {
        Key {
            name: name_of(literal),
            arity: literal.args().len(),
            is_negated: literal.is_negated(),
        }
    }

    pub(super) fn of_parameter(slot: &'u Slot) -> Key<'u> {
        Key {
            name: &slot.name.atom,
            arity: 1,
            is_negated: false,
        }
    }
}

impl Supply {
    pub fn filled(arity: usize, values: &Values) -> Supply {
        Supply {
            args: vec![values.clone(); arity],
            sources: values.clone(),
            annots: values.clone(),
        }
    }

    fn join(&mut self, other: &Supply) -> bool {
        let columns = self.args.iter_mut().zip(&other.args);
        let grew = self.sources.join(&other.sources) | self.annots.join(&other.annots);
        columns.fold(grew, |grew, (own, other)| own.join(other) | grew)
    }
}

fn bits(channels: &[Channel]) -> u8 {
    (channels.iter()).fold(0, |bits, &channel| bits | 1 << channel as u8)
}

impl<'u> Tables<'u> {
    pub(super) fn new(clauses: usize) -> Tables<'u> {
        Tables {
            cells: FxHashMap::default(),
            stale: (0..clauses).collect(),
            is_stale: vec![true; clauses],
        }
    }

    pub(super) fn next_stale(&mut self) -> Option<usize> {
        let clause = self.stale.pop_front()?;
        self.is_stale[clause] = false;
        Some(clause)
    }

    /// With no channel, all its readers.
    fn wake(&mut self, place: (Owner, Key<'u>), channel: Option<Channel>) {
        for &(clause, read) in &self.cells[&place].readers {
            if channel.is_none_or(|it| read.contains(&it))
                && !std::mem::replace(&mut self.is_stale[clause], true)
            {
                self.stale.push_back(clause);
            }
        }
    }

    pub(super) fn add(&mut self, owner: Owner, channel: Channel, key: Key<'u>, supply: &Supply) {
        let Cell { supplies, read, .. } = self.cells.entry((owner, key)).or_default();
        let grew = match supplies.iter_mut().find(|(own, _)| *own == channel) {
            Some((_, known)) => known.join(supply),
            None => {
                supplies.push((channel, supply.clone()));
                true
            }
        };
        if grew && *read & bits(&[channel]) != 0 {
            self.wake((owner, key), Some(channel));
        }
    }

    pub(super) fn watch(
        &mut self,
        clause: usize,
        unit: usize,
        channels: &'static [Channel],
        key: Key<'u>,
    ) {
        for owner in [Some(unit), None] {
            let cell = self.cells.entry((owner, key)).or_default();
            cell.readers.push((clause, channels));
            cell.read |= bits(channels);
        }
    }

    fn supplies(
        &self,
        unit: usize,
        channels: &[Channel],
        key: Key<'u>,
    ) -> impl Iterator<Item = &(Channel, Supply)> {
        let cells = [Some(unit), None].map(|owner| self.cells.get(&(owner, key)));
        let all = cells.into_iter().flatten().flat_map(|cell| &cell.supplies);
        all.filter(|(channel, _)| channels.contains(channel))
    }

    pub fn find(&self, unit: usize, channels: &[Channel], key: Key<'u>) -> Found {
        let mut supplies = self.supplies(unit, channels, key);
        let Some((_, first)) = supplies.next() else {
            return Found::Nothing;
        };
        let mut all = first.clone();
        for (_, other) in supplies {
            all.join(other);
        }
        Found::Supply(all)
    }

    /// With `None`, whether any unit reads it.
    pub fn is_read(&self, owner: Owner, channel: Channel, key: Key<'u>) -> bool {
        (self.cells.get(&(owner, key))).is_some_and(|cell| cell.read & bits(&[channel]) != 0)
    }

    pub(super) fn is_assumed(&self, unit: usize, key: Key<'u>) -> bool {
        (self.cells.get(&(Some(unit), key))).is_some_and(|cell| cell.is_assumed)
    }

    /// Takes what nothing supplies to hold anything. Otherwise one slip would make all that depends on it look wrong.
    pub(super) fn assume_what_is_missing(&mut self) {
        let is_missing = |&(&(owner, key), cell): &(&(Owner, Key<'u>), &Cell)| {
            let lacks = |unit, channels| self.supplies(unit, channels, key).next().is_none();
            owner.is_some_and(|unit| cell.readers.iter().any(|(_, it)| lacks(unit, it)))
        };
        let missing = Vec::from_iter(
            self.cells
                .iter()
                .filter(is_missing)
                .map(|(place, _)| *place),
        );
        for place in missing {
            self.cells.entry(place).or_default().is_assumed = true;
            self.wake(place, None);
        }
    }
}
