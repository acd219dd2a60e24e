//! The programs that are loaded while agents run: for `.create_agent`, and for roles that a program lacked.
//! Agents with the same sources and roles share one.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::settings::Settings;
use crate::agent::{Part, Program, Roles, Sources};
use crate::syntax::Diagnostic;
use crate::term::Source;

#[derive(Clone, Default)]
pub(super) struct Programs {
    of_files: HashMap<String, Arc<Program>>,
    recast: Vec<Recast>,
    /// The warnings that have been given. A file that is compiled for more roles has them again.
    warnings: HashSet<String>,
}

/// A program that is compiled from the sources of another, for more roles.
#[derive(Clone)]
pub(super) struct Recast {
    pub original: Arc<Program>,
    /// The roles that it was asked for.
    pub added: BTreeSet<Part>,
    program: Arc<Program>,
}

/// A program, with its warnings if they are new.
type Loaded = Result<(Arc<Program>, Vec<Diagnostic>), String>;

fn parts_of(program: &Program) -> impl Iterator<Item = Part> + '_ {
    program.roles().into_iter().flat_map(|roles| roles.parts())
}

impl Programs {
    pub fn load(&mut self, path: String, settings: &Settings) -> Loaded {
        if let Some(program) = self.of_files.get(&path) {
            return Ok((program.clone(), Vec::new()));
        }
        let source = settings.sources.read(&path, None);
        let source = source.map_err(|error| error.to_string())?;
        let (program, warnings) = self.compile(&[source], None, settings)?;
        let program = Arc::new(program);
        self.of_files.insert(path, program.clone());
        Ok((program, warnings))
    }

    /// The program itself, if it can play these roles.
    pub fn with_parts(
        &mut self,
        program: &Arc<Program>,
        parts: &[Part],
        settings: &Settings,
    ) -> Loaded {
        let mut added = BTreeSet::from_iter(parts.iter().copied());
        parts_of(program).for_each(|part| _ = added.remove(&part));
        if added.is_empty() {
            return Ok((program.clone(), Vec::new()));
        }
        let earlier = self.recast_of(program);
        added.extend(earlier.iter().flat_map(|it| &it.added));
        let original = earlier.map_or(program, |it| &it.original).clone();
        // Each agent with no source has an empty program of its own.
        let is_same =
            |it: &Arc<Program>| Arc::ptr_eq(it, &original) || it.is_empty() && original.is_empty();
        if let Some(known) =
            (self.recast.iter()).find(|it| is_same(&it.original) && it.added == added)
        {
            return Ok((known.program.clone(), Vec::new()));
        }
        let all = parts_of(&original).chain(added.iter().copied()).collect();
        let roles = settings.repertoire.roles(&all);
        let (mut program, warnings) = self.compile(&original.sources, roles.as_ref(), settings)?;
        program.is_outside = original.is_outside;
        let program = Arc::new(program);
        self.recast.push(Recast {
            original,
            added,
            program: program.clone(),
        });
        Ok((program, warnings))
    }

    fn compile(
        &mut self,
        sources: &[Arc<Source>],
        roles: Option<&Arc<Roles>>,
        settings: &Settings,
    ) -> Result<(Program, Vec<Diagnostic>), String> {
        let (program, mut diagnostics) = settings.load_program(sources, roles);
        if let Some(error) = diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
            return Err(error.to_string());
        }
        diagnostics.retain(|warning| self.warnings.insert(warning.to_string()));
        Ok((program, diagnostics))
    }

    pub fn path_of(&self, program: &Arc<Program>) -> Option<&str> {
        let mut all = self.of_files.iter();
        let (path, _) = all.find(|(_, loaded)| Arc::ptr_eq(loaded, program))?;
        Some(path)
    }

    pub fn recast_of(&self, program: &Arc<Program>) -> Option<&Recast> {
        (self.recast.iter()).find(|it| Arc::ptr_eq(&it.program, program))
    }
}
