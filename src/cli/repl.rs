//! `ragent repl`.

mod editor;

use std::io::{BufRead, IsTerminal, Write};
use std::path::{Path, PathBuf};

use super::{DOES_NOT_LOAD, render};
use crate::scenario::{
    Command, MOST_STEPS, Origin, Schedule, Screen, Session, Suite, Test, counted, is_unfinished,
    parse_line, starts_entry,
};
use crate::sources::disk;
use crate::syntax::{Diagnostic, asl, has_errors};

/// Talk to agents, step them forwards and backwards, and ask why
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent repl\n  ragent repl auction.mas2j\n  ragent repl shop.scenario --only 'pays first' --replay s7-2.40"
)]
pub(super) struct Repl {
    /// A project, one .asl file, or a .scenario with a test to run first [default: the project here, or one empty agent]
    file: Option<PathBuf>,
    /// Run the test of this name first, up to its failure
    #[arg(
        long,
        value_name = "NAME",
        requires = "file",
        allow_hyphen_values = true
    )]
    only: Option<String>,
    /// Follow the schedule of this seed
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Follow the schedule that a failed test printed
    #[arg(long, value_name = "SCHEDULE", conflicts_with = "seed")]
    replay: Option<Schedule>,
    /// Stop that test after this many reasoning cycles
    #[arg(long, value_name = "N", default_value_t = MOST_STEPS)]
    max_steps: u64,
    /// Start from what `ragent run --state` has stored in this directory, which is not changed
    #[arg(long, value_name = "DIR", conflicts_with_all = ["only", "seed", "replay"])]
    state: Option<PathBuf>,
}

#[derive(Default)]
struct Console {
    /// Nobody reads the output any more.
    is_closed: bool,
    /// Set along with `is_closed`, to end a run.
    interrupt: std::sync::Arc<std::sync::atomic::AtomicBool>,
}

impl Screen for Console {
    fn say(&mut self, text: &str) {
        if writeln!(std::io::stdout(), "{}", render::harmless(text)).is_err() {
            self.is_closed = true;
            self.interrupt
                .store(true, std::sync::atomic::Ordering::Relaxed);
        }
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        render::report(diagnostic);
    }

    fn status(&mut self, text: &str) {
        let _ = writeln!(std::io::stderr(), "({})", render::harmless(text));
    }
}

struct Conversation {
    session: Session,
    console: Console,
    entries: usize,
}

impl Conversation {
    /// False when it is time to leave.
    fn take(&mut self, text: &str) -> bool {
        self.entries += 1;
        if let word @ ("help" | "quit" | "exit") = text.trim() {
            let command = if word == "help" { word } else { "quit" };
            render::report(
                &Diagnostic::error("a command starts with a colon")
                    .hint(format!("type `:{command}`")),
            );
            return true;
        }
        let outcome = match parse_line(&asl::loose_text(&format!("input {}", self.entries), text)) {
            Ok(Some(line)) if matches!(line.command, Command::Quit) => return false,
            Ok(Some(line)) => self.session.execute(&line, &mut self.console),
            Ok(None) => Ok(()),
            Err(error) => Err(error),
        };
        outcome.unwrap_or_else(|error| render::report(&error));
        !self.console.is_closed
    }

    fn read_pipe(&mut self) -> std::io::Result<()> {
        let mut entry = String::new();
        for line in std::io::stdin().lock().split(b'\n') {
            let line = String::from_utf8_lossy(&line?)
                .trim_start_matches('\u{feff}')
                .to_owned();
            if !entry.is_empty() && starts_entry(&line) && !self.take(&std::mem::take(&mut entry)) {
                return Ok(());
            }
            entry += &format!("{line}\n");
            if (line.trim().is_empty() || !is_unfinished(&entry))
                && !self.take(&std::mem::take(&mut entry))
            {
                return Ok(());
            }
        }
        self.take(&entry);
        Ok(())
    }
}

impl Repl {
    pub fn execute(self) -> u8 {
        let mut diagnostics = Vec::new();
        let opened = self
            .open(&mut diagnostics)
            .map_err(|error| diagnostics.push(error));
        let (false, Ok(test)) = (render::report_all(&diagnostics), opened) else {
            return DOES_NOT_LOAD;
        };
        let schedule = self
            .replay
            .or(self.seed.map(Schedule::seeded))
            .unwrap_or_else(Schedule::ordinary);
        let session = Session::new(test.origin.clone(), schedule);
        let console = Console {
            interrupt: session.interrupt.clone(),
            is_closed: false,
        };
        let mut conversation = Conversation {
            session,
            console,
            entries: 0,
        };
        let Conversation {
            session, console, ..
        } = &mut conversation;
        if !test.lines.is_empty() {
            let outcome = session.run_test(&test, self.max_steps, console);
            outcome.as_ref().err().into_iter().for_each(render::report);
            session.has_failed = outcome.is_err();
            console.status(&format!(
                "the test {} at {}",
                if outcome.is_ok() { "passed" } else { "failed" },
                session.moment()
            ));
        }
        let ended = if std::io::stdin().is_terminal() {
            let agents = counted(session.simulation.world.population(), "agent");
            console.say(&format!(
                "ragent {} with {agents}. `:help` lists the commands.",
                env!("CARGO_PKG_VERSION")
            ));
            editor::converse(&mut conversation)
        } else {
            conversation.read_pipe()
        };
        if let Err(why) = ended {
            render::report(&Diagnostic::error(format!("cannot read the input: {why}")));
            return DOES_NOT_LOAD;
        }
        u8::from(conversation.session.has_failed)
    }

    /// A project with no test to run is a test of no lines.
    fn open(&self, diagnostics: &mut Vec<Diagnostic>) -> Result<Test, Diagnostic> {
        let is_scenario = |file: &PathBuf| crate::sources::has_extension(file, "scenario");
        let Some(file) = self
            .file
            .as_ref()
            .filter(|file| is_scenario(file) || self.only.is_some())
        else {
            let project = self.file.clone().or_else(|| {
                Some(crate::project::project_file_in(&disk(), Path::new(".")))
                    .filter(|file| file.is_file())
            });
            let mut origin = Origin::load(&disk(), project.as_deref(), diagnostics);
            if let Some(state) = self.state.as_ref().filter(|_| !has_errors(diagnostics)) {
                crate::store::inspect(state, &mut origin.world).map_err(|error| *error)?;
            }
            return Ok(Test {
                name: String::new(),
                origin,
                lines: Vec::new(),
            });
        };
        if self.state.is_some() {
            return Err(Diagnostic::error(
                "--state goes with a project, not with a .scenario",
            ));
        }
        let mut suites = [Suite::open(&disk(), file, diagnostics)];
        if has_errors(diagnostics) {
            return Err(Diagnostic::error(format!(
                "{} does not load",
                file.display()
            )));
        }
        suites[0].accumulate(self.max_steps);
        self.only
            .iter()
            .try_for_each(|only| super::test::select(&mut suites, only))?;
        let [Suite { mut tests, .. }] = suites;
        match tests.len() {
            1 => Ok(tests.remove(0)),
            0 => Err(Diagnostic::error(format!(
                "there are no tests in {}",
                file.display()
            ))),
            _ => Err(
                Diagnostic::error("there are several tests; choose one with --only NAME").note(
                    tests
                        .iter()
                        .map(|test| test.name.as_str())
                        .collect::<Vec<_>>()
                        .join("\n"),
                ),
            ),
        }
    }
}
