//! Background actions: from Rust, from Python, and with a scenario standing in.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use ragent::{Call, System, Value};

use crate::support::{Ran, project, ragent, repository};

const LONG: Duration = Duration::from_secs(200);

/// Gives what is printed, with `my.slow` as the action.
fn run_with(
    program: &str,
    change: fn(System) -> System,
    timeout: Duration,
    action: impl Fn(&Call) -> Result<Option<Vec<Value>>, String> + Send + Sync + 'static,
) -> Vec<String> {
    let (folder, printed) = (
        project(&[("a.asl", program)]),
        Arc::<Mutex<Vec<_>>>::default(),
    );
    let lines = printed.clone();
    let system = change(System::open(folder.path().join("a.asl")).unwrap());
    let system = system.on_print(move |_, line| lines.lock().unwrap().push(line.to_owned()));
    let finished = system
        .background_action("my.slow", timeout, action)
        .run()
        .unwrap();
    assert_eq!(finished.reports(), [""; 0]);
    printed.lock().unwrap().clone()
}

#[test]
fn many_calls_are_under_way_at_once_and_on_virtual_time_end_in_order() {
    let program = "!go. !tick. +!tick <- .wait(1); .print(tick).
        +!go <- for (.range(I, 1, 20)) { !!call(I) }.  +!call(I) <- my.slow(I, X); .print(X).";
    let crowd = Barrier::new(20);
    let printed = run_with(program, System::virtual_time, LONG, move |call| {
        crowd.wait();
        let number = call.args()[0].as_number().unwrap();
        std::thread::sleep(Duration::from_millis(20 - number as u64));
        Ok(Some(vec![number.into(), (number * 2.0).into()]))
    });
    let doubled = (1..=20).map(|number| (number * 2).to_string());
    assert_eq!(printed, Vec::from_iter(doubled.chain(["tick".into()])));
}

#[test]
fn on_virtual_time_an_agent_that_never_rests_still_gets_its_result() {
    let program =
        "!spin. !go. +!spin : done <- .print(done).  +!spin <- !spin.  +!go <- my.slow; +done.";
    assert_eq!(
        run_with(program, System::virtual_time, LONG, |_| Ok(
            Some(Vec::new())
        )),
        ["done"]
    );
}

