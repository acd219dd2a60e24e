//! All the agents, their mail and the time, as one value that can be cloned.
//!
//! Each part has an owner of its own. This file keeps them in agreement.

mod timers;
mod watchers;

use std::sync::Arc;

use super::alarms::NamedAlarms;
use super::audience::Audience;
use super::changes::Changes;
use super::clock::Clock;
use super::directory::Directory;
use super::made_names::MadeNames;
use super::output::{Departure, Output};
use super::programs::{Programs, Recast};
use super::roster::Roster;
use super::scheduler::{AgentId, Scheduler};
use super::settings::Settings;
use super::shared::Shared;
use super::view::{Common, View};
use crate::agent::{Agent, Input, Message, Micros, Part, Program};
use crate::footprint::{self, Place, Region, Use};
use crate::limits::Limits;
use crate::protocol::adapter::{Membership, Players};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::trace::Tracer;

#[derive(Clone)]
pub(crate) struct World {
    common: Common,
    scheduler: Scheduler,
    /// The agents that `.kill_agent` has given a period of grace, by the time that it ends.
    shutdowns: NamedAlarms,
    programs: Programs,
    made_names: MadeNames,
    /// The most fresh keys that an agent had made when it left this world.
    keys_made: u64,
    /// Kept only in a crowd, once its players have changed.
    audience: Option<Audience>,
    /// While a round's effects are merged: the agents that have been killed.
    doomed: Option<Vec<Sym>>,
    seed: u64,
    /// When the run ends, and with what status.
    stop: Option<(Micros, u8)>,
    holds_mail: bool,
    is_observed: bool,
    tracer: Option<Tracer>,
    #[cfg(feature = "python")]
    pub sketch: Option<Box<super::sketch::Sketch>>,
    /// Kept only for a store.
    changes: Option<Changes>,
    outputs: Vec<Output>,
    departures: Vec<Departure>,
    delivered: u64,
}

/// Its settings and its clock.
impl World {
    pub fn new(settings: Settings, seed: u64, clock: Clock) -> World {
        World {
            common: Common {
                clock,
                began: 0,
                holds_timers: false,
                is_catching_up: false,
                settings: Shared::new(settings),
                roster: Shared::<Roster>::default(),
                membership: Shared::default(),
                directory: Shared::default(),
            },
            scheduler: Scheduler::default(),
            shutdowns: NamedAlarms::default(),
            programs: Programs::default(),
            made_names: MadeNames::default(),
            keys_made: 0,
            audience: None,
            doomed: None,
            seed,
            stop: None,
            holds_mail: false,
            is_observed: false,
            tracer: None,
            #[cfg(feature = "python")]
            sketch: None,
            changes: None,
            outputs: Vec::new(),
            departures: Vec::new(),
            delivered: 0,
        }
    }

