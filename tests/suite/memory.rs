//! Programs that take memory without end, and texts that would be huge.

use tempfile::TempDir;

use crate::support::{Ran, project, ragent, ragent_with_input, run_agent};

const BELIEFS: &str = "!g(0). +!g(N) <- +b(N, f(N), [N, N, N, N, N, N]); !!g(N + 1).";
const LIMIT: &str = "the limit `memory` is 24 MB";

fn limited(source: &str) -> TempDir {
    project(&[
        ("mas.toml", "limits.memory = 24\n[agents.a]"),
        ("a.asl", source),
        (
            "t.scenario",
            ":load mas.toml\n:test first\n:run\n:test second",
        ),
    ])
}

#[track_caller]
fn assert_ends(ran: &Ran, parts: &[&str]) {
    let said = format!("{}{}", ran.out, ran.err);
    let is_said = parts.iter().all(|part| said.contains(part));
    assert!(ran.status == 1 && is_said, "{parts:?}: {ran:?}");
}

#[test]
fn the_limit_names_the_agent_and_what_grew() {
    let forever = |step: &str| format!("!g(0). +!g(N) <- {step}; !!g(N + 1).");
    for (source, what) in [
        (BELIEFS.into(), "beliefs and rules, such as `b("),
        (forever("+{ r(N, X) :- X > N }"), "beliefs and rules"),
        (forever(".add_plan({ +!p(N) <- .print(N) })"), " plans"),
        (forever(".at(\"now +9 d\", { +t(N) })"), " timers"),
        (
            forever(".set.create(S); .set.add(S, N)"),
            "sets, queues and maps",
        ),
        (
            "!g(0). +!g(N) <- !!g(N + 1); .wait(ok(N)).".into(),
            " intentions",
        ),
        (
            "!g(0). +!g(N) <- !g(N + 1); .print(N).".into(),
            " goals under way",
        ),
    ] {
        let ran = ragent(limited(&source).path(), &["run", "--virtual-time"]);
        assert_ends(&ran, &[LIMIT, "agent `a` has", what]);
    }
    let ran = ragent(limited(&forever(".create_agent(_)")).path(), &["run"]);
    assert_ends(&ran, &[LIMIT, " agents; the newest is `agent_"]);
}

#[test]
fn one_query_is_cut_short_and_no_failure_plan_hides_that() {
    for query in [
        ".findall(f(I, I), .range(I, 1, 1e12), _)",
        "?grow([])",
        "?(.range(I, 1, 1e12) & .send(a, tell, b(I)) & false)",
    ] {
        let source = format!(
            "grow(L) :- grow([a, b, c, d|L]). !g. +!g <- .print(start); {query}. -!g <- .print(hidden)."
        );
        let ran = ragent(limited(&source).path(), &["run"]);
        assert_ends(&ran, &[LIMIT, "agent `a` kept taking more"]);
        assert_eq!(ran.out, "[a] start\n");
    }
}

#[test]
fn a_storm_of_mail_ends_at_one_limit_or_the_other() {
    let storm = |limit: &str, step: &str| {
        let manifest = format!("limits.{limit}\nagents.a.count = 3");
        let source = format!("!g. +!g <- {step}.");
        let folder = project(&[("mas.toml", &manifest), ("a.asl", &source)]);
        ragent(folder.path(), &["run"])
    };
    let ran = storm(
        "memory = 24",
        ".broadcast(achieve, g(a, b)); .broadcast(achieve, g). +!g(_, _) <- !g",
    );
    // Two or three of them, depending on when the memory is measured.
    assert_ends(&ran, &[LIMIT, " agents have"]);
    let ran = storm("mailbox_length = 100", ".send([a1, a2, a3], achieve, g)");
    assert_ends(&ran, &["the mailbox of a", "`mailbox_length`"]);
}

#[test]
fn goals_that_multiply_at_a_limit_end_the_run_unless_it_rests() {
    let run = |source: &str, args: &[&str]| {
        let manifest = "limits.intentions = 20\nlimits.goal_depth = 5\n[agents.a]";
        let folder = project(&[("mas.toml", manifest), ("a.asl", source)]);
        ragent_with_input(folder.path(), args, ":run\n")
    };
    let (bomb, said) = (
        "!g. +!g <- !!g; !!g.",
        "the run stays at the limit `intentions`",
    );
    assert_ends(&run(bomb, &["run"]), &[said]);
    assert!(run(bomb, &["repl"]).err.contains(said));
    let resting = "!g. +!g <- for (.range(_, 1, 1100)) { !!deep; .wait(1) }; .print(done). +!deep <- !deep; .print(no).";
    let ran = run(resting, &["run", "--virtual-time"]);
    assert_eq!((ran.status, ran.out.as_str()), (0, "[a] done\n"));
}

