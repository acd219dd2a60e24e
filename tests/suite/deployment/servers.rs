//! What a NATS server may do to its nodes: fill up, restart, lose mail, or fail in a cluster.

use std::fs;

use super::nats::{Server, printed, spread};
use super::process::Process;
use super::relay::Relay;

/// Counts numbered messages, which must come in order, and stops the run at the last.
fn counter(last: u32) -> String {
    format!(
        "last(0). @n[atomic] +n(N, _) : last(N - 1) <- -+last(N); if (N == {last}) {{ .print(all); .stopMAS; }}.
        +n(N, _) <- .print(out_of_turn(N)); .stopMAS(0, 1)."
    )
}

/// Sends `b` numbered messages, each with a string of `bytes`.
fn sender(last: u32, bytes: usize, pause: u32) -> String {
    let padding = "x".repeat(bytes);
    format!(
        "!go. +!go <- for (.range(N, 1, {last})) {{ .send(b, signal, n(N, \"{padding}\")); .wait({pause}); }} .print(done)."
    )
}

#[test]
#[ignore = "needs nats-server"]
fn a_stream_that_fills_up_drops_nothing_whatever_the_size_of_its_messages() {
    // 2.9.10 dropped the oldest message if a new one fitted, but its subject and the server's own record did not.
    for bytes in [1, 700, 30_000] {
        let server = Server::start("");
        let last = (1_200_000 / (bytes + 20)) as u32;
        let agents = [("a", &*sender(last, bytes, 0)), ("b", &*counter(last))];
        let folder = spread(&agents, "waiting_bytes = 1048576");
        let mut a = server.node(&folder, "at_a");
        a.expect("has reached `waiting_bytes`");
        let output = server.node(&folder, "at_b").end(0);
        assert_eq!(output.matches("warning").count(), 0, "{output}");
        assert_eq!(printed(&output), ["[b] all"]);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_cluster_goes_on_whichever_server_is_killed() {
    for victim in 0..3 {
        let mut servers = Server::cluster(true);
        let a = sender(400, 10, 5).replace(
            "+!go <-",
            "+!go <- .send(b, askOne, last(_), _); .print(begun);",
        );
        let folder = spread(&[("a", &a), ("b", &counter(400))], "replicas = 3");
        // Each node is told of one server only.
        let mut a = servers[0].node(&folder, "at_a");
        let mut b = servers[1].node(&folder, "at_b");
        a.expect("begun");
        servers[victim].process.kill();
        assert_eq!(printed(&b.end(0)), ["[b] all"]);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn replicas_need_a_cluster() {
    let folder = spread(&[("a", ""), ("b", "")], "replicas = 3");
    let output = Server::start("").node(&folder, "at_a").end(1);
    assert!(
        output.contains("`replicas` is 3, but the NATS server at"),
        "{output}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_with_no_room_is_named_though_it_was_away_before() {
    let folder = spread(&[("a", ""), ("b", "")], "");
    let mut server = Server::start("jetstream { store_dir: mail, max_file_store: 1MB }");
    server.process.kill();
    let mut a = server.node(&folder, "at_a");
    a.expect("it must run with JetStream");
    server.process.restart();
    a.expect("each node needs room for `waiting_bytes`");
    assert!(
        a.output().contains("insufficient storage"),
        "{}",
        a.output()
    );
}

const GREETER: &str = "!go. +!go <- .send(b, signal, hi).";
const GREETED: &str = "+hi <- .print(hi).";

#[test]
#[ignore = "needs nats-server"]
fn a_consumer_that_never_answers_is_made_anew_and_its_mail_is_kept() {
    let (server, folder) = (
        Server::start(""),
        spread(&[("a", GREETER), ("b", GREETED)], ""),
    );
    let mut b = server.durable_node(&folder, "at_b");
    let mut a = server.node(&folder, "at_a");
    b.expect("[b] hi");
    b.signal("TERM");
    a.signal("TERM");
    let _a = server.node(&folder, "at_a");
    let relay = Relay::with_silent_consumer(&server);
    let mut command = server.command(folder.path(), &["--node", "at_b", "--state", "at_b"]);
    command.env("NATS_URL", &relay.url);
    let mut b = Process::start(command);
    b.expect("[b] hi");
    let output = b.signal("TERM");
    assert!(
        output.contains("does not answer, so it is made anew") && !output.contains("lost some"),
        "{output}"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_full_stream_whose_consumer_has_nothing_counts_as_a_stall() {
    let server = Server::start("");
    let agents = [("a", &*sender(40, 30_000, 0)), ("b", ""), ("c", "")];
    let folder = spread(&agents, "waiting_bytes = 1048576");
    let mut a = server.node(&folder, "at_a");
    a.expect("has reached `waiting_bytes`");
    // `at_c` is shown the full stream of `at_b` as its own.
    let relay = Relay::editing(&server, |line| {
        Some(line.replace(
            "STREAM.INFO.ragent-test-at_c",
            "STREAM.INFO.ragent-test-at_b",
        ))
    });
    let mut command = server.command(folder.path(), &["--node", "at_c"]);
    command.env("NATS_URL", &relay.url);
    Process::start(command).expect("its deliveries have stalled");
    assert!(!a.output().contains("stalled"), "{}", a.output());
}

#[test]
#[ignore = "needs nats-server"]
fn a_twin_that_starts_while_the_server_is_away_is_refused() {
    let (mut server, folder) = (
        Server::start(""),
        spread(&[("a", GREETER), ("b", GREETED)], ""),
    );
    let (mut first, mut a) = (server.node(&folder, "at_b"), server.node(&folder, "at_a"));
    first.expect("[b] hi");
    a.signal("TERM");
    server.process.kill();
    // So the twin is the first to reach the server.
    first.send("STOP");
    let mut twin = server.node(&folder, "at_b");
    twin.expect("waiting for the NATS server");
    server.process.restart();
    server.process.expect_times("Server is ready", 2);
    std::thread::sleep(std::time::Duration::from_millis(400));
    first.send("CONT");
    assert!(twin.end(1).contains("the node `at_b` is already running"));
    let _a = server.node(&folder, "at_a");
    first.expect_times("[b] hi", 2);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_that_was_replaced_while_out_of_reach_ends() {
    let (mut server, folder) = (
        Server::start(""),
        spread(&[("a", GREETER), ("b", GREETED)], ""),
    );
    let (mut first, mut a) = (server.node(&folder, "at_b"), server.node(&folder, "at_a"));
    first.expect("[b] hi");
    a.signal("TERM");
    first.send("STOP");
    server.restart_with(|_| {});
    let (mut twin, _a) = (server.node(&folder, "at_b"), server.node(&folder, "at_a"));
    twin.expect("[b] hi");
    first.send("CONT");
    let output = first.end(1);
    assert!(
        output.contains("another process has taken over the node `at_b`"),
        "{output}"
    );
    assert_eq!(printed(&output), ["[b] hi"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_lost_message_is_noticed_though_it_is_the_first_and_the_last() {
    let (mut server, folder) = (
        Server::start(""),
        spread(&[("a", GREETER), ("b", GREETED)], ""),
    );
    let mut a = None;
    server.overhear("ragent.test.at_b.at_a", || {
        a = Some(server.node(&folder, "at_a"))
    });
    // Time for the server's confirmation, or the sender would send it again.
    std::thread::sleep(std::time::Duration::from_secs(1));
    server.restart_with(|store| fs::remove_dir_all(store).unwrap());
    let mut b = server.node(&folder, "at_b");
    b.expect("lost some mail");
    assert_eq!(printed(&b.signal("TERM")), [""; 0]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_message_larger_than_the_server_takes_goes_in_pieces() {
    let folder = spread(&[("a", &sender(3, 100_000, 0)), ("b", &counter(3))], "");
    let server = Server::start("max_payload: 4096");
    let _a = server.node(&folder, "at_a");
    assert_eq!(printed(&server.node(&folder, "at_b").end(0)), ["[b] all"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_that_takes_no_piece_ends_the_sender_which_keeps_its_mail() {
    let folder = spread(&[("a", &sender(1, 100_000, 0)), ("b", &counter(1))], "");
    let output = Server::start("max_payload: 2048")
        .durable_node(&folder, "at_a")
        .end(1);
    assert!(
        output.contains("takes only 2048") && output.contains("`max_payload`"),
        "{output}"
    );
    let server = Server::start("");
    let _a = server.durable_node(&folder, "at_a");
    assert_eq!(printed(&server.node(&folder, "at_b").end(0)), ["[b] all"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_user_and_password_in_the_url_are_decoded() {
    let mut server =
        Server::start("authorization { user: \"me@home\", password: \"p@ss/w:rd 100%\" }");
    server.url = server
        .url
        .replace("//", "//me%40home:p%40ss%2Fw%3Ard%20100%25@");
    let folder = spread(&[("a", &sender(1, 1, 0)), ("b", &counter(1))], "");
    let _a = server.node(&folder, "at_a");
    assert_eq!(printed(&server.node(&folder, "at_b").end(0)), ["[b] all"]);
}
