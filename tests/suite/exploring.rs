//! `ragent test --explore`: what it finds, what it admits to leaving out, and how far it reaches.

use crate::scenarios::{assert_says, story, test};
use crate::support::{Ran, project, ragent, repository};

const EXPLORE: &[&str] = &["--explore"];

fn replay_word(ran: &Ran) -> &str {
    let rest = ran.out.split("--replay ").nth(1).expect("a schedule");
    rest.split_whitespace().next().unwrap()
}

fn states(ran: &Ran) -> u64 {
    let rest = ran
        .out
        .split("(exhaustive: ")
        .nth(1)
        .unwrap_or_else(|| panic!("{ran:?}"));
    rest.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn delays_add_up_along_a_chain_and_replay_with_their_times() {
    let a = "+!go <- .send(b, tell, ping); .wait(pong, 10000, T); if (not pong) { +late }.";
    let b = "+ping <- .send(a, tell, pong).";
    let scenario = |delay| format!(":network delay {delay}\na: !go\n:run\n:expect a: not late\n");
    assert_says(
        &test(a, b, &scenario("4900ms"), EXPLORE),
        0,
        &["ok (exhaustive"],
    );
    let found = test(a, b, &scenario("6s"), EXPLORE);
    let expected = [
        "the clock reaches 4 s",
        "a -> b: ping",
        "the clock reaches 10 s",
        "a has waited 10 s in vain for `pong`",
        "b -> a: pong",
    ];
    assert_eq!(story(&found.out), expected);
    let again = test(a, b, &scenario("6s"), &["--replay", replay_word(&found)]);
    assert_eq!((again.status, story(&again.out)), (1, expected.into()));
}

#[test]
fn all_schedules_agree_about_a_timer_that_is_due_with_the_end_of_a_run() {
    for (a, then) in [
        ("+!go <- .wait(5000); +done.", "done"),
        ("+!go <- +begun; .wait(5000); +done.", "not done"),
    ] {
        let scenario = format!("a: !go\n:run 5s\n:expect a: {then}\n:run 1s\n:expect a: done");
        for search in [&[][..], &["--seeds", "5"], EXPLORE] {
            assert_says(&test(a, "", &scenario, search), 0, &["1 passed"]);
        }
    }
}

#[test]
fn the_end_of_a_run_can_cut_a_plan_that_late_mail_starts() {
    let b = "+go <- +begun; +ended.";
    let scenario = |delay| {
        format!(
            ":network delay {delay}\na: .send(b, tell, go)\n:run 1s\n:expect b: ended | not begun"
        )
    };
    assert_says(
        &test("", b, &scenario("900ms"), EXPLORE),
        0,
        &["ok (exhaustive"],
    );
    assert_says(
        &test("", b, &scenario("2s"), EXPLORE),
        1,
        &["an expectation is not met"],
    );
}

#[test]
fn timers_of_one_length_keep_their_order() {
    let b = "+n(N) <- .wait(100); -+last(N).";
    let scenario = "a: .send(b, tell, n(1))\na: .send(b, tell, n(2))\n:run\n:expect b: last(2)";
    assert_says(&test("", b, scenario, EXPLORE), 0, &["ok (exhaustive"]);
}

#[test]
fn mail_in_the_middle_of_a_plan_loses_an_update() {
    let plan = "+!count <- ?n(N); .print(N); -+n(N + 1).";
    let scenario =
        "a: .send(b, achieve, count)\na: .send(b, achieve, count)\n:run\n:expect b: n(2)";
    let found = test("", &format!("n(0). {plan}"), scenario, EXPLORE);
    assert_says(&found, 1, &["(in the middle of a plan)"]);
    let again = test(
        "",
        &format!("n(0). {plan}"),
        scenario,
        &["--replay", replay_word(&found)],
    );
    assert_eq!((again.status, story(&again.out)), (1, story(&found.out)));
    let guarded = test("", &format!("n(0). @p[atomic] {plan}"), scenario, EXPLORE);
    assert_says(&guarded, 0, &["ok (exhaustive"]);
}

#[test]
fn a_race_that_no_run_has_is_no_fault() {
    // The answer takes longer than the next step, although tasks in any order would let it come first.
    let a = "+!go <- .send(b, achieve, work); .wait({ +done }); +finished.";
    let ran = test(
        a,
        "+!work <- .send(a, tell, done).",
        "a: !go\n:run\n:expect a: finished",
        EXPLORE,
    );
    assert_says(&ran, 0, &["ok (exhaustive"]);
}

#[test]
fn states_that_differ_in_the_numbers_of_intentions_are_kept_apart() {
    let b = "+!do(1) : not two <- !!n. +!do(1). +!do(2) <- +two. +!n.
        +!probe <- .current_intention(intention(I, _)); +r(I mod 2).";
    for parity in [0, 1] {
        let scenario = format!(
            ":network reorder\na: .send(b, achieve, do(1))\na: .send(b, achieve, do(2))\n:run\nb: !probe\n:run\n:expect b: r({parity})"
        );
        assert_says(&test("", b, &scenario, EXPLORE), 1, &["FAILED"]);
    }
}

#[test]
fn the_verdict_names_what_was_not_searched() {
    let retry = "+!go <- for (.range(_, 1, 2)) { .send(b, tell, hello) }.";
    for (a, network, options, gap) in [
        (
            "+!go <- .random(_); .send(b, tell, hello).",
            "",
            EXPLORE,
            "random numbers but those of seed 0",
        ),
        (
            "+!go <- .send(b, tell, hello); .wait(back); +at(system.time).",
            ":network delay 1s",
            EXPLORE,
            "all the times",
        ),
        (
            "+!go <- .send(b, tell, hello); .wait(back, 9000, T); +took(T).",
            ":network delay 1s",
            EXPLORE,
            "all the times",
        ),
        (
            retry,
            ":network drop 0.5",
            EXPLORE,
            "lose more than 1 message; one with more losses or duplicates fails",
        ),
        (
            retry,
            ":network duplicate 0.5",
            &["--explore", "--max-duplicates", "1"],
            "duplicate more than 1 message",
        ),
        (
            "+!go <- .at(\"now +1 ms\", { +!stop }); .send(b, tell, hello); for (.range(N, 1, 20)) { -+n(N) }. +!stop <- -+n(0).",
            "",
            &["--explore", "--max-states", "15"],
            "middle of a plan",
        ),
    ] {
        let scenario = format!("{network}\na: !go\n:run\n:expect b: hello");
        let ran = test(a, "+hello <- .send(a, tell, back).", &scenario, options);
        assert_says(&ran, 0, &["not searched: ", gap]);
        assert!(!ran.out.contains("exhaustive"), "{ran:?}");
    }
}

#[test]
fn a_time_that_a_plan_reads_is_tried_at_its_latest_too() {
    let a = "+!go <- .send(b, tell, ping); .wait(pong, 1000, T); +took(T).";
    let scenario = ":network delay 40ms\na: !go\n:run\n:expect a: took(T) & T < 70";
    assert_says(
        &test(a, "+ping <- .send(a, tell, pong).", scenario, EXPLORE),
        1,
        &["(80 < 70)"],
    );
}

/// A desk that issues a pass, under a generated id, for each of `count` visits.
fn visits(desk: &str, count: u32, check: &str, options: &[&str]) -> Ran {
    let protocol = "Visit { roles Guest, Desk parameters out visit key, out who, out seen private pass key, room
        Guest -> Desk: arrive[out visit key, out who]
        Guest -> Desk: sign[in visit key, out room]
        Desk -> Guest: admit[in visit key, in who, in room, out pass key, out seen] }";
    let guest = "+!come(N) <- for (.range(V, 1, N)) { !attempt(arrive(V, guest(V))); !attempt(sign(V, V)) }.";
    let desk = format!(
        "{desk}\n+enabled(admit[visit(V)]) <- !note(V); !attempt(admit[visit(V), seen(yes)])."
    );
    let scenario = format!(
        ":network reorder\nguest: !come({count})\n:run\n:expect guest: .count(admit[seen(yes)], {count})\n{check}"
    );
    let folder = project(&[
        (
            "mas.toml",
            "protocols = ['v.bspl']\nagents.guest.roles = ['Guest']\nagents.desk.roles = ['Desk']",
        ),
        ("v.bspl", protocol),
        ("guest.asl", guest),
        ("desk.asl", &desk),
        ("t.scenario", &scenario),
    ]);
    ragent(folder.path(), &[&["test"], options].concat())
}

