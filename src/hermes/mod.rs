//! Hermes interaction designs: reading them from a program, checking them and drawing them.
//! `std/hermes.asl` enacts them.

mod check;
mod design;
mod draw;

pub(crate) use check::check;
pub(crate) use design::Design;
pub(crate) use draw::{action_maps, goals};
