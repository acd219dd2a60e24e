//! Runs a test under every order of deliveries and timers.
//!
//! The search is depth first, and remembers states by their fingerprints. Its reduction is sleep sets: of two
//! deliveries that cannot affect each other, only one order is run. That skips moves but never a state, so every
//! final state is reached. Two deliveries are independent if they go to different agents, change nothing but their
//! receiver and the mail, and no one invariant looks into both receivers: it could see one of them half done.

use std::collections::hash_map::Entry;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use rustc_hash::{FxHashMap, FxHashSet};

use super::command::{Command, Line};
use super::network::Move;
use super::note::Note;
use super::play::{Pause, Play};
use super::schedule::{Grain, Schedule};
use super::simulation::Simulation;
use super::suite::Test;
use super::words::counted;
use crate::agent::Agent;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::Workers;

#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub states: u64,
    /// Moves in one run.
    pub depth: usize,
    pub drops: u32,
    pub duplicates: u32,
    pub reduces: bool,
}

impl Default for Bounds {
    fn default() -> Bounds {
        Bounds {
            states: 1_000_000,
            depth: 10_000,
            drops: 1,
            duplicates: 1,
            reduces: true,
        }
    }
}

#[derive(Default)]
pub(crate) struct Exploration {
    pub states: u64,
    pub moves: u64,
    /// The fingerprints of the states in which the test can end.
    pub ends: FxHashSet<u64>,
    /// The option whose bound cut the search short.
    pub cut_by: Option<&'static str>,
    pub(super) failure: Option<(Schedule, Diagnostic)>,
}

impl Exploration {
    pub fn summary(&self) -> String {
        let states = counted(self.states, "state");
        let ends = counted(self.ends.len(), "ending");
        match (self.cut_by, &self.failure) {
            (_, Some(_)) => format!("found after {states}"),
            (Some(option), _) => format!("cut off by {option} after {states}; this proves nothing"),
            (None, None) => format!("exhaustive: {states}, {ends}"),
        }
    }
}

/// A delivery that need not be tried here, as another order covers it.
#[derive(Clone, PartialEq)]
struct Sleeper {
    identity: u64,
    receiver: Sym,
}

#[derive(Clone)]
struct Position {
    play: Play,
    /// The fingerprint of each agent.
    agents: Vec<u64>,
    drops: u32,
    duplicates: u32,
}

struct Node {
    position: Position,
    fingerprint: u64,
    /// The moves still to try, each with its index among all moves. Stored in reverse, so that `pop` gives the next one.
    untried: Vec<(usize, Move)>,
    asleep: Vec<Sleeper>,
    /// The index of the move that is being tried.
    trying: usize,
}

struct Explorer<'t> {
    lines: &'t [Line],
    bounds: Bounds,
    most_steps: u64,
    workers: Workers,
    hear: &'t mut dyn FnMut(&Note),
    /// For each state, the deliveries that have never been tried from it.
    seen: FxHashMap<u64, Vec<u64>>,
    path: Vec<Node>,
    on_path: FxHashSet<u64>,
    found: Exploration,
}

impl Position {
    fn fingerprint(&self) -> u64 {
        let all = (
            self.play.simulation().fingerprint(&self.agents),
            self.play.progress(),
            self.drops,
            self.duplicates,
        );
        BuildHasherDefault::<DefaultHasher>::default().hash_one(all)
    }

    fn sleeper(&self, chosen: Move) -> Option<Sleeper> {
        let Move::Deliver(at) = chosen else {
            return None;
        };
        let simulation = self.play.simulation();
        let parcel = simulation.network().parcel(at)?;
        Some(Sleeper {
            identity: simulation.identity(parcel),
            receiver: parcel.message.to.clone(),
        })
    }

    fn are_independent(&self, a: &Sym, b: &Sym) -> bool {
        a != b && !self.play.simulation().expectations().watches_both(a, b)
    }
}

/// `start` is the test's simulation before its first line. `progress` hears of the number of states now and then.
pub(super) fn explore(
    test: &Test,
    start: Simulation,
    mut bounds: Bounds,
    most_steps: u64,
    hear: &mut dyn FnMut(&Note),
    progress: &dyn Fn(u64),
) -> Exploration {
    // A count of steps may run out between any two moves, so that none are independent.
    bounds.reduces &= !test
        .lines
        .iter()
        .any(|line| matches!(line.command, Command::Step(_)));
    let seed = start.schedule().seed();
    let mut explorer = Explorer {
        lines: &test.lines,
        bounds,
        most_steps,
        workers: Workers::new(1),
        hear,
        seen: FxHashMap::default(),
        path: Vec::new(),
        on_path: FxHashSet::default(),
        found: Exploration::default(),
    };
    if let Err(fault) = explorer.search(Play::new(start), progress) {
        let choices = explorer
            .path
            .iter()
            .zip(0..)
            .map(|(node, position)| (position, node.trying as u64));
        explorer.found.failure = Some((Schedule::fixed(seed, Grain::Delivery, choices), fault));
    }
    explorer.found
}

