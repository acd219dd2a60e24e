//! `ragent run --state`, signals, `--stats` and retiring.

use std::fs;
use std::path::Path;
use std::process::Command;

use super::process::{Dice, Process, purchases, stat};
use crate::support::{Ran, project, ragent, ragent_with_input};

const SHOP: &str = "Shop {
  roles Buyer, Seller
  parameters out ID key, out item, out paid
  Seller -> Buyer: offer[out ID key, out item]
  Buyer -> Seller: pay[in ID key, in item, out paid]
}";
const TRADERS: &str = "protocols = ['shop.bspl']\n[agents.seller]\nroles = ['Seller']\n[agents.buyer]\nroles = ['Buyer']";

fn run(folder: &Path, file: &str) -> Ran {
    ragent(
        folder,
        &["run", file, "--state", "state", "--virtual-time", "--stats"],
    )
}

fn stored(folder: &Path) -> Vec<u8> {
    fs::read(folder.join("state/state-2.redb")).unwrap()
}

fn assert_refused(folder: &Path, file: &str, why: &str) {
    let (before, ran) = (stored(folder), run(folder, file));
    assert!(
        ran.status == 2 && ran.out.is_empty() && ran.err.contains(why),
        "{ran:?}"
    );
    assert!(stored(folder) == before, "the state was changed");
}

#[test]
fn a_thousand_purchases_complete_once_through_thirty_kills() {
    let (folder, mut dice) = (purchases(3, ""), Dice(8));
    let mut run = Process::ragent(folder.path(), &["run", "--state", "state", "--stats"]);
    for _ in 0..30 {
        dice.sleep(160);
        run.kill();
        run.restart();
    }
    let output = run.end(0);
    assert!(
        output.starts_with("[buyer] all agree on 1000 purchases\nagents"),
        "{output}"
    );
    assert_eq!(
        (
            stat(&output, "enactments held"),
            stat(&output, "violations")
        ),
        (3000, 0)
    );
    assert!(
        stat(&output, "messages delivered") < 5000,
        "no work was done between the kills"
    );
}

#[test]
fn what_was_printed_is_never_taken_back() {
    let source = "!count(1). +!count(N) <- .print(N, \".\"); !count(N + 1).";
    let folder = project(&[("a.asl", source)]);
    let mut run = Process::ragent(folder.path(), &["run", "a.asl", "--state", "state"]);
    for is_last in [false, false, false, false, true] {
        let before = run.output().len();
        while run.output().len() < before + 100 {
            std::thread::sleep(std::time::Duration::from_millis(3));
        }
        if !is_last {
            run.kill();
            run.restart();
        }
    }
    let output = run.signal("TERM");
    let numbers: Vec<u64> = output
        .lines()
        .filter_map(|line| line.strip_prefix("[a] ")?.strip_suffix('.')?.parse().ok())
        .collect();
    assert!(numbers.len() > 50 && numbers.is_sorted_by(|a, b| a < b));
}

#[test]
fn a_signal_ends_the_run_cleanly_and_a_timer_outlasts_it() {
    for signal in ["INT", "TERM"] {
        let folder = project(&[(
            "a.asl",
            "!go. +!go <- .print(waiting); .wait(3600000); .print(woken).",
        )]);
        let mut waiting = Process::ragent(
            folder.path(),
            &["run", "a.asl", "--state", "state", "--stats"],
        );
        waiting.expect("waiting");
        assert_refused(folder.path(), "a.asl", "is in use by another process");
        assert_eq!(stat(&waiting.signal(signal), "intentions"), 1);
        assert_eq!(run(folder.path(), "a.asl").out, "[a] woken\n");
        assert_eq!(run(folder.path(), "a.asl").out, "");
    }
}

#[test]
fn a_signal_ends_a_busy_run_with_no_state() {
    let folder = project(&[(
        "a.asl",
        "!go. +!go <- .print(busy); while (true) { .random(_); }.",
    )]);
    let mut busy = Process::ragent(folder.path(), &["run", "a.asl"]);
    busy.expect("busy");
    assert_eq!(busy.signal("INT"), "[a] busy\n");
}

