//! The root of the Gradle or Maven build that a project file lies in.

use std::path::{Path, PathBuf};

use super::files::Files;

const BUILD_FILES: [&str; 3] = ["build.gradle", "build.gradle.kts", "pom.xml"];

/// Those tools run a project from their root, though its file may lie under `src`. With no such root, the folder itself.
pub(crate) fn build_root(files: &dyn Files, folder: &Path) -> PathBuf {
    let whole = files.identity(&Path::new(".").join(folder));
    let depth = whole.iter().rev().take(4).position(|name| name == "src");
    let above = depth.map(|depth| (0..=depth).fold(folder.to_owned(), |path, _| parent(&path)));
    let is_root = |path: &PathBuf| {
        BUILD_FILES
            .iter()
            .any(|name| files.is_file(&path.join(name)))
    };
    above.filter(is_root).unwrap_or_else(|| folder.into())
}

fn parent(path: &Path) -> PathBuf {
    match (path.file_name(), path.parent()) {
        (Some(_), Some(parent)) => parent.into(),
        _ => path.join(".."),
    }
}
