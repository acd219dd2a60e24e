//! What an editor asks about a project: its faults, what a word stands for, and what may be typed next.
//!
//! Nothing here knows the protocol that editors speak; `lsp` does.

mod colours;
mod completion;
mod hover;
mod index;
mod navigation;
mod programs;
mod protocols;
mod rename;
mod scenarios;
mod symbol;
mod symbols;
mod workspace;

pub(crate) use colours::{Colour, colours};
pub(crate) use completion::{Choice, completions};
pub(crate) use hover::hover;
pub(crate) use index::Index;
pub(crate) use navigation::{definitions, references};
pub(crate) use rename::{check_renamable, rename};
pub(crate) use symbol::{Kind, Occurrence};
pub(crate) use symbols::{Heading, headings};
pub(crate) use workspace::Workspace;
