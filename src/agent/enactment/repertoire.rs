//! All the protocols of a project, from which the roles of each program are taken.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::contracts::ContractTerms;
use super::roles::Roles;
use crate::commitment::Contract;
use crate::protocol::adapter::{Adapter, Players, Vocabulary};
use crate::protocol::{Name, Protocol, RoleId};
use crate::syntax::Diagnostic;
use crate::syntax::bspl::Adornment;
use crate::term::Sym;

/// The index of a protocol in the project, and one of its roles.
pub(crate) type Part = (usize, RoleId);

#[derive(Default)]
pub(crate) struct Repertoire {
    pub protocols: Vec<Arc<Protocol>>,
    /// For each protocol, as the project file lists them.
    pub players: Vec<Arc<Players>>,
    /// For each protocol, its commitments if it has any.
    pub contracts: Vec<Option<Arc<Contract>>>,
}

impl Repertoire {
    pub fn is_empty(&self) -> bool {
        self.protocols.is_empty()
    }

    /// Every role of every protocol.
    pub fn parts(&self) -> impl Iterator<Item = Part> + '_ {
        all_parts(&self.protocols)
    }

    /// Those that can be named without their protocol, if no other has a role of that name.
    pub fn main_parts(&self) -> impl Iterator<Item = Part> + '_ {
        self.parts().filter(|&(index, _)| {
            let protocol = &self.protocols[index];
            !protocol.is_part && protocol.adorned(Adornment::In).next().is_none()
        })
    }

    /// The names of the protocol and the role, as they are stored and sent.
    pub fn names_of(&self, (index, role): Part) -> (Sym, Sym) {
        let protocol = &self.protocols[index];
        (atom(&protocol.name), atom(&protocol.roles[role].name))
    }

    pub fn part_named(&self, protocol: &Sym, role: &Sym) -> Option<Part> {
        let mut all = self.protocols.iter();
        let index = all.position(|it| it.name.atom == protocol.as_str())?;
        let mut roles = self.protocols[index].roles.iter();
        Some((index, roles.position(|it| it.name.atom == role.as_str())?))
    }

    /// `None` for no parts.
    pub fn roles(&self, parts: &BTreeSet<Part>) -> Option<Arc<Roles>> {
        let parts = Vec::from_iter(parts.iter().copied());
        let adapters = (parts.chunk_by(|a, b| a.0 == b.0))
            .map(|same| self.adapter(same[0].0, same.iter().map(|(_, role)| *role).collect()));
        let adapters = Vec::from_iter(adapters);
        let contracts = adapters.iter().enumerate().filter_map(|(at, adapter)| {
            let contract = self.contracts[adapter.players.protocol()].clone()?;
            Some(ContractTerms::new(at, adapter, contract))
        });
        let contracts = contracts.collect();
        (!parts.is_empty()).then(|| Arc::new(Roles::new(adapters, contracts)))
    }

    /// One for each protocol that can be enacted.
    pub fn vocabularies(&self) -> Vec<Vocabulary> {
        let is_closed =
            |&index: &usize| (self.protocols[index].adorned(Adornment::In)).count() == 0;
        let closed = (0..self.protocols.len()).filter(is_closed);
        (closed.map(|index| Vocabulary::of(&self.adapter(index, Vec::new())))).collect()
    }

    fn adapter(&self, index: usize, roles: Vec<RoleId>) -> Adapter {
        let (protocol, players) = (&self.protocols[index], &self.players[index]);
        Adapter::new(protocol.clone(), roles, players.clone())
    }
}

impl Roles {
    /// The roles that agents with these can play.
    pub fn parts(&self) -> impl Iterator<Item = Part> + '_ {
        self.adapters.iter().flat_map(|adapter| {
            let roles = (0..adapter.protocol.roles.len()).filter(|&role| adapter.plays(role));
            roles.map(|role| (adapter.players.protocol(), role))
        })
    }

    /// Given the index of a protocol in the project, its index among these.
    pub fn protocol_numbered(&self, in_project: usize) -> Option<usize> {
        (self.adapters.iter()).position(|adapter| adapter.players.protocol() == in_project)
    }
}

fn atom(name: &Name) -> Sym {
    Sym::new(&name.atom)
}

fn all_parts(protocols: &[Arc<Protocol>]) -> impl Iterator<Item = Part> + '_ {
    (protocols.iter().enumerate())
        .flat_map(|(index, protocol)| (0..protocol.roles.len()).map(move |role| (index, role)))
}

/// `Role` or `Protocol.Role`, spelt as in BSPL or as in AgentSpeak. A protocol that is part of another
/// is meant only when it is named.
pub(crate) fn find_role(
    written: &str,
    protocols: &[Arc<Protocol>],
) -> Result<Part, Box<Diagnostic>> {
    let (qualifier, role) = written
        .rsplit_once('.')
        .map_or((None, written), |(protocol, role)| (Some(protocol), role));
    let is = |name: &Name, text: &str| name.written == text || name.atom == text;
    let all = || all_parts(protocols);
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
            written
        ))
        .hint("add a line such as protocols = [\"shop.bspl\"] above the first table"),
        [] => {
            let full: Vec<_> = all().map(full_name).collect();
            let short =
                all().map(|(index, role)| protocols[index].roles[role].name.written.as_str());
            Diagnostic::error(format!("there is no role `{}`", written))
                .hint(format!("the roles are {}", full.join(", ")))
                .suggest(written, short.chain(full.iter().map(String::as_str)))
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
    Err(error.into())
}
