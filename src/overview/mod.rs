//! Pictures of a whole design, as Agent UML and Prometheus have them: the system, one agent's plans, and the nodes.

mod agent;
mod nodes;
mod system;

pub(crate) use agent::plans;
pub(crate) use nodes::{Journeys, placement};
pub(crate) use system::system;
