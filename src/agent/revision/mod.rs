//! Changes an agent's beliefs, rules and plans, and raises the events that follow.

mod code;
mod commitments;
mod deeds;
mod enactments;
mod facts;
mod include;
mod perception;
mod reviser;

pub(super) use facts::Changed;
pub(super) use reviser::Reviser;
