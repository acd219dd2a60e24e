//! The verifier against a plain search of every state, written from the definitions.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::FxHashMap;

use super::{Answer, Step, verify};
use crate::protocol::random::Dice;
use crate::protocol::{Protocol, SchemaId};

/// A message under one of two values of `k1`, or under `k0` alone.
#[derive(Clone, Copy, PartialEq)]
struct Instance {
    schema: SchemaId,
    sub_key: Option<u8>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct State {
    /// For each role, the instances it has observed, as bits.
    seen: [u32; 3],
    /// For each instance that has been sent and each of its parameters: the sub-key under which the value was bound.
    origins: [[Option<u8>; 8]; 8],
}

impl State {
    fn sent(&self) -> u32 {
        self.seen[0] | self.seen[1] | self.seen[2]
    }
}

struct Space<'a> {
    protocol: &'a Protocol,
    instances: Vec<Instance>,
}

fn members(set: u32) -> impl Iterator<Item = usize> {
    (0..u32::BITS - set.leading_zeros())
        .filter(move |bit| set >> bit & 1 == 1)
        .map(|bit| bit as usize)
}

impl Space<'_> {
    fn new(protocol: &Protocol) -> Space<'_> {
        let instances = protocol
            .schemas
            .iter()
            .enumerate()
            .flat_map(|(schema, definition)| {
                let values = if definition.keys().count() == 2 {
                    vec![Some(0), Some(1)]
                } else {
                    vec![None]
                };
                values
                    .into_iter()
                    .map(move |sub_key| Instance { schema, sub_key })
            });
        Space {
            protocol,
            instances: instances.collect(),
        }
    }

    fn related(&self, set: u32, to: usize) -> impl Iterator<Item = &crate::protocol::Schema> {
        let key = self.instances[to].sub_key;
        let instances = members(set).map(|other| self.instances[other]);
        let related =
            instances.filter(move |other| other.sub_key.zip(key).is_none_or(|(a, b)| a == b));
        related.map(|other| &self.protocol.schemas[other.schema])
    }

    /// The different values of a parameter that the sender of an instance knows for it, among those bound under a sub-key.
    fn origins(&self, state: State, id: usize, parameter: usize) -> BTreeSet<u8> {
        let own = state.seen[self.protocol.schemas[self.instances[id].schema].sender];
        let related = members(own).filter(|other| self.related(1 << other, id).next().is_some());
        related
            .filter_map(|other| state.origins[other][parameter])
            .collect()
    }

    fn after(&self, mut state: State, role: usize, id: usize) -> State {
        let Instance { schema, sub_key } = self.instances[id];
        let is_sent_now = state.sent() >> id & 1 == 0;
        for slot in self.protocol.schemas[schema]
            .slots
            .iter()
            .filter(|slot| is_sent_now && !slot.key)
        {
            let origin = if slot.out {
                sub_key
            } else {
                self.origins(state, id, slot.parameter).pop_first()
            };
            state.origins[id][slot.parameter] = origin;
        }
        state.seen[role] |= 1 << id;
        state
    }

    fn moves(&self, state: State) -> Vec<(usize, usize)> {
        let sent = state.sent();
        let mut moves = Vec::new();
        for (id, instance) in self.instances.iter().enumerate() {
            let schema = &self.protocol.schemas[instance.schema];
            if sent >> id & 1 == 1 {
                moves.extend(
                    schema
                        .receivers
                        .iter()
                        .filter(|&&role| state.seen[role] >> id & 1 == 0)
                        .map(|&role| (role, id)),
                );
                continue;
            }
            let known =
                |set, parameter| self.related(set, id).any(|other| other.carries(parameter));
            let own = state.seen[schema.sender];
            let enabled = schema.slots.iter().all(|slot| match (slot.out, slot.key) {
                (true, true) => !known(sent, slot.parameter),
                (false, true) if slot.parameter == 0 => own != 0,
                (false, false) => {
                    known(own, slot.parameter) && self.origins(state, id, slot.parameter).len() < 2
                }
                (out, _) => known(own, slot.parameter) != out,
            });
            if enabled && !schema.nils.iter().any(|&parameter| known(own, parameter)) {
                moves.push((schema.sender, id));
            }
        }
        moves
    }

    fn is_unsafe(&self, state: State) -> bool {
        let sent = state.sent();
        members(sent).any(|id| {
            let mut outs = self.protocol.schemas[self.instances[id].schema]
                .slots
                .iter()
                .filter(|slot| slot.out && !slot.key);
            outs.any(|slot| {
                self.related(sent & !(1 << id), id)
                    .any(|other| other.binds(slot.parameter))
            })
        })
    }

    fn is_complete(&self, state: State) -> bool {
        let sent = members(state.sent());
        sent.into_iter()
            .any(|id| self.protocol.schemas[self.instances[id].schema].binds(1))
    }

    /// Every state reachable from `start`, with its distance.
    fn explore(&self, start: State) -> FxHashMap<State, usize> {
        let mut seen = FxHashMap::from_iter([(start, 0)]);
        let mut queue = VecDeque::from([(start, 0)]);
        while let Some((state, distance)) = queue.pop_front() {
            for (role, id) in self.moves(state) {
                let next = self.after(state, role, id);
                seen.entry(next).or_insert_with(|| {
                    queue.push_back((next, distance + 1));
                    distance + 1
                });
            }
        }
        seen
    }

    fn replay(&self, trace: &[Step]) -> State {
        trace.iter().fold(State::default(), |state, step| {
            let instance = Instance {
                schema: step.schema,
                sub_key: step.keys.first().map(|(_, value)| *value),
            };
            let id = self
                .instances
                .iter()
                .position(|other| *other == instance)
                .unwrap();
            assert!(
                self.moves(state).contains(&(step.role, id)),
                "{step:?} is not possible"
            );
            self.after(state, step.role, id)
        })
    }
}

