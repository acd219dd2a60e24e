//! How fast `ragent test` goes through schedules and states, on two cores: `cargo bench --bench schedules`.

use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

const SEEDS: u32 = 50_000;

/// Each folder and test, with what its verdict must say.
const SEARCHES: &[(&str, &str, &str)] = &[
    ("purchases", "two purchases", "ok (exhaustive"),
    ("purchases", "two purchases on a faulty network", "ok ("),
    ("parcels", "10 independent orders", "ok (exhaustive"),
    ("ride", "two rides, three drivers", "ok (exhaustive"),
    ("ride", "three rides, two drivers", "ok (exhaustive"),
    ("ride", "a driver who drops off is not blamed", "FAILED"),
];

/// Prints the test's verdict, time and peak memory, and gives the seconds that it took.
fn measure((folder, test, verdict): (&str, &str, &str), search: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/schedules"));
    command
        .args(["test", folder, "--threads", "2", "--only", test])
        .args(search);
    let (began, mut text) = (Instant::now(), String::new());
    let mut child = command.stdout(Stdio::piped()).spawn().expect("ragent runs");
    let mut output = child.stdout.take().expect("it is piped");
    output
        .read_to_string(&mut text)
        .expect("the output is text");
    let usage = child.wait4().expect("the process ends").rusage;
    let seconds = began.elapsed().as_secs_f64();
    let line = text.lines().nth(1).unwrap_or_default();
    assert!(line.contains(verdict), "{text}");
    let busy = (usage.utime + usage.stime).as_secs_f64();
    println!(
        "{line}\n  {seconds:.2} s, {busy:.2} CPU seconds, {} MB",
        usage.maxrss >> 20
    );
    seconds
}

fn main() {
    let seconds = measure(
        ("purchases", "one purchase", "ok"),
        &["--seeds", &SEEDS.to_string()],
    );
    println!("  {:.0} schedules a second", f64::from(SEEDS) / seconds);
    for &search in SEARCHES {
        measure(search, &["--explore"]);
    }
}
