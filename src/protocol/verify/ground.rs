//! A protocol as a finite set of events: each message under each binding of its keys.
//!
//! Values matter only as keys. A key that all messages share needs one value, because enactments that
//! differ in it never meet. Each other key gets `bindings` values and one spare, which stands for
//! all the values that a run has not used yet.

use std::collections::{BTreeMap, BTreeSet};

use crate::protocol::{ParameterId, Protocol, RoleId, SchemaId};
use crate::syntax::bspl::Adornment;

pub(super) const MAX_EVENTS: usize = 2_000;

pub(super) type EventId = usize;
pub(super) type NodeId = usize;

/// Sorted by parameter.
type Binding = Vec<(ParameterId, u8)>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    ByKeys,
    /// Messages that share no key are related all the same.
    FollowingForeignKeys,
}

pub(super) struct Ground<'a> {
    pub protocol: &'a Protocol,
    pub bindings: u8,
    pub events: Vec<Event>,
    /// The first ones are the emissions, numbered like the events.
    pub nodes: Vec<Node>,
    /// By parameter: it is a key with several values.
    pub varies: Vec<bool>,
    reading: Reading,
}

pub(super) struct Event {
    pub schema: SchemaId,
    /// Of each parameter it carries that is a key in some message.
    pub values: Binding,
    pub key: Binding,
    pub receptions: Vec<NodeId>,
    /// For each `in` parameter, its sender's knowledge of it.
    pub needs: Vec<(ParameterId, NodeId)>,
    /// The same for each `out` and `nil` parameter.
    pub shuns: Vec<(ParameterId, NodeId)>,
    /// Other events that create the same key value. At most one of them does; the rest make other values.
    pub rivals: Vec<EventId>,
    /// It shuns a parameter that is supplied from outside.
    pub is_impossible: bool,
}

/// Something that happens at most once in a run.
pub(super) enum Node {
    Send,
    Receive(EventId, RoleId),
    /// A role comes to know a parameter for a key binding, through any of these observations.
    Know(Vec<NodeId>),
}

fn value_of(binding: &Binding, parameter: ParameterId) -> Option<u8> {
    binding
        .iter()
        .find(|(other, _)| *other == parameter)
        .map(|(_, value)| *value)
}

/// For each parameter, in how many messages it is a key.
fn key_counts(protocol: &Protocol) -> Vec<usize> {
    let mut counts = vec![0; protocol.parameters.len()];
    protocol
        .schemas
        .iter()
        .flat_map(|schema| schema.keys())
        .for_each(|slot| counts[slot.parameter] += 1);
    counts
}

pub(super) fn has_foreign_key(protocol: &Protocol) -> bool {
    let counts = key_counts(protocol);
    protocol
        .schemas
        .iter()
        .flat_map(|schema| &schema.slots)
        .any(|slot| !slot.key && counts[slot.parameter] > 0)
}

