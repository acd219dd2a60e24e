//! Routes a node's mail to the others, and tells them who and what is here.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::agent::Message;
use crate::net::border;
use crate::net::broker::Broker;
use crate::net::channel::{News, Receipt};
use crate::net::diagnostics::{Fallible, warn};
use crate::net::ledger::Ledger;
use crate::net::outbox::{LARGEST_ENVELOPE, Opened};
use crate::project::{Deployment, NatsSettings, NodeSettings, Project};
use crate::protocol::adapter::Vocabulary;
use crate::snapshot::{self, Parcel, VERSION};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::world::{Bell, Origins, World};

/// An agent that sends to a node for which this much is unsent is paused, until half of it has left.
const FULL_OUTBOX: usize = 1 << 20;
/// How long an interrupted node waits for the server to take its mail. A signal ends any run within two seconds.
const LAST_CHANCE: Duration = Duration::from_millis(900);
/// If nodes stop at the same time, each hears the others within this, and no stop is left for the next run.
const CROSSING_STOPS: Duration = Duration::from_millis(100);

pub(crate) struct Node {
    pub(super) name: Sym,
    incarnation: u64,
    pub(super) settings: NatsSettings,
    /// The node on which the project file puts each agent.
    pub(super) placement: BTreeMap<Sym, Sym>,
    /// The nodes of the project file.
    pub(super) listed: Vec<Sym>,
    /// Agents with a UDP port, which ties them to this machine.
    pub(super) listeners: Vec<Sym>,
    pub(super) vocabularies: Vec<Vocabulary>,
    pub(super) ledger: Ledger,
    pub(super) broker: Broker,
    routes: BTreeMap<Sym, Route>,
    /// For the messages that have been taken in since the last release.
    pub(super) receipts: Vec<Receipt>,
    /// This node's entries in the directory, as the others know them.
    pub(super) listings: BTreeSet<(Term, Sym)>,
    /// [`World::common_edits`] when `listings` was last compared with the directory.
    listings_edits: Option<u64>,
    /// Another node has stopped the run, and this one only finishes its mail.
    pub(super) is_told_to_stop: bool,
    /// It goes on from a stored state, which has all the mail that the node has taken.
    pub(super) is_resumed: bool,
    /// The server has handed over all that waited for this process.
    has_caught_up: bool,
    sent: u64,
    pub(super) refused: u64,
}

/// The way to one other node.
#[derive(Default)]
struct Route {
    /// The pieces below this number are committed.
    released: u64,
    /// The end of the envelope that the server has not confirmed yet.
    in_flight: Option<u64>,
    paused: BTreeSet<Sym>,
    /// The size of that envelope.
    bytes_in_flight: usize,
    /// The size that the server has said it takes, once an envelope has been larger.
    most_bytes: Option<usize>,
    /// Whether this run has shown its format to a peer that is behind.
    has_shown_version: bool,
    /// The server may have lost the last envelopes. Only a later one lets the peer see that.
    owes_count: bool,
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

pub(crate) fn keep_own_agents(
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
        name: Sym,
        incarnation: u64,
        ledger: snapshot::Ledger,
        project: &Project,
        world: &World,
        bell: Bell,
    ) -> Fallible<Node> {
        let deployment = &project.deployment;
        let (settings, own) = settings_of(&name, deployment)?;
        let nodes = deployment.nodes.iter().map(|node| node.name.clone());
        let admitted = ledger.peers.iter().filter(|_| settings.is_open);
        let nodes = BTreeSet::from_iter(nodes.chain(admitted.map(|peer| peer.name.clone())));
        let peers: Vec<Sym> = nodes.into_iter().filter(|node| *node != name).collect();
        let listeners = project.groups.iter().filter(|group| group.listen.is_some());
        Ok(Node {
            name,
            incarnation,
            settings: settings.clone(),
            placement: deployment.placement.clone(),
            listed: world.settings().nodes.clone(),
            listeners: listeners.map(|group| Sym::new(&group.name.text)).collect(),
            vocabularies: world.settings().repertoire.vocabularies(),
            is_resumed: !ledger.peers.is_empty(),
            ledger: Ledger::from_stored(ledger),
            broker: Broker::start(settings, own, &peers, bell)?,
            routes: peers
                .into_iter()
                .map(|peer| (peer, Route::default()))
                .collect(),
            receipts: Vec::new(),
            listings: BTreeSet::new(),
            listings_edits: None,
            is_told_to_stop: false,
            has_caught_up: false,
            sent: 0,
            refused: 0,
        })
    }

    pub(super) fn add_peer(&mut self, node: &Sym) {
        self.routes.insert(node.clone(), Route::default());
        self.ledger.peers.insert(node.clone(), Default::default());
    }

