//! An agent's timers.

use super::Waits;
use crate::agent::host::{Micros, TimerKey};
use crate::agent::trigger::Trigger;
use crate::agent::waits::wait::Timer;

/// Where a held timer is kept between its release and its expiry.
fn released((_, number): TimerKey) -> TimerKey {
    (0, number)
}

impl Waits {
    pub fn set_timer(&mut self, due: Micros, timer: Timer) -> TimerKey {
        let key = (due, self.registry().next_number());
        self.put_timer(key, timer);
        key
    }

    /// With the key that it had when it was stored.
    pub fn put_timer(&mut self, key: TimerKey, timer: Timer) {
        let registry = self.registry();
        registry.counter = registry.counter.max(key.1);
        registry
            .posts
            .extend(matches!(timer, Timer::Post(_)).then_some(key));
        registry.timers.insert(key, timer);
    }

    pub fn cancel_timer(&mut self, key: TimerKey) {
        let timers = &mut self.registry().timers;
        timers
            .remove(&key)
            .or_else(|| timers.remove(&released(key)));
    }

    /// Makes a held timer expire in the next cycle.
    pub fn release_timer(&mut self, key: TimerKey) {
        let registry = self.registry();
        if let Some(timer) = registry.timers.remove(&key) {
            registry.posts.remove(&key);
            self.put_timer(released(key), timer);
        }
    }

    /// Whether it has neither expired nor been released or cancelled.
    pub fn has_timer(&self, key: TimerKey) -> bool {
        self.registry
            .as_ref()
            .is_some_and(|registry| registry.timers.contains_key(&key))
    }

    /// Cancels what `.at` has set.
    pub fn cancel_posts(&mut self) {
        let registry = self.registry();
        for key in std::mem::take(&mut registry.posts) {
            registry.timers.remove(&key);
        }
    }

    /// The keys of what `.at` has set. The set shares its storage with the registry.
    pub fn post_keys(&self) -> im::OrdSet<TimerKey> {
        self.registry
            .as_ref()
            .map(|registry| registry.posts.clone())
            .unwrap_or_default()
    }

    /// What `.at` has set, earliest first.
    pub fn posts(&self) -> impl Iterator<Item = (TimerKey, &Trigger)> {
        self.registry.iter().flat_map(|registry| {
            registry
                .posts
                .iter()
                .filter_map(|key| match registry.timers.get(key)? {
                    Timer::Post(event) => Some((*key, event)),
                    _ => None,
                })
        })
    }

    #[inline]
    pub fn next_timer(&self) -> Option<Micros> {
        self.registry
            .as_ref()?
            .timers
            .first_key_value()
            .map(|((due, _), _)| *due)
    }

    #[inline]
    pub fn is_timer_due(&self, now: Micros) -> bool {
        self.next_timer().is_some_and(|due| due <= now)
    }

    #[inline]
    pub fn take_due_timer(&mut self, now: Micros) -> Option<Timer> {
        let registry = self.is_timer_due(now).then(|| self.registry())?;
        let (key, timer) = registry.timers.pop_first()?;
        if let Timer::Post(_) = timer {
            registry.posts.remove(&key);
        }
        Some(timer)
    }

    /// Earliest first.
    pub fn timers(&self) -> impl Iterator<Item = (&TimerKey, &Timer)> {
        self.registry.iter().flat_map(|registry| &registry.timers)
    }
}
