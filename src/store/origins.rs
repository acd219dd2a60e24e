//! Where each agent's program comes from, and agents packed up with that knowledge.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{decode, encode, sealed, unsealed};
use crate::agent::{Agent, Memories, Memory, Outline, Program, Revision, Workspace};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Belongings, Output, World};

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Origin {
    /// The program of this agent of the project file.
    Declared(Sym),
    /// Given to `.create_agent`.
    File(String),
    Empty,
}

/// The agents of the project file, with their programs, wherever and whether they now run.
#[derive(Default)]
pub(crate) struct Origins {
    declared: Vec<Sym>,
    programs: HashMap<Sym, Arc<Program>>,
}

/// A whole agent, for another node.
#[derive(Serialize, Deserialize)]
pub(super) struct Packed {
    pub origin: Origin,
    outline: Outline,
    memories: Memories,
    activity: Vec<u8>,
    belongings: Belongings,
}

impl Origins {
    /// The world must be as the project file made it.
    pub fn of(world: &World) -> Origins {
        Origins {
            declared: world.agents().map(|agent| agent.name().clone()).collect(),
            programs: world
                .agents()
                .map(|agent| (agent.name().clone(), agent.program.clone()))
                .collect(),
        }
    }

    pub fn declared(&self) -> &[Sym] {
        &self.declared
    }

    pub fn declared_program(&self, agent: &Sym) -> Option<&Arc<Program>> {
        self.programs.get(agent)
    }

    pub(super) fn origin(&self, agent: &Agent, world: &World) -> Origin {
        let shares = |name: &&Sym| {
            self.programs
                .get(name)
                .is_some_and(|other| Arc::ptr_eq(other, &agent.program))
        };
        if let Some(name) = Some(agent.name()).filter(shares) {
            return Origin::Declared(name.clone());
        }
        let file = world
            .file_of(&agent.program)
            .map(|path| Origin::File(path.into()));
        file.or_else(|| {
            self.declared
                .iter()
                .find(shares)
                .cloned()
                .map(Origin::Declared)
        })
        .unwrap_or(Origin::Empty)
    }

    pub(super) fn program(
        &self,
        origin: &Origin,
        world: &mut World,
    ) -> Result<Arc<Program>, String> {
        match origin {
            Origin::Declared(name) => self
                .programs
                .get(name)
                .cloned()
                .ok_or_else(|| format!("the project has no agent `{name}`")),
            Origin::File(path) => world.program_at(Some(path.clone())),
            Origin::Empty => world.program_at(None),
        }
    }

    pub fn pack(&self, mut agent: Agent, belongings: Belongings, world: &World) -> Vec<u8> {
        sealed(&encode(&Packed {
            origin: self.origin(&agent, world),
            outline: agent.program.outline(),
            memories: agent.memories_since(&mut Memory::default()),
            activity: agent.with_activity(encode),
            belongings,
        }))
    }

    pub fn unpack(&self, bytes: &[u8], world: &mut World) -> Result<(Agent, Belongings), String> {
        let packed: Packed = decode(unsealed(bytes).ok_or("it was damaged on its way")?)?;
        let revision = Revision::new(&packed.outline, self.program(&packed.origin, world)?);
        Ok((
            revive(&revision, &packed.activity, packed.memories, world)?,
            packed.belongings,
        ))
    }
}

/// Warns of intentions that outlive their plans.
pub(super) fn revive(
    revision: &Revision,
    activity: &[u8],
    memories: Memories,
    world: &mut World,
) -> Result<Agent, String> {
    let mut workspace = Workspace::default();
    let (agent, outdated) = Agent::reassemble(
        revision,
        decode(activity)?,
        memories,
        &world.view(),
        &mut workspace,
    )?;
    workspace
        .effects
        .drain(..)
        .for_each(|effect| world.apply(agent.name(), effect));
    if outdated > 0 {
        let subject = if outdated == 1 {
            "1 intention is".into()
        } else {
            format!("{outdated} intentions are")
        };
        let warning = Diagnostic::warning(format!(
            "[{}] {subject} inside a plan that has been edited",
            agent.name()
        ))
        .note("a plan that has begun ends as it was written then; new goals and events get the new plans");
        world.push_output(Output::Warning(warning.into()));
    }
    Ok(agent)
}
