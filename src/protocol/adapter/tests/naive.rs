//! Compares the adapter with the definitions, on random protocols.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::party::{Party, fingerprint, parties};
use crate::protocol::adapter::*;
use crate::protocol::random::Dice;
use crate::protocol::{ParameterId, Protocol, RoleId, Schema};
use crate::syntax::bspl::Adornment;
use crate::term::{Sym, Term};

type Binding = BTreeMap<ParameterId, Term>;

/// The definitions, with no index and nothing incremental.
struct Naive<'a> {
    protocol: &'a Protocol,
    seen: Vec<Arc<Message>>,
}

const DOMAIN: usize = 3;

impl Naive<'_> {
    fn binding(&self, message: &Message) -> Binding {
        self.protocol.schemas[message.schema]
            .slots
            .iter()
            .map(|slot| slot.parameter)
            .zip(message.values.to_vec())
            .collect()
    }

    fn key(&self, message: &Message) -> Binding {
        let binding = self.binding(message);
        self.protocol.schemas[message.schema]
            .keys()
            .map(|slot| (slot.parameter, binding[&slot.parameter].clone()))
            .collect()
    }

    fn related(&self, key: &Binding) -> impl Iterator<Item = Binding> {
        self.seen
            .iter()
            .map(|message| self.binding(message))
            .filter(move |binding| {
                key.keys().any(|k| binding.contains_key(k))
                    && key
                        .iter()
                        .all(|(k, v)| binding.get(k).is_none_or(|w| w == v))
            })
    }

    fn known(&self, parameter: ParameterId, key: &Binding) -> BTreeSet<Term> {
        self.related(key)
            .filter_map(|mut binding| binding.remove(&parameter))
            .collect()
    }

    fn all_bindings(keys: impl Iterator<Item = ParameterId>) -> Vec<Binding> {
        keys.fold(vec![Binding::new()], |bindings, key| {
            let with = |binding: &Binding, value: usize| {
                binding
                    .clone()
                    .into_iter()
                    .chain([(key, value.into())])
                    .collect()
            };
            bindings
                .iter()
                .flat_map(|binding| (0..DOMAIN).map(move |value| with(binding, value)))
                .collect()
        })
    }

    /// `key` binds all keys of the schema.
    fn is_enabled(&self, schema: &Schema, key: &Binding) -> bool {
        let mut in_key = key.clone();
        in_key.retain(|&parameter, _| !schema.binds(parameter));
        let out_keys: Vec<_> = schema
            .keys()
            .filter(|slot| slot.out)
            .map(|slot| slot.parameter)
            .collect();
        let used = !out_keys.is_empty()
            && self
                .related(key)
                .any(|seen| out_keys.iter().all(|k| seen.contains_key(k)));
        !used
            && schema
                .nils
                .iter()
                .all(|&parameter| self.known(parameter, key).is_empty())
            && schema.slots.iter().all(|slot| match (slot.out, slot.key) {
                (true, true) => true,
                (true, false) => self.known(slot.parameter, key).is_empty(),
                (false, true) => !self.known(slot.parameter, &in_key).is_empty(),
                (false, false) => self.known(slot.parameter, key).len() == 1,
            })
    }

    fn enabled(&self, schema: &Schema) -> BTreeSet<Binding> {
        let fresh = || {
            schema
                .keys()
                .filter(|slot| slot.out)
                .map(|slot| (slot.parameter, Term::atom("fresh")))
        };
        let candidates = Self::all_bindings(
            schema
                .keys()
                .filter(|slot| !slot.out)
                .map(|slot| slot.parameter),
        );
        candidates
            .into_iter()
            .filter(|key| {
                self.is_enabled(schema, &key.clone().into_iter().chain(fresh()).collect())
            })
            .collect()
    }

    fn completed(&self) -> usize {
        let is_complete = |key: &Binding| {
            self.protocol
                .adorned(Adornment::Out)
                .all(|p| !self.known(p, key).is_empty())
        };
        Self::all_bindings(self.protocol.keys())
            .into_iter()
            .filter(is_complete)
            .count()
    }

    fn reception(&self, message: &Arc<Message>) -> Option<bool> {
        let key = self.key(message);
        let agrees = |(parameter, value): (ParameterId, Term)| {
            self.known(parameter, &key)
                .iter()
                .all(|known| *known == value)
        };
        (!self
            .seen
            .iter()
            .any(|old| (old.schema, &old.values) == (message.schema, &message.values)))
        .then(|| self.binding(message).into_iter().all(agrees))
    }
}

