//! What follows when the owner of a local state takes up a role or leaves one.

use smallvec::smallvec;

use super::{Adapter, Change, Key, LocalState};
use crate::protocol::RoleId;

impl LocalState {
    /// Whether the agent plays the role now.
    pub fn plays(&self, role: RoleId) -> bool {
        self.owner.roles.contains(&role)
    }

    /// The role must be one of the adapter's. `changes` gets what is enabled or disabled by this.
    pub fn set_playing(
        &mut self,
        adapter: &Adapter,
        role: RoleId,
        is_playing: bool,
        changes: &mut Vec<Change>,
    ) {
        let (roles, first) = (&mut self.owner.roles, changes.len());
        roles.retain(|other| *other != role);
        roles.extend(is_playing.then_some(role));
        roles.sort_unstable();
        // With one role and one table, each row binds the agent already, and only the starts can change.
        let is_bound_everywhere = adapter.roles.len() == 1 && self.tables.len() == 1;
        for (id, view) in adapter.layout.views.iter().enumerate() {
            let mut watched = adapter.watched[id]
                .iter()
                .map(|&it| &adapter.conditions[it]);
            let Some(condition) = watched.find(|it| it.sender == Some(role)) else {
                continue;
            };
            if is_bound_everywhere && !view.keys.is_empty() {
                continue;
            }
            let mut keys: Vec<Key> = Vec::new();
            self.join(adapter, view, &smallvec![None; view.keys.len()], &mut keys);
            for key in &keys {
                let Some((table, _)) = condition.in_rows else {
                    self.review(adapter, id, key, changes);
                    continue;
                };
                let before = changes.len();
                self.tables[table].edit(key, &adapter.layout.tables[table], |row| {
                    let counts = (&self.owner, &mut self.rows_meeting[..]);
                    adapter.review_row(id, (key, row), counts, changes)
                });
                self.update_met(adapter, &changes[before..]);
            }
        }
        changes[first..].sort_unstable();
    }
}
