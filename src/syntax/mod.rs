//! Parsers for AgentSpeak, BSPL, commitments, `.mas2j` and `.jcm`, and the one diagnostic type.

pub(crate) mod asl;
pub(crate) mod bspl;
pub(crate) mod cupid;
mod decode;
mod diagnostic;
mod duration;
pub(crate) mod jcm;
pub(crate) mod mas2j;
mod words;

pub(crate) use decode::decode;
pub(crate) use diagnostic::{Diagnostic, Severity, has_errors, nearest};
pub(crate) use duration::parse_time;
pub(crate) use words::unquoted;
