//! Runs the workloads, checks their results and prints the tables of docs/performance.md.
//!
//! cargo bench --bench compare -- [--peer COMMAND] [--prolog COMMAND] [--runs N] [workloads|threads|scale|rules]...
//!
//! The variable RAGENT names another build to measure.

#[path = "../common/measure.rs"]
mod measure;
mod prolog;
mod scale;
mod workload;

use std::path::PathBuf;

use clap::Parser;

use self::measure::Figures;
use self::workload::{Workload, in_turns};

#[derive(Parser)]
struct Arguments {
    /// Starts Jason on the project file that is appended to it, from the project's folder
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    /// Starts SWI-Prolog, usually `swipl`
    #[arg(long, value_name = "COMMAND")]
    prolog: Option<String>,
    /// Each figure is the median of this many runs
    #[arg(long, default_value_t = 3)]
    runs: usize,
    /// The tables to print [default: all]
    #[arg(value_parser = ["workloads", "threads", "scale", "rules"])]
    tables: Vec<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let arguments = Arguments::parse();
    let wants = |table: &str| {
        arguments.tables.is_empty() || arguments.tables.iter().any(|wanted| wanted == table)
    };
    if wants("workloads") {
        workloads(arguments.peer.as_deref(), arguments.runs);
    }
    if wants("threads") {
        threads(arguments.runs);
    }
    if wants("scale") {
        scale::tenfold(arguments.runs);
    }
    if wants("rules") {
        prolog::rules(arguments.prolog.as_deref(), arguments.runs);
    }
}

fn all_workloads() -> Vec<Workload> {
    let entries = std::fs::read_dir(workload::folder())
        .expect("the workloads are there")
        .flatten();
    let mut folders: Vec<PathBuf> = entries
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    folders.sort();
    folders.iter().map(|folder| Workload::at(folder)).collect()
}

fn workloads(peer: Option<&str>, runs: usize) {
    println!(
        "\n| Workload | ragent s | MB | Peer s | MB | Times faster | Times smaller |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let mut ratios = Vec::new();
    for workload in all_workloads() {
        let on_ragent = || workload.on_ragent(&[]);
        let (own, theirs) = match peer.filter(|_| workload.suits_jason()) {
            Some(peer) => {
                let [own, theirs] = in_turns(runs, [&on_ragent, &|| workload.on_peer(peer)]);
                (own, Some(theirs))
            }
            None => (in_turns(runs, [&on_ragent])[0], None),
        };
        let comparison = theirs.map_or(
            "| | |".into(),
            |Figures {
                 seconds, megabytes, ..
             }| {
                ratios.extend((workload.name != "startup").then_some(seconds / own.seconds));
                format!(
                    "{seconds:.2} | {megabytes:.0} | {:.1} | {:.1}",
                    seconds / own.seconds,
                    megabytes / own.megabytes
                )
            },
        );
        println!(
            "| `{}` | {:.3} | {:.0} | {comparison} |",
            workload.name, own.seconds, own.megabytes
        );
    }
    if !ratios.is_empty() {
        let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
        println!("\nGeometric mean, without `startup`: {mean:.1} times faster.");
    }
}

fn threads(runs: usize) {
    println!("\n| Workload | One thread s | Two threads s | Times faster |\n|---|--:|--:|--:|");
    for workload in [scale::independent_agents()]
        .into_iter()
        .chain(all_workloads())
    {
        let on = |threads| workload.on_ragent(&["--threads", threads]);
        let [one, two] = in_turns(runs, [&|| on("1"), &|| on("2")]).map(|figures| figures.seconds);
        println!(
            "| `{}` | {one:.3} | {two:.3} | {:.2} |",
            workload.name,
            one / two
        );
    }
}
