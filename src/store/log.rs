//! What the stored bytes mean: a series of commits, of which the first starts from nothing.
//!
//! These types, and all that they contain, are the stored format. See "The format" in docs/deployment.md.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::decode;
use super::delta::Delta;
use super::origins::{Origin, Origins, revive};
use crate::agent::{Memories, Outline, Revision};
use crate::term::Sym;
use crate::world::{Surroundings, World};

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Commit {
    /// Numbered on from those of earlier commits.
    pub outlines: Vec<Outline>,
    /// Killed, or on another node.
    pub gone: Vec<Sym>,
    pub agents: Vec<AgentChange>,
    pub surroundings: Delta,
    pub post: Delta,
}

#[derive(Serialize, Deserialize)]
pub(super) struct AgentChange {
    pub name: Sym,
    /// With the number of an outline, if the agent starts from nothing here.
    pub origin: Option<(Origin, usize)>,
    pub memories: Memories,
    pub activity: Delta,
}

/// The sum of all commits.
#[derive(Default)]
pub(super) struct Contents {
    outlines: Vec<Outline>,
    gone: BTreeSet<Sym>,
    agents: HashMap<Sym, StoredAgent>,
    surroundings: Vec<u8>,
    pub post: Vec<u8>,
}

struct StoredAgent {
    /// Rises with the time of birth.
    rank: usize,
    origin: Origin,
    outline: usize,
    memories: Memories,
    activity: Vec<u8>,
}

const MISFIT: &str = "a commit does not follow from those before it";

impl Contents {
    pub fn read(mut log: &[u8]) -> Result<(Contents, Surroundings), String> {
        let (mut contents, mut born) = (Contents::default(), 0);
        while !log.is_empty() {
            let commit: Commit;
            (commit, log) = postcard::take_from_bytes(log)
                .map_err(|why| format!("a commit is unreadable ({why})"))?;
            contents.outlines.extend(commit.outlines);
            for name in commit.gone {
                contents.agents.remove(&name);
                contents.gone.insert(name);
            }
            for change in commit.agents {
                if let Some((origin, outline)) = change
                    .origin
                    .filter(|(_, at)| *at < contents.outlines.len())
                {
                    born += 1;
                    let (memories, activity) = Default::default();
                    contents.gone.remove(&change.name);
                    let agent = StoredAgent {
                        rank: born,
                        origin,
                        outline,
                        memories,
                        activity,
                    };
                    contents.agents.insert(change.name.clone(), agent);
                }
                let agent = contents.agents.get_mut(&change.name).ok_or(MISFIT)?;
                agent.memories.append(change.memories);
                agent.activity = change.activity.applied_to(&agent.activity).ok_or(MISFIT)?;
            }
            contents.surroundings = commit
                .surroundings
                .applied_to(&contents.surroundings)
                .ok_or(MISFIT)?;
            contents.post = commit.post.applied_to(&contents.post).ok_or(MISFIT)?;
        }
        let surroundings = decode(&contents.surroundings)?;
        Ok((contents, surroundings))
    }

    /// Agents of the project file that were never stored stay as they are, new.
    pub fn populate(self, world: &mut World, origins: &Origins) -> Result<(), String> {
        self.gone.iter().for_each(|name| drop(world.remove(name)));
        let mut agents: Vec<(Sym, StoredAgent)> = self.agents.into_iter().collect();
        agents.sort_by_key(|(_, agent)| agent.rank);
        let mut revisions = HashMap::new();
        for (name, stored) in agents {
            let misfit = |why| format!("it holds the agent `{name}`, but {why}");
            let program = origins.program(&stored.origin, world).map_err(misfit)?;
            let revision = revisions
                .entry((stored.outline, std::sync::Arc::as_ptr(&program)))
                .or_insert_with(|| Revision::new(&self.outlines[stored.outline], program));
            let agent =
                revive(revision, &stored.activity, stored.memories, world).map_err(misfit)?;
            world.put(agent);
        }
        Ok(())
    }
}