#[test]
fn newer_and_damaged_states_are_left_alone() {
    let folder = project(&[(
        "a.asl",
        "!go. +!go <- +secret(\"a long and telling text\"); .stopMAS; ?secret(S); .print(S).",
    )]);
    let (folder, file) = (folder.path(), folder.path().join("state/state-2.redb"));
    run(folder, "a.asl");
    let whole = stored(folder);
    let mut flipped = whole.clone();
    (0..whole.len())
        .filter(|&at| whole[at..].starts_with(b"telling"))
        .for_each(|at| flipped[at] ^= 1);
    for damaged in [
        &flipped[..],
        &whole[..whole.len() / 2],
        &whole[..100],
        &[],
        &vec![7; whole.len()],
    ] {
        fs::write(&file, damaged).unwrap();
        assert_refused(folder, "a.asl", "state-2.redb is damaged");
    }
    fs::write(&file, &whole).unwrap();
    fs::write(folder.join("state/state-3.redb"), "").unwrap();
    assert_refused(
        folder,
        "a.asl",
        "has format 3, and this ragent reads up to 2",
    );
    fs::remove_file(folder.join("state/state-3.redb")).unwrap();
    assert_eq!(run(folder, "a.asl").out, "[a] a long and telling text\n");
}

#[test]
fn a_full_disk_ends_the_run_and_loses_nothing() {
    let source = "!go(1). +!go(101) <- .count(big(_, _), N); .print(all(N)).
        +!go(N) <- ?text(T); .concat(T, N, Own); +big(N, Own); .wait(1); .print(N); !go(N + 1).";
    let folder = project(&[(
        "a.asl",
        &format!("text(\"{}\"). {source}", "x".repeat(30_000)),
    )]);
    let mut limited = Command::new("sh");
    let script = "trap '' XFSZ; ulimit -f 4500; exec \"$0\" run a.asl --state state";
    limited
        .current_dir(folder.path())
        .args(["-c", script, env!("CARGO_BIN_EXE_ragent")]);
    let first = Process::start(limited).end(1);
    assert!(
        first.starts_with("[a] 1\n") && first.contains("cannot write the state in state"),
        "{first}"
    );
    let rest = run(folder.path(), "a.asl").out;
    let printed: Vec<&str> = first
        .lines()
        .chain(rest.lines())
        .filter_map(|line| line.strip_prefix("[a] "))
        .collect();
    let expected: Vec<String> = (1..=100)
        .map(|number| number.to_string())
        .chain(["all(100)".into()])
        .collect();
    assert_eq!(printed, expected);
}

#[test]
fn an_edited_program_keeps_beliefs_and_ends_begun_plans_as_they_were() {
    let before = "n(1). r(old). q(X) :- r(X). !same. !changed.
        +!same <- .wait(20); ?q(X); ?n(N); ?extra(E); .print(X, N, E); !added; !later.
        +!changed <- -+n(2); .add_plan({ +!added <- .print(added) }); .stopMAS; .wait(10); .print(old_text); !later.
        +!later <- .print(old_later).";
    let after =
        "n(1). r(old). extra(x). q(new) :- true. +!first <- .print(never). +!later <- .print(new_later).
        +!changed <- .print(new_text).
        +!same <- .wait(20); ?q(X); ?n(N); ?extra(E); .print(X, N, E); !added; !later.";
    let folder = project(&[("a.asl", before)]);
    assert_eq!(run(folder.path(), "a.asl").out, "");
    fs::write(folder.path().join("a.asl"), after).unwrap();
    let ran = run(folder.path(), "a.asl");
    assert_eq!(
        ran.out,
        "[a] old_text\n[a] new_later\n[a] new2x\n[a] added\n[a] new_later\n"
    );
    assert!(
        ran.err
            .contains("[a] 1 intention is inside a plan that has been edited"),
        "{}",
        ran.err
    );
}

