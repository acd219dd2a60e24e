//! A program that is an environment, a package of actions, or both in one process.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::calls::Running;
use super::conversation::Conversation;
use super::process::Program;
use super::requests::Setup;
use crate::agent::{Caller, Supplied};
use crate::syntax::Diagnostic;
use crate::term::Term;
use crate::threads::locked;
use crate::world::{Backend, Bell, Change, Moment, Stimulus, Supplier};

pub(crate) trait Launcher: Send + Sync {
    fn supplies(&self, name: &str) -> bool;
    /// It may have to be compiled first.
    fn program(&self) -> Result<Program, Diagnostic>;
}

/// A program of `mas.toml`. It supplies every name in its packages.
pub(crate) struct Command {
    pub program: Program,
    pub packages: Vec<String>,
}

impl Launcher for Command {
    fn supplies(&self, name: &str) -> bool {
        let mut rests = self.packages.iter().filter_map(|it| name.strip_prefix(it));
        rests.any(|rest| rest.starts_with('.'))
    }

    fn program(&self) -> Result<Program, Diagnostic> {
        Ok(self.program.clone())
    }
}

/// Calls go to the process of the environment. While there is none, the first call starts a process for calls alone.
pub(crate) struct Child {
    launcher: Arc<dyn Launcher>,
    /// If it could not be started, the reason.
    running: Mutex<Option<Result<Arc<Running>, String>>>,
}

impl Child {
    pub fn new(launcher: Arc<dyn Launcher>) -> Arc<Child> {
        let running = Mutex::default();
        Arc::new(Child { launcher, running })
    }

    /// Each environment is a new process.
    pub fn start(self: &Arc<Self>, setup: Setup) -> Result<Box<dyn Backend>, Diagnostic> {
        let running = self.launch(Some(setup))?;
        *locked(&self.running) = Some(Ok(running.clone()));
        let child = self.clone();
        Ok(Box::new(ChildEnvironment { child, running }))
    }

    fn launch(&self, setup: Option<Setup>) -> Result<Arc<Running>, Diagnostic> {
        Conversation::start(self.launcher.program()?, setup).map(Running::new)
    }
}

impl Supplier for Child {
    fn supplies(&self, name: &str) -> bool {
        self.launcher.supplies(name)
    }

    fn call(
        &self,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Result<Supplied, String> {
        let launch = || self.launch(None).map_err(|error| error.to_string());
        let running = locked(&self.running).get_or_insert_with(launch).clone()?;
        running.call(caller, call, is_function)
    }
}

struct ChildEnvironment {
    child: Arc<Child>,
    running: Arc<Running>,
}

impl Backend for ChildEnvironment {
    fn send(&mut self, stimulus: Stimulus) {
        self.running.conversation().send(stimulus);
    }

    fn receive(
        &mut self,
        moment: Moment,
        wait: Duration,
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic> {
        self.running.conversation().receive(moment, wait, changes)
    }

    fn is_working(&self) -> bool {
        self.running.conversation().is_working()
    }

    fn is_spontaneous(&self) -> bool {
        self.running.conversation().keeps_alive()
    }

    fn may_finish_later(&self) -> Result<bool, Diagnostic> {
        self.running.conversation().may_finish_later()
    }

    fn time_to_end(&self) -> Duration {
        self.running.conversation().time_to_end()
    }

    fn announce_by(&mut self, bell: &Bell) {
        self.running.conversation().announce_by(bell);
    }
}

impl Drop for ChildEnvironment {
    /// After a failure the calls must fail too, rather than reach a process that has no model.
    fn drop(&mut self) {
        let has_failed = self.running.conversation().has_failed();
        locked(&self.child.running).take_if(|current| {
            !has_failed && matches!(current, Ok(it) if Arc::ptr_eq(it, &self.running))
        });
    }
}
