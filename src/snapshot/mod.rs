//! The stored format: plain types for the disk, for moving agents and for mail between nodes.
//!
//! They refer to things by name and by position in the source, and know nothing of the interpreter.
//! Each is CBOR, with the field numbers written here. A released number keeps its meaning for ever. A new field
//! must be optional or have a default; any other change needs a new [`VERSION`].
//! `docs/stored-format.md` describes every type.

mod agent;
mod body;
mod changes;
mod checksum;
mod copy;
mod delta;
mod desk;
mod edit;
mod enactment;
mod format1;
mod intention;
mod log;
mod mail;
mod program;
mod search;
mod terms;
mod validate;
mod versions;
mod world;

pub(crate) use agent::{
    Agent, Circumstance, Clause, Collection, Counters, Event, Input, Library, Message, Queue,
};
pub(crate) use body::{Path, blocks_of, steps_of};
pub(crate) use changes::{
    Changes, CollectionChange, Difference, FRAMES_PER_BLOCK, IntentionChange, PredicateChange,
    SetChanges, block_count,
};
pub(crate) use checksum::{checked, with_checksum};
pub(crate) use copy::SystemCopy;
pub(crate) use desk::{Answer, DeskChange, Letter, Receipt};
pub(crate) use edit::{Edit, Fit, without_made_label};
pub(crate) use enactment::{
    Enabled, Enactment, Instance, Key, LocalState, Observation, Parameter, Protocol, RoleBinding,
    Schema,
};
pub(crate) use intention::{
    Asker, Failed, Frame, Goal, Intention, Loop, Purpose, Scope, Status, Timer, Wait, Waiting,
};
pub(crate) use log::Writer;
pub(crate) use mail::{
    Arrival, Envelope, Fence, Inbox, Ledger, MovingAgent, Outbox, Parcel, Peer, Piece, Post,
    Unsent, Versioned,
};
pub(crate) use program::{Code, Origin, Program, Progress};
pub(crate) use search::{Choice, Search, Untried};
#[cfg(test)]
pub(crate) use terms::decode;
pub(crate) use terms::encode;
pub(crate) use versions::{
    VERSION, read_envelope, read_log, read_moving_agent, read_parcel, write_envelope,
    write_moving_agent,
};
pub(crate) use world::{Directory, Snapshot, Standing, Turnover, World};
