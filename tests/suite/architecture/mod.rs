//! Imports run one way, between folders and between files, and the core does no input or output.

mod modules;
mod planted;
mod references;
mod rules;

use crate::support::repository;
use rules::Architecture;

/// A folder may use only those before it.
const ORDER: &[&str] = &[
    "short_cuts",
    "limits",
    "term",
    "footprint",
    "snapshot",
    "syntax",
    "json",
    "protocol",
    "commitment",
    "compile",
    "query",
    "agent",
    "describe",
    "threads",
    "sources",
    "trace",
    "world",
    "environment",
    "project",
    "memory",
    "runner",
    "sweep",
    "net",
    "durable",
    "scenario",
    "draw",
    "live",
    "hermes",
    "check",
    "overview",
    "editor",
    "lsp",
    "scaffold",
    "embed",
    "cli",
    "python",
    "internals",
];

/// The folders that touch no clock, file, socket or thread.
const CORE: &[&str] = &[
    "short_cuts",
    "limits",
    "describe",
    "term",
    "footprint",
    "syntax",
    "protocol",
    "commitment",
    "compile",
    "query",
    "snapshot",
    "agent",
];

#[test]
fn imports_run_one_way_and_the_core_is_pure() {
    let source = Architecture::read(&repository("src"));
    let mut unlisted = source.folders();
    unlisted.retain(|folder| !ORDER.contains(folder));
    assert!(unlisted.is_empty(), "add {unlisted:?} to ORDER");

    let mut faults = Vec::new();
    for breach in source.against_the_order(ORDER) {
        faults.push(format!("against the order of folders: {breach}"));
    }
    for edges in source.cycles() {
        faults.push(format!("a cycle of files:\n  {}", edges.join("\n  ")));
    }
    for breach in source.impurities(CORE) {
        faults.push(format!("input or output in the core: {breach}"));
    }
    assert!(faults.is_empty(), "\n{}", faults.join("\n"));
}

/// `cargo install --git` looks for packages in every folder that is not hidden, and must find one.
#[test]
fn no_visible_folder_holds_a_second_package() {
    for path in crate::support::folders_in("") {
        let is_hidden = path.file_name().unwrap().to_string_lossy().starts_with('.');
        assert!(
            is_hidden || !path.join("Cargo.toml").exists(),
            "{}",
            path.display()
        );
    }
}
