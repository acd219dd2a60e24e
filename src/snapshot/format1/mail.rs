//! Converts mail between nodes, and the mail that a node had stored.
//!
//! The pieces in an outbox stay bytes of format 1: the receiver may have the first pieces of their bundle already.

use super::agent::{agent, origin, outline};
use super::protocols::{self, Numbering};
use super::terms::terms;
use super::types as old;
use crate::snapshot::agent::Message;
use crate::snapshot::enactment::Protocol;
use crate::snapshot::mail::{
    Arrival, Envelope, Inbox, Ledger, MovingAgent, Outbox, Parcel, Peer, Piece, Post, Unsent,
    Versioned,
};

fn versioned(bytes: Vec<u8>) -> Versioned {
    Versioned { version: 1, bytes }
}

fn piece(old: old::Piece) -> Piece {
    Piece {
        is_first: old.is_first,
        is_last: old.is_last,
        content: versioned(old.bytes),
    }
}

fn declarations(signatures: Vec<old::Signature>) -> Result<Vec<Protocol>, String> {
    signatures
        .into_iter()
        .map(|signature| Ok(Numbering::of_signature(signature)?.protocol))
        .collect()
}

fn letter<'p>(
    old: old::Message,
    mut protocols: impl Iterator<Item = &'p Protocol>,
) -> Result<Message, String> {
    let protocol = protocols.find(|protocol| protocol.name == old.performative.0);
    protocols::message(old, protocol.map(Numbering::of_declaration).as_ref())
}

pub(in crate::snapshot) fn read_envelope(bytes: &[u8]) -> Result<Envelope, String> {
    let old: old::Envelope = old::decode(bytes)?;
    Ok(Envelope {
        has_copies: None,
        incarnation: old.incarnation,
        first: old.first,
        pieces: old.pieces.into_iter().map(piece).collect(),
    })
}

/// The outer error is for bytes that cannot be read, and the inner for a parcel that cannot be converted.
pub(in crate::snapshot) fn read_parcel<'p>(
    bundle: &mut &[u8],
    protocols: impl Iterator<Item = &'p Protocol>,
) -> Result<Result<Parcel, String>, String> {
    Ok(match old::take(bundle)? {
        old::Parcel::Protocols(signatures) => declarations(signatures).map(Parcel::Protocols),
        old::Parcel::Letter(old) => letter(old, protocols).map(Parcel::Letter),
        old::Parcel::Born(name) => Ok(Parcel::Born(name.0)),
        old::Parcel::Gone(name) => Ok(Parcel::Gone(name.0)),
        old::Parcel::Listing {
            service,
            provider,
            is_listed,
        } => Ok(Parcel::Listing {
            service: service.0,
            provider: provider.0,
            is_listed,
        }),
        old::Parcel::Moved { agent, node } => Ok(Parcel::Moved {
            agent: agent.0,
            node: node.0,
        }),
        old::Parcel::Agent { name, bytes } => Ok(Parcel::Agent {
            name: name.0,
            packed: versioned(bytes),
        }),
        old::Parcel::Stop(status) => Ok(Parcel::Stop(status)),
    })
}

pub(in crate::snapshot) fn read_moving_agent(bytes: &[u8]) -> Result<MovingAgent, String> {
    let old: old::Packed = old::decode(bytes)?;
    let outline = outline(old.outline)?;
    Ok(MovingAgent {
        agent: agent(&old.state, old.journal, &outline)?,
        origin: origin(old.origin),
        program: outline.program,
        subscriptions: terms(old.subscriptions),
        shutdown: old.shutdown,
    })
}

fn address(old: old::Address) -> String {
    match old {
        old::Address::V4([a, b, c, d], port) => format!("{a}.{b}.{c}.{d}:{port}"),
        old::Address::V6(bytes, port) => {
            let (pairs, _) = bytes.as_chunks();
            let groups: Vec<String> = pairs
                .iter()
                .map(|&pair| format!("{:x}", u16::from_be_bytes(pair)))
                .collect();
            format!("[{}]:{port}", groups.join(":"))
        }
    }
}

pub(super) fn post(old: old::Post, protocols: &[Protocol]) -> Result<Post, String> {
    let (ledger, mut peers, mut arrivals) = (old.ledger, Vec::new(), Vec::new());
    for (
        name,
        old::Peer {
            outbox,
            inbox,
            protocols,
        },
    ) in ledger.peers
    {
        let pieces = outbox.pieces.into_iter().map(|(old, fence)| {
            (
                piece(old),
                fence.into_iter().map(|(node, end)| (node.0, end)).collect(),
            )
        });
        peers.push(Peer {
            name: name.0,
            outbox: Outbox {
                confirmed: outbox.confirmed,
                pieces: pieces.collect(),
                copies: None,
            },
            inbox: Inbox {
                incarnation: inbox.incarnation,
                expected: inbox.expected,
                partial: inbox.partial.map(versioned),
            },
            protocols: declarations(protocols)?,
            version: 1,
        });
    }
    for (name, arrival) in ledger.arrivals {
        let letters = arrival
            .letters
            .into_iter()
            .map(|old| letter(old, protocols.iter()));
        arrivals.push((
            name.0,
            Arrival {
                letters: letters.collect::<Result<_, _>>()?,
                packed: arrival.packed.map(versioned),
            },
        ));
    }
    Ok(Post {
        incarnation: old.incarnation,
        node: old.node.map(|node| node.0),
        ledger: Ledger {
            peers,
            whereabouts: ledger
                .whereabouts
                .into_iter()
                .map(|(agent, node)| (agent.0, node.map(|node| node.0)))
                .collect(),
            former_hosts: ledger
                .former_hosts
                .into_iter()
                .map(|(agent, node)| (agent.0, node.0))
                .collect(),
            arrivals,
            is_stop_known: ledger.is_stop_known,
            aliases: None,
        },
        datagrams: old
            .datagrams
            .into_iter()
            .map(|(to, bytes)| Unsent {
                address: address(to),
                bytes,
            })
            .collect(),
    })
}
