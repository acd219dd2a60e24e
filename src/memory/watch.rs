//! A thread that measures the process, and raises a world's alarm. Counting allocations would slow every step.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::{Arc, Mutex};
use std::thread::Thread;
use std::time::Duration;

use super::room::{MEGABYTE, Room, resident};
use crate::limits::{Alarm, Level, Limits};
use crate::syntax::Diagnostic;
use crate::threads::locked;

/// No program fills memory faster, so the next look can wait until this rate would reach the limit.
const BYTES_IN_A_MILLISECOND: u64 = 8 * MEGABYTE;
const LONGEST_PAUSE: u64 = 100;
/// While the run sleeps, only the queries of its clients can take memory.
const PAUSE_AT_REST: Duration = Duration::from_secs(5);
/// A small limit still leaves this much for a step to end in.
const LEAST_SLACK: u64 = 64 * MEGABYTE;

/// One world's limit, and how near it has come.
#[derive(Clone)]
pub(crate) struct Gauge {
    alarm: Alarm,
    /// The limit that the user has set, and what the process held before.
    set: Option<(u64, u64)>,
    room: Option<Room>,
    /// How many quarters of the limit have been used.
    quarters: u64,
    /// What was in use when the limit was found to be reached.
    reached_with: Option<u64>,
    is_far_over: bool,
    is_at_rest: bool,
}

impl Gauge {
    fn limit(&self) -> Option<u64> {
        let default = self.room.as_ref().map(Room::for_a_run);
        self.set.map(|(limit, _)| limit).or(default)
    }

    /// Gives the bytes that are left.
    fn measure(&mut self, resident: u64) -> u64 {
        let Some(limit) = self.limit() else {
            return u64::MAX;
        };
        let (used, slack) = match self.set {
            Some((_, before)) => (resident.saturating_sub(before), LEAST_SLACK.max(limit / 4)),
            None => (resident, limit / 4),
        };
        // A limit may be set higher than the system allows.
        let likely_end = self.room.map_or(limit, |room| room.for_a_run().min(limit));
        let quarters = used / (likely_end / 4).max(1);
        match self.reached_with {
            Some(first) if used >= first + slack / 8 => self.alarm.raise(Level::Cut),
            Some(_) => {}
            None if used >= limit => {
                self.reached_with = Some(used);
                self.alarm.raise(Level::Stop);
                return 0;
            }
            None if quarters > self.quarters => self.alarm.raise(Level::Look),
            None => {}
        }
        self.quarters = self.quarters.max(quarters);
        self.is_far_over = used >= limit + slack;
        limit.saturating_sub(used)
    }

    /// Whether the run has gone so far beyond its limit that it cannot be waited for.
    pub fn is_far_over(&self) -> bool {
        self.is_far_over
    }

    /// Gives the message, and then each note. It allocates nothing, as there may be nothing left.
    pub fn explain(&self, mut say: impl FnMut(fmt::Arguments)) {
        let limit = self.limit().unwrap_or(0) / MEGABYTE;
        match self.alarm.is_at(Level::Stop) {
            true => say(format_args!(
                "the run takes too much memory: the limit `memory` is {limit} MB (raise it in the [limits] table of mas.toml)"
            )),
            false => say(format_args!(
                "the system gives the run no more memory, though the limit `memory` is {limit} MB"
            )),
        }
        let findings = self.alarm.findings();
        if let Some(agent) = &findings.culprit {
            say(format_args!(
                "agent `{agent}` kept taking more without a pause, as one query can"
            ));
        } else if let Some(agent) = &findings.at_work {
            say(format_args!("the last to act was agent `{agent}`"));
        }
        let when = if findings.is_final {
            ""
        } else {
            "a little earlier: "
        };
        for holding in &findings.holdings {
            say(format_args!("{when}{holding}"));
        }
        if let (None, Some(Room { cause, bytes, .. })) = (self.set, self.room) {
            say(format_args!(
                "the default limit follows from {cause}, {} MB",
                bytes / MEGABYTE
            ));
        }
    }
}

