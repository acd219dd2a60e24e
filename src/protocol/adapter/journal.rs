//! The records from which a store can rebuild a local state.

use im::ordmap::DiffItem;

use super::{Adapter, Change, Key, LocalState, Observation};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Record {
    Observed(Observation),
    Retired(Key),
    /// When an enactment last saw a message.
    Active(Key, u64),
}

impl LocalState {
    /// What has happened since `earlier` was cloned from this state. Shared parts are not visited.
    pub fn records_since(&self, earlier: &LocalState) -> Vec<Record> {
        let mut records = Vec::new();
        for (old, new) in earlier.tables.iter().zip(&self.tables) {
            for (key, new) in new.rows.unshared_with(&old.rows) {
                let old = old.rows.get(key).map_or(&[][..], |old| &old.observations);
                records.extend(
                    new.at_home()
                        .filter(|new| !old.contains(new))
                        .cloned()
                        .map(Record::Observed),
                );
            }
        }
        let retired = self.retired.added_since(&earlier.retired);
        records.extend(retired.into_iter().map(Record::Retired));
        let ages = earlier.ages.by_enactment.diff(&self.ages.by_enactment);
        records.extend(ages.filter_map(|difference| match difference {
            DiffItem::Add(key, time)
            | DiffItem::Update {
                new: (key, time), ..
            } => Some(Record::Active(key.clone(), *time)),
            DiffItem::Remove(..) => None,
        }));
        records
    }

    pub fn all_records(&self) -> Vec<Record> {
        let tables = vec![Default::default(); self.tables.len()];
        self.records_since(&LocalState {
            tables,
            retired: Default::default(),
            ages: Default::default(),
            ..self.clone()
        })
    }

    /// Applies a record, in any order and any number of times. False if it does not fit the protocol.
    pub fn replay(&mut self, adapter: &Adapter, record: Record, changes: &mut Vec<Change>) -> bool {
        match record {
            Record::Observed(seen)
                if seen.is_at_home() && adapter.is_well_formed(&seen.message) =>
            {
                if !self.is_retired(adapter, seen.message.schema, |at| {
                    Some(seen.message.values[at].clone())
                }) {
                    self.record(adapter, seen, changes);
                }
            }
            Record::Retired(key) if adapter.enactment(&key).as_ref() == Some(&key) => {
                self.retire(adapter, &key)
            }
            Record::Active(key, time) if adapter.enactment(&key).as_ref() == Some(&key) => {
                if !self.retired.contains(&key) {
                    self.ages.set(key, time);
                }
            }
            _ => return false,
        }
        true
    }
}