impl Explorer<'_> {
    fn advance(&mut self, play: &mut Play, pauses: bool) -> Result<Pause, Diagnostic> {
        play.advance(
            self.lines,
            &mut self.workers,
            self.most_steps,
            pauses,
            self.hear,
        )
    }

    fn search(&mut self, mut play: Play, progress: &dyn Fn(u64)) -> Result<(), Diagnostic> {
        let pause = self.advance(&mut play, true)?;
        let agents = play
            .simulation()
            .world()
            .agents()
            .map(Agent::fingerprint)
            .collect();
        self.enter(
            Position {
                play,
                agents,
                drops: 0,
                duplicates: 0,
            },
            pause,
            Vec::new(),
        )?;
        while let Some(node) = self.path.last_mut() {
            let Some((index, chosen)) = node.untried.pop() else {
                self.on_path.remove(&node.fingerprint);
                self.path.pop();
                continue;
            };
            if self.found.states >= self.bounds.states {
                self.found.cut_by = Some("--max-states");
                break;
            }
            node.trying = index;
            self.try_move(chosen)?;
            if self.found.moves.is_multiple_of(1024) {
                progress(self.found.states);
            }
        }
        Ok(())
    }

    fn try_move(&mut self, chosen: Move) -> Result<(), Diagnostic> {
        let Some(mut next) = self.path.last().map(|node| node.position.clone()) else {
            return Ok(());
        };
        self.found.moves += 1;
        let delivery = next.sleeper(chosen);
        next.drops += u32::from(matches!(chosen, Move::Drop(_)));
        next.duplicates += u32::from(matches!(chosen, Move::Duplicate(_)));
        next.play.make(chosen);
        let pause = self.advance(&mut next.play, true)?;
        let (world, mut asleep) = (next.play.simulation().world(), Vec::new());
        match (
            delivery.filter(|_| !next.play.simulation().is_widely_changed()),
            self.path.last_mut(),
        ) {
            (Some(delivery), Some(node)) => {
                let receiver = world
                    .agents()
                    .zip(&mut next.agents)
                    .find(|(agent, _)| *agent.name() == delivery.receiver);
                receiver
                    .into_iter()
                    .for_each(|(agent, fingerprint)| *fingerprint = agent.fingerprint());
                if self.bounds.reduces {
                    asleep.extend(
                        node.asleep
                            .iter()
                            .filter(|other| {
                                next.are_independent(&other.receiver, &delivery.receiver)
                            })
                            .cloned(),
                    );
                    node.asleep.push(delivery);
                }
            }
            _ => next.agents = world.agents().map(Agent::fingerprint).collect(),
        }
        self.enter(next, pause, asleep)
    }

    fn enter(
        &mut self,
        position: Position,
        pause: Pause,
        mut asleep: Vec<Sleeper>,
    ) -> Result<(), Diagnostic> {
        let fingerprint = position.fingerprint();
        if pause == Pause::End {
            self.found.states += u64::from(self.found.ends.insert(fingerprint));
            return Ok(());
        }
        let is_too_deep = self.path.len() >= self.bounds.depth;
        if is_too_deep || self.on_path.contains(&fingerprint) {
            // A loop that only keeps some message waiting is no fault. It is one if the run does not end
            // even when the oldest message is always delivered first.
            self.advance(&mut position.play.clone(), false)?;
        }
        if is_too_deep {
            self.found.cut_by = Some("--max-depth");
            return Ok(());
        }
        let sleeping: Vec<u64> = asleep.iter().map(|sleeper| sleeper.identity).collect();
        // A state met before needs only the deliveries that slept then and do not now.
        let woken = match self.seen.entry(fingerprint) {
            Entry::Occupied(mut entry) => {
                let (still, woken) = entry
                    .get()
                    .iter()
                    .partition(|identity| sleeping.contains(identity));
                asleep.retain(|sleeper| entry.get().contains(&sleeper.identity));
                entry.insert(still);
                Some::<Vec<u64>>(woken)
            }
            Entry::Vacant(entry) => {
                entry.insert(sleeping.clone());
                self.found.states += 1;
                None
            }
        };
        let is_wanted = |(_, chosen): &(usize, Move)| match (position.sleeper(*chosen), &woken) {
            (Some(delivery), Some(woken)) => woken.contains(&delivery.identity),
            (Some(delivery), None) => !sleeping.contains(&delivery.identity),
            (None, Some(_)) => false,
            (None, None) => match chosen {
                Move::Drop(_) => position.drops < self.bounds.drops,
                Move::Duplicate(_) => position.duplicates < self.bounds.duplicates,
                _ => true,
            },
        };
        let untried: Vec<_> = position
            .play
            .simulation()
            .moves()
            .into_iter()
            .enumerate()
            .rev()
            .filter(is_wanted)
            .collect();
        if !untried.is_empty() {
            self.on_path.insert(fingerprint);
            self.path.push(Node {
                position,
                fingerprint,
                untried,
                asleep,
                trying: 0,
            });
        }
        Ok(())
    }
}
