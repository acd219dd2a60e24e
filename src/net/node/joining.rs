//! Takes in the players and nodes that the project file does not list.

use super::routing::Node;
use crate::net::border;
use crate::project::is_node_name;
use crate::snapshot::{self, Parcel};
use crate::term::{Sym, names};
use crate::world::World;

/// Each takes a stream on the server, and a share of the room in every other.
const MOST_PEERS: usize = 256;
const HOW_TO_OPEN: &str = "`open = true` in [nats] admits it";

impl Node {
    /// Makes a peer of a node, if it is none yet and may become one.
    pub(super) fn meet(&mut self, node: &Sym, world: &mut World) -> Result<(), String> {
        if self.ledger.peers.contains_key(node) {
            return Ok(());
        }
        if *node == self.name || !is_node_name(node.as_str()) {
            return Err("no other node can have that name".into());
        }
        if !self.settings.is_open {
            return Err(format!("the project has no such other node; {HOW_TO_OPEN}"));
        }
        if self.ledger.peers.len() >= MOST_PEERS {
            return Err(format!("a node has {MOST_PEERS} peers at most"));
        }
        self.add_peer(node);
        world.add_node(node.clone());
        self.introduce(node, world);
        Ok(())
    }

    pub(super) fn take_roster(
        &mut self,
        node: &Sym,
        roster: Vec<(Sym, Vec<(Sym, Sym)>)>,
        world: &mut World,
    ) {
        let (repertoire, mut new) = (world.settings().repertoire.clone(), Vec::new());
        for (agent, roles) in roster {
            if agent == names::SELF || agent == names::DF {
                continue;
            }
            if self.locate(&self.name_here(&agent, node)) != Some(node) {
                self.note_birth(agent.clone(), node, world);
                new.push(agent.clone());
            }
            let agent = self.name_here(&agent, node);
            for part in repertoire.parts() {
                let is_playing = roles.contains(&repertoire.names_of(part));
                if is_playing != world.players(part.0).plays(part.1, &agent) {
                    world.note_playing(&agent, part, is_playing);
                }
            }
        }
        // An agent here may name one of these to a node that has not heard from theirs yet.
        let is_listed = self.listed.contains(node);
        if !new.is_empty() || !is_listed {
            let news = Parcel::Node {
                name: node.clone(),
                agents: new,
            };
            let others = self.peers().into_iter().filter(|other| other != node);
            others.for_each(|other| self.ledger.send(&other, &news));
        }
    }

    /// What one node says of another only tells where to send mail, until that node speaks for itself.
    pub(super) fn take_hearsay(&mut self, node: &Sym, agents: Vec<Sym>, world: &mut World) {
        if self.meet(node, world).is_ok() && !self.ledger.peers[node].inbox.has_heard() {
            for agent in agents {
                if !world.knows(&agent) && agent != names::SELF && agent != names::DF {
                    self.note_birth(agent, node, world);
                }
            }
        }
    }

    pub(super) fn take_role(
        &self,
        agent: &Sym,
        (protocol, role): (&Sym, &Sym),
        is_playing: bool,
        world: &mut World,
    ) -> Result<(), String> {
        // A protocol that this node lacks concerns none of its agents.
        let Some(part) = world.settings().repertoire.part_named(protocol, role) else {
            return Ok(());
        };
        if self.settings.is_open || world.players(part.0).is_declared(part.1, agent) {
            world.note_playing(agent, part, is_playing);
        } else if is_playing {
            return Err(format!(
                "`{agent}` has joined as {role}, and mas.toml does not list that player; {HOW_TO_OPEN}"
            ));
        }
        Ok(())
    }

    /// For an agent of the project file whose node has started from that file again.
    pub(super) fn reset_roles(&self, agent: &Sym, world: &mut World) {
        let repertoire = world.settings().repertoire.clone();
        for (protocol, role) in repertoire.parts() {
            let players = world.players(protocol);
            let is_declared = players.is_declared(role, agent);
            if players.plays(role, agent) != is_declared {
                world.note_playing(agent, (protocol, role), is_declared);
            }
        }
    }

    /// `written` is the sender's name on its own node. A sender that has never played its role is not bound to it,
    /// so the receiver refuses the message.
    pub(super) fn vouch_for_sender(
        &self,
        letter: &mut snapshot::Message,
        written: &Sym,
        world: &World,
    ) {
        let mut ours = self.vocabularies.iter().map(|it| it.declaration());
        let protocol = ours.find(|it| it.name == letter.performative);
        let schema =
            (protocol.zip(letter.instance.as_ref())).and_then(|(all, it)| all.message(&it.message));
        let repertoire = &world.settings().repertoire;
        let Some((schema, (protocol, role))) = schema
            .and_then(|it| Some((it, repertoire.part_named(&letter.performative, &it.sender)?)))
        else {
            return;
        };
        let sender = match world.players(protocol).has_played(role, &letter.from) {
            true if letter.from == *written => return,
            true => letter.from.clone(),
            false => Sym::new(""),
        };
        border::rebind(
            letter,
            |it| it.role == schema.sender && it.agent == *written,
            &sender,
        );
    }
}
