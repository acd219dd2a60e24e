//! Where files are read from: the disk, or text that has not been saved.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use crate::syntax::Diagnostic;

pub(crate) trait Files: Send + Sync {
    /// The first `most` bytes of a file, or all of a shorter one.
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>>;

    /// `None` if there is nothing at this path.
    fn kind(&self, path: &Path) -> Option<PathKind>;

    /// What a folder holds, down to `depth` levels: in order of name, and each folder before its contents.
    ///
    /// A folder whose name `enters` refuses is left out. A link to a folder counts as a file, as it could
    /// lead back here. The empty path is the working directory.
    fn walk(
        &self,
        folder: &Path,
        depth: usize,
        enters: &dyn Fn(&OsStr) -> bool,
    ) -> Vec<Result<Entry, Diagnostic>>;

    /// The same for all paths that lead to one file.
    fn identity(&self, path: &Path) -> PathBuf;

    fn exists(&self, path: &Path) -> bool {
        self.kind(path).is_some()
    }

    fn is_file(&self, path: &Path) -> bool {
        self.kind(path) == Some(PathKind::File)
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.kind(path) == Some(PathKind::Folder)
    }

    /// The names directly in a folder. There are none if it cannot be read.
    fn names_in(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = self.walk(folder, 1, &|_| true).into_iter().flatten();
        entries.map(|entry| entry.path).collect()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PathKind {
    File,
    Folder,
    /// Such as a pipe or a device.
    Other,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Entry {
    /// Relative to the folder that was walked.
    pub path: PathBuf,
    pub is_folder: bool,
}

/// Ignores case, as Windows does.
pub(crate) fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

/// An output file must not have such a name, or a slip would overwrite a source.
pub(crate) fn is_source_name(path: &Path) -> bool {
    [
        "asl", "bspl", "cupid", "toml", "mas2j", "jcm", "scenario", "java", "py",
    ]
    .iter()
    .any(|source| has_extension(path, source))
}
