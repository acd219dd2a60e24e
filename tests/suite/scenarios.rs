//! `ragent test`.

use crate::support::{Ran, project, ragent, ragent_with_input, repository};

const PAIR: &str = "[agents.a]\n[agents.b]\n";

/// Runs one scenario over the agents `a` and `b`.
pub fn test(a: &str, b: &str, scenario: &str, options: &[&str]) -> Ran {
    let folder = project(&[
        ("mas.toml", PAIR),
        ("a.asl", a),
        ("b.asl", b),
        ("t.scenario", scenario),
    ]);
    ragent(folder.path(), &[&["test"], options].concat())
}

#[track_caller]
pub fn assert_says(ran: &Ran, status: i32, parts: &[&str]) {
    let text = format!("{}{}", ran.out, ran.err);
    assert_eq!(ran.status, status, "{text}");
    parts
        .iter()
        .for_each(|part| assert!(text.contains(part), "no `{part}` in:\n{text}"));
}

pub fn story(out: &str) -> Vec<&str> {
    let lines = out
        .lines()
        .skip_while(|line| *line != "what happened:")
        .skip(1);
    lines
        .map_while(|line| Some(line.strip_prefix(' ')?.split_once(". ")?.1))
        .collect()
}

#[test]
fn the_kqml_seller_fails_only_when_messages_are_reordered() {
    let folder = repository("agents/race");
    assert_says(
        &ragent(&folder, &["test", "kqml.scenario"]),
        0,
        &["1 passed", "tried one order"],
    );
    for search in [&["--seeds", "100"][..], &["--explore"]] {
        let ran = ragent(&folder, &[&["test", "kqml.scenario"], search].concat());
        assert_says(
            &ran,
            1,
            &["kqml.scenario:8", "buyer has no belief called `shipment`"],
        );
        let expected = [
            "seller -> buyer: offer(1,book,10)",
            "buyer -> seller: payment(1,10)",
            "buyer -> seller: accept(1,book,10)",
        ];
        assert_eq!(story(&ran.out), expected);
        let word = ran
            .out
            .split("--replay ")
            .nth(1)
            .unwrap()
            .lines()
            .next()
            .unwrap();
        let replay = [
            "kqml.scenario",
            "--only",
            "a buyer who pays gets the book",
            "--replay",
            word,
        ];
        assert_eq!(
            story(&ragent(&folder, &[&["test"], &replay[..]].concat()).out),
            expected
        );
        let inside = ragent_with_input(
            &folder,
            &[&["repl"], &replay[..]].concat(),
            ":why seller: +payment(1, 10)\n",
        );
        assert_says(
            &inside,
            1,
            &["its context fails at `step(1,accept)`", "step(1,offer)"],
        );
    }
}

#[test]
fn the_bspl_seller_passes_in_every_order() {
    let folder = repository("agents/race/bspl");
    assert_says(
        &ragent(&folder, &["test", "--seeds", "100"]),
        0,
        &["3 passed", "(100 schedules)"],
    );
    let explored = ragent(&folder, &["test", "--explore"]);
    assert_says(&explored, 0, &["states, 1 ending"]);
    assert_eq!(explored.out.matches("ok (exhaustive").count(), 3);
}

#[test]
fn a_search_that_is_cut_off_is_no_proof() {
    for bound in ["--max-states", "--max-depth"] {
        let ran = ragent(
            &repository("agents/race/bspl"),
            &["test", "--explore", bound, "2", "--only", "gets"],
        );
        assert_says(
            &ran,
            1,
            &["INCOMPLETE", &format!("cut off by {bound}"), "0 passed"],
        );
        assert!(!ran.out.contains("exhaustive"));
    }
}

#[test]
fn messages_keep_their_order_unless_the_test_says_otherwise() {
    let a = "+!go <- for (.range(N, 1, 3)) { .send(b, tell, n(N)) }.";
    let b = "@p[atomic] +n(N) <- -+last(N).";
    for search in [&["--seeds", "50"][..], &["--explore"]] {
        let scenario = ":network delay 1s\na: !go\n:run\n:expect b: last(3)\n";
        assert_says(&test(a, b, scenario, search), 0, &["1 passed"]);
        assert_says(
            &test(a, b, &format!(":network reorder\n{scenario}"), search),
            1,
            &["nearest beliefs of b"],
        );
    }
}

