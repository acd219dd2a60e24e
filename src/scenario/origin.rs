//! What a session or a test starts from.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::stand_in::STAND_IN_HINT;
use crate::agent::Agent;
use crate::durable::open_copy;
use crate::project::Project;
use crate::sources::{Files, has_extension};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Clock, Environment, World};

#[derive(Clone)]
pub(crate) struct Origin {
    /// The project file, if there is one.
    pub path: Option<PathBuf>,
    pub world: World,
    project: Project,
    /// Where it was read from.
    files: Arc<dyn Files>,
    /// Why the project's environment cannot run here. That matters only if no script stands in for it.
    refusal: Option<Diagnostic>,
}

impl Origin {
    /// From a project or a `.copy`; with neither, one empty agent. It is of use only if no diagnostic is an error.
    pub fn load(
        files: &Arc<dyn Files>,
        path: Option<&Path>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Origin {
        if let Some(path) = path.filter(|path| has_extension(path, "copy")) {
            let opened =
                open_copy(files, path, diagnostics).map_err(|error| diagnostics.push(error));
            let Ok((project, world)) = opened else {
                return Origin::load(files, None, diagnostics);
            };
            return Origin {
                path: Some(path.into()),
                world,
                project,
                files: files.clone(),
                refusal: None,
            };
        }
        let mut project = path.map_or_else(
            || Project::empty(files),
            |path| Project::open(files, path, diagnostics),
        );
        let refusal = std::mem::take(&mut project.unless_replaced)
            .into_iter()
            .next();
        let mut world = project.world(0, Clock::Virtual(0), diagnostics);
        if path.is_none() {
            world.add(Agent::new(
                Sym::intern("agent"),
                Arc::default(),
                &[],
                &[],
                0,
            ));
        }
        Origin {
            path: path.map(Path::to_owned),
            world,
            project,
            files: files.clone(),
            refusal,
        }
    }

    pub(super) fn files(&self) -> &Arc<dyn Files> {
        &self.files
    }

    pub(super) fn has_environment(&self) -> bool {
        self.project.has_environment() || self.refusal.is_some()
    }

    /// Starts the project's own environment for a world.
    pub(super) fn start_environment(
        &self,
        world: &mut World,
    ) -> Result<Option<Environment>, Diagnostic> {
        if !self.has_environment() {
            return Ok(None);
        }
        let started = (self.refusal.clone()).map_or_else(|| self.project.start_environment(), Err);
        let is_java = self.project.environment.is_none();
        let backend = started.map_err(|error| match is_java {
            true => error.note(format!("in a test or the REPL, {STAND_IN_HINT}")),
            false => error,
        })?;
        Ok(backend.map(|backend| Environment::start(backend, world)))
    }
}
