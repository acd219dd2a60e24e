//! The times at which an environment has asked to be woken.

use std::collections::HashMap;

use super::alarms::Alarms;
use crate::agent::Micros;

#[derive(Clone, Default)]
pub(super) struct Wakes {
    /// By the number of the request, and with its token.
    alarms: Alarms<(u64, Option<u64>)>,
    by_token: HashMap<u64, (Micros, u64)>,
    asked: u64,
}

impl Wakes {
    pub fn set(&mut self, due: Micros, token: Option<u64>) {
        self.asked += 1;
        if let Some(token) = token {
            self.cancel(token);
            self.by_token.insert(token, (due, self.asked));
        }
        self.alarms.set(due, (self.asked, token));
    }

    pub fn cancel(&mut self, token: u64) {
        if let Some((due, number)) = self.by_token.remove(&token) {
            self.alarms.cancel(due, (number, Some(token)));
        }
    }

    pub fn earliest(&self) -> Option<Micros> {
        self.alarms.earliest()
    }

    /// The token of a request whose time has come.
    pub fn pop_due(&mut self, now: Micros) -> Option<Option<u64>> {
        let (_, token) = self.alarms.pop_due(now)?;
        token.inspect(|token| _ = self.by_token.remove(token));
        Some(token)
    }
}
