//! Finds the open enactments in which another agent has a role, for when that agent dies.

use std::collections::BTreeSet;

use im::OrdSet;

use super::table::{Pattern, Row};
use super::{Adapter, Key, LocalState, Message};
use crate::term::{Sym, Term};

fn enactment_of(adapter: &Adapter, message: &Message) -> Key {
    let key = adapter.enactment_of(message.schema, &message.values);
    key.unwrap_or_default()
}

fn messages(row: &Row) -> impl Iterator<Item = &Message> {
    row.at_home().map(|observation| &*observation.message)
}

impl LocalState {
    /// If so, each new message must be given to [`LocalState::note_partners`].
    #[inline]
    pub fn lists_partners(&self) -> bool {
        self.partners.is_some()
    }

    pub fn note_partners(&mut self, adapter: &Adapter, message: &Message) {
        let Some(partners) = &mut self.partners else {
            return;
        };
        for agent in message.agents().filter(|it| **it != self.owner.name) {
            partners.insert((agent.clone(), enactment_of(adapter, message)));
        }
    }

    /// The public keys of the incomplete enactments that name an agent, in order.
    pub fn open_with(&mut self, adapter: &Adapter, agent: &Sym) -> BTreeSet<Key> {
        if !self.lists_partners() {
            self.partners = Some(OrdSet::new());
            let tables = self.tables.clone();
            for (_, row) in tables.iter().flat_map(|table| table.rows.iter()) {
                messages(row).for_each(|message| self.note_partners(adapter, message));
            }
        }
        let from = (agent.clone(), Key::default());
        let later = self.partners.iter().flat_map(|it| it.range(from.clone()..));
        let enactments = later.take_while(|(other, _)| other == agent);
        let naming = enactments.flat_map(|(_, key)| self.naming(adapter, key, agent));
        naming.flat_map(|it| self.open_for(adapter, it)).collect()
    }

    /// The same for those in which this message, which has just been observed, is the first to name it.
    pub fn opened_with(&self, adapter: &Adapter, agent: &Sym, message: &Message) -> Vec<Key> {
        let mut keys = self.open_for(adapter, message);
        let enactment = enactment_of(adapter, message);
        for other in (self.naming(adapter, &enactment, agent)).filter(|it| *it != message) {
            let known = self.open_for(adapter, other);
            keys.retain(|key| !known.contains(key));
        }
        keys
    }

    fn naming<'a>(
        &'a self,
        adapter: &'a Adapter,
        enactment: &'a Key,
        agent: &'a Sym,
    ) -> impl Iterator<Item = &'a Message> {
        let tables = self.tables.iter().zip(&adapter.layout.tables);
        let rows = tables.flat_map(|(table, layout)| {
            let under = (0..layout.keys.len()).map(|at| enactment.get(at).cloned());
            table.scan(under.collect(), None, layout)
        });
        rows.flat_map(|(_, row)| messages(row))
            .filter(move |message| message.agents().any(|it| it == agent))
    }

    /// The public keys that a message bears on, if they are not complete. One that has no value yet is `nil`.
    fn open_for(&self, adapter: &Adapter, message: &Message) -> Vec<Key> {
        let view = &adapter.layout.views[adapter.layout.public_view];
        let slots = &adapter.layout.shapes[message.schema].slots;
        let value = |&key| Some(message.values[slots.get(key)?].clone());
        let (given, mut keys): (Pattern, _) = (view.keys.iter().map(value).collect(), Vec::new());
        self.join(adapter, view, &given, &mut keys);
        if keys.is_empty() {
            let or_nil = |value: Option<Term>| value.unwrap_or_else(|| Term::atom("nil"));
            keys.push(given.into_iter().map(or_nil).collect());
        }
        keys.sort_unstable();
        keys.dedup();
        keys.retain(|key| {
            let exactly = key.iter().cloned().map(Some).collect();
            let mut complete = self.meeting(adapter, adapter.completion(), exactly, None);
            complete.next().is_none()
        });
        keys
    }
}
