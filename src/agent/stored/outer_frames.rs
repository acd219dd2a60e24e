//! Copies of the outer frames of deep intentions. Comparing a frame costs far less than storing it again.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::agent::intention::{Frame, FrameExtra, Intention, Loop};
use crate::agent::trigger::Trigger;
use crate::compile::CodeRef;
use crate::snapshot::{FRAMES_PER_BLOCK, block_count};
use crate::term::Term;

/// By the number of the intention.
#[derive(Default)]
pub(super) struct OuterFrames(FxHashMap<u64, Vec<Frame>>);

impl OuterFrames {
    /// Gives how many of the outermost blocks are as they were at the last call.
    pub fn update(&mut self, intention: &Intention) -> usize {
        let outer = &intention.frames[..block_count(intention.frames.len()) * FRAMES_PER_BLOCK];
        if outer.is_empty() {
            self.forget(intention.number);
            return 0;
        }
        let copies = self.0.entry(intention.number).or_default();
        let same = copies
            .iter()
            .zip(outer)
            .take_while(|(a, b)| same_frame(a, b))
            .count();
        copies.truncate(same);
        copies.extend_from_slice(&outer[same..]);
        same / FRAMES_PER_BLOCK
    }

    pub fn forget(&mut self, number: u64) {
        self.0.remove(&number);
    }
}

/// Lists and structures are compared by address, which the copy keeps from being used again.
fn same_term(a: &Term, b: &Term) -> bool {
    match (a, b) {
        (Term::Cons(a), Term::Cons(b)) => triomphe::Arc::ptr_eq(a, b),
        (Term::Compound(a), Term::Compound(b)) => a.address() == b.address(),
        _ => a == b,
    }
}

fn same_option<T>(a: Option<T>, b: Option<T>, same: fn(T, T) -> bool) -> bool {
    match (a, b) {
        (Some(a), Some(b)) => same(a, b),
        (a, b) => a.is_none() && b.is_none(),
    }
}

fn same_trigger(a: &Trigger, b: &Trigger) -> bool {
    (a.prefix, a.vars) == (b.prefix, b.vars)
        && same_term(&a.literal, &b.literal)
        && a.annots == b.annots
        && a.results == b.results
}

fn same_loop(a: &Loop, b: &Loop) -> bool {
    (a.slot_count, a.taken, &a.unbound) == (b.slot_count, b.taken, &b.unbound)
        && Arc::ptr_eq(&a.solutions, &b.solutions)
        && !a.is_scanning()
}

fn same_extra(a: &FrameExtra, b: &FrameExtra) -> bool {
    a.deadline == b.deadline
        && a.completing == b.completing
        && a.scopes == b.scopes
        && a.reactions
            .iter()
            .map(|it| it.number)
            .eq(b.reactions.iter().map(|it| it.number))
        && same_option(
            a.bound_trigger.as_ref(),
            b.bound_trigger.as_ref(),
            same_trigger,
        )
        && a.loops.len() == b.loops.len()
        && a.loops.iter().zip(&b.loops).all(|(a, b)| same_loop(a, b))
}

fn same_frame(a: &Frame, b: &Frame) -> bool {
    let same_plan = match (&a.plan, &b.plan) {
        (CodeRef::Program(a), CodeRef::Program(b)) => a == b,
        (CodeRef::Made(a), CodeRef::Made(b)) => Arc::ptr_eq(a, b),
        _ => false,
    };
    same_plan
        && (a.base, a.next, a.last, a.atomic) == (b.base, b.next, b.last, b.atomic)
        && a.awaiting == b.awaiting
        && same_trigger(&a.trigger, &b.trigger)
        && a.slots.len() == b.slots.len()
        && a.slots
            .iter()
            .zip(b.slots.iter())
            .all(|(a, b)| same_option(a, b, same_term))
        && same_option(a.extra.as_deref(), b.extra.as_deref(), same_extra)
}
