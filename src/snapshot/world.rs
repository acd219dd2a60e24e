//! All that a state directory holds.

use minicbor::{Decode, Encode};

use super::agent::Agent;
use super::desk::DeskChange;
use super::mail::Post;
use super::program::{Origin, Program};
use super::terms::Terms;
use crate::term::{Sym, Term};

#[derive(Debug, PartialEq)]
pub(crate) struct Snapshot {
    pub world: World,
    /// `None` until an agent uses it.
    pub directory: Option<Directory>,
    pub programs: Vec<Program>,
    /// Oldest first, each with an index into `programs`.
    pub agents: Vec<(Agent, Origin, usize)>,
    /// The agents that were killed or have moved. Any other agent of the project file that is not stored is new.
    pub gone: Vec<Sym>,
    pub post: Post,
    /// In the order of their commits.
    pub desk: Vec<DeskChange>,
}

/// What belongs to no agent. Times are microseconds since the start of 2025.
#[derive(Clone, Debug, Default, PartialEq, Encode, Decode)]
pub(crate) struct World {
    #[n(0)]
    pub now: u64,
    /// When the first run on this state began.
    #[n(1)]
    pub began: u64,
    /// When `.stopMAS` ends the run, and with what status.
    #[n(2)]
    pub stop: Option<(u64, u8)>,
    /// When each agent in its period of grace is killed.
    #[n(3)]
    pub shutdowns: Vec<(u64, Sym)>,
    /// For the names that are never given twice: the last number put behind each. 0 is for the name alone.
    #[n(4)]
    pub names_made: Option<Vec<(Sym, u64)>>,
    /// For each protocol whose players have ever been others than those of the project file.
    #[n(5)]
    pub players: Option<Vec<Turnover>>,
    /// The most fresh keys that an agent had made when it died or moved away.
    #[n(6)]
    pub keys_made: Option<u64>,
}

/// How the players of a protocol differ from those of the project file.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
pub(crate) struct Turnover {
    #[n(0)]
    pub protocol: Sym,
    /// Each is a role, an agent and its standing.
    #[n(1)]
    pub standings: Vec<(Sym, Sym, Standing)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
pub(crate) enum Standing {
    /// The numbers give the order of joining.
    #[n(0)]
    Joined(#[n(0)] u64),
    /// It may still finish its enactments.
    #[n(1)]
    Left,
    #[n(2)]
    Dead,
}

/// Pairs of a service, which is a list of its name and perhaps its type, and an agent.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Directory {
    #[n(0)]
    pub providers: Vec<(Term, Sym)>,
    #[n(1)]
    pub subscribers: Vec<(Term, Sym)>,
}