    pub fn view(&self) -> View<'_> {
        self.common.view()
    }

    pub fn settings(&self) -> &Settings {
        &self.common.settings
    }

    pub fn limits(&self) -> &Limits {
        self.settings().limits()
    }

    pub fn set_node(&mut self, node: Sym) {
        self.common.settings.edit().node = Some(node);
    }

    pub fn add_node(&mut self, node: Sym) {
        self.common.settings.edit().nodes.push(node);
    }

    /// Puts another supplier in the place of the first.
    #[cfg(feature = "python")]
    pub fn replace_first_supplier(&mut self, supplier: Arc<dyn super::supplier::Supplier>) {
        self.common.settings.edit().suppliers[0] = supplier;
    }

    pub fn set_incarnation(&mut self, incarnation: u64) {
        self.common.settings.edit().incarnation = incarnation;
    }

    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// Makes a world that has not run yet the one that this seed would have given.
    pub fn reseed(&mut self, seed: u64) {
        self.seed = seed;
        for agent in self.scheduler.agents_mut() {
            agent.reseed(seed);
        }
    }

    #[inline]
    pub fn now(&self) -> Micros {
        self.common.clock.now()
    }

    /// The time since the run began. With a state directory, that is since its first run did.
    pub fn age(&self) -> Micros {
        self.now().saturating_sub(self.common.began)
    }

    /// Makes the clock's times mean the same in any process.
    pub fn anchor_clock(&mut self) {
        self.common.began += self.common.clock.anchor();
    }

    /// Goes on with a run that began at one time and was stored at another.
    pub(super) fn resume_clock(&mut self, began: Micros, stored_at: Micros) {
        self.common.clock.resume_from(stored_at);
        self.common.began = began;
    }

    pub fn clock(&self) -> &Clock {
        &self.common.clock
    }

    pub fn clock_mut(&mut self) -> &mut Clock {
        &mut self.common.clock
    }

    /// The program of a file that an agent is created from. With no path, one that has only the parameters.
    pub fn program_at(&mut self, path: Option<String>) -> Result<Arc<Program>, String> {
        let parameters = self.settings().sources.parameters.as_ref();
        let Some(path) = path.or_else(|| Some(parameters?.name.clone())) else {
            return Ok(Arc::default());
        };
        let loaded = self.programs.load(path, &self.common.settings)?;
        Ok(self.warn_of(loaded))
    }

    /// The program as it is compiled to play these roles too.
    pub(super) fn program_with(
        &mut self,
        program: &Arc<Program>,
        parts: &[Part],
    ) -> Result<Arc<Program>, String> {
        let loaded = (self.programs).with_parts(program, parts, &self.common.settings)?;
        Ok(self.warn_of(loaded))
    }

    fn warn_of(&mut self, (program, warnings): (Arc<Program>, Vec<Diagnostic>)) -> Arc<Program> {
        for warning in warnings {
            self.push_output(Output::Warning(Box::new(warning)));
        }
        program
    }

    /// What [`World::program_with`] made this program of.
    pub(super) fn recast_of(&self, program: &Arc<Program>) -> Option<&Recast> {
        self.programs.recast_of(program)
    }

    /// The path that [`World::program_at`] loaded this program from.
    pub fn file_of(&self, program: &Arc<Program>) -> Option<&str> {
        self.programs.path_of(program)
    }
}

/// Its agents.
impl World {
    /// Its name must be free.
    pub fn add(&mut self, mut agent: Agent) {
        if self.membership().has_changed() && !self.is_crowd() {
            agent.catch_up_on_players(self.membership());
        }
        if let Some(tracer) = &self.tracer {
            tracer.start(self.now(), &agent);
        }
        let name = agent.name().clone();
        let id = self.scheduler.add(agent);
        self.common.roster.edit().add(name, id);
    }

    /// Adds the agent, or replaces the one that has its name.
    pub fn put(&mut self, agent: Agent) {
        match self.agent_mut(agent.name()) {
            Some(old) => *old = agent,
            None => self.add(agent),
        }
    }

    /// Its entries in the directory and its shutdown stay.
    pub fn remove(&mut self, name: &Sym) -> Option<Box<Agent>> {
        let id = self.common.roster.edit().remove(name)?;
        self.trackers().for_each(|it| it.note_gone(name.clone()));
        if let Some(tracer) = &self.tracer {
            tracer.end(self.now(), name);
        }
        let agent = self.scheduler.remove(id);
        if let Some(new) = self.scheduler.close_gaps(self.population()) {
            self.common.roster.edit().renumber(&new);
            self.trackers().for_each(|it| it.renumber(&new));
        }
        let enactments = agent.as_ref().and_then(|agent| agent.enactments());
        self.note_keys_made(enactments.map_or(0, |it| it.fresh_count()));
        agent
    }

    fn trackers(&mut self) -> impl Iterator<Item = &mut Changes> {
        let audience = self.audience.as_mut().map(|it| &mut it.since);
        self.changes.iter_mut().chain(audience)
    }

    /// Forgets the agents without freeing them.
    pub fn leak_agents(&mut self) {
        self.scheduler.leak_agents();
    }

    #[inline]
    pub(super) fn id_of(&self, name: &Sym) -> Option<AgentId> {
        self.common.roster.id_of(name)
    }

    pub fn agent(&self, name: &Sym) -> Option<&Agent> {
        self.scheduler.agent(self.id_of(name)?)
    }

