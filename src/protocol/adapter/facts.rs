//! What is known for one key binding.

use std::sync::Arc;

use smallvec::SmallVec;

use super::layout::{Layout, View, ViewId};
use super::message::{Casting, Message, agent_in};
use super::owner::Owner;
use super::setup::Condition;
use super::table::{Row, Table};
use super::{Adapter, Draft, Key};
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

impl<'a> Facts<'a> {
    /// `key` binds the keys of `view`. The keys in `fresh` are taken to have unused values.
    #[inline]
    pub fn new(
        tables: &'a [Table],
        adapter: &'a Adapter,
        view: ViewId,
        key: &[Term],
        fresh: &'a [ParameterId],
    ) -> Facts<'a> {
        let view = &adapter.layout.views[view];
        let mut rows = SmallVec::new();
        for source in &view.sources {
            if let Some(row) = tables[source.table]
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

    /// A message with a value for a fresh key belongs to another sub-key than the message that is to be sent.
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
        self.casts().rev().find_map(|cast| agent_in(cast, role))
    }

    /// The cast of all the roles that are bound, if one row has it.
    #[inline]
    pub fn whole_cast(&self) -> Option<&'a Arc<[Casting]>> {
        let mut casts = self.casts();
        casts.next().filter(|_| casts.next().is_none())
    }

    /// A role that `message` binds otherwise than these facts, which are those for its key.
    pub fn miscast(&self, adapter: &Adapter, message: &Message) -> Option<RoleId> {
        if self
            .whole_cast()
            .is_some_and(|cast| Arc::ptr_eq(cast, &message.cast))
        {
            return None;
        }
        let schema = &adapter.protocol.schemas[message.schema];
        let differs = |new: &&Casting| {
            // What is said of a third party under a parent key does not contradict a sub-key's binding.
            let takes_part = new.role == schema.sender || schema.receivers.contains(&new.role);
            let keys = &adapter.layout.tables[new.table].keys;
            let mut known = self.castings().filter(|old| old.role == new.role);
            known
                .find(|old| takes_part || adapter.layout.is_within(old.table, keys))
                .is_some_and(|old| old.agent != new.agent)
        };
        message
            .cast
            .iter()
            .find(differs)
            .map(|casting| casting.role)
    }

    pub fn form(&self, adapter: &Adapter, schema: SchemaId) -> Draft {
        adapter.form(
            schema,
            |parameter| Some(self.known(parameter).to_term()),
            |role| self.agent(role),
        )
    }

    #[inline]
    pub fn satisfy(&self, condition: &Condition, owner: &Owner) -> bool {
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
            && owner.may_send(sender, self.agent(sender))
    }
}
