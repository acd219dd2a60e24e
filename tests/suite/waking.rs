//! Whatever waits notices every change that can end its wait, however the condition comes to read it.

use crate::support::{Ran, project, ragent, ragent_with_input};

const OFFER: &str = "P { roles S, B
    parameters out ID key, out x, out y
    S -> B: offer[out ID key, out x]
    B -> S: accept[in ID key, in x, out y] }";
const MANIFEST: &str = "protocols = ['p.bspl']\nagents.s.roles = ['S']\nagents.b.roles = ['B']";
const SELLER: &str =
    "+enabled(offer(_, _)) <- !attempt(offer(_, 10)). +accept(_, _, Y) <- .print(Y).";

fn trade(buyer: &str) -> tempfile::TempDir {
    project(&[
        ("mas.toml", MANIFEST),
        ("p.bspl", OFFER),
        ("s.asl", SELLER),
        ("b.asl", buyer),
    ])
}

fn run_trade(buyer: &str) -> Ran {
    ragent(trade(buyer).path(), &["run", "--virtual-time"])
}

/// Each is some clauses, a condition that does not hold at first, and steps after which it does.
/// Functions are in rules, as Jason evaluates those in the argument of a `.wait` only once.
const CHANGES: &[(&str, &str, &str)] = &[
    ("", "p", "+p"),
    ("p.", "not p", "-p"),
    ("p :- q & r. r.", "p", "+q"),
    ("q.", "p", "+{ p :- q }"),
    ("", "p", "+{ p :- q }; .wait(1); +q"),
    ("p :- q.", "p", "+{ q :- r(2) }; .wait(1); +r(1); +r(2)"),
    ("p :- true.", "not p", "-{ p :- true }"),
    (
        "p(X) :- q(X, _). q(X, Y) :- r(Y, X).",
        "p(1) & p(2)",
        "+r(a, 1); +r(b, 2)",
    ),
    ("q(1). p :- .count(q(_)) > 1.", "p", "+q(2)"),
    ("", ".findall(X, q(X), [_|_])", "+q(1)"),
    (
        "{ register_function(\"my.limit\", 0, \"limit\") } budget(5). limit(L) :- budget(L). p :- my.limit > 9.",
        "p",
        "-+budget(50)",
    ),
    (
        "{ register_function(\"limit\", 1, \"limit\") } limit(X, X * B) :- budget(B). budget(1). p :- limit(2) > 9.",
        "p",
        "-+budget(5)",
    ),
    ("check(F) :- F.", "check(q)", "+q"),
    ("test(q).", "test(F) & F", "+q"),
    ("", "ns::q", "+ns::q"),
    ("space(ns).", "space(N) & N::q", "+ns::q"),
    ("q[source(a)].", "q[source(z)]", "+q[source(z)]"),
    ("p :- .intend(busy). +!busy <- .wait(50).", "p", "!!busy"),
    ("p :- .belief(q).", "p", "+q"),
];

/// For each change, the three things that can wait for a condition must go on after it, and not before.
#[test]
fn waits_goal_conditions_and_enabled_plans_notice_the_same_changes() {
    for (clauses, condition, change) in CHANGES {
        let waiters = [
            format!("!w. +!w <- .wait({condition}); .print(woke)."),
            format!(
                "!w. +!w <- !g; .print(woke). +!g <: {condition} <- .wait(1000); .print(late)."
            ),
            format!("+enabled(accept(_, _, _)) : {condition} <- .print(woke)."),
        ];
        for waiter in waiters {
            let buyer = format!(
                "{clauses} {waiter} !change. +!change <- .wait(100); .print(before); {change}."
            );
            let ran = run_trade(&buyer);
            assert_eq!(
                (ran.out.as_str(), ran.err.as_str()),
                ("[b] before\n[b] woke\n", ""),
                "{buyer}"
            );
        }
    }
}

#[test]
fn a_condition_notices_a_change_to_a_set_and_the_end_of_an_enactment() {
    for buyer in [
        "!w. +!w <- .set.create(S); !!fill(S); .wait(.member(a, S)); .print(woke).
         +!fill(S) <- .wait(100); .print(before); .set.add(S, a).",
        "+offer(I, _) <- !!forget(I); .wait(not offer(I, _)); .print(woke).
         +!forget(I) <- .wait(100); .print(before); .retire(offer(I, _)).",
    ] {
        let ran = run_trade(buyer);
        assert_eq!(
            (ran.out.as_str(), ran.err.as_str()),
            ("[b] before\n[b] woke\n", ""),
            "{buyer}"
        );
    }
}

