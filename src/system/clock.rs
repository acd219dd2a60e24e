//! Real and virtual time.

use std::time::Instant;

use crate::agent::{Epoch, Micros};

/// Virtual runs all start at midnight, UTC, on the first of January 2025, so that dates repeat too.
const VIRTUAL_EPOCH: Epoch = Epoch { unix_millis: 1_735_689_600_000, utc_offset_seconds: 0 };

#[derive(Clone, Copy)]
pub(crate) enum Clock {
    Real { start: Instant, unix_millis: i64 },
    Virtual(Micros),
}

impl Clock {
    pub fn real() -> Clock {
        Clock::Real { start: Instant::now(), unix_millis: chrono::Utc::now().timestamp_millis() }
    }

    #[inline]
    pub fn now(&self) -> Micros {
        match self {
            Clock::Real { start, .. } => start.elapsed().as_micros() as Micros,
            Clock::Virtual(now) => *now,
        }
    }

    pub fn epoch(&self) -> Epoch {
        match *self {
            Clock::Real { unix_millis, .. } => {
                Epoch { unix_millis, utc_offset_seconds: chrono::Local::now().offset().local_minus_utc() }
            }
            Clock::Virtual(_) => VIRTUAL_EPOCH,
        }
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