#[test]
fn searches_find_loss_duplication_and_late_mail() {
    let a = "+!go <- .send(b, achieve, count); .wait(done, 100, Waited); +waited(Waited).";
    let b = "n(0). @p[atomic] +!count : n(N) <- -+n(N + 1); .send(a, tell, done).";
    let scenario = |network: &str| {
        format!("{network}\na: !go\n:run\n:expect b: n(1)\n:expect a: waited(T) & T < 100\n")
    };
    for search in [&["--seeds", "200"][..], &["--explore"]] {
        assert_says(
            &test(a, b, &scenario(":network delay 40ms"), search),
            0,
            &["1 passed"],
        );
        assert_says(
            &test(a, b, &scenario(":network delay 200ms"), search),
            1,
            &["the part that fails is `(100 < 100)`"],
        );
        assert_says(
            &test(a, b, &scenario(":network drop 0.1"), search),
            1,
            &["(lost)"],
        );
        assert_says(
            &test(a, b, &scenario(":network duplicate 0.1"), search),
            1,
            &["(duplicate)", "n(2)"],
        );
    }
}

#[test]
fn an_invariant_is_checked_after_every_step_and_across_agents() {
    let scenario =
        ":always not (holds(a, on(X)) & holds(b, on(X)))\nb: +on(1)\na: !blink(2)\n:run\n:test t\n";
    let a = "+!blink(X) <- +on(X); -on(X).";
    assert_says(&test(a, "", scenario, &[]), 0, &["1 passed"]);
    assert_says(
        &test(a, "", &format!("{scenario}a: !blink(1)\n:run"), &[]),
        1,
        &["invariant is broken", "with X = 1"],
    );
}

#[test]
fn an_unhandled_failure_fails_the_test_unless_it_was_expected() {
    let a = "+!bad <- .fail. +!good.";
    assert_says(&test(a, "", "a: !bad\n:run", &[]), 1, &["`+!bad` failed"]);
    assert_says(
        &test(a, "", ":expect-failure a: bad\na: !bad\n:run", &[]),
        0,
        &[],
    );
    assert_says(
        &test(a, "", ":expect-failure a: !good\na: !good\n:run", &[]),
        1,
        &["expected to fail, and did not"],
    );
}

#[test]
fn a_runaway_test_is_stopped_and_the_next_one_runs() {
    let (a, b) = (
        "+!ping <- .send(b, achieve, pong). +!tick <- .wait(1000); !tick.",
        "+!pong <- .send(a, achieve, ping).",
    );
    let scenario = ":test mail\na: !ping\n:run\n:test timer\na: !tick\n:run\n:test bounded\na: !tick\n:run 5s\n";
    for search in [&[][..], &["--seeds", "4"], &["--explore"]] {
        let ran = test(a, b, scenario, &[&["--max-steps", "500"], search].concat());
        assert_says(
            &ran,
            1,
            &[
                "has not ended after 500",
                "a: +!tick at a.asl:1",
                "1 passed; 2 failed",
            ],
        );
    }
}

#[test]
fn mistakes_in_a_scenario_are_named_and_never_pass() {
    for (scenario, status, message) in [
        (":expct a: x", 2, "did you mean `:expect`?"),
        (":network drop 2", 2, "a probability from 0 to 1"),
        (":run 5 parsecs", 2, "a time such as"),
        (":test x\n:run\n:test x\n:run", 2, "same name"),
        (":run\n:load mas.toml", 2, "must come first"),
        (
            ":load nothing.toml\n:run",
            2,
            "there is no file nothing.toml",
        ),
        ("// nothing", 2, "there are no tests"),
        (":expect not holds(c, x)", 1, "there is no agent `c`"),
        (":expect not x", 1, "say which one"),
        (
            ":expect a: not .lenght(x, _)",
            1,
            "no internal action `.lenght`",
        ),
        (":hold x\n:release y", 1, "no `:hold y` is in force"),
        (
            ":hold ofer\na: .send(b, tell, offer)\n:run",
            0,
            "did you mean `offer`?",
        ),
    ] {
        assert_says(&test("", "", scenario, &[]), status, &[message]);
    }
    assert_says(
        &ragent(project(&[]).path(), &["test"]),
        2,
        &["there are no tests in ."],
    );
}