    /// Until a peer is heard, it may be ragent 0.1, which drops what it cannot read. So what it was sent is kept till then.
    pub(super) fn hear_first(&mut self, node: &Sym, opened: &Opened, world: &mut World) {
        let (Some(route), Some(peer)) =
            (self.routes.get_mut(node), self.ledger.peers.get_mut(node))
        else {
            return;
        };
        if opened.version == VERSION && opened.is_beginning {
            return peer.outbox.drop_copies();
        }
        // If it has run before, that may have been as 0.1. It skips what it has had.
        peer.outbox.take_back();
        route.in_flight = route.in_flight.map(|_| 0);
        if opened.version < std::mem::replace(&mut peer.version, opened.version) {
            warn_of_old_peer(node, world);
        }
    }

    /// For a first run: an answer to a question of an earlier run that left no state must not pass for one of its own.
    pub fn renumber_messages(&self, world: &mut World, origins: &Origins) {
        for name in origins.declared() {
            if let Some(agent) = world.resident_mut(name) {
                agent.skip_message_ids(self.incarnation << 10);
            }
        }
    }

    pub fn name(&self) -> &Sym {
        &self.name
    }

    pub fn sent(&self) -> u64 {
        self.sent
    }

    pub fn refused(&self) -> u64 {
        self.refused
    }

    pub fn unsent_bytes(&self) -> usize {
        self.ledger.unsent_bytes()
    }

    pub(super) fn peers(&self) -> Vec<Sym> {
        self.routes.keys().cloned().collect()
    }

    pub(super) fn declarations(&self) -> Parcel {
        Parcel::Protocols(
            self.vocabularies
                .iter()
                .map(|it| it.declaration().clone())
                .collect(),
        )
    }

    /// Before a commit: what has been sent so far becomes pieces, which are stored.
    pub fn seal(&mut self) {
        self.ledger.seal();
    }

    pub fn stored_ledger(&self) -> snapshot::Ledger {
        self.ledger.to_stored()
    }

    pub(super) fn locate(&self, agent: &Sym) -> Option<&Sym> {
        self.ledger
            .whereabouts
            .get(agent)
            .map_or_else(|| self.placement.get(agent), Option::as_ref)
    }

    pub(super) fn note_death(&mut self, agent: &Sym) {
        self.ledger.aliases.remove(agent);
        self.ledger.former_hosts.retain(|(other, _)| other != agent);
        match self.placement.contains_key(agent) {
            true => self.ledger.whereabouts.insert(agent.clone(), None),
            false => self.ledger.whereabouts.remove(agent),
        };
    }

    /// For a message whose receiver is not in this world.
    pub fn post(&mut self, letter: Message, world: &mut World) {
        // The receiver may have moved here since the round in which this was sent.
        let Some(letter) = world.deliver(letter) else {
            return;
        };
        // Its protocol is one of the project's, so it always has a stored form.
        let Some(mut letter) = letter.to_stored(&self.vocabularies) else {
            return;
        };
        if let Some(arrival) = self.ledger.arrivals.get_mut(&letter.to) {
            return arrival.letters.push(letter);
        }
        let Some(node) = self.locate(&letter.to).cloned() else {
            return;
        };
        let Some(route) = self.routes.get_mut(&node) else {
            return;
        };
        if self.ledger.peers[&node].outbox.bytes() > FULL_OUTBOX {
            route.paused.insert(letter.from.clone());
            world.pause(&letter.from);
        }
        if let Some(own_name) = self.ledger.aliases.get(&letter.to) {
            let alias = std::mem::replace(&mut letter.to, own_name.clone());
            border::rebind(&mut letter, |it| it.agent == alias, own_name);
        }
        self.sent += 1;
        self.ledger.send(&node, &Parcel::Letter(letter));
    }

    pub fn announce_listings(&mut self, world: &World) {
        let edits = world.common_edits();
        if self.listings_edits.replace(edits) == Some(edits) {
            return;
        }
        let now = own_listings(world);
        let changed = self.listings.symmetric_difference(&now);
        for entry in changed.filter(|(_, provider)| !world.is_elsewhere(provider)) {
            let (service, provider) = entry.clone();
            self.ledger.broadcast(&Parcel::Listing {
                service,
                provider,
                is_listed: now.contains(entry),
            });
        }
        self.listings = now;
    }

    pub fn announce_stop(&mut self, status: u8) {
        if !std::mem::replace(&mut self.ledger.is_stop_known, true) {
            // So nobody stops before the mail that was sent to it is on the server.
            self.ledger
                .send_after_all(&self.peers(), &Parcel::Stop(status));
        }
    }

    /// After a commit: everything taken in is safe, and everything sealed may leave.
    pub fn release(&mut self) {
        self.broker.acknowledge(std::mem::take(&mut self.receipts));
        self.routes
            .iter_mut()
            .for_each(|(node, route)| route.released = self.ledger.peers[node].outbox.end());
        self.send();
    }

