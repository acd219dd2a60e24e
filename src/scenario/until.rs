//! The commands that run a simulation: how each begins, and when it is over.

use super::command::{Command, Line};
use super::simulation::Simulation;
use crate::describe;
use crate::syntax::Diagnostic;
use crate::term::Sym;

/// When a run is over, if things have not come to rest before.
#[derive(Clone, Hash)]
pub(super) enum Until {
    Rest,
    Steps(u64),
    /// This intention of this agent has ended.
    Ended(Sym, u64),
}

impl Until {
    /// Gets ready for a line that runs the simulation; `None` for any other line.
    pub fn begin(simulation: &mut Simulation, line: &Line) -> Result<Option<Until>, Diagnostic> {
        let (until, time) = match &line.command {
            Command::Run(time) => (Until::Rest, *time),
            Command::Step(count) => (Until::Steps(*count), None),
            Command::Achieve(goal) => {
                let name = simulation.observer().addressed(line.agent.as_ref())?;
                let mut agent = simulation.agent(&name)?.clone();
                let number = agent.pursue(goal);
                simulation.world_mut().put(agent);
                simulation.count_command();
                (Until::Ended(name, number), None)
            }
            _ => return Ok(None),
        };
        simulation.begin_run(time.map(|time| simulation.now().saturating_add(time)));
        Ok(Some(until))
    }

    pub fn count_step(&mut self) {
        if let Until::Steps(left) = self {
            *left = left.saturating_sub(1);
        }
    }

    pub fn is_reached(&self, simulation: &Simulation) -> bool {
        match self {
            Until::Rest => false,
            Until::Steps(left) => *left == 0,
            Until::Ended(agent, number) => {
                let agent = simulation.world().agent(agent);
                !agent.is_some_and(|agent| agent.has_intention(*number))
            }
        }
    }

    /// The simulation has come to rest. That is a fault if the goal of a test plan has not ended.
    pub fn judge_rest(&self, simulation: &mut Simulation, line: &Line) {
        if let Until::Ended(agent, _) = self
            && simulation.world().stopped().is_none()
            && let Some(agent) = simulation.world().agent(agent)
        {
            let fault = Diagnostic::error("nothing more can happen, and the test has not finished")
                .at(&line.span, "this test");
            let fault = describe::activity(agent).fold(fault, Diagnostic::note);
            simulation.expectations_mut().add_fault(fault);
        }
    }
}

/// An error, which says what is still going on, once a test has taken more than `most` cycles.
pub(super) fn check_cycles(simulation: &Simulation, most: u64) -> Result<(), Diagnostic> {
    if simulation.cycles() <= most {
        return Ok(());
    }
    let doing = simulation.world().agents().flat_map(|agent| {
        describe::activity(agent).map(|text| format!("\n  {}: {text}", agent.name()))
    });
    let fault = Diagnostic::error(format!(
        "the run has not ended after {most} reasoning cycles"
    ))
    .hint("run for a time instead, as in `:run 5s`, or raise --max-steps");
    Err(match doing.take(5).collect::<String>() {
        doing if doing.is_empty() => fault,
        doing => fault.note(format!("still going on:{doing}")),
    })
}
