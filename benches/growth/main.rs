//! Runs each program at a size and at ten times that, and flags those whose cost grows faster.
//!
//! cargo bench --bench growth -- [--runs N] [NAME]...
//!
//! The variable RAGENT names another build to measure.

mod cases;
#[path = "../common/measure.rs"]
mod measure;

use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use self::cases::Case;
use self::measure::{Figures, measure, median, ragent};

const MOST_TIME: f64 = 15.0;
const MOST_MEMORY: f64 = 11.0;
/// For a program that keeps nothing. The allocator takes memory in large pieces.
const MOST_MEMORY_IF_FLAT: f64 = 1.5;
/// The larger run is killed after this many times the time of the smaller, and a second.
const PATIENCE: f64 = 30.0;

#[derive(Parser)]
struct Arguments {
    /// Run only the programs whose names contain one of these
    names: Vec<String>,
    /// The figures of a program that is near a bound are the median of this many runs
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> ExitCode {
    let Arguments { names, runs, .. } = Arguments::parse();
    let mut cases = cases::all();
    cases.retain(|case| names.is_empty() || names.iter().any(|name| case.name.contains(name)));
    println!(
        "| Program | Size | CPU s | MB | Ten times that: CPU s | MB | Times the time | Times the memory | |\n|---|--:|--:|--:|--:|--:|--:|--:|---|"
    );
    let flagged = cases.iter().filter(|case| !report(case, runs));
    let flagged: Vec<&str> = flagged.map(|case| case.name).collect();
    println!(
        "\n{} of {} are flagged: {}",
        flagged.len(),
        cases.len(),
        flagged.join(" ")
    );
    ExitCode::from(u8::from(cases.is_empty() || !flagged.is_empty()))
}

/// Prints a row, and says whether it is within the bounds.
fn report(case: &Case, runs: usize) -> bool {
    let (small, large) = match both_sizes(case, runs) {
        Ok(both) => both,
        Err(why) => {
            println!("| `{}` | {} | | | | | | | {why} |", case.name, case.size);
            return false;
        }
    };
    let time = large.cpu_seconds / small.cpu_seconds;
    let memory = large.megabytes / small.megabytes;
    let most_memory = if case.keeps_nothing {
        MOST_MEMORY_IF_FLAT
    } else {
        MOST_MEMORY
    };
    let flags = [(time > MOST_TIME, "TIME"), (memory > most_memory, "MEMORY")];
    let flags: Vec<&str> = flags.iter().filter(|it| it.0).map(|it| it.1).collect();
    println!(
        "| `{}` | {} | {:.3} | {:.0} | {:.3} | {:.0} | {time:.1} | {memory:.1} | {} |",
        case.name,
        case.size,
        small.cpu_seconds,
        small.megabytes,
        large.cpu_seconds,
        large.megabytes,
        flags.join(" ")
    );
    flags.is_empty()
}

fn both_sizes(case: &Case, runs: usize) -> Result<(Figures, Figures), String> {
    let (mut smalls, mut larges) = (Vec::new(), Vec::new());
    loop {
        let small = run(case, case.size, 20.0)?;
        let large = run(case, case.size * 10, 1.0 + small.seconds * PATIENCE)
            .map_err(|why| format!("{why}, against {:.3} s at a tenth", small.cpu_seconds))?;
        smalls.push(small);
        larges.push(large);
        let time = larges[0].cpu_seconds / smalls[0].cpu_seconds;
        if larges.len() >= runs || !(MOST_TIME * 0.9..MOST_TIME * 2.0).contains(&time) {
            return Ok((median(&smalls), median(&larges)));
        }
    }
}

fn run(case: &Case, size: u32, patience: f64) -> Result<Figures, String> {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let mut command = case.prepare(&ragent(), folder.path(), size);
    let expected = case.expected(size);
    let keep = move |line: &str| match line.contains("Error") {
        true => Some(line.chars().take(200).collect()),
        false => line.contains(&expected).then(|| expected.clone()),
    };
    let measured = measure(&mut command, Duration::from_secs_f64(patience), keep);
    match measured.output {
        Some(output) if case.is_right(&output, size) => Ok(measured.figures),
        Some(output) => {
            let error = output.lines().find(|line| line.contains("Error"));
            let line = error.unwrap_or("the result is missing");
            Err(format!("WRONG at {size}: {line}"))
        }
        None => Err(format!(
            "TIME: killed at {size} after {:.1} s",
            measured.figures.cpu_seconds
        )),
    }
}
