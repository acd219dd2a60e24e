//! A project, set up and run from Rust.

use std::collections::HashMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::background::{Call, Threaded, instance_of};
use super::environment::{self, Environment};
use super::error::{Error, refuse_errors};
use super::value::Value;
use crate::agent::{Caller, Supplied};
use crate::memory::Watch;
use crate::project::Project;
use crate::runner::{Console, Runner};
use crate::sources::disk;
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term};
use crate::threads::thread_count;
use crate::world::{Backend, Clock, Supplier, World};

type Callback = Box<dyn Fn(&str, &Term) -> Result<Vec<Term>, String> + Send + Sync>;
type Printer = Box<dyn FnMut(&str, &str)>;

/// By name, and whether it is a function.
#[derive(Default)]
struct Callbacks(HashMap<(String, bool), Callback>);

impl Supplier for Callbacks {
    fn supplies(&self, name: &str) -> bool {
        self.0.keys().any(|(known, _)| known == name)
    }

    fn call(
        &self,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Result<Supplied, String> {
        let name = call.name().map_or("", Sym::as_str);
        let wrong_use = || {
            format!(
                "`{name}` is not {}",
                if is_function {
                    "a function"
                } else {
                    "an action"
                }
            )
        };
        self.0
            .get(&(name.to_owned(), is_function))
            .ok_or_else(wrong_use)?(caller.name().as_str(), call)
        .map(Supplied::from)
    }
}

/// A multiagent system, ready to run.
///
/// ```no_run
/// use ragent::{System, Value};
///
/// let finished = System::open("mas.toml")?
///     .function("my.double", |args| Ok(Value::from(args[0].as_number().ok_or("not a number")? * 2.0)))
///     .run()?;
/// println!("{:?}", finished.beliefs("seller"));
/// # Ok::<(), ragent::Error>(())
/// ```
#[must_use]
pub struct System {
    project: Project,
    warnings: Vec<Diagnostic>,
    seed: u64,
    virtual_time: bool,
    environment: Option<Box<dyn Backend>>,
    callbacks: Callbacks,
    printer: Printer,
}

impl System {
    /// Reads a `mas.toml`, a Jason `.mas2j`, a JaCaMo `.jcm` or one `.asl` file. The agents' sources load in [`System::run`].
    pub fn open(path: impl AsRef<Path>) -> Result<System, Error> {
        let mut warnings = Vec::new();
        let project = Project::open(&disk(), path.as_ref(), &mut warnings);
        refuse_errors(&warnings)?;
        let printer = Box::new(|agent: &str, line: &str| {
            drop(writeln!(std::io::stdout(), "[{agent}] {line}"))
        });
        Ok(System {
            project,
            warnings,
            seed: 0,
            virtual_time: false,
            environment: None,
            callbacks: Callbacks::default(),
            printer,
        })
    }

    /// Fixes every random draw. The default is 0.
    pub fn seed(self, seed: u64) -> System {
        System { seed, ..self }
    }

    /// Jumps over waits instead of sleeping through them, so that the run repeats exactly.
    pub fn virtual_time(self) -> System {
        System {
            virtual_time: true,
            ..self
        }
    }

    /// Gives the agents an environment, in place of any that the project file names.
    pub fn environment(mut self, environment: impl Environment + 'static) -> System {
        self.project.unless_replaced.clear();
        System {
            environment: Some(environment::backend(environment)),
            ..self
        }
    }

    /// Adds an internal action, whose name must have a dot in it.
    ///
    /// It gets the calling agent and the arguments, and gives all the arguments once for each solution:
    /// none to fail. An error fails the step with that message.
    pub fn action(
        mut self,
        name: &str,
        action: impl Fn(&str, &[Value]) -> Result<Vec<Vec<Value>>, String> + Send + Sync + 'static,
    ) -> System {
        let answer = move |agent: &str, call: &Term| {
            action(agent, &Value(call.clone()).args())?
                .into_iter()
                .map(|args| instance_of(call, args))
                .collect()
        };
        self.callbacks
            .0
            .insert((name.to_owned(), false), Box::new(answer));
        self
    }

