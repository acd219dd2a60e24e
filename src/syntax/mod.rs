//! Parsers for AgentSpeak, BSPL and `.mas2j`, and the one diagnostic type.

pub(crate) mod asl;
pub(crate) mod bspl;
mod decode;
mod diagnostic;
pub(crate) mod mas2j;

pub(crate) use decode::decode;
pub(crate) use diagnostic::{Diagnostic, Severity, has_errors, nearest};