impl<'a> Ground<'a> {
    /// `None` if there would be too many events.
    pub fn new(protocol: &'a Protocol, bindings: u8, reading: Reading) -> Option<Ground<'a>> {
        let counts = key_counts(protocol);
        let mut supplied = vec![false; counts.len()];
        let is_bound = |&parameter: &ParameterId| {
            protocol
                .schemas
                .iter()
                .any(|schema| schema.binds(parameter))
        };
        for parameter in protocol
            .adorned(Adornment::In)
            .chain(protocol.adorned(Adornment::Any).filter(|p| !is_bound(p)))
        {
            supplied[parameter] = true;
        }
        let varies = |(&count, &supplied): (&usize, &bool)| {
            count > 0 && count < protocol.schemas.len() && !supplied
        };
        let varies = counts.iter().zip(&supplied).map(varies).collect();
        let mut ground = Ground {
            protocol,
            bindings,
            events: Vec::new(),
            nodes: Vec::new(),
            varies,
            reading,
        };
        for schema in 0..protocol.schemas.len() {
            ground.instantiate(schema, &counts)?;
        }
        ground.connect(&supplied);
        Some(ground)
    }

    pub fn has_sub_keys(&self) -> bool {
        self.varies.contains(&true)
    }

    fn instantiate(&mut self, id: SchemaId, key_counts: &[usize]) -> Option<()> {
        let schema = &self.protocol.schemas[id];
        let keys: BTreeSet<_> = schema
            .slots
            .iter()
            .map(|slot| slot.parameter)
            .filter(|&p| key_counts[p] > 0)
            .collect();
        let mut all = vec![Binding::new()];
        for key in keys {
            let values = 0..=if self.varies[key] { self.bindings } else { 0 };
            all = all
                .iter()
                .flat_map(|binding| {
                    values
                        .clone()
                        .map(move |value| [binding, &[(key, value)][..]].concat())
                })
                .collect();
            if self.events.len() + all.len() > MAX_EVENTS {
                return None;
            }
        }
        for values in all {
            let key = values
                .iter()
                .copied()
                .filter(|(p, _)| schema.keys().any(|slot| slot.parameter == *p))
                .collect();
            self.nodes.push(Node::Send);
            self.events.push(Event {
                schema: id,
                values,
                key,
                receptions: Vec::new(),
                needs: Vec::new(),
                shuns: Vec::new(),
                rivals: Vec::new(),
                is_impossible: false,
            });
        }
        Some(())
    }

    pub fn is_related(&self, event: EventId, key: &Binding) -> bool {
        let mut shared = key
            .iter()
            .filter_map(|&(p, value)| Some(value_of(&self.events[event].values, p)? == value))
            .peekable();
        let is_joined = shared.peek().is_some()
            || (self.reading == Reading::FollowingForeignKeys && !key.is_empty());
        is_joined && shared.all(|agrees| agrees)
    }

    pub fn are_related(&self, a: EventId, b: EventId) -> bool {
        self.is_related(a, &self.events[b].key) || self.is_related(b, &self.events[a].key)
    }

    fn connect(&mut self, supplied: &[bool]) {
        let schemas = &self.protocol.schemas;
        let mut carriers: BTreeMap<(RoleId, ParameterId), Vec<(EventId, NodeId)>> = BTreeMap::new();
        for (id, event) in self.events.iter_mut().enumerate() {
            let schema = &schemas[event.schema];
            let mut observers = vec![(schema.sender, id)];
            for &role in schema
                .receivers
                .iter()
                .filter(|&&role| role != schema.sender)
            {
                observers.push((role, self.nodes.len()));
                event.receptions.push(self.nodes.len());
                self.nodes.push(Node::Receive(id, role));
            }
            for (role, node) in observers {
                schema.slots.iter().for_each(|slot| {
                    carriers
                        .entry((role, slot.parameter))
                        .or_default()
                        .push((id, node))
                });
            }
        }
        let mut knowledge = BTreeMap::new();
        for id in 0..self.events.len() {
            let schema = &schemas[self.events[id].schema];
            let key = self.events[id].key.clone();
            let in_key: Binding = key
                .iter()
                .copied()
                .filter(|(parameter, _)| !schema.binds(*parameter))
                .collect();
            let mut know = |ground: &mut Ground, parameter, key: &Binding, value: Option<u8>| {
                let node = *knowledge
                    .entry((schema.sender, parameter, key.clone(), value))
                    .or_insert_with(|| {
                        let tells = |(event, node): &&(EventId, NodeId)| {
                            let own = &ground.events[*event];
                            // Sending a value that it had to know for this very key teaches a role nothing.
                            let is_echo = node == event
                                && own.key == *key
                                && !schemas[own.schema].binds(parameter);
                            !is_echo
                                && ground.is_related(*event, key)
                                && (value.is_none()
                                    || value == value_of(&ground.events[*event].values, parameter))
                        };
                        let carriers = carriers
                            .get(&(schema.sender, parameter))
                            .into_iter()
                            .flatten();
                        ground.nodes.push(Node::Know(
                            carriers.filter(tells).map(|(_, node)| *node).collect(),
                        ));
                        ground.nodes.len() - 1
                    });
                (parameter, node)
            };
            for slot in schema
                .slots
                .iter()
                .filter(|slot| !slot.out && !supplied[slot.parameter])
            {
                let value = value_of(&self.events[id].values, slot.parameter);
                let need = know(
                    self,
                    slot.parameter,
                    if slot.key { &in_key } else { &key },
                    value,
                );
                self.events[id].needs.push(need);
            }
            for parameter in schema
                .slots
                .iter()
                .filter(|slot| slot.out)
                .map(|slot| slot.parameter)
                .chain(schema.nils.clone())
            {
                let shunned = know(self, parameter, &key, None);
                self.events[id].shuns.push(shunned);
                self.events[id].is_impossible |= supplied[parameter];
            }
        }
        self.find_rivals();
    }

    fn find_rivals(&mut self) {
        for (key, binders) in self.binders().into_iter().enumerate() {
            for &a in &binders {
                for &b in binders.iter().filter(|&&b| b != a) {
                    if (self.is_key_of(a, key) || self.is_key_of(b, key)) && self.are_related(a, b)
                    {
                        self.events[a].rivals.push(b);
                    }
                }
            }
        }
    }

    pub fn is_key_of(&self, event: EventId, parameter: ParameterId) -> bool {
        value_of(&self.events[event].key, parameter).is_some()
    }

    /// For each parameter, the events that have it as `out`.
    pub fn binders(&self) -> Vec<Vec<EventId>> {
        let mut binders = vec![Vec::new(); self.protocol.parameters.len()];
        for (id, event) in self.events.iter().enumerate() {
            let slots = &self.protocol.schemas[event.schema].slots;
            slots
                .iter()
                .filter(|slot| slot.out)
                .for_each(|slot| binders[slot.parameter].push(id));
        }
        binders
    }

    pub fn observations(&self, knowledge: NodeId) -> &[NodeId] {
        match &self.nodes[knowledge] {
            Node::Know(observations) => observations,
            Node::Send | Node::Receive(..) => &[],
        }
    }

    /// The observations that disable an event, and so must come after it.
    pub fn disablers(&self, event: EventId) -> impl Iterator<Item = NodeId> {
        let shunned = self.events[event]
            .shuns
            .iter()
            .flat_map(|(_, knowledge)| self.observations(*knowledge));
        shunned.copied().filter(move |&node| node != event)
    }
}
