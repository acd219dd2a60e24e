//! Drives a world to its end, against the clock, the disk and a console.

use std::time::Duration;

use super::workers::Workers;
use super::world::BUDGET;
use super::{Output, World};
use crate::agent::Input;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};

/// A run that ends with more intentions waiting than this counts the rest.
const STRANDED_SHOWN: usize = 10;

/// Where a run's text goes.
pub(crate) trait Console {
    fn print(&mut self, agent: &Sym, line: &str);
    fn report(&mut self, diagnostic: &Diagnostic);
    /// Makes what was printed visible. False once nobody reads it any more.
    fn flush(&mut self) -> bool;
}

pub(crate) struct Runner {
    pub world: World,
    workers: Workers,
}

impl Runner {
    pub fn new(world: World, threads: usize) -> Runner {
        Runner { world, workers: Workers::new(threads) }
    }

    /// Runs until `.stopMAS`, or until nothing more can happen. Gives the exit status.
    pub fn run(&mut self, console: &mut dyn Console) -> u8 {
        loop {
            if let Some(status) = self.world.stopped() {
                return status;
            }
            if self.world.is_busy() {
                self.world.round(&mut self.workers, BUDGET);
                if !self.world.outputs.is_empty() && !self.pass_on_outputs(console) {
                    return 0;
                }
                continue;
            }
            let Some(due) = self.world.next_timer() else { break };
            self.world.clock.advance_to(due);
            std::thread::sleep(Duration::from_micros(due.saturating_sub(self.world.clock.now())));
        }
        self.report_stranded(console);
        0
    }

    /// False if the console has been closed.
    fn pass_on_outputs(&mut self, console: &mut dyn Console) -> bool {
        for output in std::mem::take(&mut self.world.outputs) {
            match output {
                Output::Print(agent, line) => console.print(&agent, &line),
                Output::Warning(warning) => console.report(&warning),
                Output::Failure(_, failure) => console.report(&failure.report),
                Output::Act { agent, ticket, action } => {
                    let result = Err(format!(
                        "`{}` is an action on the environment, and there is none",
                        action.brief()
                    ));
                    self.world.notify(&agent, Input::Done { ticket, result });
                }
                Output::Save { agent, ticket, path, text } => {
                    let written = std::fs::write(self.world.society.disk.folder.join(&path), text);
                    let result =
                        written.map(|()| Term::Nil).map_err(|why| format!("cannot write {path}: {why}"));
                    self.world.notify(&agent, Input::Done { ticket, result });
                }
                // The receiver was killed in the round in which this was sent.
                Output::Mail(_) => {}
                Output::Born(_) | Output::Gone(_) | Output::Happened(..) => {}
            }
        }
        console.flush()
    }

    fn report_stranded(&self, console: &mut dyn Console) {
        let mut stranded = self.world.agents().flat_map(|agent| agent.stranded());
        stranded.by_ref().take(STRANDED_SHOWN).for_each(|warning| console.report(&warning));
        match stranded.count() {
            0 => {}
            more => console.report(&Diagnostic::warning(format!("{more} more intentions are still waiting"))),
        }
    }
}
