//! What a live system keeps for its clients: the mail of outside agents, and the answers to requests that had a key.

use minicbor::{Decode, Encode};

use super::terms::Terms;
use crate::term::{Sym, Term};

/// What one commit changes for one agent. Letters and receipts are each numbered from 0.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct DeskChange {
    #[n(0)]
    pub agent: Sym,
    /// The numbers that are kept from now on. `letters` are the last of them.
    #[n(1)]
    pub letters_kept: (u64, u64),
    #[n(2)]
    pub letters: Vec<Letter>,
    #[n(3)]
    pub receipts_kept: (u64, u64),
    #[n(4)]
    pub receipts: Vec<Receipt>,
}

/// A protocol message that an outside agent has received. It names its parameters, so it outlasts any edit.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Letter {
    #[n(0)]
    pub message: Sym,
    /// Only where several of the agent's protocols have a message of this name.
    #[n(1)]
    pub protocol: Option<Sym>,
    #[n(2)]
    pub parameters: Vec<(Sym, Term)>,
    #[n(3)]
    pub source: Sym,
}

/// It replaces an earlier one with the same key.
#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) struct Receipt {
    /// The route's last word, a space, and the `Idempotency-Key`.
    #[n(0)]
    pub key: String,
    /// The CRC-32 of the request's JSON, with sorted names and no spaces.
    #[n(1)]
    pub digest: u32,
    #[n(2)]
    pub answer: Answer,
}

#[derive(Clone, Debug, PartialEq, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
pub(crate) enum Answer {
    /// The intention of this number pursues the goal.
    #[n(0)]
    Pending(#[n(0)] u64),
    /// A list of `[Name, Value]` for the goal's variables.
    #[n(1)]
    Achieved(#[n(0)] Term),
    #[n(2)]
    Refused {
        #[n(0)]
        error: String,
        #[n(1)]
        detail: String,
    },
    /// JSON, with status 200.
    #[n(3)]
    Body(#[n(0)] String),
}

impl Answer {
    pub fn refused(error: &str, detail: impl Into<String>) -> Answer {
        Answer::Refused {
            error: error.into(),
            detail: detail.into(),
        }
    }
}