#[test]
fn tests_and_the_repl_end_too_and_the_flag_goes_first() {
    let folder = limited(BELIEFS);
    let ran = ragent(folder.path(), &["test", "--junit", "r.xml"]);
    assert_ends(&ran, &[LIMIT, "agent `a` has", "first ... FAILED"]);
    let report = std::fs::read_to_string(folder.path().join("r.xml")).unwrap();
    assert!(report.contains("`memory`") && !ran.out.contains("second"));
    for command in ["run", "test", "repl"] {
        let args = [command, "--max-memory", "20"];
        let ran = ragent_with_input(folder.path(), &args, ":run\n.print(later)\n");
        assert_ends(&ran, &["`memory` is 20 MB", "agent `a` has"]);
        assert!(!format!("{ran:?}").contains("stopMAS") && !ran.out.contains("later"));
    }
}

#[test]
fn loading_too_many_agents_ends_at_the_limit() {
    let manifest = "limits.memory = 24\nagents.a.count = 4000000";
    let folder = project(&[("mas.toml", manifest), ("a.asl", "")]);
    assert_ends(
        &ragent(folder.path(), &["run"]),
        &[LIMIT, " agents; the newest"],
    );
}

#[test]
fn the_step_that_was_cut_short_is_not_stored() {
    let source = "!g. +!g <- +kept; .print(start); .wait(50); +lost; .print(unseen); .findall(f(I), .range(I, 1, 1e12), _).
        -!g <- +failed.";
    let folder = limited(source);
    let ran = ragent(
        folder.path(),
        &["run", "--state", "s", "--max-memory", "40"],
    );
    assert_ends(&ran, &["`memory`"]);
    assert_eq!(ran.out, "[a] start\n");
    let questions = "?kept & not lost & not failed & .intend(g)\n";
    let ran = ragent_with_input(folder.path(), &["repl", "--state", "s"], questions);
    assert_eq!(ran.out, "yes\n");
}

#[test]
fn a_bad_limit_is_refused_where_it_is_written() {
    for value in ["0", "-1", "'2GB'"] {
        let manifest = format!("[agents.a]\n[limits]\nmemory = {value}");
        let ran = ragent(
            project(&[("mas.toml", &manifest), ("a.asl", "")]).path(),
            &["run"],
        );
        let is_clear = ran.err.contains("mas.toml:3:10") && ran.err.contains("of megabytes");
        assert!(ran.status == 2 && is_clear, "{ran:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_limit_of_the_process_sets_the_default_and_never_causes_an_abort() {
    let source = "!g(\"ab\", 0). +!g(S, N) : N < 19 <- .concat(S, S, T); !g(T, N + 1).
        +!g(S, N) <- .concat(S, N, T); +b(T); !g(S, N + 1).";
    let folder = project(&[("a.asl", source)]);
    for (limit, flag, said) in [
        ("-m 150000", "", "the limit on resident memory, 146 MB"),
        ("-v 500000", "", "the limit on addresses, 488 MB"),
        (
            "-v 500000",
            "--max-memory 700",
            "the system gives the run no more memory",
        ),
    ] {
        let script = format!("ulimit {limit}; exec \"$0\" run a.asl {flag}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_ragent")]);
        let ran = shell.current_dir(folder.path()).output().unwrap();
        let err = String::from_utf8_lossy(&ran.stderr);
        assert!(
            ran.status.code() == Some(1) && err.contains(said) && err.contains("agent `a`"),
            "{limit}: {ran:?}"
        );
    }
}

