//! Gives a session what is typed, and shows what it says.

use std::io::{BufRead, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cli::render;
use crate::cli::supervisor::Supervisor;
use crate::limits::{Alarm, Level, Strikes};
use crate::scenario::{Command, Screen, Session, Test, is_unfinished, parse_line, starts_entry};
use crate::syntax::{Diagnostic, asl};

struct Console {
    /// Nobody reads the output any more.
    is_closed: bool,
    /// Ends a run.
    interrupt: Arc<AtomicBool>,
    /// Once memory has run out, what the session says of how its run ended is wrong.
    alarm: Alarm,
    strikes: Strikes,
}

impl Screen for Console {
    fn say(&mut self, text: &str) {
        if writeln!(std::io::stdout(), "{}", render::harmless(text)).is_err() {
            self.is_closed = true;
            self.interrupt.store(true, Ordering::Relaxed);
        }
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        if self.alarm.is_at(Level::Stop) {
            return;
        }
        render::report(diagnostic);
        if let Some(why) = self.strikes.count(&diagnostic.message) {
            render::report(&Diagnostic::error(why));
            self.interrupt.store(true, Ordering::Relaxed);
        }
    }

    fn status(&mut self, text: &str) {
        if !self.alarm.is_at(Level::Stop) {
            let _ = writeln!(std::io::stderr(), "({})", render::harmless(text));
        }
    }
}

pub(super) struct Conversation {
    session: Session,
    console: Console,
    entries: usize,
    supervisor: Supervisor,
}

impl Conversation {
    pub fn new(session: Session, supervisor: Supervisor) -> Conversation {
        let console = Console {
            is_closed: false,
            interrupt: session.interrupt(),
            alarm: Alarm::default(),
            strikes: Strikes::default(),
        };
        Conversation {
            session,
            console,
            entries: 0,
            supervisor,
        }
    }

    /// Comes before each piece of work, as the last may have loaded another project.
    fn prepare(&mut self) {
        let limits = self.session.world().limits();
        self.supervisor.guard(limits);
        self.console.alarm = limits.alarm.clone();
        self.console.strikes.rest();
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.session.world().has_run_out()
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn screen(&mut self) -> &mut dyn Screen {
        &mut self.console
    }

    /// Runs a test up to its end or its failure, and says which it was.
    pub fn run_test(&mut self, test: &Test, most_steps: u64) {
        self.prepare();
        let verdict = match self.session.run_test(test, most_steps, &mut self.console) {
            Ok(()) => "passed",
            Err(fault) => {
                self.console.report(&fault);
                "failed"
            }
        };
        let moment = self.session.moment();
        self.console
            .status(&format!("the test {verdict} at {moment}"));
    }

    /// False when it is time to leave.
    pub fn take(&mut self, text: &str) -> bool {
        self.entries += 1;
        self.prepare();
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
        outcome.unwrap_or_else(|error| self.console.report(&error));
        !self.console.is_closed && !self.is_out_of_memory()
    }

    pub fn read_pipe(&mut self) -> std::io::Result<()> {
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
