//! All that is said to one child and heard from it, as an environment and as a package of actions.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::process::{Process, Program};
use super::replies::{Answer, Reply, replies_in};
use super::requests::{self, Setup};
use crate::agent::{Caller, Deed};
use crate::syntax::{Diagnostic, Severity};
use crate::term::Sym;
use crate::world::{Bell, Change, Moment, Stimulus};

/// A child that writes without pause still lets the agents run after this many bytes, and is timed.
const BYTES_AT_ONCE: usize = 256 << 10;
/// How long a Java environment's `stop` may take.
const TIME_TO_STOP: Duration = Duration::from_secs(5);
/// How often a call looks whether its time is up.
const LOOK: Duration = Duration::from_millis(100);

pub(super) struct Conversation {
    pub program: Program,
    /// After it has failed, the reason. `None` once it has ended the run by ending itself.
    process: Result<Option<Process>, Diagnostic>,
    /// `None` if it only serves calls.
    setup: Option<Setup>,
    version: u32,
    /// Stimuli for the next batch. They gather for as long as the child works on the last one.
    held: Vec<Stimulus>,
    /// A call may have changed the environment, so a batch is due even if it is empty.
    was_called: bool,
    /// Lines that it has not yet answered with `ready`.
    unanswered: usize,
    unfinished_actions: u64,
    /// What the world has not been given yet.
    heard: Vec<Change>,
    keeps_alive: bool,
    is_ending: bool,
    last_progress: Instant,
    last_heard: Instant,
}

impl Conversation {
    pub fn start(program: Program, setup: Option<Setup>) -> Result<Conversation, Diagnostic> {
        Ok(Conversation {
            process: Ok(Some(Process::start(&program)?)),
            program,
            keeps_alive: setup.as_ref().is_some_and(|setup| setup.keeps_alive),
            setup,
            version: 1,
            is_ending: false,
            held: Vec::new(),
            was_called: false,
            unanswered: 0,
            unfinished_actions: 0,
            heard: Vec::new(),
            last_progress: Instant::now(),
            last_heard: Instant::now(),
        })
    }

    pub fn is_working(&self) -> bool {
        self.unanswered > 0 || self.has_batch() || !self.heard.is_empty()
    }

    pub fn has_failed(&self) -> bool {
        self.process.is_err()
    }

    pub fn keeps_alive(&self) -> bool {
        self.keeps_alive
    }

    pub fn time_to_end(&self) -> Duration {
        match self.program.is_bridge {
            true => TIME_TO_STOP,
            false => Duration::ZERO,
        }
    }

    pub fn announce_by(&self, bell: &Bell) {
        if let Ok(Some(process)) = &self.process {
            process.announce_by(bell);
        }
    }

    pub fn may_finish_later(&self) -> Result<bool, Diagnostic> {
        if self.last_heard.elapsed() <= self.program.timeout {
            return Ok(true);
        }
        let seconds = self.program.timeout.as_secs();
        let what = format!("has left an action unfinished, and has been silent for {seconds} s");
        let hint = format!("to wait longer, {}", self.program.how_to_wait_longer());
        Err(Diagnostic {
            severity: Severity::Warning,
            ..self.program.error(&what).hint(hint)
        })
    }

    pub fn send(&mut self, stimulus: Stimulus) {
        let Some(setup) = &self.setup else { return };
        self.unfinished_actions += u64::from(matches!(stimulus, Stimulus::Act { .. }));
        match stimulus {
            Stimulus::End if !self.program.is_bridge => {}
            // The child cannot go on without these, so they must not wait for it.
            Stimulus::Clauses(..) => self.write(requests::single(&stimulus, setup)),
            // It answers by ending itself.
            Stimulus::End => {
                self.ask(requests::single(&stimulus, setup));
                self.is_ending = true;
            }
            _ if self.version == 1 => self.ask(requests::single(&stimulus, setup)),
            _ => self.held.push(stimulus),
        }
    }

    pub fn receive(
        &mut self,
        moment: Moment,
        wait: Duration,
        changes: &mut Vec<Change>,
    ) -> Result<(), Diagnostic> {
        let outcome = self.listen(moment, wait);
        changes.append(&mut self.heard);
        self.fail_on(outcome)
    }

    fn listen(&mut self, moment: Moment, mut wait: Duration) -> Result<(), Diagnostic> {
        self.send_batch(moment);
        if !self.heard.is_empty() {
            wait = Duration::ZERO;
        }
        let mut bytes = 0;
        while bytes < BYTES_AT_ONCE
            && let Some(line) = self.read(std::mem::take(&mut wait))?
        {
            bytes += line.len();
            if self.understand(&line, None)?.is_some() {
                return Err(self
                    .program
                    .nonsense(&line, "no internal action was called"));
            }
        }
        self.send_batch(moment);
        match self.unanswered {
            0 => Ok(()),
            _ => self.check_time(self.last_progress),
        }
    }

    /// Writes the request, and serves the child until it answers. The answer comes with its line.
    pub fn call(
        &mut self,
        caller: &mut dyn Caller,
        request: &Value,
    ) -> Result<(Answer, String), Diagnostic> {
        self.was_called = self.setup.is_some() && self.version > 1;
        self.write(format!("{request}\n"));
        let answer = self.await_answer(caller);
        self.fail_on(answer)
    }

