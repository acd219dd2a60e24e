//! What a project file says.

use std::path::PathBuf;
use std::sync::Arc;

use super::deployment::Deployment;
use super::group::Group;
use super::table::Located;
use crate::environment::{self, ChildEnvironment};
use crate::sources::{Files, ProjectSources};
use crate::syntax::Diagnostic;
use crate::world::{Backend, Supplier};

#[derive(Clone)]
pub(crate) struct Project {
    /// The project file. It is empty if there is none.
    pub path: PathBuf,
    pub sources: ProjectSources,
    pub protocols: Vec<Located>,
    pub commitments: Vec<Located>,
    pub groups: Vec<Group>,
    pub deployment: Deployment,
    /// The program, and whether the run goes on for as long as it lives.
    pub environment: Option<(environment::Program, bool)>,
    /// Errors about the Java environment of a `.mas2j`, which stand unless something replaces it.
    pub java_environment: Vec<Diagnostic>,
    pub suppliers: Vec<Arc<dyn Supplier>>,
    /// It is a `.mas2j`, so names and its own beliefs come in the odd orders that Jason has for them.
    pub is_jasons: bool,
}

impl Project {
    /// A project with no agents, in the working directory.
    pub fn empty(files: &Arc<dyn Files>) -> Project {
        Project {
            path: PathBuf::new(),
            sources: ProjectSources::new(files.clone()),
            protocols: Vec::new(),
            commitments: Vec::new(),
            groups: Vec::new(),
            deployment: Deployment::default(),
            environment: None,
            java_environment: Vec::new(),
            suppliers: Vec::new(),
            is_jasons: false,
        }
    }

    /// Starts the environment's process, if the project has one.
    pub fn start_environment(&self) -> Result<Option<Box<dyn Backend>>, Diagnostic> {
        let Some((program, keep_alive)) = &self.environment else {
            return Ok(None);
        };
        Ok(Some(Box::new(ChildEnvironment::start(
            program,
            *keep_alive,
        )?)))
    }
}
