//! Forgetting enactments, and finding those that are old enough to forget.

use super::table::{self, Pattern};
use super::{Adapter, Key, LocalState, Message};
use crate::footprint::Use;

/// How many enactments a local state knows of.
#[derive(Default)]
pub(crate) struct Census {
    pub held: usize,
    pub complete: usize,
    pub retired: usize,
}

impl LocalState {
    /// Forgets an enactment and its sub-keys, but remembers its key: late messages are then duplicates, and
    /// the key is never used again. `enactment` is as [`Adapter::enactment`] gives it.
    pub fn retire(&mut self, adapter: &Adapter, enactment: &Key) {
        if enactment.is_empty() || enactment.len() != adapter.layout.root {
            return;
        }
        adapter.note_key(Use::Write, enactment);
        let under = |length: usize| -> Pattern {
            (0..length).map(|at| enactment.get(at).cloned()).collect()
        };
        let tables = self.tables.iter_mut().zip(&adapter.layout.tables);
        for ((table, layout), reader) in tables.zip(&adapter.sole_reader) {
            let keys: Vec<Key> = table
                .scan(under(layout.keys.len()), None, layout)
                .map(|(key, _)| key.clone())
                .collect();
            for row in keys.iter().filter_map(|key| table.remove(key, layout)) {
                row.at_home()
                    .for_each(|observation| self.counts[observation.message.schema] -= 1);
                if let Some(partners) = &mut self.partners {
                    for agent in row.at_home().flat_map(|it| it.message.agents()) {
                        partners.remove(&(agent.clone(), enactment.clone()));
                    }
                }
                let conditions = reader.iter().flat_map(|&view| &adapter.watched[view]);
                for (bit, &condition) in conditions.enumerate() {
                    self.rows_meeting[condition] -= (row.met >> bit & 1) as usize;
                }
            }
        }
        for met in &mut self.met {
            for key in table::scan(met, under(enactment.len()), None)
                .cloned()
                .collect::<Vec<_>>()
            {
                met.remove(&key);
            }
        }
        self.ages.remove(enactment);
        self.retired.insert(enactment);
    }

    pub fn note_activity(&mut self, adapter: &Adapter, message: &Message, now: u64) {
        if let Some(enactment) = adapter.enactment_of(message.schema, &message.values) {
            self.ages.set(enactment, now);
        }
    }

    pub fn set_age(&mut self, enactment: Key, now: u64) {
        self.ages.set(enactment, now);
    }

    /// Starts the age of the enactments that have none, as they began before ages were kept.
    pub fn start_ages(&mut self, adapter: &Adapter, now: u64) {
        for enactment in self.enactments(adapter) {
            if !self.ages.by_enactment.contains_key(&enactment) {
                self.ages.set(enactment, now);
            }
        }
    }

    /// The enactment that has been quiet for longest, and since when.
    #[inline]
    pub fn quietest(&self) -> Option<&(u64, Key)> {
        self.ages.oldest()
    }

    fn enactments(&self, adapter: &Adapter) -> Vec<Key> {
        let keys = self.tables.iter().flat_map(|table| table.rows.iter());
        let mut all: Vec<Key> = keys
            .map(|(key, _)| adapter.enactment(key).unwrap_or_default())
            .collect();
        all.sort();
        all.dedup();
        all
    }

    pub fn census(&self, adapter: &Adapter) -> Census {
        Census {
            held: self.enactments(adapter).len(),
            complete: self.count_completed(adapter),
            retired: self.retired.len(),
        }
    }
}
