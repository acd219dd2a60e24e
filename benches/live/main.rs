//! Measures a run that listens, and prints the table of docs/live.md.
//!
//! cargo bench --bench live
//!
//! It needs Linux and Python. The variable RAGENT names another build to measure.

mod load;
mod peer;

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use load::{Connection, TOKEN, attempts_a_second};

const IDLE: Duration = Duration::from_secs(10);

const FILES: [(&str, &str); 6] = [
    (
        "shop.bspl",
        "Shop { roles Seller, Buyer parameters out ID key, out item, out price
           Buyer -> Seller: inquire[out ID key, out item]  Seller -> Buyer: offer[in ID key, in item, out price] }",
    ),
    (
        "mas.toml",
        "protocols = ['shop.bspl']\nagents.seller.roles = ['Seller']\nagents.customer = { roles = ['Buyer'], outside = true }",
    ),
    ("seller.asl", "+inquire(Id, Item) <- !attempt(offer(Id, Item, 12))."),
    ("caller.asl", "!go. +!go <- slow.call."),
    (
        "ticker.asl",
        "!tick(0). +!tick(90) : .nano_time(T) <- .print(T / 1e9).  +!tick(N) <- .wait(10); !tick(N + 1).",
    ),
    (
        "slow.py",
        "import time, ragent\nslow = ragent.Actions()\n@slow.action\ndef call(): time.sleep(1)\nslow.run()",
    ),
];

fn ragent(folder: &Path, args: &[&str]) -> Command {
    let mut command =
        Command::new(std::env::var("RAGENT").unwrap_or(env!("CARGO_BIN_EXE_ragent").into()));
    command
        .current_dir(folder)
        .arg("run")
        .args(args)
        .env("RAGENT_TOKEN", TOKEN);
    command
}

struct Run {
    child: Child,
    port: u16,
}

impl Run {
    fn start(folder: &Path, args: &[&str]) -> Run {
        let mut command = ragent(folder, args);
        let mut child = command
            .args(["--listen", "0"])
            .stderr(Stdio::piped())
            .spawn()
            .expect("it starts");
        let mut line = String::new();
        let mut stream = BufReader::new(child.stderr.as_mut().expect("it is piped"));
        stream
            .read_line(&mut line)
            .expect("it says where it listens");
        let port = line
            .trim()
            .rsplit(':')
            .next()
            .and_then(|port| port.parse().ok());
        Run {
            child,
            port: port.expect(&line),
        }
    }

    /// The share of one core that it takes while nothing happens, in percent.
    fn idle_load(&self) -> f64 {
        let nanoseconds = || -> f64 {
            let threads = std::fs::read_dir(format!("/proc/{}/task", self.child.id()))
                .expect("this is Linux");
            let times = threads.flatten().filter_map(|thread| {
                let text = std::fs::read_to_string(thread.path().join("schedstat")).ok()?;
                text.split(' ').next()?.parse::<f64>().ok()
            });
            times.sum()
        };
        std::thread::sleep(Duration::from_secs(1));
        let before = nanoseconds();
        std::thread::sleep(IDLE);
        (nanoseconds() - before) / IDLE.as_nanos() as f64 * 100.0
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The time for twenty calls of a second, and the time at which another agent has ended ninety waits of 10 ms.
fn calls(folder: &Path, is_background: bool) -> (f64, f64) {
    let manifest = format!(
        "agents.caller.count = 20\n[agents.ticker]\n[actions.slow]\ncommand = ['python3', 'slow.py']\nbackground = {is_background}"
    );
    std::fs::write(folder.join("calls.toml"), manifest).expect("the folder is ours");
    let start = Instant::now();
    let ran = ragent(folder, &["calls.toml"]).output().expect("it starts");
    assert!(ran.status.success() && ran.stderr.is_empty(), "{ran:?}");
    let ticked = String::from_utf8_lossy(&ran.stdout)
        .replace("[ticker]", "")
        .trim()
        .parse();
    (
        start.elapsed().as_secs_f64(),
        ticked.expect("it prints a time"),
    )
}

fn main() {
    rlimit::increase_nofile_limit(4096).expect("a thousand connections may be open");
    let folder = tempfile::tempdir().expect("there is room");
    let folder = folder.path();
    for (name, text) in FILES {
        std::fs::write(folder.join(name), text).expect("the folder is ours");
    }
    println!("| Measure | Figure |\n|---|--:|");
    println!(
        "| Requests a second from 50 clients, to a bare `hyper` server | {:.0} |",
        attempts_a_second(peer::start(), false).0
    );
    for (what, args) in [
        ("Attempts a second", &[][..]),
        (
            "The same with `--state`, each with a key",
            &["--state", "state"],
        ),
    ] {
        let run = Run::start(folder, args);
        let (rate, count) = attempts_a_second(run.port, !args.is_empty());
        let last = format!("/v1/agents/customer/messages?after={}&wait=10", count - 1);
        std::thread::sleep(Duration::from_millis(500));
        let answer = Connection::open(run.port).exchange("GET", &last, "", "");
        assert!(
            answer.contains(&format!("\"next\":{count}")),
            "not every attempt got its offer: {answer}"
        );
        println!("| {what} | {rate:.0} |");
    }
    let run = Run::start(folder, &[]);
    println!(
        "| CPU of an idle run, in % of a core | {:.2} |",
        run.idle_load()
    );
    let mut polls = Vec::from_iter((0..1000).map(|_| Connection::open(run.port)));
    (polls.iter_mut())
        .for_each(|poll| poll.send("GET", "/v1/agents/customer/messages?wait=100", "", ""));
    println!(
        "| The same with 1,000 long polls | {:.2} |",
        run.idle_load()
    );
    Connection::open(run.port).exchange("POST", load::PATH, "", load::BODY);
    assert!(
        polls
            .iter_mut()
            .all(|poll| poll.receive().contains("offer"))
    );
    for (what, is_background) in [
        ("in the background", true),
        ("not in the background", false),
    ] {
        let (all, ticker) = calls(folder, is_background);
        println!(
            "| Seconds for twenty calls of 1 s, {what}; for another agent's 0.9 s of waits meanwhile | {all:.2}; {ticker:.2} |"
        );
    }
}