#[test]
fn a_protocol_may_gain_messages_but_not_change_stored_ones() {
    let folder = project(&[
        ("mas.toml", TRADERS),
        ("shop.bspl", SHOP),
        (
            "seller.asl",
            "!go. +!go <- !attempt(offer(1, pen)); .wait(5); !attempt(offer(2, ink)); .stopMAS.",
        ),
        ("buyer.asl", "+enabled(pay(Id, _, _)) : rich <- true."),
    ]);
    let write = |name: &str, text: &str| fs::write(folder.path().join(name), text).unwrap();
    run(folder.path(), ".");
    write(
        "shop.bspl",
        &SHOP.replace("out ID key, out item]", "out ID key, out item, out paid]"),
    );
    assert_refused(
        folder.path(),
        ".",
        "no longer has the message `seller -> buyer: offer[id key, item]`",
    );
    write(
        "shop.bspl",
        &SHOP.replace(
            "  Seller ->",
            "  private why\n  Buyer -> Seller: ask[in ID key, out why]\n  Seller ->",
        ),
    );
    write(
        "seller.asl",
        "+ask(Id, _) <- .print(asked(Id)). +pay(Id, Item, _) <- .print(paid(Id, Item)).",
    );
    write(
        "buyer.asl",
        "+enabled(pay(Id, _, _)) <- !attempt(pay(Id, _, cash)). +enabled(ask(Id, _)) <- !attempt(ask(Id, size)).",
    );
    let ran = run(folder.path(), ".");
    let mut lines: Vec<&str> = ran.out.lines().map(|line| &line[9..]).collect();
    lines.sort();
    assert_eq!(
        lines,
        ["asked(1)", "asked(2)", "paid(1,pen)", "paid(2,ink)"],
        "{}",
        ran.err
    );
}

#[test]
fn the_dead_stay_dead_and_new_agents_start() {
    let source = "!go. +!go : .my_name(a) <- .kill_agent(b); .create_agent(kid, \"kid.asl\"); .clone(twin); .wait(5); .stopMAS;
        .all_names(L); .print(L); .send(kid, achieve, hello). +!go : .my_name(c) <- .print(new). +!go.";
    let agents = "[agents.a]\n[agents.b]\nsource = 'a.asl'\n";
    let folder = project(&[
        ("mas.toml", agents),
        ("a.asl", source),
        ("kid.asl", "+!hello <- .print(hello)."),
    ]);
    run(folder.path(), ".");
    fs::write(
        folder.path().join("mas.toml"),
        "[agents.b]\nsource = 'a.asl'",
    )
    .unwrap();
    assert_refused(
        folder.path(),
        ".",
        "it holds the agent `a`, but the project has no agent `a`",
    );
    fs::write(
        folder.path().join("mas.toml"),
        format!("{agents}[agents.c]\nsource = 'a.asl'"),
    )
    .unwrap();
    assert_eq!(
        run(folder.path(), ".").out,
        "[a] [a,c,kid,twin]\n[c] new\n[kid] hello\n"
    );
}

#[test]
fn an_action_cut_off_by_a_crash_fails_and_is_not_repeated() {
    let world = "while read line; do case $line in *launch*) echo launched >&2;; *start*) echo '{\"type\":\"ready\"}';; esac; done";
    let folder = project(&[
        (
            "mas.toml",
            "[agents.a]\n[environment]\ncommand = ['sh', 'world.sh']",
        ),
        ("world.sh", world),
        (
            "a.asl",
            "!go. +!go <- launch. -!go[error(Id), error_msg(Why)] <- .print(Id, \": \", Why); .stopMAS.",
        ),
    ]);
    let mut run = Process::ragent(folder.path(), &["run", "--state", "state"]);
    run.expect("launched");
    run.kill();
    run.restart();
    let output = run.end(0);
    assert!(
        output.contains("[a] action_failed: the agent was restarted")
            && output.matches("launched").count() == 1,
        "{output}"
    );
}

