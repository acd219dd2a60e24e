//! Which tables a protocol's local state needs, and where to look for what is known.
//!
//! A message is related to a key binding if it agrees on the keys that both have. So it is filed once
//! for each such overlap, and what is known for a binding takes one look-up per overlap.

use std::collections::{BTreeMap, BTreeSet};

use crate::protocol::{ParameterId, Protocol, Schema};

pub(super) type TableId = usize;
pub(super) type ViewId = usize;

/// Keys are always listed in one order, with those that more messages carry, the parents, first.
type Keys = Vec<ParameterId>;

pub(super) struct Layout {
    pub tables: Vec<TableLayout>,
    pub views: Vec<View>,
    /// One for each schema.
    pub shapes: Vec<Shape>,
    pub public_view: ViewId,
    /// How many leading keys all tables share.
    pub root: usize,
}

pub(super) struct TableLayout {
    pub keys: Keys,
    /// The positions of later keys by which a join may have to search.
    pub indexed: Vec<usize>,
    /// The views that read this table, each with the number of that source.
    pub readers: Vec<(ViewId, usize)>,
}

/// A set of keys for whose bindings something is asked.
pub(super) struct View {
    pub keys: Keys,
    /// From few keys to many.
    pub sources: Vec<Projection>,
    /// For each schema, the one table through which it is related, if any.
    pub through: Vec<Option<TableId>>,
    /// It reads one table, where each message that bears on it has exactly its keys.
    pub is_flat: bool,
}

/// A table, and where its keys are found in a longer list of values.
pub(super) struct Projection {
    pub table: TableId,
    pub positions: Vec<usize>,
}

/// Where the messages of one schema are filed and looked up.
pub(super) struct Shape {
    /// The parameter in each slot.
    pub parameters: Vec<ParameterId>,
    pub slots: Slots,
    pub view: ViewId,
    pub in_view: ViewId,
    /// The table of exactly its keys.
    pub home: Projection,
    /// The other tables that it is filed in.
    pub away: Vec<Projection>,
    /// The slots of the keys of `in_view`.
    pub in_keys: Vec<usize>,
    /// Its keys, as far as they fit in a bit set.
    pub key_bits: u64,
    /// For each role, whether it sends or receives the message.
    pub takes_part: Vec<bool>,
    /// How many do.
    pub parties: usize,
}

/// Up to this many parameters, or conditions, fit in a bit set.
pub(super) const FEW: usize = u64::BITS as usize;

pub(super) fn bits(parameters: &[ParameterId]) -> u64 {
    parameters
        .iter()
        .filter(|&&parameter| parameter < FEW)
        .fold(0, |bits, parameter| bits | 1 << parameter)
}

/// The slot of each parameter that a message carries.
pub(super) struct Slots {
    /// For the first parameters, which in most protocols are all.
    direct: [Option<u16>; FEW],
    later: BTreeMap<ParameterId, usize>,
    /// The first parameters again, as a set.
    pub bits: u64,
}

impl Slots {
    fn new(parameters: &[ParameterId]) -> Slots {
        let mut slots = Slots {
            direct: [None; FEW],
            later: BTreeMap::new(),
            bits: bits(parameters),
        };
        for (at, &parameter) in parameters.iter().enumerate() {
            match slots.direct.get_mut(parameter) {
                Some(slot) => *slot = u16::try_from(at).ok(),
                None => drop(slots.later.insert(parameter, at)),
            }
        }
        slots
    }

    #[inline]
    pub fn get(&self, parameter: ParameterId) -> Option<usize> {
        match self.direct.get(parameter) {
            Some(slot) => slot.map(usize::from),
            None => self.later.get(&parameter).copied(),
        }
    }
}

#[derive(Default)]
struct Numbering {
    numbers: BTreeMap<Keys, usize>,
    sets: Vec<Keys>,
}

impl Numbering {
    fn number(&mut self, keys: &Keys) -> usize {
        *self.numbers.entry(keys.clone()).or_insert_with(|| {
            self.sets.push(keys.clone());
            self.sets.len() - 1
        })
    }
}

fn positions(keys: &[ParameterId], among: &[ParameterId]) -> Vec<usize> {
    keys.iter()
        .filter_map(|key| among.iter().position(|other| other == key))
        .collect()
}

