//! `ragent run --node`, against a real NATS server on loopback.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use super::nats::{Server, printed, spread};
use super::process::{Dice, Process, free_port, purchases, ragent_command, stat};
use super::{format1, format2, samples};
use crate::support::{fragment, project};

/// Kills one process at a time, and starts it again a little later.
fn wreak_havoc(processes: &mut [&mut Process], kills: u32, most_millis: u64) {
    let mut dice = Dice(8);
    for _ in 0..kills {
        dice.sleep(most_millis);
        let victim = &mut processes[dice.below(processes.len() as u64) as usize];
        victim.kill();
        dice.sleep(most_millis / 4);
        victim.restart();
    }
}

#[test]
#[ignore = "needs nats-server"]
fn three_nodes_complete_a_thousand_purchases_once_through_thirty_kills() {
    let nodes =
        ["seller", "buyer", "bank"].map(|name| format!("[nodes.{name}]\nagents = ['{name}']\n"));
    let mut server = Server::start("");
    let folder = purchases(14, &format!("[nats]\nsystem = 'shop'\n{}", nodes.concat()));
    let [mut seller, mut buyer, mut bank] =
        ["seller", "buyer", "bank"].map(|name| server.durable_node(&folder, name));
    wreak_havoc(
        &mut [&mut seller, &mut buyer, &mut bank, &mut server.process],
        30,
        600,
    );
    assert_eq!(
        printed(&buyer.end(0)),
        ["[buyer] all agree on 1000 purchases"]
    );
    for output in [seller.end(0), buyer.end(0), bank.end(0)] {
        let figures =
            ["enactments held", "violations", "refused from nodes"].map(|name| stat(&output, name));
        assert!(
            figures == [1000, 0, 0] && !output.contains("lost some mail"),
            "{output}"
        );
    }
    assert!(server.process.output().matches("Server is ready").count() > 2);
}

#[test]
#[ignore = "needs nats-server"]
fn the_commands_of_the_manual_start_two_nodes() {
    let port = free_port().to_string();
    let url = format!("nats://127.0.0.1:{port}");
    let tables = fragment("deployment", "[nats]");
    let tables = tables
        .lines()
        .filter(|line| !line.starts_with("url"))
        .collect::<Vec<_>>()
        .join("\n");
    let folder = project(&[
        (
            "mas.toml",
            &format!("[agents.seller]\n[agents.buyer]\n[agents.bank]\n{tables}"),
        ),
        ("seller.asl", "+order(X) <- .print(X); .stopMAS."),
        ("buyer.asl", "!go. +!go <- .send(seller, tell, order(tea))."),
        ("bank.asl", ""),
    ]);
    let start = |line: &str| {
        let words: Vec<&str> = line
            .split_whitespace()
            .take_while(|word| *word != "#")
            .collect();
        let mut command = ragent_command(folder.path(), &words[1..]);
        if words[0] != "ragent" {
            command = Command::new(words[0]);
            command.current_dir(folder.path()).args(&words[1..]).args([
                "-a",
                "127.0.0.1",
                "-p",
                &port,
            ]);
        }
        command.env("NATS_URL", &url);
        Process::start(command)
    };
    let mut processes: Vec<Process> = fragment("deployment", "nats-server")
        .lines()
        .map(start)
        .collect();
    assert_eq!(printed(&processes[1].end(0)), ["[seller] tea"]);
    processes[2].end(0);
}

