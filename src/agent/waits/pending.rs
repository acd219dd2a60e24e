//! The `+enabled` events that have relevant plans, none of which applied.
//!
//! Each waits behind a gate: the parts of its contexts that were false. Often many share one, as when all orders
//! wait for stock. A change then does not queue a turn for each. It queues one sweep, which stands for those turns
//! in their order, and which passes over all the events of a gate at once while that is shut.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ops::Bound::{Excluded, Included, Unbounded};

use im::ordmap::DiffItem;
use rustc_hash::FxHashMap;

use super::accesses;
use super::index::{Filing, Index, Waiter};
use super::key::Concerns;
use crate::agent::enactment::{EnactmentId, FormId, SchemaRef};
use crate::agent::patterns::{FEW, shrink};
use crate::term::Term;

/// Why no plan applies to an event.
pub(crate) struct Obstacle {
    /// A list of free-standing formulas. While none of them holds and the premises stay, no plan applies.
    pub formulas: Term,
    pub concerns: Concerns,
    /// Trying the formulas once may stand for trying the plans of many events.
    pub is_shared: bool,
    /// What else must stay as it is, for this one event.
    pub premises: Option<Concerns>,
}

/// Its events are all of one message.
#[derive(Clone, Default)]
struct Gate {
    formulas: Term,
    is_shared: bool,
    /// From when it is found shut until something that concerns it changes.
    filing: Option<Filing>,
    forms: BTreeSet<FormId>,
    /// The stretches of `forms` that are in sweeps, each from its first to its last. The others are asleep.
    swept: BTreeMap<FormId, FormId>,
    /// The swept forms that are not to be passed over.
    stops: BTreeSet<FormId>,
}

/// Events of one gate that follow each other in a sweep.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stretch {
    pub first: FormId,
    gate: u64,
}

/// What a change has ended the wait of.
pub(crate) enum Retry {
    /// In the protocols' order.
    Each(Vec<FormId>),
    /// The caller must queue it.
    Sweep,
}

#[derive(Clone, Default)]
pub(super) struct Pending {
    /// Each with the number of its gate.
    forms: im::OrdMap<FormId, u64>,
    gates: FxHashMap<u64, Gate>,
    by_formulas: FxHashMap<(SchemaRef, Term), u64>,
    /// Under numbers like those of gates.
    premises: BTreeMap<FormId, Filing>,
    by_premises: BTreeMap<u64, FormId>,
    /// In the order that they have in the event queue.
    sweeps: VecDeque<BTreeSet<Stretch>>,
    woken: Vec<u64>,
}

/// The pending `+enabled` events at some time. It shares their storage, so comparing costs only what differs.
#[derive(Default)]
pub(crate) struct PendingForms(im::OrdMap<FormId, u64>);

impl PendingForms {
    /// Each form that has come, with true, or gone, with false.
    pub fn changes_since<'a>(
        &'a self,
        earlier: &'a PendingForms,
    ) -> impl Iterator<Item = (&'a FormId, bool)> {
        earlier
            .0
            .diff(&self.0)
            .filter_map(|difference| match difference {
                DiffItem::Add(form, _) => Some((form, true)),
                DiffItem::Remove(form, _) => Some((form, false)),
                DiffItem::Update { .. } => None,
            })
    }
}

impl Gate {
    /// The last form of the stretch that this one is in.
    fn swept_until(&self, form: &FormId) -> Option<&FormId> {
        let (_, last) = self.swept.range(..=form).next_back()?;
        (last >= form).then_some(last)
    }

    /// The stretches that are in no sweep, each from its first to its last.
    fn asleep(&self) -> Vec<(FormId, FormId)> {
        let (mut stretches, mut from) = (Vec::new(), Unbounded);
        let swept = self.swept.iter();
        let bounds = swept.map(|(first, last)| (Excluded(first), Excluded(last)));
        for (to, next) in bounds.chain([(Unbounded, Unbounded)]) {
            let mut between = self.forms.range((from, to));
            if let Some(first) = between.next() {
                stretches.push((first.clone(), between.next_back().unwrap_or(first).clone()));
            }
            from = next;
        }
        stretches
    }