fn assert_agrees(party: &Party, naive: &Naive, context: &str) {
    let Party {
        adapter,
        state,
        changes,
    } = party;
    let mut announced = BTreeSet::new();
    for change in changes {
        match change {
            Change::Enabled(schema, key) => assert!(announced.insert((*schema, key))),
            Change::Disabled(schema, key) => assert!(announced.remove(&(*schema, key))),
            Change::Completed(_) => {}
        }
    }
    for (id, schema) in naive.protocol.schemas.iter().enumerate() {
        let gaps = vec![None; schema.slots.len()];
        let keys = &adapter.layout.views[adapter.conditions[id].view].keys;
        let enabled = state
            .enabled(adapter, id, &gaps, None)
            .inspect(|key| assert!(announced.remove(&(id, key))));
        let enabled: BTreeSet<Binding> = enabled
            .map(|key| keys.iter().copied().zip(key.to_vec()).collect())
            .collect();
        let expected = if adapter.sends(id) {
            naive.enabled(schema)
        } else {
            BTreeSet::new()
        };
        assert!(enabled == expected, "m{id} in {context}");
        let seen = naive
            .seen
            .iter()
            .filter(|message| message.schema == id)
            .count();
        assert_eq!(
            state.observed(adapter, id, &gaps, None).count(),
            seen,
            "{context}"
        );
    }
    assert!(announced.is_empty());
    assert_eq!(
        state.completed(adapter, &[None, None], None).count(),
        naive.completed(),
        "{context}"
    );
}