    fn send(&mut self) {
        for (node, route) in self
            .routes
            .iter_mut()
            .filter(|(_, route)| route.in_flight.is_none())
        {
            let peer = &self.ledger.peers[node];
            // An older ragent drops what it cannot read. So the mail waits until the peer has used this format,
            // which it does as soon as it is upgraded, if only with an empty envelope of its own.
            let envelope = if peer.version < VERSION {
                let is_first = !std::mem::replace(&mut route.has_shown_version, true);
                is_first.then(|| peer.outbox.empty_envelope(self.incarnation))
            } else {
                let bounds = (route.released, route.most_bytes.unwrap_or(LARGEST_ENVELOPE));
                let envelope = (peer.outbox)
                    .envelope(self.incarnation, bounds, |it| self.ledger.is_passed(it));
                let owes_count = std::mem::take(&mut route.owes_count);
                envelope
                    .or_else(|| owes_count.then(|| peer.outbox.empty_envelope(self.incarnation)))
            };
            if let Some((bytes, end)) = envelope {
                (route.in_flight, route.bytes_in_flight) = (Some(end), bytes.len());
                self.broker.publish(node, bytes);
            }
        }
    }

    fn send_less(&mut self, node: &Sym, most_bytes: usize) -> Fallible<()> {
        let Some(route) = self.routes.get_mut(node) else {
            return Ok(());
        };
        if route.most_bytes.replace(most_bytes) == Some(most_bytes) {
            let message = format!(
                "mail for the node `{node}` needs a message of {} bytes, and the NATS server takes only {most_bytes}",
                route.bytes_in_flight
            );
            let hint =
                "raise the server's `max_payload`; with `--state`, the mail is kept until then";
            return Err(Diagnostic::error(message).hint(hint).into());
        }
        route.in_flight = None;
        self.send();
        Ok(())
    }

    pub fn hear_server(&mut self, world: &mut World) -> Fallible<()> {
        while let Some(news) = self.broker.news() {
            match news {
                News::Stored(node) => {
                    let (Some(route), Some(peer)) =
                        (self.routes.get_mut(&node), self.ledger.peers.get_mut(&node))
                    else {
                        continue;
                    };
                    route
                        .in_flight
                        .take()
                        .into_iter()
                        .for_each(|end| peer.outbox.confirm(end, !peer.inbox.has_heard()));
                    if peer.outbox.bytes() < FULL_OUTBOX / 2 {
                        std::mem::take(&mut route.paused)
                            .iter()
                            .for_each(|agent| world.resume(agent));
                    }
                    self.send();
                }
                News::TooLarge(node, most_bytes) => self.send_less(&node, most_bytes)?,
                News::Reconnected => {
                    self.routes
                        .values_mut()
                        .for_each(|route| route.owes_count = true);
                    self.send();
                }
                News::CaughtUp => self.has_caught_up = true,
                News::Trouble(warning) => warn(world, warning),
                News::Fatal(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Whether some mail that waited for this process may not have reached a mailbox yet.
    pub fn has_backlog(&self) -> bool {
        !self.has_caught_up || self.broker.has_deliveries()
    }

    pub fn may_end(&self, waited: Duration, is_interrupted: bool) -> bool {
        match self.ledger.unsent_bytes() {
            0 => is_interrupted || self.is_told_to_stop || waited > CROSSING_STOPS,
            _ => is_interrupted && waited > LAST_CHANCE,
        }
    }

    pub fn close(&mut self, world: &mut World, is_durable: bool) {
        self.broker.finish();
        self.ledger.is_stop_known &= world.stopped().is_none();
        if self.ledger.unsent_bytes() > 0 {
            let fate = if is_durable {
                "they are stored, and leave at the next start"
            } else {
                "with no `--state`, they are lost"
            };
            let message = format!(
                "the server has not taken {} bytes for other nodes",
                self.ledger.unsent_bytes()
            );
            warn(world, Diagnostic::warning(message).note(fate));
        }
    }
}

pub(super) fn warn_of_old_peer(peer: &Sym, world: &mut World) {
    let message =
        format!("mail for the node `{peer}` is kept here until that node is upgraded and running");
    let hint = "if it runs ragent 0.1, stop it, and start this release on its state directory";
    warn(world, Diagnostic::warning(message).hint(hint));
}

pub(super) fn own_listings(world: &World) -> BTreeSet<(Term, Sym)> {
    let all = world
        .directory()
        .into_iter()
        .flat_map(|directory| directory.providers());
    all.filter(|(_, provider)| !world.is_elsewhere(provider))
        .cloned()
        .collect()
}