#[test]
fn a_script_plays_the_other_roles() {
    let scenario = format!(
        ":load {}\n:play buyer\nseller: !sell(1, book, 10)\n:run\n:expect buyer: offer[id(1)] & not sent(accept[id(1)])\n\
         buyer: !attempt(accept[id(1), decision(yes)]); !attempt(payment[id(1), amount_c(10)])\n:run\n:expect buyer: shipment[id(1)]\n",
        repository("agents/race/bspl/mas.toml").display()
    );
    assert_says(
        &ragent(
            project(&[("t.scenario", &scenario)]).path(),
            &["test", "--explore"],
        ),
        0,
        &["exhaustive"],
    );
    let scenario = ":load a.asl\n:play bob\nbob: .send(a, achieve, greet)\n:run\n:expect bob: hello[source(a)]";
    assert_says(
        &test(
            "+!greet[source(S)] <- .send(S, tell, hello).",
            "",
            scenario,
            &[],
        ),
        0,
        &["1 passed"],
    );
}

#[test]
fn a_script_stands_in_for_the_environment() {
    let manifest = "[environment]\ncommand = [\"./no-such-program\"]\n[agents.a]\n[agents.b]\n";
    let a = "+!walk <- go(1); go(2); go(9). -!walk <- +stuck.";
    let stand_in = ":percept +at(0)\n:action go(X) : X < 5 <- -+at(X); +moved(X)[to(b)]\n:action go(9) <- false\n";
    let checks = "a: !walk\n:run\n:expect a: at(2)[source(percept)] & not at(1) & stuck\n\
                  :expect b: at(0) & moved(2)\n:expect acted(a, go(1)) & not acted(_, go(9))\n";
    let run = |scenario: &str, search: &[&str]| {
        let folder = project(&[
            ("mas.toml", manifest),
            ("a.asl", a),
            ("b.asl", ""),
            ("t.scenario", scenario),
        ]);
        ragent(folder.path(), &[&["test"], search].concat())
    };
    assert_says(&run(checks, &[]), 1, &["no-such-program"]);
    for search in [&["--seeds", "3"][..], &["--explore"]] {
        assert_says(
            &run(&format!("{stand_in}{checks}"), search),
            0,
            &["1 passed"],
        );
        assert_says(&run(checks, search), 1, &["script a stand-in"]);
    }
}

#[test]
#[ignore = "needs python3"]
fn a_plain_run_uses_the_environment_of_the_project() {
    let input = ":run\n?acted(rover1, _)\n:back\n";
    assert_says(
        &ragent_with_input(&repository("agents/rover"), &["repl"], input),
        0,
        &["yes", "script a stand-in"],
    );
}

#[test]
fn test_plans_run_in_order_with_the_built_in_assertions() {
    let passing = "!assert_equals(2, 1 + 1); !assert_equals([a, b], [b, a]); !assert_equals(1, 1.05, 0.1); \
        !assert_not_equals(a, b); !assert_true(seen); !assert_false(unseen); !assert_contains([a], a); \
        !assert_not_contains([a], b); !assert_greater_than(2, 1); !assert_greater_than_equals(2, 2); \
        !assert_between(2, 1, 3); !force_pass; !create_mock_agent(m); .send(m, tell, x); !wait_idle(m); \
        !check_performance(force_pass, 2, Mean); !assert_greater_than(Mean, 0)";
    let failing = [
        ("assert_equals(1, \"1\")", "expected 1, found \"1\""),
        ("assert_equals(1, X)", "expected 1, found"),
        ("assert_equals([a], [a, b])", "which also has b"),
        ("assert_equals([a, b], [a])", "which lacks b"),
        ("assert_equals(1, 2, 0.5)", "give or take 0.5"),
        ("assert_not_equals(a, a)", "anything but a"),
        ("assert_true(unseen)", "`unseen` does not hold"),
        ("assert_false(seen)", "`seen` holds"),
        ("assert_contains([a], b)", "[a] lacks b"),
        ("assert_not_contains([a], a)", "[a] has a"),
        ("assert_greater_than(1, 1)", "more than 1"),
        ("assert_greater_than_equals(0, 1)", "at least 1"),
        ("assert_between(4, 1, 3)", "1 to 3, found 4"),
        ("force_failure(oops)", "failed: oops"),
    ];
    let mut source = format!(
        "{{ include(\"$jasonJar/test/jason/inc/tester_agent.asl\") }}\n@[test] +!first <- +seen.\n\
         @[atomic, test] +!stuck <- .wait(never).\n@named[test] +!second <- {passing}.\n-!_.\n"
    );
    source.extend(
        failing
            .iter()
            .zip(0..)
            .map(|((goal, _), number)| format!("@[test] +!t{number} <- !{goal}.\n")),
    );
    let ran = ragent(
        project(&[("sub/unit.asl", &source), ("other.asl", "not a test")]).path(),
        &["test"],
    );
    assert_says(
        &ran,
        1,
        &[
            "second ... ok",
            "2 passed; 15 failed",
            "waits for `never` to hold",
            "sub/unit.asl:6:",
        ],
    );
    assert_says(&ran, 1, &failing.map(|(_, message)| message));
}

