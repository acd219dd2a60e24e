//! One node of a project: routes mail to the others, and keeps up with who is where.

mod moving;
mod receiving;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::broker::{Broker, News, Receipt};
use super::ledger::{Ledger, Parcel};
use super::signals::Bell;
use super::{Fallible, Post, warn};
use crate::agent::Message;
use crate::project::{Deployment, NatsSettings, NodeSettings, Project};
use crate::protocol::adapter::{Adapter, Signature};
use crate::store::Origins;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::{Output, World};

/// An agent that sends to a node for which this much is unsent is paused, until half of it has left.
const FULL_OUTBOX: usize = 1 << 20;
/// How long an interrupted node waits for the server to take its mail.
const LAST_CHANCE: Duration = Duration::from_secs(2);
/// If nodes stop at the same time, each hears the others within this, and no stop is left for the next run.
const CROSSING_STOPS: Duration = Duration::from_millis(100);

pub(super) struct Node {
    name: Sym,
    incarnation: u64,
    settings: NatsSettings,
    placement: BTreeMap<Sym, Sym>,
    /// Agents with a UDP port, which ties them to this machine.
    listeners: Vec<Sym>,
    protocols: Vec<Signature>,
    broker: Broker,
    routes: BTreeMap<Sym, Route>,
    /// For the messages that have been taken in since the last release.
    receipts: Vec<Receipt>,
    /// This node's entries in the directory, as the others know them.
    listings: BTreeSet<(Term, Sym)>,
    /// Another node has stopped the run, and this one only finishes its mail.
    is_told_to_stop: bool,
    pub sent: u64,
    pub refused: u64,
}

/// The way to one other node.
#[derive(Default)]
struct Route {
    /// The pieces below this number are committed.
    released: u64,
    /// The end of the envelope that the server has not confirmed yet.
    in_flight: Option<u64>,
    paused: BTreeSet<Sym>,
}

fn settings_of<'d>(
    name: &Sym,
    deployment: &'d Deployment,
) -> Fallible<(&'d NatsSettings, &'d NodeSettings)> {
    let found = deployment
        .nats
        .as_ref()
        .zip(deployment.nodes.iter().find(|node| node.name == *name));
    found.ok_or_else(|| {
        let names: Vec<&str> = deployment
            .nodes
            .iter()
            .map(|node| node.name.as_str())
            .collect();
        let hint = match names[..] {
            [] => "place the agents with tables such as [nodes.shop] in mas.toml".into(),
            _ => format!("the nodes are {}", names.join(", ")),
        };
        Diagnostic::error(format!("the project has no node `{name}`"))
            .hint(hint)
            .into()
    })
}

pub(super) fn keep_own_agents(
    name: &Sym,
    deployment: &Deployment,
    world: &mut World,
) -> Fallible<()> {
    settings_of(name, deployment)?;
    world.set_node(name.clone());
    let others = deployment
        .placement
        .iter()
        .filter(|(_, node)| *node != name);
    others.for_each(|(agent, _)| drop(world.send_away(agent)));
    Ok(())
}

