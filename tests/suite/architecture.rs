//! Each folder of the source may use only those in the rows above its own.

use std::path::Path;

use crate::support::repository;

const LAYERS: &[&[&str]] = &[
    &["term"],
    &["syntax"],
    &["protocol"],
    &["agent"],
    &["sources"],
    &["trace"],
    &["world"],
    &["environment"],
    &["project", "runner"],
    &["draw"],
    &["hermes"],
    &["check", "scenario", "store", "net", "scaffold"],
    &["cli", "embed", "internals"],
];

/// What the pure core may not mention.
const OUTSIDE: &[&str] = &[
    "std::fs",
    "std::net",
    "std::thread",
    "std::process",
    "std::env",
    "Instant",
    "SystemTime",
    "println!",
];

fn sources(folder: &Path) -> Vec<(String, String)> {
    let entries = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let read = |path: &Path| {
        let text = std::fs::read_to_string(path).unwrap();
        (
            path.display().to_string(),
            text.split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .to_owned(),
        )
    };
    let is_source = |path: &Path| {
        path.extension().is_some_and(|extension| extension == "rs") && !path.ends_with("tests.rs")
    };
    entries
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                is_source(&path).then(|| read(&path)).into_iter().collect()
            }
        })
        .collect()
}

#[test]
fn imports_point_one_way() {
    for entry in std::fs::read_dir(repository("src"))
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir())
    {
        let folder = entry.file_name().into_string().unwrap();
        let layer = LAYERS
            .iter()
            .position(|layer| layer.contains(&folder.as_str()))
            .unwrap_or_else(|| panic!("src/{folder} has no layer"));
        for (path, text) in sources(&entry.path()) {
            assert!(
                !text.contains("crate::{"),
                "{path}: name one folder in each `use`, so that this test can read it"
            );
            for later in LAYERS[layer + 1..].iter().copied().flatten() {
                assert!(
                    !text.contains(&format!("crate::{later}")),
                    "{path} uses {later}"
                );
            }
        }
    }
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

#[test]
fn the_core_touches_no_clock_file_socket_or_thread() {
    for (path, text) in ["term", "protocol", "agent"]
        .iter()
        .flat_map(|folder| sources(&repository("src").join(folder)))
    {
        let is_benchmark = text.contains("#[ignore");
        OUTSIDE
            .iter()
            .filter(|_| !is_benchmark)
            .for_each(|name| assert!(!text.contains(name), "{path} uses {name}"));
    }
}
