//! When messages were observed, and the look-ups by which commitments are judged.

use std::hash::{Hash, Hasher};

use super::{Adapter, Key, LocalState, Observation, Stamp};
use crate::protocol::{ParameterId, RoleId, SchemaId};
use crate::term::{Sym, Term};

impl Adapter {
    /// The keys that all messages share, in the order of an enactment's key.
    pub fn enactment_keys(&self) -> &[ParameterId] {
        let tables = self.layout.tables.iter();
        let mut shared = tables.filter_map(|table| table.keys.get(..self.layout.root));
        shared.next().unwrap_or_default()
    }
}

impl LocalState {
    /// For the messages that are observed from now on.
    #[inline]
    pub fn set_time(&mut self, millis: u64) {
        self.now = Stamp::of(millis);
    }

    /// What is filed under the keys of a schema, with the message of that schema if it has been observed.
    /// `value_in` gives what is wanted for a slot, and must for each key.
    #[inline]
    pub fn filed_under<'t>(
        &self,
        adapter: &Adapter,
        schema: SchemaId,
        value_in: impl Fn(usize) -> Option<&'t Term>,
    ) -> Option<&[Observation]> {
        let home = &adapter.layout.shapes[schema].home;
        let key = match home.positions[..] {
            [only] => Key::One(value_in(only)?.clone()),
            ref all => all
                .iter()
                .map(|&slot| value_in(slot).cloned())
                .collect::<Option<_>>()?,
        };
        Some(&self.tables[home.table].rows.get(&key)?.observations)
    }

    /// Visits the messages of a schema whose keys fit. `value_in` gives what is wanted for a slot.
    #[inline]
    pub fn each_observed<'a, 't>(
        &'a self,
        adapter: &Adapter,
        schema: SchemaId,
        value_in: impl Fn(usize) -> Option<&'t Term>,
        mut visit: impl FnMut(&'a Observation),
    ) {
        let home = &adapter.layout.shapes[schema].home;
        if home.positions.iter().all(|&slot| value_in(slot).is_some()) {
            let filed = self
                .filed_under(adapter, schema, value_in)
                .unwrap_or_default();
            return filed
                .iter()
                .filter(|seen| seen.message.schema == schema)
                .for_each(visit);
        }
        let values = home.positions.iter().map(|&slot| value_in(slot).cloned());
        for (_, row) in
            self.tables[home.table].scan(values.collect(), None, &adapter.layout.tables[home.table])
        {
            row.at_home()
                .find(|seen| seen.message.schema == schema)
                .into_iter()
                .for_each(&mut visit);
        }
    }

    /// The agent that is bound to a role under these values of keys, or under some of them.
    pub fn agent_under<'t>(
        &self,
        adapter: &Adapter,
        role: RoleId,
        value_of: impl Fn(ParameterId) -> Option<&'t Term>,
    ) -> Option<&Sym> {
        let mut tables = self.tables.iter().zip(&adapter.layout.tables).rev();
        tables.find_map(|(table, layout)| {
            let key: Option<Key> = layout
                .keys
                .iter()
                .map(|&it| value_of(it).cloned())
                .collect();
            table.rows.get(&key?)?.agent(role)
        })
    }

    /// The hash of the state itself leaves the times out.
    pub fn hash_times(&self, hasher: &mut impl Hasher) {
        for (_, row) in self.tables.iter().flat_map(|table| table.rows.iter()) {
            row.at_home().for_each(|seen| seen.time.hash(hasher));
        }
    }
}
