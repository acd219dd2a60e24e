//! Deadlines and the times of messages, across a restart and a move.

use std::fs;
use std::time::Duration;

use super::format1::{fixture, resume};
use crate::commitments::{DELIVERY, PAYS, sale};
use crate::support::{project, ragent};

#[test]
fn times_and_deadlines_outlast_a_restart_and_no_event_comes_twice() {
    let seller =
        "!go. +!go <- !attempt(offer(1, 10, 5000), offer(2, 10, 100)); .wait(1000); .stopMAS;
            .wait(9000); ?observed_at(offer(1, _, _), T); .print(T - 1735689600000).
        +violated(delivery[id(I)])[time(T)] <- .print(I, \" at \", T - 1735689600000).
        +created(delivery[id(I)]) <- .print(I).";
    let folder = sale(DELIVERY, seller, PAYS, "");
    for wanted in ["[s] 1\n[s] 2\n[s] 2 at 100\n", "[s] 1 at 5000\n[s] 0\n", ""] {
        let ran = resume(&folder);
        assert!(ran.out == wanted && ran.err.is_empty(), "{ran:?}");
    }
}

#[test]
fn messages_that_were_stored_without_times_count_from_the_restart() {
    let folder = fixture("enactments");
    let edit = |name: &str, start: &str| {
        let path = folder.path().join(name);
        fs::write(
            &path,
            start.to_owned() + &fs::read_to_string(&path).unwrap_or_default(),
        )
        .unwrap();
    };
    edit("mas.toml", "commitments = ['shop.cupid']\n");
    edit(
        "shop.cupid",
        "commitment Thanks Buyer to Seller create offer discharge ask[, offer + 30s]",
    );
    let plans = "+created(thanks[id(1)]) <- .print(again).
        +violated(thanks[id(1)]) : observed_at(offer(1, _), T) & observed_at(offer(5, _), T) <- .print(late(system.time - T)).\n";
    edit("seller.asl", plans);
    let ran = resume(&folder);
    assert!(
        ran.out.contains("late(30000)") && !ran.out.contains("again"),
        "{ran:?}"
    );
}

#[test]
fn stored_mail_is_read_before_an_overdue_timer_fires() {
    let asker =
        "!go. +!go <- .send(a, tell, [one]); .send(a, tell, two); .send(a, tell, three); !!stop;
            .wait(three, 300, _); if (three) { .print(answered) } else { .print(timeout) }.
        +!stop <- .stopMAS.";
    let folder = project(&[("a.asl", asker)]);
    let run = || ragent(folder.path(), &["run", "a.asl", "--state", "state"]);
    assert_eq!(run().out, "");
    std::thread::sleep(Duration::from_millis(400));
    assert_eq!(run().out, "[a] answered\n");
}

#[cfg(feature = "nats")]
mod on_nodes {
    use super::super::nats::{Server, printed};
    use super::*;
    use crate::manual::copy;
    use crate::support::repository;

    const NODES: &str = "nats = { system = 'test', allow_moves = true }\nnodes.shop.agents = ['s', 'c']\nnodes.home.agents = ['b']";

    #[test]
    #[ignore = "needs nats-server"]
    fn the_example_gives_each_event_once_though_the_buyer_is_down_across_the_deadline() {
        let (server, folder) = (Server::start(""), project(&[]));
        copy(&repository("agents"), &folder.path().join("agents"));
        copy(&repository("protocols"), &folder.path().join("protocols"));
        let example = folder.path().join("agents/ebusiness-commitments");
        let manifest = fs::read_to_string(example.join("mas.toml")).unwrap();
        let nodes = "[nats]\nsystem = 'test'\n[nodes.shop]\nagents = ['seller', 'bank']\n[nodes.home]\nagents = ['buyer']";
        fs::write(example.join("mas.toml"), manifest + nodes).unwrap();
        let seller = fs::read_to_string(example.join("seller.asl")).unwrap();
        fs::write(
            example.join("seller.asl"),
            seller + "+discharged(C) <- .print(C). +detached(_) <- .print(paid).",
        )
        .unwrap();
        let start = |node| {
            super::super::process::Process::start(
                server.command(&example, &["--node", node, "--state", node]),
            )
        };
        let (mut home, mut shop) = (start("home"), start("shop"));
        home.expect_times("seller owes it", 3);
        home.expect("too dear");
        shop.expect_times("paid", 3);
        home.kill();
        shop.expect("compensation(seller,buyer,bike)");
        // Past the second deadline too, which the refund has met.
        std::thread::sleep(Duration::from_millis(2500));
        home.restart();
        home.expect("bike: refunded");
        home.expect("lamp: late, but here");
        home.expect("yacht: the offer has lapsed");
        let (output, alone) = (
            home.signal("TERM"),
            ragent(&example, &["run", "--virtual-time"]).out,
        );
        let [mut spread, mut alone] = [printed(&output), printed(&alone)];
        alone.retain(|line| line.starts_with("[buyer]"));
        spread.sort();
        alone.sort();
        assert_eq!((spread.len(), spread), (10, alone));
    }

    #[test]
    #[ignore = "needs nats-server"]
    fn an_answer_that_waited_on_the_server_beats_a_deadline_and_a_wait() {
        let seller = "{ include(\"std/deadlines.asl\") } !go. !other.
            +!go <- !attempt(offer(1, 10, 0)); !deadline(x, 3000, pay[id(1)]); .print(asked).
            +!other <- .wait(3000); .count(pay[id(_)], N); .wait(100); .count(expired(_), E); .print(paid(N), expired(E)).";
        let buyer = "+offer(I, P, _) <- .wait(1000); for (.range(N, 1, 300)) { .send(s, tell, noise(N)); .wait(1) };
            !attempt(pay(I, P, P)); .wait(3000); .print(over).";
        let (server, folder) = (Server::start(""), sale("", seller, buyer, NODES));
        let (mut home, mut shop) = (
            server.node(&folder, "home"),
            server.durable_node(&folder, "shop"),
        );
        shop.expect("asked");
        // Its offer must have left.
        std::thread::sleep(Duration::from_millis(500));
        shop.kill();
        home.expect("over");
        shop.restart();
        shop.expect("paid(1)expired(0)");
    }

    #[test]
    #[ignore = "needs nats-server"]
    fn a_node_that_starts_late_judges_by_when_the_server_stored_its_mail() {
        let commitment =
            "commitment Parcel Seller to Buyer create offer discharge hand[, offer + 2s]";
        let seller = "!go. +!go <- !attempt(offer(1, 100, 0), offer(2, 100, 0)); .wait(300); !attempt(hand(1, p, 1));
            .wait(3500); !attempt(hand(2, p, 1)); .print(over).";
        let buyer = "+offer(I, _, _) <- !attempt(waive(I, no)). +discharged(C) <- .print(kept(C)). +violated(C) <- .print(broken(C)).";
        let (server, folder) = (Server::start(""), sale(commitment, seller, buyer, NODES));
        let mut shop = server.node(&folder, "shop");
        shop.expect("over");
        let mut home = server.node(&folder, "home");
        home.expect("broken");
        assert_eq!(
            printed(&home.signal("TERM")),
            ["[b] kept(parcel(s,b,1))", "[b] broken(parcel(s,b,2))"]
        );
    }

    #[test]
    #[ignore = "needs nats-server"]
    fn a_deadline_moves_with_its_agent() {
        let buyer = format!(
            "{PAYS} +pending(_) <- .move_to(shop).
            +violated(_)[time(T)] : observed_at(pay[id(1)], Paid) <- .print(after(T - Paid))."
        );
        let commitment =
            "commitment Delivery Seller to Buyer create pay discharge ship[, pay + 3s]";
        let (server, folder) = (
            Server::start(""),
            sale(commitment, "!attempt(offer(1, 10, 0)).", &buyer, NODES),
        );
        let (mut home, mut shop) = (server.node(&folder, "home"), server.node(&folder, "shop"));
        shop.expect("[b] after(3000)");
        assert_eq!(printed(&home.signal("TERM")), [""; 0]);
    }
}
