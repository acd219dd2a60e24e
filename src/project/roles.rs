//! The protocols and commitments of a project, and who plays their roles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::group::Group;
use super::project::Project;
use crate::agent::enactment::find_role;
use crate::agent::{Part, Repertoire, Roles, Sources};
use crate::commitment::{self, Contract};
use crate::protocol::adapter::Players;
use crate::protocol::{self, Protocol, library};
use crate::syntax::{Diagnostic, has_errors};
use crate::term::{Source, Term};

impl Project {
    /// The protocols of all the files under `protocols`, in order.
    pub fn load_protocols(&self, diagnostics: &mut Vec<Diagnostic>) -> Vec<Arc<Protocol>> {
        let mut sources: Vec<Arc<Source>> = Vec::new();
        for file in &self.protocols {
            match library::source(&file.text)
                .map_or_else(|| self.sources.read(&file.text, None), Ok)
            {
                Ok(source) if sources.iter().any(|other| other.name == source.name) => {}
                Ok(source) => sources.push(source),
                Err(error) => diagnostics
                    .push(library::suggest(error, &file.text).at(&file.span, "a protocol file")),
            }
        }
        let (protocols, found) = protocol::load(&sources);
        diagnostics.extend(found);
        let mut by_name = BTreeMap::new();
        for protocol in &protocols {
            if let Some(first) = by_name.insert(&protocol.name.atom, protocol) {
                diagnostics.push(
                    Diagnostic::error(format!(
                        "the project has two protocols called `{}`",
                        protocol.name.atom
                    ))
                    .at(&protocol.span, "the second")
                    .at(&first.span, "the first"),
                );
            }
        }
        protocols
    }

    /// For each protocol, its commitments in the files under `commitments`.
    pub fn load_contracts(
        &self,
        protocols: &[Arc<Protocol>],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Option<Arc<Contract>>> {
        let mut sources: Vec<Arc<Source>> = Vec::new();
        for file in &self.commitments {
            match self.sources.read(&file.text, None) {
                Ok(source) if sources.iter().any(|other| other.name == source.name) => {}
                Ok(source) => sources.push(source),
                Err(error) => diagnostics.push(error.at(&file.span, "a file of commitments")),
            }
        }
        commitment::load(&sources, protocols, diagnostics)
    }

    /// The protocols with their players, and for each group the roles that its agents play at the start.
    /// Groups with the same roles share one value.
    pub fn roles(
        &self,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> (Repertoire, Vec<Option<Arc<Roles>>>) {
        let before = diagnostics.len();
        let protocols = self.load_protocols(diagnostics);
        let population: u64 = self
            .groups
            .iter()
            .map(|group| u64::from(group.count.unwrap_or(1)))
            .sum();
        if has_errors(&diagnostics[before..]) || population > u64::from(self.sources.limits.agents)
        {
            return (Repertoire::default(), vec![None; self.groups.len()]);
        }
        let parts: Vec<_> = self
            .groups
            .iter()
            .map(|group| group.parts(&protocols, diagnostics))
            .collect();
        let players = |(index, protocol): (usize, &Arc<Protocol>)| {
            let playing = |role| {
                self.groups
                    .iter()
                    .zip(&parts)
                    .filter(move |(_, parts)| parts.contains(&(index, role)))
            };
            let agents = |role| {
                playing(role)
                    .flat_map(|(group, _)| group.agent_names())
                    .collect()
            };
            let by_role = (0..protocol.roles.len()).map(agents).collect();
            Arc::new(Players::new(index, by_role))
        };
        let repertoire = Repertoire {
            players: protocols.iter().enumerate().map(players).collect(),
            contracts: self.load_contracts(&protocols, diagnostics),
            protocols,
        };
        let mut shared = BTreeMap::new();
        let roles = |parts| {
            (shared
                .entry(parts)
                .or_insert_with(|| repertoire.roles(parts)))
            .clone()
        };
        let roles = parts.iter().map(roles).collect();
        (repertoire, roles)
    }
}

impl Group {
    pub fn parts(
        &self,
        protocols: &[Arc<Protocol>],
        diagnostics: &mut Vec<Diagnostic>,
    ) -> BTreeSet<Part> {
        self.roles
            .iter()
            .filter_map(|role| {
                find_role(&role.text, protocols)
                    .map_err(|error| diagnostics.push(error.at(&role.span, "this role")))
                    .ok()
            })
            .collect()
    }

    /// Treats the beliefs and goals of the project file like those of a source.
    pub(super) fn expand_literals(
        &self,
        roles: &Roles,
        beliefs: &mut [Term],
        goals: &mut [Term],
        diagnostics: &mut Vec<Diagnostic>,
    ) {
        let span = &self.name.span;
        for belief in beliefs {
            *belief = roles.expand(belief, Some(span), diagnostics);
            diagnostics.extend(
                roles
                    .forbidden(belief)
                    .map(|error| error.at(span, "among this agent's beliefs")),
            );
        }
        goals
            .iter_mut()
            .for_each(|goal| *goal = roles.expand_goal(goal, Some(span), diagnostics));
    }
}
