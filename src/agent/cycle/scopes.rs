//! Offers an external event to the sub-plans of the goals that are being pursued.

use super::context::Context;
use super::{adopt, options};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::term::Prefix;

/// A change of belief starts a sub-plan of each goal that has one for it. Says whether any did.
pub(super) fn offer(state: &mut State, cx: &mut Context, trigger: &Trigger) -> bool {
    let mut is_served = false;
    if trigger.prefix != Prefix::Goal {
        for id in state.circumstance.scoped().to_vec() {
            if let Ok(Some(plan)) = options::first_subplan(state, cx, trigger, id) {
                adopt::adopt(state, cx, plan, trigger.clone(), None);
                is_served = true;
            }
        }
    }
    is_served
}
