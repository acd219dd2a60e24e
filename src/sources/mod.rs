//! Finds and reads the text of a project.

mod builtin;
mod disk;

pub(crate) use disk::{Disk, has_extension, is_source_name, read_source};
