//! What commitments cost: the workload `ebusiness-bspl` with and without two on each purchase.
//!
//! cargo bench --bench commitments
//!
//! The variable RAGENT names another build to measure.

#[path = "../common/measure.rs"]
mod measure;

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use self::measure::{Figures, measure, median, ragent};

const RUNS: usize = 7;
const PURCHASES: u32 = 100_000;

/// The seller makes all its offers at once, so that all their commitments are open together.
fn run(purchases: u32, has_commitments: bool) -> Figures {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let read = |path: &str| fs::read_to_string(root.join(path)).expect("it is in the repository");
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let manifest = "protocols = ['p.bspl']\ncommitments = ['p.cupid']\nagents.seller.roles = ['Seller']\nagents.buyer.roles = ['Buyer']";
    let commitments = has_commitments.then(|| read("benches/commitments/purchase.cupid"));
    let seller = read("benches/workloads/ebusiness-bspl/seller.asl")
        .replace("size(100000)", &format!("size({purchases})"));
    for (name, text) in [
        ("mas.toml", manifest.into()),
        ("p.bspl", read("protocols/ebusiness/iteration1.bspl")),
        ("p.cupid", commitments.unwrap_or_default()),
        ("seller.asl", seller),
        (
            "buyer.asl",
            read("benches/workloads/ebusiness-bspl/buyer.asl") + "+violated(C) <- .print(C).",
        ),
    ] {
        fs::write(folder.path().join(name), text).expect("the folder is writable");
    }
    let mut command = Command::new(ragent());
    command.current_dir(&folder).args(["run", "--threads", "1"]);
    let measured = measure(&mut command, Duration::from_secs(300), |line| {
        Some(line.into())
    });
    let output = measured.output.expect("it ends in time");
    assert!(
        output.starts_with(&format!("[buyer] result {purchases} ")),
        "{output}"
    );
    measured.figures
}

fn main() {
    let cases = [
        (PURCHASES, false),
        (PURCHASES, true),
        (PURCHASES / 10, true),
    ];
    let rounds = Vec::from_iter(
        (0..RUNS)
            .map(|_| cases.map(|(purchases, has_commitments)| run(purchases, has_commitments))),
    );
    let figures =
        [0, 1, 2].map(|case| median(&Vec::from_iter(rounds.iter().map(|round| round[case]))));
    println!("| Purchases | Commitments on each | s | CPU s | MB |\n|--:|--:|--:|--:|--:|");
    for ((purchases, has_commitments), it) in cases.into_iter().zip(figures) {
        let count = 2 * u8::from(has_commitments);
        println!(
            "| {purchases} | {count} | {:.3} | {:.3} | {:.0} |",
            it.seconds, it.cpu_seconds, it.megabytes
        );
    }
    let [none, two, tenth] = figures.map(|it| it.cpu_seconds);
    println!(
        "\nTwo commitments take {:.2} times the time of none; ten times as many, {:.1} times the time.",
        two / none,
        two / tenth
    );
}
