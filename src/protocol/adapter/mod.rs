//! The adapter: what one agent has observed of one protocol, and what it may send next.
//!
//! An [`Adapter`] is fixed at load and shared. A [`LocalState`] is plain data that is cheap to clone.

mod ages;
mod emit;
mod facts;
mod flat;
mod journal;
mod key;
mod layout;
mod message;
mod outside;
mod receive;
mod signature;
mod state;
mod table;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use rustc_hash::FxHashSet;

pub(crate) use ages::Census;
pub(crate) use emit::{Approved, Draft, Reason, Refusal};
pub(crate) use journal::Record;
pub(crate) use key::Key;
use layout::{FEW, Layout, TableId, ViewId, bits};
pub(crate) use message::{Message, Observation};
pub(crate) use receive::{Reception, Violation};
pub(crate) use signature::{Signature, Translation};
pub(crate) use state::{Change, LocalState};

use super::{ParameterId, Protocol, RoleId, Schema, SchemaId};
use crate::syntax::bspl::Adornment;
use crate::term::Sym;

/// A protocol as seen from some of its roles.
pub(crate) struct Adapter {
    pub protocol: Arc<Protocol>,
    pub players: Arc<Players>,
    roles: Vec<RoleId>,
    layout: Layout,
    /// One for each schema, and a last one for completion.
    conditions: Vec<Condition>,
    /// For each view, the conditions on it that concern these roles.
    watched: Vec<Vec<usize>>,
    /// For each table, the flat view that alone reads it, if conditions and parameters fit in bit sets.
    sole_reader: Vec<Option<ViewId>>,
}

/// When a message is enabled, or an enactment complete, for a binding of the keys of `view`.
struct Condition {
    view: ViewId,
    known: Vec<ParameterId>,
    unknown: Vec<ParameterId>,
    known_bits: u64,
    unknown_bits: u64,
    /// The `out` keys, which are taken to have values never seen before.
    fresh: Vec<ParameterId>,
    /// `None` for completion.
    sender: Option<RoleId>,
    /// The table whose rows say whether they meet it, and its bit there.
    in_rows: Option<(TableId, usize)>,
}

impl Condition {
    fn new(view: ViewId, known: Vec<ParameterId>, unknown: Vec<ParameterId>) -> Condition {
        Condition {
            view,
            known_bits: bits(&known),
            unknown_bits: bits(&unknown),
            known,
            unknown,
            fresh: Vec::new(),
            sender: None,
            in_rows: None,
        }
    }
}

impl Adapter {
    pub fn new(protocol: Arc<Protocol>, roles: Vec<RoleId>, players: Arc<Players>) -> Adapter {
        let layout = Layout::new(&protocol);
        let enabling = |(schema, shape): (&Schema, &layout::Shape)| {
            let slots = |out, key| {
                schema
                    .slots
                    .iter()
                    .filter(move |slot| slot.out == out && slot.key == key)
            };
            let parameters = |out, key| slots(out, key).map(|slot| slot.parameter);
            let known = parameters(false, true)
                .chain(parameters(false, false))
                .collect();
            let unknown = parameters(true, false).chain(schema.nils.clone()).collect();
            Condition {
                fresh: parameters(true, true).collect(),
                sender: Some(schema.sender),
                ..Condition::new(shape.in_view, known, unknown)
            }
        };
        let mut conditions: Vec<_> = protocol
            .schemas
            .iter()
            .zip(&layout.shapes)
            .map(enabling)
            .collect();
        let outputs = protocol
            .keys()
            .chain(protocol.adorned(Adornment::Out))
            .collect();
        conditions.push(Condition::new(layout.public_view, outputs, Vec::new()));
        let mut watched = vec![Vec::new(); layout.views.len()];
        for (index, condition) in conditions.iter().enumerate() {
            if condition
                .sender
                .is_none_or(|sender| roles.contains(&sender))
            {
                watched[condition.view].push(index);
            }
        }
        let sole_reader: Vec<_> = layout
            .tables
            .iter()
            .map(|table| match table.readers[..] {
                [(view, _)]
                    if layout.views[view].is_flat
                        && watched[view].len().max(protocol.parameters.len()) <= FEW =>
                {
                    Some(view)
                }
                _ => None,
            })
            .collect();
        for (table, view) in sole_reader
            .iter()
            .enumerate()
            .filter_map(|(table, view)| Some((table, (*view)?)))
        {
            for (bit, &index) in watched[view].iter().enumerate() {
                conditions[index].in_rows = Some((table, bit));
            }
        }
        Adapter {
            protocol,
            players,
            roles,
            layout,
            conditions,
            watched,
            sole_reader,
        }
    }

    pub fn plays(&self, role: RoleId) -> bool {
        self.roles.contains(&role)
    }

    pub fn sends(&self, schema: SchemaId) -> bool {
        self.plays(self.protocol.schemas[schema].sender)
    }

    fn completion(&self) -> usize {
        self.conditions.len() - 1
    }
}

/// The agents that play each role of a protocol.
pub(crate) struct Players {
    by_role: Vec<Vec<Sym>>,
    pairs: FxHashSet<(RoleId, Sym)>,
}

impl Players {
    pub fn new(by_role: Vec<Vec<Sym>>) -> Players {
        let pairs = by_role
            .iter()
            .enumerate()
            .flat_map(|(role, agents)| agents.iter().map(move |a| (role, a.clone())));
        Players {
            pairs: pairs.collect(),
            by_role,
        }
    }

    pub fn of(&self, role: RoleId) -> &[Sym] {
        &self.by_role[role]
    }

    pub fn includes(&self, role: RoleId, agent: &Sym) -> bool {
        match self.of(role) {
            [only] => only == agent,
            _ => self.pairs.contains(&(role, agent.clone())),
        }
    }
}
