//! Gives a session what is typed, and shows what it says.

use std::io::{BufRead, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::cli::render;
use crate::scenario::{Command, Screen, Session, Test, is_unfinished, parse_line, starts_entry};
use crate::syntax::{Diagnostic, asl};

struct Console {
    /// Nobody reads the output any more.
    is_closed: bool,
    /// Set along with `is_closed`, to end a run.
    interrupt: Arc<AtomicBool>,
}

impl Screen for Console {
    fn say(&mut self, text: &str) {
        if writeln!(std::io::stdout(), "{}", render::harmless(text)).is_err() {
            self.is_closed = true;
            self.interrupt.store(true, Ordering::Relaxed);
        }
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        render::report(diagnostic);
    }

    fn status(&mut self, text: &str) {
        let _ = writeln!(std::io::stderr(), "({})", render::harmless(text));
    }
}

pub(super) struct Conversation {
    session: Session,
    console: Console,
    entries: usize,
}

impl Conversation {
    pub fn new(session: Session) -> Conversation {
        let console = Console {
            is_closed: false,
            interrupt: session.interrupt(),
        };
        Conversation {
            session,
            console,
            entries: 0,
        }
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    pub fn screen(&mut self) -> &mut dyn Screen {
        &mut self.console
    }

    /// Runs a test up to its end or its failure, and says which it was.
    pub fn run_test(&mut self, test: &Test, most_steps: u64) {
        let verdict = match self.session.run_test(test, most_steps, &mut self.console) {
            Ok(()) => "passed",
            Err(fault) => {
                render::report(&fault);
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
