//! The order of an enactment's `+enabled` events.
//!
//! They wait outside the event queue, which holds only the enactment's turn. So they come in the protocol's
//! order, and each only when the intention of the one before has ended or blocked.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use super::ids::{EnactmentId, FormId, SchemaRef};
use crate::agent::intention::Id;
use crate::agent::patterns::{FEW, shrink};
use crate::footprint::{self, Place, Sight, Use};

#[derive(Clone, Default)]
pub(crate) struct Turns {
    /// The events still to come, in order. An enactment is here while its turn is queued or held.
    due: foldhash::HashMap<EnactmentId, Due>,
    /// The intentions that `+enabled` events have started.
    attending: FxHashMap<Id, Attendance>,
    /// Forms that are still enabled, and whose plan has failed.
    failed: im::OrdSet<FormId>,
}

/// In order. Mostly there is one, which needs no allocation.
#[derive(Clone, Default)]
struct Due {
    first: Option<FormId>,
    rest: VecDeque<FormId>,
}

impl Due {
    fn iter(&self) -> impl Iterator<Item = &FormId> {
        self.first.iter().chain(&self.rest)
    }

    fn insert(&mut self, form: FormId) {
        match &mut self.first {
            None => self.first = Some(form),
            Some(first) if form < *first => self.rest.push_front(std::mem::replace(first, form)),
            Some(first)
                if form > *first
                    && let Err(at) = self.rest.binary_search(&form) =>
            {
                self.rest.insert(at, form)
            }
            Some(_) => {}
        }
    }

    #[inline]
    fn pop(&mut self) -> Option<FormId> {
        std::mem::replace(&mut self.first, self.rest.pop_front())
    }
}

#[derive(Clone, Hash)]
pub(crate) struct Attendance {
    pub form: Option<FormId>,
    /// Until the intention first blocks, the later events of this enactment wait for it.
    pub turn: Option<EnactmentId>,
}

#[inline(always)]
fn note_write(enactment: &EnactmentId) {
    footprint::note(Use::Write, || {
        Place::enactment(enactment.key.iter().map(Some))
    });
}

/// Where a method gives an enactment, the caller must queue its turn.
impl Turns {
    #[must_use]
    pub fn make_due(&mut self, enactment: EnactmentId, form: FormId) -> Option<EnactmentId> {
        note_write(&enactment);
        match self.due.entry(enactment) {
            Entry::Occupied(mut due) => {
                if footprint::is_recording()
                    && due.get().iter().any(|other| other.schema == form.schema)
                {
                    let is_shared = !due.key().key.is_empty();
                    footprint::note_sight(if is_shared {
                        Sight::SubKeyOrder
                    } else {
                        Sight::KeyOrder
                    });
                }
                due.get_mut().insert(form);
                None
            }
            Entry::Vacant(room) => {
                let enactment = room.key().clone();
                room.insert(Due {
                    first: Some(form),
                    rest: VecDeque::new(),
                });
                Some(enactment)
            }
        }
    }

    /// With `None` the enactment's turn is over.
    pub fn next_due(&mut self, enactment: &EnactmentId) -> Option<FormId> {
        note_write(enactment);
        let next = self.due.get_mut(enactment)?.pop();
        if next.is_none() {
            self.due.remove(enactment);
            shrink(&mut self.due);
        }
        next
    }

    pub fn attend(&mut self, id: Id, attendance: Attendance) {
        self.attending.insert(id, attendance);
    }

    #[must_use]
    pub fn pass(&mut self, enactment: EnactmentId) -> Option<EnactmentId> {
        note_write(&enactment);
        match self.due.entry(enactment) {
            Entry::Occupied(due) if due.get().first.is_none() => {
                due.remove();
                shrink(&mut self.due);
                None
            }
            due => Some(due.key().clone()),
        }
    }

    #[must_use]
    pub fn intention_blocked(&mut self, id: Id) -> Option<EnactmentId> {
        let enactment = self.attending.get_mut(&id)?.turn.take()?;
        self.pass(enactment)
    }

    #[must_use]
    #[inline]
    pub fn intention_ended(&mut self, id: Id) -> Option<EnactmentId> {
        if self.attending.is_empty() {
            return None;
        }
        let enactment = self.attending.remove(&id)?.turn;
        shrink(&mut self.attending);
        self.pass(enactment?)
    }

    /// For when the event queue is emptied, and the turns in it are lost.
    pub fn drop_due(&mut self) {
        let held = self
            .attending
            .values()
            .filter_map(|attendance| attendance.turn.clone());
        self.due = held.map(|enactment| (enactment, Due::default())).collect();
    }

    /// The enactments whose turns are queued or held, in order. None if they are many.
    pub fn few_with_turns(&self) -> Vec<EnactmentId> {
        let few = (self.due.len() <= FEW).then(|| self.due.keys().cloned());
        let mut few: Vec<EnactmentId> = few.into_iter().flatten().collect();
        few.sort();
        few
    }

    pub fn attendance(&self, id: Id) -> Option<&Attendance> {
        self.attending.get(&id)
    }

    pub fn due_in(&self, enactment: &EnactmentId) -> impl Iterator<Item = &FormId> {
        self.due.get(enactment).into_iter().flat_map(Due::iter)
    }

    /// In no order.
    pub fn all_due(&self) -> impl Iterator<Item = &FormId> {
        self.due.values().flat_map(Due::iter)
    }

    /// For a turn that was stored as queued or held. False if the enactment has a turn already.
    pub fn restore_turn(&mut self, enactment: EnactmentId) -> bool {
        self.due.insert(enactment, Due::default()).is_none()
    }

    pub fn failed(&self) -> &im::OrdSet<FormId> {
        &self.failed
    }

    pub fn note_failed(&mut self, form: FormId) {
        self.failed.insert(form);
    }

    #[inline]
    pub fn forget_failed(&mut self, form: &FormId) {
        if !self.failed.is_empty() {
            self.failed.remove(form);
        }
    }

    pub fn failed_in(&self, schema: SchemaRef, enactment: &EnactmentId) -> Vec<FormId> {
        let forms = self.failed.range(FormId::first_in(schema, enactment)..);
        let own = forms.take_while(|form| form.is_in(schema, enactment));
        own.cloned().collect()
    }

    pub fn forget_failed_in(&mut self, schema: SchemaRef, enactment: &EnactmentId) {
        let forms = self.failed_in(schema, enactment);
        forms.iter().for_each(|form| self.forget_failed(form));
    }
}
