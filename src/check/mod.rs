//! Finds errors and likely mistakes without running anything.
//!
//! A warning must never fall on a correct program, so each lint keeps quiet wherever something
//! that is known only at run time could make the code right.

mod arity;
mod casting;
mod code;
mod commitments;
mod completion;
mod goals;
mod heads;
mod hidden;
mod lint;
mod messages;
mod project;
mod sending;
mod targets;
mod variables;

pub(crate) use lint::{Finding, Lint};
pub(crate) use targets::{check, check_syntax};
