//! Standard output and standard error, for a run.

use std::collections::HashMap;
use std::io::{BufWriter, Stdout, Write};

use super::log::{self, Details};
use super::render;
use crate::runner::Console;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::spoken;

/// The exit status for bad usage, or for input that does not load.
pub(super) const DOES_NOT_LOAD: u8 = 2;

/// A fault in a loop, or in every agent of a crowd, is reported in full this many times.
const REPEATS_SHOWN: usize = 5;

/// Prints a whole text and gives the exit status. A closed pipe is no error.
pub(super) fn print_all(text: &str) -> u8 {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(why) if why.kind() != std::io::ErrorKind::BrokenPipe => {
            render::report(&Diagnostic::error(format!(
                "cannot write the output: {why}"
            )));
            1
        }
        _ => 0,
    }
}

/// Prints to standard error. Unlike `eprint!`, it does not panic at a closed pipe.
pub(super) fn print_aside(text: &str) {
    let mut stream = std::io::stderr().lock();
    let _ = match log::is_json() {
        true => log::write(
            &mut stream,
            "info",
            format_args!("{}", text.trim_end()),
            Details::default(),
        ),
        false => stream.write_all(text.as_bytes()),
    };
}

pub(super) struct Terminal {
    out: BufWriter<Stdout>,
    failed: Option<std::io::Error>,
    /// How often each span has been reported.
    reported: HashMap<String, usize>,
    has_reported_error: bool,
}

impl Terminal {
    pub fn new() -> Terminal {
        Terminal {
            out: BufWriter::with_capacity(1 << 16, std::io::stdout()),
            failed: None,
            reported: HashMap::new(),
            has_reported_error: false,
        }
    }

    pub fn has_reported_error(&self) -> bool {
        self.has_reported_error
    }

    /// Ends the output, and gives the exit status: `status`, unless something could not be written.
    pub fn finish(mut self, status: u8) -> u8 {
        self.flush();
        let mut hidden: Vec<_> = self
            .reported
            .iter()
            .filter(|(_, count)| **count > REPEATS_SHOWN)
            .collect();
        hidden.sort();
        for (span, count) in hidden {
            render::report(&Diagnostic::warning(format!(
                "{} more reports about {span} were not shown",
                count - REPEATS_SHOWN
            )));
        }
        match self
            .failed
            .filter(|why| why.kind() != std::io::ErrorKind::BrokenPipe)
        {
            Some(why) => {
                render::report(&Diagnostic::error(format!(
                    "cannot write the output: {why}"
                )));
                1
            }
            None => status,
        }
    }
}

impl Console for Terminal {
    fn print(&mut self, agent: &Sym, line: &str) {
        let written = if log::is_json() {
            let details = Details {
                agent: Some(agent.as_str()).filter(|name| !name.is_empty()),
                ..Details::default()
            };
            log::write(&mut self.out, "info", format_args!("{line}"), details)
        } else {
            writeln!(self.out, "{}", spoken(agent, line))
        };
        if let Err(why) = written {
            self.failed = Some(why);
        }
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        self.has_reported_error |= diagnostic.is_error();
        let count = diagnostic.span().map_or(0, |span| {
            let count = self.reported.entry(format!("{span:?}")).or_default();
            *count += 1;
            *count
        });
        if count <= REPEATS_SHOWN {
            self.flush();
            render::report(diagnostic);
        }
    }

    fn flush(&mut self) -> bool {
        if let Err(why) = self.out.flush() {
            self.failed = Some(why);
        }
        self.failed.is_none()
    }
}
