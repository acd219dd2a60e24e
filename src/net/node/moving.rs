//! Moves agents between nodes.
//!
//! The server gets three things in turn: a notice for the new node, which from then on keeps the agent's
//! mail; the same notice for the others; and the agent. So whoever hears from the agent at its new node
//! already knows that it is there. Mail that still comes to the old node is passed on.

use super::Node;
use crate::agent::Input;
use crate::net::ledger::{Ledger, Parcel};
use crate::net::warn;
use crate::store::Origins;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::{Departure, World};

const NOT_ALLOWED: &str =
    "the project does not let agents move; set `allow_moves = true` in [nats]";

impl Node {
    pub fn see_off(&mut self, ledger: &mut Ledger, world: &mut World, origins: &Origins) {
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
                _ => Ok(Term::Nil),
            };
            let may_leave = result.is_ok();
            world.notify(&name, Input::Done { ticket, result });
            let Some((agent, belongings)) = may_leave.then(|| world.send_away(&name)).flatten()
            else {
                continue;
            };
            self.note_move(&name, &self.name, &node, ledger);
            let notice = Parcel::Moved {
                agent: name.clone(),
                node: node.clone(),
            };
            let others: Vec<Sym> = self
                .routes
                .keys()
                .filter(|other| **other != node)
                .cloned()
                .collect();
            ledger.send(&node, &notice);
            ledger.send_after_all(&others, &notice);
            let bytes = origins.pack(*agent, belongings, world);
            ledger.send_after_all(&[node], &Parcel::Agent { name, bytes });
        }
    }

    pub(super) fn note_move(&self, agent: &Sym, from: &Sym, to: &Sym, ledger: &mut Ledger) {
        ledger.whereabouts.insert(agent.clone(), Some(to.clone()));
        ledger.former_hosts.insert((agent.clone(), from.clone()));
        if *to == self.name {
            ledger.arrivals.entry(agent.clone()).or_default();
        }
    }

    pub(super) fn take_agent(
        &self,
        name: &Sym,
        bytes: Vec<u8>,
        node: &Sym,
        ledger: &mut Ledger,
        world: &mut World,
        origins: &Origins,
    ) -> Result<(), String> {
        let has_left_there = ledger.former_hosts.contains(&(name.clone(), node.clone()));
        let arrival = ledger.arrivals.get_mut(name).filter(|_| has_left_there);
        arrival
            .ok_or_else(|| format!("it sends the agent `{name}`, which was not there"))?
            .packed = Some(bytes);
        self.unpack(name, ledger, world, origins);
        Ok(())
    }

    pub(super) fn unpack(
        &self,
        name: &Sym,
        ledger: &mut Ledger,
        world: &mut World,
        origins: &Origins,
    ) {
        let Some(bytes) = ledger
            .arrivals
            .get(name)
            .and_then(|arrival| arrival.packed.as_ref())
        else {
            return;
        };
        let mut admit = || {
            let bytes = self
                .settings
                .allow_moves
                .then_some(bytes)
                .ok_or(NOT_ALLOWED)?;
            let (agent, belongings) = origins.unpack(bytes, world)?;
            let agent = Some(agent).filter(|agent| agent.name() == name);
            world.welcome(agent.ok_or("it is another agent")?, belongings);
            Ok::<(), String>(())
        };
        match admit() {
            Ok(()) => {
                let letters = ledger
                    .arrivals
                    .remove(name)
                    .into_iter()
                    .flat_map(|arrival| arrival.letters);
                letters.for_each(|letter| drop(world.deliver(letter)));
            }
            Err(why) => {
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
    }
}
