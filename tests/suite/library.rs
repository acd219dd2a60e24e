//! The interaction library: its examples, and what they do not reach. `manual` runs its pages.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Ran, folders_in, project, ragent, repository, run_agent};

fn succeed(folder: &Path, args: &[&str]) -> Ran {
    let ran = ragent(folder, args);
    assert_eq!(
        ran.status,
        0,
        "ragent {args:?} in {}:\n{}{}",
        folder.display(),
        ran.out,
        ran.err
    );
    ran
}

fn files_in(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .filter(|path| path.extension().is_some_and(|own| own == extension))
        .collect()
}

/// Checks, runs and tests each example whose folder has a name with this prefix.
fn examples_pass(prefix: &str, seeds: &str) {
    let mut folders = folders_in("agents");
    folders.retain(|folder| {
        folder
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with(prefix)
    });
    assert!(!folders.is_empty());
    for folder in folders {
        let checked = succeed(&folder, &["check", "."]);
        assert!(
            format!("{}{}", checked.out, checked.err).contains("0 warnings"),
            "{checked:?}"
        );
        for file in files_in(&folder, "toml") {
            let ran = succeed(&folder, &["run", file.to_str().unwrap(), "--virtual-time"]);
            assert!(
                !ran.out.is_empty() && ran.err.is_empty(),
                "{}: {ran:?}",
                file.display()
            );
        }
        succeed(&folder, &["test", "--seeds", seeds]);
    }
}

#[test]
fn ebusiness_passes() {
    examples_pass("ebusiness", "3");
}

#[test]
fn fipa_examples_pass() {
    examples_pass("fipa-", "2");
}

#[test]
fn the_book_store_passes() {
    examples_pass("hermes-", "2");
}

#[test]
fn the_libraries_pass_their_own_scenarios() {
    folders_in("tests/library")
        .iter()
        .for_each(|folder| drop(succeed(folder, &["test", "--seeds", "2"])));
}

#[test]
#[ignore = "takes minutes in a debug build"]
fn reminders_complete_every_purchase_on_a_thousand_seeds() {
    succeed(
        &repository("agents/ebusiness"),
        &["test", "lossy.scenario", "--seeds", "1000"],
    );
}

#[test]
fn every_protocol_is_safe_and_live() {
    let folders = [
        "protocols",
        "protocols/fipa",
        "protocols/ebusiness",
        "agents/fipa-supply-chain",
        "agents/fipa-broker",
        "agents/workers",
    ];
    let files: Vec<_> = folders
        .iter()
        .flat_map(|folder| files_in(&repository(folder), "bspl"))
        .collect();
    assert_eq!(files.len(), 16);
    for file in files {
        let ran = succeed(
            &repository(""),
            &["verify", "--json", file.to_str().unwrap()],
        );
        assert!(!ran.out.is_empty() && ran.err.is_empty(), "{ran:?}");
        for line in ran.out.lines() {
            let verdict: serde_json::Value = serde_json::from_str(line).unwrap();
            assert!(verdict["safe"] == true && verdict["live"] == true, "{line}");
        }
    }
}

#[test]
fn ebusiness_is_short_and_only_ever_added_to() {
    let sources = |iteration: u8| -> Vec<String> {
        let text = fs::read_to_string(repository(&format!(
            "agents/ebusiness/iteration{iteration}.toml"
        )));
        text.unwrap()
            .split('"')
            .filter(|word| word.ends_with(".asl"))
            .map(String::from)
            .collect()
    };
    for iteration in 1..4 {
        let later = sources(iteration + 1);
        assert!(sources(iteration).iter().all(|file| later.contains(file)));
    }
    let read =
        |file: &String| fs::read_to_string(repository("agents/ebusiness").join(file)).unwrap();
    let text: String = sources(4).iter().map(read).collect();
    let code = text
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim().starts_with("//"));
    assert!(code.count() <= 80 && text.lines().all(|line| line.len() <= 100));
}

