//! Seeded faults in three nodes and a cluster of three servers. No message may be lost or repeated.
//!
//! `SOAK_FAULTS=1000 SOAK_SEED=1 cargo test --test suite -- --ignored soak --nocapture` is the long form.
//! It needs NATS 2.10 or later. `NATS_CLUSTER_SERVER` may name that program.

use std::time::Duration;

use super::nats::{Server, printed};
use super::process::{Dice, Process};
use super::relay::Relay;
use crate::support::{project, repository};

fn manifest() -> String {
    let folder = repository("tests/cases/deployment/soak");
    let mut text = format!(
        "source_path = [{folder:?}]\nprotocols = [{:?}]\n[nats]\nsystem = 'soak'\nreplicas = 3\nwaiting_bytes = 1048576\nallow_moves = true\nopen = true\n\
         [agents.judge]\n[nodes.bench]\nagents = ['judge']\n\
         [nodes.at_a]\nagents = ['a', 'rover']\n[nodes.at_b]\nagents = ['b']\n[nodes.at_c]\nagents = ['c']\n\
         [agents.rover]\nsource = ['peer.asl', 'rover.asl', 'sponsor.asl']\nbeliefs = ['padding(0)']\n",
        folder.join("visit.bspl")
    );
    // At this size a stream is full after two seconds.
    let padding = "x".repeat(3000);
    let sponsor = "'sponsor.asl']";
    for (name, more) in [
        ("a", "'host.asl']\nroles = ['Host']"),
        ("b", sponsor),
        ("c", sponsor),
    ] {
        text += &format!(
            "[agents.{name}]\nsource = ['peer.asl', {more}\nbeliefs = ['padding(\"{padding}\")']\n"
        );
    }
    text
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// A server may hang after a fault. A sound cluster is left alone, so that this hides no stall of a node.
fn restart_if_hung(servers: &mut [Server]) {
    let is_sound = |server: &Server| {
        let nodes = ["at_a", "at_b", "at_c", "bench"];
        (nodes.iter()).all(|node| server.has_sound_stream(&format!("ragent-soak-{node}")))
    };
    if !servers.iter().all(is_sound) {
        eprintln!("the cluster hangs, and is restarted");
        servers.iter_mut().for_each(|it| it.restart_with(|_| {}));
    }
}

#[test]
#[ignore = "needs nats-server"]
fn no_fault_loses_or_repeats_a_message() {
    let mut dice = Dice(setting("SOAK_SEED", 1));
    let (mut servers, folder) = (
        Server::cluster(false),
        project(&[("mas.toml", &manifest())]),
    );
    let relays = servers.each_ref().map(Relay::to);
    let urls = relays.each_ref().map(|relay| relay.url.as_str()).join(",");
    let node = |server: &Server, name: &str| {
        let mut command = server.command(folder.path(), &["--node", name, "--state", name]);
        command.env("NATS_URL", &urls);
        Process::start(command)
    };
    let mut nodes = ["at_a", "at_b", "at_c"].map(|name| node(&servers[0], name));
    servers[0].overhear("ragent.soak.at_b.at_a", || {});
    for _ in 0..setting("SOAK_FAULTS", 15) {
        dice.sleep(900);
        let (kind, which) = (dice.below(5), dice.below(3) as usize);
        let victim = match kind {
            0 | 1 => &mut nodes[which],
            2 | 3 => &mut servers[which].process,
            _ => {
                relays[which].cut();
                continue;
            }
        };
        let longest = if dice.below(12) == 0 { 4000 } else { 300 };
        if kind % 2 == 0 {
            victim.kill();
            dice.sleep(longest);
            victim.restart();
        } else {
            victim.send("STOP");
            dice.sleep(longest);
            victim.send("CONT");
        }
    }
    let mut judge = node(&servers[0], "bench");
    let reports = |nodes: &mut [Process]| String::from_iter(nodes.iter_mut().map(Process::report));
    // The judge would wait for ever for mail that is gone.
    let has_lost =
        |output: &str| output.contains("lost some mail") || output.contains("refused what");
    let mut ends_within = |seconds| {
        (0..seconds)
            .any(|_| judge.ends_within(Duration::from_secs(1)) || has_lost(&reports(&mut nodes)))
    };
    if !ends_within(60) {
        restart_if_hung(&mut servers);
        ends_within(180);
    }
    let (verdict, outputs) = (judge.report(), reports(&mut nodes));
    let logs = String::from_iter(servers.iter_mut().map(|it| it.process.report()));
    assert!(
        !has_lost(&outputs) && verdict.contains("wrong: []\n"),
        "{verdict}{outputs}{logs}"
    );
    println!("{}", printed(&judge.end(0))[0]);
}
