//! What is stored of a world apart from its agents, and what goes with an agent that leaves it.

use super::directory::Directory;
use super::made_names::MadeNames;
use super::world::World;
use crate::agent::{Agent, Host, Micros};
use crate::snapshot;
use crate::term::{Sym, Term};

/// An agent between two worlds, with what its world kept for it.
pub(crate) struct Migrant {
    pub agent: Box<Agent>,
    pub subscriptions: Vec<Term>,
    pub shutdown: Option<Micros>,
}

impl World {
    pub fn to_stored(&self) -> snapshot::World {
        snapshot::World {
            now: self.now(),
            began: self.view().began(),
            stop: self.stop(),
            shutdowns: self
                .shutdowns()
                .map(|(due, name)| (due, name.clone()))
                .collect(),
            names_made: self.made_names().to_stored(),
            players: self.stored_players(),
            keys_made: Some(self.keys_made()).filter(|&count| count > 0),
        }
    }

    pub(super) fn resume_from(
        &mut self,
        stored: snapshot::World,
        directory: Option<snapshot::Directory>,
    ) {
        self.resume_clock(stored.began, stored.now);
        self.set_stop(stored.stop);
        *self.made_names_mut() = MadeNames::from_stored(stored.names_made);
        self.restore_players(stored.players.unwrap_or_default());
        self.note_keys_made(stored.keys_made.unwrap_or(0));
        self.set_shutdowns(stored.shutdowns);
        self.set_directory(directory.map(Directory::from_stored));
    }

    /// Takes an agent out, to be known from now on as one in another process.
    pub fn send_away(&mut self, name: &Sym) -> Option<Migrant> {
        let agent = self.remove(name)?;
        self.add_elsewhere(name.clone());
        Some(Migrant {
            agent,
            subscriptions: self.unsubscribe(name),
            shutdown: self.cancel_shutdown(name),
        })
    }

    pub(super) fn welcome(&mut self, migrant: Migrant) {
        let name = migrant.agent.name().clone();
        self.remove_elsewhere(&name);
        self.put(*migrant.agent);
        if let Some(due) = migrant.shutdown {
            self.schedule_shutdown(due, name.clone());
        }
        for service in migrant.subscriptions {
            self.subscribe(service, name.clone());
        }
    }
}
