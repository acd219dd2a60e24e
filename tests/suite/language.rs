//! Behaviour beyond the recorded cases: Jason's faults mended, goal patterns, and corners compared with Jason 3.3.

use crate::support::{project, ragent, run_agent};

/// Each program's lines, joined by spaces.
fn check(programs: &[(&str, &str)]) {
    for (source, expected) in programs {
        let ran = run_agent(&format!("!main. {source}"));
        let lines: Vec<&str> = ran.out.lines().map(|line| &line["[a] ".len()..]).collect();
        assert_eq!(
            (lines.join(" ").as_str(), ran.err.as_str()),
            (*expected, ""),
            "{source}"
        );
    }
}

#[test]
fn the_faults_of_jason_are_mended() {
    check(&[
        (
            "+!main <- X = 1 div 0. -!main[error(E)] <- .print(E, \" \", 10000000000 div 3).",
            "arithmetic 3333333333",
        ),
        (
            "+!main <- X = a; Y = X + 1. -!main[error(E)] <- .print(E).",
            "arithmetic",
        ),
        (
            r#"+!main <- .nth(0, "é", C); .print(.length("a\tb\\"), C, f("\""))."#,
            r#"4éf("\"")"#,
        ),
        (
            "+!main <- !!g; .wait(1); .fail_goal(g). +!g <- .wait(9). -!g <- .print(handled).",
            "handled",
        ),
        (
            "+!main <- !!g[hard_deadline(5)]. +!g <- .wait(9). -!g[error(E)] <- .print(E).",
            "deadline_reached",
        ),
        (
            "+!main <- !g; .print(resumed). +!g <- !h. +!h <- .fail_goal(g). -!g <- .print(handled).",
            "handled resumed",
        ),
        (
            "+!main <- !!add; .wait(.count(b(_), N) & N == 2); .print(N). +!add <- +b(1); .wait(1); +b(2).",
            "2",
        ),
        (
            "+!main <- X = 1 |&| Y = f(Z); Z = 2; .print(X, Y).",
            "1f(2)",
        ),
        (
            "b. +!main <- !send; .wait(1); ?b; .print(kept). @[atomic] +!send <- !!e; !!e; .send(a, untell, b); .send(a, tell, b). +!e.",
            "kept",
        ),
        ("+!main <- +b(_); ?(b(1) & b(2)); .print(yes).", "yes"),
        (
            "+!main <- !d; .print(on). @[atomic] +!d <- !!g; .drop_future_intention(g). +!g <- .print(no).",
            "on",
        ),
    ]);
}

#[test]
fn goal_patterns_retry_give_up_and_take_turns() {
    let flaky = "n(0). +!main <- !g; .print(end). -!main <- .print(failed).";
    let counting = "+!g : n(N) <- -+n(N + 1); .print(N); if (N == 2) { +g }.";
    check(&[
        (
            &format!("{flaky} {{ begin bdg(g) }} {counting} {{ end }}"),
            "0 1 2 end",
        ),
        (
            &format!("{flaky} {{ begin ebdg(g) }} +!g <- .print(a). +!g <- .print(b). {{ end }}"),
            "a b failed",
        ),
        (
            &format!(
                "{flaky} !f. +!f <- .wait(5); +open. {{ begin bc(g) }} +!g : open <- +g. {{ end }}"
            ),
            "end",
        ),
        (
            &format!(
                "{flaky} !f. +!f <- .wait(5); +no. {{ begin smc(g, no) }} +!g <- .wait(2). {{ end }}"
            ),
            "failed",
        ),
        (
            &format!(
                "{flaky} m. !f. +!f <- .wait(5); -m. {{ begin rc(g, m) }} +!g <- .wait(2). {{ end }}"
            ),
            "end",
        ),
        (
            "+!main <- -g; .print(kept). { begin mg(g) } +!g <- .print(again); +g. { end }",
            "again kept",
        ),
        (
            "+!main <- ++t(1); ++t(2); ++t(3). { begin sga(\"+t(X)\", true, g(X)) } { end } +!g(X) <- .print(X); .wait(5); .print(-X).",
            "1 -1 2 -2 3 -3",
        ),
    ]);
}

