//! Players that join, leave and die, in one process.

use std::collections::BTreeSet;

use crate::support::{Ran, project, ragent, repository};

pub const JOB: &str = "Job { roles Boss, Worker
  parameters out ID key, out task, out result
  Boss -> Worker: ask[out ID key, out task]
  Worker -> Boss: answer[in ID key, in task, out result] }";
pub const WORKER: &str = "+enabled(answer[id(I), task(T)]) <- !attempt(answer[id(I), result(T)]).";
const PROJECT: &str = "protocols = ['job.bspl']\nagents.boss.roles = ['Boss']\n";

fn with(more: &str, files: &[(&str, &str)], args: &[&str]) -> Ran {
    let manifest = PROJECT.to_string() + more;
    let mut all = vec![
        ("mas.toml", &*manifest),
        ("job.bspl", JOB),
        ("worker.asl", WORKER),
    ];
    all.extend(files);
    ragent(project(&all).path(), args)
}

fn run(more: &str, files: &[(&str, &str)]) -> Ran {
    with(more, files, &["run", "--virtual-time"])
}

#[track_caller]
fn assert_prints(ran: &Ran, lines: &[&str]) {
    assert!(
        ran.err.is_empty() && ran.out.lines().eq(lines.iter().copied()),
        "{ran:?}"
    );
}

#[test]
fn a_created_player_is_announced_addressed_and_mourned() {
    let boss = r#"!go.
        +!go <- .create_agent(w, "worker.asl", [roles(["Worker"])]); ?plays(w, worker);
            !attempt(ask[task(1)]); .wait(answer[task(1), source(w)]);
            !attempt(ask[task(2)]); .wait(answer[task(2)]); .create_agent(mute, "mute.asl", [roles("Worker")]);
            !attempt(ask[task(3), receiver(mute)]); .kill_agent(mute); .kill_agent(w); .wait(1);
            ?not plays(_, worker); !attempt(ask[task(4)]).
        -!go[error_msg(M)] <- .print(M).
        +plays(A, R) <- .print(A, " joins as ", R).
        -plays(A, R) <- .print(A, " is no ", R).
        +player_died(A, job[task(T), result(R)]) <- .print(A, " leaves ", T, " at ", R)."#;
    let lines = [
        "[boss] w joins as worker",
        "[boss] mute joins as worker",
        "[boss] mute is no worker",
        "[boss] mute leaves 3 at nil",
        "[boss] w is no worker",
        "[boss] cannot send ask: nobody plays the role worker",
    ];
    assert_prints(&run("", &[("boss.asl", boss), ("mute.asl", "")]), &lines);
}

#[test]
fn one_that_has_left_finishes_its_enactments_and_starts_none() {
    let boss = r#"!go.
        +!go <- .wait(plays(free, worker)); !attempt(ask[task(1)]); .wait(not plays(free, worker));
            ?not enabled(ask[receiver(free)]); .wait(answer[task(1)]); .print(answered);
            .leave_role("Boss"); ?not enabled(ask(_, _)); .adopt_role(boss); .adopt_role(boss).
        +enabled(ask(_, _)) <- .print("may ask").
        -enabled(ask(_, _)) <- .print("may not ask")."#;
    let free = r#"!go. +!go <- ?not plays(free, _); .adopt_role("Worker").
        +ask[id(I)] <- .leave_role("Job.Worker"); .wait(5); !attempt(answer[id(I), result(ok)])."#;
    let lines = [
        "[boss] may ask",
        "[boss] answered",
        "[boss] may not ask",
        "[boss] may ask",
    ];
    assert_prints(
        &run("[agents.free]", &[("boss.asl", boss), ("free.asl", free)]),
        &lines,
    );
}

#[test]
fn a_role_that_is_adopted_enables_what_the_agent_already_knows_enough_for() {
    let audit = "Audit { roles Boss, Worker, Auditor
        parameters out ID key, out task, out verdict
        Boss -> Worker: ask[out ID key, out task]
        Auditor -> Boss: judge[in ID key, in task, out verdict] }";
    let worker = r#"+ask(I, _) <- ?not enabled(judge(I, _, _)); .adopt_role("Auditor"); .leave_role("Auditor");
            ?not enabled(judge(_, _, _)); +ready; .adopt_role("Auditor").
        +enabled(judge(I, _, _)) : ready <- !attempt(judge(I, _, fine))."#;
    let boss = "!go. +!go <- !attempt(ask(_, t)). +completed(audit(_, _, V)) <- .print(V).";
    let files = [
        ("job.bspl", audit),
        ("worker.asl", worker),
        ("boss.asl", boss),
    ];
    assert_prints(
        &run("agents.worker.roles = ['Worker']", &files),
        &["[boss] fine"],
    );
}

