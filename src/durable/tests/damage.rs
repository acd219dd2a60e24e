//! A state that is well formed is refused with a reason, or runs. It never panics and never hangs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use super::cbor::Value;
use super::harness::{Transcript, fixture_folder, fixture_world, read, restore, round, whole_log};
use crate::durable::folder::Folder;
use crate::snapshot::{self, Code, Intention, Snapshot, Status};
use crate::term::Term;
use crate::world::{Origins, World};

const NUMBERS: [Value; 6] = [
    Value::Whole(0),
    Value::Whole(-1),
    Value::Whole(70_000),
    Value::Whole(u32::MAX as i64),
    Value::Large(i64::MAX as u64),
    Value::Large(u64::MAX),
];

/// The project of a fixture, and what release 0.1 stored of it, as one commit of the current format.
fn stored_fixture(name: &str) -> (World, Vec<u8>) {
    let fresh = fixture_world(name);
    let (_, log) = Folder::open(&fixture_folder(name), false).unwrap();
    let log = log.unwrap();
    let snapshot = snapshot::read_log(log.version, &log.bytes, &[]).unwrap();
    let world = restore(snapshot, &fresh).unwrap();
    let log = whole_log(&world, &Origins::of(&fresh));
    (fresh, log)
}

/// The same project in its first moments, when its queues are full.
fn started_fixture(name: &str, rounds: usize) -> (World, Vec<u8>) {
    let fresh = fixture_world(name);
    let mut world = fresh.clone();
    for _ in 0..rounds {
        round(&mut world, 3, &mut Transcript::new());
    }
    let log = whole_log(&world, &Origins::of(&fresh));
    (fresh, log)
}

struct Mutator {
    random: ChaCha8Rng,
    original: Value,
    paths: Vec<Vec<usize>>,
}

impl Mutator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.next_u64() as usize % bound
    }

    /// A walk from the root favours the few counters and queues; an even draw favours the many terms.
    fn path(&mut self) -> Vec<usize> {
        let at = self.below(self.paths.len());
        let mut path = self.paths[at].clone();
        if self.below(2) == 0 {
            path.truncate(self.below(path.len() + 1));
            loop {
                match self.original.get(&path) {
                    Value::Embedded(_) => path.push(0),
                    Value::Array(items) if !items.is_empty() => {
                        let count = items.len();
                        if self.below(6) == 0 {
                            break;
                        }
                        path.push(self.below(count));
                    }
                    _ => break,
                }
            }
        }
        path
    }

    /// A value from elsewhere. One at the same depth and index is most likely of the same type.
    fn donor(&mut self, path: &[usize]) -> Value {
        let tail = |path: &[usize]| (path.len(), path.last().copied());
        let alike: Vec<usize> = (0..self.paths.len())
            .filter(|&at| tail(&self.paths[at]) == tail(path))
            .collect();
        let at = self.below(alike.len());
        self.original.get(&self.paths[alike[at]]).clone()
    }

    /// The changed commit, and what was done to it.
    fn mutant(&mut self) -> (Value, String) {
        let (path, kind) = (self.path(), self.below(6));
        let mut value = self.original.get(&path).clone();
        match (&mut value, kind) {
            (Value::Bool(truth), _) => *truth = !*truth,
            (Value::Whole(number), 0 | 1) => *number += 1,
            (Value::Whole(number), 2) => *number -= 1,
            (Value::Whole(_) | Value::Large(_) | Value::Float(_) | Value::Null, 3) => {
                value = NUMBERS[self.below(NUMBERS.len())].clone()
            }
            (Value::Float(number), _) => *number = [f64::NAN, f64::INFINITY, -1.0][self.below(3)],
            (Value::Array(items), 0..4) if !items.is_empty() => {
                let (at, other) = (self.below(items.len()), self.below(items.len()));
                match kind {
                    0 => drop(items.remove(at)),
                    1 => items.insert(other, items[at].clone()),
                    2 => items.swap(at, other),
                    _ => items.truncate(at),
                }
            }
            _ => value = self.donor(&path),
        }
        let description = format!(
            "{path:?}: {:.200} became {:.200}",
            format!("{:?}", self.original.get(&path)),
            format!("{value:?}")
        );
        let mut mutant = self.original.clone();
        *mutant.get_mut(&path) = value;
        (mutant, description)
    }
}

/// What it takes in must also be stored and read again.
fn restore_and_run(log: &[u8], fresh: &World) -> Result<(), String> {
    let mut world = restore(read(log)?, fresh)?;
    let mut transcript = Transcript::new();
    (0..60).all(|_| round(&mut world, 200, &mut transcript));
    crate::describe::stranded(world.agents());
    crate::describe::unattended(world.agents());
    read(&whole_log(&world, &Origins::of(fresh))).expect("the run has come to an impossible state");
    Ok(())
}

