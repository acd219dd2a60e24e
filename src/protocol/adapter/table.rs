//! The observations under each binding of one set of keys.

use std::ops::Bound;
use std::sync::Arc;

use im::OrdSet;
use smallvec::SmallVec;

use super::Key;
use super::layout::{Layout, TableId, TableLayout};
use super::message::{Casting, Message, Observation, agent_in};
use super::rows::Rows;
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

/// A key of which only some values are given.
pub(super) type Pattern = SmallVec<[Option<Term>; 2]>;

pub(super) fn fits(key: &[Term], pattern: &[Option<Term>]) -> bool {
    key.iter()
        .zip(pattern)
        .all(|(value, wanted)| wanted.as_ref().is_none_or(|wanted| wanted == value))
}

fn prefix(pattern: &[Option<Term>]) -> Key {
    pattern.iter().map_while(Clone::clone).collect()
}

/// A scan can be resumed `after` the last key that it gave.
fn range_from(prefix: &Key, after: Option<&Key>) -> (Bound<Key>, Bound<Key>) {
    (
        after.map_or_else(
            || Bound::Included(prefix.clone()),
            |after| Bound::Excluded(after.clone()),
        ),
        Bound::Unbounded,
    )
}

/// The members that fit, in order.
pub(super) fn scan<'a>(
    set: &'a OrdSet<Key>,
    pattern: Pattern,
    after: Option<&Key>,
) -> impl Iterator<Item = &'a Key> + use<'a> {
    let prefix = prefix(&pattern);
    let members = set
        .range(range_from(&prefix, after))
        .take_while(move |key| key.starts_with(&prefix));
    members.filter(move |key| fits(key, &pattern))
}

#[derive(Clone, Default)]
pub(super) struct Table {
    pub rows: Rows<Row>,
    /// A position, the value there, and then the whole key.
    index: OrdSet<Key>,
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Row {
    /// In the order of the schemas.
    pub observations: Vec<Observation>,
    /// The roles bound for exactly this key, by role.
    pub cast: Option<Arc<[Casting]>>,
    /// For a flat view, a bit for each of its watched conditions that is met. It saves searching for that.
    pub met: u64,
    /// For a flat view, a bit for each parameter that is known. It saves visiting the messages.
    pub known: u64,
}

fn index_entry(key: &Key, at: usize) -> Key {
    [at.into(), key[at].clone()]
        .into_iter()
        .chain(key.iter().cloned())
        .collect()
}

impl Table {
    /// Has `edit` work on a row, which is made if there is none.
    #[inline(always)]
    pub fn edit<T>(
        &mut self,
        key: &Key,
        layout: &TableLayout,
        edit: impl FnOnce(&mut Row) -> T,
    ) -> T {
        let mut new = None;
        let result = edit((self.rows.get_mut(key)).unwrap_or_else(|| new.insert(Row::default())));
        if let Some(row) = new.filter(|row| !row.observations.is_empty()) {
            self.insert(key, row, layout);
        }
        result
    }

    fn insert(&mut self, key: &Key, row: Row, layout: &TableLayout) {
        for &at in &layout.indexed {
            self.index.insert(index_entry(key, at));
        }
        self.rows.insert(key.clone(), row);
    }

    pub fn remove(&mut self, key: &Key, layout: &TableLayout) -> Option<Row> {
        for &at in &layout.indexed {
            self.index.remove(&index_entry(key, at));
        }
        self.rows.remove(key)
    }

