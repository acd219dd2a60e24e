//! Gives a session what is typed, and shows what it says.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::partner::{Partner, Printer, Words};
use crate::cli::render;
use crate::cli::supervisor::Supervisor;
use crate::limits::{Alarm, Level, Strikes};
use crate::scenario::{
    AGENTS_KNOWN, Command, Screen, Session, Test, counted, parse_line, vocabulary,
};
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
    owes_hint: bool,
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
            owes_hint: false,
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

    /// A newcomer may wonder why a goal that was typed does nothing.
    fn hint_after(&mut self, text: &str) {
        self.owes_hint &= !text.starts_with(":run") && !text.starts_with(":step");
        let has_work = || self.session.world().agents().any(|agent| agent.has_work());
        if self.owes_hint && !text.starts_with(':') && has_work() {
            self.console.status("agents act at `:run` or `:step`");
            self.owes_hint = false;
        }
    }
}

impl Partner for Conversation {
    fn take(&mut self, text: &str) -> bool {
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
        self.hint_after(text);
        !self.console.is_closed && !self.is_out_of_memory()
    }

    fn words(&mut self) -> Words {
        let agents = self.session.world().agents().take(AGENTS_KNOWN);
        (agents.map(|agent| (agent.name().to_string(), vocabulary(agent)))).collect()
    }

    fn interrupt(&self) -> Arc<AtomicBool> {
        self.session.interrupt()
    }

    fn meet_person(&mut self, _: &mut dyn FnMut() -> Option<Printer>) {
        self.owes_hint = true;
        self.console.say(&format!(
            "ragent {} with {}. `:help` lists the commands.",
            env!("CARGO_PKG_VERSION"),
            counted(self.session.world().population(), "agent")
        ));
    }
}
