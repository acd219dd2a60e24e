//! One node of a project, and the protocol by which nodes keep each other informed.

mod joining;
mod moving;
mod namesakes;
mod receiving;
mod routing;
mod telling;

pub(crate) use routing::{Node, keep_own_agents};
