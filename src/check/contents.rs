//! What a checked project consists of, for an editor to find its way in.

use std::sync::Arc;

use super::flow::Outside;
use crate::agent::Roles;
use crate::project::Group;
use crate::protocol::Protocol;
use crate::term::{Source, Sym};

#[derive(Default)]
#[cfg_attr(
    not(feature = "lsp"),
    expect(dead_code, reason = "only an editor reads it")
)]
pub(crate) struct Contents {
    pub programs: Vec<Program>,
    pub protocols: Vec<Arc<Protocol>>,
    pub protocol_files: Vec<Arc<Source>>,
    pub commitment_files: Vec<Arc<Source>>,
    pub outside: Outside,
}

#[cfg_attr(
    not(feature = "lsp"),
    expect(dead_code, reason = "only an editor reads it")
)]
pub(crate) struct Program {
    /// `None` for a file that `.create_agent` names.
    pub group: Option<Group>,
    pub agents: Vec<Sym>,
    /// With all that they include.
    pub sources: Vec<Arc<Source>>,
    pub roles: Option<Arc<Roles>>,
}

impl Contents {
    /// The built-in files that the protocols refer to are added to `files`.
    pub(super) fn of_protocols(
        protocols: Vec<Arc<Protocol>>,
        mut files: Vec<Arc<Source>>,
    ) -> Contents {
        for schema in protocols.iter().flat_map(|it| &it.schemas) {
            if files.iter().all(|it| it.name != schema.span.source.name) {
                files.push(schema.span.source.clone());
            }
        }
        Contents {
            protocols,
            protocol_files: files,
            ..Contents::default()
        }
    }
}