/// Compares all answers and replays each trace. Gives whether the protocol is safe, and live.
fn compare(protocol: &Protocol) -> (bool, bool) {
    let text = &protocol.span.source.text;
    let (space, verdict) = (Space::new(protocol), verify(protocol));
    let exact = verdict.bindings.is_none();
    let states = space.explore(State::default());
    let nearest_conflict = states
        .iter()
        .filter(|(state, _)| space.is_unsafe(**state))
        .map(|(_, at)| *at)
        .min();
    if let Answer::No(fault) = &verdict.safe {
        assert!(space.is_unsafe(space.replay(&fault.trace)), "{text}");
        assert_eq!(Some(fault.trace.len()), nearest_conflict, "{text}");
    } else {
        assert_eq!(nearest_conflict, None, "{text}");
    }
    let live = states
        .keys()
        .all(|&state| space.is_complete(state) || !space.moves(state).is_empty());
    match &verdict.live {
        Answer::No(fault) => {
            let futures = space.explore(space.replay(&fault.trace));
            assert!(
                !futures.keys().any(|&state| space.is_complete(state)),
                "{text}"
            );
        }
        Answer::Yes => assert!(live || !exact, "{text}"),
        Answer::Undecided(_) => assert!(!live, "{text}"),
    }
    if exact {
        assert!(
            verdict.safe.decided().is_some() && verdict.live.decided().is_some(),
            "{text}"
        );
        let sent = states.keys().fold(0, |sent, state| sent | state.sent());
        assert_eq!(
            verdict.dead,
            Some(
                (0..protocol.schemas.len())
                    .filter(|id| sent >> id & 1 == 0)
                    .collect()
            ),
            "{text}"
        );
    }
    (nearest_conflict.is_none(), live)
}

#[test]
fn it_agrees_with_exhaustive_search_under_one_key() {
    let mut kinds = FxHashMap::<_, usize>::default();
    for seed in 0..2000 {
        let size = seed as usize;
        let protocol = Dice::new(seed).protocol(2 + size % 2, 1, 2 + size % 3, 3 + size / 6 % 3);
        *kinds.entry(compare(&protocol)).or_default() += 1;
    }
    assert!(
        kinds.len() == 4 && kinds.values().all(|&count| count > 20),
        "{kinds:?}"
    );
}

#[test]
fn it_agrees_with_exhaustive_search_under_a_sub_key() {
    let protocols = (0..800).map(|seed| Dice::new(seed).protocol(2, 2, 3, 4));
    let nested = protocols.filter(|protocol| {
        let is_nested = |schema: &crate::protocol::Schema| {
            schema.carries(0)
                && schema
                    .slots
                    .iter()
                    .all(|slot| slot.key == slot.name.atom.starts_with('k'))
        };
        protocol.schemas.iter().all(is_nested)
            && protocol
                .schemas
                .iter()
                .any(|schema| schema.keys().count() == 1)
    });
    assert!(nested.filter(|protocol| !compare(protocol).0).count() > 10);
}
