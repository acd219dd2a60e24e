//! What a `mas.toml`, a `.mas2j` or a `.jcm` says, and how that becomes a world.

mod deployment;
mod group;
mod jacamo;
mod jason;
mod java;
mod load;
mod manifest;
mod open;
mod parameters;
#[expect(
    clippy::module_inception,
    reason = "`mod.rs` only lists and re-exports"
)]
mod project;
mod roles;
mod services;
mod table;

pub(crate) use deployment::{
    Deployment, LARGEST_DATAGRAM, NatsSettings, NodeSettings, UdpSettings, is_node_name,
};
pub(crate) use group::Group;
pub(crate) use open::project_file_in;
pub(crate) use parameters::{Given, Parameters, as_count, as_text, given_twice};
pub(crate) use project::Project;
pub(crate) use table::Located;