    fn await_answer(&mut self, caller: &mut dyn Caller) -> Result<(Answer, String), Diagnostic> {
        let began = Instant::now();
        loop {
            if let Some(line) = self.read(LOOK)?
                && let Some(answer) = self.understand(&line, Some(caller))?
            {
                return Ok((answer, line));
            }
            if let Ok(None) = self.process {
                // The agent must not go on, or report a failure, in a run that is over.
                let stop = self.heard.iter().find_map(|change| match change {
                    Change::Stop(status) => Some(*status),
                    _ => None,
                });
                caller.undergo(Deed::Stop(stop.unwrap_or(0)));
                return Ok((Answer::Ended, String::new()));
            }
            self.check_time(began.max(self.last_progress))?;
        }
    }

    /// A failure ends the process, and is the answer from then on.
    pub fn fail_on<T>(&mut self, outcome: Result<T, Diagnostic>) -> Result<T, Diagnostic> {
        outcome.inspect_err(|error| self.process = Err(error.clone()))
    }

    fn check_time(&self, since: Instant) -> Result<(), Diagnostic> {
        // Java that has a window open may be waiting for a person.
        let is_excused = self.program.is_bridge && self.keeps_alive;
        match &self.process {
            Ok(Some(process)) if !is_excused && since.elapsed() > self.program.timeout => {
                Err(process.too_slow())
            }
            _ => Ok(()),
        }
    }

    fn has_batch(&self) -> bool {
        matches!(self.process, Ok(Some(_))) && (self.was_called || !self.held.is_empty())
    }

    fn send_batch(&mut self, moment: Moment) {
        if let Some(setup) = &self.setup
            && self.unanswered == 0
            && self.has_batch()
        {
            self.ask(requests::batch(
                &self.held,
                moment,
                setup,
                self.program.is_bridge,
            ));
            self.held.clear();
            self.was_called = false;
        }
    }

    /// Writes a line that needs a `ready`.
    fn ask(&mut self, line: String) {
        if self.unanswered == 0 {
            self.last_progress = Instant::now();
        }
        self.unanswered += usize::from(!matches!(self.process, Ok(None)));
        self.write(line);
    }

    fn write(&self, line: String) {
        if let Ok(Some(process)) = &self.process {
            process.write(line);
        }
    }

    fn read(&mut self, wait: Duration) -> Result<Option<String>, Diagnostic> {
        let Some(process) = self.process.as_mut().map_err(|error| error.clone())? else {
            return Ok(None);
        };
        let read = process.read(wait);
        // In Jason, `System.exit` and the closing of a window end the whole system.
        if self.program.is_bridge
            && read.is_err()
            && let Some(status) = process.exit_code()
        {
            (self.process, self.unanswered, self.keeps_alive) = (Ok(None), 0, false);
            (self.heard).extend((!self.is_ending).then_some(Change::Stop(status as u8)));
            return Ok(None);
        }
        read
    }

    /// Takes note of a line, and gives the answer that is in it.
    fn understand(
        &mut self,
        line: &str,
        mut caller: Option<&mut dyn Caller>,
    ) -> Result<Option<Answer>, Diagnostic> {
        let replies = replies_in(line, self.program.is_bridge);
        let mut answer = None;
        self.last_heard = Instant::now();
        for reply in replies.map_err(|why| self.program.nonsense(line, why))? {
            match (reply, &mut caller) {
                (Reply::Ready, _) => {
                    let left = self.unanswered.checked_sub(1);
                    self.unanswered =
                        left.ok_or_else(|| self.program.nonsense(line, "nothing was asked"))?;
                    self.last_progress = self.last_heard;
                }
                (Reply::Version(version), _) => self.version = version,
                (Reply::KeepAlive(keeps_alive), _) => {
                    (self.keeps_alive, self.last_progress) = (keeps_alive, self.last_heard)
                }
                (Reply::Answer(given), _) => answer = Some(given),
                (Reply::Change(change), Some(caller)) => self.hear_in_call(change, *caller),
                (Reply::Change(change), None) => self.hear(change),
            }
        }
        Ok(answer)
    }

    fn hear(&mut self, change: Change) {
        // A batch has the time limit for each of its actions.
        if let (Change::Done(ids, _), 1.., 2..) = (&change, self.unfinished_actions, self.version) {
            self.unfinished_actions =
                (self.unfinished_actions - 1).saturating_sub(ids.end() - ids.start());
            self.last_progress = self.last_heard;
        }
        if self.setup.is_some() {
            self.heard.push(change);
        }
    }

    /// What concerns the caller takes effect at once. Only it can be reached before the round ends.
    fn hear_in_call(&mut self, change: Change, caller: &mut dyn Caller) {
        match change {
            Change::Deed(agent, deed) if agent == *caller.name() => caller.undergo(deed),
            Change::AskClauses(id, agent, like) => {
                let clauses = (agent == *caller.name()).then(|| caller.clauses(like.as_ref()));
                self.write(requests::clauses(id, clauses.as_deref()));
            }
            Change::Print(speaker, line) => {
                let speaker = speaker.unwrap_or_else(|| Sym::new("environment"));
                caller.undergo(Deed::Print(speaker, line));
            }
            Change::Record(result) => caller.undergo(Deed::Record(result)),
            Change::Stop(status) => caller.undergo(Deed::Stop(status)),
            other => self.hear(other),
        }
    }
}
