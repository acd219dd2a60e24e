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

    /// The next name after `wanted`. Nodes do not ask each other, so all but a bare first one have the node's name in them.
    pub fn next(&mut self, wanted: &Sym, node: Option<&Sym>, may_be_bare: bool) -> Sym {
        let last = self
            .0
            .entry(wanted.clone())
            .and_modify(|last| *last = last.wrapping_add(1));
        match (*last.or_insert((!may_be_bare).into()), node) {
            (0, _) => wanted.clone(),
            (number, Some(node)) => Sym::new(&format!("{wanted}_{node}_{number}")),
            (number, None) => Sym::new(&format!("{wanted}_{number}")),
        }
    }
}
