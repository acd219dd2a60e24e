//! How fast `ragent test` goes through schedules and states, on one core: `cargo bench --bench schedules`.

use std::process::Command;
use std::time::Instant;

const SEEDS: u32 = 50_000;

/// Prints the test's verdict, and gives the seconds that it took.
fn time(test: &str, search: &[&str]) -> f64 {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    command.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/benches/schedules"));
    command
        .args(["test", "--threads", "1", "--only", test])
        .args(search);
    let began = Instant::now();
    let output = command.output().expect("ragent runs");
    let seconds = began.elapsed().as_secs_f64();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{text}");
    println!("{}", text.lines().nth(1).unwrap_or_default());
    seconds
}

fn main() {
    let seconds = time("one purchase", &["--seeds", &SEEDS.to_string()]);
    println!("  {:.0} schedules a second", f64::from(SEEDS) / seconds);
    for test in ["two purchases", "two purchases on a faulty network"] {
        println!("  {:.2} s", time(test, &["--explore"]));
    }
}
