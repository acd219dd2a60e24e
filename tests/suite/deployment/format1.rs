//! What ragent 0.1 stored resumes to the output that 0.1 gives.

use std::fs;
use std::net::UdpSocket;
use std::time::Duration;

use tempfile::TempDir;

use super::process::Process;
use crate::support::{Ran, ragent, repository};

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

pub fn expected(folder: &TempDir) -> String {
    fs::read_to_string(folder.path().join("expected.txt")).unwrap()
}

fn resume(folder: &TempDir) -> Ran {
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

#[test]
fn an_unsent_datagram_leaves() {
    // The fixture names both ports.
    let (folder, buyer) = (fixture("udp"), UdpSocket::bind("127.0.0.1:28472").unwrap());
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
