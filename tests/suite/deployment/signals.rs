//! A signal ends a run whose step does not end.

use std::process::{Command, Stdio};

use super::process::{Process, ragent_command};
use crate::support::{project, ragent_with_input};

const ENDLESS: &str = "limits.query_steps = 4294967295\n[agents.a]\n";

#[test]
fn a_query_is_abandoned_and_the_last_commit_stays() {
    let source = "!g. +!g <- +kept; .print(busy); .wait(20); ?(.assertz(lost) & my.begin & .range(_, 1, 1e15) & false).";
    let begin = r#"[actions.my]
        command = ['sh', '-c', 'read l; echo begun >&2; echo "{\"type\":\"answers\",\"answers\":[[]]}"; read l']"#;
    let folder = project(&[
        ("mas.toml", &format!("{ENDLESS}{begin}")),
        ("a.asl", source),
    ]);
    let mut busy = Process::ragent(folder.path(), &["run", "--state", "s"]);
    busy.expect("begun");
    assert!(busy.signal("INT").contains("abandoned"));
    let ran = ragent_with_input(
        folder.path(),
        &["repl", "--state", "s"],
        "?kept & not lost\n",
    );
    assert_eq!(ran.out, "yes\n");
}

#[test]
fn a_child_that_never_answers_is_not_waited_for_nor_left_behind() {
    for (table, step) in [("environment", "go"), ("actions.my", "my.go")] {
        let script = "trap \"\" INT TERM; echo $PYTHONPATH > lent; mkfifo alive; sleep 900 3<> alive & echo begun >&2; wait";
        let manifest =
            format!("{ENDLESS}[{table}]\ntimeout = 900\ncommand = ['sh', '-c', '{script}']");
        let folder = project(&[
            ("mas.toml", &manifest),
            ("a.asl", &format!("!g. +!g <- {step}.")),
        ]);
        let mut blocked = Process::ragent(folder.path(), &["run"]);
        blocked.expect("begun");
        let alive = std::fs::File::open(folder.path().join("alive")).unwrap();
        assert!(!blocked.signal("TERM").contains("has ended"));
        // It ends when its last writer has.
        std::io::read_to_string(alive).unwrap();
        let lent = std::fs::read_to_string(folder.path().join("lent")).unwrap();
        assert!(!std::fs::exists(lent.trim().rsplit(':').next().unwrap()).unwrap());
    }
}

#[test]
fn output_that_nobody_reads_does_not_hold_the_run() {
    let source = "!g. +!g <- .findall(I, .range(I, 1, 50000), L); .print(L).";
    let folder = project(&[("a.asl", source)]);
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut child = ragent_command(folder.path(), &["run", "a.asl"])
        .stdin(Stdio::null())
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    std::io::Read::read_exact(&mut reader, &mut [0]).unwrap();
    let kill = format!("kill -TERM {}", child.id());
    Command::new("sh").args(["-c", &kill]).status().unwrap();
    let ended = (0..6000).find_map(|_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        child.try_wait().unwrap()
    });
    let _ = child.kill().and_then(|()| child.wait());
    assert_eq!(ended.and_then(|status| status.code()), Some(0));
}
