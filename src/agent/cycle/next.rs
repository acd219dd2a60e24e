//! What a step leaves to be done.

use smallvec::SmallVec;

use crate::agent::state::State;
use crate::agent::trigger::Trigger;

/// What becomes of the intention after a step.
pub(super) enum Next {
    Proceed,
    /// It waits behind the event of its change of belief.
    Raise(Box<(Trigger, SmallVec<[u32; 4]>)>),
    /// It takes its turn again before anything is popped, as it would after an event that no plan takes.
    Requeue,
    /// It is in an event, or the step has seen to it.
    Settled,
    /// The step has only made a frame for a body, whose first step belongs to this cycle too.
    Enter,
    Fork,
    Join,
    Complete,
}

/// The turn that this costs a plan at its end shows only if other intentions are ready.
#[inline]
pub(super) fn after_unheard_event(state: &State) -> Next {
    if state.circumstance.ready().is_empty() {
        Next::Proceed
    } else {
        Next::Requeue
    }
}
