//! The machine's own files.

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::{DirEntry, WalkDir};

use super::files::{Entry, Files, PathKind};
use crate::syntax::Diagnostic;

struct Disk;

pub(crate) fn disk() -> Arc<dyn Files> {
    Arc::new(Disk)
}

impl Files for Disk {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let file = std::fs::File::open(path)?;
        file.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn kind(&self, path: &Path) -> Option<PathKind> {
        Some(match path.metadata().ok()? {
            found if found.is_file() => PathKind::File,
            found if found.is_dir() => PathKind::Folder,
            _ => PathKind::Other,
        })
    }

    fn walk(
        &self,
        folder: &Path,
        depth: usize,
        enters: &dyn Fn(&OsStr) -> bool,
    ) -> Vec<Result<Entry, Diagnostic>> {
        let root = if folder.as_os_str().is_empty() {
            Path::new(".")
        } else {
            folder
        };
        let entry = |found: DirEntry| Entry {
            path: found
                .path()
                .strip_prefix(root)
                .unwrap_or(found.path())
                .into(),
            is_folder: found.file_type().is_dir(),
        };
        let unreadable = |error: walkdir::Error| {
            let path = error.path().unwrap_or(root).display();
            let why = error
                .io_error()
                .map_or(error.to_string(), ToString::to_string);
            Diagnostic::error(format!("cannot read {path}: {why}"))
        };
        WalkDir::new(root)
            .min_depth(1)
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|found| !found.file_type().is_dir() || enters(found.file_name()))
            .map(|found| found.map(entry).map_err(unreadable))
            .collect()
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| path.to_owned())
    }
}
