//! Ties restored frames to their sub-plans.

use super::restore_parts::Ids;
use crate::agent::intention::Frame;
use crate::agent::scope::Scope;
use crate::agent::state::State;
use crate::compile::{CodeRef, CodeTable};
use crate::term::Bindings;

/// For a frame that was stored without its scopes. The values are then the present ones.
pub(super) fn find_scopes(frame: &mut Frame, below: &[Frame], table: &CodeTable) {
    if !frame.scopes().is_empty() || !frame.is_plan() {
        return;
    }
    let code = table.get(&frame.plan);
    let has_it = |scope: &Scope| scope.plans.iter().any(|plan| plan.term == code.term);
    // Sub-plans are not in the program's table.
    let below = if matches!(frame.plan, CodeRef::Made(_)) {
        below
    } else {
        &[]
    };
    let callers = below
        .iter()
        .rev()
        .map(Frame::scopes)
        .find(|it| !it.is_empty());
    let callers = callers.unwrap_or_default();
    let mut scopes = callers[..callers.iter().rposition(has_it).map_or(0, |at| at + 1)].to_vec();
    if code.has_scope() {
        // A loop frees its variables again, so their present values do not count.
        let mut bindings = Bindings::over(frame.slots.clone());
        if let Some(outermost) = frame.loops().first() {
            bindings.reset(bindings.slots.len(), &outermost.unbound);
        }
        scopes.push(Scope::of(code, &bindings, frame.base));
    }
    if !scopes.is_empty() {
        frame.extra().scopes = scopes;
    }
}

/// The intentions of some reactions have ended.
pub(super) fn link_reactions(state: &mut State, ids: &Ids) {
    for &id in ids.values() {
        let frames = state.circumstance.frames_mut(id).iter_mut();
        for reaction in frames
            .flat_map(|it| &mut it.extra)
            .flat_map(|it| &mut it.reactions)
        {
            reaction.id = ids.get(&reaction.number).copied().unwrap_or_default();
        }
    }
}
