//! Finds the files that hold tests.

use std::path::{Path, PathBuf};

use super::suite::is_test_plan;
use crate::agent::Limits;
use crate::sources::{has_extension, read_source};
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Item, Options};

/// Folders of build products and of other people's code.
const SKIPPED: [&str; 3] = ["target", "build", "node_modules"];

/// A file whose test plan does not parse counts too, so that its error is not passed over.
fn has_test_plans(path: &Path) -> bool {
    let Ok(source) = read_source(path, &Limits::default()) else {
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
            .any(|item| matches!(item, Item::Plan(plan) if is_test_plan(&plan.term)))
}

/// The files named, and those in the folders named, each once and in order.
pub(crate) fn discover(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            search(path, &mut found)?;
        } else if has_extension(path, "scenario") || has_extension(path, "asl") {
            found.push(path.clone());
        } else {
            read_source(path, &Limits::default())?;
            return Err(
                Diagnostic::error(format!("{} holds no tests", path.display()))
                    .hint("give a folder, a .scenario file, or an .asl file with @[test] plans"),
            );
        }
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}

fn search(folder: &Path, found: &mut Vec<PathBuf>) -> Result<(), Diagnostic> {
    let entries = std::fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let mut entries = entries
        .map_err(|why| Diagnostic::error(format!("cannot read {}: {why}", folder.display())))?;
    entries.sort_by_key(std::fs::DirEntry::file_name);
    for entry in entries {
        let (name, path) = (entry.file_name(), entry.path());
        let path = path.strip_prefix(".").unwrap_or(&path);
        if name.as_encoded_bytes().starts_with(b".") {
            continue;
        }
        // A link to a folder is not followed, as it could lead back here.
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            if !SKIPPED.iter().any(|skipped| name == *skipped) {
                search(path, found)?;
            }
        } else if has_extension(path, "scenario")
            || has_extension(path, "asl") && has_test_plans(path)
        {
            found.push(path.to_owned());
        }
    }
    Ok(())
}
