//! Files that exist only in memory. Nothing read through them reaches the disk.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use super::files::{Entry, Files, PathKind};
use crate::syntax::Diagnostic;

/// By the identity of each path.
struct InMemory(BTreeMap<PathBuf, Vec<u8>>);

/// The folders are those that the paths name.
pub(crate) fn in_memory(files: &[(&str, impl AsRef<[u8]>)]) -> Arc<dyn Files> {
    let files = files
        .iter()
        .map(|(path, bytes)| (normalized(Path::new(path)), bytes.as_ref().to_vec()));
    Arc::new(InMemory(files.collect()))
}

/// Without `.`, and without any `..` that follows a name.
fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

impl Files for InMemory {
    fn read(&self, path: &Path, most: u64) -> io::Result<Vec<u8>> {
        match self.0.get(&normalized(path)) {
            Some(bytes) => Ok(bytes.iter().copied().take(most as usize).collect()),
            None if self.is_folder(path) => Err(io::ErrorKind::IsADirectory.into()),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn kind(&self, path: &Path) -> Option<PathKind> {
        let path = normalized(path);
        let inside = self.0.keys().find(|file| file.starts_with(&path))?;
        Some(if *inside == path {
            PathKind::File
        } else {
            PathKind::Folder
        })
    }

    fn walk(
        &self,
        folder: &Path,
        depth: usize,
        enters: &dyn Fn(&OsStr) -> bool,
    ) -> Vec<Result<Entry, Diagnostic>> {
        let (folder, mut entries) = (normalized(folder), BTreeSet::new());
        for file in self.0.keys().flat_map(|file| file.strip_prefix(&folder)) {
            let mut path = PathBuf::new();
            for name in file.iter().take(depth) {
                path.push(name);
                let is_folder = path != file;
                if is_folder && !enters(name) {
                    break;
                }
                let path = path.clone();
                entries.insert(Entry { path, is_folder });
            }
        }
        entries.into_iter().map(Ok).collect()
    }

    fn identity(&self, path: &Path) -> PathBuf {
        normalized(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_answers_as_the_disk_does() {
        let folder = tempfile::tempdir().unwrap();
        let paths = ["a.asl", "a/b.asl", "a/c/d.asl", "a-b/e", "skipped/f", "z"];
        let paths = paths.map(|path| folder.path().join(path));
        for path in &paths {
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, "text").unwrap();
        }
        let texts = paths
            .each_ref()
            .map(|path| (path.to_str().unwrap(), "text"));
        let (memory, disk) = (in_memory(&texts), crate::sources::disk());
        for path in ["", "a", "./a/c", "a/../z", "a.asl", "missing"] {
            let path = folder.path().join(path);
            assert!(memory.kind(&path) == disk.kind(&path), "{path:?}");
            assert_eq!(memory.read(&path, 3).ok(), disk.read(&path, 3).ok());
            for depth in [1, 2, usize::MAX] {
                let walk = |files: &dyn Files| -> Vec<Entry> {
                    let entries = files.walk(&path, depth, &|name| name != "skipped");
                    entries.into_iter().flatten().collect()
                };
                assert_eq!(walk(&*memory), walk(&*disk), "{path:?} to {depth}");
            }
        }
    }
}
