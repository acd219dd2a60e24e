//! `ragent run --trace`.

use std::path::Path;

use serde_json::Value;

use crate::support::{project, ragent, repository};

pub fn records(file: &Path) -> Vec<Value> {
    std::fs::read_to_string(file)
        .unwrap()
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

#[test]
fn a_trace_tells_what_each_agent_did_in_order() {
    let folder = project(&[
        ("mas.toml", "[agents.a]\n[agents.b]"),
        (
            "a.asl",
            "calm. !go. +!go <- .print(one); -calm; .send(b, tell, hi); .print(two).",
        ),
        ("b.asl", ""),
    ]);
    assert_eq!(
        ragent(folder.path(), &["run", "--trace", "t.jsonl"]).status,
        0
    );
    let records = records(&folder.path().join("t.jsonl"));
    assert_eq!(
        (&records[0]["format"], &records[0]["version"]),
        (&"ragent-trace".into(), &1.into())
    );
    let story = |agent: &str| {
        let own = records.iter().filter(|record| record["agent"] == agent);
        own.map(|record| record["event"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(story("a"), "start believe push print forget send print pop");
    assert_eq!(story("b"), "start receive believe");
}

#[test]
fn tracing_does_not_change_a_run() {
    // The clock counts cycles, so one more event would show.
    let timed = "!go. +!go <- for (.range(I, 1, 5)) { !attempt(offer(I, book, 1)) }; .wait(1); .nano_time(T); .print(T).
        +payment[id(I)] <- .nano_time(T); .print(I, \" \", T).";
    let protocol =
        std::fs::read_to_string(repository("protocols/ebusiness/iteration1.bspl")).unwrap();
    let folder = project(&[
        ("p.bspl", &protocol),
        (
            "mas.toml",
            "protocols = [\"p.bspl\"]\n[agents.s]\nroles = [\"Seller\"]\n[agents.b]\nroles = [\"Buyer\"]",
        ),
        ("s.asl", timed),
        (
            "b.asl",
            "+enabled(accept[id(I)]) <- !attempt(accept(I, _, _, yes)); !attempt(payment(I, _, _, 1)).",
        ),
    ]);
    for project in [folder.path().to_owned(), repository("mas.toml")] {
        let run = |more: &[&str]| {
            let ran = ragent(
                folder.path(),
                &[&["run", project.to_str().unwrap(), "--virtual-time"], more].concat(),
            );
            assert!(ran.status == 0 && !ran.out.is_empty(), "{ran:?}");
            ran.out
        };
        assert_eq!(run(&["--trace", "1.jsonl", "--threads", "1"]), run(&[]));
        run(&["--trace", "2.jsonl", "--threads", "3"]);
        assert_eq!(
            records(&folder.path().join("1.jsonl")),
            records(&folder.path().join("2.jsonl"))
        );
    }
}

#[test]
fn a_trace_never_takes_the_place_of_a_source() {
    let folder = project(&[("a.asl", "b.")]);
    for path in ["a.asl", "absent/t.jsonl"] {
        assert_eq!(
            ragent(folder.path(), &["run", "a.asl", "--trace", path]).status,
            2
        );
    }
    assert_eq!(
        std::fs::read_to_string(folder.path().join("a.asl")).unwrap(),
        "b."
    );
}
