//! A child process that reads and writes lines. It can neither block the run nor outlive it.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, unbounded};

use super::leash::{Leash, stall_if_killed};
use super::lines::{Lines, Trouble};
use super::python::lend_module;
use crate::syntax::Diagnostic;
use crate::term::Span;
use crate::world::Bell;

/// How much a child may print before its first JSON line.
const LONGEST_PREAMBLE: usize = 1 << 20;
/// How long a child may take to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

/// A program as `mas.toml` names it, or the Java bridge.
#[derive(Clone)]
pub(crate) struct Program {
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub span: Span,
    pub is_bridge: bool,
}

impl Program {
    /// `what` completes a sentence about the program.
    pub fn error(&self, what: &str) -> Diagnostic {
        match self.is_bridge {
            true => Diagnostic::error(format!("the project's Java code {what}"))
                .at(&self.span, "for this"),
            false => Diagnostic::error(format!("`{}` {what}", self.command.join(" ")))
                .at(&self.span, "this program"),
        }
    }

    pub(super) fn nonsense(&self, line: &str, why: impl std::fmt::Display) -> Diagnostic {
        let line: String = line.trim().chars().take(100).collect();
        self.error(&format!("wrote `{line}`, which makes no sense here: {why}"))
            .hint("its standard output is for JSON lines only; see docs/children.md")
    }

    pub(super) fn how_to_wait_longer(&self) -> &'static str {
        match self.is_bridge {
            true => "set `timeout` under [java], in a mas.toml that imports the project",
            false => "raise `timeout` beside its `command`",
        }
    }
}

/// What a child has printed before its first JSON line.
#[derive(Default)]
struct Preamble {
    first_line: Option<String>,
    length: usize,
}

pub(super) struct Process {
    pub program: Program,
    input: Option<Sender<String>>,
    output: Lines,
    leash: Leash,
    /// `None` once it is over.
    preamble: Option<Preamble>,
}

impl Process {
    pub fn start(program: &Program) -> Result<Process, Diagnostic> {
        let name = &program.command[0];
        let in_project = name
            .contains(['/', '\\'])
            .then(|| std::path::absolute(program.folder.join(name)).ok())
            .flatten();
        let mut command = Command::new(in_project.unwrap_or(name.into()));
        command
            .args(&program.command[1..])
            .current_dir(&program.folder);
        let library = (!program.is_bridge)
            .then(|| lend_module(&mut command))
            .flatten();
        let (leash, mut stdin, stdout) = Leash::spawn(&mut command, library).map_err(|why| {
            let error = program.error(&format!("cannot be started: {why}"));
            if name.contains(' ') {
                error.hint("give the program and each argument as separate strings in a list")
            } else {
                error
            }
        })?;
        let (input, to_write) = unbounded::<String>();
        std::thread::spawn(move || {
            to_write
                .into_iter()
                .try_for_each(|line| stdin.write_all(line.as_bytes()))
        });
        Ok(Process {
            program: program.clone(),
            input: Some(input),
            output: Lines::of(stdout),
            leash,
            preamble: Some(Preamble::default()),
        })
    }

    /// If the child is gone, reading says so.
    pub fn write(&self, line: String) {
        if let Some(input) = &self.input {
            let _ = input.send(line);
        }
    }

    /// For a writer on another thread. The child's input ends when this is dropped.
    pub fn take_input(&mut self) -> Option<Sender<String>> {
        self.input.take()
    }

    pub fn announce_by(&self, bell: &Bell) {
        self.output.announce_by(bell);
    }

    pub fn too_slow(&self) -> Diagnostic {
        let program = &self.program;
        if let Some(line) = self.preamble.as_ref().and_then(|it| it.first_line.as_ref()) {
            return program.nonsense(
                line,
                format!(
                    "no JSON line has followed within {} s",
                    program.timeout.as_secs()
                ),
            );
        }
        let flush = if program.is_bridge {
            ""
        } else {
            "; if it has answered, it must flush its output"
        };
        let hint = format!(
            "if it is just slow, {}{flush}",
            program.how_to_wait_longer()
        );
        (program.error(&format!(
            "has not answered within {} s",
            program.timeout.as_secs()
        )))
        .hint(hint)
    }

    /// `None` while it runs, and if a signal has ended it.
    pub fn exit_code(&self) -> Option<i32> {
        self.leash.status()?.code()
    }

    /// The next line, if one comes in time. What a program prints as it loads goes to standard error.
    pub fn read(&mut self, wait: Duration) -> Result<Option<String>, Diagnostic> {
        let began = Instant::now();
        while let Some(line) = self.read_any(wait.saturating_sub(began.elapsed()))? {
            self.preamble.take_if(|_| has_type(&line));
            let Some(preamble) = &mut self.preamble else {
                return Ok(Some(line));
            };
            preamble.length += line.len();
            if preamble.length > LONGEST_PREAMBLE {
                return Err(
                    (self.program).nonsense(&line, "it has printed 1 MiB, and no JSON line")
                );
            }
            let _ = writeln!(std::io::stderr(), "{}", line.trim_end());
            preamble.first_line.get_or_insert(line);
        }
        Ok(None)
    }

    fn read_any(&mut self, wait: Duration) -> Result<Option<String>, Diagnostic> {
        let next = self.output.next(wait);
        stall_if_killed();
        match next {
            Ok(line) => Ok(line),
            Err(Trouble::Unreadable(what)) => Err(self.program.error(what)),
            Err(Trouble::Ended) => {
                let ending = self
                    .wait_for_end()
                    .map_or("has closed its output".into(), |status| {
                        format!("has ended ({status})")
                    });
                Err(match self.leash.was_killed_for_terminal() {
                    true => (self
                        .program
                        .error("has tried to read from the terminal, which a child cannot do"))
                    .hint(
                        "give it what it needs in a file, an argument or an environment variable",
                    ),
                    false => self.program.error(&ending),
                })
            }
        }
    }

    fn wait_for_end(&mut self) -> Option<std::process::ExitStatus> {
        let deadline = Instant::now() + GRACE;
        loop {
            match self.leash.status() {
                None if Instant::now() < deadline => {
                    // A child that is still writing must not block on a full pipe.
                    self.output.discard();
                    std::thread::sleep(Duration::from_millis(1));
                }
                ended => return ended,
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.input = None;
        self.wait_for_end();
    }
}

fn has_type(line: &str) -> bool {
    #[derive(serde::Deserialize)]
    struct Typed {
        #[serde(rename = "type")]
        _kind: String,
    }
    line.trim_start().starts_with('{') && serde_json::from_str::<Typed>(line).is_ok()
}
