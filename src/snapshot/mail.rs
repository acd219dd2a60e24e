//! What nodes send each other, and the mail that has left the agents but not the process.

use minicbor::{Decode, Encode};

use super::agent::{Agent, Message};
use super::enactment::Protocol;
use super::program::{Origin, Program};
use super::terms::Terms;
use crate::term::{Sym, Term};

/// One message on the NATS server.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Envelope {
    /// The sender's [`Post::incarnation`].
    #[n(0)]
    pub incarnation: u64,
    /// The number of the first piece.
    #[n(1)]
    pub first: u64,
    #[n(2)]
    pub pieces: Vec<Piece>,
    /// The sender has copies of all its pieces so far, and sends them again if the receiver has been ragent 0.1.
    #[n(3)]
    pub has_copies: Option<bool>,
}

/// Part of a bundle, which is a whole number of parcels.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Piece {
    #[n(0)]
    pub is_first: bool,
    #[n(1)]
    pub is_last: bool,
    #[n(2)]
    pub content: Versioned,
}

/// Bytes that are read later, and perhaps after an upgrade.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Versioned {
    #[n(0)]
    pub version: u32,
    #[cbor(n(1), with = "minicbor::bytes")]
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Parcel {
    /// How the sender declares the messages in the letters after this.
    #[n(0)]
    Protocols(#[n(0)] Vec<Protocol>),
    #[n(1)]
    Letter(#[n(0)] Message),
    #[n(2)]
    Born(#[n(0)] Sym),
    #[n(3)]
    Gone(#[n(0)] Sym),
    #[n(4)]
    Listing {
        #[n(0)]
        service: Term,
        #[n(1)]
        provider: Sym,
        #[n(2)]
        is_listed: bool,
    },
    #[n(5)]
    Moved {
        #[n(0)]
        agent: Sym,
        #[n(1)]
        node: Sym,
    },
    /// A [`MovingAgent`], which is not read until it is sure to be welcome.
    #[n(6)]
    Agent {
        #[n(0)]
        name: Sym,
        #[n(1)]
        packed: Versioned,
    },
    #[n(7)]
    Stop(#[n(0)] u8),
    /// An agent of the sender has taken up or left a role.
    #[n(8)]
    Plays {
        #[n(0)]
        agent: Sym,
        #[n(1)]
        protocol: Sym,
        #[n(2)]
        role: Sym,
        #[n(3)]
        is_playing: bool,
    },
    /// The sender's agents, each with the protocols and roles that it plays. Only an open node reads it.
    #[n(9)]
    Roster(#[n(0)] Vec<(Sym, Vec<(Sym, Sym)>)>),
    /// Another node that the sender knows, and some of its agents. Only an open node reads it.
    #[n(10)]
    Node {
        #[n(0)]
        name: Sym,
        #[n(1)]
        agents: Vec<Sym>,
    },
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct MovingAgent {
    #[n(0)]
    pub agent: Agent,
    #[n(1)]
    pub origin: Origin,
    #[n(2)]
    pub program: Program,
    /// The services that it has subscribed to.
    #[n(3)]
    pub subscriptions: Vec<Term>,
    /// When it is killed, if it is in its period of grace.
    #[n(4)]
    pub shutdown: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Post {
    /// When the first run with peers began, in milliseconds. It tells this run's keys and mail from those of a run
    /// that left no state.
    #[n(0)]
    pub incarnation: u64,
    /// `None` for a whole project.
    #[n(1)]
    pub node: Option<Sym>,
    #[n(2)]
    pub ledger: Ledger,
    #[n(3)]
    pub datagrams: Vec<Unsent>,
}

/// A UDP datagram.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Unsent {
    /// As in `127.0.0.1:8000`.
    #[n(0)]
    pub address: String,
    #[cbor(n(1), with = "minicbor::bytes")]
    pub bytes: Vec<u8>,
}

/// What a node knows of the others.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Ledger {
    #[n(0)]
    pub peers: Vec<Peer>,
    /// The nodes of the agents that are not where the project file puts them. `None` for the dead.
    #[n(1)]
    pub whereabouts: Vec<(Sym, Option<Sym>)>,
    /// Agents, with the nodes that they have left, which may pass on mail to them.
    #[n(2)]
    pub former_hosts: Vec<(Sym, Sym)>,
    #[n(3)]
    pub arrivals: Vec<(Sym, Arrival)>,
    /// The others have been told that the run stops, or have said so.
    #[n(4)]
    pub is_stop_known: bool,
    /// The names that this node has given to agents whose own were taken, each with that own name.
    #[n(5)]
    pub aliases: Option<Vec<(Sym, Sym)>>,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Peer {
    #[n(0)]
    pub name: Sym,
    #[n(1)]
    pub outbox: Outbox,
    #[n(2)]
    pub inbox: Inbox,
    #[n(3)]
    pub protocols: Vec<Protocol>,
    /// The format of the peer's ragent, as far as is known. It would drop mail of a later one.
    #[n(4)]
    pub version: u32,
}

/// A piece may leave once the server has, for each of these nodes, the pieces below the number.
pub(crate) type Fence = Vec<(Sym, u64)>;

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Outbox {
    /// How many pieces the server has, which is also the number of the first in `pieces`.
    #[n(0)]
    pub confirmed: u64,
    #[n(1)]
    pub pieces: Vec<(Piece, Fence)>,
    /// The last of the pieces that the server has, while it is not known that the receiver can read them.
    #[n(2)]
    pub copies: Option<Vec<Piece>>,
}

#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct Inbox {
    /// The sender's, or 0 until it has been heard.
    #[n(0)]
    pub incarnation: u64,
    /// The number of the next piece.
    #[n(1)]
    pub expected: u64,
    /// The start of a bundle.
    #[n(2)]
    pub partial: Option<Versioned>,
}

/// An agent that has been moved here, and does not run yet.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Arrival {
    #[n(0)]
    pub letters: Vec<Message>,
    /// Kept for a later start, if the agent does not fit this node's project.
    #[n(1)]
    pub packed: Option<Versioned>,
}