#[test]
fn corners_match_jason() {
    check(&[
        (
            "+!main <- +b(1)[x(1)]; -+b(2)[x(2)]; +c(1)[source(z)]; -+c(2)[source(z)]; .print(.count(b(_)), .count(c(_))).",
            "21",
        ),
        (
            "+!main <- .delete(b(_), [a, b(1), b(2), b(1)], L); .print(L).",
            "[a,b(2)]",
        ),
        (
            "+!main <- !!g(1); !!g(2); .wait(1); .resume(g(X)); .wait(1); .print(X); .stopMAS. +!g(N) <- .suspend; .print(go, N).",
            "go1 1",
        ),
        (
            "+!main <- !!r(2); .wait(1); .succeed_goal(r(_)). +!r(0) <- .wait(9). +!r(N) <- !r(N - 1); .print(N).",
            "1 2",
        ),
        (
            "+!main <- !h. +!h <- .fail. -!h. ^!h[state(S)] <- .print(S).",
            "pending executing failed executing achieved finished",
        ),
        (
            "+!main <- X = 1; !see(X);\n!see(1); .print(.count(seen(_))). +!see(_) : .intention(_, _, [im(_, _, { S; _ }, _)], current) <- +seen(S).",
            "2",
        ),
        (
            "+!main <- .create_agent(b); .plan_label(P, hi); .send(b, tellHow, P); .send(b, untellHow, hi); .send(b, askHow, { +!hi }, L); .print(L). @hi +!hi.",
            "[]",
        ),
        (
            "+!main <- .set_random_seed(20); .print(math.round(math.random(1000))).",
            "732",
        ),
        (
            "+!main <- .relevant_plans({ +!m }, [_]); .print(read). +!m <- X = math.median([]).",
            "read",
        ),
        (
            "{ register_function(\"twice\", 1, \"twice\") } twice(X, 2 * X). +!main <- .print(twice(4) + 1).",
            "9",
        ),
        (
            "same([X|X]). +!main : not same([1|[2]]) & same([[]|Y]) <- .print(Y).",
            "[]",
        ),
    ]);
}

#[test]
fn intentions_interleave_as_in_jason() {
    let source = "!p(a). !p(b). !q.
        +!p(N) <- .print(N, 1); !s(N); .print(N, 2); if (true) { .print(N, 3) }; -+b(N); .print(N, 4).
        +!s(N) <- .print(s, N).
        +!q <- for (.range(I, 1, 3)) { .print(q, I) }; .print(q).
        +b(X) <- .print(b, X).";
    assert_eq!(
        run_agent(source).out.replace("[a] ", "").replace('\n', " "),
        "a1 b1 sa q1 sb a2 b2 q2 a3 b3 q3 ba bb a4 q b4 "
    );
}

#[test]
fn a_run_is_the_same_on_any_number_of_threads() {
    let source = "!work(3).
        +!work(0).
        +!work(R) <- for (.range(_, 1, 900)) { .random(X); -+last(X) }; .all_names(L); .shuffle(L, [To|_]);
            ?last(Y); .send(To, tell, got(Y)); .create_agent(helper); !work(R - 1).
        +got(Y)[source(From)] <- .all_names(L); .print(From, Y, .length(L)).";
    let folder = project(&[("mas.toml", "[agents.w]\ncount = 12"), ("w.asl", source)]);
    let run = |seed, threads| {
        ragent(
            folder.path(),
            &[
                "run",
                "--virtual-time",
                "--seed",
                seed,
                "--threads",
                threads,
            ],
        )
        .out
    };
    let alone = run("1", "1");
    assert!(alone.lines().count() > 12);
    assert_eq!(
        (run("1", "2"), run("1", "8")),
        (alone.clone(), alone.clone())
    );
    assert_ne!(run("2", "1"), alone);
}