#[test]
fn a_role_may_be_a_variable_or_come_from_code_that_was_not_in_the_source() {
    let boss = r#"!go. +!go <- .send(told, achieve, join("Worker"));
            .send(worker, tellHow, "+!join <- .adopt_role(\"Worker\"); ?kept."); .send(worker, tell, kept);
            .send(worker, achieve, join).
        +plays(W, worker) <- !attempt(ask[task(W), receiver(W)]).
        +answer[result(R)] <- .print(R)."#;
    let told = format!("{WORKER} +!join(Role) <- .adopt_role(Role).");
    let ran = run(
        "[agents.told]\n[agents.worker]",
        &[("boss.asl", boss), ("told.asl", &told)],
    );
    assert_prints(&ran, &["[boss] told", "[boss] worker"]);
}

#[test]
fn the_last_message_of_a_player_comes_before_its_death_wherever_its_killer_is_in_the_round() {
    let boss = "!go. +!go <- !attempt(ask[task(1)]); .send(killer, achieve, kill).
        +answer(_, _, _) <- .print(answered). -plays(_, _) <- .print(gone). +player_died(_, _) <- .print(lost).";
    let killer = "+!kill <- .kill_agent(worker).";
    // A round runs the agents in the order in which they were woken.
    let early = boss.replace(
        "!attempt(ask[task(1)]); .send(killer, achieve, kill)",
        ".send(killer, achieve, kill); !attempt(ask[task(1)])",
    );
    for boss in [boss, &early] {
        let more = "agents.worker.roles = ['Worker']\n[agents.killer]";
        let ran = run(more, &[("boss.asl", boss), ("killer.asl", killer)]);
        assert_prints(&ran, &["[boss] answered", "[boss] gone"]);
    }
}

#[test]
fn a_dead_player_of_the_project_file_can_still_be_named_and_each_enactment_hears_of_it_once() {
    let boss = r#"!go. +!go <- .kill_agent(worker); !attempt(ask[task(1)]); .wait(5); !attempt(ask[task(2)]).
        +player_died(A, job[task(T)]) <- .print(A, " ", T)."#;
    let ran = run("agents.worker.roles = ['Worker']", &[("boss.asl", boss)]);
    assert_prints(&ran, &["[boss] worker 1", "[boss] worker 2"]);
}

#[test]
fn a_third_party_that_learns_of_a_dead_player_late_is_told() {
    let relay = "Relay { roles Boss, Worker, Clerk
        parameters out ID key, out item key, out paid
        private task
        Worker -> Boss: order[out ID key, out task]
        Boss -> Clerk: file[in ID key, in task, out item key]
        Clerk -> Worker: pay[in ID key, in item key, out paid] }";
    let worker = "!go. +!go <- !attempt(order(o, t)); .kill_agent(worker).";
    let died = r#"+player_died(A, relay(I, Item, _)) <- .print(A, " ", I, " ", Item)."#;
    let boss = format!(
        "+order(I, _) <- .wait(5); !attempt(file(I, _, a)); !attempt(file(I, _, b)). {died}"
    );
    let files = [
        ("job.bspl", relay),
        ("worker.asl", worker),
        ("boss.asl", &boss),
        ("clerk.asl", died),
    ];
    let ran = run(
        "agents.worker.roles = ['Worker']\nagents.clerk.roles = ['Clerk']",
        &files,
    );
    let lines = [
        "[boss] worker o nil",
        "[clerk] worker o a",
        "[clerk] worker o b",
    ];
    assert_prints(&ran, &lines);
}

#[test]
fn a_new_player_has_neither_the_made_name_nor_the_keys_of_a_dead_one() {
    let boss = r#"!go. +!go <- for (.range(_, 1, 3)) { !one(chief); !one(_) }; .print(.count(ask(_, _))).
        +!one(Given) <- if (not .ground(Given)) { .create_agent(Temp, "chief.asl", [roles("Boss")]); .print(Temp) }
            else { .create_agent(Given, "chief.asl", [roles("Boss")]) }; .wait(5)."#;
    let chief = "!go. +!go <- !attempt(ask[task(t)]); .my_name(Me); .kill_agent(Me).";
    let manifest = PROJECT.replace("['Boss']", "['Worker']");
    let ran = run(
        "",
        &[
            ("mas.toml", &manifest),
            ("boss.asl", boss),
            ("chief.asl", chief),
        ],
    );
    assert_prints(
        &ran,
        &["[boss] temp", "[boss] temp_1", "[boss] temp_2", "[boss] 6"],
    );
}

