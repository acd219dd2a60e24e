//! The event that a cycle is working on.
//!
//! It is written in one place and read from there. Moving it from rule to rule stalls the processor.

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use crate::agent::circumstance::Event;
use crate::agent::trigger::Trigger;

/// Between events it holds a blank one, which owns nothing.
pub(super) struct AtHand(ManuallyDrop<Event>);

impl AtHand {
    #[inline(always)]
    pub fn blank() -> AtHand {
        AtHand(ManuallyDrop::new(Event::new(Trigger::blank(), None)))
    }

    /// The last must have been taken.
    #[inline(always)]
    pub fn put(&mut self, event: Event) {
        debug_assert!(self.trigger.literal.name().is_none() && self.failure.is_none());
        self.0 = ManuallyDrop::new(event);
    }

    #[inline(always)]
    pub fn take(&mut self) -> Event {
        ManuallyDrop::into_inner(std::mem::replace(self, AtHand::blank()).0)
    }

    /// Drops the rest of the event.
    #[inline(always)]
    pub fn take_trigger(&mut self) -> Trigger {
        if let Some(failure) = self.failure.take() {
            drop(failure);
        }
        std::mem::replace(&mut self.trigger, Trigger::blank())
    }
}

impl Deref for AtHand {
    type Target = Event;

    #[inline(always)]
    fn deref(&self) -> &Event {
        &self.0
    }
}

impl DerefMut for AtHand {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Event {
        &mut self.0
    }
}