#[test]
#[ignore = "needs nats-server"]
fn mail_asks_and_the_directory_cross_nodes_that_start_in_any_order() {
    let a = "!go. +!go <- .df_subscribe(tea); .send(b, tell, early); .print(sent).
        +provider(P, _) <- .send(P, askOne, brews(_), Brew); .df_search(tea, L); .all_names(All); .print(Brew, L, All);
            .send(b, achieve, close).
        -provider(P, _) <- .print(gone(P)); .stopMAS(0, 3).";
    let b = "+early[source(S)] <- .print(S); .create_agent(kid, \"kid.asl\"). +!close <- .kill_agent(kid).";
    let (mut server, folder) = (Server::start(""), spread(&[("a", a), ("b", b)], ""));
    fs::write(
        folder.path().join("kid.asl"),
        "brews(mint). !go. +!go <- .df_register(tea).",
    )
    .unwrap();
    server.process.kill();
    let mut a = server.node(&folder, "at_a");
    a.expect("waiting for the NATS server");
    server.process.restart();
    let mut b = server.node(&folder, "at_b");
    assert_eq!(
        printed(&a.end(3)),
        [
            "[a] sent",
            "[a] brews(mint)[source(kid)][kid][a,b,kid,df]",
            "[a] gone(kid)"
        ]
    );
    assert_eq!(printed(&b.end(3)), ["[b] a"]);
    assert_eq!(
        printed(&Process::ragent(folder.path(), &["run"]).end(3)).len(),
        4,
        "the same files run as one process"
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_fast_sender_is_paused_until_an_absent_node_takes_its_mail() {
    let a = format!(
        "!go. +!go <- for (.range(N, 1, 6000)) {{ .send(b, signal, n(N, \"{}\")); .wait(0); }} .print(done).",
        "x".repeat(1000)
    );
    let b = "last(0). @n[atomic] +n(N, _) : last(N - 1) <- -+last(N); if (N == 6000) { .print(all); .stopMAS; }.";
    let server = Server::start("");
    let folder = spread(&[("a", &a), ("b", b)], "waiting_bytes = 1048576");
    let mut a = server.node(&folder, "at_a");
    a.expect("has reached `waiting_bytes`");
    assert!(!a.output().contains("[a] done"));
    assert_eq!(printed(&server.node(&folder, "at_b").end(0)), ["[b] all"]);
    assert!(stat(&a.end(0), "most bytes unsent") < 3 << 20);
}

#[test]
#[ignore = "needs nats-server"]
fn code_from_another_node_is_refused_unless_allowed() {
    let a = "!go. +!mine. +!go <- .send(b, tellHow, \"+!x <- true.\"); .send(b, tell, { r :- true });
        .send(b, achieve, kqml_received(a, tellHow, \"+!y <- true.\", mid0));
        .send(b, askOne, .my_name(_), Name); .send(b, askHow, { +!theirs }, How); .send(b, achieve, show); if (Name == false & How == false) { .print(refused) } else { .print(answered) }.";
    let b = "+!theirs. +!show <- .count(.relevant_plan({ +!x }, _) | .relevant_plan({ +!y }, _) | r, N); .print(N); .wait(200); .stopMAS.";
    let server = Server::start("");
    for (setting, expected) in [
        ("", ["[a] refused", "[b] 0"]),
        ("allow_plans = true", ["[a] answered", "[b] 3"]),
    ] {
        let folder = spread(&[("a", a), ("b", b)], setting);
        let [mut a, mut b] = ["at_a", "at_b"].map(|name| server.node(&folder, name));
        let output = a.end(0) + &b.end(0);
        assert_eq!(printed(&output), expected, "{output}");
        assert_eq!(output.contains("holds code"), setting.is_empty());
    }
}

#[test]
#[ignore = "needs nats-server"]
fn an_agent_moves_among_nodes_that_are_killed_and_loses_nothing() {
    let nodes = "[nats]\nsystem = 'shop'\nallow_moves = true\n[nodes.n0]\nagents = ['seller']\n[nodes.n1]\nagents = ['buyer']\n[nodes.n2]\nagents = ['bank']";
    let (mut server, folder) = (Server::start(""), purchases(6, nodes));
    let manifest = fs::read_to_string(folder.path().join("mas.toml")).unwrap();
    fs::write(
        folder.path().join("mas.toml"),
        manifest.replace("'buyer.asl',", "'buyer.asl', 'roam.asl',"),
    )
    .unwrap();
    let roam = "!roam(2). +!roam(N) : N < 20 & tally(K, _) & K < 900 <- .concat(n, N mod 3, Node); .move_to(Node); .print(here); .wait(60); !roam(N + 1). +!roam(_).";
    fs::write(folder.path().join("roam.asl"), roam).unwrap();
    let [mut first, mut second, mut third] =
        ["n0", "n1", "n2"].map(|name| server.durable_node(&folder, name));
    wreak_havoc(
        &mut [&mut first, &mut second, &mut third, &mut server.process],
        12,
        500,
    );
    let outputs = [first.end(0), second.end(0), third.end(0)];
    assert_eq!(
        outputs
            .concat()
            .matches("[buyer] all agree on 1000 purchases")
            .count(),
        1,
        "{outputs:?}"
    );
    assert_eq!(
        outputs
            .iter()
            .map(|output| stat(output, "enactments held"))
            .sum::<u64>(),
        3000
    );
    for output in outputs {
        assert!(
            output.contains("[buyer] here")
                && !output.contains("refused what")
                && stat(&output, "violations") == 0,
            "{output}"
        );
    }
}

#[test]
#[ignore = "needs nats-server"]
fn moving_needs_leave_and_a_node_runs_once() {
    let a = "!go(at_b). !go(mars). +!go(Node) <- .move_to(Node). -!go(_)[error_msg(Why)] <- .print(Why). +!ping <- .print(connected).";
    let server = Server::start("");
    let folder = spread(
        &[("a", a), ("b", "!go. +!go <- .send(a, achieve, ping).")],
        "",
    );
    let [mut a, _b] = ["at_a", "at_b"].map(|name| server.durable_node(&folder, name));
    [
        "set `allow_moves = true`",
        "there is no node `mars`",
        "connected",
    ]
    .iter()
    .for_each(|text| a.expect(text));
    assert!(
        server
            .node(&folder, "at_a")
            .end(1)
            .contains("the node `at_a` is already running")
    );
    a.signal("TERM");
    let mut mistaken =
        Process::start(server.command(folder.path(), &["--node", "at_b", "--state", "at_a"]));
    assert!(
        mistaken
            .end(2)
            .contains("holds the state of the node `at_a`, not of the node `at_b`")
    );
    assert!(
        server
            .node(&folder, "at_c")
            .end(2)
            .contains("the nodes are at_a, at_b")
    );
}

/// The permissions that docs/deployment.md shows, for a node of the system `test`.
fn documented_user(node: &str) -> String {
    let page = fs::read_to_string(crate::support::repository("docs/deployment.md")).unwrap();
    let user = &page[page.find("{ user: shop").unwrap()..page.find("# and one like it").unwrap()];
    user.replace("$SHOP_PASSWORD", &format!("hunter2{node}"))
        .replace("market", "test")
        .replace("shop", node)
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn the_server_enforces_who_is_who_over_tls_and_no_secret_is_shown() {
    let folder = spread(
        &[
            ("a", "!go. +!go <- .send(b, tell, hi)."),
            ("b", "+hi[source(S)] <- .print(S); .stopMAS."),
        ],
        "",
    );
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE";
    assert!(
        Command::new("openssl")
            .current_dir(folder.path())
            .args(certify.split_whitespace())
            .output()
            .unwrap()
            .status
            .success()
    );
    let [certificate, key] = ["ca.pem", "key.pem"].map(|name| folder.path().join(name));
    let users = ["at_a", "at_b"].map(documented_user).concat();
    let server = Server::start(&format!(
        "tls {{ cert_file: {certificate:?}, key_file: {key:?} }}\nauthorization {{ users: [\n{users}] }}"
    ));
    let node = |name: &str, user: &str, password: &str, trusted: &str| {
        let mut command = server.command(folder.path(), &["--node", name]);
        command.envs([
            ("NATS_USER", user),
            ("NATS_PASSWORD", password),
            ("NATS_CA", trusted),
        ]);
        Process::start(command)
    };
    for (user, password, trusted, expected) in [
        (
            "at_a",
            "hunter2wrong",
            "ca.pem",
            "does not accept this node's credentials",
        ),
        ("at_a", "hunter2at_a", "", "certificate"),
        (
            "at_b",
            "hunter2at_b",
            "ca.pem",
            "forbids what this node must do",
        ),
    ] {
        let output = node("at_a", user, password, trusted).end(1);
        assert!(
            output.contains(expected) && !output.contains("hunter2"),
            "{output}"
        );
    }
    let [mut a, mut b] =
        ["at_a", "at_b"].map(|name| node(name, name, &format!("hunter2{name}"), "ca.pem"));
    assert_eq!(printed(&(a.end(0) + &b.end(0))), ["[b] a"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_cannot_speak_for_the_agent_of_another() {
    let honest = spread(&[("a", ""), ("b", "+hi <- .print(fooled)."), ("c", "")], "");
    let mistaken = spread(
        &[
            ("a", "!go. +!go <- .send(b, tell, hi)."),
            ("b", ""),
            ("c", ""),
        ],
        "",
    );
    let manifest = fs::read_to_string(mistaken.path().join("mas.toml")).unwrap();
    fs::write(
        mistaken.path().join("mas.toml"),
        manifest
            .replace("['a']", "[]")
            .replace("['c']", "['a', 'c']"),
    )
    .unwrap();
    let server = Server::start("");
    let (mut b, _c) = (server.node(&honest, "at_b"), server.node(&mistaken, "at_c"));
    b.expect("refused what the node `at_c` sent: it speaks for `a`, which does not run there");
    assert!(!b.signal("TERM").contains("fooled"));
}

#[test]
#[ignore = "needs nats-server"]
fn the_stored_sample_of_a_node_sends_its_mail() {
    let (mut server, file) = (Server::start(""), samples::project_file());
    let shop = |server: &Server, folder: &Path| {
        Process::start(server.command(folder, &[&file, "--node", "shop", "--state", "state"]))
    };
    server.process.kill();
    let copies = samples::copies("node", |folder| {
        let mut shop = shop(&server, folder);
        shop.expect("learnt 1");
        shop.signal("TERM");
    });
    server.process.restart();
    for folder in copies {
        let mut home = Process::start(server.command(folder.path(), &[&file, "--node", "home"]));
        let mut shop = shop(&server, folder.path());
        let outcome =
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| (shop.end(0), home.end(0))));
        let (_, home) = outcome.unwrap_or_else(|_| panic!("{}", samples::DRIFT));
        assert_eq!(
            stat(&home, "enactments complete"),
            1,
            "{}\n{home}",
            samples::DRIFT
        );
    }
}

#[test]
#[ignore = "needs nats-server"]
fn mail_and_an_agent_in_an_outbox_of_format_1_arrive() {
    let (server, folder) = (Server::start(""), format1::fixture("moving"));
    let mut home = server.node(&folder, "home");
    let mut shop =
        Process::start(server.command(folder.path(), &["--node", "shop", "--state", "state"]));
    let expected = format1::expected(&folder);
    assert_eq!(printed(&home.end(0)), printed(&expected));
    assert!(!shop.end(0).contains("refused what"));
}

#[test]
#[ignore = "needs nats-server"]
fn mail_and_an_agent_that_format_1_left_on_the_server_arrive() {
    let (server, folder) = (Server::start(""), format1::fixture("moving"));
    let mut home = server.node(&folder, "home");
    let mail = fs::read(folder.path().join("mail.bin")).unwrap();
    server.publish("ragent.moving.home.shop", &mail);
    let expected = format1::expected(&folder);
    // Its stop waits for the other node to be upgraded.
    home.expect("mail for the node `shop` is kept here");
    home.expect(printed(&expected).last().unwrap());
    assert_eq!(printed(&home.signal("TERM")), printed(&expected));
}

#[test]
#[ignore = "needs nats-server"]
fn an_upgraded_node_keeps_its_mail_until_the_receiver_is_upgraded_too() {
    let (server, folder) = (Server::start(""), format1::fixture("moving"));
    let shop =
        || Process::start(server.command(folder.path(), &["--node", "shop", "--state", "state"]));
    let mut alone = shop();
    alone.expect("mail for the node `home` is kept here");
    // An interrupted node gives the server about a second to take its mail.
    assert!(stat(&alone.signal("TERM"), "bytes unsent") > 2000);

    let (mut shop, mut home) = (shop(), server.node(&folder, "home"));
    assert_eq!(printed(&home.end(0)), printed(&format1::expected(&folder)));
    assert_eq!(stat(&shop.end(0), "bytes unsent"), 0);
}

#[test]
#[ignore = "needs nats-server"]
fn mail_of_a_later_format_is_refused_with_a_warning() {
    let (server, folder) = (Server::start(""), spread(&[("a", ""), ("b", "")], ""));
    let mut a = server.node(&folder, "at_a");
    server.publish("ragent.test.at_a.at_b", &[3, 0x80]);
    a.expect("it has format 3, and this ragent reads 1 to 2");
    assert_eq!(stat(&a.signal("TERM"), "refused from nodes"), 1);
}

#[test]
#[ignore = "needs nats-server"]
fn the_stored_samples_of_a_moving_agent_arrive() {
    let shop = |server: &Server, folder: &TempDir| {
        Process::start(server.command(folder.path(), &["--node", "shop", "--state", "state"]))
    };
    let folder = format2::sample("moving", |folder| {
        let mut server = Server::start("");
        server.process.kill();
        let mut shop = shop(&server, folder);
        shop.expect("leaving");
        shop.signal("TERM");
    });
    let subject = "ragent.moving.home.shop";
    let mail = format2::sample_file("moving", "mail.bin");
    let expected = format1::expected(&folder);

    let server = Server::start("");
    let (mut home, mut sender) = (server.node(&folder, "home"), None);
    let sent = server.overhear(subject, || sender = Some(shop(&server, &folder)));
    assert_eq!(
        printed(&home.end(0)),
        printed(&expected),
        "{}",
        samples::DRIFT
    );
    if samples::is_writing(2) {
        fs::write(&mail, sent).unwrap();
    }

    let server = Server::start("");
    let mut home = server.node(&folder, "home");
    server.publish(subject, &fs::read(mail).unwrap());
    assert_eq!(
        printed(&home.end(0)),
        printed(&expected),
        "{}",
        samples::DRIFT
    );
}

#[cfg(feature = "http")]
#[test]
#[ignore = "needs nats-server"]
fn a_client_on_one_node_trades_with_an_agent_on_another_across_a_crash() {
    use super::live::routes::inquire;
    use super::live::served::{CUSTOMER, OPERATOR, SELLER, Served, shop, with_tokens};

    let server = Server::start("");
    let nodes = "[nats]\nsystem = 'shop'\n[nodes.front]\nagents = ['customer']\n[nodes.back]\nagents = ['seller', 'rival']";
    let folder = shop(SELLER, nodes);
    let mut command = with_tokens(server.command(
        folder.path(),
        &["--node", "front", "--state", "front", "--listen", "0"],
    ));
    command.env_remove("RIVAL_TOKEN");
    let mut front = Served::by(command);
    let first = front
        .client(CUSTOMER)
        .post_once("customer/attempt", "k", inquire(1, "book"));
    front.crash();
    let _back = server.durable_node(&folder, "back");
    let customer = front.client(CUSTOMER);
    let again = customer.post_once("customer/attempt", "k", inquire(1, "book"));
    assert_eq!(again.unwrap().ok(), first.unwrap().ok());
    assert_eq!(
        customer.get("customer/messages?wait=100").ok()["messages"][0]["parameters"]["price"],
        12
    );
    assert_eq!(
        front.client(OPERATOR).get("seller/enabled").problem(),
        "404 not_found"
    );
}
