//! Every stored format must be read for ever. `tests/cases/deployment/sample` has a state in each.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::support::{ragent, repository};

const CURRENT: u32 = 2;

pub const DRIFT: &str = "a stored sample is no longer read as it was written, so the stored format has changed. \
    If that format is released, undo the change, or raise the version and convert from the old one. \
    If it is not, write the samples again: RAGENT_WRITE_SAMPLES=1 cargo test stored_sample -- --include-ignored";

/// Whether the samples of this version are to be written again.
pub fn is_writing(version: u32) -> bool {
    version == CURRENT && std::env::var_os("RAGENT_WRITE_SAMPLES").is_some()
}

pub fn project_file() -> String {
    repository("tests/cases/deployment/sample/mas.toml")
        .display()
        .to_string()
}

fn sample(kind: &str, version: u32) -> PathBuf {
    repository(&format!(
        "tests/cases/deployment/sample/{kind}/state-{version}.redb"
    ))
}

/// For each version, a folder with a copy of its sample in `state`. If asked, `write` first makes the newest.
pub fn copies(kind: &str, write: impl FnOnce(&Path)) -> Vec<TempDir> {
    if is_writing(CURRENT) {
        let folder = tempfile::tempdir().unwrap();
        write(folder.path());
        fs::create_dir_all(sample(kind, CURRENT).parent().unwrap()).unwrap();
        fs::copy(
            folder.path().join(format!("state/state-{CURRENT}.redb")),
            sample(kind, CURRENT),
        )
        .unwrap();
    }
    let copy = |version| {
        let folder = tempfile::tempdir().unwrap();
        fs::create_dir(folder.path().join("state")).unwrap();
        fs::copy(
            sample(kind, version),
            folder.path().join(format!("state/state-{version}.redb")),
        )
        .unwrap();
        folder
    };
    (1..=CURRENT).map(copy).collect()
}

#[test]
fn the_stored_sample_of_a_whole_project_goes_on() {
    let run = |folder: &Path| {
        ragent(
            folder,
            &["run", &project_file(), "--state", "state", "--virtual-time"],
        )
    };
    let expected = [
        "pen paid cash",
        "learnt 2",
        "learnt timer",
        "resumed",
        "joined",
        "pen May m::door [a,b] 39 {red} [seller] false",
        "seller-2",
        "cup paid cash",
    ];
    for folder in copies("whole", |folder| {
        assert_eq!(run(folder).out, "[seller] learnt 1\n")
    }) {
        let ran = run(folder.path());
        let lines: Vec<&str> = ran
            .out
            .lines()
            .map(|line| line.trim_start_matches("[seller] "))
            .collect();
        assert!(lines == expected && ran.err.is_empty(), "{DRIFT}\n{ran:#?}");
    }
}
