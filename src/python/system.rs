//! What `ragent.System` holds: a run that Python moves on, looks into and copies.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, TryLockError};

use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::guest::{PythonGuest, Raised, refuse, warnings_in};
use super::picture;
use super::state::State;
use super::waiting::on_thread;
use crate::draw::run::MOST_MESSAGES;
use crate::environment::{Hosted, Setup, to_json};
use crate::limits::Level;
use crate::project::{Given, Project};
use crate::runner::Resumable;
use crate::scenario::{agent_called, variables};
use crate::sources::disk;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Options, loose_text};
use crate::term::{Span, Sym, Term};
use crate::world::{Clock, Output, Sketch};

#[derive(Deserialize)]
struct Settings {
    seed: u64,
    virtual_time: bool,
    parameters: Vec<(String, Value)>,
    threads: usize,
    /// What the guest is: the names that it supplies, and whether it is the environment.
    names: Vec<String>,
    is_environment: bool,
}

#[pyclass(frozen)]
pub(super) struct Native {
    state: Mutex<State>,
    settings: Arc<Settings>,
    setup: Setup,
    hosted: Arc<Hosted>,
    /// As JSON, in the order of the project file.
    #[pyo3(get)]
    parameters: String,
    #[pyo3(get)]
    warnings: Vec<String>,
}

fn parse(
    text: &str,
    parser: fn(&Span, &Options) -> Result<asl::Clause, Diagnostic>,
) -> PyResult<Term> {
    // Only so do variables keep their names.
    let options = Options {
        at_load: true,
        ..Options::default()
    };
    Ok(parser(&loose_text(&format!("`{text}`"), text), &options)
        .map_err(refuse)?
        .term)
}

#[pymethods]
impl Native {
    #[new]
    fn new(py: Python, path: PathBuf, settings: &str, guest: Py<PyAny>) -> PyResult<Native> {
        let settings: Settings = serde_json::from_str(settings).map_err(refuse)?;
        py.detach(|| Native::open(&path, settings, guest))
    }

    /// `listener` gets what is printed and reported, and says whether to go on. Gives whether more can happen.
    fn advance(
        &self,
        py: Python,
        micros: Option<u64>,
        is_one_round: bool,
        listener: Py<PyAny>,
    ) -> PyResult<bool> {
        let state = &mut *self.state()?;
        // The caller may have changed the environment since the last call.
        self.hosted.prompt();
        let is_prompt = self.settings.is_environment || !self.settings.names.is_empty();
        py.detach(|| state.advance(micros, is_one_round, &listener, is_prompt))
    }

    fn achieve(&self, agent: &str, goal: &str) -> PyResult<()> {
        let (state, name) = (&mut *self.state()?, Sym::new(agent));
        let goal = parse(goal, asl::parse_term)?;
        if !goal.is_literal() || goal.is_internal_action() {
            return Err(refuse(format!("`{}` cannot be a goal", goal.brief())));
        }
        state.pursue(&name, &goal)
    }

    fn obey(&self, py: Python, agent: &str, code: &str) -> PyResult<()> {
        let (state, code) = (&mut *self.state()?, parse(code, asl::parse_body)?);
        py.detach(|| state.obey(&Sym::new(agent), &code))
    }

    /// The names of the variables, and their values in each solution.
    fn query(&self, py: Python, agent: &str, formula: &str) -> PyResult<String> {
        let (formula, name) = (parse(formula, asl::parse_term)?, Sym::new(agent));
        let (mut portrait, raised) = {
            let state = self.state()?;
            agent_called(state.run.world(), &name).map_err(refuse)?;
            (
                state.run.world().portrait(&name).expect("it is there"),
                state.raised.clone(),
            )
        };
        let alarm = portrait.own_alarm();
        let template = variables(&formula);
        let names = Vec::from_iter(template.items().map(Term::to_string));
        let ask =
            move || (portrait.agent).answers(&portrait.view(), &template, &formula, usize::MAX);
        let answers = on_thread(py, ask).inspect_err(|_| alarm.raise(Level::Cut))?;
        raised.raise()?;
        Ok(json!([
            names,
            Vec::from_iter(
                answers
                    .map_err(refuse)?
                    .iter()
                    .map(|all| Vec::from_iter(all.items().map(to_json)))
            )
        ])
        .to_string())
    }

