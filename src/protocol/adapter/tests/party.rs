//! An adapter with its local state, for tests to send and receive with.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use crate::protocol::Protocol;
use crate::protocol::adapter::*;
use crate::term::{Sym, Term};

pub(super) struct Party {
    pub adapter: Adapter,
    pub state: LocalState,
    pub changes: Vec<Change>,
}

/// Agent `a0` plays role 0, and so on; `extra` may play any role.
pub(super) fn parties(protocol: &Arc<Protocol>) -> Vec<Party> {
    let name = |role| Sym::new(&format!("a{role}"));
    let roles = 0..protocol.roles.len();
    let players = Arc::new(Players::new(
        0,
        roles
            .clone()
            .map(|role| vec![name(role), Sym::new("extra")])
            .collect(),
    ));
    let party = |name, roles| {
        let adapter = Adapter::new(protocol.clone(), roles, players.clone());
        let mut changes = Vec::new();
        Party {
            state: LocalState::new(&adapter, name, &players, &mut changes),
            adapter,
            changes,
        }
    };
    roles
        .clone()
        .map(|role| party(name(role), vec![role]))
        .chain([party(Sym::new("extra"), roles.collect())])
        .collect()
}

pub(super) fn fingerprint(state: &LocalState) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(state)
}

impl Party {
    /// As in `offer 1 _ book @a1`, where `_` is a gap.
    pub(super) fn draft(&self, text: &str) -> Draft {
        let (message, to) = text
            .split_once(" @")
            .map_or((text, None), |(message, to)| (message, Some(Sym::new(to))));
        let mut words = message.split(' ');
        let name = words.next().unwrap();
        let schema = self
            .adapter
            .protocol
            .schemas
            .iter()
            .position(|schema| schema.name.atom == name)
            .unwrap();
        let values = words
            .map(|word| (word != "_").then(|| Term::atom(word)))
            .collect();
        let mut draft = Draft {
            schema,
            values,
            receivers: [to].into(),
        };
        self.state.fill_known(&self.adapter, &mut draft);
        draft
    }

    pub(super) fn attempt(&mut self, drafts: &[Draft]) -> Result<Vec<Arc<Message>>, Refusal> {
        let approved = self
            .state
            .approve(&self.adapter, &self.adapter.players, drafts)?;
        for message in &approved {
            self.state.send(&self.adapter, message, &mut self.changes);
        }
        Ok(approved
            .iter()
            .map(|approved| approved.message().clone())
            .collect())
    }

    pub(super) fn send(&mut self, text: &str) -> Arc<Message> {
        self.attempt(&[self.draft(text)]).unwrap().remove(0)
    }

    pub(super) fn refusal(&mut self, texts: &[&str]) -> String {
        let before = fingerprint(&self.state);
        let refusal = self
            .attempt(
                &texts
                    .iter()
                    .map(|text| self.draft(text))
                    .collect::<Vec<_>>(),
            )
            .unwrap_err();
        assert_eq!(fingerprint(&self.state), before);
        format!("{}: {}", refusal.reason.id(), refusal.text)
    }

    pub(super) fn receive(&mut self, from: &str, message: &Arc<Message>) -> Reception {
        self.state.receive(
            &self.adapter,
            &Sym::new(from),
            message,
            &mut self.changes,
            Default::default(),
        )
    }
}
