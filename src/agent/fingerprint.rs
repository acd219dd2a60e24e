//! A hash of an idle agent that leaves out what no program can tell: counters, indexes and the order of protocol messages.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Serialize;

use super::intention::Status;
use super::state::Rare;
use super::{Agent, State};

struct Bytes<'h>(&'h mut DefaultHasher);

impl Extend<u8> for Bytes<'_> {
    fn extend<T: IntoIterator<Item = u8>>(&mut self, bytes: T) {
        bytes.into_iter().for_each(|byte| self.0.write_u8(byte));
    }
}

/// Whatever can be stored can be hashed, so a new field counts until it is left out here on purpose.
fn feed(hasher: &mut DefaultHasher, value: &impl Serialize) {
    postcard::to_extend(value, Bytes(hasher)).expect("an agent's state can always be serialised");
}

impl Agent {
    /// Agents that have the same fingerprint behave alike from now on.
    pub fn fingerprint(&self) -> u64 {
        let hasher = &mut DefaultHasher::new();
        let mut files: Vec<&str> = self
            .program
            .code
            .iter()
            .filter_map(|code| Some(code.term.span()?.source.name.as_str()))
            .collect();
        files.dedup();
        files.hash(hasher);
        let mut rest = State {
            counter: 0,
            ..self.state.clone()
        };
        for clause in std::mem::take(&mut rest.beliefs).clauses() {
            (&clause.head, &clause.annots).hash(hasher);
            feed(hasher, &clause.rule);
        }
        let intentions = std::mem::take(&mut rest.intentions);
        for id in intentions.ids() {
            let mut intention = intentions[id].clone();
            intention.number = 0;
            if let Status::Waiting(waiting) = &mut intention.status {
                waiting.timer = None;
                waiting.keys.clear();
            }
            feed(hasher, &(id, intention));
        }
        for ((due, _), timer) in std::mem::take(&mut rest.timers) {
            feed(hasher, &(due, timer));
        }
        let mut watchers: Vec<_> = std::mem::take(&mut rest.watchers).into_iter().collect();
        watchers.sort_by_key(|((_, since), _)| *since);
        watchers
            .iter()
            .for_each(|((key, _), id)| (key, id).hash(hasher));
        let mut rare: Box<Rare> = rest.rare.take().unwrap_or_default();
        std::mem::take(&mut rare.enacting.states).hash(hasher);
        feed(hasher, &(rest, rare));
        hasher.finish()
    }
}
