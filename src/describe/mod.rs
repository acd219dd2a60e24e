//! What is in an agent, as text for people. It only reads.

mod actions;
mod commitments;
mod enactments;
mod holdings;
mod intentions;
mod plans;
mod unfinished;

pub(crate) use actions::reference_page;
#[cfg(feature = "http")]
pub(crate) use commitments::commitment_instances;
pub(crate) use commitments::{commitments, why_commitment};
pub(crate) use enactments::{
    enactments, message_pattern, protocol_texts, role_names, sendable, why_not_enabled,
};
pub(crate) use holdings::Inventory;
pub(crate) use intentions::{activity, pending, stacks};
pub(crate) use plans::contexts_for;
pub(crate) use unfinished::{stranded, unattended};
