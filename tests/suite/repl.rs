//! `ragent repl`, piped and on a terminal.

use std::path::Path;

use crate::support::{project, ragent, ragent_with_input, repository};

fn repl(folder: &Path, input: &str) -> String {
    let ran = ragent_with_input(folder, &["repl"], input);
    assert!(ran.status == 0 && !ran.err.contains("Error"), "{ran:?}");
    ran.out
}

fn alone(input: &str) -> String {
    repl(project(&[]).path(), input)
}

#[test]
fn with_no_project_there_is_one_empty_agent() {
    let input = "+n(1)\n+n(2).\nbig(X) :-\n  n(X) & X > 1.\n+!say(X) : big(X)\n  <- .print(\"a // b\");\n     .print(X).\n\
                 ?n(X)\n?big(1)\n!say(2) // soon\n:run\n-n(1)\n:beliefs n(_)\n.length([a, b], N)\n:drop +!say\n:plans\n";
    assert_eq!(
        alone(input),
        "X = 2\nX = 1\nno\n[agent] a // b\n[agent] 2\nn(2)[source(self)]\nN = 2\nremoved 1 plan\nno plans\n"
    );
}

#[test]
fn a_question_with_wrong_arithmetic_names_the_operand() {
    let input = "X = 1/a\n?X = 2 & X > b + 1\n";
    let ran = ragent_with_input(project(&[]).path(), &["repl"], input);
    let says = |operand| ran.err.contains(&format!("`{operand}` is not a number"));
    assert!(says("a") && says("b"), "{ran:?}");
}

#[test]
fn a_mistake_never_ends_the_session() {
    let ran = ragent_with_input(
        project(&[]).path(),
        &["repl"],
        ":stpe\n+a(\n\nbob: !g\n!nothing\n:run\n:load x.toml\n?true\n:quit\n?true\n",
    );
    assert_eq!(
        (
            ran.status,
            ran.out.as_str(),
            ran.err.matches("Error").count()
        ),
        (0, "yes\n", 5),
        "{}",
        ran.err
    );
}

#[test]
fn breakpoints_stop_a_run_and_back_takes_the_system_back() {
    let input = "+!count(N) : N < 9 <- -+n(N); !count(N + 1).\n+!count(_).\n!count(0)\n\
                 :break +n(2)\n:break when n(X) & X > 4\n:run\n?n(X)\n:run\n:intentions\n:back 2\n:diff\n:unbreak\n:run\n?n(X)\n";
    let out = alone(input);
    assert!(
        out.starts_with("breakpoint 1: agent: +n(2)[source(self)]\nX = 2\nbreakpoint 2:"),
        "{out}"
    );
    assert!(
        out.contains("  +!count(5)\n    next input 1:1: +!count(N)")
            && out.contains("    with N = 5\n"),
        "{out}"
    );
    assert!(
        out.contains("  - n(5)[source(self)]\n")
            && out.contains("  + n(4)[source(self)]\n")
            && out.ends_with("X = 8\n"),
        "{out}"
    );
}

#[test]
fn why_explains_messages_plans_and_beliefs() {
    let input = ":hold payment\nseller: !sell(1, book, 10)\n:break message offer[id(1)]\n:run\n:mail\n:why seller: shipment\n:run\n\
                 :why seller: +enabled(shipment)\n:why buyer: refuse[id(1)]\n:why seller: accept\n:enactments seller\n:enabled seller\n";
    let out = repl(&repository("agents/race/bspl"), input);
    for part in [
        "breakpoint 1: seller -> buyer: offer(1,book,10) is in transit\nseller -> buyer: offer(1,book,10)\n",
        "shipment is not enabled\n  for id = 1: `decision` is not known yet; it comes with",
        "seller.asl:5: its context fails at `payment(1,",
        "refuse is not enabled\n  `decision` is already bound by accept",
        "by the message buyer -> seller: accept(1,book,10,yes)",
        "EBusiness id = 1\n  item = book  (offer[receiver(buyer)])",
        "\nshipment(1,book,10,yes,out)[receiver(buyer)]\n",
    ] {
        assert!(out.contains(part), "no `{part}` in:\n{out}");
    }
    let folder = project(&[
        ("mas.toml", "[agents.a]"),
        (
            "a.asl",
            "old.\n!go.\n+!go <- +new;\n  -old.\nboth :- old & new.",
        ),
    ]);
    let out = repl(
        folder.path(),
        ":why old\n:run\n:why new\n:why both\n:why old\n",
    );
    for part in [
        "an initial belief",
        "added at step 1 by a.asl:3",
        "the rule at a.asl:5 fails at `old`",
        "deleted at step 2 by a.asl:4",
    ] {
        assert!(out.contains(part), "no `{part}` in:\n{out}");
    }
}

#[test]
fn what_was_typed_is_saved_as_a_test() {
    let folder = project(&[
        ("mas.toml", "[agents.a]"),
        ("a.asl", "+!go <- +one; +two."),
        ("tests/old.scenario", ":run"),
    ]);
    let input = ":tpyo\n!go\n:break +one\n:run\n:beliefs\n:expect one & not two\n:save tests/old.scenario\n:save tests/new.scenario\n";
    assert!(
        ragent_with_input(folder.path(), &["repl"], input)
            .err
            .contains("exists already")
    );
    let saved = std::fs::read_to_string(folder.path().join("tests/new.scenario")).unwrap();
    assert_eq!(
        saved,
        ":load ../mas.toml\n\n:test new\n!go\n:step 1\n:expect one & not two\n"
    );
    assert!(
        ragent(folder.path(), &["test"])
            .out
            .contains("2 passed; 0 failed")
    );
}