impl Node {
    pub fn open(
        project: &Project,
        post: &mut Post,
        world: &mut World,
        origins: &Origins,
        bell: Bell,
        is_new: bool,
    ) -> Fallible<Node> {
        let (deployment, name) = (
            &project.deployment,
            post.node.clone().unwrap_or_else(|| Sym::new("")),
        );
        let (settings, own) = settings_of(&name, deployment)?;
        let peers: Vec<Sym> = deployment
            .nodes
            .iter()
            .map(|node| node.name.clone())
            .filter(|node| *node != name)
            .collect();
        let programs = project
            .groups
            .iter()
            .filter_map(|group| origins.declared_program(&group.agent_names().next()?));
        let adapters = programs.flat_map(|program| program.adapters());
        let by_name: BTreeMap<&str, &Adapter> = adapters
            .map(|adapter| (&*adapter.protocol.name.atom, adapter))
            .collect();
        let listeners = project.groups.iter().filter(|group| group.listen.is_some());
        let mut node = Node {
            incarnation: post.incarnation,
            settings: settings.clone(),
            placement: deployment.placement.clone(),
            listeners: listeners.map(|group| Sym::new(&group.name.text)).collect(),
            protocols: by_name.into_values().map(Adapter::signature).collect(),
            broker: Broker::start(settings, own, &peers, bell)?,
            routes: peers
                .iter()
                .map(|peer| (peer.clone(), Route::default()))
                .collect(),
            receipts: Vec::new(),
            listings: BTreeSet::new(),
            is_told_to_stop: false,
            sent: 0,
            refused: 0,
            name,
        };
        let ledger = &mut post.ledger;
        node.check_placement(ledger, world)?;
        ledger.peers.retain(|peer, _| peers.contains(peer));
        for peer in peers {
            if !ledger.peers.contains_key(&peer) {
                ledger.peers.insert(peer.clone(), Default::default());
                node.introduce(&peer, ledger, world);
            }
        }
        ledger.broadcast(&Parcel::Protocols(node.protocols.clone()));
        node.listings = own_listings(world);
        if is_new {
            // An answer to a question of a forgotten run must not pass for one to a question of this run.
            for agent in origins.declared() {
                world
                    .resident_mut(agent)
                    .into_iter()
                    .for_each(|agent| agent.state.counter += node.incarnation << 10);
            }
        }
        ledger
            .arrivals
            .keys()
            .cloned()
            .collect::<Vec<_>>()
            .iter()
            .for_each(|agent| node.unpack(agent, ledger, world, origins));
        Ok(node)
    }

    /// Also tells the world who runs elsewhere.
    fn check_placement(&self, ledger: &Ledger, world: &mut World) -> Fallible<()> {
        let is_misplaced = |agent: &&Sym| self.locate(agent, ledger) != Some(&self.name);
        if let Some(agent) = world.agents().map(|agent| agent.name()).find(is_misplaced) {
            let error = Diagnostic::error(format!(
                "this node holds `{agent}`, which mas.toml now places on another"
            ));
            return Err(error
                .hint("undo that edit, and let the agent go there with `.move_to`")
                .into());
        }
        for (agent, node) in &ledger.whereabouts {
            match node {
                Some(_) if !world.is_here(agent) => world.add_elsewhere(agent.clone()),
                _ => world.remove_elsewhere(agent),
            };
        }
        Ok(())
    }

    fn locate<'a>(&'a self, agent: &Sym, ledger: &'a Ledger) -> Option<&'a Sym> {
        ledger
            .whereabouts
            .get(agent)
            .map_or_else(|| self.placement.get(agent), Option::as_ref)
    }

    fn note_death(&self, agent: &Sym, ledger: &mut Ledger) {
        ledger.former_hosts.retain(|(other, _)| other != agent);
        match self.placement.contains_key(agent) {
            true => ledger.whereabouts.insert(agent.clone(), None),
            false => ledger.whereabouts.remove(agent),
        };
    }

    /// Tells a node that knows only the project file what else there is here.
    fn introduce(&self, peer: &Sym, ledger: &mut Ledger, world: &World) {
        for agent in world
            .agents()
            .map(|agent| agent.name())
            .filter(|agent| !self.placement.contains_key(agent))
        {
            ledger.send(peer, &Parcel::Born(agent.clone()));
        }
        for (service, provider) in own_listings(world) {
            ledger.send(
                peer,
                &Parcel::Listing {
                    service,
                    provider,
                    is_listed: true,
                },
            );
        }
    }

    /// For a message whose receiver is not in this world.
    pub fn post(&mut self, letter: Message, ledger: &mut Ledger, world: &mut World) {
        // The receiver may have moved here since the round in which this was sent.
        let Some(letter) = world.deliver(letter) else {
            return;
        };
        if let Some(arrival) = ledger.arrivals.get_mut(&letter.to) {
            return arrival.letters.push(letter);
        }
        let Some(node) = self.locate(&letter.to, ledger).cloned() else {
            return;
        };
        let Some(route) = self.routes.get_mut(&node) else {
            return;
        };
        if ledger.peers[&node].outbox.bytes() > FULL_OUTBOX {
            route.paused.insert(letter.from.clone());
            world.pause(&letter.from);
        }
        self.sent += 1;
        ledger.send(&node, &Parcel::Letter(letter));
    }

