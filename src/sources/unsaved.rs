//! Files as an editor has them: its unsaved text, over what is on the disk.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::files::{Entry, Files, PathKind};
use crate::syntax::Diagnostic;

#[derive(Clone)]
pub(crate) struct Unsaved {
    saved: Arc<dyn Files>,
    /// By the identity of each path.
    pub texts: BTreeMap<PathBuf, Arc<str>>,
}

impl Unsaved {
    pub fn over(saved: Arc<dyn Files>) -> Unsaved {
        let texts = BTreeMap::new();
        Unsaved { saved, texts }
    }
}

impl Files for Unsaved {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        match self.texts.get(&self.identity(path)) {
            Some(text) => Ok(text.as_bytes()[..text.len().min(most as usize)].to_vec()),
            None => self.saved.read(path, most),
        }
    }

    fn kind(&self, path: &Path) -> Option<PathKind> {
        let is_new = || self.texts.contains_key(&self.identity(path));
        (self.saved.kind(path)).or_else(|| is_new().then_some(PathKind::File))
    }

    fn walk(
        &self,
        folder: &Path,
        depth: usize,
        enters: &dyn Fn(&OsStr) -> bool,
    ) -> Vec<Result<Entry, Diagnostic>> {
        self.saved.walk(folder, depth, enters)
    }

    /// A file that has never been saved is known by its folder.
    fn identity(&self, path: &Path) -> PathBuf {
        match (self.saved.exists(path), path.parent(), path.file_name()) {
            (false, Some(folder), Some(name)) => self.saved.identity(folder).join(name),
            _ => self.saved.identity(path),
        }
    }
}