    fn beliefs(&self, agent: &str) -> PyResult<String> {
        let state = self.state()?;
        let world = state.run.world();
        let agent = agent_called(world, &Sym::new(agent)).map_err(refuse)?;
        Ok(Value::from_iter(world.up_to_date(agent).facts().iter().map(to_json)).to_string())
    }

    fn agents(&self) -> PyResult<Vec<String>> {
        Ok(self
            .state()?
            .run
            .world()
            .agents()
            .map(|agent| agent.name().to_string())
            .collect())
    }

    fn micros(&self) -> PyResult<u64> {
        Ok(self.state()?.run.world().age())
    }

    fn status(&self) -> PyResult<Option<u8>> {
        Ok(self.state()?.run.ended())
    }

    fn rows(&self) -> PyResult<String> {
        serde_json::to_string(&self.state()?.rows).map_err(refuse)
    }

    fn svg(&self, title: &str) -> PyResult<String> {
        picture::svg(self.state()?.run.world(), title).map_err(refuse)
    }

    /// `guest` is a copy of this one's.
    fn fork(&self, guest: Py<PyAny>, seed: Option<u64>) -> PyResult<Native> {
        let (state, settings) = (self.state()?, self.settings.clone());
        if state.run.has_environment() && !settings.is_environment {
            return Err(refuse(
                "the system cannot be forked: its environment is another process, which cannot be copied\n  \
                 give the environment as a Python object, with `environment=`",
            ));
        }
        if state.run.has_calls_under_way() {
            return Err(refuse(
                "the system cannot be forked while a background action is under way",
            ));
        }
        let raised = Raised::default();
        let hosted = settings.host(guest, &raised);
        let backend = settings
            .is_environment
            .then(|| hosted.environment(self.setup.clone()));
        let mut run = state.run.fork(settings.threads, backend);
        if !settings.names.is_empty() {
            run.world_mut().replace_first_supplier(hosted.clone());
        }
        seed.inspect(|seed| run.world_mut().reseed(*seed));
        let rows = state.rows.clone();
        Ok(Native {
            state: Mutex::new(State { run, rows, raised }),
            settings,
            setup: self.setup.clone(),
            hosted,
            parameters: self.parameters.clone(),
            warnings: Vec::new(),
        })
    }
}

impl Settings {
    fn host(&self, object: Py<PyAny>, raised: &Raised) -> Arc<Hosted> {
        let raised = raised.clone();
        Hosted::new(Box::new(PythonGuest { object, raised }), self.names.clone())
    }
}

impl Native {
    fn open(path: &Path, settings: Settings, guest: Py<PyAny>) -> PyResult<Native> {
        let given = settings.parameters.iter().cloned();
        let given = Vec::from_iter(given.map(|(name, value)| (name, Given::Value(value))));
        let (mut diagnostics, raised) = (Vec::new(), Raised::default());
        let mut project = Project::open_with(&disk(), path, &given, &mut diagnostics);
        let hosted = settings.host(guest, &raised);
        if !settings.names.is_empty() {
            project.suppliers.insert(0, hosted.clone());
        }
        if settings.is_environment {
            project.unless_replaced.clear();
        }
        let clock = if settings.virtual_time {
            Clock::Virtual(0)
        } else {
            Clock::real()
        };
        let mut world = project.world(settings.seed, clock, &mut diagnostics);
        let warnings = warnings_in(diagnostics)?;
        world.sketch = Some(Box::new(Sketch::of_first(MOST_MESSAGES)));
        let backend = match settings.is_environment {
            true => Some(hosted.environment(project.setup.clone())),
            false => project.start_environment().map_err(refuse)?,
        };
        let run = Resumable::start(world, settings.threads, backend);
        raised.raise()?;
        let failed = run
            .world()
            .outputs()
            .iter()
            .filter_map(|output| match output {
                Output::Warning(report) if report.is_error() => Some((**report).clone()),
                _ => None,
            });
        warnings_in(failed.collect())?;
        Ok(Native {
            state: Mutex::new(State {
                run,
                rows: Vec::new(),
                raised,
            }),
            settings: settings.into(),
            parameters: json!(Vec::from_iter(project.parameters.iter())).to_string(),
            setup: project.setup,
            hosted,
            warnings,
        })
    }

    /// Waiting would never end if the caller is a callback of this very system.
    fn state(&self) -> PyResult<MutexGuard<'_, State>> {
        self.state.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => refuse(
                "the system is running, so neither its own callbacks nor other threads can use it",
            ),
            TryLockError::Poisoned(_) => refuse("the system was lost to a fault in ragent"),
        })
    }
}