#[test]
fn an_answer_is_never_taken_for_the_end_of_an_action() {
    // Questions and requests are numbered in their own ways, so try many pairs of numbers.
    let asker = "!go. +!go <- for (.range(I, 1, 6)) { !!ask(I) }; for (.range(I, 1, 30)) { .df_register(s(I)) }; .print(registered).
        +!ask(I) <- .send(b, askOne, slow(I), slow(I)); +answered(I).
        +answered(_) : .count(answered(_), 6) & not said <- +said; .print(answered).";
    let files = [
        ("mas.toml", "[agents.a]\n[agents.b]"),
        ("a.asl", asker),
        ("b.asl", "+?slow(_) <- .wait(1000)."),
    ];
    let ran = ragent(project(&files).path(), &["run", "--virtual-time"]);
    assert_eq!(
        (ran.out.as_str(), ran.err.as_str()),
        ("[a] registered\n[a] answered\n", "")
    );
}

#[test]
fn a_plan_that_is_added_or_reloaded_gets_a_pending_enabled_event() {
    let plan = "+enabled(accept(I, X, _)) : X < 5 <- !attempt(accept(I, X, yes)).";
    let added = run_trade(&format!(
        "{plan} !go. +!go <- .wait(9); +{{ +enabled(accept(I, X, _)) <- !attempt(accept(I, X, added)) }}."
    ));
    assert_eq!(
        (added.out.as_str(), added.err.as_str()),
        ("[s] added\n", "")
    );

    // Another agent stands in for the user who edits the file: it saves its own plans there.
    let buyer = format!("{plan} +!edit <- .create_agent(editor, \"editor.asl\").");
    let folder = trade(&buyer);
    let editor = "!go. +!go <- .save_agent(\"b.asl\").
        +enabled(accept(I, X, _)) : X < 50 <- !attempt(accept(I, X, mended)).";
    std::fs::write(folder.path().join("editor.asl"), editor).unwrap();
    let ran = ragent_with_input(
        folder.path(),
        &["repl"],
        ":run\nb: !edit\n:run\n:reload\n:run\n",
    );
    assert!(ran.out.contains("[s] mended"), "{ran:?}");
}

#[test]
fn a_failed_enabled_plan_is_reported_and_can_be_tried_again() {
    let plan = "+enabled(accept(I, X, _)) <- ?reply(R); !attempt(accept(I, X, R)).";
    let report =
        "[b] `accept(\"s-1\",10,out)` is still enabled, and its `+enabled` plan has failed";
    let lost = run_trade(plan);
    assert!(
        lost.out.is_empty() && lost.err.contains(report) && lost.err.contains(".retry_enabled"),
        "{lost:?}"
    );

    for (retry, is_sent) in [
        ("", true),
        ("(accept(_, 10, _))", true),
        ("(accept[x(10)])", true),
        ("(accept(_, 11, _))", false),
    ] {
        let ran = run_trade(&format!(
            "{plan} !go. +!go <- .wait(9); +reply(ok); .retry_enabled{retry}."
        ));
        assert_eq!(
            (ran.out == "[s] ok\n", !ran.err.contains(report)),
            (is_sent, is_sent),
            "{retry}: {ran:?}"
        );
    }
    let by_hand = run_trade(&format!(
        "{plan} !go. +!go <- .wait(9); !attempt(accept(\"s-1\", _, no))."
    ));
    assert!(
        by_hand.out == "[s] no\n" && !by_hand.err.contains(report),
        "{by_hand:?}"
    );

    let ran = ragent_with_input(
        trade(plan).path(),
        &["repl"],
        ":run\nb: +reply(ok)\nb: .retry_enabled\n:run\n",
    );
    let all = format!("{}{}", ran.out, ran.err);
    assert_eq!(
        (all.matches(report).count(), all.matches("[s] ok").count()),
        (1, 1),
        "{ran:?}"
    );
}

#[test]
fn a_failed_enabled_plan_is_remembered_over_a_restart() {
    let folder = trade("+enabled(accept(I, X, _)) <- ?reply(R); !attempt(accept(I, X, R)).");
    let run = || ragent(folder.path(), &["run", "--state", "state"]);
    assert!(run().err.contains("no belief matches"));
    let again = run();
    assert!(
        again.err.contains("is still enabled") && !again.err.contains("no belief matches"),
        "{again:?}"
    );
}
