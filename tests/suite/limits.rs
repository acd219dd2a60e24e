//! Each limit just below and just above, and programs that would otherwise never end.

use crate::support::{Ran, project, ragent, repository, run_agent};

const HANDLER: &str = "-!main[error(E), error_msg(M)] <- .print(E, \": \", M).";

fn run_limited(limit: &str, value: u32, source: &str) -> Ran {
    let manifest = format!("[limits]\n{limit} = {value}\n[agents.a]\n[agents.b]\n");
    let folder = project(&[
        ("mas.toml", &manifest),
        ("a.asl", source),
        ("b.asl", "!hold. @[atomic] +!hold <- .wait(1)."),
    ]);
    ragent(folder.path(), &["run", "--virtual-time"])
}

/// The program needs exactly `needed` of the limit.
fn check_edge(limit: &str, needed: u32, body: &str, rest: &str) {
    let source = format!("!main. +!main <- {body}; .print(fine). {HANDLER} {rest}");
    let needed = if limit == "source_size" {
        source.len() as u32
    } else {
        needed
    };
    assert_eq!(
        run_limited(limit, needed, &source).out,
        "[a] fine\n",
        "{limit}"
    );
    let refused = run_limited(limit, needed - 1, &source);
    assert!(
        !refused.out.contains("fine")
            && format!("{}{}", refused.out, refused.err).contains(&format!("`{limit}`")),
        "{limit}: {refused:?}"
    );
}

#[test]
fn every_limit_lets_the_last_through_and_names_itself_at_the_next() {
    let count = "count(0). count(N) :- N > 0 & count(N - 1) & N > 0.";
    check_edge("source_size", 0, "true", "");
    check_edge("source_nesting", 6, "X = f(f(f(f(f(f(1))))))", "");
    check_edge("term_depth", 6, "X = f(f(f(f(f(f(Y))))))", "");
    check_edge(
        "term_size",
        101,
        ".findall(N, .range(N, 1, 100), L); .length(L, 100); .reverse(L, _)",
        "",
    );
    check_edge(
        "goal_depth",
        52,
        "!down(50)",
        "+!down(0). +!down(N) <- !down(N - 1); true; N > 0.",
    );
    check_edge("rule_depth", 49, "?count(50)", count);
    check_edge("query_steps", 100, "?count(50)", count);
    check_edge(
        "intentions",
        11,
        "for (.range(_, 1, 10)) { !!nap }",
        "+!nap <- .wait(5).",
    );
    check_edge("message_size", 4, ".send(b, tell, f(1, 2, 3))", "");
    check_edge(
        "mailbox_length",
        4,
        "for (.range(N, 1, 3)) { .send(b, tell, n(N)) }; .perceive; .send(b, tell, last)",
        "",
    );
    check_edge("agents", 3, ".create_agent(c)", "");
}

#[test]
fn the_manual_states_each_limit_that_a_project_may_set() {
    let page = std::fs::read_to_string(repository("docs/project.md")).unwrap();
    let ran = run_limited("nonsense", 1, "");
    let known = ran
        .err
        .split("the keys here are ")
        .nth(1)
        .unwrap()
        .lines()
        .next()
        .unwrap();
    assert!(
        known
            .split(", ")
            .all(|limit| page.contains(&format!("| `{}` |", limit.trim()))),
        "{known}"
    );
}

#[test]
fn runaways_fail_their_goal_and_the_others_go_on() {
    for (limit, body, rest) in [
        (
            "rule_depth",
            "?anc(a, z)",
            "anc(X, Y) :- anc(X, Z) & par(Z, Y). par(a, b).",
        ),
        ("query_steps", "?p", "p :- p."),
        ("query_steps", "?(.random(X, 0) & X > 2)", ""),
        ("goal_depth", "!g(0)", "+!g(N) <- !g(N + 1); .print(N)."),
        (
            "rule_depth",
            "X = my.f(1)",
            "{ register_function(\"my.f\", 1, \"f\") } f(X, Y) :- Y = my.f(X).",
        ),
        ("term_depth", "X = f(X); .print(X)", ""),
        ("term_depth", "X = { X; g }; .print(X)", ""),
        ("term_depth", "X = (0 < X ** 1); .print(X)", ""),
        ("term_size", "X = [a|X]; .print(X)", ""),
        (
            "term_size",
            "!double(a)",
            "+!double(X) <- !double(f(X, X)).",
        ),
        (
            "term_size",
            "!double(\"ab\")",
            "+!double(S) <- .concat(S, S, T); !double(T).",
        ),
        (
            "intentions",
            "while (true) { !!nap }",
            "+!nap <- .wait(100000).",
        ),
    ] {
        let source = format!(
            "!main. !other. +!main <- {body}. +!other <- .wait(10000); .print(alive); .stopMAS. {HANDLER} {rest}"
        );
        let ran = run_limited(limit, 20_000, &source);
        assert!(
            ran.out.starts_with("[a] limit_reached")
                && ran.out.contains(limit)
                && ran.out.ends_with("[a] alive\n"),
            "{body}: {ran:?}"
        );
    }
}

#[test]
fn a_goal_in_last_position_never_reaches_the_depth_limit() {
    let plans = "+!a(0, done). +!a(N, R) <- if (N > 0) { !b(N - 1, R) }. +!b(N, R) <- !a(N, R).";
    assert_eq!(
        run_limited(
            "goal_depth",
            70,
            &format!("!main. +!main <- !a(5000, R); .print(R). {plans}")
        )
        .out,
        "[a] done\n"
    );
    let handled = "+!a(0) <- .fail. +!a(N) <- !b(N - 1). +!b(N) <- !a(N). -!a(N) <- .print(N).";
    assert_eq!(
        run_limited("goal_depth", 10_010, &format!("!a(20000). {handled}")).out,
        "[a] 0\n"
    );
}

#[test]
fn long_lists_and_deep_terms_work_without_the_native_stack() {
    let items = vec!["1"; 200_000].join(",");
    let source = format!(
        "l([{items}]). !main.
         len([], 0). len([_|T], N) :- len(T, M) & N = M + 1.
         wrap(0, z). wrap(N, s(T)) :- N > 0 & wrap(N - 1, T).
         +!main : l(L) & len(L, N) & wrap(100000, A) & wrap(100000, B) & A == B & A = B
            <- +deep(A); .send(a, tell, copy(B)); .wait(copy(A)); .term2string(A, S); .print(N, \" \", .length(S))."
    );
    assert_eq!(run_agent(&source).out, "[a] 200000 300001\n");
    let nested = run_agent(&format!(
        "t({}1{}).",
        "f(".repeat(100_000),
        ")".repeat(100_000)
    ));
    assert!(
        nested.status == 2 && nested.err.contains("`source_nesting`") && nested.err.len() < 1000,
        "{}",
        nested.err
    );
}

#[test]
fn code_inside_parentheses_is_not_read_twice_at_each_level() {
    let opened = format!("!g. +!g <- {}a", "({".repeat(60));
    assert_eq!(run_agent(&opened).status, 2);
    let closed = format!("{opened}{}; .print(fine).", "}) = _".repeat(60));
    assert_eq!(run_agent(&closed).out, "[a] fine\n");
}
