//! One command language for the REPL and for tests, and the searches that run a test under many schedules.
//!
//! A simulation is a value: a world, its mail in transit and the choices made so far. A session steps it,
//! remembers it and goes back to it; the explorer copies it at every choice.

#[cfg(feature = "http")]
mod attached;
mod breakpoints;
mod command;
mod coverage;
mod discover;
mod doubts;
mod entries;
mod expectations;
mod explain;
mod explore;
mod history;
mod inspect;
mod instruct;
mod network;
mod note;
mod origin;
mod parse;
mod patterns;
mod perform;
mod play;
mod question;
mod recollection;
mod schedule;
mod session;
mod simulation;
mod stand_in;
mod subject;
mod suite;
#[cfg(test)]
mod tests;
mod timed;
mod transcript;
mod trial;
mod until;
mod vigil;
mod why;
mod words;

#[cfg(feature = "http")]
pub(crate) use attached::{Chronicle, Errand, change_in, look_at};
pub(crate) use command::{COMMANDS, Command};
pub(crate) use coverage::Coverage;
pub(crate) use discover::discover;
pub(crate) use entries::{is_unfinished, starts_entry};
pub(crate) use explore::{Bounds, Progress};
pub(crate) use inspect::{AGENTS_KNOWN, vocabulary};
pub(crate) use note::Note;
pub(crate) use origin::Origin;
pub(crate) use parse::parse_line;
pub(crate) use schedule::Schedule;
pub(crate) use session::{Screen, Session};
pub(crate) use simulation::MOST_STEPS;
pub(crate) use suite::{Suite, Test, select};
pub(crate) use trial::{Counterexample, Mode, Outcome, Trial, Verdict};
pub(crate) use words::counted;
#[cfg(feature = "lsp")]
pub(crate) use {entries::address_length, entries::entries, suite::nearest_project};
#[cfg(feature = "python")]
pub(crate) use {instruct::run_code, patterns::variables, question::agent_called};
