//! `ragent repl --attach`: lines go to a live system, or to a copy of it here.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};
use tokio::runtime::Runtime;

use super::conversation::Conversation;
use super::news::News;
use super::partner::{Partner, Printer, Words};
use crate::cli::mcp::runtime;
use crate::cli::render::{self, harmless};
use crate::cli::supervisor::Supervisor;
use crate::cli::terminal::print_aside;
use crate::live::{Client, LineAnswer, Pace};
use crate::scenario::{Command, Origin, Schedule, Session, counted, parse_line};
use crate::sources::{disk, has_extension};
use crate::syntax::Diagnostic;
use crate::syntax::asl::loose_text;

const COMMANDS: [(&str, &str, &str); 4] = [
    (
        ":pause",
        "",
        "Hold all agents, for as long as this REPL is attached",
    ),
    (
        ":resume",
        "",
        "Let them go on; `:run TIME` does too, and watches for that long",
    ),
    (
        ":copy",
        "[FILE.copy]",
        "Go on in a copy of the live system, where every command works",
    ),
    (":live", "", "Leave the copy"),
];

const LIVE_HELP: &str = "
This REPL is attached to a live system. Queries, goals, beliefs, plans, :drop, :expect, :watch, :step
and the commands that list or explain go to that. The others need a copy.";

struct LocalCopy {
    conversation: Conversation,
    /// If it was not saved under a name.
    _file: Option<TempPath>,
}

pub(super) struct Attached {
    runtime: Runtime,
    client: Client,
    visitor: u64,
    news: News,
    copy: Option<LocalCopy>,
    supervisor: Supervisor,
    interrupt: Arc<AtomicBool>,
    entries: usize,
    has_failed: bool,
}

fn status(text: &str) {
    print_aside(&format!("({})\n", harmless(text)));
}

impl Attached {
    pub fn open(address: &str, supervisor: Supervisor) -> Result<Attached, Diagnostic> {
        let visitor = getrandom::u64().unwrap_or(std::process::id().into());
        let attached = Attached {
            runtime: runtime()?,
            client: Client::new(address, None)?,
            visitor,
            news: News::new(visitor),
            copy: None,
            supervisor,
            interrupt: Arc::default(),
            entries: 0,
            has_failed: false,
        };
        attached.catch_up()?;
        (attached.news.clone()).follow(runtime()?, Client::new(address, None)?);
        Ok(attached)
    }

    /// Gives the exit status.
    pub fn leave(mut self) -> u8 {
        self.leave_copy();
        if !std::mem::replace(&mut self.news.screen().is_over, true) {
            let body = json!({ "visitor": self.visitor, "pace": Pace::Leave });
            let leave = self.client.request(&["repl", "pace"], None, Some(&body));
            // If this does not arrive, the run notices by itself.
            let _ = (self.runtime)
                .block_on(async { tokio::time::timeout(Duration::from_secs(1), leave).await });
        }
        self.has_failed.into()
    }

