//! What agents can read of the world while they run.

use super::clock::Clock;
use super::directory::Directory;
use super::roster::Roster;
use super::settings::Settings;
use super::shared::Shared;
use crate::agent::{Caller, Epoch, Host, Micros, Sources, Supplied};
use crate::footprint::{self, Sight};
use crate::limits::Limits;
use crate::protocol::adapter::Membership;
use crate::term::{Sym, Term};

/// The parts of a world that agents read. A copy is cheap, so each thread of a round gets one.
#[derive(Clone)]
pub(super) struct Common {
    pub clock: Clock,
    /// See [`Host::began`].
    pub began: Micros,
    /// See [`Host::holds_timers`].
    pub holds_timers: bool,
    /// See [`Host::is_catching_up`].
    pub is_catching_up: bool,
    pub settings: Shared<Settings>,
    pub roster: Shared<Roster>,
    pub membership: Shared<Membership>,
    /// `None` until an agent uses it.
    pub directory: Shared<Option<Directory>>,
}

/// The world as an agent's [`Host`].
pub(crate) struct View<'w>(&'w Common);

impl Common {
    pub fn view(&self) -> View<'_> {
        View(self)
    }
}

/// A copy of one agent and of what it can read, to be questioned on another thread.
#[cfg(feature = "http")]
pub(crate) struct Portrait {
    pub agent: crate::agent::Agent,
    common: Common,
}

#[cfg(feature = "http")]
impl Common {
    pub fn portrait(&self, agent: crate::agent::Agent) -> Portrait {
        let common = self.clone();
        Portrait { agent, common }
    }
}

#[cfg(feature = "http")]
impl Portrait {
    /// Gives it an alarm that no world shares, by which its queries can be cut off.
    #[cfg(feature = "python")]
    pub fn own_alarm(&mut self) -> crate::limits::Alarm {
        let limits = &mut self.common.settings.edit().sources.limits;
        limits.alarm = Default::default();
        limits.alarm.clone()
    }

    pub fn view(&self) -> View<'_> {
        self.common.view()
    }
}

impl Host for View<'_> {
    fn now(&self) -> Micros {
        self.0.clock.now()
    }

    fn epoch(&self) -> Epoch {
        self.0.clock.epoch()
    }

    fn start_millis(&self) -> i64 {
        self.0.clock.start_millis()
    }

    fn is_catching_up(&self) -> bool {
        self.0.is_catching_up
    }

    fn began(&self) -> Micros {
        self.0.began
    }

    fn incarnation(&self) -> u64 {
        self.0.settings.incarnation
    }

    fn retire_after(&self) -> Option<Micros> {
        self.0.settings.retire_after
    }

    fn holds_timers(&self) -> bool {
        self.0.holds_timers
    }

    fn lists_names_as_java(&self) -> bool {
        self.0.settings.lists_names_as_java
    }

    fn limits(&self) -> &Limits {
        self.0.settings.limits()
    }

    fn sources(&self) -> &dyn Sources {
        &self.0.settings.sources
    }

    fn exists(&self, agent: &Sym) -> bool {
        self.0.roster.knows(agent)
    }

    fn is_flooded(&self, agent: &Sym) -> bool {
        self.0.roster.is_flooded(agent)
    }

    fn takes_mail(&self, agent: &Sym) -> bool {
        !self.0.roster.has_flooded() && self.0.roster.knows(agent)
    }

    fn population(&self) -> usize {
        self.0.roster.population()
    }

    fn agents(&self) -> Vec<Sym> {
        self.0.roster.names()
    }

    fn membership(&self) -> &Membership {
        &self.0.membership
    }

    fn has_directory(&self) -> bool {
        self.0.directory.is_some()
    }

    fn providers(&self, service: &Term) -> Vec<Sym> {
        let directory = self.0.directory.as_ref();
        directory.map_or(Vec::new(), |directory| directory.providers_of(service))
    }

    fn is_background(&self, name: &Sym) -> bool {
        self.0.settings.background_of(name.as_str()).is_some()
    }

    fn call(
        &self,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Option<Result<Supplied, String>> {
        let supplier = self.0.settings.supplier_of(call.name()?.as_str())?;
        footprint::note_sight(Sight::UserAction);
        footprint::note_ids_in([call]);
        Some(supplier.call(caller, call, is_function))
    }
}
