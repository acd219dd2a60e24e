//! What the cycle may do with the pending `+enabled` events.

use super::accesses;
use super::index::Index;
use super::pending::{Obstacle, Pending, PendingForms, Retry, Stretch};
use super::registry::{Registry, Waits};
use crate::agent::enactment::{EnactmentId, FormId, SchemaRef};
use crate::term::Term;

impl Waits {
    /// Keeps an event to which no plan applies.
    pub fn keep_pending(&mut self, form: FormId, obstacle: Obstacle) {
        let registry = self.registry();
        let numbers = [(); 2].map(|()| registry.next_number());
        (registry.pending).keep(&mut registry.index, form, obstacle, numbers);
    }

    #[inline]
    fn with_pending(&mut self) -> Option<(&mut Pending, &mut Index)> {
        let registry = self.registry.as_mut().filter(|it| !it.pending.is_empty())?;
        Some((&mut registry.pending, &mut registry.index))
    }

    #[inline]
    pub fn has_pending(&self) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|it| !it.pending.is_empty())
    }

    #[inline]
    pub fn drop_pending(&mut self, form: &FormId) {
        if let Some((pending, index)) = self.with_pending() {
            pending.remove(index, form);
        }
    }

    /// Drops the pending events of one kind of message in an enactment.
    pub fn drop_pending_in(&mut self, schema: SchemaRef, enactment: &EnactmentId) {
        if let Some((pending, index)) = self.with_pending() {
            for form in pending.forms_in(schema, enactment) {
                pending.remove(index, &form);
            }
        }
    }

    pub fn pending(&self) -> impl Iterator<Item = &FormId> {
        self.registry
            .iter()
            .flat_map(|registry| registry.pending.forms())
    }

    /// Those of one kind of message in an enactment.
    pub fn pending_in(&self, schema: SchemaRef, enactment: &EnactmentId) -> Vec<FormId> {
        (self.registry.as_ref()).map_or(Vec::new(), |it| it.pending.forms_in(schema, enactment))
    }

    pub fn pending_now(&self) -> PendingForms {
        (self.registry.as_ref())
            .map_or_else(PendingForms::default, |registry| registry.pending.now())
    }

    /// The event queue must lose its turns and sweeps too.
    pub fn drop_all_pending(&mut self) {
        if let Some((pending, index)) = self.with_pending() {
            pending.clear(index);
        }
    }

    /// Gives up all pending events, in the protocols' order.
    pub fn take_all_pending(&mut self) -> Vec<FormId> {
        let forms = (self.with_pending()).map_or(Vec::new(), |(all, index)| all.take_all(index));
        accesses::note_sorted(&forms);
        forms
    }

    /// The events that a change has ended the wait of.
    #[inline]
    pub fn take_woken_enabled(&mut self) -> Option<Retry> {
        let (pending, index) = self.with_pending().filter(|(it, _)| it.has_woken())?;
        Some(pending.take_woken(index))
    }

    #[inline]
    pub fn has_sweeps(&self) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|it| it.pending.has_sweeps())
    }

    /// Whether a pending event has been woken, and a sweep is still to come to it.
    pub fn is_swept(&self, form: &FormId) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|it| it.pending.is_swept(form))
    }

    /// Those of one kind of message in an enactment.
    pub fn swept_in(&mut self, schema: SchemaRef, enactment: &EnactmentId) -> Vec<FormId> {
        let mut forms = self.registry().pending.forms_in(schema, enactment);
        forms.retain(|form| self.is_swept(form));
        forms
    }

    /// The sweep must not pass over this event, as its enactment has others that are due.
    pub fn stop_sweep_at(&mut self, form: FormId) {
        self.registry().pending.stop_at(form);
    }

    /// Goes on with the first sweep, up to an event whose enactment must have its turn, and takes that out.
    /// Also says whether the sweep has more. `obstacle_again` gets the formulas of a gate.
    pub fn sweep<S>(
        owner: &mut S,
        waits_of: fn(&mut S) -> &mut Waits,
        mut obstacle_again: impl FnMut(&mut S, &Term) -> Option<Obstacle>,
    ) -> (Option<FormId>, bool) {
        let mut is_shut = |owner: &mut S, stretch: &Stretch| match waits_of(owner)
            .registry()
            .pending
            .gate_of(stretch)
        {
            Some((_, true)) => true,
            Some((formulas, _)) if let Some(obstacle) = obstacle_again(owner, &formulas) => {
                let Registry { pending, index, .. } = waits_of(owner).registry();
                pending.found_shut(index, stretch, obstacle);
                true
            }
            _ => false,
        };
        let (mut taken, mut open) = (Vec::new(), None);
        while open.is_none()
            && let Some(stretch) = waits_of(owner).registry().pending.next_stretch()
        {
            open = (!is_shut(owner, &stretch)).then(|| stretch.first.clone());
            taken.push(stretch);
        }
        // An enactment's turn comes with its first event, and serves its others too.
        // So while events of another message may be among those, the turns come one by one.
        if let Some(first) = taken
            .first()
            .map(|it| &it.first)
            .filter(|it| Some(*it) != open.as_ref())
        {
            let pending = &waits_of(owner).registry().pending;
            let is_mixed = match &open {
                Some(_) => {
                    pending.sweeps_other_than(first.schema)
                        || taken.iter().any(|it| it.first.schema != first.schema)
                }
                None => pending.has_siblings_of(&taken),
            };
            open = is_mixed.then(|| first.clone()).or(open);
        }
        let Registry { pending, index, .. } = waits_of(owner).registry();
        let stops = taken.iter().filter_map(|stretch| pending.stop_in(stretch));
        let next = stops.cloned().chain(open).min();
        (taken.iter()).for_each(|stretch| pending.pass(stretch, next.as_ref()));
        next.iter().for_each(|form| pending.remove(index, form));
        (next, !pending.end_sweep())
    }
}