#[test]
fn each_way_to_fail_is_an_error_of_that_step() {
    let program = "!go. +!go <- for (.member(X, [none, error, other, short, panic])) { !try(X) }.
        +!try(X) <- my.slow(X).  -!try(X)[error(E), error_msg(M)] <- .print(E, \": \", M).";
    let printed = run_with(
        program,
        |it| it,
        LONG,
        |call| match call.args()[0].name().unwrap() {
            "none" => Ok(None),
            "error" => Err(format!("{} asked badly", call.agent())),
            "other" => Ok(Some(vec![Value::atom("b")])),
            "short" => Ok(Some(Vec::new())),
            _ => panic!("as planned"),
        },
    );
    assert_eq!(
        printed,
        [
            "ia_failed: `my.slow(none)` failed",
            "internal_action: a asked badly",
            "ia_failed: `my.slow(b)` does not unify with `my.slow(other)`",
            "internal_action: a solution of `my.slow(short)` has 0 arguments",
            "internal_action: the action has panicked",
        ]
    );
}

/// `my.slow(hang)` ends when it is cancelled, and `my.slow(N)` once N calls hang or have hung.
fn hanging() -> impl Fn(&Call) -> Result<Option<Vec<Value>>, String> {
    let (begun, cancelled) = (AtomicUsize::new(0), AtomicUsize::new(0));
    move |call| {
        let args = call.args();
        let wait_until = |holds: &dyn Fn() -> bool| {
            while !holds() {
                std::thread::sleep(Duration::from_millis(1));
            }
        };
        match (
            args[0].name().unwrap(),
            args.get(1).and_then(Value::as_number),
        ) {
            ("begun", Some(count)) => wait_until(&|| begun.load(SeqCst) == count as usize),
            ("cancelled", Some(count)) => wait_until(&|| cancelled.load(SeqCst) == count as usize),
            _ => {
                begun.fetch_add(1, SeqCst);
                wait_until(&|| call.is_cancelled());
                cancelled.fetch_add(1, SeqCst);
            }
        }
        Ok(Some(args))
    }
}

#[test]
fn whatever_ends_an_intention_cancels_its_call_alone() {
    let program = "!go[source(first)]. +!h(_) <- my.slow(hang); .print(went_on).  -!h(_).  +!race <- my.slow(hang) ||| .wait(won).
        +!go : .my_name(a) <- !!h(1); !!h(2); !!h(3); !!race; .create_agent(b, \"a.asl\"); .send(b, achieve, h(4)); my.slow(begun, 5);
            .drop_intention(h(1)); my.slow(cancelled, 1); .fail_goal(h(2)); my.slow(cancelled, 2); .succeed_goal(h(3)); my.slow(cancelled, 3);
            +won; my.slow(cancelled, 4); .kill_agent(b); my.slow(cancelled, 5); .print(done).
        +!go.";
    assert_eq!(run_with(program, |it| it, LONG, hanging()), ["done"]);
    let program = "!go. +!go <- my.slow(hang).  -!go[error_msg(M)] <- .print(M).";
    let printed = run_with(program, |it| it, Duration::from_millis(50), hanging());
    assert_eq!(printed, ["`my.slow(hang)` has not ended within 0.05 s"]);
}

const MANIFEST: &str =
    "[agents.a]\n[actions.my]\ncommand = ['python3', 'my.py']\nbackground = true\n";

fn in_project(files: &[(&str, &str)], args: &[&str]) -> Ran {
    ragent(
        project(&[&[("mas.toml", MANIFEST)], files].concat()).path(),
        args,
    )
}

#[test]
fn one_in_a_condition_is_a_load_error() {
    for program in [
        "+!g : my.slow(_).",
        "r :- my.slow(_).",
        "+!g <- if (my.slow(_)) { true }.",
        "+!g <- for (my.slow(_)) { true }.",
        "+!g <- ?my.slow(_).",
        "+!g <- not my.slow(_).",
        "+!g <- .findall(X, my.slow(X), _).",
        "+!g <- .print(my.slow(1)).",
        "+!g <- my.slow(my.slow(1)).",
    ] {
        let ran = in_project(&[("a.asl", program)], &["run"]);
        assert!(
            ran.status == 2
                && ran.err.contains("`my.slow` runs in the background")
                && ran.err.contains("a.asl:1"),
            "{program}: {ran:?}"
        );
    }
    let ran = in_project(
        &[("a.asl", "!g. +!g <- .add_plan(\"+!h : my.slow(_).\"); !h.")],
        &["run"],
    );
    assert!(ran.err.contains("can only be a step"), "{ran:?}");
}

#[test]
fn a_scenario_stands_in_with_results_and_durations() {
    let program = "+!ask(X) <- my.slow(X, Y); +got(X, Y).  -!ask(X)[error_msg(M)] <- +failed(X, M).
        +!walk <- go(after); +walked.  +!race <- !ask(head) ||| (.wait(50); .wait(50)).";
    let tests = r#":action my.slow(head, 1) after 100ms
        :action my.slow(context, Y) after 2 s : Y = 1 + 1
        :action my.slow(body, Y) <- Y = "a after 1s: b"
        :action my.slow(late, 0) after 1min
        :test results
        !ask(head)
        !ask(context)
        !ask(body)
        !ask(late)
        !ask(other)
        :run 50ms
        :expect got(body, "a after 1s: b") & failed(other, _) & .count(got(_, _), 1)
        :run 9s
        :expect got(head, 1) & got(context, 2) & not failed(late, _) & acted(a, my.slow(head, 1))
        :run 1s
        :expect failed(late, "`my.slow(late,Y)` has not ended within 10 s")
        :test an action on the environment
        :action go(after) after 1s <- +there
        !walk
        :run 900ms
        :expect not there & not walked
        :run
        :expect there & walked
        :test dropped
        :action go(_) after 1s <- +there
        !walk
        :run 500ms
        :drop !walk
        :run
        :expect not there"#;
    let tests = tests.replace("\n        ", "\n");
    for args in [
        &["test"][..],
        &["test", "--seeds", "10"],
        &["test", "--explore"],
    ] {
        let ran = in_project(&[("a.asl", program), ("t.scenario", &tests)], args);
        assert!(ran.out.contains("3 passed; 0 failed"), "{ran:?}");
    }
    let race = ":action my.slow(head, 1) after 100ms\n!race\n:run\n:expect not got(_, _)";
    let ran = in_project(
        &[("a.asl", program), ("t.scenario", race)],
        &["test", "--explore"],
    );
    assert!(
        ran.status == 1 && ran.out.contains("the action of a ends after 100 ms"),
        "{ran:?}"
    );
    for (line, wanted) in [
        (":action my.slow after soon", "a time such as"),
        (":action your.slow", "no background action"),
    ] {
        let ran = in_project(&[("a.asl", ""), ("t.scenario", line)], &["test"]);
        assert!((ran.out + &ran.err).contains(wanted), "{line}");
    }
    let ran = ragent(&repository("agents/web-shop"), &["test", "--explore"]);
    assert!(ran.out.contains("3 passed; 0 failed"), "{ran:?}");
}

const CHILD: &str = r#"
import asyncio, itertools, os, threading, time
from ragent import Actions, Failure
my, crowd, arrived, cancelled = Actions(), threading.Barrier(20), [], []

@my.action
def meet(number, _):
    crowd.wait()
    for more in itertools.count():
        yield number, [my.agent, number + more]

@my.action
async def gather(number, _):
    arrived.append(number)
    while len(arrived) < 20:
        await asyncio.sleep(0.001)
    yield number, my.agent

@my.action
async def sleep():
    try:
        arrived.append(0)
        await asyncio.sleep(1000)
    finally:
        cancelled.append(0)

@my.action
def spin():
    arrived.append(0)
    while not my.cancelled:
        time.sleep(0.001)
    cancelled.append(0)

@my.action
def count(begun, ended):
    while (len(arrived), len(cancelled)) != (begun, ended):
        time.sleep(0.001)

@my.action
async def refuse():
    raise Failure("no")

@my.action
def die():
    os._exit(3)

my.run()
"#;

fn run_python(program: &str) -> String {
    let ran = in_project(&[("a.asl", program), ("my.py", CHILD)], &["run"]);
    assert_eq!((ran.status, &*ran.err), (0, ""));
    ran.out
}

#[test]
#[ignore = "needs Python"]
fn python_runs_functions_on_threads_and_coroutines_on_a_loop() {
    let program = "!go. +!go <- for (.range(I, 1, 20)) { !!call(I) }.
        +!call(I) <- my.meet(I, [\"a\", I]); my.gather(I, \"a\"); .print(met).";
    assert_eq!(run_python(program), "[a] met\n".repeat(20));
    let program = "!go. +!a <- my.sleep.  +!b <- my.spin.
        +!go <- !!a; !!b; my.count(2, 0); .drop_intention(a); my.count(2, 1); .drop_intention(b); my.count(2, 2); .print(done).";
    assert_eq!(run_python(program), "[a] done\n");
    let program = "!go. +!go <- !try({ my.refuse }); !try({ my.nothing }); !try({ my.die }); my.count(0, 0); .print(again).
        +!try(Step) <- Step.  -!try(_)[error_msg(M)] <- .print(M).";
    assert_eq!(
        run_python(program),
        "[a] `my.refuse`: no\n[a] `my.nothing`: there is no action `my.nothing`\n[a] `python3 my.py` has ended (exit status: 3)\n[a] again\n"
    );
}

#[test]
#[ignore = "needs Python"]
fn a_run_and_a_test_wait_for_an_action_that_the_environment_finishes_later() {
    let environment = "import threading, ragent
class Slow(ragent.Environment):
    def do_slow(self, agent):
        threading.Timer(0.3, self.finish, [self.later()]).start()
        return self.later()
    def do_never(self, agent):
        return self.later()
Slow().run()";
    let folder = |timeout: u32, program: &str| {
        let manifest = format!(
            "[agents.a]\n[environment]\ncommand = ['python3', 'e.py']\ntimeout = {timeout}"
        );
        project(&[
            ("mas.toml", &manifest),
            ("e.py", environment),
            ("a.asl", program),
            ("t.scenario", ":run\n:expect done"),
        ])
    };
    let slow = folder(
        1000,
        "!go. !n. +!go <- slow; +done; .print(done); .drop_intention(n).  +!n <- never.",
    );
    for args in [
        &["run"][..],
        &["run", "--virtual-time"],
        &["test", "--show-output"],
    ] {
        let ran = ragent(slow.path(), args);
        assert!(
            ran.status == 0 && ran.out.contains("[a] done") && ran.err.is_empty(),
            "{ran:?}"
        );
    }
    let ran = ragent(folder(3, "!n. +!n <- never.").path(), &["run"]);
    assert!(
        ran.err.contains("has left an action unfinished") && ran.err.contains("raise `timeout`"),
        "{ran:?}"
    );
}
