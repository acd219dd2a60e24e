//! A log: a series of commits, each a document, of which the first starts from nothing.
//!
//! An intention, a circumstance, the world and the post are each written only if their bytes have changed, and then
//! as a [`Delta`]. So a long queue or a deep stack that changes at one end costs little.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use minicbor::{Decode, Encode};

use super::changes::{Changes, SetChanges, Sets};
use super::delta::Delta;
use super::mail::Post;
use super::program::{Origin, Program};
use super::terms::Terms;
use super::world::{Snapshot, World};
use crate::term::Sym;

#[derive(Default, Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
struct Commit {
    /// Numbered on from those of earlier commits.
    #[n(0)]
    programs: Vec<Program>,
    #[n(1)]
    gone: Vec<Sym>,
    /// Agents that start from nothing here, each with the number of its program.
    #[n(2)]
    new: Vec<(Sym, Origin, usize)>,
    #[n(3)]
    agents: Vec<AgentChange>,
    #[n(4)]
    world: Option<Delta>,
    #[n(5)]
    post: Option<Delta>,
}

#[derive(Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
struct AgentChange {
    #[n(0)]
    name: Sym,
    #[n(1)]
    circumstance: Option<Delta>,
    #[n(2)]
    intentions: Vec<(u64, Delta)>,
    #[n(3)]
    ended: Vec<u64>,
    #[n(4)]
    sets: SetChanges,
}

/// The latest bytes of the parts of an agent that are written as deltas.
#[derive(Default)]
struct AgentBytes {
    circumstance: Vec<u8>,
    intentions: BTreeMap<u64, Vec<u8>>,
}

/// Makes the commits of one log.
#[derive(Default)]
pub(crate) struct Writer {
    terms: Terms,
    program_count: usize,
    agents: HashMap<Sym, AgentBytes>,
    world: Vec<u8>,
    post: Vec<u8>,
    next: Commit,
}

fn update(old: &mut Vec<u8>, new: Vec<u8>) -> Option<Delta> {
    (*old != new).then(|| {
        let delta = Delta::between(old, &new);
        *old = new;
        delta
    })
}

impl Writer {
    /// Gives the program's number.
    pub fn add_program(&mut self, program: Program) -> usize {
        self.next.programs.push(program);
        self.program_count += 1;
        self.program_count - 1
    }

    /// Within a commit, removals come before additions.
    pub fn remove_agent(&mut self, name: Sym) {
        self.agents.remove(&name);
        self.next.gone.push(name);
    }

    pub fn add_agent(&mut self, name: Sym, origin: Origin, program: usize) {
        self.next.new.push((name, origin, program));
    }

    pub fn change_agent(&mut self, name: Sym, changes: Changes) {
        let written = self.agents.entry(name.clone()).or_default();
        let circumstance = update(
            &mut written.circumstance,
            self.terms.write_value(&changes.circumstance),
        );
        let mut intentions = Vec::new();
        for intention in &changes.intentions {
            let old = written.intentions.entry(intention.number).or_default();
            let delta = update(old, self.terms.write_value(intention));
            intentions.extend(delta.map(|delta| (intention.number, delta)));
        }
        let (mut ended, sets) = (changes.ended, changes.sets);
        ended.retain(|number| written.intentions.remove(number).is_some());
        let is_same = circumstance.is_none() && intentions.is_empty() && ended.is_empty();
        if !is_same || sets != SetChanges::default() {
            self.next.agents.push(AgentChange {
                name,
                circumstance,
                intentions,
                ended,
                sets,
            });
        }
    }

    /// The bytes to append to the log.
    pub fn commit(&mut self, world: &World, post: &Post) -> Vec<u8> {
        let mut commit = std::mem::take(&mut self.next);
        commit.world = update(&mut self.world, self.terms.write_value(world));
        commit.post = update(&mut self.post, self.terms.write_value(post));
        self.terms.write_document(&commit)
    }
}

/// The sum of the commits so far.
#[derive(Default)]
struct Sum {
    programs: Vec<Program>,
    gone: BTreeSet<Sym>,
    agents: HashMap<Sym, AgentSum>,
    births: usize,
    world: Vec<u8>,
    post: Vec<u8>,
}

struct AgentSum {
    birth: usize,
    origin: Origin,
    program: usize,
    bytes: AgentBytes,
    sets: Sets,
}

fn apply(delta: Option<Delta>, bytes: &mut Vec<u8>) -> Option<()> {
    if let Some(delta) = delta {
        *bytes = delta.applied_to(bytes)?;
    }
    Some(())
}

impl Sum {
    /// `None` if the commit does not follow from those before it.
    fn add(&mut self, commit: Commit) -> Option<()> {
        self.programs.extend(commit.programs);
        for name in commit.gone {
            self.agents.remove(&name);
            self.gone.insert(name);
        }
        for (name, origin, program) in commit.new {
            self.births += 1;
            self.gone.remove(&name);
            let (bytes, sets) = Default::default();
            self.agents.insert(
                name,
                AgentSum {
                    birth: self.births,
                    origin,
                    program,
                    bytes,
                    sets,
                },
            );
        }
        for change in commit.agents {
            let AgentSum { bytes, sets, .. } = self.agents.get_mut(&change.name)?;
            apply(change.circumstance, &mut bytes.circumstance)?;
            for (number, delta) in change.intentions {
                apply(Some(delta), bytes.intentions.entry(number).or_default())?;
            }
            for number in change.ended {
                bytes.intentions.remove(&number)?;
            }
            sets.apply(change.sets);
        }
        apply(commit.world, &mut self.world)?;
        apply(commit.post, &mut self.post)
    }
}

pub(super) fn read(mut log: &[u8]) -> Result<Snapshot, String> {
    let (mut terms, mut sum) = (Terms::default(), Sum::default());
    while !log.is_empty() {
        sum.add(terms.read_document(&mut log)?)
            .ok_or("a commit does not follow from those before it")?;
    }
    let mut by_age: Vec<(Sym, AgentSum)> = sum.agents.into_iter().collect();
    by_age.sort_by_key(|(_, agent)| agent.birth);
    let mut agents = Vec::with_capacity(by_age.len());
    for (name, stored) in by_age {
        let circumstance = terms.read_value(&stored.bytes.circumstance)?;
        let intentions = stored
            .bytes
            .intentions
            .values()
            .map(|bytes| terms.read_value(bytes));
        let agent =
            stored
                .sets
                .into_agent(name, circumstance, intentions.collect::<Result<_, _>>()?);
        agents.push((agent, stored.origin, stored.program));
    }
    Ok(Snapshot {
        world: terms.read_value(&sum.world)?,
        programs: sum.programs,
        agents,
        gone: sum.gone.into_iter().collect(),
        post: terms.read_value(&sum.post)?,
    })
}