    /// Cuts in two the stretch that a new form would otherwise fall into.
    fn leave_out(&mut self, gate: u64, new: &FormId, sweeps: &mut VecDeque<BTreeSet<Stretch>>) {
        let around = self.swept.range(..=new).next_back();
        let Some((first, last)) = around.filter(|(_, last)| *last >= new) else {
            return;
        };
        let (whole, last) = (
            Stretch {
                first: first.clone(),
                gate,
            },
            last.clone(),
        );
        let Some(sweep) = sweeps.iter_mut().find(|sweep| sweep.contains(&whole)) else {
            return;
        };
        sweep.remove(&whole);
        self.swept.remove(&whole.first);
        for (from, to) in [(&whole.first, new), (new, &last)] {
            let mut forms = self.forms.range(from..=to);
            if let Some(first) = forms.next() {
                (self.swept).insert(first.clone(), forms.next_back().unwrap_or(first).clone());
                sweep.insert(Stretch {
                    first: first.clone(),
                    gate,
                });
            }
        }
    }

    fn within<'g>(&'g self, stretches: &[(FormId, FormId)]) -> impl Iterator<Item = &'g FormId> {
        (stretches.iter()).flat_map(|(first, last)| self.forms.range(first..=last))
    }
}

impl Pending {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.forms.is_empty() && self.sweeps.is_empty()
    }

    pub fn forms(&self) -> impl Iterator<Item = &FormId> {
        self.forms.keys()
    }

    pub fn now(&self) -> PendingForms {
        PendingForms(self.forms.clone())
    }

    /// `unused` are numbers for the gate, if that is new, and for the premises.
    pub fn keep(
        &mut self,
        index: &mut Index,
        form: FormId,
        mut obstacle: Obstacle,
        unused: [u64; 2],
    ) {
        self.remove(index, &form);
        if let Some(premises) = obstacle.premises.take() {
            (self.premises).insert(form.clone(), index.file(Waiter::Gate, premises, unused[1]));
            self.by_premises.insert(unused[1], form.clone());
        }
        let name = (form.schema, obstacle.formulas.clone());
        let number = *self.by_formulas.entry(name).or_insert(unused[0]);
        self.put_behind(number, &obstacle.formulas, form);
        self.shut(index, number, obstacle);
    }

    fn put_behind(&mut self, number: u64, formulas: &Term, form: FormId) {
        let gate = self.gates.entry(number).or_insert_with(|| Gate {
            formulas: formulas.clone(),
            ..Gate::default()
        });
        gate.leave_out(number, &form, &mut self.sweeps);
        gate.forms.insert(form.clone());
        self.forms.insert(form, number);
    }

    fn shut(&mut self, index: &mut Index, number: u64, obstacle: Obstacle) {
        let Some(gate) = self.gates.get_mut(&number) else {
            return;
        };
        gate.is_shared = obstacle.is_shared;
        match &mut gate.filing {
            Some(filing) if filing.concerns.literals == obstacle.concerns.literals => {
                accesses::note_filing(&filing.concerns)
            }
            Some(filing) => index.refile(Waiter::Gate, filing, obstacle.concerns),
            None => gate.filing = Some(index.file(Waiter::Gate, obstacle.concerns, number)),
        }
    }

    pub fn remove(&mut self, index: &mut Index, form: &FormId) {
        let Some(number) = self.forms.remove(form) else {
            return;
        };
        self.drop_premises(index, form);
        let Some(gate) = self.gates.get_mut(&number) else {
            return;
        };
        gate.forms.remove(form);
        gate.stops.remove(form);
        match (&gate.filing, gate.forms.is_empty()) {
            (Some(filing), true) => index.remove(Waiter::Gate, filing),
            (Some(filing), false) => accesses::note_filing(&filing.concerns),
            (None, _) => {}
        }
        if gate.forms.is_empty() {
            self.by_formulas
                .remove(&(form.schema, gate.formulas.clone()));
            self.gates.remove(&number);
            shrink(&mut self.by_formulas);
            shrink(&mut self.gates);
        }
    }

    fn drop_premises(&mut self, index: &mut Index, form: &FormId) {
        if let Some(filing) = self.premises.remove(form) {
            index.remove(Waiter::Gate, &filing);
            self.by_premises.remove(&filing.arrival);
        }
    }

    /// Removes all events, and gives them in order. The sweeps that are queued will find nothing.
    pub fn take_all(&mut self, index: &mut Index) -> Vec<FormId> {
        let forms: Vec<FormId> = self.forms().cloned().collect();
        forms.iter().for_each(|form| self.remove(index, form));
        forms
    }

    /// For when the event queue has lost its sweeps too.
    pub fn clear(&mut self, index: &mut Index) {
        self.take_all(index);
        self.sweeps.clear();
    }

    pub fn forms_in(&self, schema: SchemaRef, enactment: &EnactmentId) -> Vec<FormId> {
        let forms = self.forms.range(FormId::first_in(schema, enactment)..);
        let forms = forms.map(|(form, _)| form);
        let own = forms.take_while(|form| form.is_in(schema, enactment));
        own.cloned().collect()
    }

    /// Something has changed that concerns a gate, or the premises of one event.
    pub fn wake(&mut self, index: &mut Index, number: u64) {
        match self.by_premises.get(&number).cloned() {
            Some(form) if self.is_swept(&form) => {
                self.drop_premises(index, &form);
                self.stop_at(form);
            }
            Some(form) => {
                // It gets an open gate of its own, whose formulas no other can have.
                self.remove(index, &form);
                self.put_behind(number, &Term::var(0), form);
                self.woken.push(number);
            }
            None => {}
        }
        if let Some(filing) = self.gates.get_mut(&number).and_then(|it| it.filing.take()) {
            index.remove(Waiter::Gate, &filing);
            self.woken.push(number);
        }
    }

    #[inline]
    pub fn has_woken(&self) -> bool {
        !self.woken.is_empty()
    }

    pub fn take_woken(&mut self, index: &mut Index) -> Retry {
        let woken = std::mem::take(&mut self.woken).into_iter();
        let woken: Vec<_> = woken
            .filter_map(|number| Some((number, self.gates.get(&number)?.asleep())))
            .collect();
        let is_crowded = |(number, asleep): &(u64, Vec<_>)| {
            let gate = &self.gates[number];
            gate.is_shared && gate.within(asleep).nth(FEW).is_some()
        };
        if !woken.iter().any(is_crowded) {
            let each =
                (woken.iter()).flat_map(|(number, asleep)| self.gates[number].within(asleep));
            let mut forms: Vec<FormId> = each.cloned().collect();
            forms.sort();
            forms.iter().for_each(|form| self.remove(index, form));
            accesses::note_sorted(&forms);
            return Retry::Each(forms);
        }
        let mut sweep = BTreeSet::new();
        for (gate, asleep) in woken {
            let firsts = asleep.iter().map(|(first, _)| first.clone());
            sweep.extend(firsts.map(|first| Stretch { first, gate }));
            if let Some(gate) = self.gates.get_mut(&gate) {
                gate.swept.extend(asleep);
            }
        }
        self.sweeps.push_back(sweep);
        Retry::Sweep
    }
}