#[test]
fn the_manual_lists_every_command() {
    let manual = std::fs::read_to_string(repository("docs/repl.md")).unwrap()
        + &std::fs::read_to_string(repository("docs/testing.md")).unwrap();
    let help = alone(":help");
    let commands: Vec<&str> = help
        .lines()
        .filter_map(|line| line.split_whitespace().next())
        .filter(|word| word.starts_with(':'))
        .collect();
    assert!(commands.len() > 25);
    commands
        .iter()
        .for_each(|command| assert!(manual.contains(&format!("`{command}")), "{command}"));
}

#[cfg(unix)]
#[test]
fn a_terminal_gets_completion_history_reloading_and_ctrl_c() {
    let folder = project(&[
        ("mas.toml", "[agents.seller]\n[agents.buyer]"),
        (
            "seller.asl",
            "in_stock(book).\n+!hi <- .print(v, 1).\n+!watch <- .wait(open); .print(woken).",
        ),
        ("buyer.asl", ""),
    ]);
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ragent"));
    command
        .arg("repl")
        .current_dir(folder.path())
        .env("TERM", "xterm")
        .env("RAGENT_HISTORY", folder.path().join("history"));
    let mut terminal = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    let mut type_in = |keys: &str, wanted: &[&str]| {
        terminal.send(keys).unwrap();
        terminal.flush().unwrap();
        wanted
            .iter()
            .for_each(|text| drop(terminal.exp_string(text).unwrap()));
    };
    const PROMPT: &str = "ragent> ";
    type_in("", &["2 agents", PROMPT]);
    type_in(":bel\t sel\t\r", &["in_stock(book)[source(self)]", PROMPT]);
    type_in("sel\t?in_s\t(X)\r", &["X = book", PROMPT]);
    type_in("\x1b[A\r", &["X = book", PROMPT]);
    type_in("buyer: .my_n\t(N)\r", &["N = buyer", PROMPT]);
    type_in(":rnu\r", &["did you mean", PROMPT]);
    type_in("seller: !watch\r", &["agents act at", PROMPT]);
    type_in(":run\r", &[PROMPT]);
    let edited =
        "version(2). open :- in_stock(_). +!hi : in_stock(_) & version(V) <- .print(v, V).";
    std::fs::write(folder.path().join("seller.asl"), edited).unwrap();
    type_in(":reload\r", &["read again", PROMPT]);
    type_in(":run\r", &["[seller] woken", PROMPT]);
    type_in(
        "seller: +!spin <-\r!hi;\rwhile (true) { -+n }.\r",
        &["-+n }.", "\n", PROMPT],
    );
    type_in("seller: !spin\r", &[PROMPT]);
    type_in(":run\r", &["[seller] v2"]);
    type_in("\x03", &["interrupted", PROMPT]);
    type_in("half a line\x03", &["half a line", "\n", PROMPT]);
    type_in(":intentions seller\r", &["+!spin", PROMPT]);
    type_in("\x04", &[]);
    terminal.exp_eof().unwrap();
    assert!(
        std::fs::read_to_string(folder.path().join("history"))
            .unwrap()
            .contains(":beliefs seller")
    );
}

#[test]
fn a_breakpoint_takes_what_why_takes() {
    let job = "Job { roles Boss, Worker parameters out ID key, out task, out result
        Boss -> Worker: ask[out ID key, out task]
        Worker -> Boss: answer[in ID key, in task, out result] }";
    let stops = |worker: &str, pattern: &str| {
        let folder = project(&[
            (
                "mas.toml",
                "protocols = ['p.bspl']\nagents.boss.roles = ['Boss']\nagents.worker.roles = ['Worker']",
            ),
            ("p.bspl", job),
            ("boss.asl", "!go. +!go <- !attempt(ask[task(t)])."),
            ("worker.asl", worker),
        ]);
        let input = format!(":break worker: {pattern}\n:run\n:why worker: {pattern}\n:run\n:run\n");
        repl(folder.path(), &input)
            .matches("breakpoint 1: ")
            .count()
    };
    let worker = "busy :- at(_). +enabled(answer[id(I)]) <- +at(I); !reply(I). +!reply(I) <- !attempt(answer[id(I), result(ok)]).";
    for pattern in [
        "+enabled(answer)",
        "+enabled(answer[task(t)])",
        "-enabled(answer)",
        "enabled(answer)",
        "answer",
        "+sent(answer)",
        "+ask",
        "ask[task(t)]",
        "!reply(_)",
        "at",
        "busy",
        "at(_) & busy",
    ] {
        assert_eq!(stops(worker, pattern), 1, "{pattern}");
    }
    assert_eq!(stops("", "+enabled(answer)"), 1);
    assert_eq!(stops(worker, "+enabled(answer[task(other)])"), 0);
}

#[test]
#[ignore = "needs python3"]
fn why_remembers_what_happened_under_an_environment() {
    let input = ":run\n:why rover1: +!work\n:why rover1: at(_, _)\n:why rover1: heading(_, _)\n";
    let out = repl(&repository("agents/rover"), input);
    for part in [
        "got the plan +!work",
        "its context fails at",
        "by perception",
        "was deleted at step",
    ] {
        assert!(out.contains(part), "no `{part}` in:\n{out}");
    }
}