    /// The agent will run in the next round, to see what has changed.
    #[inline(always)]
    pub fn agent_mut(&mut self, name: &Sym) -> Option<&mut Agent> {
        self.scheduler.wake(self.id_of(name)?)
    }

    /// Unlike [`World::agent_mut`], this does not wake it.
    pub fn resident_mut(&mut self, name: &Sym) -> Option<&mut Agent> {
        self.scheduler.agent_mut(self.id_of(name)?)
    }

    /// Oldest first.
    pub fn agents(&self) -> impl Iterator<Item = &Agent> {
        self.scheduler.agents()
    }

    /// Those that may have mail or events.
    pub fn waiting_agents(&self) -> impl Iterator<Item = &Agent> {
        let ids = self.scheduler.active_or_paused();
        ids.filter_map(|id| self.scheduler.agent(id))
    }

    /// How many agents are here.
    pub fn population(&self) -> usize {
        self.common.roster.population()
    }

    /// How many agents have ever been here.
    pub(super) fn agents_added(&self) -> usize {
        self.scheduler.ids_given()
    }

    pub(super) fn made_names(&self) -> &MadeNames {
        &self.made_names
    }

    pub(super) fn made_names_mut(&mut self) -> &mut MadeNames {
        &mut self.made_names
    }

    /// Whether there is such an agent, here or elsewhere.
    pub fn knows(&self, name: &Sym) -> bool {
        self.common.roster.knows(name)
    }

    pub fn is_here(&self, name: &Sym) -> bool {
        self.id_of(name).is_some()
    }

    pub fn is_elsewhere(&self, name: &Sym) -> bool {
        self.common.roster.elsewhere().contains(name)
    }

    /// The agents in other processes.
    pub fn elsewhere(&self) -> impl Iterator<Item = &Sym> {
        self.common.roster.elsewhere().iter()
    }

    pub fn add_elsewhere(&mut self, name: Sym) {
        self.common.roster.edit().add_elsewhere(name);
    }

    pub fn remove_elsewhere(&mut self, name: &Sym) {
        self.common.roster.edit().remove_elsewhere(name);
    }

    /// Keeps an agent from running. It still gets mail.
    pub fn pause(&mut self, name: &Sym) {
        if let Some(id) = self.id_of(name) {
            self.scheduler.pause(id);
        }
    }

    pub fn is_paused(&self, name: &Sym) -> bool {
        self.id_of(name)
            .is_some_and(|id| self.scheduler.is_paused(id))
    }

    pub fn resume(&mut self, name: &Sym) {
        if let Some(id) = self.id_of(name) {
            self.scheduler.resume(id);
        }
    }
}

/// With more agents than this, `plays` beliefs are brought up to date only as they are read.
const CROWD: usize = 200;

/// Who plays which role.
impl World {
    #[inline]
    pub fn membership(&self) -> &Membership {
        &self.common.membership
    }

    pub(super) fn players_mut(&mut self, protocol: usize) -> &mut Players {
        (self.common.membership.edit()).edit(&self.common.settings.repertoire.players[protocol])
    }

    /// The agents, what they read, and those among them that care about players.
    pub(super) fn parts_for_news(&mut self) -> (&mut Scheduler, &Common, &mut Option<Audience>) {
        (&mut self.scheduler, &self.common, &mut self.audience)
    }

    /// The explorer runs agents outside of rounds, and so must look at each.
    pub(super) fn is_crowd(&self) -> bool {
        self.population() > CROWD && !self.common.holds_timers
    }

    /// To a store, an agent with another program is a new one.
    pub(super) fn note_new_program(&mut self, name: &Sym) {
        (self.changes.iter_mut()).for_each(|changes| changes.note_gone(name.clone()));
    }

    pub(super) fn keys_made(&self) -> u64 {
        self.keys_made
    }

    pub(super) fn note_keys_made(&mut self, count: u64) {
        self.keys_made = self.keys_made.max(count);
    }

    #[inline]
    pub(super) fn put_off_deaths(&mut self) {
        self.doomed = Some(Vec::new());
    }

    /// False if the agent is to die at once.
    pub(super) fn put_off_death(&mut self, name: &Sym) -> bool {
        (self.doomed.as_mut().map(|doomed| doomed.push(name.clone()))).is_some()
    }

