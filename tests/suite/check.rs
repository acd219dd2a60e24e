//! `ragent check` on plain AgentSpeak.

use serde_json::Value;

use crate::support::{project, ragent, repository};

/// Each finding as `file:line lint`, or with `error` for an error.
pub fn findings(files: &[(&str, &str)], path: &str) -> Vec<String> {
    let ran = ragent(project(files).path(), &["check", "--json", path]);
    let describe = |line: &str| {
        let finding: Value = serde_json::from_str(line).unwrap();
        let kind = finding["lint"]
            .as_str()
            .or(finding["severity"].as_str())
            .unwrap();
        format!(
            "{}:{} {kind}",
            finding["file"].as_str().unwrap_or_default(),
            finding["line"]
        )
    };
    ran.out.lines().map(describe).collect()
}

#[test]
fn each_slip_gets_its_one_warning() {
    let cases = [
        ("!strat. +!start.", "no-plan"),
        ("+!a <- !b(1). +!b.", "no-plan"),
        ("+!a <- if (p) { !!go(nrth) }. +!go(north).", "no-plan"),
        ("+!a <- .send(a, achieve, b).", "no-plan"),
        ("+!a(Price) <- .print(Prise).", "unbound"),
        ("+!a : not p(X) <- +q(X).", "unbound"),
        ("+!a <- for (p(X)) { .print(X) }; .print(X).", "unbound"),
        (
            "+!a <- if (p(X)) { .print(X) } else { .print(X) }.",
            "unbound",
        ),
        ("+!a <- .findall(X, p(Y), L); .print(L).", "unbound"),
        ("+!a <- X = Y + 1; .print(X).", "unbound"),
        ("big(X) :- Size > 3 & size(X, Size).", "unbound"),
        ("+!a(Amount) : stock(Amuont) <- .print(Amount).", "typo"),
        ("+!a(Id) : order(ID) <- .print(Id).", "typo"),
        ("+!a(X) <- .print(X). +!a(0).", "hidden-plan"),
        ("+b[source(S)]. +b[source(bob), x] : c.", "hidden-plan"),
        (
            "+!a(X) : p(X) <- .print(1). +!a(Y) : p(Y) & q <- .print(2).",
            "hidden-plan",
        ),
        ("+!a <- .my_name(A, B).", "wrong-arity"),
        ("+!a <- .length([1]).", "wrong-arity"),
        ("+!a <- X = math.abs(1, 2); .print(X).", "wrong-arity"),
    ];
    for (source, lint) in cases {
        assert_eq!(
            findings(&[("a.asl", source)], "a.asl"),
            [format!("a.asl:1 {lint}")],
            "{source}"
        );
    }
}

#[test]
fn code_that_can_be_right_gets_no_warning() {
    let cases = [
        "!a. +!G <- .print(G).",
        "!a. -!a.",
        "+!a <- !attempt(offer(_, book, 1)).",
        "+!a <- .add_plan({ +!b <- .print(1) }); !b.",
        "+!a <- .add_plan(\"+!b.\"); !b.",
        "+know(P) <- .add_plan(P); !b.",
        "+!a <- !b(1 + 1). +!b(2).",
        "+!a <- X = Y + 1; Y = 2; .print(X).",
        "+!a <- !b(X); .print(X). +!b(1).",
        "+!a <- if (p) { X = 1 } else { X = 2 }; .print(X).",
        "+!a <- X = 1 |&| Y = 2; .print(X, Y).",
        "+!a : .count(p(X)) > 1 <- .send(b, askOne, q(Y), q(Y)); .print(Y).",
        "+!a(NewX, NewY, Item, Items, Cost, Coat) <- .print(NewX, Item, Cost).",
        "+!a(X, X). +!a(1, 2). +b[source(bob)]. +b.",
        "+!a : .random(R) & R < 0.5. +!a : .random(R) & R < 0.5 <- .print(2).",
        "+!a(X) <: done <- !b. { +!b <- .print(X). }",
        "{ begin bc(at(X)) } +!at(X) <- +at(X). { end }",
        "// allow(no-plan)\n!a.\n+!b <- .print(X). // allow(typo, unbound)",
    ];
    for source in cases {
        assert_eq!(findings(&[("a.asl", source)], "a.asl"), [""; 0], "{source}");
    }
}

#[test]
fn the_status_tells_errors_from_warnings() {
    let folder = project(&[
        ("warn.asl", "!a."),
        ("bad.asl", "+!a <- ("),
        ("java.asl", "{ timed(1) } +!a <- my.act."),
    ]);
    let status = |args: &[&str]| ragent(folder.path(), &[&["check"], args].concat()).status;
    assert_eq!(status(&["warn.asl"]), 0);
    assert_eq!(status(&["warn.asl", "--deny-warnings"]), 1);
    assert_eq!(status(&["bad.asl", "--syntax-only"]), 2);
    assert_eq!(status(&["java.asl"]), 2);
    assert_eq!(
        status(&["java.asl", "warn.asl", "--syntax-only", "--deny-warnings"]),
        0
    );
    assert_eq!(status(&["absent.asl"]), 2);
}

#[test]
fn a_lone_file_is_checked_within_its_project() {
    let files = [
        (
            "mas.toml",
            "[agents.a]\nsource = [\"src/x.asl\", \"y.asl\"]\ngoals = [\"strat\"]",
        ),
        ("src/x.asl", "+!start <- !helper;\n!absent."),
        ("y.asl", "+!helper <- .create_agent(b, \"b.asl\")."),
        ("b.asl", "!lost."),
    ];
    assert_eq!(findings(&files, "src/x.asl"), ["src/x.asl:2 no-plan"]);
    assert_eq!(
        findings(&files, "."),
        [
            "b.asl:1 no-plan",
            "mas.toml:3 no-plan",
            "src/x.asl:2 no-plan"
        ]
    );
}

#[test]
fn a_scenario_is_parsed_too() {
    let files = [("a.asl", "b."), ("t.scenario", ":load a.asl\n:rnu")];
    assert_eq!(findings(&files, "."), ["t.scenario:2 error"]);
}

#[test]
fn the_workloads_and_examples_check_clean() {
    let ran = ragent(
        &repository(""),
        &[
            "check",
            "--deny-warnings",
            "benches/workloads",
            "agents/ebusiness",
            "mas.toml",
        ],
    );
    assert_eq!(ran.status, 0, "{}", ran.err);
}
