//! The BSPL model, composition, the adapter and the verifier. Nothing here knows about agents.

pub(crate) mod adapter;
mod compose;
mod draft;
pub(crate) mod library;
mod model;
#[cfg(test)]
mod random;
#[cfg(test)]
mod tests;
mod uses;
pub(crate) mod verify;

pub(crate) use compose::load;
pub(crate) use model::{
    Name, Parameter, ParameterId, Protocol, Role, RoleId, Schema, SchemaId, Slot, Use,
};
