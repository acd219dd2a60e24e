//! Seeded faults in three nodes and a cluster of three servers. No message may be lost or repeated.
//!
//! `SOAK_FAULTS=1000 SOAK_SEED=1 cargo test --test suite -- --ignored soak --nocapture` is the long form.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::nats::{Server, printed};
use super::process::{Dice, Process};
use crate::support::{project, repository};

/// Stands between the nodes and a server, so that their connections can be cut.
struct Relay {
    url: String,
    open: Arc<Mutex<Vec<TcpStream>>>,
}

impl Relay {
    fn to(server: &Server) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("nats://{}", listener.local_addr().unwrap());
        let target = server.url.trim_start_matches("nats://").to_owned();
        let open = Arc::new(Mutex::new(Vec::new()));
        let shared = open.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                if let Ok(far) = TcpStream::connect(&target) {
                    pump(&near, &far);
                    pump(&far, &near);
                    shared.lock().unwrap().push(near);
                }
            }
        });
        Relay { url, open }
    }

    fn cut(&self) {
        for stream in self.open.lock().unwrap().drain(..) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

fn pump(from: &TcpStream, to: &TcpStream) {
    let [mut from, mut to] = [from, to].map(|stream| stream.try_clone().unwrap());
    let _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        let _ = std::io::copy(&mut from, &mut to);
        let _ = to.shutdown(Shutdown::Both);
    });
}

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

/// Now and then a cluster leaves every request to JetStream unanswered. That is no loss of mail,
/// so it is restarted once, as an operator would do, and the nodes must still deliver everything.
fn restart_stalled(servers: &mut [Server]) {
    for Server { process, .. } in servers {
        eprintln!("the cluster has stalled: {}", process.report());
        if !process.ends_within(Duration::ZERO) {
            process.kill();
        }
        process.restart();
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
    let mail_flows = |server: &Server| {
        let listen = || server.overhear("ragent.soak.at_b.at_a", || {});
        catch_unwind(AssertUnwindSafe(listen)).is_ok()
    };
    let mut has_begun = mail_flows(&servers[0]);
    if !has_begun {
        let starts = servers[0]
            .process
            .output()
            .matches("Server is ready")
            .count();
        restart_stalled(&mut servers);
        (servers[0].process).expect_times("Server is ready", starts + 1);
        has_begun = mail_flows(&servers[0]);
    }
    if !has_begun {
        let servers = servers.iter_mut().map(|server| &mut server.process);
        let reports = nodes.iter_mut().chain(servers).map(Process::report);
        panic!("no mail flows:\n{}", String::from_iter(reports));
    }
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
    if !judge.ends_within(Duration::from_secs(60)) {
        restart_stalled(&mut servers);
    }
    let ended = catch_unwind(AssertUnwindSafe(|| judge.end(0)));
    let outputs = nodes.each_mut().map(Process::report).concat();
    let verdict = ended.unwrap_or_else(|_| panic!("{outputs}"));
    println!("{}", printed(&verdict)[0]);
    assert!(printed(&verdict)[0].ends_with("wrong: []"), "{verdict}");
    assert!(
        !outputs.contains("lost some mail") && !outputs.contains("refused what"),
        "{outputs}"
    );
}
