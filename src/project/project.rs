//! What a project file says.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::deployment::Deployment;
use super::group::Group;
use super::parameters::Parameters;
use super::table::Located;
use crate::environment::{Child, JavaCode, JavaSettings, Setup};
use crate::sources::{Files, ProjectSources};
use crate::syntax::Diagnostic;
use crate::term::Source;
use crate::world::{Backend, Supplier};

#[derive(Clone)]
pub(crate) struct Project {
    /// The project file. It is empty if there is none.
    pub path: PathBuf,
    pub sources: ProjectSources,
    pub protocols: Vec<Located>,
    pub commitments: Vec<Located>,
    pub parameters: Parameters,
    pub groups: Vec<Group>,
    pub deployment: Deployment,
    /// The program of `[environment]`.
    pub environment: Option<Arc<Child>>,
    pub setup: Setup,
    /// The files that the commands of its children name.
    pub child_files: Vec<PathBuf>,
    /// Errors about the environment and the architectures of a `.mas2j`. They stand unless another environment replaces those.
    pub unless_replaced: Vec<Diagnostic>,
    /// Only while the files are read.
    pub(super) java_settings: Option<JavaSettings>,
    pub java: Option<(Arc<Child>, Arc<JavaCode>)>,
    pub suppliers: Vec<Arc<dyn Supplier>>,
    /// It is a `.mas2j` or a `.jcm`, so names and its own beliefs come in the odd orders that Jason has for them.
    pub is_jasons: bool,
}

pub(super) fn folder_of(source: &Source) -> PathBuf {
    Path::new(&source.name)
        .parent()
        .unwrap_or(Path::new(""))
        .into()
}

impl Project {
    /// A project with no agents, in the working directory.
    pub fn empty(files: &Arc<dyn Files>) -> Project {
        Project {
            path: PathBuf::new(),
            sources: ProjectSources::new(files.clone()),
            protocols: Vec::new(),
            commitments: Vec::new(),
            parameters: Parameters::default(),
            groups: Vec::new(),
            deployment: Deployment::default(),
            environment: None,
            setup: Setup::default(),
            child_files: Vec::new(),
            unless_replaced: Vec::new(),
            java_settings: None,
            java: None,
            suppliers: Vec::new(),
            is_jasons: false,
        }
    }

    /// The first file that asks says where the Java code is.
    pub(super) fn java_settings(&mut self, file: &Arc<Source>) -> &mut JavaSettings {
        (self.java_settings)
            .get_or_insert_with(|| JavaSettings::new(&folder_of(file), file.span(0..0)))
    }

    pub fn has_environment(&self) -> bool {
        self.environment.is_some()
            || (self.java.as_ref()).is_some_and(|(_, code)| code.has_environment())
    }

    /// Starts the environment's process, if the project has one. Java actions get one too, as their threads and
    /// windows may act at any time; so the agents' programs must have been loaded.
    pub fn start_environment(&self) -> Result<Option<Box<dyn Backend>>, Diagnostic> {
        let is_needed = |code: &JavaCode| code.has_environment() || code.is_called();
        let java = self.java.as_ref().filter(|(_, code)| is_needed(code));
        let child = self.environment.as_ref().or(java.map(|(child, _)| child));
        child
            .map(|child| child.start(self.setup.clone()))
            .transpose()
    }
}
