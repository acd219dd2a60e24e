//! A protocol as a finite set of events: each message under each binding of its keys.
//!
//! Values matter only as keys. A key that all messages share needs one value, because enactments that
//! differ in it never meet. Each other key gets `bindings` values and one spare, which stands for
//! all the values that a run has not used yet.
//!
//! A parameter that is bound under a sub-key has a value for each. Where a message may see several of them, it
//! has an event for each value that it may pass on, and any other value disables that event, as it does in a run.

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

#[derive(Clone)]
pub(super) struct Event {
    pub schema: SchemaId,
    /// Of each parameter it carries that is a key in some message.
    pub values: Binding,
    pub key: Binding,
    /// For each parameter that may have several values under one key: the sub-keys under which its value was bound.
    pub origins: Vec<(ParameterId, Binding)>,
    pub receptions: Vec<NodeId>,
    /// For each `in` parameter, its sender's knowledge of it.
    pub needs: Vec<(ParameterId, NodeId)>,
    /// The same for each `out` and `nil` parameter, and for the other values of an `in` one.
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

fn disagree(a: &Binding, b: &Binding) -> bool {
    a.iter()
        .any(|&(key, value)| value_of(b, key).is_some_and(|other| other != value))
}

/// Which observations of a parameter count.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Wanted {
    Any,
    KeyValue(u8),
    Origin(Binding),
    OtherOrigin(Binding),
}

impl Event {
    fn origin(&self, parameter: ParameterId) -> Option<&Binding> {
        let found = self.origins.iter().find(|(other, _)| *other == parameter);
        found.map(|(_, origin)| origin)
    }

    fn tells(&self, parameter: ParameterId, wanted: &Wanted) -> bool {
        let differs = |other| {
            self.origin(parameter)
                .is_some_and(|own| disagree(own, other))
        };
        match wanted {
            Wanted::Any => true,
            Wanted::KeyValue(value) => value_of(&self.values, parameter) == Some(*value),
            Wanted::Origin(origin) => !differs(origin),
            Wanted::OtherOrigin(origin) => differs(origin),
        }
    }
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
        for parameter in (0..counts.len()).filter(|&at| counts[at] == 0 && !supplied[at]) {
            ground.tell_values_apart(parameter)?;
        }
        ground.nodes = ground.events.iter().map(|_| Node::Send).collect();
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
            self.events.push(Event {
                schema: id,
                values,
                key,
                origins: Vec::new(),
                receptions: Vec::new(),
                needs: Vec::new(),
                shuns: Vec::new(),
                rivals: Vec::new(),
                is_impossible: false,
            });
        }
        Some(())
    }

    /// Gives origins to the events that carry a parameter, if any of them may see several of its values.
    fn tell_values_apart(&mut self, parameter: ParameterId) -> Option<()> {
        let schema = |event: &Event| &self.protocol.schemas[event.schema];
        let own_origin = |event: &Event| -> Binding {
            event
                .key
                .iter()
                .copied()
                .filter(|(key, _)| self.varies[*key])
                .collect()
        };
        let binders: Vec<EventId> = (0..self.events.len())
            .filter(|&id| schema(&self.events[id]).binds(parameter))
            .collect();
        let near = |event: &Event| -> BTreeSet<Binding> {
            let related = binders
                .iter()
                .filter(|&&binder| self.is_related(binder, &event.key));
            related
                .map(|&binder| own_origin(&self.events[binder]))
                .collect()
        };
        let needs =
            |event: &&Event| schema(event).carries(parameter) && !schema(event).binds(parameter);
        let sees_several = |event: &&Event| {
            let origins = near(event);
            origins
                .iter()
                .any(|a| origins.iter().any(|b| disagree(a, b)))
        };
        // These roles may learn a value that was bound under any sub-key.
        let wide = self
            .events
            .iter()
            .filter(needs)
            .filter(sees_several)
            .map(schema);
        let informed: BTreeSet<RoleId> = wide
            .flat_map(|it| it.receivers.iter().copied().chain([it.sender]))
            .collect();
        if informed.is_empty() {
            return Some(());
        }
        let all: BTreeSet<Binding> = binders
            .iter()
            .map(|&binder| own_origin(&self.events[binder]))
            .collect();
        let mut events = Vec::new();
        for event in &self.events {
            let origins = match schema(event) {
                own if own.binds(parameter) => BTreeSet::from([own_origin(event)]),
                own if !own.carries(parameter) => BTreeSet::new(),
                own if informed.contains(&own.sender) => all.clone(),
                _ => near(event),
            };
            events.extend(origins.is_empty().then(|| event.clone()));
            for origin in origins {
                let mut event = event.clone();
                event.origins.push((parameter, origin));
                events.push(event);
            }
        }
        self.events = events;
        (self.events.len() <= MAX_EVENTS).then_some(())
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
            let mut know = |ground: &mut Ground, parameter, key: &Binding, wanted: Wanted| {
                let node = *knowledge
                    .entry((schema.sender, parameter, key.clone(), wanted.clone()))
                    .or_insert_with(|| {
                        let tells = |(event, node): &&(EventId, NodeId)| {
                            let own = &ground.events[*event];
                            // Sending a value that it had to know for this very key teaches a role nothing.
                            let is_echo = node == event
                                && own.key == *key
                                && !schemas[own.schema].binds(parameter);
                            !is_echo
                                && ground.is_related(*event, key)
                                && own.tells(parameter, &wanted)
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
                let event = &self.events[id];
                let wanted = match (
                    value_of(&event.values, slot.parameter),
                    event.origin(slot.parameter).cloned(),
                ) {
                    (Some(value), _) => Wanted::KeyValue(value),
                    (None, Some(origin)) => {
                        let others = know(
                            self,
                            slot.parameter,
                            &key,
                            Wanted::OtherOrigin(origin.clone()),
                        );
                        self.events[id].shuns.push(others);
                        Wanted::Origin(origin)
                    }
                    (None, None) => Wanted::Any,
                };
                let need = know(
                    self,
                    slot.parameter,
                    if slot.key { &in_key } else { &key },
                    wanted,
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
                let shunned = know(self, parameter, &key, Wanted::Any);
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
