//! Differential testing against Jason. `docs/from-jason.md` has the method.

mod built_ins;
mod driver;
mod grammar;
mod listed;
mod outcome;
mod program;
mod shrink;
mod verdict;

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::Parser;

use driver::Driver;
use program::Node;
use verdict::{Difference, Systems, Verdict, judge};

/// Runs generated programs on ragent and on Jason, and shrinks those that differ.
#[derive(Parser)]
struct Options {
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    from: u64,
    #[arg(long, default_value_t = 1000)]
    programs: u64,
    /// The sort of the grammar to draw, such as `of_actions` or `of_society`.
    #[arg(long, default_value = "program")]
    sort: String,
    /// Also shows the programs that Jason refuses or crashes on, and those that a listed difference explains.
    #[arg(long)]
    verbose: bool,
    /// Writes each shrunk program as a project, in a folder under this one.
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    /// Generates nothing, but writes Jason's output to the `expected.txt` of these cases.
    #[arg(long, value_name = "CASE", num_args = 1..)]
    record: Vec<PathBuf>,
    /// Starts Java with Jason on its class path, such as `java -cp /opt/jason/jason.jar`.
    #[arg(last = true, required_unless_present = "serve")]
    java: Vec<String>,
    /// Acts as the child that runs ragent.
    #[arg(long, hide = true)]
    serve: bool,
}

const OPEN: &str = "left open by Jason's scheduling";
const UNLISTED: &str = "DIFFERENT";
/// How long one program may be shrunk.
const SHRINKING: Duration = Duration::from_secs(60);

type Fallible<T> = Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    match run(&Options::parse()) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Gives the number of programs whose difference the manual does not list.
fn run(options: &Options) -> Fallible<usize> {
    if options.serve {
        driver::serve()?;
        return Ok(0);
    }
    let folder = tempfile::tempdir()?;
    let mut jason = Driver::of_jason(&options.java, folder.path());
    if !options.record.is_empty() {
        for case in &options.record {
            record(&mut jason, case).map_err(|why| format!("{}: {why}", case.display()))?;
        }
        return Ok(0);
    }
    let ragent = Driver::of_ragent(folder.path())?;
    let mut systems = Systems { jason, ragent };
    let sort = options.sort.clone().leak();
    let (mut counts, mut reached) = (BTreeMap::new(), HashSet::new());
    for seed in (options.from..).take(options.programs as usize) {
        let program = Node::from_seed(sort, seed);
        let source = program.to_string();
        let heading = match judge_source(&mut systems, &source, false)? {
            Verdict::Same => {
                reached.extend(built_ins::used_in(&source).map(String::from));
                "the same".into()
            }
            Verdict::Refused(why) => {
                if options.verbose {
                    println!("seed {seed} is refused: {why:.300}");
                }
                "refused by Jason".into()
            }
            Verdict::Crashed(why) => {
                if options.verbose {
                    println!("seed {seed} crashes Jason: {why:.300}");
                }
                "Jason throws a Java exception, or does not end".into()
            }
            Verdict::Differs(difference) => {
                let shrunk = smallest(&mut systems, &program);
                let heading = match &shrunk {
                    _ if difference.is_fatal => UNLISTED.into(),
                    Some((_, difference)) if difference.is_open => OPEN.into(),
                    Some((source, difference)) => listed::explain(difference, source)
                        .map_or(UNLISTED.into(), |it| format!("listed: {}", it.entry)),
                    // The patterns would fit nearly any large program.
                    None if difference.is_open => OPEN.into(),
                    None => UNLISTED.to_string(),
                };
                if heading == UNLISTED || options.verbose {
                    let (source, difference) = shrunk.unwrap_or((source, difference));
                    println!("seed {seed} is {heading}");
                    show(&source, &difference, seed, options.keep.as_deref())?;
                }
                heading
            }
        };
        *counts.entry(heading).or_insert(0) += 1;
    }
    for (heading, count) in &counts {
        println!("{count:>7}  {heading}");
    }
    let (met, missed): (Vec<_>, Vec<_>) =
        built_ins::names().partition(|name| reached.contains(*name));
    let total = met.len() + missed.len();
    println!(
        "{} of {total} built-ins are in programs that gave the same",
        met.len()
    );
    if options.verbose {
        println!("not: {}", missed.join(" "));
    }
    Ok(counts.get(UNLISTED).copied().unwrap_or(0))
}

fn judge_source(systems: &mut Systems, source: &str, is_hasty: bool) -> Fallible<Verdict> {
    empty(systems.jason.folder())?;
    program::write(source, systems.jason.folder())?;
    Ok(judge(systems, source, is_hasty)?)
}

fn empty(folder: &Path) -> std::io::Result<()> {
    std::fs::read_dir(folder)?.try_for_each(|file| std::fs::remove_file(file?.path()))
}

/// The text of the smallest program like this one that still differs, and how it does. `None` if time ran out.
fn smallest(systems: &mut Systems, program: &Node) -> Option<(String, Difference)> {
    let deadline = Instant::now() + SHRINKING;
    let mut difference = |source: &str, is_hasty| match (Instant::now() < deadline)
        .then(|| judge_source(systems, source, is_hasty))
    {
        Some(Ok(Verdict::Differs(difference))) => Some(difference),
        _ => None,
    };
    // Trying one schedule is far quicker, but may end at a program that another schedule explains.
    [true, false].into_iter().find_map(|is_hasty| {
        let differs = |source: &str| difference(source, is_hasty).is_some();
        let source = shrink::shrink(program.clone(), differs).to_string();
        difference(&source, false).map(|found| (source, found))
    })
}

fn show(source: &str, difference: &Difference, seed: u64, keep: Option<&Path>) -> Fallible<()> {
    let lines = source.lines().filter(|line| !line.trim().is_empty());
    lines.for_each(|line| println!("    {line}"));
    println!("{difference}");
    keep.map_or(Ok(()), |keep| {
        program::write(source, &keep.join(format!("seed-{seed}")))
    })?;
    Ok(())
}

fn record(jason: &mut Driver, case: &Path) -> Fallible<()> {
    empty(jason.folder())?;
    for file in std::fs::read_dir(case)? {
        let file = file?;
        std::fs::copy(file.path(), jason.folder().join(file.file_name()))?;
    }
    let mut outcome = jason.run("0")?;
    if let Some(why) = outcome.refusal.or(outcome.crash.map(|(_, why)| why)) {
        return Err(why.into());
    }
    outcome.printed.sort_by(|a, b| a.0.cmp(&b.0));
    let is_checked = |line: &str| {
        let number = line.strip_prefix('t');
        number.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    };
    let lines = outcome.printed.iter().filter(|(_, line)| is_checked(line));
    let text: String = lines
        .map(|(agent, line)| format!("[{agent}] {line}\n"))
        .collect();
    Ok(std::fs::write(case.join("expected.txt"), text)?)
}
