//! The changes to what is enabled or complete that follow from an observation.

use super::layout::ViewId;
use super::table::Row;
use super::{Adapter, Key};
use crate::protocol::SchemaId;
use crate::term::Sym;

/// The key of a message that is not sent yet binds its `in` keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Disabled(SchemaId, Key),
    Enabled(SchemaId, Key),
    Completed(Key),
}

impl Adapter {
    /// The change to report when a key binding starts or stops meeting a condition.
    #[inline]
    pub(super) fn change(&self, condition: usize, key: &Key, holds: bool) -> Change {
        match holds {
            false => Change::Disabled(condition, key.clone()),
            true if condition == self.completion() => Change::Completed(key.clone()),
            true => Change::Enabled(condition, key.clone()),
        }
    }

    /// Works out which of a flat view's conditions a row meets, and reports those that have changed.
    #[inline]
    pub(super) fn review_row(
        &self,
        view: ViewId,
        key: &Key,
        row: &mut Row,
        owner: &Sym,
        changes: &mut Vec<Change>,
    ) {
        let known = row.known;
        for (bit, &index) in self.watched[view].iter().enumerate() {
            let condition = &self.conditions[index];
            let holds = condition.accepts(known)
                && condition
                    .sender
                    .and_then(|role| row.agent(role))
                    .is_none_or(|agent| agent == owner);
            if holds != (row.met >> bit & 1 == 1) {
                row.met ^= 1 << bit;
                changes.push(self.change(index, key, holds));
            }
        }
    }
}
