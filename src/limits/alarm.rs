//! How whoever measures the process's memory tells a world about it, and hears what the world holds.

use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy)]
pub(crate) enum Level {
    /// The world is to say what it holds, in case it cannot later. Agents notice nothing.
    Look = 1,
    /// The limit is reached. No cycle begins, and the world ends after its round.
    Stop,
    /// Memory has grown since, so some cycle does not end. Queries fail.
    Cut,
}

#[derive(Debug, Default)]
pub(crate) struct Findings {
    /// The agent whose step went on growing.
    pub culprit: Option<String>,
    /// The agent that acted last, while the world has not answered.
    pub at_work: Option<String>,
    /// Sentences about what the world holds most of.
    pub holdings: Vec<String>,
    /// They are those of the world that was stopped.
    pub is_final: bool,
}

/// Shared by all copies of a world. Once it is at [`Level::Stop`] it stays there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Alarm(Arc<(AtomicU8, Mutex<Findings>)>);

impl PartialEq for Alarm {
    fn eq(&self, other: &Alarm) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Alarm {
    pub fn raise(&self, level: Level) {
        self.0.0.fetch_max(level as u8, Relaxed);
    }

    #[inline(always)]
    pub fn is_at(&self, level: Level) -> bool {
        self.0.0.load(Relaxed) >= level as u8
    }

    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        self.0.1.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// For an agent whose step has just ended.
    #[inline(always)]
    pub fn blame_if_cut(&self, agent: &impl ToString) {
        if self.is_at(Level::Cut) {
            self.blame(agent);
        }
    }

    #[cold]
    fn blame(&self, agent: &dyn ToString) {
        let name = agent.to_string();
        self.findings().culprit.get_or_insert(name);
    }

    /// Answers the alarm.
    pub fn record(&self, holdings: Vec<String>, is_final: bool) {
        let mut findings = self.findings();
        if !findings.is_final {
            (findings.holdings, findings.is_final) = (holdings, is_final);
        }
        findings.at_work = None;
        self.dismiss();
    }

    /// Declines a [`Level::Look`].
    pub fn dismiss(&self) {
        let _ = (self.0.0).compare_exchange(Level::Look as u8, 0, Relaxed, Relaxed);
    }
}
