//! What all handlers share.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use super::access::Callers;
use super::door::Door;
use super::viewer::Viewer;
use crate::sources::{ProjectSources, Remembering};
use crate::world::Origins;

pub(super) struct Service {
    pub door: Door,
    pub callers: Callers,
    pub openapi: String,
    pub beginnings: Arc<Beginnings>,
    pub viewer: Arc<Mutex<Viewer>>,
    /// How many responses have had each status.
    pub statuses: Mutex<BTreeMap<u16, u64>>,
}

/// What a copy of the run needs beside its world.
pub(super) struct Beginnings {
    pub project: PathBuf,
    pub sources: ProjectSources,
    pub files: Arc<Remembering>,
    pub origins: Origins,
}
