//! An agent as its solver sees it.

mod knowledge;
mod perform;

pub(super) use knowledge::{QueryHost, drafting};