// Sweeps. Only the first is ever under way.
impl Pending {
    #[inline]
    pub fn has_sweeps(&self) -> bool {
        !self.sweeps.is_empty()
    }

    pub fn is_swept(&self, form: &FormId) -> bool {
        let gate = self.forms.get(form).and_then(|it| self.gates.get(it));
        gate.is_some_and(|gate| gate.swept_until(form).is_some())
    }

    pub fn stop_at(&mut self, form: FormId) {
        if let Some(gate) = self.forms.get(&form).and_then(|it| self.gates.get_mut(it)) {
            gate.stops.insert(form);
        }
    }

    pub fn stop_in(&self, stretch: &Stretch) -> Option<&FormId> {
        let gate = self.gates.get(&stretch.gate)?;
        let last = gate.swept.get(&stretch.first)?;
        gate.stops.range(&stretch.first..=last).next()
    }

    /// Whether some sweep has events of another message.
    pub fn sweeps_other_than(&self, schema: SchemaRef) -> bool {
        let mut ends = (self.sweeps.iter()).flat_map(|it| it.first().into_iter().chain(it.last()));
        ends.any(|stretch| stretch.first.schema != schema)
    }

    /// Whether a sweep may have another message of an enactment that is in one of these stretches.
    pub fn has_siblings_of(&self, these: &[Stretch]) -> bool {
        // The first key of a form is one of its enactment.
        let span = |stretch: &Stretch| {
            let last = self.gates.get(&stretch.gate)?.swept.get(&stretch.first)?;
            Some((
                stretch.first.key.first().cloned(),
                last.key.first().cloned(),
            ))
        };
        let spans = these.iter().filter_map(span);
        let Some((least, most)) = spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else {
            return false;
        };
        let ends = || these.first().into_iter().chain(these.last());
        let is_unlike = |other: &&Stretch| ends().any(|it| it.first.schema != other.first.schema);
        let mut others = self
            .sweeps
            .iter()
            .flatten()
            .filter(is_unlike)
            .filter_map(span);
        others.any(|(first, last)| first <= most && last >= least)
    }

