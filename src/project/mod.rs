//! What a `mas.toml` or a `.mas2j` says, and how that becomes a world.

mod deployment;
mod jason;
mod manifest;
#[expect(
    clippy::module_inception,
    reason = "`mod.rs` only lists and re-exports"
)]
mod project;
mod roles;
mod table;

pub(crate) use deployment::{
    Deployment, LARGEST_DATAGRAM, NatsSettings, NodeSettings, UdpSettings,
};
pub(crate) use project::{Group, Project, project_file_in};
pub(crate) use table::Located;
