//! A JVM that runs projects on Jason, through `Driver.java`.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use crate::outcome::Outcome;

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jason/Driver.java");
/// A project that takes longer hangs inside one cycle. The first also pays for compiling the driver.
const PATIENCE: Duration = Duration::from_secs(10);
const FIRST_PATIENCE: Duration = Duration::from_secs(120);

pub struct Jason {
    command: Vec<String>,
    /// Jason looks for sources in its working folder, so every project is put here.
    folder: PathBuf,
    jvm: Option<(Child, Receiver<String>)>,
}

impl Jason {
    /// `command` starts Java with Jason on its class path.
    pub fn new(command: &[String], folder: &Path) -> Jason {
        Jason {
            command: command.to_vec(),
            folder: folder.into(),
            jvm: None,
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs the `case.mas2j` of the folder under one of the driver's schedules.
    pub fn run(&mut self, schedule: u32) -> Result<Outcome, String> {
        let is_new = self.jvm.is_none();
        let patience = if is_new { FIRST_PATIENCE } else { PATIENCE };
        let (mut child, answers) = self.jvm.take().map_or_else(|| self.start(), Ok)?;
        let requests = child.stdin.as_mut().expect("a piped input");
        let _ = writeln!(requests, "{schedule}\tcase.mas2j");
        let mut outcome = Outcome::default();
        let cause = loop {
            match answers.recv_timeout(patience) {
                Ok(line) if line == "end" => {
                    self.jvm = Some((child, answers));
                    return Ok(outcome);
                }
                Ok(line) => note(&line, &mut outcome),
                Err(cause) => break cause,
            }
        };
        let _ = child.kill().and_then(|()| child.wait());
        if is_new && cause == RecvTimeoutError::Disconnected {
            let command = self.command.join(" ");
            return Err(format!("`{command}` did not run the driver on Jason"));
        }
        note("endless\t\t", &mut outcome);
        Ok(outcome)
    }

    fn start(&self) -> Result<(Child, Receiver<String>), String> {
        let mut child = Command::new(&self.command[0])
            .args(["-Djava.awt.headless=true", "-Xmx512m"])
            .args(&self.command[1..])
            .arg(DRIVER)
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|why| format!("cannot start `{}`: {why}", self.command[0]))?;
        let output = BufReader::new(child.stdout.take().expect("a piped output"));
        let (sender, answers) = channel();
        std::thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Ok((child, answers))
    }
}

impl Drop for Jason {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.jvm {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn note(line: &str, outcome: &mut Outcome) {
    let mut fields = line.splitn(3, '\t');
    let mut field = || fields.next().unwrap_or_default().replace('\u{1e}', "\n");
    let (kind, agent, text) = (field(), field(), field());
    let before = outcome.printed.len();
    match kind.as_str() {
        "print" => outcome.print(&agent, &text),
        "agent" => drop(outcome.beliefs.entry(agent).or_default()),
        // Jason keeps some of its own machinery as beliefs.
        "belief" if text.starts_with("kqml::") => {}
        "belief" => outcome.beliefs.entry(agent).or_default().push(text),
        // No agent has had a turn yet.
        "exception" | "log" if agent.is_empty() && text.to_lowercase().contains("pars") => {
            outcome.refusal.get_or_insert(text);
        }
        "exception" => drop(outcome.crash.get_or_insert((before, text))),
        "endless" => drop(outcome.crash.get_or_insert((0, "it does not end".into()))),
        _ => outcome.logged.push((before, text)),
    }
}
