//! What was stored in format 2 resumes to the same output as the fixtures of format 1, whose projects wrote it.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::format1::{self, UDP_PORTS, expected, resume};
use super::process::Process;
use super::samples::{DRIFT, is_writing};
use crate::support::repository;

const FILE: &str = "state-2.redb";

pub fn sample_file(name: &str, file: &str) -> PathBuf {
    repository(&format!("tests/cases/deployment/format2/{name}/{file}"))
}

/// A copy of a fixture's project, with no state.
fn project(name: &str) -> TempDir {
    let folder = format1::fixture(name);
    fs::remove_file(folder.path().join("state/state-1.redb")).unwrap();
    folder
}

/// A copy of a fixture's project, with its sample in `state`. If asked, `write` first makes that sample.
pub fn sample(name: &str, write: impl FnOnce(&TempDir)) -> TempDir {
    let stored = sample_file(name, FILE);
    if is_writing(2) {
        let folder = project(name);
        write(&folder);
        fs::create_dir_all(stored.parent().unwrap()).unwrap();
        fs::copy(folder.path().join("state").join(FILE), &stored).unwrap();
    }
    let folder = project(name);
    fs::copy(stored, folder.path().join("state").join(FILE)).unwrap();
    folder
}

fn kill_after(text: &str, folder: &TempDir) {
    let mut run = Process::ragent(folder.path(), &["run", "--state", "state"]);
    run.expect(text);
    run.kill();
}

#[test]
fn the_stored_samples_of_beliefs_waits_and_enactments_resume() {
    for name in ["beliefs", "waits", "action", "enactments"] {
        let folder = sample(name, |folder| match name {
            "action" => kill_after("launched", folder),
            _ => assert_eq!(resume(folder).status, 0),
        });
        let ran = resume(&folder);
        assert_eq!(ran.out, expected(&folder), "{DRIFT}\n{name}: {}", ran.err);
        assert!(ran.status == 0 && !ran.err.contains("edited"), "{ran:?}");
    }
}

#[test]
fn the_stored_sample_of_a_datagram_leaves() {
    format1::assert_datagram_leaves(sample("udp", |folder| {
        let _ports = UDP_PORTS.lock();
        kill_after("offered", folder);
    }));
}