    /// Adds an action that makes only the calling intention wait. Its name must have a dot in it, and it must be
    /// a step of a plan's body.
    ///
    /// Each call runs on a thread of its own, and gives all the arguments as its solution binds them, or `None` to fail.
    /// An error fails the step with that message. So does the timeout, after which the call is [cancelled](Call::is_cancelled).
    ///
    /// ```no_run
    /// use std::time::Duration;
    /// use ragent::{System, Value};
    ///
    /// System::open("mas.toml")?
    ///     .background_action("disk.read", Duration::from_secs(5), |call| {
    ///         let path = call.args().first().cloned().ok_or("expected a path")?;
    ///         let text = std::fs::read_to_string(path.as_str().ok_or("expected a string")?);
    ///         Ok(text.ok().map(|text| vec![path, Value::from(text.as_str())]))
    ///     })
    ///     .run()?;
    /// # Ok::<(), ragent::Error>(())
    /// ```
    pub fn background_action(
        mut self,
        name: &str,
        timeout: Duration,
        action: impl Fn(&Call) -> Result<Option<Vec<Value>>, String> + Send + Sync + 'static,
    ) -> System {
        let supplier = Threaded {
            name: name.into(),
            timeout,
            function: Arc::new(action),
        };
        self.project.suppliers.insert(0, Arc::new(supplier));
        self
    }

    /// Adds a function, whose name must have a dot in it. It may stand wherever a term may.
    pub fn function(
        mut self,
        name: &str,
        function: impl Fn(&[Value]) -> Result<Value, String> + Send + Sync + 'static,
    ) -> System {
        let answer = move |_: &str, call: &Term| {
            function(&Value(call.clone()).args()).map(|value| vec![value.0])
        };
        self.callbacks
            .0
            .insert((name.to_owned(), true), Box::new(answer));
        self
    }

    /// Receives the agent's name and the text of each `.print`, in place of standard output.
    pub fn on_print(self, printer: impl FnMut(&str, &str) + 'static) -> System {
        System {
            printer: Box::new(printer),
            ..self
        }
    }

    /// Loads the agents, and runs them until `.stopMAS` or until nothing more can happen.
    ///
    /// It is an error if the run reaches the limit on memory. `memory` in the `[limits]` of `mas.toml` counts what
    /// the whole process takes during this call; by default the process is held to most of what it can have.
    /// The run ends after its current step. It never ends the process, and handles no signal.
    pub fn run(mut self) -> Result<Finished, Error> {
        let watch =
            Watch::start(|_| {}).map_err(|why| Error(format!("cannot start a thread: {why}")))?;
        let limits = &self.project.sources.limits;
        watch.guard(limits, limits.memory);
        let within_memory = || {
            watch
                .error()
                .map_or(Ok(()), |error| Err(Error(error.to_string())))
        };
        if !self.callbacks.0.is_empty() {
            self.project.suppliers.insert(0, Arc::new(self.callbacks));
        }
        let clock = if self.virtual_time {
            Clock::Virtual(0)
        } else {
            Clock::real()
        };
        let world = self.project.world(self.seed, clock, &mut self.warnings);
        refuse_errors(&self.warnings)?;
        within_memory()?;
        let backend = match self.environment {
            Some(own) => Some(own),
            None => self
                .project
                .start_environment()
                .map_err(|error| Error(error.to_string()))?,
        };
        let mut log = Log {
            printer: self.printer,
            reports: self.warnings.iter().map(ToString::to_string).collect(),
        };
        let mut runner = Runner::new(world, thread_count(None));
        if let Some(backend) = backend {
            runner.start_environment(backend);
        }
        let status = runner.run(&mut log);
        within_memory()?;
        Ok(Finished {
            status,
            reports: log.reports,
            world: runner.into_world(),
        })
    }
}

struct Log {
    printer: Printer,
    reports: Vec<String>,
}

impl Console for Log {
    fn print(&mut self, agent: &Sym, line: &str) {
        (self.printer)(agent.as_str(), line);
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        if self.reports.len() < 1000 {
            self.reports.push(diagnostic.to_string());
        }
    }

    fn flush(&mut self) -> bool {
        true
    }
}

/// A system at the end of its run.
pub struct Finished {
    status: u8,
    reports: Vec<String>,
    world: World,
}

impl Finished {
    /// The status that `ragent run` would exit with: usually that given to `.stopMAS`, or 0.
    pub fn status(&self) -> u8 {
        self.status
    }

    /// The first thousand warnings, goals that failed unhandled, and intentions left waiting.
    pub fn reports(&self) -> &[String] {
        &self.reports
    }

    /// The facts that an agent holds, with their annotations. `None` if there is no such agent.
    pub fn beliefs(&self, agent: &str) -> Option<Vec<Value>> {
        let agent = self.world.agent(&Sym::new(agent))?;
        Some(
            self.world
                .up_to_date(agent)
                .beliefs()
                .facts()
                .map(Value)
                .collect(),
        )
    }
}
