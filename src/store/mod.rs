//! Keeps a world on disk, so that it survives the death of its process.
//!
//! Each commit adds what has changed to a log. The log is replaced by one commit of everything at each
//! start, and whenever it has grown to a few times that size.

mod delta;
mod file;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod fuzz;
mod log;
mod origins;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::delta::Delta;
use self::file::Folder;
use self::log::{AgentChange, Commit, Contents};
pub(crate) use self::origins::Origins;
use crate::agent::{Memory, Program};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::World;

/// Of the stored format. Every earlier one must still be read.
const VERSION: u32 = 1;

/// A log below this size is not worth replacing.
const SMALL_LOG: usize = 8 << 20;
/// What redb spends on a commit, however small.
const COMMIT_OVERHEAD: usize = 64;

pub(crate) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_allocvec(value)
        .expect("postcard fails only on sequences of unknown length, and none is stored")
}

pub(crate) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    match postcard::take_from_bytes(bytes) {
        Ok((value, [])) => Ok(value),
        Ok(_) => Err("its bytes go on after their end".into()),
        Err(why) => Err(format!("its bytes are unreadable ({why})")),
    }
}

/// Adds a checksum. An agent's state is full of numbers that refer to its other parts, and is run without
/// testing them, so damage must be caught before it is decoded.
fn sealed(bytes: &[u8]) -> Vec<u8> {
    [bytes, &crc32fast::hash(bytes).to_le_bytes()].concat()
}

/// `None` if the checksum is wrong.
fn unsealed(bytes: &[u8]) -> Option<&[u8]> {
    let (content, sum) = bytes.split_last_chunk()?;
    (crc32fast::hash(content).to_le_bytes() == *sum).then_some(content)
}

pub(crate) struct Store {
    folder: Folder,
    written: Written,
}

/// What the log adds up to, as far as the next commit must know.
#[derive(Default)]
struct Written {
    agents: HashMap<Sym, WrittenAgent>,
    /// The programs whose outlines are stored, in order.
    programs: Vec<Arc<Program>>,
    surroundings: Vec<u8>,
    post: Vec<u8>,
    first_commit_bytes: usize,
    bytes: usize,
}

#[derive(Default)]
struct WrittenAgent {
    memory: Memory,
    activity: Vec<u8>,
}

/// Puts what a directory holds in a world fresh from its project file, and changes nothing on disk.
pub(crate) fn inspect(path: &Path, world: &mut World) -> Result<(), Box<Diagnostic>> {
    let (folder, log) = Folder::open(path, false)?;
    let log =
        log.ok_or_else(|| Diagnostic::error(format!("there is no state in {}", path.display())))?;
    restore(&folder, &log, world, &Origins::of(world))?;
    world.set_stop(None);
    Ok(())
}

/// Gives the stored post.
fn restore(
    folder: &Folder,
    log: &[u8],
    world: &mut World,
    origins: &Origins,
) -> Result<Vec<u8>, Box<Diagnostic>> {
    let (mut contents, surroundings) = Contents::read(log).map_err(|why| folder.damaged(&why))?;
    let post = std::mem::take(&mut contents.post);
    world.set_surroundings(surroundings);
    contents.populate(world, origins).map_err(|why| {
        Diagnostic::error(format!(
            "the state in {} does not fit this project: {why}",
            folder.path().display()
        ))
        .hint("it is left as it is; undo that edit, or start anew in another directory")
    })?;
    Ok(post)
}

impl Store {
    /// Puts what the directory holds in the world. Also gives the `post` of the last commit, if there was one.
    /// Nothing is written before the first commit.
    pub fn open(
        path: &Path,
        world: &mut World,
        origins: &Origins,
    ) -> Result<(Store, Option<Vec<u8>>), Box<Diagnostic>> {
        let (folder, log) = Folder::open(path, true)?;
        let post = log
            .map(|log| restore(&folder, &log, world, origins))
            .transpose()?;
        world.track_changes();
        Ok((
            Store {
                folder,
                written: Written::default(),
            },
            post,
        ))
    }

    /// Closes the file without freeing the agents' memories, which may take long.
    pub fn abandon(self) {
        std::mem::forget(self.written);
    }

    pub fn damaged(&self, why: &str) -> Box<Diagnostic> {
        self.folder.damaged(why)
    }

    /// Returns once the world is on disk, together with `post`: the mail that has left it but not the process.
    pub fn commit(
        &mut self,
        world: &mut World,
        origins: &Origins,
        post: Vec<u8>,
    ) -> Result<(), Box<Diagnostic>> {
        let mut changed = world.take_changed();
        let replaces = self.written.bytes == 0
            || self.written.bytes > SMALL_LOG.max(4 * self.written.first_commit_bytes);
        if replaces {
            self.written = Written::default();
            let is_gone = |name: &&Sym| !world.is_here(name);
            changed.gone = origins.declared().iter().filter(is_gone).cloned().collect();
            changed.agents = world.agents().map(|agent| agent.name().clone()).collect();
        }
        let written = &mut self.written;
        let mut commit = Commit {
            gone: changed.gone,
            ..Commit::default()
        };
        commit
            .gone
            .iter()
            .for_each(|name| drop(written.agents.remove(name)));
        changed
            .agents
            .into_iter()
            .for_each(|name| written.add_agent(name, world, origins, &mut commit));
        let surroundings = encode(&world.surroundings());
        commit.surroundings = Delta::between(&written.surroundings, &surroundings);
        commit.post = Delta::between(&written.post, &post);
        (written.surroundings, written.post) = (surroundings, post);
        let bytes = encode(&commit);
        written.bytes += bytes.len() + COMMIT_OVERHEAD;
        if replaces {
            written.first_commit_bytes = bytes.len();
        }
        self.folder.write(&bytes, replaces)
    }
}

impl Written {
    fn add_agent(&mut self, name: Sym, world: &mut World, origins: &Origins, commit: &mut Commit) {
        let newborn = world
            .agent(&name)
            .filter(|_| !self.agents.contains_key(&name));
        let origin = newborn.map(|agent| {
            let is_same = |known: &Arc<Program>| {
                Arc::ptr_eq(known, &agent.program) || known.is_empty() && agent.program.is_empty()
            };
            let outline = self.programs.iter().position(is_same).unwrap_or_else(|| {
                commit.outlines.push(agent.program.outline());
                self.programs.push(agent.program.clone());
                self.programs.len() - 1
            });
            (origins.origin(agent, world), outline)
        });
        let Some(agent) = world.resident_mut(&name) else {
            return;
        };
        let written = self.agents.entry(name.clone()).or_default();
        let (memories, activity) = (
            agent.memories_since(&mut written.memory),
            agent.with_activity(encode),
        );
        if activity != written.activity || !memories.is_empty() {
            let delta = Delta::between(&written.activity, &activity);
            commit.agents.push(AgentChange {
                name,
                origin,
                memories,
                activity: delta,
            });
            written.activity = activity;
        }
    }
}