/// `announce` hears of each mutant before it is tried. `RAGENT_MUTANTS` asks for a longer search.
fn try_mutants((fresh, log): (World, Vec<u8>), announce: impl Fn(String)) {
    let count = std::env::var("RAGENT_MUTANTS").map_or(150, |count| count.parse().unwrap());
    let original = Value::parse(&log).unwrap();
    assert!(original.to_bytes() == log);
    let mut mutator = Mutator {
        random: ChaCha8Rng::seed_from_u64(count),
        paths: original.paths(),
        original,
    };
    let (mut ran, mut panics) = (0, Vec::new());
    for _ in 0..count {
        let (mutant, description) = mutator.mutant();
        announce(description.clone());
        match catch_unwind(AssertUnwindSafe(|| {
            restore_and_run(&mutant.to_bytes(), &fresh)
        })) {
            Ok(outcome) => ran += u64::from(outcome.is_ok()),
            Err(_) => panics.push(description),
        }
    }
    assert!(panics.is_empty(), "{}", panics.join("\n"));
    assert!(ran > count / 10 && ran < count, "{ran} of {count} ran");
}

fn assert_mutants_are_refused_or_run(state: fn() -> (World, Vec<u8>)) {
    let (sender, receiver) = channel();
    let search =
        std::thread::spawn(move || try_mutants(state(), |mutant| drop(sender.send(mutant))));
    let mut current = String::new();
    loop {
        match receiver.recv_timeout(Duration::from_secs(60)) {
            Ok(next) => current = next,
            Err(RecvTimeoutError::Timeout) => panic!("this hangs: {current}"),
            Err(RecvTimeoutError::Disconnected) => return search.join().unwrap(),
        }
    }
}

#[test]
fn mutants_of_beliefs() {
    assert_mutants_are_refused_or_run(|| stored_fixture("beliefs"));
}

#[test]
fn mutants_of_waits() {
    assert_mutants_are_refused_or_run(|| stored_fixture("waits"));
}

#[test]
fn mutants_of_enactments() {
    assert_mutants_are_refused_or_run(|| stored_fixture("enactments"));
}

#[test]
fn mutants_of_busy_agents() {
    assert_mutants_are_refused_or_run(|| started_fixture("waits", 14));
    assert_mutants_are_refused_or_run(|| started_fixture("enactments", 3));
}

fn first_with(snapshot: &mut Snapshot, is_it: impl Fn(&Intention) -> bool) -> &mut Intention {
    let (agent, ..) = &mut snapshot.agents[0];
    agent.intentions.iter_mut().find(|it| is_it(it)).unwrap()
}

#[test]
fn a_refusal_says_what_is_impossible() {
    type Damage = fn(&mut Snapshot);
    let damages: [(Damage, &str); 6] = [
        (
            |it| it.agents[0].0.circumstance.ready.push(999),
            "a queue holds intention 999, which does not exist",
        ),
        (
            |it| first_with(it, |_| true).status = Status::InEvent,
            "it is not in exactly the queue that its status calls for",
        ),
        (
            |it| first_with(it, |_| true).frames[0].plan = Code::Written(999),
            "frame 0: its plan is missing",
        ),
        (
            |it| first_with(it, |_| true).frames[0].next_step = vec![99],
            "frame 0: its plan has no such step",
        ),
        (
            |it| {
                let branch = first_with(it, |it| it.parent.is_some());
                branch.parent = Some(branch.number);
            },
            "it waits for branches that are not its own",
        ),
        (
            |it| {
                let has_variable = |it: &Intention| !it.frames[0].variables.is_empty();
                first_with(it, has_variable).frames[0].variables[0] = Some(Term::var(0));
            },
            "variables are bound to each other in a circle",
        ),
    ];
    let (_, log) = stored_fixture("waits");
    for (damage, expected) in damages {
        let mut snapshot = read(&log).unwrap();
        damage(&mut snapshot);
        let ((agent, origin, program), programs) = (snapshot.agents.remove(0), snapshot.programs);
        let packed = snapshot::write_moving_agent(&snapshot::MovingAgent {
            agent,
            origin,
            program: programs[program].clone(),
            subscriptions: Vec::new(),
            shutdown: None,
        });
        let why = snapshot::read_moving_agent(&packed).unwrap_err();
        assert!(why.contains(expected), "{why}");
    }
}

/// The paths follow docs/stored-format.md.
#[test]
fn fields_that_a_later_release_adds_are_passed_over() {
    const IN_DELTA: [usize; 4] = [0, 1, 0, 0];
    let (commit, change) = (vec![1], vec![1, 3, 0]);
    let intention = [&change[..], &[2, 0, 1], &IN_DELTA].concat();
    let records = [
        [&intention[..], &[1, 0]].concat(),
        [&intention[..], &[2, 1, 0]].concat(),
        intention,
        [&change[..], &[1], &IN_DELTA].concat(),
        [&change[..], &[4]].concat(),
        change,
        [&commit[..], &[0, 0]].concat(),
        [&commit[..], &[4], &IN_DELTA].concat(),
        [&commit[..], &[5], &IN_DELTA].concat(),
        commit,
    ];
    let (_, log) = stored_fixture("waits");
    let mut later = Value::parse(&log).unwrap();
    for path in records {
        let fields = later.get_mut(&path).items();
        fields.resize(20, Value::Null);
        fields.push(Value::Array(vec![
            Value::Text("new".into()),
            Value::Float(0.5),
        ]));
    }
    assert!(later.to_bytes().len() > log.len() + 150);
    assert!(read(&later.to_bytes()) == read(&log));
}