    /// Takes the stretch with the first event out of the sweep. It must go to [`Pending::pass`].
    pub fn next_stretch(&mut self) -> Option<Stretch> {
        loop {
            let stretch = self.sweeps.front_mut()?.pop_first()?;
            let gate = self.gates.get(&stretch.gate);
            if gate.is_some_and(|gate| gate.forms.contains(&stretch.first)) {
                return Some(stretch);
            }
            self.pass(&stretch, Some(&stretch.first));
        }
    }

    /// The sweep has come past the events of a stretch up to and with this one, or past all. It keeps the rest.
    pub fn pass(&mut self, stretch: &Stretch, until: Option<&FormId>) {
        let Some(gate) = self.gates.get_mut(&stretch.gate) else {
            return;
        };
        let (Some(last), Some(until)) = (gate.swept.remove(&stretch.first), until) else {
            return;
        };
        let from = match *until < stretch.first {
            true => Included(&stretch.first),
            false => Excluded(until),
        };
        let rest = gate.forms.range((from, Unbounded)).next();
        if let Some((first, sweep)) = rest.filter(|it| **it <= last).zip(self.sweeps.front_mut()) {
            sweep.insert(Stretch {
                first: first.clone(),
                gate: stretch.gate,
            });
            gate.swept.insert(first.clone(), last);
        }
    }

    /// Drops the sweep if it has no events left, and says whether it did.
    pub fn end_sweep(&mut self) -> bool {
        let is_over = self.sweeps.front().is_none_or(BTreeSet::is_empty);
        if is_over {
            self.sweeps.pop_front();
        }
        is_over
    }

    /// The formulas of a stretch's gate if they may stand for its events, and whether they are known to be false.
    pub fn gate_of(&self, stretch: &Stretch) -> Option<(Term, bool)> {
        let gate = self.gates.get(&stretch.gate).filter(|it| it.is_shared)?;
        Some((gate.formulas.clone(), gate.filing.is_some()))
    }

    pub fn found_shut(&mut self, index: &mut Index, stretch: &Stretch, obstacle: Obstacle) {
        self.shut(index, stretch.gate, obstacle);
    }
}
