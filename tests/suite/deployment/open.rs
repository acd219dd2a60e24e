//! Players that join on one node and are heard of on others, and nodes that a project file does not list.

use std::fs;

use tempfile::TempDir;

use super::format1;
use super::nats::{Server, printed, spread};
use super::process::Process;
use crate::joining::{JOB, WORKER, assert_each_job_is_done_once};
use crate::support::{project, repository};

const BOSS: &str = r#"+plays(W, worker) <- !attempt(ask[task(W), receiver(W)]).
    +answer[source(W)] <- .print(W, " answers").
    -plays(W, worker) <- .print(W, " is gone");
        if (plays(ann_at_two, worker)) { !attempt(ask[task(again), receiver(ann_at_two)]) }.
    +violation(Why, _)[source(W)] <- .print(Why, " from ", W)."#;

/// A project that lists the hub, and perhaps one more node with one agent.
fn market(is_open: bool, guest: Option<(&str, &str)>, files: &[(&str, &str)]) -> TempDir {
    let mut manifest = format!(
        "protocols = ['job.bspl']\n[nats]\nsystem = 'test'\nopen = {is_open}\n\
         [agents.boss]\nroles = ['Boss']\n[nodes.hub]\nagents = ['boss']\n"
    );
    if let Some((name, table)) = guest {
        manifest += &format!("[agents.{name}]\n{table}\n[nodes.at_{name}]\nagents = ['{name}']\n");
    }
    let mut all = vec![("mas.toml", &*manifest), ("job.bspl", JOB)];
    all.extend([("boss.asl", BOSS), ("worker.asl", WORKER)]);
    all.extend(files);
    project(&all)
}

const LISTED_WORKER: &str = "source = 'worker.asl'\nroles = ['Worker']";

#[test]
#[ignore = "needs nats-server"]
fn the_workers_do_each_job_once_on_three_nodes_that_are_killed() {
    let server = Server::start("");
    let (folder, manifest) = (project(&[]), repository("agents/workers/mas.toml"));
    let node = |name| {
        let args = [manifest.to_str().unwrap(), "--node", name, "--state", name];
        Process::start(server.command(folder.path(), &args))
    };
    let mut office = node("office");
    let mut north = node("north");
    office.expect("died with job");
    north.kill();
    let mut south = node("south");
    office.expect("done by freelancer");
    south.kill();
    north.restart();
    south.restart();
    let output = office.end(0);
    assert_each_job_is_done_once(&output);
    let all = output + &north.end(0) + &south.end(0);
    assert!(!all.contains("warning") && !all.contains("error"), "{all}");
}

#[test]
#[ignore = "needs nats-server"]
fn an_open_node_admits_a_node_that_it_does_not_list_and_remembers_it() {
    let server = Server::start("");
    let own = market(true, None, &[]);
    let mut hub = server.durable_node(&own, "hub");
    let theirs = market(false, Some(("ann", LISTED_WORKER)), &[]);
    let mut guest = server.node(&theirs, "at_ann");
    hub.expect("ann answers");
    hub.signal("TERM");
    hub.restart();
    // With no state it is another `ann`, and the first is dead.
    guest.kill();
    guest.restart();
    hub.expect_times("ann answers", 2);
    let lines = [
        "[boss] ann answers",
        "[boss] ann is gone",
        "[boss] ann answers",
    ];
    let output = hub.signal("TERM");
    assert!(
        printed(&output) == lines && !output.contains("warning"),
        "{output}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_closed_node_refuses_an_unlisted_node_or_player_and_says_how_to_admit_it() {
    let server = Server::start("");
    let (own, theirs) = (
        market(false, None, &[]),
        market(true, Some(("ann", LISTED_WORKER)), &[]),
    );
    let (mut hub, _guest) = (server.node(&own, "hub"), server.node(&theirs, "at_ann"));
    hub.expect("no such other node; `open = true` in [nats] admits it");

    let server = Server::start("");
    let usurper = r#"!go. +!go <- .adopt_role("Boss"); !attempt(ask[task(t)])."#;
    let folder = market(false, Some(("eve", "")), &[("eve.asl", usurper)]);
    let manifest = fs::read_to_string(folder.path().join("mas.toml")).unwrap();
    fs::write(
        folder.path().join("mas.toml"),
        manifest.replace("['Boss']", "['Worker']"),
    )
    .unwrap();
    let (mut hub, _eve) = (server.node(&folder, "hub"), server.node(&folder, "at_eve"));
    hub.expect("`eve` has joined as boss, and mas.toml does not list that player; `open = true`");
    hub.expect("[boss] wrong_sender from eve");
}

#[test]
#[ignore = "needs nats-server"]
fn two_players_of_one_name_on_two_nodes_both_work() {
    let server = Server::start("");
    let own = market(true, None, &[]);
    let mut hub = server.node(&own, "hub");
    let folders = ["one", "two"].map(|node| {
        let folder = market(false, Some(("ann", LISTED_WORKER)), &[]);
        let manifest = fs::read_to_string(folder.path().join("mas.toml")).unwrap();
        fs::write(
            folder.path().join("mas.toml"),
            manifest.replace("at_ann", node),
        )
        .unwrap();
        folder
    });
    let mut one = server.node(&folders[0], "one");
    hub.expect("[boss] ann answers");
    let _two = server.node(&folders[1], "two");
    hub.expect("[boss] ann_at_two answers");
    // The name becomes free, and the second stays who it was.
    one.kill();
    let quitter = "!go. +!go <- .kill_agent(ann).";
    fs::write(folders[0].path().join("worker.asl"), quitter).unwrap();
    one.restart();
    hub.expect_times("[boss] ann_at_two answers", 2);
}

#[test]
#[ignore = "needs nats-server"]
fn two_open_nodes_that_list_only_the_hub_trade_with_each_other() {
    let server = Server::start("");
    let own = market(true, None, &[]);
    let _hub = server.node(&own, "hub");
    let first = market(true, Some(("ann", LISTED_WORKER)), &[]);
    let second = market(
        true,
        Some(("bob", "source = 'boss.asl'\nroles = ['Boss']")),
        &[],
    );
    let (_ann, mut bob) = (
        server.node(&first, "at_ann"),
        server.node(&second, "at_bob"),
    );
    bob.expect("[bob] ann answers");
}

#[test]
#[ignore = "needs nats-server"]
fn mail_that_a_node_of_0_1_has_dropped_comes_again_after_its_upgrade() {
    let server = Server::start("");
    let folder = format1::fixture("moving");
    let greeting = fs::read(folder.path().join("mail.bin")).unwrap();
    let a = "!go. +!go <- for (.range(N, 1, 3)) { .send(b, tell, n(N)) }; .print(sent).";
    let b = "+n(_) : .count(n(_), 3) <- .print(all); .stopMAS.";
    let folder = spread(&[("a", a), ("b", b)], "");
    let mut sender = None;
    server.overhear("ragent.test.at_b.at_a", || {
        sender = Some(server.durable_node(&folder, "at_a"))
    });
    let mut sender = sender.unwrap();
    sender.expect("[a] sent");
    sender.signal("TERM");
    server.overhear("ragent.test.at_b.at_a", || sender.restart());
    // As ragent 0.1 does: it takes the mail off the server unread, and sends its own in format 1.
    server.publish("$JS.API.STREAM.PURGE.ragent-test-at_b", b"");
    server.publish("ragent.test.at_a.at_b", &greeting);
    sender.expect("if it runs ragent 0.1, stop it, and start this release on its state directory");
    assert_eq!(printed(&server.node(&folder, "at_b").end(0))[0], "[b] all");
}
