//! The footprint that this thread is recording, if any.

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::access::{Access, Place, Region, Sight, Use, has_generated_id};
use crate::term::{Sym, Term};

/// A step that touches more places than this counts as touching all of its agent.
const MOST_ACCESSES: usize = 4096;

#[derive(Default)]
pub(crate) struct Footprint {
    pub accesses: FxHashSet<Access>,
    /// Each with the agent whose state was seen.
    pub sights: BTreeSet<(u64, Sight)>,
    /// What the questions of a script read meanwhile, each with the number of its invariant, if it is one.
    pub asked: Vec<(Option<usize>, Access)>,
    agent: u64,
}

thread_local! {
    // Apart from the footprint, so that a run that records nothing pays for one load.
    static IS_RECORDING: Cell<bool> = const { Cell::new(false) };
    static FOOTPRINT: RefCell<Footprint> = RefCell::default();
}

#[inline(always)]
pub(crate) fn is_recording() -> bool {
    IS_RECORDING.get()
}

/// Does some work, and gives its footprint too.
pub(crate) fn record<T>(work: impl FnOnce() -> T) -> (T, Footprint) {
    let (was_recording, outer) = (IS_RECORDING.replace(true), FOOTPRINT.take());
    let result = work();
    IS_RECORDING.set(was_recording);
    (result, FOOTPRINT.replace(outer))
}

/// What follows is about this agent.
#[inline(always)]
pub(crate) fn enter(agent: &Sym) {
    #[cold]
    fn enter_recorded(agent: &Sym) {
        FOOTPRINT.with_borrow_mut(|footprint| footprint.agent = agent.stable_hash());
        add(Use::Read, Place::whole(Region::Agent));
    }
    if is_recording() {
        enter_recorded(agent);
    }
}

/// For work that enters another agent in the middle of a step.
pub(crate) fn returning<T>(work: impl FnOnce() -> T) -> T {
    let agent = FOOTPRINT.with_borrow(|footprint| footprint.agent);
    let result = work();
    FOOTPRINT.with_borrow_mut(|footprint| footprint.agent = agent);
    result
}

/// The place is worked out only while recording.
#[inline(always)]
pub(crate) fn note(how: Use, place: impl FnOnce() -> Place) {
    #[cold]
    #[inline(never)]
    fn note_recorded(how: Use, place: impl FnOnce() -> Place) {
        add(how, place());
    }
    if is_recording() {
        note_recorded(how, place);
    }
}

fn add(how: Use, place: Place) {
    FOOTPRINT.with_borrow_mut(|footprint| {
        let agent = footprint.agent;
        if footprint.accesses.len() < MOST_ACCESSES {
            footprint.accesses.insert(Access { agent, place, how });
        } else {
            footprint.sights.insert((agent, Sight::Everything));
        }
    });
}

#[inline(always)]
pub(crate) fn note_sight(sight: Sight) {
    #[cold]
    fn add_sight(sight: Sight) {
        FOOTPRINT.with_borrow_mut(|footprint| footprint.sights.insert((footprint.agent, sight)));
    }
    if is_recording() {
        add_sight(sight);
    }
}

/// These terms are being ordered or taken apart, so any generated id in them is more than a name.
#[inline(always)]
pub(crate) fn note_ids_in<'t>(terms: impl IntoIterator<Item = &'t Term>) {
    if is_recording() && terms.into_iter().any(has_generated_id) {
        note_sight(Sight::IdText);
    }
}

/// Keeps what a script's question reads apart from the step that it follows. Only whether it holds matters,
/// so unless it `gathers` answers into a list, or uses a rule that might, it sees no order.
pub(crate) fn question<T>(
    invariant: Option<usize>,
    gathers: impl FnOnce() -> bool,
    ask: impl FnOnce() -> T,
) -> T {
    if !is_recording() {
        return ask();
    }
    let (result, mut inner) = record(ask);
    let sees_order = inner.sights.iter().any(|(_, sight)| *sight == Sight::Rule) || gathers();
    inner
        .sights
        .retain(|(_, sight)| sees_order || !matches!(sight, Sight::KeyOrder | Sight::SubKeyOrder));
    let reads = inner.accesses.into_iter().map(|access| match access.how {
        Use::Scan if sees_order => access,
        _ => Access {
            how: Use::Read,
            ..access
        },
    });
    FOOTPRINT.with_borrow_mut(|outer| {
        outer.sights.extend(inner.sights);
        outer.asked.extend(reads.map(|access| (invariant, access)));
    });
    result
}
