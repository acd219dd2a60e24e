//! Finds and reads the text of a project. Every read goes through [`Files`].

mod builtin;
mod disk;
mod files;
#[cfg(any(test, feature = "internals"))]
mod in_memory;
mod search;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use disk::disk;
pub(crate) use files::{Files, has_extension, is_source_name};
#[cfg(any(test, feature = "internals"))]
pub(crate) use in_memory::in_memory;
pub(crate) use search::ProjectSources;
