//! A child process that runs one project after another: `Driver.java` for Jason, and this program for ragent.
//! Either may hang, and is then killed and started again.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

use crate::outcome::{Outcome, on_ragent};

const JAVA_SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jason/Driver.java");
/// A project that takes longer hangs inside one cycle. The first on Jason also pays for compiling the driver.
const PATIENCE: Duration = Duration::from_secs(5);
const JAVA_START: Duration = Duration::from_secs(60);
/// Line breaks travel as a control character that no program prints.
const LINE_BREAK: &str = "\u{1e}";

pub struct Driver {
    command: Vec<String>,
    start_up: Duration,
    /// Jason looks for sources in its working folder, so every project is put here.
    folder: PathBuf,
    running: Option<(Child, Receiver<String>)>,
}

impl Driver {
    /// `java` starts Java with Jason on its class path.
    pub fn of_jason(java: &[String], folder: &Path) -> Driver {
        let options = ["-Djava.awt.headless=true", "-Xmx512m"].map(String::from);
        Driver {
            command: [&java[..1], &options, &java[1..], &[JAVA_SOURCE.into()]].concat(),
            start_up: JAVA_START,
            folder: folder.into(),
            running: None,
        }
    }

    pub fn of_ragent(folder: &Path) -> std::io::Result<Driver> {
        let program = std::env::current_exe()?.display().to_string();
        Ok(Driver {
            command: vec![program, "--serve".into()],
            start_up: PATIENCE,
            folder: folder.into(),
            running: None,
        })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Runs the `case.mas2j` of the folder. Jason's `request` is the number of a schedule.
    /// ragent's names the agents whose beliefs are wanted, with spaces between them.
    pub fn run(&mut self, request: &str) -> Result<Outcome, String> {
        let is_new = self.running.is_none();
        let deadline = Instant::now() + if is_new { self.start_up } else { PATIENCE };
        let (mut child, answers) = self.running.take().map_or_else(|| self.start(), Ok)?;
        let requests = child.stdin.as_mut().expect("a piped input");
        let _ = writeln!(requests, "{request}\tcase.mas2j");
        let mut outcome = Outcome::default();
        let cause = loop {
            let Some(left) = deadline.checked_duration_since(Instant::now()) else {
                break RecvTimeoutError::Timeout;
            };
            match answers.recv_timeout(left) {
                Ok(line) if line == "end" => {
                    self.running = Some((child, answers));
                    return Ok(outcome);
                }
                Ok(line) => note(&line, &mut outcome),
                Err(cause) => break cause,
            }
        };
        let _ = child.kill().and_then(|()| child.wait());
        if is_new && cause == RecvTimeoutError::Disconnected {
            return Err(format!("`{}` gave no answer", self.command.join(" ")));
        }
        note("endless\t\t", &mut outcome);
        Ok(outcome)
    }

    fn start(&self) -> Result<(Child, Receiver<String>), String> {
        let mut child = Command::new(&self.command[0])
            .args(&self.command[1..])
            .current_dir(&self.folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .map_err(|why| format!("cannot start `{}`: {why}", self.command[0]))?;
        let output = BufReader::new(child.stdout.take().expect("a piped output"));
        let (sender, answers) = sync_channel(1000);
        std::thread::spawn(move || {
            let mut lines = output.lines().map_while(Result::ok);
            lines.try_for_each(|line| sender.send(line))
        });
        Ok((child, answers))
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        if let Some((child, _)) = &mut self.running {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

/// Answers requests with ragent, in the lines that `Driver.java` describes.
pub fn serve() -> std::io::Result<()> {
    for request in std::io::stdin().lines() {
        let request = request?;
        let (agents, project) = request.split_once('\t').unwrap_or_default();
        let agents: Vec<&str> = agents.split_whitespace().collect();
        let outcome = on_ragent(Path::new(project), &agents);
        let mut lines = String::new();
        let mut answer = |kind: &str, agent: &str, text: &str| {
            lines += &format!("{kind}\t{agent}\t{}\n", text.replace('\n', LINE_BREAK));
        };
        for (_, text) in &outcome.logged {
            answer("report", "", text);
        }
        for (agent, line) in &outcome.printed {
            answer("print", agent, line);
        }
        for (agent, beliefs) in &outcome.beliefs {
            answer("agent", agent, "");
            beliefs.iter().for_each(|it| answer("belief", agent, it));
        }
        if let Some((_, why)) = &outcome.crash {
            answer("exception", "", why);
        }
        if let Some(why) = &outcome.refusal {
            answer("refused", "", why);
        }
        println!("{lines}end");
    }
    Ok(())
}

fn note(line: &str, outcome: &mut Outcome) {
    let mut fields = line.splitn(3, '\t');
    let mut field = || fields.next().unwrap_or_default().replace(LINE_BREAK, "\n");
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
        "refused" => outcome.refusal = Some(text),
        "exception" => drop(outcome.crash.get_or_insert((before, text))),
        "endless" => drop(outcome.crash.get_or_insert((0, "it does not end".into()))),
        _ => outcome.logged.push((before, text)),
    }
}