#[test]
fn reports_keep_users_text_as_text() {
    let scenario = ":test it's <b> & $(x) \u{1}\na: !go\n:run\n:expect a: gone\n:test fine\n:run\n";
    let a = "+!go <- .print(\"]]> <\"); .send(b, tell, used).\n+!idle <- .send(b, tell, unused).";
    let folder = project(&[
        ("mas.toml", PAIR),
        ("a.asl", a),
        ("b.asl", ""),
        ("t.scenario", scenario),
    ]);
    let ran = ragent(
        folder.path(),
        &[
            "test",
            "--junit",
            "out.xml",
            "--coverage",
            "--trace",
            "t.jsonl",
        ],
    );
    let coverage = [
        "1 of 2 plans run; never run:\n    a.asl:2  +!idle",
        "1 of 2 messages sent; never sent:\n    a.asl:2  unused",
    ];
    assert_says(
        &ran,
        1,
        &[coverage[0], coverage[1], r"--only 'it'\''s <b> & $(x) "],
    );
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let xml = read("out.xml");
    assert!(
        xml.contains(r#"<testsuites tests="2" failures="1" errors="0""#),
        "{xml}"
    );
    assert!(
        xml.contains("name=\"it's &lt;b&gt; &amp; $(x) \u{fffd}\"") && xml.contains("]]&gt; &lt;"),
        "{xml}"
    );
    assert_eq!(
        read("t.jsonl")
            .lines()
            .filter(|line| line.contains(r#""content":"used""#))
            .count(),
        2
    );
}

#[test]
fn a_plain_test_has_the_timing_of_a_run() {
    let a = "!go. +!go <- .send(b, achieve, work); for (.range(N, 1, 3000)) { -+n(N) }; .print(waiting);
        .wait({ +done }, 50, T); .nano_time(Now); .print(T, \" \", Now).";
    let b = "+!work <- .print(working); .wait(2); .send(a, tell, done).";
    let folder = project(&[
        ("mas.toml", PAIR),
        ("a.asl", a),
        ("b.asl", b),
        ("t.scenario", ":run"),
    ]);
    let run = ragent(folder.path(), &["run", "--virtual-time"]).out;
    let tested = ragent(folder.path(), &["test", "--show-output"]).out;
    let printed: Vec<&str> = tested
        .lines()
        .filter_map(|line| line.strip_prefix("  "))
        .collect();
    assert_eq!((printed.len(), printed), (3, run.lines().collect()));
}

#[test]
fn a_failure_that_only_the_timing_of_a_run_has_replays() {
    let a =
        "+!go <- .send(b, tell, ping); for (.range(N, 1, 20)) { -+n(N) }; if (pong) { +early }.";
    let (b, scenario) = (
        "+ping <- .send(a, tell, pong).",
        "a: !go\n:run\n:expect a: early",
    );
    for options in [&[][..], &["--replay", "run"]] {
        assert_says(&test(a, b, scenario, options), 1, &["--replay run"]);
    }
}

#[test]
fn the_junit_file_gets_its_folder_and_the_errors_of_loading() {
    for (scenario, status, counts) in [(":run", 0, r#"errors="0""#), (":rnu", 2, r#"errors="1""#)] {
        let folder = project(&[("t.scenario", scenario)]);
        let ran = ragent(folder.path(), &["test", "--junit", "out/deep/r.xml"]);
        let xml = std::fs::read_to_string(folder.path().join("out/deep/r.xml")).unwrap();
        assert_eq!(ran.status, status);
        assert!(xml.contains(counts) && xml.contains("t.scenario"), "{xml}");
    }
}