#[test]
fn a_count_is_that_of_the_answers_whatever_the_pattern() {
    let fill =
        "+!fill <- for (.range(N, 1, 40)) { +p(N, N mod 20) }; -p(7, _); +p(1, 1)[source(other)].";
    let counted = |counts: &str| format!("{fill} +!main <- !fill; {counts}.");
    check(&[
        (
            &counted(".print(.count(p(_, _)), \" \", .count(p(X, X)), \" \", .count(p(_, 0)))"),
            "39 18 2",
        ),
        (
            &counted("X = Y; .print(.count(p(X, Y)), \" \", .count(p(_, _)[source(_)]))"),
            "18 40",
        ),
        (
            &counted(
                "+{ p(X, 0) :- .range(X, 1, 3) }; .print(.count(p(_, _)), \" \", .count(q(_)))",
            ),
            "42 0",
        ),
        (
            &counted(".findall([], p(_, _), L); .print(.length(L))"),
            "39",
        ),
    ]);
}

#[test]
fn a_goal_looks_the_same_from_anywhere_in_the_program() {
    let goal = "+!main <- !g(_). +!g(5) <-";
    check(&[
        (&format!("{goal} .intend(g(Y)); .print(Y)."), "5"),
        (
            &format!("doing(Y) :- .intend(g(Y)). {goal} ?doing(Y); .print(Y)."),
            "5",
        ),
        (
            &format!("{goal} +{{ doing(X) :- .desire(g(X)) }}; ?doing(Y); .print(Y)."),
            "5",
        ),
        (
            &format!(
                r#"{goal} .term2string(G, ".intend(g(6))"); if (G) {{ .print(6) }} else {{ .print(5) }}."#
            ),
            "5",
        ),
        (
            &format!(r#"{goal} .add_plan("+!look <- .intend(g(Y)); .print(Y)."); !look."#),
            "5",
        ),
    ]);
}

#[test]
fn any_two_namespaces_are_apart() {
    let spaces = r#"[a, "a", "shop", n(1), n(2), 1, 2, [a], default]"#;
    check(&[
        (
            &format!(
                "+!main <- for (.nth(I, {spaces}, N)) {{ +N::p(I) }}; for (.member(N, {spaces})) {{ .findall(X, N::p(X), L); .print(L) }}."
            ),
            "[0] [1] [2] [3] [4] [5] [6] [7] [8]",
        ),
        (
            r#"+!main <- N = "shop"; +N::p(1); M = n(1); -M::p(1); .print(.count(p(_)), .count(N::p(_))). +p(_) <- .print(wrong)."#,
            "01",
        ),
    ]);
}

#[test]
fn atomic_plans_that_one_event_starts_run_one_after_the_other() {
    let program = "+!main <- !!g(1); !!g(2); !!tick; .wait(1); .signal({ +bell }).
        +!g(N) <: false <- true. { @[atomic] +bell <- .print(N); .wait(10); .print(N). }
        @[atomic] +bell <- .print(3); .wait(10); .print(3).
        +!tick <- .wait(100); .print(end).";
    check(&[(program, "3 3 1 1 2 2 end")]);
}

#[test]
fn an_agent_that_prints_until_it_is_told_to_stop_soon_hears() {
    let folder = project(&[
        ("mas.toml", "[agents.talker]\n[agents.listener]"),
        (
            "talker.asl",
            "!start. +!start <- .send(listener, tell, ready); !talk.
             +!talk : enough. +!talk <- .print(blah); !talk.",
        ),
        ("listener.asl", "+ready <- .send(talker, tell, enough)."),
    ]);
    let lines = ragent(folder.path(), &["run"]).out.lines().count();
    assert!((1..=24).contains(&lines), "{lines} lines");
}

#[test]
fn a_mas_toml_keeps_names_and_beliefs_in_the_written_order() {
    let folder = project(&[
        (
            "mas.toml",
            "[agents.zoe]\nbeliefs = ['n(1)', 'n(2)']\n[agents.ann]\nsource = 'ann.asl'",
        ),
        (
            "zoe.asl",
            "!go. +!go <- .all_names(Names); .findall(N, n(N), L); .print(Names, L).",
        ),
        ("ann.asl", ""),
    ]);
    assert_eq!(
        ragent(folder.path(), &["run"]).out,
        "[zoe] [zoe,ann][1,2]\n"
    );
}
