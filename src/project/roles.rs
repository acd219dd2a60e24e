//! The protocols of a project, and who plays their roles.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::group::Group;
use super::project::Project;
use super::table::Located;
use crate::agent::{Roles, Sources};
use crate::protocol::adapter::{Adapter, Players};
use crate::protocol::{self, Name, Protocol, RoleId, library};
use crate::syntax::bspl::Adornment;
use crate::syntax::{Diagnostic, has_errors};
use crate::term::{Source, Term};

/// The index of a protocol in the project, and one of its roles.
pub(crate) type Part = (usize, RoleId);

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

    /// For each group, the roles that its agents play. Groups with the same roles share one value.
    pub fn roles(&self, diagnostics: &mut Vec<Diagnostic>) -> Vec<Option<Arc<Roles>>> {
        let before = diagnostics.len();
        let protocols = self.load_protocols(diagnostics);
        let population: u64 = self
            .groups
            .iter()
            .map(|group| u64::from(group.count.unwrap_or(1)))
            .sum();
        if has_errors(&diagnostics[before..]) || population > u64::from(self.sources.limits.agents)
        {
            return vec![None; self.groups.len()];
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
            Arc::new(Players::new(
                (0..protocol.roles.len()).map(agents).collect(),
            ))
        };
        let players: Vec<_> = protocols.iter().enumerate().map(players).collect();
        let roles = |parts: &BTreeSet<Part>| {
            let parts: Vec<_> = parts.iter().copied().collect();
            let adapters = parts.chunk_by(|a, b| a.0 == b.0).map(|same| {
                let (index, roles) = (same[0].0, same.iter().map(|(_, role)| *role).collect());
                Adapter::new(protocols[index].clone(), roles, players[index].clone())
            });
            Arc::new(Roles::new(adapters.collect()))
        };
        let mut shared = BTreeMap::new();
        parts
            .iter()
            .map(|parts| {
                (!parts.is_empty())
                    .then(|| shared.entry(parts).or_insert_with(|| roles(parts)).clone())
            })
            .collect()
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
                find_role(role, protocols)
                    .map_err(|error| diagnostics.push(*error))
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

/// `Role` or `Protocol.Role`, spelt as in BSPL or as in AgentSpeak. A protocol that is part of another
/// is meant only when it is named.
fn find_role(written: &Located, protocols: &[Arc<Protocol>]) -> Result<Part, Box<Diagnostic>> {
    let (qualifier, role) = written
        .text
        .rsplit_once('.')
        .map_or((None, &*written.text), |(protocol, role)| {
            (Some(protocol), role)
        });
    let is = |name: &Name, text: &str| name.written == text || name.atom == text;
    let all = || {
        protocols
            .iter()
            .enumerate()
            .flat_map(|(index, protocol)| (0..protocol.roles.len()).map(move |role| (index, role)))
    };
    let full_name = |(index, role): Part| {
        format!(
            "{}.{}",
            protocols[index].name, protocols[index].roles[role].name
        )
    };
    let mut found: Vec<Part> = all()
        .filter(|&(index, id)| {
            is(&protocols[index].roles[id].name, role)
                && qualifier.is_none_or(|name| is(&protocols[index].name, name))
        })
        .collect();
    if found.iter().any(|(index, _)| !protocols[*index].is_part) {
        found.retain(|(index, _)| !protocols[*index].is_part);
    }
    let error = match found[..] {
        [(index, role)] => {
            let protocol = &protocols[index];
            let Some(open) = protocol.adorned(Adornment::In).next() else {
                return Ok((index, role));
            };
            let open = &protocol.parameters[open].name;
            Diagnostic::error(format!(
                "`{}` cannot be enacted alone: nothing supplies its `in` parameter `{open}`",
                protocol.name
            ))
            .hint("play a role of a protocol that refers to it")
        }
        [] if protocols.is_empty() => Diagnostic::error(format!(
            "there is no role `{}`, as the project has no protocol",
            written.text
        ))
        .hint("add a line such as protocols = [\"shop.bspl\"] above the first table"),
        [] => {
            let full: Vec<_> = all().map(full_name).collect();
            let short =
                all().map(|(index, role)| protocols[index].roles[role].name.written.as_str());
            Diagnostic::error(format!("there is no role `{}`", written.text))
                .hint(format!("the roles are {}", full.join(", ")))
                .suggest(&written.text, short.chain(full.iter().map(String::as_str)))
        }
        _ => Diagnostic::error(format!("several protocols have a role `{role}`")).hint(format!(
            "write one of {}",
            found
                .iter()
                .copied()
                .map(full_name)
                .collect::<Vec<_>>()
                .join(", ")
        )),
    };
    Err(error.at(&written.span, "this role").into())
}
