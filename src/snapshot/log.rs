//! A log: a series of commits, each a document, of which the first starts from nothing.
//!
//! The world, the directory, the post and each [`Part`] of an agent are written only if their bytes have changed, and
//! then as a [`Delta`]. So a long queue or a deep stack that changes at one end costs little.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use minicbor::{Decode, Encode};

use super::agent::Agent;
use super::changes::{Changes, FRAMES_PER_BLOCK, IntentionChange, SetChanges, Sets, block_count};
use super::delta::Delta;
use super::desk::DeskChange;
use super::intention::{Frame, Intention};
use super::mail::Post;
use super::program::{Origin, Program};
use super::terms::Terms;
use super::world::{Directory, Snapshot, World};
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
    #[n(6)]
    directory: Option<Delta>,
    #[n(7)]
    desk: Option<Vec<DeskChange>>,
}

#[derive(Encode, Decode)]
#[cbor(context_bound = "AsMut<Terms>")]
struct AgentChange {
    #[n(0)]
    name: Sym,
    #[n(1)]
    circumstance: Option<Delta>,
    #[n(2)]
    parts: Vec<(Part, Delta)>,
    #[n(3)]
    removed: Vec<Part>,
    #[n(4)]
    sets: SetChanges,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Encode, Decode)]
enum Part {
    /// It lacks the frames that are in blocks.
    #[n(0)]
    Intention(#[n(0)] u64),
    #[n(1)]
    Queue(#[n(0)] u64),
    #[n(2)]
    Scheduled,
    #[n(3)]
    Percepts,
    #[n(4)]
    Library,
    /// A block of an intention's outer frames. The outermost block is 0.
    #[n(5)]
    Frames {
        #[n(0)]
        intention: u64,
        #[n(1)]
        block: usize,
    },
}

/// The latest bytes of the parts of an agent that are written as deltas.
#[derive(Default)]
struct AgentBytes {
    /// Apart from the map, which an agent at rest then does not allocate.
    circumstance: Vec<u8>,
    parts: BTreeMap<Part, Vec<u8>>,
}

/// Makes the commits of one log.
#[derive(Default)]
pub(crate) struct Writer {
    terms: Terms,
    program_count: usize,
    agents: HashMap<Sym, AgentBytes>,
    world: Vec<u8>,
    post: Vec<u8>,
    directory: Vec<u8>,
    next: Commit,
}

fn update(old: &mut Vec<u8>, new: Vec<u8>) -> Option<Delta> {
    (*old != new).then(|| {
        let delta = Delta::between(old, &new);
        *old = new;
        delta
    })
}

/// Notes how the parts of one agent differ from what the log has.
struct PartWriter<'w> {
    terms: &'w mut Terms,
    written: &'w mut BTreeMap<Part, Vec<u8>>,
    changed: Vec<(Part, Delta)>,
    removed: Vec<Part>,
}

impl PartWriter<'_> {
    fn write(&mut self, part: Part, value: &impl Encode<Terms>) {
        let delta = update(
            self.written.entry(part).or_default(),
            self.terms.write_value(value),
        );
        self.changed.extend(delta.map(|delta| (part, delta)));
    }

    /// Says whether the log had the part.
    fn remove(&mut self, part: Part) -> bool {
        let was_there = self.written.remove(&part).is_some();
        self.removed.extend(was_there.then_some(part));
        was_there
    }

    fn write_intention(&mut self, change: IntentionChange) {
        let (mut block, mut rest) = (change.unchanged_blocks, change.intention);
        let intention = rest.number;
        let in_blocks = block_count(rest.frames.len()) * FRAMES_PER_BLOCK;
        for frames in rest.frames[..in_blocks].chunks(FRAMES_PER_BLOCK) {
            self.write(Part::Frames { intention, block }, &frames);
            block += 1;
        }
        self.remove_blocks(intention, block);
        rest.frames.drain(..in_blocks);
        self.write(Part::Intention(intention), &rest);
    }

