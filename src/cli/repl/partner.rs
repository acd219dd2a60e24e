//! Whatever takes the lines of a REPL, and how they reach it from a pipe.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufRead;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crate::scenario::{is_unfinished, starts_entry};

/// Each agent, with the names that it uses.
pub(super) type Words = BTreeMap<String, BTreeSet<String>>;

/// Shows a line above the prompt.
pub(super) type Printer = Box<dyn FnMut(String) + Send>;

pub(super) trait Partner {
    /// False when it is time to leave.
    fn take(&mut self, text: &str) -> bool;

    fn words(&mut self) -> Words;

    /// Setting this flag ends a command that runs.
    fn interrupt(&self) -> Arc<AtomicBool>;

    fn prompt(&self) -> &'static str {
        "ragent> "
    }

    /// Those that it has beside the usual ones.
    fn commands(&self) -> Vec<&'static str> {
        Vec::new()
    }

    /// A person types the lines. `printer` is for a partner that speaks unasked.
    fn meet_person(&mut self, printer: &mut dyn FnMut() -> Option<Printer>);
}

pub(super) fn read_pipe(partner: &mut impl Partner) -> std::io::Result<()> {
    let mut entry = String::new();
    for line in std::io::stdin().lock().split(b'\n') {
        let line = String::from_utf8_lossy(&line?)
            .trim_start_matches('\u{feff}')
            .to_owned();
        if !entry.is_empty() && starts_entry(&line) && !partner.take(&std::mem::take(&mut entry)) {
            return Ok(());
        }
        entry += &format!("{line}\n");
        if (line.trim().is_empty() || !is_unfinished(&entry))
            && !partner.take(&std::mem::take(&mut entry))
        {
            return Ok(());
        }
    }
    partner.take(&entry);
    Ok(())
}
