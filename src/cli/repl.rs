//! `ragent repl`.

#[cfg(feature = "http")]
mod attached;
mod conversation;
mod editor;
#[cfg(feature = "http")]
mod news;
mod partner;

use std::io::IsTerminal;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use self::conversation::Conversation;
use self::partner::Partner;
use super::render;
use super::supervisor::Supervisor;
use super::terminal::DOES_NOT_LOAD;
use crate::scenario::{MOST_STEPS, Origin, Schedule, Session, Suite, Test, select};
use crate::sources::disk;
use crate::syntax::{Diagnostic, has_errors};

/// Talk to agents, step them forwards and backwards, and ask why
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent repl\n  ragent repl auction.mas2j\n  ragent repl shop.scenario --only 'pays first' --replay s7-2.40\n  ragent repl --attach http://127.0.0.1:8080"
)]
pub(super) struct Repl {
    /// A project, one .asl file, a .copy, or a .scenario with a test to run first [default: the project here, or one empty agent]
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
    /// End with an error when the run takes this much memory [default: that of mas.toml, or most of what is available]
    #[arg(long, value_name = "MEGABYTES")]
    max_memory: Option<NonZeroU32>,
    /// Talk to the `ragent run --listen` at this address, with the token in RAGENT_TOKEN
    #[cfg(feature = "http")]
    #[arg(long, value_name = "URL", conflicts_with_all = ["file", "seed", "replay", "state"])]
    attach: Option<String>,
}

fn converse(partner: &mut impl Partner) -> Result<(), Diagnostic> {
    let ended = match std::io::stdin().is_terminal() {
        true => editor::converse(partner),
        false => partner::read_pipe(partner),
    };
    ended.map_err(|why| Diagnostic::error(format!("cannot read the input: {why}")))
}

#[cfg(feature = "http")]
fn attach(address: &str, supervisor: Supervisor) -> Result<u8, Diagnostic> {
    let mut attached = attached::Attached::open(address, supervisor)?;
    let ended = converse(&mut attached);
    let status = attached.leave();
    ended.map(|()| status)
}

impl Repl {
    pub fn execute(self) -> u8 {
        let Some(supervisor) = Supervisor::start(self.max_memory, 1) else {
            return 1;
        };
        #[cfg(feature = "http")]
        if let Some(address) = &self.attach {
            let status = attach(address, supervisor).inspect_err(render::report);
            return status.unwrap_or(DOES_NOT_LOAD);
        }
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
        let mut session = Session::new(test.origin.clone(), schedule);
        session.expect_questions();
        let mut conversation = Conversation::new(session, supervisor.clone());
        if !test.lines.is_empty() {
            conversation.run_test(&test, self.max_steps);
        }
        if !conversation.is_out_of_memory()
            && let Err(error) = converse(&mut conversation)
        {
            render::report(&error);
            return DOES_NOT_LOAD;
        }
        let error = supervisor.error().inspect(render::report);
        u8::from(error.is_some() || conversation.session().has_failed())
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
                crate::durable::inspect(state, &mut origin.world).map_err(|error| *error)?;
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
            .try_for_each(|only| select(&mut suites, only))?;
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
