//! What is worked out from a protocol at load, for the roles that an agent plays.

use std::sync::Arc;

use super::layout::{FEW, Layout, Shape, TableId, ViewId, bits};
use super::message::Casting;
use super::{Key, Message, Players};
use crate::protocol::{ParameterId, Protocol, RoleId, Schema, SchemaId};
use crate::syntax::bspl::Adornment;
use crate::term::{Sym, Term};

/// A protocol as seen from some of its roles.
pub(crate) struct Adapter {
    pub protocol: Arc<Protocol>,
    /// As they are at the start.
    pub players: Arc<Players>,
    /// Those that its agents play, or may come to play.
    pub(super) roles: Vec<RoleId>,
    /// Of each schema.
    pub(super) names: Vec<Sym>,
    pub(super) layout: Layout,
    /// One for each schema, and a last one for completion.
    pub(super) conditions: Vec<Condition>,
    /// For each view, the conditions on it that concern these roles.
    pub(super) watched: Vec<Vec<usize>>,
    /// For each table, the flat view that alone reads it, if conditions and parameters fit in bit sets.
    pub(super) sole_reader: Vec<Option<ViewId>>,
    /// For each view, its watched conditions as bit sets.
    pub(super) row_tests: Vec<Vec<RowTest>>,
}

/// When a message is enabled, or an enactment complete, for a binding of the keys of `view`.
pub(super) struct Condition {
    pub view: ViewId,
    pub known: Vec<ParameterId>,
    pub unknown: Vec<ParameterId>,
    /// The `out` keys, which are taken to have values never seen before.
    pub fresh: Vec<ParameterId>,
    /// `None` for completion.
    pub sender: Option<RoleId>,
    /// The table whose rows record this condition, and its bit in `Row::met`.
    pub in_rows: Option<(TableId, usize)>,
}

impl Condition {
    fn new(view: ViewId, known: Vec<ParameterId>, unknown: Vec<ParameterId>) -> Condition {
        Condition {
            view,
            known,
            unknown,
            fresh: Vec::new(),
            sender: None,
            in_rows: None,
        }
    }

    fn as_bits(&self, index: usize) -> RowTest {
        RowTest {
            condition: index,
            known: bits(&self.known),
            mentioned: bits(&self.known) | bits(&self.unknown),
            sender: self.sender,
        }
    }
}

pub(super) struct RowTest {
    pub condition: usize,
    known: u64,
    mentioned: u64,
    pub sender: Option<RoleId>,
}

impl RowTest {
    /// Whether the parameters in the bit set `known` include all that must be known, and none that must not.
    #[inline]
    pub fn accepts(&self, known: u64) -> bool {
        known & self.mentioned == self.known
    }
}

impl Adapter {
    pub fn new(protocol: Arc<Protocol>, roles: Vec<RoleId>, players: Arc<Players>) -> Adapter {
        let layout = Layout::new(&protocol);
        let enabling = |(schema, shape): (&Schema, &Shape)| {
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
        let tests_of = |watched: &Vec<usize>| {
            watched
                .iter()
                .map(|&it| conditions[it].as_bits(it))
                .collect()
        };
        Adapter {
            names: (protocol.schemas.iter().map(|it| Sym::intern(&it.name.atom))).collect(),
            row_tests: watched.iter().map(tests_of).collect(),
            protocol,
            players,
            roles,
            layout,
            conditions,
            watched,
            sole_reader,
        }
    }

    /// Whether the role is one that its agents can play. A local state says whether one does.
    pub fn plays(&self, role: RoleId) -> bool {
        self.roles.contains(&role)
    }

    pub fn sends(&self, schema: SchemaId) -> bool {
        self.plays(self.protocol.schemas[schema].sender)
    }

    #[inline]
    pub fn has_out_keys(&self, schema: SchemaId) -> bool {
        !self.conditions[schema].fresh.is_empty()
    }

    /// The index of the condition for completion.
    pub(super) fn completion(&self) -> usize {
        self.conditions.len() - 1
    }

    pub(super) fn parameter_name(&self, parameter: ParameterId) -> &str {
        &self.protocol.parameters[parameter].name.atom
    }

    pub(super) fn role_name(&self, role: RoleId) -> &str {
        &self.protocol.roles[role].name.atom
    }

    /// The enactment that a key of any message belongs to: its values for the keys that all messages share.
    /// `None` if they share none, as then no part of the state is independent of the rest.
    pub fn enactment(&self, key: &[Term]) -> Option<Key> {
        match key.get(..self.layout.root)? {
            [] => None,
            [only] => Some(Key::One(only.clone())),
            root => Some(Key::Other(root.into())),
        }
    }

    /// The enactment of a message with these values; only its shared keys are looked at.
    pub fn enactment_of(&self, schema: SchemaId, values: &[Term]) -> Option<Key> {
        self.enactment(&Key::project(
            values,
            &self.layout.shapes[schema].home.positions,
        ))
    }

    /// Whether a message from elsewhere can be handled at all.
    pub(super) fn is_well_formed(&self, message: &Message) -> bool {
        let Some(schema) = self.protocol.schemas.get(message.schema) else {
            return false;
        };
        let shape = &self.layout.shapes[message.schema];
        let is_parent = |table: TableId| {
            table < self.layout.tables.len()
                && self
                    .layout
                    .is_within(table, &self.layout.views[shape.view].keys)
        };
        // The roles must rise, so each is counted once.
        let (mut least, mut parties) = (0, 0);
        for &Casting { role, table, .. } in &*message.cast {
            if role < least || table != shape.home.table && !is_parent(table) {
                return false;
            }
            least = role.saturating_add(1);
            parties += usize::from(shape.takes_part.get(role) == Some(&true));
        }
        least <= shape.takes_part.len()
            && parties == shape.parties
            && message.values.len() == schema.slots.len()
            && message.values.literal().is_ground()
    }
}
