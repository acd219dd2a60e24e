//! Tells the versions of the format apart. The states and agents that it gives have been validated.

use super::checksum::{checked, with_checksum};
use super::enactment::Protocol;
use super::mail::{Envelope, MovingAgent, Parcel, Versioned};
use super::terms::{Terms, decode, encode};
use super::world::Snapshot;
use super::{format1, log, validate};

/// The version that is written. Every earlier one is still read.
pub(crate) const VERSION: u32 = 2;

fn unknown(version: u32) -> String {
    format!(
        "it has format {version}, and this ragent reads 1 to {VERSION}; do all nodes run the same ragent?"
    )
}

/// Format 1 needs the project's `protocols` for the mail that a node holds for an agent on its way there.
pub(crate) fn read_log(
    version: u32,
    bytes: &[u8],
    protocols: &[Protocol],
) -> Result<Snapshot, String> {
    let mut snapshot = match version {
        1 => format1::read_log(bytes, protocols)?,
        VERSION => log::read(bytes)?,
        other => return Err(unknown(other)),
    };
    for (agent, ..) in &mut snapshot.agents {
        agent.queue_ready_intentions();
    }
    validate::snapshot(&snapshot).map(|()| snapshot)
}

pub(crate) fn write_moving_agent(moving: &MovingAgent) -> Versioned {
    Versioned {
        version: VERSION,
        bytes: with_checksum(&encode(moving)),
    }
}

pub(crate) fn read_moving_agent(packed: &Versioned) -> Result<MovingAgent, String> {
    let bytes = checked(&packed.bytes).ok_or("it was damaged on its way")?;
    let mut moving: MovingAgent = match packed.version {
        1 => format1::read_moving_agent(bytes)?,
        VERSION => decode(bytes)?,
        other => return Err(unknown(other)),
    };
    moving.agent.queue_ready_intentions();
    validate::moving_agent(&moving).map(|()| moving)
}

/// The version is the first byte.
pub(crate) fn write_envelope(envelope: &Envelope) -> Vec<u8> {
    [vec![VERSION as u8], encode(envelope)].concat()
}

/// Also gives the version.
pub(crate) fn read_envelope(message: &[u8]) -> Result<(u32, Envelope), String> {
    let (&version, bytes) = message.split_first().ok_or("it is empty")?;
    let envelope = match version.into() {
        1 => format1::read_envelope(bytes)?,
        VERSION => decode(bytes)?,
        other => return Err(unknown(other)),
    };
    Ok((version.into(), envelope))
}

/// Takes one parcel off the front of a bundle, or all of the bundle if the parcel's end cannot be found.
/// Format 1 needs the `protocols` as the sender declares them; of two with one name, the first counts.
pub(crate) fn read_parcel<'p>(
    version: u32,
    bundle: &mut &[u8],
    protocols: impl Iterator<Item = &'p Protocol>,
) -> Result<Parcel, String> {
    let mut rest = std::mem::take(bundle);
    let parcel = match version {
        1 => format1::read_parcel(&mut rest, protocols)?,
        VERSION => Ok(Terms::default().read_document(&mut rest)?),
        other => return Err(unknown(other)),
    };
    *bundle = rest;
    parcel
}
