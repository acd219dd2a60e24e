//! Takes in what other nodes send. The subject says which node that is, and a node speaks only for its agents.

use super::routing::Node;
use crate::agent::Message;
use crate::net::border;
use crate::net::channel::Delivery;
use crate::net::diagnostics::{Fallible, warn};
use crate::net::intake::Intake;
use crate::protocol::adapter::Vocabulary;
use crate::snapshot::{self, Parcel, VERSION};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term, names};
use crate::world::{Origins, World};

/// Further refusals are only counted.
const REFUSALS_SHOWN: u64 = 10;
/// How long agents may go on with their mail once another node has stopped the run, in microseconds.
const TIME_TO_FINISH: u64 = 1_000_000;

impl Node {
    /// Says whether there is something to acknowledge.
    pub fn take_in(
        &mut self,
        world: &mut World,
        origins: &Origins,
        intake: &mut Intake,
    ) -> Fallible<bool> {
        self.hear_server(world)?;
        while intake.has_room(world)
            && let Some(delivery) = self.broker.delivery()
        {
            if let Err(why) = self.open_message(&delivery, world, origins, intake) {
                self.refuse(&delivery.from, &why, world);
            }
            self.receipts.push(delivery.receipt);
        }
        if self.is_told_to_stop && !world.is_busy() {
            world.set_stop(world.stop().map(|(_, status)| (0, status)));
        }
        Ok(!self.receipts.is_empty())
    }

    fn refuse(&mut self, node: &Sym, why: &str, world: &mut World) {
        self.refused += 1;
        if self.refused <= REFUSALS_SHOWN {
            warn(
                world,
                Diagnostic::warning(format!("refused what the node `{node}` sent: {why:.400}")),
            );
        }
    }

    fn open_message(
        &mut self,
        delivery: &Delivery,
        world: &mut World,
        origins: &Origins,
        intake: &mut Intake,
    ) -> Result<(), String> {
        let node = &delivery.from;
        self.meet(node, world)?;
        let Some(peer) = self.ledger.peers.get_mut(node) else {
            return Ok(());
        };
        let (is_first, (version, envelope)) = (
            !peer.inbox.has_heard(),
            snapshot::read_envelope(&delivery.bytes)?,
        );
        // As ragent 0.1, this node has dropped what came before. All of it will come again, in order.
        if is_first && peer.version < VERSION && envelope.has_copies == Some(true) {
            return Ok(());
        }
        let opened = (peer.inbox).open(
            (version, envelope),
            self.is_resumed || delivery.is_first_run,
        );
        peer.version = peer.version.max(opened.version);
        if is_first {
            self.hear_first(node, &opened, world);
        }
        if opened.has_gap {
            warn(
                world,
                Diagnostic::warning(format!(
                    "the server has lost some mail from the node `{node}`"
                )),
            );
        }
        if opened.has_forgotten {
            self.start_over_with(node, world);
        }
        for bundle in opened.bundles {
            let mut rest = bundle.bytes.as_slice();
            while !rest.is_empty() {
                let ours = self.vocabularies.iter().map(Vocabulary::declaration);
                let protocols = self.ledger.peers[node].protocols.iter().chain(ours);
                let parcel = snapshot::read_parcel(bundle.version, &mut rest, protocols);
                if let Err(why) =
                    parcel.and_then(|parcel| self.obey(delivery, parcel, world, origins, intake))
                {
                    self.refuse(node, &why, world);
                }
            }
        }
        Ok(())
    }

    /// The node has lost the agents that it created, and its agents their entries in the directory.
    fn start_over_with(&mut self, node: &Sym, world: &mut World) {
        let is_there = |agent: &&Sym| self.locate(agent) == Some(node);
        for agent in world
            .elsewhere()
            .filter(is_there)
            .cloned()
            .collect::<Vec<_>>()
        {
            world.unlist(&agent);
            if !self.placement.contains_key(&agent) {
                self.forget(&agent, world);
            }
        }
        for (agent, _) in self.placement.iter().filter(|(_, home)| *home == node) {
            if self.ledger.whereabouts.get(agent) == Some(&None) {
                self.ledger.whereabouts.remove(agent);
                world.add_elsewhere(agent.clone());
            }
            if self.locate(agent) == Some(node) {
                self.reset_roles(agent, world);
            }
        }
        self.introduce(node, world);
    }

    fn forget(&mut self, agent: &Sym, world: &mut World) {
        self.note_death(agent);
        world.unlist(agent);
        world.remove_elsewhere(agent);
        world.note_death_of_player(agent);
        self.pass_name_on(agent, world);
    }