#[test]
fn independent_enactments_add_their_states() {
    let [three, six] =
        [3, 6].map(|count| states(&visits("+!note(V) <- +inside(V).", count, "", EXPLORE)));
    assert!(six < 3 * three, "{three} and {six}");
}

#[test]
fn enactments_race_through_whatever_they_share() {
    for (desk, check) in [
        ("+!note(V) <- -+last(V).", "desk: last(3)"),
        (
            "+!note(V) <- +inside(V).",
            "desk: .findall(V, inside(V), [3, 2, 1])",
        ),
        (
            "full :- inside(3). +!note(1) : full <- +queued. +!note(V) <- +inside(V).",
            "desk: not queued",
        ),
        (
            "{ register_function(\"my.load\", 0, \"load\") } load(N) :- .count(inside(_), N). +!note(V) <- +rank(V, my.load); +inside(V).",
            "desk: rank(1, 0)",
        ),
        (
            "+!note(V) <- .concat(\"fir\", \"st\", Name); Any =.. [Name, [_], []]; Own =.. [Name, [V], []]; if (not Any) { +Own }.",
            "desk: first(1)",
        ),
        ("+!note(_).", "guest: admit[visit(1), pass(\"desk-1\")]"),
        (
            "+!note(_).",
            "guest: admit[visit(1), pass(A)] & admit[visit(2), pass(B)] & A < B",
        ),
    ] {
        let check = format!(":expect {check}");
        assert_says(&visits(desk, 3, &check, &[]), 0, &["1 passed"]);
        assert_says(
            &visits(desk, 3, &check, EXPLORE),
            1,
            &["an expectation is not met"],
        );
    }
}

