//! Real and virtual time.

use std::time::Instant;

use crate::agent::{Epoch, Micros};

/// Virtual runs all start at midnight, UTC, on the first of January 2025, so that dates repeat too.
const VIRTUAL_EPOCH: Epoch = Epoch {
    unix_millis: 1_735_689_600_000,
    utc_offset_seconds: 0,
};

#[derive(Clone, Copy)]
pub(crate) enum Clock {
    /// It read `before` at `start`, and 0 at `unix_millis`.
    Real {
        start: Instant,
        before: Micros,
        unix_millis: i64,
    },
    Virtual(Micros),
}

impl Clock {
    pub fn real() -> Clock {
        Clock::Real {
            start: Instant::now(),
            before: 0,
            unix_millis: chrono::Utc::now().timestamp_millis(),
        }
    }

    #[inline]
    pub fn now(&self) -> Micros {
        match self {
            Clock::Real { start, before, .. } => {
                before.saturating_add(start.elapsed().as_micros() as Micros)
            }
            Clock::Virtual(now) => *now,
        }
    }

    #[inline]
    pub fn start_millis(&self) -> i64 {
        match *self {
            Clock::Real { unix_millis, .. } => unix_millis,
            Clock::Virtual(_) => VIRTUAL_EPOCH.unix_millis,
        }
    }

    pub fn epoch(&self) -> Epoch {
        match *self {
            Clock::Real { unix_millis, .. } => Epoch {
                unix_millis,
                utc_offset_seconds: chrono::Local::now().offset().local_minus_utc(),
            },
            Clock::Virtual(_) => VIRTUAL_EPOCH,
        }
    }

    /// Makes a real clock count from the same moment as a virtual one. Gives how far that moves it on.
    pub(super) fn anchor(&mut self) -> Micros {
        let Clock::Real {
            before,
            unix_millis,
            ..
        } = self
        else {
            return 0;
        };
        let jump = (*unix_millis - VIRTUAL_EPOCH.unix_millis).max(0) as Micros * 1000;
        *before += jump;
        *unix_millis = VIRTUAL_EPOCH.unix_millis.min(*unix_millis);
        jump
    }

    /// A stored world never sees time run backwards.
    pub(super) fn resume_from(&mut self, time: Micros) {
        self.anchor();
        let behind = time.saturating_sub(self.now());
        let (Clock::Real { before: now, .. } | Clock::Virtual(now)) = self;
        *now += behind;
    }

    pub fn is_virtual(&self) -> bool {
        matches!(self, Clock::Virtual(_))
    }

    /// A real clock moves by itself.
    #[inline]
    pub fn advance_to(&mut self, time: Micros) {
        if let Clock::Virtual(now) = self {
            *now = time.max(*now);
        }
    }
}