    /// The rows that fit, in key order.
    pub fn scan<'a>(
        &'a self,
        pattern: Pattern,
        after: Option<&Key>,
        layout: &TableLayout,
    ) -> Box<dyn Iterator<Item = (&'a Key, &'a Row)> + 'a> {
        let prefix = prefix(&pattern);
        if prefix.len() == layout.keys.len() {
            return Box::new(
                self.rows
                    .get_key_value(&prefix)
                    .filter(|_| after.is_none())
                    .into_iter(),
            );
        }
        let indexed = layout
            .indexed
            .iter()
            .find(|&&at| prefix.is_empty() && pattern[at].is_some());
        if let Some(&at) = indexed {
            let entry = [Some(at.into()), pattern[at].clone()]
                .into_iter()
                .chain(pattern)
                .collect();
            let after = after.map(|key| index_entry(key, at));
            let keys = scan(&self.index, entry, after.as_ref())
                .map(|entry| entry[2..].iter().cloned().collect::<Key>());
            return Box::new(keys.filter_map(|key| self.rows.get_key_value(&key)));
        }
        let rows = self
            .rows
            .from(after.unwrap_or(&prefix))
            .skip(usize::from(
                after.is_some_and(|key| self.rows.get(key).is_some()),
            ))
            .take_while(move |(key, _)| key.starts_with(&prefix));
        Box::new(rows.filter(move |(key, _)| fits(key, &pattern)))
    }
}

impl Row {
    /// Only for a flat view, where all messages in the row agree.
    #[inline(always)]
    pub fn value_of(&self, layout: &Layout, parameter: ParameterId) -> Option<&Term> {
        self.observations
            .iter()
            .find_map(|Observation { message, .. }| {
                message
                    .values
                    .get(layout.shapes[message.schema].slots.get(parameter)?)
            })
    }

    #[inline]
    pub fn agent(&self, role: RoleId) -> Option<&Sym> {
        agent_in(self.cast.as_deref()?, role)
    }

    /// Only for a flat view. `parameters` is the bit set of the schema's parameters, which settles most cases.
    #[inline]
    pub fn has_message(&self, schema: SchemaId, parameters: u64) -> bool {
        self.known & parameters == parameters
            && self
                .observations
                .iter()
                .any(|seen| seen.message.schema == schema)
    }

    pub fn at_home(&self) -> impl Iterator<Item = &Observation> {
        self.observations
            .iter()
            .filter(|observation| observation.is_at_home())
    }

    /// Adds an observation. False if the row learns nothing from it.
    ///
    /// Of the many messages that a parent key has under it, the row keeps only enough to show which
    /// parameters are known, and which of them have several values.
    pub fn add(&mut self, new: Observation) -> bool {
        let schema = new.message.schema;
        let start = self
            .observations
            .partition_point(|old| old.message.schema < schema);
        let count = self.observations[start..]
            .iter()
            .take_while(|old| old.message.schema == schema)
            .count();
        if let [first, others @ ..] = &mut self.observations[start..start + count] {
            first.sent |= new.sent;
            first.received |= new.received;
            let differs_first_here = |(at, value): (usize, &Term)| {
                *value != new.message.values[at]
                    && others
                        .iter()
                        .all(|other| other.message.values[at] == *value)
            };
            if !first
                .message
                .values
                .iter()
                .enumerate()
                .any(differs_first_here)
            {
                return false;
            }
        }
        self.observations.insert(start + count, new);
        true
    }

    /// Records the roles that `message` binds for this row's key. False if none was new.
    pub fn learn_cast(&mut self, table: TableId, message: &Message) -> bool {
        let old = self.cast.as_deref().unwrap_or_default();
        if std::ptr::eq(old, &*message.cast) {
            return false;
        }
        if old.is_empty() && message.cast.iter().all(|casting| casting.table == table) {
            self.cast = Some(message.cast.clone());
            return true;
        }
        let is_new =
            |new: &&Casting| new.table == table && old.iter().all(|old| old.role != new.role);
        let mut merged: SmallVec<[Casting; 4]> =
            message.cast.iter().filter(is_new).cloned().collect();
        if merged.is_empty() {
            return false;
        }
        merged.extend(old.iter().cloned());
        merged.sort_by_key(|casting| casting.role);
        self.cast = Some(if merged[..] == message.cast[..] {
            message.cast.clone()
        } else {
            merged[..].into()
        });
        true
    }
}
