//! Keeps each file as it was first read, so that a copy of a run has the run's sources, whatever has been edited since.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::files::{Entry, Files, PathKind};
use crate::syntax::Diagnostic;
use crate::threads::locked;

pub(crate) struct Remembering {
    files: Arc<dyn Files>,
    /// A file that is read again is as it was the first time.
    is_frozen: bool,
    read: Mutex<BTreeMap<PathBuf, Vec<u8>>>,
}

impl Remembering {
    #[cfg(feature = "http")]
    pub fn new(files: Arc<dyn Files>) -> Arc<Remembering> {
        Remembering::with(files, false)
    }

    /// For many runs that must all have the same sources.
    pub fn frozen(files: Arc<dyn Files>) -> Arc<Remembering> {
        Remembering::with(files, true)
    }

    fn with(files: Arc<dyn Files>, is_frozen: bool) -> Arc<Remembering> {
        let read = Mutex::default();
        Arc::new(Remembering {
            files,
            is_frozen,
            read,
        })
    }

    pub fn all_read(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let read = locked(&self.read);
        read.clone()
    }
}

impl Files for Remembering {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        let read = || locked(&self.read);
        if let Some(bytes) = read().get(path).filter(|_| self.is_frozen) {
            return Ok(bytes.clone());
        }
        let bytes = self.files.read(path, most)?;
        read().entry(path.into()).or_insert_with(|| bytes.clone());
        Ok(bytes)
    }

    fn kind(&self, path: &Path) -> Option<PathKind> {
        self.files.kind(path)
    }

    fn walk(
        &self,
        folder: &Path,
        depth: usize,
        enters: &dyn Fn(&OsStr) -> bool,
    ) -> Vec<Result<Entry, Diagnostic>> {
        self.files.walk(folder, depth, enters)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        self.files.identity(path)
    }
}
