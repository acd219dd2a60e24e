//! Background actions written in Rust.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::value::Value;
use crate::term::{Sym, Term};
use crate::world::{Background, Cancel, Done, Solution, Supplier};

pub(super) type Function = dyn Fn(&Call) -> Result<Option<Vec<Value>>, String> + Send + Sync;

/// One call of an action that was added by [`System::background_action`](crate::System::background_action).
#[derive(Debug)]
pub struct Call {
    agent: Sym,
    term: Term,
    is_cancelled: Arc<AtomicBool>,
}

impl Call {
    /// Who calls.
    pub fn agent(&self) -> &str {
        self.agent.as_str()
    }

    /// The arguments, of which some may be [unbound](Value::is_unbound).
    pub fn args(&self) -> Vec<Value> {
        Value(self.term.clone()).args()
    }

    /// Whether nobody waits for it any more: its time is up, its intention was dropped, or the run has ended.
    pub fn is_cancelled(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed)
    }

    fn solve(&self, function: &Function) -> Solution {
        let outcome = catch_unwind(AssertUnwindSafe(|| function(self)));
        let solution = outcome.unwrap_or_else(|_| Err("the action has panicked".into()))?;
        (solution.map(|args| instance_of(&self.term, args))).transpose()
    }
}

/// A call, with the arguments of one of its solutions.
pub(super) fn instance_of(call: &Term, args: Vec<Value>) -> Result<Term, String> {
    match args.len() == call.args().len() {
        true => Ok(call.edited(|call| call.args = args.into_iter().map(|arg| arg.0).collect())),
        false => Err(format!(
            "a solution of `{}` has {} arguments",
            call.brief(),
            args.len()
        )),
    }
}

/// Each call gets a thread.
pub(super) struct Threaded {
    pub name: String,
    pub timeout: Duration,
    pub function: Arc<Function>,
}

impl Supplier for Threaded {
    fn supplies(&self, name: &str) -> bool {
        self.name == name
    }

    fn background(&self) -> Option<&dyn Background> {
        Some(self)
    }
}

impl Background for Threaded {
    fn begin(&self, agent: &Sym, call: &Term, done: Done) -> Cancel {
        let is_cancelled = Arc::<AtomicBool>::default();
        let call = Call {
            agent: agent.clone(),
            term: call.clone(),
            is_cancelled: is_cancelled.clone(),
        };
        // The call must end even if its thread cannot start.
        let done = Arc::new(Mutex::new(Some(done)));
        let end = move |solution| {
            if let Some(done) = done.lock().ok().and_then(|mut done| done.take()) {
                done(solution);
            }
        };
        let (function, on_thread) = (self.function.clone(), end.clone());
        let work = move || on_thread(call.solve(&*function));
        if let Err(why) = std::thread::Builder::new().spawn(work) {
            end(Err(format!("cannot start a thread: {why}")));
        }
        Box::new(move || is_cancelled.store(true, Ordering::Relaxed))
    }

    fn timeout(&self) -> Duration {
        self.timeout
    }

    fn is_repeatable(&self) -> bool {
        false
    }
}