impl Layout {
    pub fn new(protocol: &Protocol) -> Layout {
        let mut key_sets: Vec<Keys> = vec![protocol.keys().collect()];
        for schema in &protocol.schemas {
            key_sets.push(schema.keys().map(|slot| slot.parameter).collect());
            key_sets.push(
                schema
                    .keys()
                    .filter(|slot| !slot.out)
                    .map(|slot| slot.parameter)
                    .collect(),
            );
        }
        let mut uses = vec![0; protocol.parameters.len()];
        key_sets.iter().flatten().for_each(|&key| uses[key] += 1);
        key_sets
            .iter_mut()
            .for_each(|keys| keys.sort_by_key(|&key| (std::cmp::Reverse(uses[key]), key)));
        let keyed = key_sets.iter().filter(|keys| !keys.is_empty()).count();
        let root = uses.iter().filter(|&&count| count == keyed).count();

        let (mut views, mut tables) = (Numbering::default(), Numbering::default());
        let view_ids: Vec<_> = key_sets.iter().map(|keys| views.number(keys)).collect();
        let homes: BTreeSet<_> = key_sets[1..]
            .iter()
            .step_by(2)
            .map(|keys| tables.number(keys))
            .collect();
        let views: Vec<_> = views
            .sets
            .into_iter()
            .map(|keys| View::new(keys, protocol, &homes, &mut tables))
            .collect();

        let shapes = protocol.schemas.iter().enumerate().map(|(id, schema)| {
            let parameters: Vec<_> = schema.slots.iter().map(|slot| slot.parameter).collect();
            let project = |table: TableId| Projection {
                table,
                positions: positions(&tables.sets[table], &parameters),
            };
            let (view, in_view) = (view_ids[2 * id + 1], view_ids[2 * id + 2]);
            let home = project(tables.numbers[&views[view].keys]);
            let filed: BTreeSet<_> = views.iter().filter_map(|view| view.through[id]).collect();
            let away = filed
                .into_iter()
                .filter(|&table| table != home.table)
                .map(project)
                .collect();
            let in_keys = positions(&views[in_view].keys, &parameters);
            let takes_part = |role| role == schema.sender || schema.receivers.contains(&role);
            let takes_part: Vec<bool> = (0..protocol.roles.len()).map(takes_part).collect();
            Shape {
                parties: takes_part.iter().filter(|it| **it).count(),
                takes_part,
                key_bits: bits(&views[view].keys),
                slots: Slots::new(&parameters),
                parameters,
                view,
                in_view,
                home,
                away,
                in_keys,
            }
        });
        let shapes = shapes.collect();

        let mut tables: Vec<_> = tables
            .sets
            .iter()
            .map(|keys| TableLayout::new(keys, &tables.sets))
            .collect();
        for (id, view) in views.iter().enumerate() {
            for (number, source) in view.sources.iter().enumerate() {
                tables[source.table].readers.push((id, number));
            }
        }
        Layout {
            tables,
            views,
            shapes,
            public_view: view_ids[0],
            root,
        }
    }

    pub fn is_within(&self, table: TableId, keys: &[ParameterId]) -> bool {
        self.tables[table].keys.iter().all(|key| keys.contains(key))
    }
}

impl View {
    fn new(
        keys: Keys,
        protocol: &Protocol,
        homes: &BTreeSet<TableId>,
        tables: &mut Numbering,
    ) -> View {
        let through = protocol.schemas.iter().map(|schema| {
            let overlap: Keys = keys
                .iter()
                .copied()
                .filter(|&key| schema.carries(key))
                .collect();
            (!overlap.is_empty()).then(|| tables.number(&overlap))
        });
        let through: Vec<_> = through.collect();
        // Roles are bound in home tables, and stay bound for every longer key.
        let parents = homes
            .iter()
            .filter(|&&home| tables.sets[home].iter().all(|key| keys.contains(key)));
        let sources: BTreeSet<_> = through.iter().flatten().chain(parents).copied().collect();
        let project = |table: TableId| Projection {
            table,
            positions: positions(&tables.sets[table], &keys),
        };
        let mut sources: Vec<_> = sources.into_iter().map(project).collect();
        sources.sort_by_key(|source| source.positions.len());
        let has_same_keys = |schema: &Schema| {
            schema.keys().count() == keys.len()
                && schema.keys().all(|slot| keys.contains(&slot.parameter))
        };
        let is_flat = sources.len() == 1
            && protocol
                .schemas
                .iter()
                .zip(&through)
                .all(|(schema, table)| table.is_none() || has_same_keys(schema));
        View {
            keys,
            sources,
            through,
            is_flat,
        }
    }
}

impl TableLayout {
    fn new(keys: &Keys, all: &[Keys]) -> TableLayout {
        let searched = |at: &usize| {
            all.iter()
                .any(|other| other.contains(&keys[*at]) && !other.contains(&keys[0]))
        };
        TableLayout {
            keys: keys.clone(),
            indexed: (1..keys.len()).filter(searched).collect(),
            readers: Vec::new(),
        }
    }
}
