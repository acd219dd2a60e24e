//! The trace of a run: JSON lines that say what each agent believed, intended, sent and received.

mod read;
mod recap;
mod write;

use serde::{Deserialize, Serialize};

pub(crate) use self::read::read;
pub(crate) use self::write::Tracer;
#[cfg(feature = "python")]
pub(crate) use self::write::{exchange_of, start_of};
use crate::agent::Micros;

const FORMAT: &str = "ragent-trace";
/// Rises only when a line changes its meaning. New events and fields leave it as it is.
const VERSION: u64 = 1;

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
    #[serde(default)]
    seed: u64,
}

/// Any other line. Terms are written as in a program.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub time: Micros,
    pub agent: String,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub(crate) enum Event {
    /// Each role is written `Protocol.Role`.
    Start {
        roles: Vec<String>,
    },
    End,
    /// The annotations are those that came or went. A belief lasts while it has a source.
    Believe {
        belief: String,
        annotations: Vec<String>,
        /// Only of the stage of a commitment: the enactment, as a message names it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        commitment_in: Option<String>,
    },
    Forget {
        belief: String,
        annotations: Vec<String>,
    },
    Enable {
        message: String,
    },
    Disable {
        message: String,
    },
    /// A plan starts, with `depth` plans below it in its intention.
    Push {
        intention: u64,
        depth: usize,
        trigger: String,
        plan: Option<String>,
    },
    /// Only `depth` plans are left.
    Pop {
        intention: u64,
        depth: usize,
    },
    Send {
        to: String,
        #[serde(flatten)]
        letter: Letter,
    },
    Receive {
        from: String,
        #[serde(flatten)]
        letter: Letter,
    },
    Print {
        text: String,
    },
    Record {
        result: String,
    },
    Act {
        action: String,
    },
    /// What a client of a live system has had the agent do, as a line of a scenario.
    Input {
        line: String,
    },
    Warn {
        text: String,
    },
    Fail {
        text: String,
    },
    /// What the environment looks like from now on.
    Draw(Picture),
    /// From a later release.
    #[serde(other)]
    Unknown,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Letter {
    /// With sender and receiver, this pairs a reception with its sending.
    pub id: u64,
    pub content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub performative: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<u64>,
    /// Of a protocol message: the protocol with the values of its keys.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enactment: Option<String>,
}

/// A grid. Later layers lie on top.
#[derive(Serialize, Deserialize)]
pub(crate) struct Picture {
    pub width: u32,
    pub height: u32,
    pub layers: Vec<Layer>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Layer {
    pub name: String,
    /// Column and row, from the top left.
    pub cells: Vec<(u32, u32)>,
    /// What is in each of those cells, if the things have names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub labels: Vec<String>,
}
