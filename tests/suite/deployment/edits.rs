//! What a stored agent makes of a program or a protocol that was edited between runs.

use std::fs;

use tempfile::TempDir;

use crate::support::{Ran, project, ragent};

fn run(folder: &TempDir, file: &str) -> Ran {
    ragent(
        folder.path(),
        &["run", file, "--state", "state", "--virtual-time"],
    )
}

/// The second run, of a program in which `old` has become `new`.
fn after_edit(source: &str, old: &str, new: &str) -> Ran {
    let folder = project(&[("a.asl", source)]);
    assert_eq!(run(&folder, "a.asl").out, "");
    assert!(source.contains(old));
    fs::write(folder.path().join("a.asl"), source.replace(old, new)).unwrap();
    run(&folder, "a.asl")
}

const FALLBACK: &str = "+!h <- .print(fallback).";

#[test]
fn a_removed_plan_stays_removed_if_it_keeps_its_label() {
    let source =
        format!("!g. +!g <- .remove_plan(p); .stopMAS; !h. @p +!h <- .print(old). {FALLBACK}");
    for (old, new) in [("old", "new"), ("@p +!h", "@p[atomic] +!h : not busy")] {
        let ran = after_edit(&source, old, new);
        assert_eq!((&*ran.out, &*ran.err), ("[a] fallback\n", ""));
    }
}

#[test]
fn a_removed_plan_with_no_label_stays_removed_with_a_warning() {
    let source = format!(
        "!g. +!g <- .relevant_plans({{ +!h }}, _, [L | _]); .remove_plan(L); .stopMAS; !h. +!h <- .print(old). {FALLBACK}"
    );
    let ran = after_edit(&source, "old", "new");
    assert_eq!(ran.out, "[a] fallback\n");
    assert!(
        ran.err.contains("had removed, and stays removed"),
        "{ran:?}"
    );

    let ran = after_edit(&source, ".print(old).", ".print(one). +!h <- .print(two).");
    assert_eq!(ran.out, "[a] one\n");
    assert!(
        ran.err.contains("applies, though it may be an edit"),
        "{ran:?}"
    );
}

#[test]
fn a_removed_rule_stays_removed_with_a_warning() {
    let source = "r(X) :- X = old. !g. +!g <- -{ r(X) :- X = old }; .stopMAS; .findall(X, r(X), L); .print(L).";
    let ran = after_edit(source, "r(X) :- X = old. !g", "r(X) :- X = new. !g");
    assert_eq!(ran.out, "[a] []\n");
    assert!(
        ran.err.contains("this rule is taken for an edit"),
        "{ran:?}"
    );
}

#[test]
fn a_removed_plan_stays_removed_through_edit_after_edit() {
    let source = format!(
        "!g. +!g <- .remove_plan(p); .stopMAS; .stopMAS; !h. @p +!h <- .print(v0). {FALLBACK}"
    );
    let folder = project(&[]);
    let outputs = ["v0", "v1", "v2"].map(|version| {
        fs::write(folder.path().join("a.asl"), source.replace("v0", version)).unwrap();
        run(&folder, "a.asl").out
    });
    assert_eq!(outputs, ["", "", "[a] fallback\n"]);
}

const JOB: &str = "Job { roles Boss, Worker
  parameters out ID key, out task, out result
  Boss -> Worker: ask[out ID key, out task]
  Worker -> Boss: answer[in ID key, in task, out result] }";

fn job(worker_retires: bool) -> TempDir {
    let retire = if worker_retires {
        ".retire(ask[id(I)])"
    } else {
        "true"
    };
    let folder = project(&[
        ("mas.toml", "protocols = ['p.bspl']\nagents.boss.roles = ['Boss']\nagents.worker.roles = ['Worker']"),
        ("p.bspl", JOB),
        (
            "boss.asl",
            "!go. +!go <- !attempt(ask[id(1), task(t)]); .wait(1000); .stopMAS; !again(1); !again(2).
            +!again(I) <- !attempt(ask[id(I), task(t)]). -!again(I) <- .print(taken(I)).
            +answer[id(I)] <- .print(answered(I)); .wait(200); .retire(answer[id(I)]).",
        ),
        (
            "worker.asl",
            &format!("+enabled(answer[id(I)]) <- !attempt(answer[id(I), result(ok)]); .wait(200); {retire}."),
        ),
    ]);
    assert_eq!(run(&folder, ".").out, "[boss] answered(1)\n");
    let next = JOB
        .replace("out task]", "out task, out due]")
        .replace("out result\n", "out result\n  private due\n");
    fs::write(folder.path().join("p.bspl"), next).unwrap();
    let boss = folder.path().join("boss.asl");
    let source = fs::read_to_string(&boss).unwrap();
    fs::write(boss, source.replace("task(t)]", "task(t), due(9)]")).unwrap();
    folder
}

#[test]
fn a_message_may_change_once_its_enactments_are_retired() {
    let ran = run(&job(true), ".");
    assert_eq!(ran.out, "[boss] taken(1)\n[boss] answered(2)\n", "{ran:?}");

    let ran = run(&job(false), ".");
    assert!(
        ran.status == 2 && ran.err.contains("the agent `worker`"),
        "{ran:?}"
    );
}
