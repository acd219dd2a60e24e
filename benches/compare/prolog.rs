//! Rules, beside the same clauses in SWI-Prolog.

use std::path::Path;

use crate::measure::Figures;
use crate::scale::changed;
use crate::workload::{Workload, folder, in_turns};

const HERE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare");

pub fn rules(prolog: Option<&str>, runs: usize) {
    let Some(prolog) = prolog else {
        return println!("\nThe comparison of `rules` needs --prolog.");
    };
    let on_prolog = |workload: &Workload, file: &str, goal: &str| {
        let program = format!("{HERE}/{file}");
        let arguments = ["-O", "-g", goal, "-t", "halt", &program];
        workload.run(&Vec::from_iter(prolog.split_whitespace().chain(arguments)))
    };
    println!("\n| Program | ragent s | SWI-Prolog s | Ratio |\n|---|--:|--:|--:|");

    let (mut rounds, original) = (25, Workload::at(&folder().join("rules")));
    let repeat_there = |rounds: usize| on_prolog(&original, "rules.pl", &format!("main({rounds})"));
    while repeat_there(rounds).seconds < 1.0 {
        rounds *= 2;
    }
    let repeat = format!("!again.\n+!again <- for (.range(_, 1, {rounds})) {{ !main }}.\n+!main");
    let repeated = changed(
        "rules",
        &[("!main.\n\n+!main", repeat), (".stopMAS", "true".into())],
        &original.expected.repeat(rounds),
    );
    let both = in_turns(
        runs,
        [&|| repeated.on_ragent(&[]), &|| repeat_there(rounds)],
    );
    print_row(&format!("`rules`, {rounds} times"), both);

    let fib = Workload {
        name: "fib".into(),
        folder: Path::new(HERE).into(),
        expected: "result 832040\n".into(),
        _copy: None,
    };
    let both = in_turns(
        runs,
        [&|| fib.on_ragent(&["fib.asl"]), &|| {
            on_prolog(&fib, "fib.pl", "main")
        }],
    );
    print_row("`fib(30)`", both);
}

fn print_row(program: &str, both: [Figures; 2]) {
    let [own, theirs] = both.map(|figures| figures.seconds);
    println!(
        "| {program} | {own:.2} | {theirs:.2} | {:.2} |",
        own / theirs
    );
}
