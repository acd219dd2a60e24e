//! Finds and reads the text of a project. Every read goes through [`Files`].

mod build_root;
mod builtin;
mod disk;
mod files;
mod in_memory;
mod parses;
mod remembering;
mod search;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "lsp")]
mod unsaved;

pub(crate) use build_root::build_root;
pub(crate) use disk::disk;
pub(crate) use files::{Files, has_extension, is_source_name};
pub(crate) use in_memory::in_memory;
pub(crate) use parses::Parses;
pub(crate) use remembering::Remembering;
pub(crate) use search::{PARAMETERS, ProjectSources};
#[cfg(feature = "lsp")]
pub(crate) use unsaved::Unsaved;
