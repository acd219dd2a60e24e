//! One node of a project, and the protocol by which nodes keep each other informed.

mod moving;
mod namesakes;
mod receiving;
mod routing;

pub(crate) use routing::{Node, keep_own_agents};