    /// Ctrl-C ends the wait.
    fn wait_for<T>(
        &self,
        work: impl Future<Output = Result<T, Diagnostic>>,
    ) -> Result<T, Diagnostic> {
        let interrupted = async {
            while !self.interrupt.swap(false, Ordering::Relaxed) {
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        };
        self.runtime.block_on(async {
            tokio::select! {
                outcome = work => outcome,
                () = interrupted => Err(Diagnostic::warning("no longer waiting for the answer")),
            }
        })
    }

    fn ask<T: DeserializeOwned>(&self, route: &str, body: Option<Value>) -> Result<T, Diagnostic> {
        self.wait_for(self.client.json(&["repl", route], None, body.as_ref()))
    }

    fn catch_up(&self) -> Result<(), Diagnostic> {
        self.wait_for(self.news.fetch(&self.client, false))
    }

    fn set_pace(&self, pace: Pace) -> Result<(), Diagnostic> {
        let paused_at: Option<u64> = self.ask(
            "pace",
            Some(json!({ "visitor": self.visitor, "pace": pace })),
        )?;
        self.catch_up()?;
        status(&paused_at.map_or("running".into(), |step| format!("paused at step {step}")));
        Ok(())
    }

    fn run_for(&self, time: Duration) -> Result<(), Diagnostic> {
        self.set_pace(Pace::Resume)?;
        let start = Instant::now();
        while start.elapsed() < time
            && !self.news.screen().is_over
            && !self.interrupt.swap(false, Ordering::Relaxed)
        {
            std::thread::sleep(Duration::from_millis(10));
        }
        Ok(())
    }

    fn send_line(&mut self, text: &str) -> Result<(), Diagnostic> {
        let name = format!("input {}", self.entries);
        let body = json!({ "visitor": self.visitor, "name": name, "text": text });
        let answer: LineAnswer = self.ask("line", Some(body))?;
        // The line may have ended the run.
        let _ = self.catch_up();
        for line in answer.lines {
            let _ = writeln!(std::io::stdout(), "{}", harmless(&line));
        }
        answer.error.inspect(|error| print_aside(&harmless(error)));
        self.has_failed |= answer.is_unmet;
        Ok(())
    }

    /// Gives the file, and what removes it if it has no name of the user's.
    fn save_copy(&self, name: &str) -> Result<(PathBuf, Option<TempPath>), Diagnostic> {
        let path = Path::new(name);
        if !name.is_empty() && !has_extension(path, "copy") {
            return Err(Diagnostic::error("the name of a copy must end in .copy"));
        }
        let bytes = self.wait_for(self.client.bytes(&["repl", "copy"], None, None))?;
        let save = || -> std::io::Result<_> {
            let mut file = match path.parent() {
                Some(folder) => NamedTempFile::new_in(Path::new(".").join(folder))?,
                None => NamedTempFile::with_suffix(".copy")?,
            };
            file.write_all(&bytes)?;
            Ok(match name {
                "" => (file.path().into(), Some(file.into_temp_path())),
                _ => file.persist(path).map(|_| (path.into(), None))?,
            })
        };
        save().map_err(|why| Diagnostic::error(format!("cannot write the copy: {why}")))
    }

    fn take_copy(&mut self, name: &str) -> Result<(), Diagnostic> {
        let (path, file) = self.save_copy(name)?;
        let mut diagnostics = Vec::new();
        let origin = Origin::load(&disk(), Some(&path), &mut diagnostics);
        if let Some(error) = diagnostics.into_iter().find(Diagnostic::is_error) {
            return Err(error);
        }
        let agents = counted(origin.world.population(), "agent");
        let mut session = Session::new(origin, Schedule::ordinary());
        session.share_interrupt(self.interrupt.clone());
        session.expect_questions();
        self.leave_copy();
        self.copy = Some(LocalCopy {
            conversation: Conversation::new(session, self.supervisor.clone()),
            _file: file,
        });
        self.news.screen().is_muted = true;
        status(&format!("in a copy of {agents}; `:live` goes back"));
        Ok(())
    }

    fn leave_copy(&mut self) {
        self.has_failed |=
            (self.copy.take()).is_some_and(|copy| copy.conversation.session().has_failed());
        self.news.screen().is_muted = false;
    }

    fn help(&mut self, topic: &str) -> Result<(), Diagnostic> {
        let is_asked = |name: &str| topic.is_empty() || name[1..] == *topic.trim_start_matches(':');
        let own: Vec<_> = COMMANDS
            .iter()
            .filter(|(name, ..)| is_asked(name))
            .collect();
        if topic.is_empty() || own.is_empty() {
            self.send_line(&format!(":help {topic}"))?;
        }
        let heading = topic.is_empty().then(|| LIVE_HELP.to_owned());
        let rows = own
            .iter()
            .map(|(name, usage, meaning)| format!("  {:28} {meaning}", format!("{name} {usage}")));
        for line in heading.into_iter().chain(rows) {
            let _ = writeln!(std::io::stdout(), "{line}");
        }
        Ok(())
    }

    /// False when it is time to leave.
    fn carry_out(&mut self, text: &str) -> Result<bool, Diagnostic> {
        let (word, rest) = text
            .trim()
            .split_once(char::is_whitespace)
            .unwrap_or((text.trim(), ""));
        match (word, rest.trim().trim_matches('"'), &mut self.copy) {
            (":copy", name, _) => self.take_copy(name)?,
            (":live", "", _) => {
                self.leave_copy();
                status(&format!("attached to {}", self.client.place()));
            }
            (":pause", "", _) => self.set_pace(Pace::Steps(0))?,
            (":resume", "", _) => self.set_pace(Pace::Resume)?,
            (_, _, Some(copy)) => return Ok(copy.conversation.take(text)),
            (":help", topic, None) => self.help(topic)?,
            (_, _, None) => {
                match parse_line(&loose_text(&format!("input {}", self.entries), text))? {
                    None => {}
                    Some(line) => match line.command {
                        Command::Quit => return Ok(false),
                        Command::Watch(shows) => self.news.screen().shows_deliveries = shows,
                        Command::Step(steps) => self.set_pace(Pace::Steps(steps))?,
                        Command::Run(time) => {
                            self.run_for(Duration::from_micros(time.unwrap_or(0)))?
                        }
                        _ => self.send_line(text)?,
                    },
                }
            }
        }
        Ok(true)
    }
}

impl Partner for Attached {
    fn take(&mut self, text: &str) -> bool {
        self.entries += 1;
        self.interrupt.store(false, Ordering::Relaxed);
        let goes_on = self.carry_out(text).inspect_err(render::report);
        goes_on.unwrap_or(true) && (self.copy.is_some() || !self.news.screen().is_over)
    }

    fn words(&mut self) -> Words {
        match &mut self.copy {
            Some(copy) => copy.conversation.words(),
            None => self.ask("words", None).unwrap_or_default(),
        }
    }

    fn interrupt(&self) -> Arc<AtomicBool> {
        self.interrupt.clone()
    }

    fn prompt(&self) -> &'static str {
        match &self.copy {
            Some(_) => "copy> ",
            None if self.news.screen().is_paused => "paused> ",
            None => "live> ",
        }
    }

    fn commands(&self) -> Vec<&'static str> {
        COMMANDS.iter().map(|(name, ..)| *name).collect()
    }

    fn meet_person(&mut self, printer: &mut dyn FnMut() -> Option<Printer>) {
        self.news.screen().printer = printer();
        let place = self.client.place();
        let _ = writeln!(
            std::io::stdout(),
            "Attached to {place}. `:help` lists the commands."
        );
    }
}
