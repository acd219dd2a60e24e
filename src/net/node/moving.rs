//! Moves agents between nodes.
//!
//! The server gets three things in turn: a notice for the new node, which from then on keeps the agent's
//! mail; the same notice for the others; and the agent. So whoever hears from the agent at its new node
//! already knows that it is there. Mail that still comes to the old node is passed on.

use super::routing::Node;
use crate::agent::Message;
use crate::net::diagnostics::warn;
use crate::snapshot::{self, Parcel, Versioned};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::{Departure, Origins, World};

const NOT_ALLOWED: &str =
    "the project does not let agents move; set `allow_moves = true` in [nats]";

impl Node {
    /// Sends the agents that have asked to move.
    pub fn send_departures(&mut self, world: &mut World, origins: &Origins) {
        for Departure {
            agent: name,
            ticket,
            node,
        } in world.take_departures()
        {
            let result = match () {
                _ if !self.settings.allow_moves => Err(NOT_ALLOWED.into()),
                _ if self.listeners.contains(&name) => {
                    Err("an agent that listens on a UDP port cannot move".into())
                }
                _ if self.aliases_of(&name).next().is_some() => Err(format!(
                    "another node has an agent `{name}` too, so neither can move"
                )),
                _ => Ok(Term::Nil),
            };
            let may_leave = result.is_ok();
            world.answer(&name, ticket, result);
            let Some(packed) = may_leave.then(|| origins.pack(&name, world)).flatten() else {
                continue;
            };
            self.note_move(&name, self.name.clone(), &node);
            let notice = Parcel::Moved {
                agent: name.clone(),
                node: node.clone(),
            };
            let mut others = self.peers();
            others.retain(|other| *other != node);
            self.ledger.send(&node, &notice);
            self.ledger.send_after_all(&others, &notice);
            self.ledger
                .send_after_all(&[node], &Parcel::Agent { name, packed });
        }
    }

    pub(super) fn note_move(&mut self, agent: &Sym, from: Sym, to: &Sym) {
        self.ledger
            .whereabouts
            .insert(agent.clone(), Some(to.clone()));
        self.ledger.former_hosts.insert((agent.clone(), from));
        if *to == self.name {
            self.ledger.arrivals.entry(agent.clone()).or_default();
        }
    }

    pub(super) fn take_agent(
        &mut self,
        name: &Sym,
        packed: Versioned,
        node: &Sym,
        world: &mut World,
        origins: &Origins,
    ) -> Result<(), String> {
        // One that left before it heard of its namesake cannot run here, but is kept.
        let is_awaited = |alias: &&Sym| self.ledger.arrivals.contains_key(*alias);
        let is_free = self.ledger.arrivals.contains_key(name);
        let name = &self
            .aliases_of(name)
            .find(is_awaited)
            .filter(|_| !is_free)
            .unwrap_or(name)
            .clone();
        let has_left_there = self
            .ledger
            .former_hosts
            .contains(&(name.clone(), node.clone()));
        let arrival = self
            .ledger
            .arrivals
            .get_mut(name)
            .filter(|_| has_left_there);
        arrival
            .ok_or_else(|| format!("it sends the agent `{name}`, which was not there"))?
            .packed = Some(packed);
        self.admit(name, world, origins);
        Ok(())
    }

    /// At a start: tries again the agents that did not fit the project when they came.
    pub fn admit_arrivals(&mut self, world: &mut World, origins: &Origins) {
        let names: Vec<Sym> = self.ledger.arrivals.keys().cloned().collect();
        names
            .iter()
            .for_each(|name| self.admit(name, world, origins));
    }

    fn admit(&mut self, name: &Sym, world: &mut World, origins: &Origins) {
        if let Err(why) = self.unpack(name, world, origins) {
            let warning =
                Diagnostic::warning(format!("`{name}` has moved here, but cannot run: {why}"));
            warn(
                world,
                warning.note(
                    "with `--state`, it and its mail are kept, and tried again at each start",
                ),
            );
        }
    }

    fn unpack(&mut self, name: &Sym, world: &mut World, origins: &Origins) -> Result<(), String> {
        let Some(snapshot::Arrival {
            letters,
            packed: Some(packed),
        }) = self.ledger.arrivals.get(name)
        else {
            return Ok(());
        };
        if !self.settings.allow_moves {
            return Err(NOT_ALLOWED.into());
        }
        let moving = snapshot::read_moving_agent(packed)?;
        if moving.agent.name != *name {
            return Err(format!(
                "it calls itself `{}`, and so does another",
                moving.agent.name
            ));
        }
        let read = |letter: &snapshot::Message| {
            Message::from_stored(letter.clone(), &[], &self.vocabularies)
        };
        let letters: Vec<Message> = letters.iter().map(read).collect::<Result<_, _>>()?;
        origins.unpack(moving, world)?;
        self.ledger.arrivals.remove(name);
        letters
            .into_iter()
            .for_each(|letter| drop(world.deliver(letter)));
        Ok(())
    }
}
