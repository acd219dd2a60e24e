//! An environment and actions that speak a child's lines, but live in this process, as Python objects do.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::calls::{request_for, understand};
use super::replies::{Reply, replies_in};
use super::requests::{self, Setup};
use crate::agent::{Caller, Supplied};
use crate::syntax::Diagnostic;
use crate::term::Term;
use crate::world::{Backend, Change, Moment, Stimulus, Supplier};

/// How long an action may be left to a thread of the environment's that says nothing.
const PATIENCE: Duration = Duration::from_secs(10);

/// Each method returns when the work is done.
pub(crate) trait Guest: Send + Sync {
    /// Gives the lines that the environment has written since it was last asked. An empty line only asks.
    fn exchange(&self, line: &str) -> Result<Vec<String>, String>;
    /// Gives the line that answers a call.
    fn answer(&self, line: &str) -> Result<String, String>;
}

/// The actions, and what they share with the environment.
pub(crate) struct Hosted {
    guest: Box<dyn Guest>,
    /// Whole names, and packages with their dot.
    names: Vec<String>,
    /// A call may have changed the environment, so a batch is due even if it is empty.
    was_called: AtomicBool,
}

impl Hosted {
    pub fn new(guest: Box<dyn Guest>, names: Vec<String>) -> Arc<Hosted> {
        let was_called = AtomicBool::new(false);
        Arc::new(Hosted {
            guest,
            names,
            was_called,
        })
    }

    /// Has the environment asked for its percepts at the next step.
    pub fn prompt(&self) {
        self.was_called.store(true, Relaxed);
    }

    pub fn environment(self: &Arc<Self>, setup: Setup) -> Box<dyn Backend> {
        Box::new(HostedEnvironment {
            hosted: self.clone(),
            setup,
            held: Vec::new(),
            last_heard: Instant::now(),
        })
    }
}

impl Supplier for Hosted {
    fn supplies(&self, name: &str) -> bool {
        (self.names.iter()).any(|own| own == name || own.ends_with('.') && name.starts_with(own))
    }

    fn call(
        &self,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Result<Supplied, String> {
        self.prompt();
        let line =
            (self.guest).answer(&request_for(caller, call, is_function, false).to_string())?;
        let understood = match replies_in(&line, false).map(|mut replies| replies.pop()) {
            Ok(Some(Reply::Answer(answer))) => understand(answer, caller, call, is_function)?,
            Ok(_) => Err("it has given no answer".into()),
            Err(why) => Err(why),
        };
        (understood.map(|(supplied, _)| supplied))
            .map_err(|why| format!("`{}`: {why}", call.brief()))
    }
}

struct HostedEnvironment {
    hosted: Arc<Hosted>,
    setup: Setup,
    held: Vec<Stimulus>,
    last_heard: Instant,
}

impl Backend for HostedEnvironment {
    fn send(&mut self, stimulus: Stimulus) {
        if !matches!(stimulus, Stimulus::End) {
            self.held.push(stimulus);
        }
    }

    fn receive(
        &mut self,
        moment: Moment,
        wait: Duration,
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic> {
        let was_called = self.hosted.was_called.swap(false, Relaxed);
        let request = match &std::mem::take(&mut self.held)[..] {
            [start @ Stimulus::Start { .. }] => requests::single(start, &self.setup),
            [] if !was_called && wait.is_zero() => return Ok(()),
            [] if !was_called => {
                std::thread::sleep(wait);
                String::new()
            }
            stimuli => requests::batch(stimuli, moment, &self.setup, false),
        };
        let fault = |why| Diagnostic::error(format!("the environment has failed: {why}"));
        for line in self.hosted.guest.exchange(&request).map_err(fault)? {
            self.last_heard = Instant::now();
            for reply in replies_in(&line, false).map_err(fault)? {
                if let Reply::Change(change) = reply {
                    changes.push(change);
                }
            }
        }
        Ok(())
    }

    fn is_working(&self) -> bool {
        !self.held.is_empty() || self.hosted.was_called.load(Relaxed)
    }

    fn is_spontaneous(&self) -> bool {
        false
    }

    fn may_finish_later(&self) -> Result<bool, Diagnostic> {
        match self.last_heard.elapsed() <= PATIENCE {
            true => Ok(true),
            false => Err(Diagnostic::warning(format!(
                "the environment has left an action unfinished, and has been silent for {} s",
                PATIENCE.as_secs()
            ))),
        }
    }
}
