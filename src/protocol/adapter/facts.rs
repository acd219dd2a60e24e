//! What is known for one key binding.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::layout::ViewId;
use super::message::{Casting, Message};
use super::table::project;
use super::{Adapter, Condition, LocalState};
use crate::protocol::{ParameterId, RoleId};
use crate::term::{Sym, Term};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Known<'a> {
    No,
    As(&'a Term),
    /// Bound differently under different sub-keys, so no one value can be sent for this key.
    Severally,
}

impl Known<'_> {
    /// As shown in a belief or an event.
    pub fn to_term(self) -> Term {
        match self {
            Known::No => Term::atom("nil"),
            Known::As(value) => value.clone(),
            Known::Severally => Term::atom("several"),
        }
    }
}

pub(super) struct Facts<'a> {
    /// By parameter.
    pub known: SmallVec<[Known<'a>; 16]>,
    pub related: SmallVec<[&'a Message; 8]>,
    /// From few keys to many.
    pub casts: SmallVec<[&'a Arc<[Casting]>; 2]>,
}

impl LocalState {
    /// `key` binds the keys of `view`. The keys in `fresh` are taken to have unused values.
    pub(super) fn facts(
        &self,
        adapter: &Adapter,
        view: ViewId,
        key: &[Term],
        fresh: &[ParameterId],
    ) -> Facts<'_> {
        let view = &adapter.layout.views[view];
        let mut facts = Facts {
            known: smallvec![Known::No; adapter.protocol.parameters.len()],
            related: SmallVec::new(),
            casts: SmallVec::new(),
        };
        for source in &view.sources {
            let Some(row) = self.tables[source.table].rows.get(&project(key, &source.positions)) else {
                continue;
            };
            facts.casts.extend(&row.cast);
            for message in row.observations.iter().map(|observation| &*observation.message) {
                if view.through[message.schema] != Some(source.table) {
                    continue;
                }
                let parameters = &adapter.layout.shapes[message.schema].parameters;
                let slots = parameters.iter().copied().zip(&message.values);
                if fresh.iter().any(|key| parameters.contains(key)) {
                    // A sibling of the message to come: it only shows that the parent key is in use.
                    slots
                        .filter(|(parameter, _)| view.keys.contains(parameter))
                        .for_each(|slot| facts.learn(slot));
                } else {
                    facts.related.push(message);
                    slots.for_each(|slot| facts.learn(slot));
                }
            }
        }
        facts
    }
}

impl<'a> Facts<'a> {
    #[inline]
    fn learn(&mut self, (parameter, value): (ParameterId, &'a Term)) {
        let known = &mut self.known[parameter];
        match known {
            Known::No => *known = Known::As(value),
            Known::As(old) if *old != value => *known = Known::Severally,
            _ => {}
        }
    }

    /// From many keys to few, so the first for a role is the one that counts.
    pub fn castings(&self) -> impl Iterator<Item = &'a Casting> {
        self.casts.iter().rev().flat_map(|cast| cast.iter())
    }

    pub fn agent(&self, role: RoleId) -> Option<&'a Sym> {
        self.castings().find(|casting| casting.role == role).map(|casting| &casting.agent)
    }

    pub fn satisfy(&self, condition: &Condition, owner: &Sym) -> bool {
        let Some(sender) = condition.sender else {
            return condition.known.iter().all(|&parameter| !matches!(self.known[parameter], Known::No));
        };
        condition.unknown.iter().all(|&parameter| matches!(self.known[parameter], Known::No))
            && condition.known.iter().all(|&parameter| matches!(self.known[parameter], Known::As(_)))
            && self.agent(sender).is_none_or(|agent| agent == owner)
    }
}
