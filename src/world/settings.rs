//! What a project and the command line fix before a world runs.

use std::sync::Arc;

use super::supplier::{Background, Supplier};
use crate::agent::{LoadOptions, Micros, Program, Repertoire, Roles};
use crate::limits::Limits;
use crate::sources::ProjectSources;
use crate::syntax::Diagnostic;
use crate::term::{Source, Sym};

#[derive(Clone)]
pub(crate) struct Settings {
    pub sources: ProjectSources,
    pub suppliers: Vec<Arc<dyn Supplier>>,
    pub repertoire: Arc<Repertoire>,
    /// The nodes of the project, and those that it has admitted.
    pub nodes: Vec<Sym>,
    /// The node that this world is. `None` if it runs the agents of all nodes.
    pub node: Option<Sym>,
    /// See [`Host::incarnation`](crate::agent::Host::incarnation).
    pub incarnation: u64,
    /// See [`Host::retire_after`](crate::agent::Host::retire_after).
    pub retire_after: Option<Micros>,
    /// See [`Host::lists_names_as_java`](crate::agent::Host::lists_names_as_java).
    pub lists_names_as_java: bool,
}

impl Settings {
    pub fn limits(&self) -> &Limits {
        &self.sources.limits
    }

    pub fn supplier_of(&self, name: &str) -> Option<&Arc<dyn Supplier>> {
        self.suppliers
            .iter()
            .find(|supplier| supplier.supplies(name))
    }

    pub fn background_of(&self, name: &str) -> Option<&dyn Background> {
        self.supplier_of(name)?.background()
    }

    /// The user's own actions may keep state, so with any that answer at once all runs on one thread, in a fixed order.
    pub fn usable_threads(&self, wanted: usize) -> usize {
        let mut suppliers = self.suppliers.iter();
        match suppliers.all(|supplier| supplier.background().is_some()) {
            true => wanted,
            false => 1,
        }
    }

    pub fn load_program(
        &self,
        sources: &[Arc<Source>],
        roles: Option<&Arc<Roles>>,
    ) -> (Program, Vec<Diagnostic>) {
        let parameters = self.sources.parameters.iter();
        let missing = parameters.filter(|it| !sources.iter().any(|source| Arc::ptr_eq(source, it)));
        Program::load(
            &Vec::from_iter(sources.iter().chain(missing).cloned()),
            LoadOptions {
                sources: &self.sources,
                limits: self.limits(),
                supplies: &|name| self.supplier_of(name).is_some(),
                is_background: &|name| self.background_of(name).is_some(),
                at_load: true,
                roles,
                repertoire: Some(&self.repertoire),
            },
        )
    }
}
