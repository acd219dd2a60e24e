//! What is known for one key binding.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::{Layout, View, ViewId};
use super::message::{Casting, Message};
use super::table::Row;
use super::{Adapter, Condition, Draft, Key, LocalState};
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known<'a> {
    No,
    As(&'a Term),
    /// Bound differently under different sub-keys, so no one value can be sent for this key.
    Severally,
}

impl Known<'_> {
    /// As shown in a belief or an event.
    #[inline]
    pub fn to_term(self) -> Term {
        match self {
            Known::No => Term::atom("nil"),
            Known::As(value) => value.clone(),
            Known::Severally => Term::atom("several"),
        }
    }
}

/// The rows that bear on a binding of the keys of a view.
pub(super) struct Facts<'a> {
    layout: &'a Layout,
    view: &'a View,
    /// The keys that are taken to have unused values.
    fresh: &'a [ParameterId],
    /// With their tables, from few keys to many.
    rows: SmallVec<[(usize, &'a Row); 2]>,
}

impl LocalState {
    /// `key` binds the keys of `view`. The keys in `fresh` are taken to have unused values.
    #[inline]
    pub(super) fn facts<'a>(
        &'a self,
        adapter: &'a Adapter,
        view: ViewId,
        key: &[Term],
        fresh: &'a [ParameterId],
    ) -> Facts<'a> {
        let view = &adapter.layout.views[view];
        let mut rows = SmallVec::new();
        for source in &view.sources {
            if let Some(row) = self.tables[source.table]
                .rows
                .get(&Key::project(key, &source.positions))
            {
                rows.push((source.table, row));
            }
        }
        Facts {
            layout: &adapter.layout,
            view,
            fresh,
            rows,
        }
    }
}

impl<'a> Facts<'a> {
    /// It has a value for a fresh key, so it is a sibling of the message to come.
    #[inline]
    fn is_sibling(&self, message: &Message) -> bool {
        self.fresh
            .iter()
            .any(|key| self.layout.shapes[message.schema].parameters.contains(key))
    }

    pub fn related(&self) -> impl Iterator<Item = &'a Message> {
        let messages = self.rows.iter().flat_map(move |&(table, row)| {
            let messages = row
                .observations
                .iter()
                .map(|observation| &*observation.message);
            messages.filter(move |message| self.view.through[message.schema] == Some(table))
        });
        messages.filter(move |message| !self.is_sibling(message))
    }

    #[inline]
    pub fn known(&self, parameter: ParameterId) -> Known<'a> {
        let mut known = Known::No;
        for &(table, row) in &self.rows {
            for observation in &row.observations {
                let message = &*observation.message;
                let Some(at) = self.layout.shapes[message.schema].slots.get(parameter) else {
                    continue;
                };
                // Integrity has made all messages under exactly these keys agree.
                if self.view.is_flat {
                    return Known::As(&message.values[at]);
                }
                // A sibling shows only that the parent key is in use.
                if self.view.through[message.schema] != Some(table)
                    || self.is_sibling(message) && !self.view.keys.contains(&parameter)
                {
                    continue;
                }
                match known {
                    Known::As(old) if *old != message.values[at] => return Known::Severally,
                    _ => known = Known::As(&message.values[at]),
                }
            }
        }
        known
    }

    pub fn casts(&self) -> impl DoubleEndedIterator<Item = &'a Arc<[Casting]>> {
        self.rows.iter().filter_map(|(_, row)| row.cast.as_ref())
    }

    /// From many keys to few, so the first for a role is the one that counts.
    pub fn castings(&self) -> impl Iterator<Item = &'a Casting> {
        self.casts().rev().flat_map(|cast| cast.iter())
    }

    #[inline]
    pub fn agent(&self, role: RoleId) -> Option<&'a Sym> {
        let casting = self
            .casts()
            .rev()
            .find_map(|cast| cast.iter().find(|casting| casting.role == role));
        casting.map(|casting| &casting.agent)
    }

    /// The cast of all the roles that are bound, if one row has it.
    #[inline]
    pub fn whole_cast(&self) -> Option<&'a Arc<[Casting]>> {
        let mut casts = self.casts();
        casts.next().filter(|_| casts.next().is_none())
    }

    pub fn form(&self, adapter: &Adapter, schema: SchemaId) -> Draft {
        let definition = &adapter.protocol.schemas[schema];
        let mut form = Draft {
            schema,
            values: SmallVec::new(),
            receivers: SmallVec::new(),
        };
        definition.slots.iter().for_each(|slot| {
            form.values
                .push((!slot.out).then(|| self.known(slot.parameter).to_term()))
        });
        definition
            .receivers
            .iter()
            .for_each(|&role| form.receivers.push(self.agent(role).cloned()));
        form
    }

    #[inline]
    pub fn satisfy(&self, condition: &Condition, owner: &Sym) -> bool {
        let Some(sender) = condition.sender else {
            return condition
                .known
                .iter()
                .rev()
                .all(|&parameter| !matches!(self.known(parameter), Known::No));
        };
        condition
            .unknown
            .iter()
            .all(|&parameter| matches!(self.known(parameter), Known::No))
            && condition
                .known
                .iter()
                .rev()
                .all(|&parameter| matches!(self.known(parameter), Known::As(_)))
            && self.agent(sender).is_none_or(|agent| agent == owner)
    }
}
