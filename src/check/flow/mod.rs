//! Works out what each agent can come to believe, be told, be asked and be set to do, and with which values.
//!
//! Each clause is followed with sets of values in place of values (`walk`). What it supplies goes into tables
//! (`tables`), and the clauses that read a table are followed again until no table grows. The sets only err
//! on the large side, so what they rule out cannot happen. What the code does not show is allowed for by
//! `survey` and `outside`.

mod outside;
mod sight;
mod survey;
mod system;
mod tables;
mod values;
mod walk;

pub(super) use outside::Outside;
pub(super) use sight::{Sight, Usage};
pub(super) use system::System;
#[cfg(feature = "lsp")]
pub(crate) use system::is_reserved;
pub(super) use tables::{Channel, Found, Key, Supply};
pub(super) use values::Values;
pub(super) use walk::follow;
