//! Those who watch a world: an observer, a trace, a store and the explorer.

use std::hash::{Hash, Hasher};
use std::path::Path;

use super::World;
use crate::agent::{Agent, Effect};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::trace::{Beginning, Event, Picture, Tracer};
use crate::world::changes::{Changed, Changes};

impl World {
    /// Whether agents report their transitions.
    pub fn is_observed(&self) -> bool {
        self.is_observed
    }

    pub fn set_observed(&mut self, is_observed: bool) {
        self.is_observed = is_observed;
    }

    /// Writes how things stand, and from now on all that happens. [`World::end_trace`] must follow.
    pub fn begin_trace(&mut self, path: &Path) -> Result<(), Diagnostic> {
        let tracer = Tracer::create(path, self.seed, self.beginning())?;
        for agent in self.agents() {
            tracer.start(self.now(), agent);
        }
        (self.tracer, self.is_observed) = (Some(tracer), true);
        Ok(())
    }

    pub fn end_trace(&mut self) -> Result<(), Diagnostic> {
        (self.tracer.take()).map_or(Ok(()), |it| it.finish(self.now()))
    }

    fn beginning(&self) -> Beginning {
        Beginning {
            epoch: Some(self.clock().start_millis()),
            node: self.settings().node.as_ref().map(Sym::to_string),
        }
    }

    /// For a live page: keeps how things stand and what happens from now on, up to so many records.
    #[cfg(feature = "http")]
    pub fn keep_records(&mut self, room: usize) -> Tracer {
        let tracer = self.tracer.get_or_insert_default().clone();
        tracer.keep(room, |alone| {
            alone.record(self.now(), "", Event::Begin(self.beginning()));
            (self.agents().take(room)).for_each(|agent| alone.start(self.now(), agent));
        });
        self.is_observed = true;
        tracer
    }

    #[cfg(feature = "http")]
    pub fn keep_no_records(&mut self) {
        self.tracer.take_if(|tracer| !tracer.keep_no_more());
    }

    /// For what no agent's turn has done. `agent` is empty if it concerns the whole run.
    pub fn trace_event(&self, agent: &str, event: impl FnOnce() -> Event) {
        if let Some(tracer) = &self.tracer {
            tracer.record(self.now(), agent, event());
        }
    }

    /// Notes what a client has an agent do.
    #[cfg(feature = "http")]
    pub fn trace_input(&self, agent: &Sym, line: impl FnOnce() -> String) {
        self.trace_event(agent.as_str(), || Event::Input { line: line() });
    }

    #[inline]
    pub fn is_traced(&self) -> bool {
        self.tracer.is_some()
    }

    #[inline]
    pub(in crate::world) fn trace(&self, name: &Sym, effect: &Effect) {
        if let Some(tracer) = &self.tracer {
            tracer.effect(self.now(), name, self.agent(name), effect);
        }
    }

    pub(in crate::world) fn trace_picture(&self, painter: &Sym, picture: Picture) {
        self.trace_event(painter.as_str(), || Event::Draw(picture));
    }

    /// A run that waits, and is then interrupted, must leave a trace of all that it did.
    #[inline]
    pub(in crate::world) fn flush_trace_if_idle(&self) {
        if let Some(tracer) = &self.tracer
            && self.active_count() == 0
        {
            tracer.flush();
        }
    }

    pub fn track_changes(&mut self) {
        self.changes = Some(Changes::default());
    }

    pub fn has_changed(&self) -> bool {
        let changes = self.changes.as_ref();
        changes.is_some_and(|changes| !changes.is_empty())
    }

    /// The agents that have changed or gone since the last call.
    pub fn take_changed(&mut self) -> Changed {
        let changes = self.changes.as_mut().map(std::mem::take);
        changes.unwrap_or_default().into_names(&self.scheduler)
    }

    /// Rises whenever something that all agents can read may have changed, the time aside.
    pub fn common_edits(&self) -> u64 {
        self.common.roster.edits() + self.common.directory.edits() + self.common.membership.edits()
    }

    /// Hashes what belongs to no agent, but for times.
    pub fn hash_common(&self, counts_order: bool, hasher: &mut impl Hasher) {
        let stop = self.stop.map(|(time, status)| (time == 0, status));
        (self.directory(), stop, self.agents_added()).hash(hasher);
        (self.membership(), &self.made_names).hash(hasher);
        // Agents that act on the world in one round do so in this order.
        if counts_order {
            let name = |&id| self.scheduler.agent(id).map(Agent::name);
            let active = self.scheduler.active();
            active.len().hash(hasher);
            active.iter().for_each(|id| name(id).hash(hasher));
        }
    }
}
