//! Reports waiting and waking to a footprint.
//!
//! A step that begins or ends a wait reads what is waited for. A change is reported whether or not anyone waits,
//! since in another order of the same steps someone might.

use super::key::{Concerns, Key};
use super::wait::Until;
use crate::agent::enactment::FormId;
use crate::compile::{first_argument_key, functor_key};
use crate::footprint::{self, Place, Region, Sight, Use};
use crate::term::{Prefix, Term, names};

fn event_place(prefix: Prefix, literal: &Term) -> Place {
    let region = Region::Event(functor_key(literal).wrapping_add(prefix as u64));
    Place::literal(region, literal.args(), 0, None)
}

/// By the first argument, and by the first argument of that, which tells apart enactments in `sent(M)` and its kin.
fn watch_place(literal: &Term) -> Place {
    // In an enabled message, the atom `out` stands for a value that is still to be chosen.
    let key = |literal: &Term| {
        first_argument_key(literal).filter(|_| !literal.args()[0].is_atom(&names::OUT))
    };
    let first = key(literal);
    let inner = first.and(literal.args().first()).and_then(key);
    Place::within(Region::Watch(functor_key(literal)), [first, inner])
}

#[inline(always)]
pub(in crate::agent) fn note_event(prefix: Prefix, literal: &Term) {
    footprint::note(Use::Append, || event_place(prefix, literal));
}

/// A belief has come or gone.
#[inline(always)]
pub(in crate::agent) fn note_change(prefix: Prefix, literal: &Term) {
    if footprint::is_recording() {
        footprint::note(Use::Append, || watch_place(literal));
        note_event(prefix, literal);
    }
}

/// A waiter is put in the index, or taken from it.
#[inline(always)]
pub(super) fn note_filing(concerns: &Concerns) {
    if !footprint::is_recording() {
        return;
    }
    concerns.keys.iter().copied().for_each(note_key);
    // `note_wait` has the events.
    if concerns.event.is_none() {
        for literal in &concerns.literals {
            footprint::note(Use::Read, || watch_place(literal));
        }
    }
}

fn note_key(key: Key) {
    match key {
        Key::Answer(message) => note_answer(message),
        Key::EveryCycle | Key::Intentions => footprint::note_sight(Sight::Cycles),
        // A change of a collection counts as a write of the whole agent, which every step reads.
        Key::Collections => {}
        Key::AnyBelief | Key::AnyEvent => footprint::note_sight(Sight::Intentions),
        // A request is answered before anything else happens, and a step wakes only its own intention.
        Key::Request(_) | Key::Step(_) => {}
    }
}

/// A wait begins or ends.
#[inline(always)]
pub(super) fn note_wait(until: &Until) {
    if !footprint::is_recording() {
        return;
    }
    if let Until::Event(_) | Until::Condition(_) = until {
        footprint::note(Use::Append, || Place::whole(Region::Arrivals));
    }
    if let Until::Event(event) = until
        && let Some(event) = event.as_trigger()
    {
        footprint::note(Use::Read, || event_place(event.prefix, event.literal));
    }
}

#[inline(always)]
pub(super) fn note_answer(message: u64) {
    footprint::note(Use::Write, || Place::whole(Region::Answer(message)));
}

/// One change wakes these intentions, in the order in which they began to wait.
#[inline(always)]
pub(super) fn note_woken(mut intentions: impl Iterator) {
    if footprint::is_recording() && intentions.nth(1).is_some() {
        footprint::note(Use::Scan, || Place::whole(Region::Arrivals));
    }
}

/// One change raises these events again, in the order of their keys.
#[inline(always)]
pub(super) fn note_sorted(forms: &[FormId]) {
    for pair in forms.windows(2).filter(|_| footprint::is_recording()) {
        if pair[0].schema == pair[1].schema {
            let is_one_enactment = pair[0].key.first() == pair[1].key.first();
            footprint::note_sight(if is_one_enactment {
                Sight::SubKeyOrder
            } else {
                Sight::KeyOrder
            });
        }
    }
}
