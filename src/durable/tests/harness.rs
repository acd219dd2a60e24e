//! Runs worlds round by round, and stores and restores them in memory.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::durable::recorder::Recorder;
use crate::project::Project;
use crate::snapshot::{self, Post, Snapshot, VERSION};
use crate::sources::{disk, in_memory};
use crate::term::{Sym, Term};
use crate::world::{Clock, Origins, Output, Workers, World};

/// What each agent has printed, and how its goals have failed.
pub(super) type Transcript = BTreeMap<Sym, Vec<String>>;

pub(super) fn fixture_folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/cases/deployment/format1")
        .join(name)
}

pub(super) fn fixture_world(name: &str) -> World {
    world_of(Project::open(
        &disk(),
        &fixture_folder(name),
        &mut Vec::new(),
    ))
}

/// One agent, `a`.
pub(super) fn program_world(text: &str) -> World {
    world_of(Project::open(
        &in_memory(&[("a.asl", text)]),
        Path::new("a.asl"),
        &mut Vec::new(),
    ))
}

/// The limits are low, so that a runaway ends quickly.
fn world_of(mut project: Project) -> World {
    for name in ["term_depth", "term_size", "goal_depth", "query_steps"] {
        *project.sources.limits.named(name).unwrap() = 5000;
    }
    let mut diagnostics = Vec::new();
    let world = project.world(0, Clock::Virtual(0), &mut diagnostics);
    assert!(!crate::syntax::has_errors(&diagnostics), "{diagnostics:?}");
    world
}

/// Runs one round, which takes no time. False if nothing more can happen.
pub(super) fn round(world: &mut World, cycles: u32, transcript: &mut Transcript) -> bool {
    world.set_stop(None);
    if !world.is_busy() {
        let Some(due) = world.next_timer() else {
            return false;
        };
        world.clock_mut().advance_to(due);
    }
    let clock = *world.clock();
    world.round(&mut Workers::new(1), cycles);
    *world.clock_mut() = clock;
    for output in world.take_outputs() {
        match output {
            Output::Print(agent, line) => transcript
                .entry(agent)
                .or_default()
                .push(without_variable_numbers(&line)),
            Output::Failure(agent, failure) => transcript
                .entry(agent)
                .or_default()
                .push(failure.report.message.to_string()),
            Output::Act { agent, ticket, .. } => world.answer(&agent, ticket, Ok(Term::Nil)),
            _ => {}
        }
    }
    true
}

/// An unnamed variable prints as its slot, and restoring may renumber the slots.
fn without_variable_numbers(line: &str) -> String {
    let pieces = line
        .split('_')
        .map(|piece| piece.trim_start_matches(char::is_numeric));
    pieces.collect::<Vec<_>>().join("_")
}

/// A log of one commit.
pub(super) fn whole_log(world: &World, origins: &Origins) -> Vec<u8> {
    Recorder::default().commit(&mut world.clone(), origins, &Post::default())
}

pub(super) fn read(log: &[u8]) -> Result<Snapshot, String> {
    snapshot::read_log(VERSION, log, &[])
}

pub(super) fn restore(snapshot: Snapshot, fresh: &World) -> Result<World, String> {
    let mut world = fresh.clone();
    Origins::of(fresh).restore(snapshot, &mut world)?;
    Ok(world)
}