    pub fn announce(&mut self, output: &Output, ledger: &mut Ledger) {
        match output {
            Output::Born(agent) => {
                ledger
                    .whereabouts
                    .insert(agent.clone(), Some(self.name.clone()));
                ledger.broadcast(&Parcel::Born(agent.clone()));
            }
            Output::Gone(agent) => {
                self.note_death(agent, ledger);
                ledger.broadcast(&Parcel::Gone(agent.clone()));
            }
            _ => {}
        }
    }

    pub fn announce_listings(&mut self, ledger: &mut Ledger, world: &World) {
        let now = own_listings(world);
        let changed = self.listings.symmetric_difference(&now);
        for entry in changed.filter(|(_, provider)| !world.is_elsewhere(provider)) {
            let (service, provider) = entry.clone();
            ledger.broadcast(&Parcel::Listing {
                service,
                provider,
                is_listed: now.contains(entry),
            });
        }
        self.listings = now;
    }

    pub fn announce_stop(&mut self, status: u8, ledger: &mut Ledger) {
        if !std::mem::replace(&mut ledger.is_stop_known, true) {
            // So nobody stops before the mail that was sent to it is on the server.
            ledger.send_after_all(
                &self.routes.keys().cloned().collect::<Vec<_>>(),
                &Parcel::Stop(status),
            );
        }
    }

    /// After a commit: everything taken in is safe, and everything sealed may leave.
    pub fn release(&mut self, ledger: &Ledger) {
        self.broker.acknowledge(std::mem::take(&mut self.receipts));
        self.routes
            .iter_mut()
            .for_each(|(node, route)| route.released = ledger.peers[node].outbox.end());
        self.send(ledger);
    }

    fn send(&mut self, ledger: &Ledger) {
        for (node, route) in self
            .routes
            .iter_mut()
            .filter(|(_, route)| route.in_flight.is_none())
        {
            let outbox = &ledger.peers[node].outbox;
            if let Some((bytes, end)) = outbox.envelope(self.incarnation, route.released, |fence| {
                ledger.is_passed(fence)
            }) {
                route.in_flight = Some(end);
                self.broker.publish(node, bytes);
            }
        }
    }

    pub fn hear_server(&mut self, ledger: &mut Ledger, world: &mut World) -> Fallible<()> {
        while let Some(news) = self.broker.news() {
            match news {
                News::Stored(node) => {
                    let (Some(route), Some(peer)) =
                        (self.routes.get_mut(&node), ledger.peers.get_mut(&node))
                    else {
                        continue;
                    };
                    route
                        .in_flight
                        .take()
                        .into_iter()
                        .for_each(|end| peer.outbox.confirm(end));
                    if peer.outbox.bytes() < FULL_OUTBOX / 2 {
                        std::mem::take(&mut route.paused)
                            .iter()
                            .for_each(|agent| world.resume(agent));
                    }
                    self.send(ledger);
                }
                News::Trouble(warning) => warn(world, warning),
                News::Fatal(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    pub fn may_end(&self, ledger: &Ledger, waited: Duration, is_interrupted: bool) -> bool {
        match ledger.unsent_bytes() {
            0 => is_interrupted || self.is_told_to_stop || waited > CROSSING_STOPS,
            _ => is_interrupted && waited > LAST_CHANCE,
        }
    }

    pub fn close(&mut self, ledger: &mut Ledger, world: &mut World, is_durable: bool) {
        self.broker.finish();
        ledger.is_stop_known &= world.stopped().is_none();
        if ledger.unsent_bytes() > 0 {
            let fate = if is_durable {
                "they are stored, and leave at the next start"
            } else {
                "with no `--state`, they are lost"
            };
            let message = format!(
                "the server has not taken {} bytes for other nodes",
                ledger.unsent_bytes()
            );
            warn(world, Diagnostic::warning(message).note(fate));
        }
    }
}

fn own_listings(world: &World) -> BTreeSet<(Term, Sym)> {
    let all = world
        .directory()
        .into_iter()
        .flat_map(|directory| directory.providers());
    all.filter(|(_, provider)| !world.is_elsewhere(provider))
        .cloned()
        .collect()
}