/// The thread ends with this.
pub(crate) struct Watch {
    gauge: Arc<Mutex<Gauge>>,
    thread: Thread,
}

impl Watch {
    /// The thread calls `after_look` at least ten times a second, unless the run is at rest.
    pub fn start(mut after_look: impl FnMut(&Gauge) + Send + 'static) -> std::io::Result<Watch> {
        let gauge = Arc::new(Mutex::new(Gauge {
            alarm: Alarm::default(),
            set: None,
            room: Room::tightest(),
            quarters: 0,
            reached_with: None,
            is_far_over: false,
            is_at_rest: false,
        }));
        let shared = Arc::downgrade(&gauge);
        let pause = |left: u64| {
            Duration::from_millis((left / BYTES_IN_A_MILLISECOND).clamp(1, LONGEST_PAUSE))
        };
        let mut next = pause(locked(&gauge).limit().unwrap_or(u64::MAX));
        let work = move || {
            loop {
                // Unlike a channel this allocates nothing, so a short run is spared the 2 MB of a second heap.
                std::thread::park_timeout(next);
                let Some(shared) = shared.upgrade() else {
                    return;
                };
                let resident = resident();
                let gauge = {
                    let mut gauge = locked(&shared);
                    let left = gauge.measure(resident);
                    next = if gauge.is_at_rest {
                        PAUSE_AT_REST
                    } else {
                        pause(left)
                    };
                    gauge.clone()
                };
                after_look(&gauge);
            }
        };
        // A name would make it allocate too.
        let thread = std::thread::Builder::new().spawn(work)?.thread().clone();
        Ok(Watch { gauge, thread })
    }

    /// From now on it guards the worlds that have these limits. A limit that is set counts what the process takes
    /// from now on. With none, the whole process is held to a share of what it can have.
    pub fn guard(&self, limits: &Limits, megabytes: Option<NonZeroU32>) {
        if locked(&self.gauge).alarm == limits.alarm {
            return;
        }
        let set = megabytes.map(|limit| (u64::from(limit.get()) * MEGABYTE, resident()));
        let mut gauge = locked(&self.gauge);
        (gauge.alarm, gauge.set) = (limits.alarm.clone(), set);
        (gauge.quarters, gauge.reached_with) = (0, None);
        if set.is_some() {
            self.thread.unpark();
        }
    }

    /// Looks seldom while the run sleeps, so that an idle server costs nothing.
    #[cfg(feature = "http")]
    pub fn rest_during(&self, sleep: impl FnOnce()) {
        locked(&self.gauge).is_at_rest = true;
        sleep();
        locked(&self.gauge).is_at_rest = false;
        self.thread.unpark();
    }

    pub fn gauge(&self) -> Gauge {
        locked(&self.gauge).clone()
    }

    /// The error, if a world has been stopped for its memory.
    pub fn error(&self) -> Option<Diagnostic> {
        let (gauge, mut lines) = (self.gauge(), Vec::new());
        if !gauge.alarm.findings().is_final {
            return None;
        }
        gauge.explain(|line| lines.push(line.to_string()));
        let error = Diagnostic::error(lines.remove(0));
        Some(lines.into_iter().fold(error, Diagnostic::note))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alarm_rises_with_what_was_taken_since_the_start() {
        let mut gauge = Gauge {
            alarm: Alarm::default(),
            set: Some((400 * MEGABYTE, 1000 * MEGABYTE)),
            room: None,
            quarters: 0,
            reached_with: None,
            is_far_over: false,
            is_at_rest: false,
        };
        let seen = [90, 110, 120, 210, 450, 451, 470, 100, 500].map(|megabytes| {
            gauge.measure((1000 + megabytes) * MEGABYTE);
            let levels = [Level::Look, Level::Stop, Level::Cut].into_iter();
            let level = levels.filter(|&level| gauge.alarm.is_at(level)).count();
            gauge.alarm.record(Vec::new(), false);
            level + usize::from(gauge.is_far_over())
        });
        assert_eq!(seen, [0, 1, 0, 1, 2, 2, 3, 3, 4]);
    }
}
