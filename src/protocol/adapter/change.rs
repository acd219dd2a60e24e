//! The changes to what is enabled or complete that follow from an observation.

use super::layout::ViewId;
use super::owner::Owner;
use super::table::Row;
use super::{Adapter, Key};
use crate::protocol::SchemaId;

/// The key of a message that is not sent yet binds its `in` keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Disabled(SchemaId, Key),
    Enabled(SchemaId, Key),
    Completed(Key),
}

impl Adapter {
    /// The change to report when a key binding starts or stops meeting a condition.
    #[inline(always)]
    pub(super) fn change(&self, condition: usize, key: &Key, holds: bool) -> Change {
        match holds {
            false => Change::Disabled(condition, key.clone()),
            true if condition == self.completion() => Change::Completed(key.clone()),
            true => Change::Enabled(condition, key.clone()),
        }
    }

    /// Works out which of a flat view's conditions a row meets, and reports in order those that have changed.
    /// `meeting` counts the rows that meet each condition.
    #[inline(always)]
    pub(super) fn review_row(
        &self,
        view: ViewId,
        (key, row): (&Key, &mut Row),
        (owner, meeting): (&Owner, &mut [usize]),
        changes: &mut Vec<Change>,
    ) {
        let (tests, mut met) = (&self.row_tests[view][..], 0);
        for test in tests.iter().rev() {
            let may_send = || (test.sender).is_none_or(|it| owner.may_send(it, row.agent(it)));
            met = met << 1 | u64::from(test.accepts(row.known) && may_send());
        }
        let before = std::mem::replace(&mut row.met, met);
        for (mut bits, holds) in [(before & !met, false), (met & !before, true)] {
            while bits != 0 {
                let condition = tests[bits.trailing_zeros() as usize].condition;
                bits &= bits - 1;
                meeting[condition] = meeting[condition] + usize::from(holds) - usize::from(!holds);
                changes.push(self.change(condition, key, holds));
            }
        }
    }
}
