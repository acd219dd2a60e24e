//! The names of agents that are created on several nodes.

use std::fs;

use super::nats::{Server, printed, spread};

#[test]
#[ignore = "needs nats-server"]
fn mail_from_two_agents_of_one_name_arrives_and_each_gets_its_own_answer() {
    let parent = |job: u32| {
        format!(
            "!go. +!go <- .create_agent(worker, \"kid.asl\"); .send(worker, achieve, job({job}))."
        )
    };
    let log = "+!add(N)[source(S)] <- .send(S, tell, thanks(N)).
        @done[atomic] +done(_) : .count(done(_), 2) <- .findall(N, done(N), All); .sort(All, Sorted); .print(Sorted); .stopMAS.";
    let folder = spread(&[("a", &parent(1)), ("b", &parent(2)), ("log", log)], "");
    let kid = "+!job(N) <- +mine(N); .send(log, achieve, add(N)). +thanks(N) : mine(N) <- .send(log, tell, done(N)).";
    fs::write(folder.path().join("kid.asl"), kid).unwrap();
    let mut server = Server::start("");
    // Neither may hear of the other's worker before it has made its own.
    server.process.kill();
    let mut parents = ["at_a", "at_b"].map(|node| server.node(&folder, node));
    parents
        .iter_mut()
        .for_each(|it| it.expect("waiting for the NATS server"));
    server.process.restart();
    let output = server.node(&folder, "at_log").end(0);
    assert_eq!(printed(&output)[0], "[log] [1,2]");
    assert!(
        output.contains("has created another agent `worker`, which is called `worker_at_at_"),
        "{output}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_generated_name_is_not_given_again_after_a_move_a_death_or_a_restart() {
    let boss = "!go(1). +!go(101).
        +!go(N) <- .create_agent(K, \"kid.asl\"); .send(K, achieve, job(N)); .wait(2); if (N == 50) { .print(half) }; !go(N + 1).";
    let log = "@job[atomic] +job(_) : .count(job(_), 100) <- .setof(S, job(_)[source(S)], Names); .print(.length(Names)); .stopMAS.";
    let folder = spread(
        &[("boss", boss), ("log", log), ("idle", "")],
        "allow_moves = true",
    );
    let kid =
        "+!job(N) <- .send(log, tell, job(N)); .move_to(at_idle); .my_name(Me); .kill_agent(Me).";
    fs::write(folder.path().join("kid.asl"), kid).unwrap();
    let server = Server::start("");
    let [mut boss, mut log, _idle] =
        ["at_boss", "at_log", "at_idle"].map(|node| server.durable_node(&folder, node));
    boss.expect("half");
    boss.kill();
    boss.restart();
    let output = log.end(0);
    assert_eq!(printed(&output)[0], "[log] 100");
    assert!(
        !output.contains("refused what") && !output.contains("another agent"),
        "{output}"
    );
}