#[test]
#[ignore = "needs Python 3.11"]
fn the_manual_has_the_table_that_the_script_prints() {
    let script = repository("agents/ebusiness/count.py");
    let table = String::from_utf8(
        std::process::Command::new("python3")
            .arg(script)
            .output()
            .unwrap()
            .stdout,
    );
    let table = table.unwrap();
    let page = fs::read_to_string(repository("docs/ebusiness.md")).unwrap();
    assert!(
        table.contains("All: lines") && page.contains(&table),
        "{table}"
    );
}

const SOUND_DESIGN: &str = "
    interaction(job(input)).  goal(job, [first, second]).  before(first, second).
    action(first, a, independent, start(in(input), out(route))).
    action(first, a, final, finish(out(result))).
    causes(start, finish).
    action(second, a, [independent, final], use(in(result))).
    store(files, a).  reads(start, files).
";

/// Checks the sound design with one piece of text replaced, or added if `old` is empty.
fn check_design(old: &str, new: &str) -> Ran {
    assert!(SOUND_DESIGN.contains(old));
    let design = SOUND_DESIGN.replacen(old, new, 1);
    let plans = "+!start(_, left). +!finish(1). +!use(_). +!other. +!side(1).";
    let source = format!("{{ begin namespace(hermes) }}\n{design}\n{{ end }}\n{plans}");
    ragent(
        project(&[("mas.toml", "[agents.a]"), ("a.asl", &source)]).path(),
        &["check", "."],
    )
}

#[test]
fn check_accepts_sound_hermes_designs() {
    for (old, new) in [
        ("", ""),
        (
            "",
            "on_failure(finish, _, try(start, 2)). on_failure(use, late, rollback(job, 1)).",
        ),
        (
            "",
            "action(first, a, caused, other). on_failure(start, _, try(other)). causes(other, finish).",
        ),
        // A branch that must run gives its data even though no final action follows it.
        (
            "use(in(result))).",
            "use(in(extra))). action(first, a, caused, side(out(extra))). causes(start, side).",
        ),
    ] {
        let ran = check_design(old, new);
        assert!(
            ran.status == 0 && format!("{}{}", ran.out, ran.err).contains("0 warnings"),
            "{new}: {ran:?}"
        );
    }
}

#[test]
fn check_finds_faults_in_hermes_designs() {
    for (old, new, message) in [
        (
            "",
            "before(second, first).",
            "constraints form a cycle: first -> second -> first",
        ),
        (
            "",
            "before(job, second).",
            "constraints form a cycle: second -> second",
        ),
        (
            "causes(start, finish).",
            "",
            "nothing causes the action `finish`",
        ),
        (
            "",
            "causes(finish, start).",
            "unbounded retry: finish -> start -> finish",
        ),
        (
            "",
            "on_failure(finish, _, try(start)).",
            "unbounded retry: finish -> start -> finish",
        ),
        (
            "",
            "on_failure(use, _, retry).",
            "unbounded retry: use -> use",
        ),
        (
            "",
            "on_failure(use, _, rollback(first)).",
            "unbounded retry: `use` rolls back to `first`",
        ),
        (
            "",
            "on_failure(start, _, rollback(second, 1)).",
            "`start` cannot roll back to `second`",
        ),
        (
            "before(first, second).",
            "",
            "`result` does not reach the action `use`",
        ),
        ("in(input)", "in(imput)", "did you mean `input`?"),
        (
            "",
            "action(first, a, final, other). on_failure(finish, _, try(other)).",
            "`result` does not reach",
        ),
        (
            "causes(start, finish).",
            "causes(start, finish, route(left)). action(first, a, final, other). causes(start, other, route(right)).",
            "`result` does not reach the action `use`",
        ),
        (
            "",
            "action(first, a, caused, side(in(route))). on_failure(start, _, try(side)).",
            "it is missing on the path start -> side",
        ),
        (
            "causes(start, finish)",
            "causes(start, finish, result(1))",
            "does not reach the branch after `start`",
        ),
        (
            "store(files, a)",
            "store(files, b)",
            "the store `files` does not reach the action `start`",
        ),
        (
            "a, final,",
            "a, caused,",
            "the goal `first` has no final action",
        ),
        (
            "",
            "causes(finish, use).",
            "`finish` and `use` are in different action maps",
        ),
        ("", "causes(strat, finish).", "there is no action `strat`"),
        (
            "",
            "action(second, a, final, start).",
            "the action `start` is declared twice",
        ),
        (
            "[first, second]",
            "[first, second, third]",
            "`third` has neither parts nor actions",
        ),
        (
            "",
            "action(job, a, [independent, final], other).",
            "the goal `job` has parts",
        ),
        (
            "",
            "goal(x, [y]). goal(y, [x]).",
            "a goal is part of itself: x -> y -> x",
        ),
        ("", "befor(first, second).", "did you mean `before`?"),
        (
            "",
            "on_failure(use, _, retry(many)).",
            "this `on_failure` declaration is malformed",
        ),
        (
            "",
            "before(A, second) :- A = first.",
            "is a fact, not a rule",
        ),
    ] {
        let ran = check_design(old, new);
        assert!(
            ran.status != 0 && ran.err.contains(message) && ran.err.contains("a.asl:"),
            "{new}: {ran:?}"
        );
    }
    let ran = check_design("use(in(result))", "use(in(result), out(more))");
    assert!(
        ran.err.contains("no agent has a plan for the action `use`"),
        "{ran:?}"
    );
}

