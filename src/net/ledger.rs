//! What a node knows of the others, and the parcels that wait for them.

use std::collections::{BTreeMap, BTreeSet};

use super::outbox::{Inbox, Outbox};
use crate::snapshot::{self, Arrival, Fence, Parcel, Protocol, VERSION, encode};
use crate::term::Sym;

pub(super) struct Peer {
    pub outbox: Outbox,
    pub inbox: Inbox,
    /// As it declares them.
    pub protocols: Vec<Protocol>,
    /// See [`snapshot::Peer::version`].
    pub version: u32,
}

impl Default for Peer {
    fn default() -> Peer {
        Peer {
            outbox: Outbox::default(),
            inbox: Inbox::default(),
            protocols: Vec::new(),
            version: VERSION,
        }
    }
}

/// [`snapshot::Ledger`] describes the fields.
pub(super) struct Ledger {
    pub peers: BTreeMap<Sym, Peer>,
    pub whereabouts: BTreeMap<Sym, Option<Sym>>,
    pub former_hosts: BTreeSet<(Sym, Sym)>,
    pub arrivals: BTreeMap<Sym, Arrival>,
    pub is_stop_known: bool,
    pub aliases: BTreeMap<Sym, Sym>,
}

impl Ledger {
    pub fn from_stored(stored: snapshot::Ledger) -> Ledger {
        let peer = |peer: snapshot::Peer| {
            let outbox = Outbox::from_stored(peer.outbox);
            let inbox = Inbox::from_stored(peer.inbox);
            (
                peer.name,
                Peer {
                    outbox,
                    inbox,
                    protocols: peer.protocols,
                    version: peer.version,
                },
            )
        };
        Ledger {
            peers: stored.peers.into_iter().map(peer).collect(),
            whereabouts: stored.whereabouts.into_iter().collect(),
            former_hosts: stored.former_hosts.into_iter().collect(),
            arrivals: stored.arrivals.into_iter().collect(),
            is_stop_known: stored.is_stop_known,
            aliases: stored.aliases.into_iter().flatten().collect(),
        }
    }

    pub fn to_stored(&self) -> snapshot::Ledger {
        let peer = |(name, peer): (&Sym, &Peer)| snapshot::Peer {
            name: name.clone(),
            outbox: peer.outbox.to_stored(),
            inbox: peer.inbox.to_stored(),
            protocols: peer.protocols.clone(),
            version: peer.version,
        };
        snapshot::Ledger {
            peers: self.peers.iter().map(peer).collect(),
            whereabouts: self.whereabouts.clone().into_iter().collect(),
            former_hosts: self.former_hosts.iter().cloned().collect(),
            arrivals: self.arrivals.clone().into_iter().collect(),
            is_stop_known: self.is_stop_known,
            aliases: (!self.aliases.is_empty()).then(|| self.aliases.clone().into_iter().collect()),
        }
    }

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
                .is_none_or(|peer| peer.outbox.confirmed() >= *end)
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
