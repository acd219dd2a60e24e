//! Moves a system on for Python, and passes on what it prints, reports and records.

use std::cell::RefCell;
use std::time::Instant;

use pyo3::prelude::*;

use super::guest::{Raised, refuse};
use super::waiting::LOOK;
use crate::agent::Agent;
use crate::memory::Watch;
use crate::runner::{Console, Halt, Resumable};
use crate::scenario::{agent_called, run_code};
use crate::sweep::Row;
use crate::syntax::Diagnostic;
use crate::term::{Bindings, Sym, Term};
use crate::world::Record;

pub(super) struct State {
    pub run: Resumable,
    pub rows: Vec<Row>,
    pub raised: Raised,
}

impl State {
    /// The agent, if it can still act.
    fn living(&self, name: &Sym) -> PyResult<&Agent> {
        match self.run.ended() {
            Some(status) => Err(refuse(format!(
                "the system has ended, with status {status}"
            ))),
            None => agent_called(self.run.world(), name).map_err(refuse),
        }
    }

    pub fn pursue(&mut self, name: &Sym, goal: &Term) -> PyResult<()> {
        let goal = self.living(name)?.expanded(goal).map_err(refuse)?;
        let mut bindings = Bindings::default();
        bindings.allocate(goal.var_count());
        let computed = bindings.export(&goal, 0);
        if bindings.is_faulted() {
            return Err(refuse(format!("`{}` has no value", goal.brief())));
        }
        if let Some(agent) = self.run.world_mut().agent_mut(name) {
            agent.pursue(&computed);
        }
        Ok(())
    }

    pub fn obey(&mut self, agent: &Sym, code: &Term) -> PyResult<()> {
        self.living(agent)?;
        let done = run_code(self.run.world_mut(), agent, code);
        self.raised.raise()?;
        done.map(drop).map_err(refuse)
    }

    /// With `is_prompt`, lines are passed on after each step, as Python's own may come between them.
    pub fn advance(
        &mut self,
        micros: Option<u64>,
        is_one_round: bool,
        listener: &Py<PyAny>,
        is_prompt: bool,
    ) -> PyResult<bool> {
        let State { run, rows, raised } = self;
        let (limits, until) = (
            run.world().limits(),
            micros.map(|it| run.world().age().saturating_add(it)),
        );
        let watch = (!is_one_round).then(|| Watch::start(|_| {})).transpose()?;
        watch
            .iter()
            .for_each(|watch| watch.guard(limits, limits.memory));
        let (heard, mut seen, mut looked) = (RefCell::new(Vec::new()), 0, Instant::now());
        // Python handles its signals whenever the listener runs.
        let pass_on = || {
            let tell = |py: Python| listener.call1(py, (heard.take(),))?.extract(py);
            raised.catch(tell) == Ok(true)
        };
        let goes_on = |rounds| {
            let is_urgent = |(kind, ..): &Heard| is_prompt || *kind == "error";
            let has_urgent = heard.borrow()[seen..].iter().any(is_urgent);
            let mut is_wanted = true;
            if has_urgent || looked.elapsed() >= LOOK {
                (is_wanted, looked) = (pass_on(), Instant::now());
            }
            seen = heard.borrow().len();
            is_wanted && !raised.has_any() && !(is_one_round && rounds > 0)
        };
        let halt = run.advance(
            &mut Notebook {
                heard: &heard,
                rows,
            },
            until,
            goes_on,
        );
        let is_whole = pass_on() && !raised.has_any();
        raised.raise()?;
        if let (Some(until), true, Halt::Paused | Halt::AtRest) = (until, is_whole, halt) {
            let world = run.world_mut();
            let end = world.now() + until.saturating_sub(world.age());
            world.clock_mut().advance_to(end);
        }
        match (halt, watch.and_then(|watch| watch.error())) {
            (Halt::OutOfMemory, Some(error)) => Err(refuse(error)),
            (Halt::OutOfMemory, None) => Err(refuse("the system has run out of memory")),
            _ => Ok(halt == Halt::Paused),
        }
    }
}

/// `print`, `warning` or `error`; who has printed it; and the text.
type Heard = (&'static str, String, String);

struct Notebook<'n> {
    heard: &'n RefCell<Vec<Heard>>,
    rows: &'n mut Vec<Row>,
}

impl Console for Notebook<'_> {
    fn print(&mut self, agent: &Sym, line: &str) {
        self.heard
            .borrow_mut()
            .push(("print", agent.to_string(), line.into()));
    }

    fn report(&mut self, report: &Diagnostic) {
        let kind = if report.is_error() {
            "error"
        } else {
            "warning"
        };
        self.heard
            .borrow_mut()
            .push((kind, String::new(), report.to_string()));
    }

    fn record(&mut self, record: Record) {
        self.rows.push(record.into());
    }

    fn flush(&mut self) -> bool {
        true
    }
}
