//! The states that a pass has visited, at a few words each.

use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::item::Choice;

/// States are numbered as they are found.
pub(super) type StateId = u32;

struct State {
    /// How it was first reached.
    from: Option<(StateId, Choice)>,
    /// Where its uneventful move leads.
    next: Option<StateId>,
    /// Some move that could be made in it is left for later.
    puts_off: bool,
}

#[derive(Default)]
pub(super) struct Graph {
    ids: FxHashMap<u64, StateId>,
    states: Vec<State>,
    /// The moves between states that put something off.
    putting_off: Vec<(StateId, StateId)>,
}

impl Graph {
    pub fn len(&self) -> u64 {
        self.states.len() as u64
    }

    pub fn has(&self, fingerprint: u64) -> bool {
        self.ids.contains_key(&fingerprint)
    }

    /// Adds a move, which is the first of its state if it `is_uneventful`. Gives the state that it leads to, if that is new.
    pub fn add(
        &mut self,
        from: Option<(StateId, Choice)>,
        is_uneventful: bool,
        fingerprint: u64,
        puts_off: bool,
    ) -> Option<StateId> {
        let new = self.states.len() as StateId;
        let id = match self.ids.entry(fingerprint) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(room) => {
                self.states.push(State {
                    from,
                    next: None,
                    puts_off,
                });
                *room.insert(new)
            }
        };
        if let Some((from, _)) = from {
            if is_uneventful {
                self.states[from as usize].next = Some(id);
            }
            if self.states[from as usize].puts_off && self.states[id as usize].puts_off {
                self.putting_off.push((from, id));
            }
        }
        (id == new).then_some(id)
    }

    pub fn path_to(&self, id: StateId) -> Vec<Choice> {
        let from = |id: StateId| self.states[id as usize].from;
        let mut path: Vec<Choice> = std::iter::successors(from(id), |(id, _)| from(*id))
            .map(|(_, choice)| choice)
            .collect();
        path.reverse();
        path
    }

    /// One state of each loop of uneventful moves. Where a run cannot end, they lead into such a loop.
    pub fn loops(&self) -> Vec<StateId> {
        let (mut found, mut visitor) = (Vec::new(), vec![None; self.states.len()]);
        for start in 0..self.states.len() as StateId {
            let mut at = Some(start);
            while let Some(id) = at.filter(|&id| visitor[id as usize].is_none()) {
                visitor[id as usize] = Some(start);
                at = self.states[id as usize].next;
            }
            found.extend(at.filter(|&id| visitor[id as usize] == Some(start)));
        }
        found
    }

    /// Whether some move could be put off for ever, along a loop of states that all put something off.
    pub fn may_put_off_for_ever(&mut self) -> bool {
        self.putting_off.sort_unstable();
        let mut ways_in = vec![0_u32; self.states.len()];
        self.putting_off
            .iter()
            .for_each(|&(_, to)| ways_in[to as usize] += 1);
        let mut free: Vec<StateId> = (0..)
            .zip(&ways_in)
            .filter(|(_, ways)| **ways == 0)
            .map(|(id, _)| id)
            .collect();
        while let Some(id) = free.pop() {
            let moves =
                &self.putting_off[self.putting_off.partition_point(|(from, _)| *from < id)..];
            for &(_, to) in moves.iter().take_while(|(from, _)| *from == id) {
                ways_in[to as usize] -= 1;
                free.extend((ways_in[to as usize] == 0).then_some(to));
            }
        }
        ways_in.iter().any(|ways| *ways > 0)
    }
}
