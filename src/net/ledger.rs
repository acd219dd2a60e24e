//! What a node knows of the others, and what they tell each other. This is part of the stored format.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::outbox::{Fence, Inbox, Outbox};
use crate::agent::Message;
use crate::protocol::adapter::Signature;
use crate::store::encode;
use crate::term::{Sym, Term};

#[derive(Serialize, Deserialize)]
pub(super) enum Parcel {
    /// What the numbers in the letters after it stand for.
    Protocols(Vec<Signature>),
    Letter(Message),
    Born(Sym),
    Gone(Sym),
    Listing {
        service: Term,
        provider: Sym,
        is_listed: bool,
    },
    Moved {
        agent: Sym,
        node: Sym,
    },
    /// A packed agent and its belongings, left as bytes until it is sure to be welcome.
    Agent {
        name: Sym,
        bytes: Vec<u8>,
    },
    Stop(u8),
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Peer {
    pub outbox: Outbox,
    pub inbox: Inbox,
    pub protocols: Vec<Signature>,
}

/// An agent that has been moved here, and does not run yet.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Arrival {
    pub letters: Vec<Message>,
    /// Kept if it does not fit this node's project, for a later start.
    pub packed: Option<Vec<u8>>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger {
    pub peers: BTreeMap<Sym, Peer>,
    /// The agents that are not where the project file puts them; `None` for the dead.
    pub whereabouts: BTreeMap<Sym, Option<Sym>>,
    /// Agents, with the nodes that they have left, which may pass on mail to them.
    pub former_hosts: BTreeSet<(Sym, Sym)>,
    pub arrivals: BTreeMap<Sym, Arrival>,
    /// The others have been told of the world's stop, or have told of it.
    pub is_stop_known: bool,
}

impl Ledger {
    pub fn send(&mut self, node: &Sym, parcel: &Parcel) {
        if let Some(peer) = self.peers.get_mut(node) {
            peer.outbox.add(&encode(parcel));
        }
    }

    pub fn broadcast(&mut self, parcel: &Parcel) {
        let bytes = encode(parcel);
        self.peers
            .values_mut()
            .for_each(|peer| peer.outbox.add(&bytes));
    }

    /// Sends a parcel that leaves only when the server has everything sent so far, to any node.
    pub fn send_after_all(&mut self, nodes: &[Sym], parcel: &Parcel) {
        self.seal();
        let fence: Fence = self
            .peers
            .iter()
            .map(|(name, peer)| (name.clone(), peer.outbox.end()))
            .collect();
        let bytes = encode(parcel);
        for (name, peer) in self
            .peers
            .iter_mut()
            .filter(|(name, _)| nodes.contains(name))
        {
            peer.outbox.add(&bytes);
            peer.outbox.seal(
                fence
                    .iter()
                    .filter(|(other, _)| other != name)
                    .cloned()
                    .collect(),
            );
        }
    }

    pub fn is_passed(&self, fence: &Fence) -> bool {
        fence.iter().all(|(node, end)| {
            self.peers
                .get(node)
                .is_none_or(|peer| peer.outbox.confirmed >= *end)
        })
    }

    pub fn seal(&mut self) {
        self.peers
            .values_mut()
            .for_each(|peer| peer.outbox.seal(Fence::new()));
    }

    pub fn unsent_bytes(&self) -> usize {
        self.peers.values().map(|peer| peer.outbox.bytes()).sum()
    }
}
