//! A child process that reads and writes lines. It can neither block the run nor outlive it.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded, unbounded};

use crate::syntax::Diagnostic;
use crate::term::Span;

pub(crate) const PYTHON_HELPER: &str = include_str!("../../stdlib/python/ragent.py");

const MAX_LINE: u64 = 64 << 20;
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
    child: Child,
    guard: Option<Child>,
    input: Option<Sender<String>>,
    output: Receiver<Result<String, &'static str>>,
    /// Holds the Python helper, for the child to import.
    _library: Option<tempfile::TempDir>,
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
            .current_dir(&program.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped());
        let (library, guard) = (lend_python_helper(&mut command), guard(&mut command));
        let mut child = command.spawn().map_err(|why| {
            let error = program.error(&format!("cannot be started: {why}"));
            if name.contains(' ') {
                error.hint("give the program and each argument as separate strings in a list")
            } else {
                error
            }
        })?;
        let ((input, to_write), (read, output)) = (unbounded::<String>(), bounded(1024));
        if let (Some(mut stdin), Some(stdout)) = (child.stdin.take(), child.stdout.take()) {
            std::thread::spawn(move || {
                to_write
                    .into_iter()
                    .try_for_each(|line| stdin.write_all(line.as_bytes()))
            });
            std::thread::spawn(move || read_lines(stdout, &read));
        }
        Ok(Process {
            program: program.clone(),
            child,
            guard,
            input: Some(input),
            output,
            _library: library,
        })
    }

    /// If the child is gone, reading says so.
    pub fn write(&self, message: &serde_json::Value) {
        self.input
            .iter()
            .for_each(|input| drop(input.send(format!("{message}\n"))));
    }

    /// The next line, if one comes in time.
    pub fn read(&mut self, wait: Duration) -> Result<Option<String>, Diagnostic> {
        match self.output.recv_timeout(wait) {
            Ok(line) => line.map(Some).map_err(|what| self.program.error(what)),
            Err(RecvTimeoutError::Timeout) => Ok(None),
            Err(RecvTimeoutError::Disconnected) => {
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
            match self.child.try_wait() {
                Ok(None) if Instant::now() < deadline => {
                    // A child that is still writing must not block on a full pipe.
                    self.output.try_iter().take(1024).for_each(drop);
                    std::thread::sleep(Duration::from_millis(1));
                }
                ended => return ended.ok().flatten(),
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.input = None;
        if self.wait_for_end().is_none() {
            let _ = self.child.kill().and_then(|()| self.child.wait());
        }
        // Waiting closes the guard's input, upon which it kills whatever the child has started.
        let _ = self.guard.as_mut().map(Child::wait);
    }
}

fn read_lines(stream: impl Read, lines: &Sender<Result<String, &'static str>>) {
    let mut stream = BufReader::new(stream);
    loop {
        let mut bytes = Vec::new();
        let line = match stream.by_ref().take(MAX_LINE).read_until(b'\n', &mut bytes) {
            Ok(0) | Err(_) => return,
            Ok(length) if length as u64 == MAX_LINE => Err("wrote a line of more than 64 MiB"),
            Ok(_) => String::from_utf8(bytes).map_err(|_| "wrote a line that is not UTF-8"),
        };
        let is_last = line.is_err();
        if !line.as_ref().is_ok_and(|line| line.trim().is_empty()) && lines.send(line).is_err()
            || is_last
        {
            return;
        }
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

/// Puts the child in a process group with a shell that kills the group when its input closes,
/// which happens however ragent ends, even by `kill -9`.
#[cfg(unix)]
fn guard(command: &mut Command) -> Option<Child> {
    use std::os::unix::process::CommandExt;
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", "read line; kill -s KILL 0"])
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    let guard = shell.spawn().ok()?;
    command.process_group(guard.id() as i32);
    Some(guard)
}

#[cfg(not(unix))]
fn guard(_: &mut Command) -> Option<Child> {
    None
}