#[test]
fn a_retired_enactment_is_forgotten_and_its_messages_are_duplicates() {
    let seller = "!go. +!go <- !attempt(offer(1, pen)); !attempt(offer(2, ink)); .wait(5); .stopMAS; !resend(offer(1, _)).";
    let buyer = "+offer(1, _) <- .retire(offer[id(1)]); .print(retired).
        +duplicate(M) <- .findall(Id, offer(Id, _) | enabled(pay(Id, _, _)), L); .print(M, L).";
    let folder = project(&[
        ("mas.toml", TRADERS),
        ("shop.bspl", SHOP),
        ("seller.asl", seller),
        ("buyer.asl", buyer),
    ]);
    assert_eq!(run(folder.path(), ".").out, "[buyer] retired\n");
    let ran = run(folder.path(), ".");
    assert_eq!(ran.out, "[buyer] offer(1,pen)[2,2]\n");
    assert_eq!(
        (
            stat(&ran.err, "enactments held"),
            stat(&ran.err, "enactments retired")
        ),
        (3, 1)
    );
}

#[test]
fn enactments_retire_by_the_age_of_their_last_message_across_restarts() {
    let seller = "!go. +!go <- !attempt(offer(1, pen)); !attempt(offer(2, ink)); .wait(50000); .stopMAS;
        .wait(20000); !show; .wait(40000); !show. +!show <- .findall(Id, sent(offer(Id, _)), L); .print(L).";
    let buyer = "+offer(2, _) <- .wait(40000); !attempt(pay(2, _, cash)).";
    let manifest = format!("retire_after = 60\n{TRADERS}");
    let folder = project(&[
        ("mas.toml", &manifest),
        ("shop.bspl", SHOP),
        ("seller.asl", seller),
        ("buyer.asl", buyer),
    ]);
    run(folder.path(), ".");
    assert_eq!(run(folder.path(), ".").out, "[seller] [2]\n[seller] []\n");
}

#[test]
fn the_repl_looks_into_a_crashed_state_and_changes_nothing() {
    let folder = project(&[(
        "a.asl",
        "!go. +!go <- +mood(calm); .print(waiting); .wait(3600000); .print(woken).",
    )]);
    let mut crashed = Process::ragent(folder.path(), &["run", "a.asl", "--state", "state"]);
    crashed.expect("waiting");
    crashed.kill();
    let before = stored(folder.path());
    let repl = |state| {
        ragent_with_input(
            folder.path(),
            &["repl", "a.asl", "--state", state],
            "a: ?mood(M)\na: +new\n:run\n",
        )
    };
    let ran = repl("state");
    assert!(
        ran.out.contains("calm") && ran.out.contains("woken") && !ran.out.contains("waiting"),
        "{ran:?}"
    );
    assert!(stored(folder.path()) == before);
    assert!(repl("nowhere").status == 2 && !folder.path().join("nowhere").exists());
}

#[test]
fn nano_time_counts_from_the_first_start() {
    let source =
        "!go. +!go <- .nano_time(A); .wait(50); .stopMAS; .nano_time(B); .print(A); .print(B - A).";
    let folder = project(&[("a.asl", source)]);
    let start = std::time::Instant::now();
    let args = ["run", "a.asl", "--state", "state"];
    ragent(folder.path(), &args);
    let ran = ragent(folder.path(), &args);
    let elapsed = start.elapsed().as_nanos() as f64;
    let figure = |line: &str| line.trim_start_matches("[a] ").parse().unwrap();
    let figures: Vec<f64> = ran.out.lines().map(figure).collect();
    assert!(
        figures[0] < elapsed && (50e6..elapsed).contains(&figures[1]),
        "{ran:?}"
    );
}

#[test]
fn two_atomic_plans_that_one_event_started_both_end() {
    let source = "!g. !go. +!go <- .wait(5); .send(a, tell, e); .wait(100); +over.
        +!g <: over <- true. { @[atomic] +e <- .print(inner). }
        @[atomic] +e <- .stopMAS; .print(outer).";
    let folder = project(&[("a.asl", source)]);
    let output = run(folder.path(), "a.asl").out + &run(folder.path(), "a.asl").out;
    let mut lines: Vec<&str> = output.lines().collect();
    lines.sort();
    assert_eq!(lines, ["[a] inner", "[a] outer"]);
}
