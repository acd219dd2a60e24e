//! The names that are made up for players, and on a node for any agent. None is made twice: enactments outlast their
//! players, and the news that an agent has died may reach another node after the news that a namesake was born.

use std::collections::BTreeMap;

use crate::term::Sym;

/// The last number that has been put behind each name. 0 is for the name alone.
#[derive(Clone, Default, Hash)]
pub(super) struct MadeNames(BTreeMap<Sym, u64>);

impl MadeNames {
    pub fn from_stored(stored: Option<Vec<(Sym, u64)>>) -> MadeNames {
        MadeNames(stored.into_iter().flatten().collect())
    }

    pub fn to_stored(&self) -> Option<Vec<(Sym, u64)>> {
        (!self.0.is_empty()).then(|| self.0.clone().into_iter().collect())
    }

    /// The next name after `wanted`. Nodes do not ask each other, so all but the first have the node's own name in them.
    pub fn next(&mut self, wanted: &Sym, node: Option<&Sym>) -> Sym {
        let last = self
            .0
            .entry(wanted.clone())
            .and_modify(|last| *last = last.wrapping_add(1));
        // Any node may want `agent`, which is the name for `_`.
        match (*last.or_insert((wanted.as_str() == "agent").into()), node) {
            (0, _) => wanted.clone(),
            (number, Some(node)) => Sym::new(&format!("{wanted}_{node}_{number}")),
            (number, None) => Sym::new(&format!("{wanted}_{number}")),
        }
    }
}
