//! What ragent 0.1 stored resumes to the output that 0.1 gives.

use std::fs;
use std::net::UdpSocket;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::process::{Dice, Process};
use crate::support::{Ran, ragent, ragent_with_input, repository};

/// A copy of a fixture's project, with its state in `state`.
pub fn fixture(name: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("state")).unwrap();
    let source = repository(&format!("tests/cases/deployment/format1/{name}"));
    for entry in fs::read_dir(source).unwrap().map(Result::unwrap) {
        let is_state = entry.file_name() == "state-1.redb";
        let into = folder.path().join(if is_state { "state" } else { "" });
        fs::copy(entry.path(), into.join(entry.file_name())).unwrap();
    }
    folder
}

/// What the release printed, but for its queues, which lacked the spaces that Jason prints.
pub fn expected(folder: &TempDir) -> String {
    let printed = fs::read_to_string(folder.path().join("expected.txt")).unwrap();
    printed.replace("[2,1][0,1,2]", "[2, 1][0, 1, 2]")
}

pub fn resume(folder: &TempDir) -> Ran {
    ragent(
        folder.path(),
        &["run", "--state", "state", "--virtual-time"],
    )
}

#[test]
fn beliefs_waits_and_enactments_resume() {
    for name in ["beliefs", "waits", "action", "enactments"] {
        let folder = fixture(name);
        let ran = resume(&folder);
        assert_eq!(ran.out, expected(&folder), "{name}: {}", ran.err);
        assert!(ran.status == 0 && !ran.err.contains("edited"), "{ran:?}");
    }
}

/// Held by a test that uses the two ports which the fixture `udp` names.
pub static UDP_PORTS: Mutex<()> = Mutex::new(());

#[test]
fn an_unsent_datagram_leaves() {
    assert_datagram_leaves(fixture("udp"));
}

pub fn assert_datagram_leaves(folder: TempDir) {
    let _ports = UDP_PORTS.lock();
    let buyer = UdpSocket::bind("127.0.0.1:28472").unwrap();
    buyer
        .set_read_timeout(Some(Duration::from_secs(240)))
        .unwrap();
    let mut seller = Process::ragent(folder.path(), &["run", "--state", "state"]);
    let mut datagram = [0; 200];
    let length = buyer.recv(&mut datagram).unwrap();
    assert_eq!(
        datagram[..length],
        fs::read(folder.path().join("datagram.json")).unwrap()
    );
    let pay = r#"[{"schema":"Shop/pay","payload":{"ID":1,"item":"pen","paid":"cash"},"meta":{"system":"shop"}}]"#;
    buyer.send_to(pay.as_bytes(), "127.0.0.1:28471").unwrap();
    assert_eq!(seller.end(0), expected(&folder));
}

#[test]
fn a_trace_is_drawn() {
    let folder = fixture("trace");
    let ran = ragent(folder.path(), &["draw", "run.jsonl", "--format", "mermaid"]);
    let picture = fs::read_to_string(folder.path().join("expected.mmd")).unwrap();
    assert_eq!(ran.out, picture);
}

fn state_files(folder: &TempDir) -> Vec<String> {
    let entries = fs::read_dir(folder.path().join("state")).unwrap();
    let mut names: Vec<String> = entries
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.retain(|name| name != "lock");
    names.sort();
    names
}

/// Upgrades a fixture, and takes no step in it: the environment that it now names ends the run as it starts.
fn upgraded(name: &str) -> Vec<u8> {
    let folder = fixture(name);
    let manifest = folder.path().join("mas.toml");
    let missing = "\n[environment]\ncommand = ['./no-such-program']";
    fs::write(&manifest, fs::read_to_string(&manifest).unwrap() + missing).unwrap();
    assert_eq!(resume(&folder).status, 2);
    assert_eq!(state_files(&folder), ["state-2.redb"]);
    fs::read(folder.path().join("state/state-2.redb")).unwrap()
}

#[test]
fn an_upgrade_that_was_cut_off_at_any_stage_loses_nothing() {
    for name in ["waits", "enactments"] {
        let new = upgraded(name);
        for (file, bytes) in [
            ("state-2.new", &new[..0]),
            ("state-2.new", &new[..new.len() / 2]),
            ("state-2.new", &new[..]),
            ("state-2.redb", &new[..]),
        ] {
            let folder = fixture(name);
            fs::write(folder.path().join("state").join(file), bytes).unwrap();
            assert_eq!(resume(&folder).out, expected(&folder), "{name}: {file}");
            assert_eq!(state_files(&folder), ["state-2.redb"]);
        }
    }
}

#[test]
fn an_upgrade_that_is_killed_loses_nothing() {
    let mut dice = Dice(3);
    for _ in 0..12 {
        let folder = fixture("waits");
        // An environment that never gets ready keeps the process alive.
        let manifest = folder.path().join("mas.toml");
        let original = fs::read_to_string(&manifest).unwrap();
        fs::write(
            &manifest,
            format!("{original}\n[environment]\ncommand = ['sh', '-c', 'cat > /dev/null']"),
        )
        .unwrap();
        let mut run = Process::ragent(
            folder.path(),
            &["run", "--state", "state", "--virtual-time"],
        );
        let start = Instant::now();
        while state_files(&folder) == ["state-1.redb"] {
            assert!(
                start.elapsed() < Duration::from_secs(240),
                "{}",
                run.output()
            );
            std::thread::yield_now();
        }
        std::thread::sleep(Duration::from_micros(dice.below(8000)));
        run.kill();
        println!("{:?}", state_files(&folder));
        fs::write(&manifest, original).unwrap();
        assert_eq!(run.output() + &resume(&folder).out, expected(&folder));
    }
}

#[test]
fn an_old_state_that_is_refused_or_only_looked_into_is_not_upgraded() {
    let folder = fixture("beliefs");
    let stored = || fs::read(folder.path().join("state/state-1.redb")).unwrap();
    let before = stored();
    let ran = ragent_with_input(
        folder.path(),
        &["repl", "--state", "state"],
        "a: ?price(pen, P)\n",
    );
    assert!(ran.out.contains("2.5"), "{ran:?}");
    fs::remove_file(folder.path().join("kid.asl")).unwrap();
    let ran = resume(&folder);
    assert!(
        ran.status == 2 && ran.err.contains("does not fit this project"),
        "{ran:?}"
    );
    assert!(state_files(&folder) == ["state-1.redb"] && stored() == before);
}
