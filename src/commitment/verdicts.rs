//! What has been found of each instance of a contract's commitments.

use std::ops::Bound;
use std::sync::Arc;

use super::keys::{Binding, KeySet};
use crate::protocol::adapter::Key;
use crate::syntax::cupid::Stage;

/// Times are milliseconds since 1970.
#[derive(Clone, Debug, PartialEq, Hash)]
pub(crate) struct Fact {
    pub stage: Stage,
    pub keys: Binding,
    pub time: u64,
    /// Of what is pending: when it will be violated, unless a message comes.
    pub deadline: Option<u64>,
}

/// All under one binding of the keys of `create`.
#[derive(Clone, Default, PartialEq, Hash)]
pub(super) struct Instance {
    /// By stage, and then by keys.
    pub facts: Vec<Fact>,
    /// When time alone may change it.
    pub due: Option<u64>,
    /// A deadline that is no number has been reported.
    pub has_warned: bool,
}

/// Of one commitment.
pub(super) type Verdicts = im::OrdMap<Key, Arc<Instance>>;

/// The instances that may match, in order. `keys` are those of `create`.
pub(super) fn instances_under<'v>(
    verdicts: &'v Verdicts,
    keys: KeySet,
    given: &Binding,
    after: Option<&Key>,
) -> impl Iterator<Item = (&'v Key, &'v Arc<Instance>)> + use<'v> {
    let prefix = given.prefix(keys);
    let is_whole = prefix.len() == keys.count_ones() as usize;
    let only = (is_whole && after.is_none()).then(|| verdicts.get_key_value(&prefix));
    let several = (!is_whole).then(|| {
        let from = after.map_or(Bound::Included(prefix.clone()), |it| {
            Bound::Excluded(it.clone())
        });
        let later = verdicts.range((from, Bound::Unbounded));
        Box::new(later.take_while(move |(key, _)| key.starts_with(&prefix)))
    });
    only.flatten()
        .into_iter()
        .chain(several.into_iter().flatten())
}
