//! Reports the use of enactments to a footprint.

use super::Adapter;
use crate::footprint::{self, Place, Sight, Use};
use crate::protocol::SchemaId;
use crate::term::Term;

impl Adapter {
    /// The enactment of a key, whose shared values come first.
    #[inline(always)]
    pub(super) fn note_key(&self, how: Use, key: &[Term]) {
        footprint::note(how, || {
            Place::enactment(key.iter().take(self.layout.root).map(Some))
        });
    }

    /// The enactment of a message, given the value of each slot that has one.
    #[inline(always)]
    pub(super) fn note_message<'t>(
        &self,
        how: Use,
        schema: SchemaId,
        value: impl Fn(usize) -> Option<&'t Term>,
    ) {
        footprint::note(how, || {
            let shared = &self.layout.shapes[schema].home.positions[..self.layout.root];
            Place::enactment(shared.iter().map(|&at| value(at)))
        });
    }

    /// A message is about to be recorded under these keys. Their order can show that of generated ids.
    #[inline(always)]
    pub(super) fn note_new<'t>(&self, schema: SchemaId, value: impl Fn(usize) -> Option<&'t Term>) {
        if !footprint::is_recording() {
            return;
        }
        let keys = self.layout.shapes[schema].home.positions.iter();
        self.note_new_key(
            &keys
                .filter_map(|&at| value(at).cloned())
                .collect::<Vec<_>>(),
        );
    }

    /// The same, given those.
    #[inline(always)]
    pub(super) fn note_new_key(&self, key: &[Term]) {
        if !footprint::is_recording() {
            return;
        }
        self.note_key(Use::Write, key);
        for (rank, value) in key.iter().enumerate() {
            if footprint::has_generated_id(value) {
                footprint::note_sight(if rank < self.layout.root {
                    Sight::KeyIds
                } else {
                    Sight::SubKeyIds
                });
            }
        }
    }

    /// A search for the values at `keys`. Its answers come in the order of the keys that are not given.
    #[inline(always)]
    pub(super) fn note_search(&self, keys: &[usize], given: &[Option<Term>]) {
        if !footprint::is_recording() {
            return;
        }
        let shared = keys.iter().take(self.layout.root);
        footprint::note(Use::Read, || {
            Place::enactment(shared.map(|&at| given[at].as_ref()))
        });
        match keys.iter().position(|&at| given[at].is_none()) {
            Some(open) if open < self.layout.root.max(1) => footprint::note_sight(Sight::KeyOrder),
            Some(_) => footprint::note_sight(Sight::SubKeyOrder),
            None => {}
        }
    }
}