#[test]
fn a_failure_of_the_library_is_reported_with_its_message() {
    let ran = run_agent(r#"{ include("std/common.asl") } !std::fail(["no ", luck(1)])."#);
    assert!(ran.err.contains("failed: no luck(1)"), "{ran:?}");
}

#[test]
fn a_wait_on_a_rule_wakes_whichever_way_the_rule_is_reached() {
    let ran = run_agent(
        "paid(order(Id)) :- receipt(Id).
         both(A, B) :- paid(order(A)) & paid(order(B)).
         linked(A, B) :- edge(A, B) | edge(A, C) & linked(C, B).
         !await(paid(order(1))). !await(both(1, 2)). !await(both(2, 1)). !await(linked(a, c)). !feed.
         +!await(Condition) <- .wait(Condition); .print(Condition).
         +!feed <- for (.member(B, [receipt(1), receipt(2), edge(a, b), edge(b, c)])) { .wait(10); +B; }.",
    );
    assert_eq!(
        ran.out,
        "[a] paid(order(1))\n[a] both(1,2)\n[a] both(2,1)\n[a] linked(a,c)\n"
    );
}

#[test]
fn a_wrong_renaming_is_an_error_with_its_place_and_a_role_may_be_called_as() {
    let verify = |tail: &str| {
        let text = format!(
            "P {{ roles A, as\n parameters out ID key, out task, out outcome\n private note\n\
             FipaRequest(A, as, ID, task, outcome) {tail}\n as -> A: remark[in ID key, out note] }}"
        );
        ragent(project(&[("p.bspl", &text)]).path(), &["verify", "p.bspl"])
    };
    for tail in [
        "",
        "as errand",
        "[request: order,]",
        "as errand\n[request: agree_request, agree_request: request]",
    ] {
        assert_eq!(verify(tail).out, "P: safe, live\n", "{tail}");
    }
    for (tail, wanted) in [
        ("[reqest: order]", "did you mean `request`"),
        ("[request: a, request: b]", "is renamed twice"),
        ("[request: remark]", "two messages are called `remark`"),
        ("[request order]", "expected `:` and the message's new name"),
        ("as [request: order]", "expected a name for this use"),
    ] {
        let ran = verify(tail);
        let is_named = ran.err.contains(wanted) && ran.err.contains("p.bspl:4");
        assert!(ran.status == 2 && is_named, "{ran:?}");
    }
}
