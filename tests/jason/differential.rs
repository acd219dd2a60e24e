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
use verdict::{Systems, Verdict, judge};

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
    /// Shrinks and shows at most this many differences.
    #[arg(long, default_value_t = 20)]
    shown: usize,
    /// Also shows the programs that Jason refuses, and those that a listed difference explains.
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

/// How long one program may be shrunk.
const SHRINKING: Duration = Duration::from_secs(20);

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

/// Gives the number of programs that differ.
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
    let mut differing = 0;
    for seed in (options.from..).take(options.programs as usize) {
        let program = Node::from_seed(sort, seed);
        let source = program.to_string();
        let heading = match judge_source(&mut systems, &source)? {
            Verdict::Same => {
                reached.extend(built_ins::used_in(&source).map(String::from));
                "the same".into()
            }
            Verdict::Open => "left open by Jason's scheduling".into(),
            Verdict::Refused(why) => {
                if options.verbose {
                    println!("seed {seed} is refused: {why:.300}");
                }
                "refused by Jason".into()
            }
            Verdict::Listed(listed) => {
                if options.verbose {
                    println!("seed {seed} is listed: {}", listed.entry);
                }
                format!("listed: {}", listed.entry)
            }
            Verdict::Differs(_) => {
                differing += 1;
                if differing <= options.shown {
                    show(&mut systems, program, seed, options.keep.as_deref())?;
                }
                "DIFFERENT".into()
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
    Ok(differing)
}

fn judge_source(systems: &mut Systems, source: &str) -> Fallible<Verdict> {
    empty(systems.jason.folder())?;
    program::write(source, systems.jason.folder())?;
    Ok(judge(systems, source)?)
}

fn empty(folder: &Path) -> std::io::Result<()> {
    std::fs::read_dir(folder)?.try_for_each(|file| std::fs::remove_file(file?.path()))
}

fn show(systems: &mut Systems, program: Node, seed: u64, keep: Option<&Path>) -> Fallible<()> {
    let deadline = Instant::now() + SHRINKING;
    let differs = |source: &str| {
        Instant::now() < deadline
            && matches!(judge_source(systems, source), Ok(Verdict::Differs(_)))
    };
    let source = shrink::shrink(program, differs).to_string();
    println!("seed {seed} differs:");
    let lines = source.lines().filter(|line| !line.trim().is_empty());
    lines.for_each(|line| println!("    {line}"));
    if let Verdict::Differs(difference) = judge_source(systems, &source)? {
        println!("{difference}");
    }
    keep.map_or(Ok(()), |keep| {
        program::write(&source, &keep.join(format!("seed-{seed}")))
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