#[test]
fn the_enabled_set_equals_a_naive_recomputation_after_every_step() {
    let (mut sent, mut sent_at_once, mut refused) = (0, 0, 0);
    for seed in 0..90 {
        let mut dice = Dice::new(seed);
        let protocol = dice.protocol(2 + seed as usize % 2, 1 + seed as usize % 3, 4, 6);
        let context = format!("seed {seed}\n{}", protocol.span.source.text);
        let mut parties = parties(&protocol);
        parties.pop();
        let blank: Vec<_> = parties.iter().map(|party| party.state.clone()).collect();
        let mut naive: Vec<_> = parties
            .iter()
            .map(|_| Naive {
                protocol: &protocol,
                seen: Vec::new(),
            })
            .collect();
        let mut journals = vec![Vec::new(); parties.len()];
        let mut transit: Vec<(RoleId, Arc<Message>)> = Vec::new();
        for _ in 0..120 {
            let delivery = (!transit.is_empty() && dice.one_in(3))
                .then(|| transit[dice.below(transit.len())].clone());
            let id = delivery.as_ref().map_or_else(
                || dice.below(protocol.schemas.len()),
                |(_, message)| message.schema,
            );
            let schema = &protocol.schemas[id];
            let role = delivery.as_ref().map_or(schema.sender, |(role, _)| *role);
            let (party, naive) = (&mut parties[role], &mut naive[role]);
            if dice.one_in(100) {
                party.state.prepare_search(
                    &party.adapter,
                    Some(id),
                    &vec![None; schema.slots.len()],
                );
            }
            let earlier = party.state.clone();
            if let Some((_, message)) = delivery {
                let reception = party.receive(&format!("a{}", schema.sender), &message);
                match naive.reception(&message) {
                    Some(true) => naive.seen.push(message),
                    Some(false) => {
                        refused += 1;
                        assert!(
                            matches!(reception, Reception::Refused(Violation::Integrity, _)),
                            "{context}"
                        );
                    }
                    None => assert!(
                        reception == Reception::Duplicate || role == schema.sender,
                        "{context}"
                    ),
                }
            } else {
                let values = schema
                    .slots
                    .iter()
                    .map(|slot| (slot.key || slot.out).then(|| dice.below(DOMAIN).into()));
                let receivers = schema
                    .receivers
                    .iter()
                    .map(|role| Some(Sym::new(&format!("a{role}"))))
                    .collect();
                let mut draft = Draft {
                    schema: id,
                    values: values.collect(),
                    receivers,
                };
                let key = schema
                    .slots
                    .iter()
                    .zip(draft.values.clone())
                    .filter(|(slot, _)| slot.key);
                let key = key
                    .map(|(slot, value)| (slot.parameter, value.unwrap()))
                    .collect();
                let (mut quick, mut quick_changes) = (party.state.clone(), party.changes.clone());
                let at_once = send_at_once(&mut quick, &party.adapter, &draft, &mut quick_changes);
                party.state.fill_known(&party.adapter, &mut draft);
                let outcome = party.attempt(&[draft]);
                if let Some(message) = at_once {
                    sent_at_once += 1;
                    assert_eq!(
                        (&outcome, &quick_changes),
                        (&Ok(vec![message]), &party.changes),
                        "{context}"
                    );
                    assert_eq!(fingerprint(&quick), fingerprint(&party.state), "{context}");
                    party.state = quick;
                } else {
                    assert_eq!(fingerprint(&quick), fingerprint(&earlier), "{context}");
                }
                assert_eq!(
                    outcome.is_ok(),
                    naive.is_enabled(schema, &key),
                    "{outcome:?} in {context}"
                );
                for message in outcome.unwrap_or_default() {
                    sent += 1;
                    transit.extend(schema.receivers.iter().map(|&role| (role, message.clone())));
                    let repeats =
                        |old: &Arc<Message>| (old.schema, &old.values) == (id, &message.values);
                    if !naive.seen.iter().any(repeats) {
                        naive.seen.push(message);
                    }
                }
            }
            if fingerprint(&earlier) != fingerprint(&party.state) {
                assert_agrees(party, naive, &context);
            }
            journals[role].extend(party.state.records_since(&earlier));
        }
        for (((party, naive), mut state), journal) in
            parties.iter_mut().zip(&naive).zip(blank).zip(journals)
        {
            assert_agrees(party, naive, &context);
            let mut copy = state.clone();
            for record in journal.into_iter().rev() {
                assert!(state.replay(&party.adapter, record, &mut Vec::new()));
            }
            for record in party.state.all_records() {
                assert!(copy.replay(&party.adapter, record, &mut Vec::new()));
            }
            for other in [state, copy] {
                assert_eq!(fingerprint(&other), fingerprint(&party.state), "{context}");
                party.state = other;
                assert_agrees(party, naive, &context);
            }
        }
    }
    assert!(sent_at_once > 100, "{sent_at_once} sent at once");
    assert!(
        sent > 1000 && refused > 30,
        "{sent} sent, {refused} refused"
    );
}

/// Fills in a draft as an `!attempt` that takes the short cut does.
fn send_at_once(
    state: &mut LocalState,
    adapter: &Adapter,
    draft: &Draft,
    changes: &mut Vec<Change>,
) -> Option<Arc<Message>> {
    let key = draft.key(adapter.key_slots(draft.schema))?;
    let receiver = match &draft.receivers[..] {
        [only] => only.as_ref(),
        several => several.iter().all(Option::is_none).then_some(None)?,
    };
    state.send_at_once(
        (adapter, &adapter.players),
        (draft.schema, &key, receiver),
        changes,
        |known| {
            let slots = adapter.protocol.schemas[draft.schema].slots.iter();
            let values = slots
                .zip(&draft.values)
                .map(|(slot, given)| match slot.out {
                    true => given.clone(),
                    false => (known.of(slot.parameter).cloned())
                        .filter(|it| given.as_ref().is_none_or(|given| given == it)),
                });
            Some(Term::structure(
                &adapter.names[draft.schema],
                values.collect::<Option<Vec<_>>>()?,
            ))
        },
    )
}
