//! Tells the other nodes what their project files cannot: who is here now, and which roles they play.

use super::routing::{Node, own_listings, warn_of_old_peer};
use crate::agent::Part;
use crate::net::diagnostics::Fallible;
use crate::snapshot::{Parcel, Standing, VERSION};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Output, World};

impl Node {
    /// Must follow [`Node::open`].
    pub fn greet_peers(&mut self, world: &mut World) -> Fallible<()> {
        self.check_placement(world)?;
        let peers = self.peers();
        self.ledger.peers.retain(|peer, _| peers.contains(peer));
        for peer in peers {
            if !world.settings().nodes.contains(&peer) {
                world.add_node(peer.clone());
            }
            if self.ledger.peers.contains_key(&peer) {
                self.ledger.send(&peer, &self.declarations());
                self.ledger.send(&peer, &self.roster(world, false));
            } else {
                self.ledger.peers.insert(peer.clone(), Default::default());
                self.introduce(&peer, world);
            }
            if self.ledger.peers[&peer].version < VERSION {
                warn_of_old_peer(&peer, world);
            }
        }
        self.listings = own_listings(world);
        Ok(())
    }

    /// Also tells the world who runs elsewhere.
    fn check_placement(&self, world: &mut World) -> Fallible<()> {
        let is_misplaced = |agent: &&Sym| self.locate(agent) != Some(&self.name);
        if let Some(agent) = world.agents().map(|agent| agent.name()).find(is_misplaced) {
            let error = Diagnostic::error(format!(
                "this node holds `{agent}`, which mas.toml now places on another"
            ));
            return Err(error
                .hint("undo that edit, and let the agent go there with `.move_to`")
                .into());
        }
        for (agent, node) in &self.ledger.whereabouts {
            match node {
                Some(_) if !world.is_here(agent) => world.add_elsewhere(agent.clone()),
                _ => world.remove_elsewhere(agent),
            };
        }
        Ok(())
    }

    /// Tells the others of a birth, a death or a change of role here.
    pub fn announce(&mut self, output: &Output, world: &mut World) {
        match output {
            Output::Born(agent) => {
                (self.ledger.whereabouts).insert(agent.clone(), Some(self.name.clone()));
                self.ledger.broadcast(&Parcel::Born(agent.clone()));
            }
            Output::Gone(agent) => {
                self.note_death(agent);
                self.pass_name_on(agent, world);
                self.ledger.broadcast(&Parcel::Gone(agent.clone()));
            }
            Output::Plays {
                agent,
                part,
                is_playing,
            } => self.announce_role(agent, *part, *is_playing, world),
            _ => {}
        }
    }

    fn is_own(&self, agent: &Sym) -> bool {
        self.placement.get(agent) == Some(&self.name)
    }

    /// The agents of the project file that began here, and have died or moved.
    fn absent(&self, world: &World) -> Vec<Sym> {
        let changed = self.ledger.whereabouts.keys();
        (changed
            .filter(|it| self.is_own(it) && !world.is_here(it))
            .cloned())
        .collect()
    }

    /// An agent that has moved here is left to the node on which the project file puts it.
    fn roster(&self, world: &World, with_absent: bool) -> Parcel {
        let here = world.agents().map(|agent| agent.name().clone());
        let here = here.filter(|it| self.is_own(it) || !self.placement.contains_key(it));
        let absent = self.absent(world).into_iter().filter(|_| with_absent);
        let repertoire = &world.settings().repertoire;
        let with_roles = |agent: Sym| {
            let plays = |&(protocol, role): &Part| world.players(protocol).plays(role, &agent);
            let roles = repertoire.parts().filter(plays);
            let roles = roles.map(|part| repertoire.names_of(part)).collect();
            (agent, roles)
        };
        Parcel::Roster(here.chain(absent).map(with_roles).collect())
    }

    /// For a node that knows only its project file.
    pub(super) fn introduce(&mut self, peer: &Sym, world: &World) {
        let mut parcels = vec![self.declarations(), self.roster(world, true)];
        let here = world.agents().map(|agent| agent.name());
        let created = here.filter(|agent| !self.placement.contains_key(agent));
        parcels.extend(created.cloned().map(Parcel::Born));
        for part in world.settings().repertoire.parts() {
            for (agent, standing) in world.players(part.0).standings(part.1) {
                if world.is_here(agent) && *standing != Standing::Dead {
                    parcels.push(plays(agent, part, *standing != Standing::Left, world));
                }
            }
        }
        let others = self.peers().into_iter().filter(|other| other != peer);
        parcels.extend(
            others
                .filter(|_| self.settings.is_open)
                .map(|name| Parcel::Node {
                    name,
                    agents: Vec::new(),
                }),
        );
        parcels.extend(self.absent(world).into_iter().map(
            |agent| match self.locate(&agent).cloned() {
                Some(node) => Parcel::Moved { agent, node },
                None => Parcel::Gone(agent),
            },
        ));
        parcels.extend(
            (own_listings(world).into_iter()).map(|(service, provider)| Parcel::Listing {
                service,
                provider,
                is_listed: true,
            }),
        );
        parcels.iter().for_each(|it| self.ledger.send(peer, it));
    }

    /// Others may name the player to a third node as soon as they hear this, so all must first have heard of its birth.
    fn announce_role(&mut self, agent: &Sym, part: Part, is_playing: bool, world: &World) {
        let parcel = plays(agent, part, is_playing, world);
        match is_playing && !self.placement.contains_key(agent) {
            true => self.ledger.send_after_all(&self.peers(), &parcel),
            false => self.ledger.broadcast(&parcel),
        }
    }
}

fn plays(agent: &Sym, part: Part, is_playing: bool, world: &World) -> Parcel {
    let (protocol, role) = world.settings().repertoire.names_of(part);
    Parcel::Plays {
        agent: agent.clone(),
        protocol,
        role,
        is_playing,
    }
}
