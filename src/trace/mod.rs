//! The trace of a run: JSON lines that say what each agent believed, intended, sent and received.

mod file;
mod read;
mod recap;
mod tracer;
mod write;

use serde::{Deserialize, Serialize};

pub(crate) use self::read::read;
pub(crate) use self::tracer::Tracer;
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
    #[serde(flatten)]
    beginning: Beginning,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Beginning {
    /// The milliseconds since 1970 at the time 0. A trace that has this ends with [`Event::Finish`], unless it was cut short.
    pub epoch: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub node: Option<String>,
}

/// Any other line. Terms are written as in a program.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    pub time: Micros,
    pub agent: String,
    #[serde(flatten)]
    pub event: Event,
    /// The file and line of the step that did it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// The intention of that step, and the depth of its plan.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub by: Option<(u64, usize)>,
}

impl Record {
    pub fn new(time: Micros, agent: &str, event: Event) -> Record {
        Record {
            time,
            agent: agent.into(),
            event,
            at: None,
            by: None,
        }
    }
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
        /// That of its event, unless it is the agent itself.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        source: Option<String>,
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
    /// A `!!` step, with the name of its goal.
    Spawn {
        goal: String,
    },
    /// The agent asks to go to this node. If it may, its end follows.
    Move {
        to: String,
    },
    /// The text of a file that later lines refer to.
    Source {
        file: String,
        text: String,
    },
    /// The schedule of a test has departed from the usual course, perhaps with a message: its sender, receiver and id.
    Choice {
        text: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        message: Option<(String, String, u64)>,
    },
    TestFailure(TestFailure),
    Finish,
    /// The first line, for those who read. It is not written like this.
    #[serde(skip)]
    Begin(Beginning),
    /// The last line was cut off.
    #[serde(skip)]
    Cut,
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

#[derive(Serialize, Deserialize)]
pub(crate) struct TestFailure {
    pub test: String,
    pub problem: String,
    /// The file and line, and the text there, of the expectation or the step that failed.
    pub place: Option<String>,
    pub expectation: Option<String>,
    /// What was found instead.
    pub found: Vec<String>,
    /// For `--replay`.
    pub schedule: Option<String>,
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
