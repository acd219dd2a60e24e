//! A child process that reads and writes lines. It can neither block the run nor outlive it.

use std::io::Write;
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use crossbeam_channel::{Sender, unbounded};

use super::leash::{Leash, stall_if_killed};
use super::lines::{Lines, Trouble};
use crate::syntax::Diagnostic;
use crate::term::Span;
use crate::world::Bell;

pub(crate) const PYTHON_HELPER: &str = include_str!("../../stdlib/python/ragent.py");

/// How long a child may take to end by itself once its input is closed.
const GRACE: Duration = Duration::from_secs(1);

/// A program as `mas.toml` names it.
#[derive(Clone)]
pub(crate) struct Program {
    pub command: Vec<String>,
    pub folder: PathBuf,
    pub timeout: Duration,
    pub span: Span,
}

impl Program {
    /// `what` completes a sentence about the program.
    pub fn error(&self, what: &str) -> Diagnostic {
        Diagnostic::error(format!("`{}` {what}", self.command.join(" ")))
            .at(&self.span, "this program")
    }

    pub(super) fn nonsense(&self, line: &str, why: impl std::fmt::Display) -> Diagnostic {
        let line: String = line.trim().chars().take(100).collect();
        self.error(&format!("wrote `{line}`, which makes no sense here: {why}"))
            .hint("its standard output is for JSON lines only; see docs/environments.md")
    }

    pub fn too_slow(&self) -> Diagnostic {
        let hint = "if it is just slow, raise `timeout` beside its `command`; if it has answered, it must flush its output";
        self.error(&format!(
            "has not answered within {} s",
            self.timeout.as_secs()
        ))
        .hint(hint)
    }
}

pub(super) struct Process {
    pub program: Program,
    input: Option<Sender<String>>,
    output: Lines,
    leash: Leash,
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
        let library = lend_python_helper(&mut command);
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
        })
    }

    /// If the child is gone, reading says so.
    pub fn write(&self, message: &serde_json::Value) {
        self.input
            .iter()
            .for_each(|input| drop(input.send(format!("{message}\n"))));
    }

    /// For a writer on another thread. The child's input ends when this is dropped.
    pub fn take_input(&mut self) -> Option<Sender<String>> {
        self.input.take()
    }

    pub fn announce_by(&self, bell: &Bell) {
        self.output.announce_by(bell);
    }

    /// The next line, if one comes in time.
    pub fn read(&mut self, wait: Duration) -> Result<Option<String>, Diagnostic> {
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
                Err(self.program.error(&ending))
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

/// Lets `import ragent` work with nothing installed. Without a temporary folder the child goes without.
fn lend_python_helper(command: &mut Command) -> Option<tempfile::TempDir> {
    let folder = tempfile::tempdir().ok()?;
    std::fs::write(folder.path().join("ragent.py"), PYTHON_HELPER).ok()?;
    let inherited = std::env::var_os("PYTHONPATH").unwrap_or_default();
    let folders = std::env::split_paths(&inherited).filter(|path| !path.as_os_str().is_empty());
    command.env(
        "PYTHONPATH",
        std::env::join_paths(folders.chain([folder.path().to_owned()])).ok()?,
    );
    Some(folder)
}
