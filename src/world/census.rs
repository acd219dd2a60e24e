//! How a world answers the alarm about memory: it says what it holds, and at the limit it ends.

use super::output::Output;
use super::workers::Workers;
use super::world::World;
use crate::agent::{Agent, Effect, Holding, Stock};
use crate::describe::Inventory;
use crate::footprint;
use crate::limits::Level;
use crate::term::{Sym, names};

/// Of a round that is abandoned, this many printed lines may still be shown.
pub(crate) const LAST_LINES: usize = 1000;

/// The effects of a round that has reached the limit. Carrying them out could double the memory.
#[derive(Default)]
struct Abandoned {
    /// What each agent has done, by kind.
    turns: Vec<(Sym, Vec<Holding>)>,
    lines: Vec<Output>,
}

impl Abandoned {
    fn take(&mut self, agent: &Sym, effect: Effect) {
        let holding = Holding::of_effect(&effect);
        match self.turns.last_mut().filter(|(last, _)| last == agent) {
            Some((_, done)) => match done.iter_mut().find(|it| it.stock == holding.stock) {
                Some(same) => same.add(holding),
                None => done.push(holding),
            },
            None => self.turns.push((agent.clone(), vec![holding])),
        }
        match effect {
            _ if self.lines.len() >= LAST_LINES => {}
            Effect::Print(line) => self.lines.push(Output::Print(agent.clone(), line)),
            Effect::PrintAs(speaker, line) => self.lines.push(Output::Print(speaker, line)),
            _ => {}
        }
    }
}

impl World {
    /// If so, a step may have been cut short, and the world must not be stored.
    #[inline(always)]
    pub fn is_out_of_memory(&self) -> bool {
        self.limits().alarm.is_at(Level::Look) && self.look()
    }

    #[cold]
    fn look(&self) -> bool {
        let alarm = &self.limits().alarm;
        if footprint::is_recording() {
            // The explorer would take the census for something that a step has read.
            alarm.dismiss();
        } else if !alarm.is_at(Level::Stop) {
            alarm.record(self.inventory().sentences(), false);
        }
        alarm.is_at(Level::Stop)
    }

    /// Like [`World::is_out_of_memory`], for a driver that then leaves the world. The alarm hears why.
    #[inline]
    pub fn has_run_out(&self) -> bool {
        let has_run_out = self.is_out_of_memory();
        if has_run_out {
            self.explain(Vec::new());
        }
        has_run_out
    }

    #[cold]
    fn explain(&self, turns: Vec<(Sym, Vec<Holding>)>) {
        let alarm = &self.limits().alarm;
        if !alarm.findings().is_final {
            let mut inventory = self.inventory();
            for (agent, done) in turns {
                done.into_iter().for_each(|it| inventory.add(&agent, it));
            }
            alarm.record(inventory.sentences(), true);
        }
    }

    fn abandon(&mut self, round: Abandoned) {
        self.explain(round.turns);
        (round.lines.into_iter()).for_each(|line| self.push_output(line));
        self.set_stop(Some((0, 1)));
    }

    /// Ends the world, in place of carrying out what one agent has done.
    #[cold]
    pub(super) fn abandon_turn(&mut self, agent: &Sym, effects: &mut Vec<Effect>) {
        self.limits().alarm.blame_if_cut(agent);
        let mut round = Abandoned::default();
        (effects.drain(..)).for_each(|effect| round.take(agent, effect));
        self.abandon(round);
    }

    /// The same for many. Gives the cycles of the longest.
    #[cold]
    pub(super) fn abandon_round(&mut self, workers: &mut Workers) -> u32 {
        let mut round = Abandoned::default();
        let longest = workers.drain_effects(|agent, effect| round.take(agent, effect));
        self.abandon(round);
        longest
    }

    fn inventory(&self) -> Inventory {
        let (mut inventory, mut newest) = (Inventory::default(), None);
        for agent in self.agents() {
            (agent.holdings()).for_each(|holding| inventory.add(agent.name(), holding));
            newest = Some(agent.name());
        }
        if let Some(newest) = newest {
            let each = 2 * size_of::<Agent>() as u64;
            inventory.add(
                newest,
                Holding::of(Stock::Agents, self.population(), each, []),
            );
        }
        if let Some(directory) = self.directory() {
            let services = directory.providers().map(|(service, _)| service);
            let listings = Holding::of(Stock::Listings, directory.len(), 200, services);
            inventory.add(&names::DF, listings);
        }
        let mut lines = self.outputs().iter().filter_map(|output| match output {
            Output::Print(agent, line) => Some((agent, line)),
            _ => None,
        });
        if let Some((agent, line)) = lines.next() {
            let each = 100 + line.len() as u64;
            inventory.add(
                agent,
                Holding::of(Stock::Printed, 1 + lines.count(), each, []),
            );
        }
        inventory
    }
}