#[test]
fn the_length_of_a_generated_id_tells_it_apart() {
    let desk = "+!note(_). +sent(admit[visit(V), pass(P)]) : 6 < .length(P) <- +long(V).";
    let check = ":expect desk: long(10)";
    assert_says(&visits(desk, 10, check, &[]), 0, &["1 passed"]);
    assert_says(
        &visits(desk, 10, check, EXPLORE),
        1,
        &["an expectation is not met"],
    );
}

#[test]
fn what_is_too_large_is_sampled() {
    let desk = "+!note(V) <- +inside(V); .findall(W, inside(W), All); +saw(All).\n+!idle.";
    let options = ["--explore", "--max-states", "50", "--time", "60s"];
    let found = visits(desk, 7, ":expect desk: not saw([7])", &options);
    assert_says(&found, 1, &["FAILED (found after", "random schedule"]);
    let sampled = visits(desk, 7, "", &["--max-states", "50", "--time", "1s"]);
    assert_says(
        &sampled,
        1,
        &[
            "INCOMPLETE (cut off by",
            "with a chance of at least",
            "never run:\n    desk.asl:2  +!idle",
        ],
    );
    assert_says(
        &visits(desk, 7, "", &["--time", "5"]),
        2,
        &["a time with its unit"],
    );
}

#[test]
fn a_search_that_runs_out_of_memory_says_so() {
    let desk = "+!note(V) <- +inside(V); .findall(W, inside(W), All); +saw(All).";
    let ran = visits(desk, 9, "", &["--explore", "--max-memory", "1"]);
    assert_says(&ran, 1, &["INCOMPLETE (cut off by --max-memory"]);
}

#[cfg(unix)]
#[test]
fn a_terminal_shows_progress_and_ctrl_c_what_was_covered() {
    let folder = project(&[
        ("mas.toml", "[agents.a]\n[agents.b]"),
        (
            "a.asl",
            "+!go <- for (.range(N, 1, 12)) { .send(b, tell, n(N)) }.",
        ),
        ("b.asl", "+n(_) <- .findall(N, n(N), All); -+all(All)."),
        (
            "t.scenario",
            ":network reorder\n:test first\na: !go\n:run\n:test second\n:run",
        ),
    ]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ragent"));
    command
        .args(["test", "--explore"])
        .current_dir(folder.path())
        .env("TERM", "xterm");
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    terminal
        .exp_regex("states, [0-9,]+ a second, frontier [0-9]")
        .unwrap();
    terminal.send_control('c').unwrap();
    terminal
        .exp_regex("interrupted after [0-9]+ states")
        .unwrap();
    terminal.exp_string("1 incomplete; 1 not run").unwrap();
}

#[test]
fn schedules_of_the_first_release_still_replay() {
    let ran = ragent(
        &repository("agents/race"),
        &["test", "kqml.scenario", "--replay", "x0-1.1"],
    );
    assert_eq!(
        (ran.status, story(&ran.out)[1]),
        (1, "buyer -> seller: payment(1,10)")
    );
}
