//! An agent as its solver sees it.

mod knowledge;
mod perform;
mod user_code;

pub(super) use knowledge::{QueryHost, drafting};