#[test]
fn a_huge_text_is_refused_before_it_takes_the_memory() {
    let plans = "+!twice(S, 0, S). +!twice(S, N, R) <- .concat(S, S, T); !twice(T, N - 1, R).
        +!tree(A, 0, A). +!tree(A, N, R) <- !tree(f(A, A), N - 1, R).
        +!nest(A, 0, A). +!nest(A, N, R) <- .queue.create(Q); .queue.add_all(Q, [A, A]); !nest(Q, N - 1, R).";
    let steps = [
        ".print(T)",
        ".print(Q)",
        ".printf(\"%s\", [T])",
        ".puts(\"#{T}\", _)",
        ".print_unifier",
        ".concat(a, T, _)",
        ".term2string(T, _)",
        ".upper_case(T, _)",
        ".replace(\"a\", \"a\", T, _)",
        ".replace(Short, \".\", Long, _)",
        ".df_register(T)",
        ".fail_test(T)",
        "+b(T); .save_agent(\"saved.asl\")",
    ];
    let tries = steps.map(|step| format!("+!try(T, Q, Short, Long, N) : N == @ <- {step}."));
    let tries = (0..)
        .zip(tries)
        .map(|(at, plan): (u32, _)| plan.replace('@', &at.to_string()));
    let source = format!(
        "!g. +!g <- !twice(\"a\", 12, Short); !twice(\"a\", 18, Long); .term2string(A, Long); !tree(A, 18, T); !nest(A, 60, Q);
            for (.range(N, 0, {})) {{ !try(T, Q, Short, Long, N) }}.
        -!try(_, _, _, _, _)[error(E)] <- .print(E). {plans} {}",
        steps.len() - 1,
        tries.collect::<String>()
    );
    let ran = ragent(
        project(&[("a.asl", &source)]).path(),
        &["run", "a.asl", "--max-memory", "100"],
    );
    assert_eq!(
        ran.out.matches("[a] limit_reached\n").count(),
        steps.len(),
        "{}",
        ran.err
    );
    assert_eq!(ran.status, 0);
    let unhandled = run_agent(&format!("!g. +!g <- !tree(a, 40, _). {plans}"));
    assert_ends(&unhandled, &["[a]", "`term_size`"]);
}

#[test]
#[cfg(unix)]
fn a_child_that_floods_is_stopped() {
    let percepts = r#"yes '{\"type\":\"percepts\",\"percepts\":[\"p(1)\"]}\n{\"type\":\"percepts\",\"percepts\":[\"p(2)\"]}'"#;
    let run = |flood: &str, settings: &str| {
        let script = format!(r#"read l; echo '{{\"type\":\"ready\"}}'; read l; {flood}"#);
        let manifest =
            format!("[agents.a]\n[environment]\ncommand = ['sh', '-c', \"{script}\"]\n{settings}");
        let source = "!g. +!g <- go. -!g[error_msg(M)] <- .print(M).";
        let folder = project(&[("mas.toml", &manifest), ("a.asl", source)]);
        ragent(folder.path(), &["run", "--virtual-time"])
    };
    for (flood, timeout, said) in [
        (percepts, 1, "has not answered within 1 s"),
        ("yes ''", 1, "has not answered within 1 s"),
        ("cat /dev/zero", 200, "a line of more than 64 MiB"),
    ] {
        let ran = run(flood, &format!("timeout = {timeout}"));
        assert!(ran.status == 0 && ran.out.contains(said), "{ran:?}");
    }
    let ran = run(percepts, "timeout = 200\n[limits]\nmemory = 24");
    assert_ends(&ran, &[LIMIT, "agent `a` has", "unread percepts"]);
}

#[test]
fn an_embedding_program_gets_an_error_and_can_run_again() {
    let run = |folder: TempDir| ragent::System::open(folder.path()).unwrap().run();
    let error = run(limited(BELIEFS)).err().unwrap().to_string();
    assert!(error.contains(LIMIT), "{error}");
    let modest = project(&[("mas.toml", "[agents.a]"), ("a.asl", "!g. +!g <- +b.")]);
    assert_eq!(run(modest).unwrap().beliefs("a").unwrap().len(), 1);
}

#[test]
fn agents_keep_their_order_timers_and_state_while_many_others_come_and_go() {
    let source = "!g. +!g <- for (.range(I, 1, 300)) {
            .concat(c, I, C); .create_agent(C, \"c.asl\"); if (I mod 100 > 0) { .kill_agent(C) } };
        .all_names(All); .print(All); .send(c200, tell, late); .stopMAS.";
    let child = "!w. +!w <- .wait(3600000); if (late) { .print(late) } else { .print(woken) }.";
    let folder = project(&[("a.asl", source), ("c.asl", child)]);
    let run = || {
        ragent(
            folder.path(),
            &["run", "a.asl", "--virtual-time", "--state", "s"],
        )
        .out
    };
    assert_eq!(run(), "[a] [a,c100,c200,c300]\n");
    assert_eq!(run(), "[c100] woken\n[c200] late\n[c300] woken\n");
}
