//! Converts between an agent and the types of [`crate::snapshot`].

mod changes;
mod mail;
mod outer_frames;
mod program;
mod restore;
mod restore_enactments;
mod restore_parts;
mod restore_scopes;
mod save;
mod save_collections;
mod searches;
mod steps;
mod temporaries;

pub(crate) use changes::Saved;
pub(crate) use restore::Restorer;
