//! What an agent may read of the world.

use std::sync::Arc;

use super::supplied::{Caller, Supplied};
use crate::footprint::{self, Sight};
use crate::limits::Limits;
use crate::protocol::adapter::Membership;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Item, Options};
use crate::term::{Source, Sym, Term};

/// Time since the start of the run.
pub(crate) type Micros = u64;

/// When a timer is due, and a number that keeps equal times in order.
pub(crate) type TimerKey = (Micros, u64);

/// The calendar time at which the run started.
#[derive(Clone, Copy)]
pub(crate) struct Epoch {
    pub unix_millis: i64,
    pub utc_offset_seconds: i32,
}

/// What an agent may read of the world. But for a real clock, it does not change while agents run.
pub(crate) trait Host {
    fn now(&self) -> Micros;
    fn epoch(&self) -> Epoch;
    /// [`Epoch::unix_millis`], without the cost of finding the time zone.
    fn start_millis(&self) -> i64 {
        self.epoch().unix_millis
    }
    /// Milliseconds since 1970, for a record that the program may never read.
    fn timestamp(&self) -> u64 {
        self.timestamp_at(self.now())
    }
    fn timestamp_at(&self, time: Micros) -> u64 {
        (time / 1000).saturating_add_signed(self.start_millis())
    }
    /// When the run's clock shows this timestamp.
    fn time_of(&self, timestamp: u64) -> Micros {
        (timestamp.saturating_add_signed(-self.start_millis())).saturating_mul(1000)
    }
    fn unix_millis(&self) -> i64 {
        footprint::note_sight(Sight::Clock);
        self.timestamp() as i64
    }
    /// When the run began. With a state directory, that is when its first run did.
    fn began(&self) -> Micros {
        0
    }
    /// Tells apart the runs of a node whose peers may outlive it, so that fresh keys never repeat.
    fn incarnation(&self) -> u64 {
        0
    }
    /// How long an enactment may go without a message before it is forgotten.
    fn retire_after(&self) -> Option<Micros> {
        None
    }
    /// Whether a timer expires only when the driver releases it, whatever the time.
    fn holds_timers(&self) -> bool {
        false
    }
    /// Whether mail that has waited for this process is still unread. Until it is read, no timer expires.
    fn is_catching_up(&self) -> bool {
        false
    }
    /// Whether `.all_names` and `.df_search` keep the order of a Java hash table, which may settle a program's ties.
    fn lists_names_as_java(&self) -> bool {
        false
    }
    fn limits(&self) -> &Limits;
    fn sources(&self) -> &dyn Sources;
    fn exists(&self, agent: &Sym) -> bool;
    /// Whether its mailbox is at the limit.
    fn is_flooded(&self, agent: &Sym) -> bool;
    /// A quick look, which may say no in error, at whether it exists and is not flooded.
    fn takes_mail(&self, _agent: &Sym) -> bool {
        false
    }
    /// How many agents are in this process.
    fn population(&self) -> usize;
    /// In order of creation.
    fn agents(&self) -> Vec<Sym>;
    /// Who plays which role now.
    fn membership(&self) -> &Membership;
    /// Whether anyone has used the directory, which then counts as the agent `df`.
    fn has_directory(&self) -> bool;
    /// The agents registered for a service, in order of name.
    fn providers(&self, service: &Term) -> Vec<Sym>;
    /// Whether this is one of the user's own actions, and makes only the calling intention wait.
    fn is_background(&self, _name: &Sym) -> bool {
        false
    }
    /// Calls one of the user's own internal actions or functions. `None` if nobody supplies it.
    fn call(
        &self,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Option<Result<Supplied, String>>;
}

/// Where the text of programs comes from.
pub(crate) trait Sources {
    /// Finds a file as a program names it; `from` is the file that asks. The error has no span yet.
    fn read(&self, path: &str, from: Option<&Source>) -> Result<Arc<Source>, Diagnostic>;
    fn parse(&self, source: &Arc<Source>, options: &Options) -> (Vec<Item>, Vec<Diagnostic>);
    /// The files under a folder, at any depth, in order.
    fn list(&self, folder: &str) -> Vec<String>;
}

/// Learns which code an agent is running, to time it.
pub(crate) trait Meter: Send {
    /// From now on this plan or rule is running; `step` is the body from the current step on.
    /// `is_new` is false on coming back to it.
    fn enter(&self, site: Site, code: &Term, step: &Term, is_new: bool);
    /// The query is back in the step or context that began it.
    fn leave_rule(&self);
    /// The agent's turn is over.
    fn pause(&self);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Site {
    Step,
    Context,
    Rule,
}
