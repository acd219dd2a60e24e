//! Finds errors and likely mistakes without running anything.
//!
//! A warning must never fall on a correct program, so each lint keeps quiet wherever something
//! that is known only at run time could make the code right.

mod arity;
mod beliefs;
mod casting;
mod code;
mod commitments;
mod comparisons;
mod completion;
mod contents;
mod designs;
mod evidence;
mod flow;
mod goals;
mod heads;
mod hidden;
mod lint;
mod mail;
mod messages;
mod naming;
mod patterns;
mod project;
mod reader;
mod sending;
mod soundness;
mod spelling;
mod steps;
mod targets;
mod triggers;
mod variables;
mod whole;

pub(crate) use designs::{Design, designs};
pub(crate) use lint::{Finding, Lint};
pub(crate) use targets::{check, check_syntax};
#[cfg(feature = "lsp")]
pub(crate) use {contents::Contents, flow::is_reserved, targets::check_whole, targets::project_of};
