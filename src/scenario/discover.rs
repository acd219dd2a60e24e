//! Finds the files that hold tests.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::suite::is_test_plan;
use crate::sources::{Files, has_extension};
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Item, Options};

/// Folders of build products and of other people's code.
const SKIPPED: [&str; 3] = ["target", "build", "node_modules"];

/// A file whose test plan does not parse counts too, so that its error is not passed over.
fn has_test_plans(files: &Arc<dyn Files>, path: &Path) -> bool {
    let Ok(source) = files.source(path) else {
        return false;
    };
    let mut labels = source
        .text
        .split('@')
        .skip(1)
        .filter_map(|after| after.split_once(']')?.0.split_once('['));
    if !labels.any(|(_, annots)| annots.split(',').any(|annot| annot.trim() == "test"))
        && !source.text.contains("test]")
    {
        return false;
    }
    let (items, errors) = asl::parse_program(&source, &Options::default());
    crate::syntax::has_errors(&errors)
        || items
            .iter()
            .any(|item| matches!(item, Item::Plan(plan) if plan.term.as_plan().is_some_and(is_test_plan)))
}

/// The files named, and those in the folders named, each once and in order.
pub(crate) fn discover(
    files: &Arc<dyn Files>,
    paths: &[PathBuf],
) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut found = Vec::new();
    for path in paths {
        if files.is_folder(path) {
            search(files, path, &mut found)?;
        } else if has_extension(path, "scenario") || has_extension(path, "asl") {
            found.push(path.clone());
        } else {
            files.source(path)?;
            return Err(
                Diagnostic::error(format!("{} holds no tests", path.display()))
                    .hint("give a folder, a .scenario file, or an .asl file with @[test] plans"),
            );
        }
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|path| seen.insert(files.identity(path)));
    Ok(found)
}

fn search(
    files: &Arc<dyn Files>,
    folder: &Path,
    found: &mut Vec<PathBuf>,
) -> Result<(), Diagnostic> {
    let is_hidden = |name: &OsStr| name.as_encoded_bytes().starts_with(b".");
    let enters = |name: &OsStr| !is_hidden(name) && SKIPPED.iter().all(|skipped| name != *skipped);
    for entry in files.walk(folder, usize::MAX, &enters) {
        let entry = entry?;
        if entry.is_folder || entry.path.file_name().is_some_and(is_hidden) {
            continue;
        }
        let path = folder.strip_prefix(".").unwrap_or(folder).join(entry.path);
        if has_extension(&path, "scenario")
            || has_extension(&path, "asl") && has_test_plans(files, &path)
        {
            found.push(path);
        }
    }
    Ok(())
}
