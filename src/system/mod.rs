//! A project, the world of agents made from it, and the scheduler that runs that world.

mod builtin;
mod clock;
mod control;
mod deployment;
mod environment;
mod files;
pub(crate) mod hermes;
mod jason;
mod link;
mod manifest;
mod profile;
mod project;
mod requests;
mod residence;
mod roles;
mod round;
mod runner;
mod society;
mod table;
#[cfg(test)]
mod tests;
pub(crate) mod trace;
mod workers;
mod world;

pub(crate) use clock::Clock;
pub(crate) use deployment::{
    Deployment, LARGEST_DATAGRAM, NatsSettings, NodeSettings, UdpSettings,
};
#[cfg(any(test, feature = "internals"))]
pub(crate) use environment::change_in;
pub(crate) use environment::{Change, Environment, Medium, PYTHON_HELPER, Stimulus, parse_value};
pub(crate) use files::{Disk, has_extension, is_source_name, read_source};
pub(crate) use link::Link;
pub(crate) use profile::Profile;
pub(crate) use project::project_file_in;
pub(crate) use project::{Group, Project};
pub(crate) use residence::{Belongings, Departure, Surroundings};
pub(crate) use runner::{Console, Runner};
pub(crate) use society::Supplier;
pub(crate) use society::View;
pub(crate) use table::Located;
pub(crate) use workers::Workers;
pub(crate) use world::{Output, World};