    fn obey(
        &mut self,
        delivery: &Delivery,
        parcel: Parcel,
        world: &mut World,
        origins: &Origins,
        intake: &mut Intake,
    ) -> Result<(), String> {
        let node = &delivery.from;
        let check = |agent: &Sym| match self.name_here(agent, node) {
            here if self.locate(&here) == Some(node) => Ok(here),
            _ => Err(format!("it speaks for `{agent}`, which does not run there")),
        };
        match parcel {
            Parcel::Protocols(protocols) => {
                self.ledger.peers.entry(node.clone()).or_default().protocols = protocols;
            }
            Parcel::Letter(mut letter) => {
                let written = letter.from.clone();
                let is_passed_on =
                    (self.ledger.former_hosts).contains(&(letter.to.clone(), node.clone()));
                letter.from = self.name_here(&written, node);
                match check(&written) {
                    Ok(_) => {
                        // A node may not date its own mail back.
                        letter.waited_since = None;
                        self.vouch_for_sender(&mut letter, &written, world)
                    }
                    // The node that the receiver has left checked it.
                    Err(_) if is_passed_on => {}
                    Err(why) => return Err(why),
                }
                letter.waited_since = letter.waited_since.or(delivery.waited_since);
                self.take_letter(node, letter, world, intake)?;
            }
            Parcel::Born(agent) if check(&agent).is_ok() => {}
            Parcel::Born(agent)
                if agent == names::SELF
                    || agent == names::DF
                    || world.knows(&agent) && self.placement.contains_key(&agent) =>
            {
                return Err(format!(
                    "it has created an agent `{agent}`, and that name is taken"
                ));
            }
            Parcel::Born(agent) => self.note_birth(agent, node, world),
            Parcel::Plays {
                agent,
                protocol,
                role,
                is_playing,
            } => self.take_role(&check(&agent)?, (&protocol, &role), is_playing, world)?,
            Parcel::Roster(_) | Parcel::Node { .. } if !self.settings.is_open => {}
            Parcel::Roster(roster) => self.take_roster(node, roster, world),
            Parcel::Node { name, agents } => self.take_hearsay(&name, agents, world),
            Parcel::Gone(agent) => {
                check(&agent)?;
                for name in self.names_here(&agent, node) {
                    self.forget(&name, world);
                }
            }
            Parcel::Listing {
                service,
                provider,
                is_listed,
            } => {
                let provider = check(&provider)?;
                world.list_provider(service, provider, is_listed);
            }
            Parcel::Moved { agent, node: to } => {
                check(&agent)?;
                for name in self.names_here(&agent, node) {
                    self.note_move(&name, node.clone(), &to);
                }
            }
            Parcel::Agent { name, packed } => {
                self.take_agent(&name, packed, node, world, origins)?;
                if let (Some(since), Some(agent)) = (delivery.waited_since, world.agent_mut(&name))
                {
                    agent.date_mail(since);
                }
            }
            Parcel::Stop(_) if world.stopped().is_some() || self.is_told_to_stop => {}
            Parcel::Stop(status) => {
                (self.ledger.is_stop_known, self.is_told_to_stop) = (true, true);
                world.set_stop(Some((world.now().saturating_add(TIME_TO_FINISH), status)));
            }
        }
        Ok(())
    }

    fn take_letter(
        &mut self,
        node: &Sym,
        letter: snapshot::Message,
        world: &mut World,
        intake: &mut Intake,
    ) -> Result<(), String> {
        border::check_size(&letter, world.limits())?;
        let mut letter = Message::from_stored(
            letter,
            &self.ledger.peers[node].protocols,
            &self.vocabularies,
        )?;
        let mut outcome = Ok(());
        if !self.settings.allow_plans && border::brings_code(&letter) {
            let Message {
                from,
                to,
                performative,
                id,
                reply_to,
                ..
            } = letter;
            outcome = Err(format!(
                "the `{performative}` from {from} to {to} holds code; `allow_plans = true` in [nats] admits it"
            ));
            // Whoever waits for an answer gets `false`.
            let (from, to, reply_to) = match (id % 2, reply_to % 2) {
                (_, 1) => (from, to, reply_to),
                (1, _) => (to, from, id),
                _ => return outcome,
            };
            letter = Message {
                from,
                to,
                performative: names::UNTELL.clone(),
                content: Term::Nil,
                id: 0,
                reply_to,
                waited_since: None,
                instance: None,
            };
        }
        if let Some(letter) = intake.deliver(letter, world) {
            self.post(letter, world);
        }
        outcome
    }
}
