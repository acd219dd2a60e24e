//! Runs a project that has just been written, to see what its test may expect.

use std::collections::BTreeSet;
use std::path::Path;

use crate::agent::{Agent, Micros};
use crate::project::Project;
use crate::sources::disk;
use crate::term::{Sym, Term, names};
use crate::world::step::{self, Budget, Driver, Status};
use crate::world::{Clock, Environment, Output, Workers, World};

/// An enactment of the skeleton that takes more rounds than this goes on for ever.
const MOST_ROUNDS: usize = 2000;
const CYCLES_A_ROUND: u32 = 64;

/// Waits for nothing, and shows nothing.
struct Silent;

impl Driver for Silent {
    fn wait(&mut self, _: &mut World, _: Option<&mut Environment>, _: Option<Micros>) -> bool {
        false
    }

    fn begin_round(&mut self, _: &mut World, _: bool) -> Option<Budget> {
        Some(Budget {
            cycles: CYCLES_A_ROUND,
            takes_time: true,
        })
    }

    fn take(&mut self, _: &mut World, _: Output) {}
}

/// The names of the messages that the project sends in one run.
pub(super) fn sent_messages(folder: &Path) -> BTreeSet<String> {
    let (mut diagnostics, mut workers) = (Vec::new(), Workers::new(1));
    let project = Project::open(&disk(), &folder.join("mas.toml"), &mut diagnostics);
    let mut world = project.world(0, Clock::Virtual(0), &mut diagnostics);
    for _ in 0..MOST_ROUNDS {
        if step::step(&mut world, &mut workers, None, &mut Silent) != Status::Running {
            break;
        }
    }
    let name = |fact: Term| {
        fact.args_of(&names::SENT, 1)?
            .first()?
            .name()
            .map(Sym::to_string)
    };
    world
        .agents()
        .flat_map(Agent::protocol_facts)
        .filter_map(name)
        .collect()
}
