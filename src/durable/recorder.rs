//! Turns what changes in a world into the commits of one log.

use std::collections::HashMap;
use std::sync::Arc;

use super::desk::Desk;
use crate::agent::{Program, Saved};
use crate::protocol::adapter::Vocabulary;
use crate::snapshot::{Post, Writer};
use crate::term::Sym;
use crate::world::{Origins, World};

#[derive(Default)]
pub(super) struct Recorder {
    writer: Writer,
    has_begun: bool,
    /// [`World::directory_edits`] when the directory was last written.
    directory_edits: Option<u64>,
    /// Each with the number of its program.
    agents: HashMap<Sym, (Saved, usize)>,
    programs: Vec<(Arc<Program>, Vec<Vocabulary>)>,
}

impl Recorder {
    /// For the next commit.
    pub fn note_desk(&mut self, desk: &mut Desk) {
        self.writer.change_desk(desk.take_changes(!self.has_begun));
    }

    /// The first commit holds everything. The world must track its changes.
    pub fn commit(&mut self, world: &mut World, origins: &Origins, post: &Post) -> Vec<u8> {
        let mut changed = world.take_changed();
        if !std::mem::replace(&mut self.has_begun, true) {
            let gone = origins
                .declared()
                .iter()
                .filter(|name| !world.is_here(name));
            changed.gone = gone.cloned().collect();
            changed.agents = world.agents().map(|agent| agent.name().clone()).collect();
        }
        for name in changed.gone {
            self.agents.remove(&name);
            self.writer.remove_agent(name);
        }
        for name in changed.agents {
            if let Some(agent) = world
                .agent(&name)
                .filter(|_| !self.agents.contains_key(&name))
            {
                let program = self.number_of(agent.program());
                self.writer
                    .add_agent(name.clone(), origins.origin(agent, world), program);
                self.agents
                    .insert(name.clone(), (Saved::default(), program));
            }
            if let (Some(agent), Some((saved, program))) =
                (world.resident_mut(&name), self.agents.get_mut(&name))
            {
                let (_, vocabularies) = &self.programs[*program];
                self.writer
                    .change_agent(name, agent.take_changes(saved, vocabularies));
            }
        }
        let edits = Some(world.directory_edits());
        if std::mem::replace(&mut self.directory_edits, edits) != edits
            && let Some(directory) = world.directory()
        {
            self.writer.change_directory(&directory.to_stored());
        }
        self.writer.commit(&world.to_stored(), post)
    }

    fn number_of(&mut self, program: &Arc<Program>) -> usize {
        let is_same = |known: &Arc<Program>| {
            Arc::ptr_eq(known, program) || known.is_empty() && program.is_empty()
        };
        self.programs
            .iter()
            .position(|(known, _)| is_same(known))
            .unwrap_or_else(|| {
                self.programs
                    .push((program.clone(), program.vocabularies()));
                self.writer.add_program(program.to_stored())
            })
    }
}