    fn remove_blocks(&mut self, intention: u64, mut block: usize) {
        while self.remove(Part::Frames { intention, block }) {
            block += 1;
        }
    }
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
        let mut parts = PartWriter {
            terms: &mut self.terms,
            written: &mut written.parts,
            changed: Vec::new(),
            removed: Vec::new(),
        };
        for change in changes.intentions {
            parts.write_intention(change);
        }
        for number in changes.ended {
            parts.remove(Part::Intention(number));
            parts.remove_blocks(number, 0);
        }
        for (handle, queue) in &changes.queues {
            parts.write(Part::Queue(*handle), queue);
        }
        if let Some(scheduled) = &changes.scheduled {
            parts.write(Part::Scheduled, scheduled);
        }
        if let Some(percepts) = &changes.percepts {
            parts.write(Part::Percepts, percepts);
        }
        if let Some(library) = &changes.library {
            parts.write(Part::Library, library);
        }
        let is_same =
            circumstance.is_none() && parts.changed.is_empty() && parts.removed.is_empty();
        if !is_same || changes.sets != SetChanges::default() {
            self.next.agents.push(AgentChange {
                name,
                circumstance,
                parts: parts.changed,
                removed: parts.removed,
                sets: changes.sets,
            });
        }
    }

    pub fn change_directory(&mut self, directory: &Directory) {
        self.next.directory = update(&mut self.directory, self.terms.write_value(directory));
    }

    pub fn change_desk(&mut self, changes: Vec<DeskChange>) {
        self.next.desk = Some(changes).filter(|changes| !changes.is_empty());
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
    directory: Vec<u8>,
    desk: Vec<DeskChange>,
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
        self.desk.extend(commit.desk.into_iter().flatten());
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
            for (part, delta) in change.parts {
                apply(Some(delta), bytes.parts.entry(part).or_default())?;
            }
            for part in change.removed {
                bytes.parts.remove(&part)?;
            }
            sets.apply(change.sets);
        }
        apply(commit.world, &mut self.world)?;
        apply(commit.directory, &mut self.directory)?;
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
        let agent = read_agent(name, stored.bytes, stored.sets, &mut terms)?;
        agents.push((agent, stored.origin, stored.program));
    }
    Ok(Snapshot {
        world: terms.read_value(&sum.world)?,
        directory: match sum.directory[..] {
            [] => None,
            _ => Some(terms.read_value(&sum.directory)?),
        },
        programs: sum.programs,
        agents,
        gone: sum.gone.into_iter().collect(),
        post: terms.read_value(&sum.post)?,
        desk: sum.desk,
    })
}

fn read_agent(
    name: Sym,
    bytes: AgentBytes,
    sets: Sets,
    terms: &mut Terms,
) -> Result<Agent, String> {
    let mut intentions: Vec<Intention> = Vec::new();
    let mut outer_frames: BTreeMap<u64, Vec<Frame>> = BTreeMap::new();
    let (mut queues, mut scheduled, mut percepts) = (Vec::new(), Vec::new(), Vec::new());
    let mut library = None;
    for (part, bytes) in bytes.parts {
        match part {
            Part::Intention(_) => intentions.push(terms.read_value(&bytes)?),
            Part::Queue(handle) => queues.push((handle, terms.read_value(&bytes)?)),
            Part::Scheduled => scheduled = terms.read_value(&bytes)?,
            Part::Percepts => percepts = terms.read_value(&bytes)?,
            Part::Library => library = Some(terms.read_value(&bytes)?),
            Part::Frames { intention, .. } => {
                let block: Vec<Frame> = terms.read_value(&bytes)?;
                outer_frames.entry(intention).or_default().extend(block);
            }
        }
    }
    for intention in &mut intentions {
        let outer = outer_frames.remove(&intention.number).unwrap_or_default();
        intention.frames.splice(..0, outer);
    }
    if let Some((number, _)) = outer_frames.first_key_value() {
        return Err(format!(
            "the agent `{name}` has frames of intention {number}, which does not exist"
        ));
    }
    Ok(Agent {
        intentions,
        scheduled,
        percepts,
        library,
        ..sets.into_agent(name, terms.read_value(&bytes.circumstance)?, queues)
    })
}