#[test]
fn mistakes_are_named_and_what_ran_before_still_runs() {
    let boss = r#"!go. +!go <- .create_agent(w, "worker.asl", [role("Worker")]); +plays(w, worker);
        +plays(john, guitar); ?plays(w, worker); .print(on). +plays(_, worker). +!no <- .wait({ +plays(_, worker) })."#;
    let ran = run("", &[("boss.asl", boss)]);
    assert_eq!((ran.status, &*ran.out), (0, "[boss] on\n"), "{ran:?}");
    assert_eq!(ran.err.matches("added by hand").count(), 1, "{ran:?}");
    for wanted in [
        "`.adopt_role(\"Role\")`",
        "ignores `role(\"Worker\")`",
        "boss.asl:1",
    ] {
        assert!(ran.err.contains(wanted), "{ran:?}");
    }
    for (step, status) in [
        (r#".adopt_role("Wroker")"#, 2),
        (r#".create_agent(w, "worker.asl", [roles(["Wroker"])])"#, 2),
        (r#"R = "Wroker"; .leave_role(R)"#, 0),
    ] {
        let ran = run("", &[("boss.asl", &format!("!go. +!go <- {step}."))]);
        let is_named = ran.err.contains("there is no role `Wroker`") && ran.err.contains("Worker");
        assert!(ran.status == status && is_named, "{ran:?}");
    }
}

#[test]
fn in_a_crowd_each_sees_the_same_players_as_among_few() {
    let boss = r#"!go. +!go : size(N) <- for (.range(I, 1, N)) { .concat(w, I, W); .create_agent(W, "hand.asl", [roles("Worker")]) };
            .kill_agent(w2); .send(w3, achieve, leave); .wait(50);
            .send(w1, askAll, plays(_, _), All); .send(w4, askOne, seen(_), seen(Seen));
            .print(.length(All) - N, " ", .count(plays(_, worker)) - N, " ", .count(joined(_)) - N, " ", Seen).
        +plays(W, worker) <- +joined(W)."#;
    let hand = r#"!watch. +!watch : .my_name(w4) <- .wait(not plays(w3, worker)); +seen(w3).
        +!watch <- ?plays(boss, boss). +!leave <- .leave_role("Worker")."#;
    for size in [10, 600] {
        let more = format!("agents.boss.beliefs = ['size({size})']");
        let ran = run(&more, &[("boss.asl", boss), ("hand.asl", hand)]);
        assert_prints(&ran, &["[boss] -1 -2 0 w3"]);
    }
}

#[test]
fn the_explorer_finds_a_race_with_leaving_and_passes_its_cure() {
    let free = format!(
        r#"!go. +!go <- .adopt_role("Worker"); .wait(10); .leave_role("Worker"). {WORKER}"#
    );
    let boss = "+plays(W, worker) <- .wait(10); !attempt(ask[task(t), receiver(W)]); +asked.";
    let cured = boss.replace("!attempt(ask[task(t), receiver(W)])", "!ask(W)")
        + "+!ask(W) <- !attempt(ask[task(t), receiver(W)]). -!ask(_)[error(unknown_receiver)] <- +missed.";
    let test = ":run\n:expect boss: asked & not plays(_, worker) & (missed | answer(_, _, _))";
    for (boss, status, wanted) in [(boss, 1, "does not play"), (&cured, 0, "exhaustive")] {
        let files = [
            ("boss.asl", boss),
            ("free.asl", &free),
            ("t.scenario", test),
        ];
        let ran = with("[agents.free]", &files, &["test", "--explore"]);
        assert!(ran.status == status && ran.out.contains(wanted), "{ran:?}");
    }
}

#[test]
fn a_line_of_a_scenario_can_make_a_player_and_a_lossy_network_loses_no_news() {
    let test = r#":network drop 1
worker: .adopt_role("Worker")
:run
:expect boss: plays(worker, worker) & heard
boss: !attempt(ask[task(t)]); .kill_agent(worker)
:run
:expect boss: not plays(worker, _) & (lost(t) | answer(_, _, _))"#;
    let boss = "+plays(_, _) <- +heard. +player_died(_, job[task(T)]) <- +lost(T).";
    let files = [("boss.asl", boss), ("t.scenario", test)];
    for args in [&["test"][..], &["test", "--explore"]] {
        let ran = with("[agents.worker]", &files, args);
        assert!(ran.out.contains("1 passed; 0 failed"), "{ran:?}");
    }
}

/// For the output of the boss of `agents/workers`.
#[track_caller]
pub fn assert_each_job_is_done_once(out: &str) {
    let done = out
        .lines()
        .filter_map(|line| line.strip_prefix("[boss] job ")?.split(' ').next());
    let done = Vec::from_iter(done);
    assert!(
        done.len() == 12 && BTreeSet::from_iter(done).len() == 12,
        "{out}"
    );
}

#[test]
fn the_workers_do_each_job_once() {
    let folder = repository("agents/workers");
    let ran = ragent(&folder, &["run", "--virtual-time"]);
    assert_each_job_is_done_once(&ran.out);
    let has_all = ran.out.matches("died with job").count() == 2 && ran.out.contains("leaves");
    assert!(has_all && ran.err.is_empty(), "{ran:?}");
    let ran = ragent(&folder, &["test", "--seeds", "50"]);
    assert!(ran.out.contains("1 passed; 0 failed"), "{ran:?}");
}
