//! Adds up the commits of a log.

use std::collections::{BTreeSet, HashMap};

use super::agent::{agent, origin, outline};
use super::mail::post;
use super::terms::{Name, Term};
use super::types as old;
use crate::snapshot::enactment::Protocol;
use crate::snapshot::world::{Directory, Snapshot, World};
use crate::term::Sym;

const MISFIT: &str = "a commit does not follow from those before it";
/// More than 0.1 could have written for one agent at every commit.
const LARGEST_PART: usize = u32::MAX as usize;

struct AgentSum {
    birth: usize,
    origin: old::Origin,
    outline: usize,
    journal: old::Journal,
    state: Vec<u8>,
}

fn apply(delta: Vec<old::DeltaPart>, bytes: &mut Vec<u8>) -> Result<(), &'static str> {
    let pieces = delta.iter().map(|part| match part {
        old::DeltaPart::Old { start, length } => bytes.get(*start..)?.get(..*length),
        old::DeltaPart::New(new) => Some(new.as_slice()),
    });
    let pieces: Vec<&[u8]> = pieces.collect::<Option<_>>().ok_or(MISFIT)?;
    if pieces.iter().map(|piece| piece.len()).sum::<usize>() > LARGEST_PART {
        return Err(MISFIT);
    }
    *bytes = pieces.concat();
    Ok(())
}

pub(in crate::snapshot) fn read_log(
    mut log: &[u8],
    protocols: &[Protocol],
) -> Result<Snapshot, String> {
    let (mut outlines, mut gone, mut births) = (Vec::new(), BTreeSet::new(), 0);
    let (mut sums, mut world_bytes, mut post_bytes) =
        (HashMap::<Sym, AgentSum>::new(), Vec::new(), Vec::new());
    while !log.is_empty() {
        let commit: old::Commit = old::take(&mut log)?;
        for old in commit.outlines {
            outlines.push(outline(old)?);
        }
        for Name(name) in commit.gone {
            sums.remove(&name);
            gone.insert(name);
        }
        for change in commit.agents {
            let Name(name) = change.name;
            if let Some((origin, outline)) = change.origin {
                births += 1;
                gone.remove(&name);
                let (journal, state) = Default::default();
                sums.insert(
                    name.clone(),
                    AgentSum {
                        birth: births,
                        origin,
                        outline,
                        journal,
                        state,
                    },
                );
            }
            let AgentSum { journal, state, .. } = sums.get_mut(&name).ok_or(MISFIT)?;
            apply(change.state, state)?;
            journal.beliefs.extend(change.journal.beliefs);
            for (protocol, records) in change.journal.records.into_iter().enumerate() {
                match journal.records.get_mut(protocol) {
                    Some(earlier) => earlier.extend(records),
                    None => journal.records.push(records),
                }
            }
        }
        apply(commit.world, &mut world_bytes)?;
        apply(commit.post, &mut post_bytes)?;
    }
    let mut by_age: Vec<AgentSum> = sums.into_values().collect();
    by_age.sort_by_key(|sum| sum.birth);
    let mut agents = Vec::new();
    for sum in by_age {
        let outline = outlines.get(sum.outline).ok_or(MISFIT)?;
        agents.push((
            agent(&sum.state, sum.journal, outline)?,
            origin(sum.origin),
            sum.outline,
        ));
    }
    let (world, directory) = world(old::decode(&world_bytes)?);
    Ok(Snapshot {
        world,
        directory,
        programs: outlines
            .into_iter()
            .map(|outline| outline.program)
            .collect(),
        agents,
        gone: gone.into_iter().collect(),
        post: post(old::decode(&post_bytes)?, protocols)?,
        desk: Vec::new(),
    })
}

fn world(old: old::World) -> (World, Option<Directory>) {
    let listings = |old: Vec<(Term, Name)>| {
        old.into_iter()
            .map(|(service, agent)| (service.0, agent.0))
            .collect()
    };
    let world = World {
        now: old.now,
        // 0.1 counted `.nano_time` from the start of the clock, and its agents may hold such times.
        began: 0,
        stop: old.stop,
        shutdowns: old
            .shutdowns
            .into_iter()
            .map(|(due, agent)| (due, agent.0))
            .collect(),
        names_made: None,
        players: None,
        keys_made: None,
    };
    let directory = old.directory.map(|directory| Directory {
        providers: listings(directory.providers),
        subscribers: listings(directory.subscribers),
    });
    (world, directory)
}
