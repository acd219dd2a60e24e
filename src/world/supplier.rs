//! The user's own internal actions and functions, as a world sees them.

use std::time::Duration;

use crate::agent::{Caller, Supplied};
use crate::term::{Sym, Term};

/// The call as its first solution binds it, `None` if it has none, or an error.
pub(crate) type Solution = Result<Option<Term>, String>;
/// Ends a call, on any thread.
pub(crate) type Done = Box<dyn FnOnce(Solution) + Send>;
/// Says that nobody waits for a call any more.
pub(crate) type Cancel = Box<dyn FnOnce() + Send>;

pub(crate) trait Supplier: Send + Sync {
    fn supplies(&self, name: &str) -> bool;

    /// See [`Host::call`](crate::agent::Host::call). The default is for actions that run in the background.
    fn call(
        &self,
        _: &mut dyn Caller,
        call: &Term,
        _is_function: bool,
    ) -> Result<Supplied, String> {
        Err(format!(
            "`{}` runs in the background, so it can only be a step of a plan's body",
            call.name().map_or("", Sym::as_str)
        ))
    }

    fn background(&self) -> Option<&dyn Background> {
        None
    }
}

/// Actions that make only the calling intention wait.
pub(crate) trait Background {
    /// It must not wait.
    fn begin(&self, agent: &Sym, call: &Term, done: Done) -> Cancel;

    fn timeout(&self) -> Duration;

    /// Whether a call that a crash has cut off is made again.
    fn is_repeatable(&self) -> bool;
}

impl dyn Background + '_ {
    pub fn too_slow(&self, call: &Term) -> String {
        let seconds = self.timeout().as_secs_f64();
        format!("`{}` has not ended within {seconds} s", call.brief())
    }

    /// For a driver in which nothing else may happen meanwhile.
    pub fn wait_for(&self, agent: &Sym, call: &Term) -> Solution {
        let (sender, receiver) = crossbeam_channel::bounded(1);
        let cancel = self.begin(agent, call, Box::new(move |it| drop(sender.send(it))));
        receiver.recv_timeout(self.timeout()).unwrap_or_else(|_| {
            cancel();
            Err(self.too_slow(call))
        })
    }
}