    #[inline]
    pub(super) fn take_doomed(&mut self) -> Vec<Sym> {
        self.doomed.take().unwrap_or_default()
    }
}

/// What goes in and what comes out.
impl World {
    /// Puts a message in its receiver's mailbox, or gives it back if there is no such agent here.
    #[inline(always)]
    pub fn deliver(&mut self, message: Message) -> Option<Message> {
        let most = self.limits().mailbox_length as usize;
        let Some(agent) = self.agent_mut(&message.to) else {
            return Some(message);
        };
        agent.deliver(message);
        if agent.mailbox().messages().len() >= most {
            let name = agent.name().clone();
            if !self.common.roster.is_flooded(&name) {
                self.common.roster.edit().mark_flooded(name);
            }
        }
        self.delivered += 1;
        None
    }

    /// How many messages have reached a mailbox.
    pub fn delivered(&self) -> u64 {
        self.delivered
    }

    /// From now on every message is an output, for the driver to deliver when and if it likes.
    pub fn hold_mail(&mut self) {
        self.holds_mail = true;
    }

    pub(super) fn holds_mail(&self) -> bool {
        self.holds_mail
    }

    pub fn notify(&mut self, agent: &Sym, input: Input) {
        footprint::note(Use::Write, || Place::whole(Region::World));
        if let Some(agent) = self.agent_mut(agent) {
            agent.notify(input);
        }
    }

    /// Oldest first.
    pub(super) fn notify_all(&mut self, input: Input) {
        footprint::note(Use::Write, || Place::whole(Region::World));
        self.scheduler.wake_all();
        // Copying counts a reference. Within the loop, that would wait for each agent's memory in turn.
        let inputs = vec![input; self.population()];
        for (agent, input) in self.scheduler.agents_mut().zip(inputs) {
            agent.notify(input);
        }
    }

    /// Ends the wait of the intention that made a request.
    pub fn answer(&mut self, agent: &Sym, ticket: u64, result: Result<Term, String>) {
        self.notify(agent, Input::Done { ticket, result });
    }

    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    pub fn push_output(&mut self, output: Output) {
        self.outputs.push(output);
    }

    pub fn take_outputs(&mut self) -> Vec<Output> {
        std::mem::take(&mut self.outputs)
    }

    pub(super) fn push_departure(&mut self, departure: Departure) {
        self.departures.push(departure);
    }

    pub fn take_departures(&mut self) -> Vec<Departure> {
        std::mem::take(&mut self.departures)
    }

    /// `None` until an agent uses it.
    pub fn directory(&self) -> Option<&Directory> {
        self.common.directory.as_ref()
    }

    pub fn set_directory(&mut self, directory: Option<Directory>) {
        *self.common.directory.edit() = directory;
    }

    /// Rises whenever the directory may have changed.
    pub fn directory_edits(&self) -> u64 {
        self.common.directory.edits()
    }

    /// From now on the directory counts as used.
    pub(super) fn directory_mut(&mut self) -> &mut Directory {
        self.common.directory.edit().get_or_insert_default()
    }
}

/// Its visitors, between rounds.
impl World {
    /// The agent, which will run in the next round and be in the next commit, and what it reads.
    pub(super) fn parts_for_visit(&mut self, name: &Sym) -> Option<(&mut Agent, View<'_>)> {
        let id = self.id_of(name)?;
        (self.changes.iter_mut()).for_each(|changes| changes.note_run(id));
        Some((self.scheduler.wake(id)?, self.common.view()))
    }

    /// Nothing that is done to the copy reaches a trace, a store or a driver.
    #[cfg(feature = "http")]
    pub fn detached_copy(&self) -> World {
        World {
            common: Common {
                is_catching_up: false,
                ..self.common.clone()
            },
            tracer: None,
            changes: None,
            is_observed: false,
            outputs: Vec::new(),
            departures: Vec::new(),
            ..self.clone()
        }
    }

    #[cfg(feature = "http")]
    pub fn portrait(&self, name: &Sym) -> Option<super::view::Portrait> {
        Some(self.common.portrait(self.agent(name)?.clone()))
    }
}
