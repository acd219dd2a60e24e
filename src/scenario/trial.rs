//! Runs a test once, under many seeds or under every order, and shrinks what fails.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::command::{Change, Command};
use super::coverage::Coverage;
use super::explore::{Bounds, Exploration, Progress, Setting, explore};
use super::note::{Note, NoteKind};
use super::play::Play;
use super::schedule::{Grain, Schedule};
use super::session::{Screen, Session};
use super::simulation::Simulation;
use super::stand_in::STAND_IN_HINT;
use super::suite::{Suite, Test};
use super::words::counted;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::trace::{Event, TestFailure};
use crate::world::Workers;

/// A run keeps this many of its last notes and lines of output.
const KEPT: usize = 10_000;
/// Shrinking stops when its runs have taken this many reasoning cycles in all.
const SHRINKING_STEPS: u64 = 2_000_000;

#[derive(Clone)]
pub(crate) enum Mode {
    Once(Schedule),
    Seeds { first: u64, count: u64 },
    Explore { seed: u64, bounds: Bounds },
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Passed,
    Failed,
    /// A bound ended the search before it found anything.
    Incomplete,
}

pub(crate) struct Counterexample {
    pub fault: Diagnostic,
    pub schedule: Schedule,
    /// Its last notes that have a line in the story.
    pub story: VecDeque<Note>,
    /// How many came before those.
    pub skipped: usize,
}

pub(crate) struct Outcome {
    pub verdict: Verdict,
    /// What was searched.
    pub summary: Option<String>,
    pub counterexample: Option<Counterexample>,
    /// What the agents and commands printed, in the run that failed or else in the only run.
    pub output: VecDeque<String>,
    pub warnings: Vec<Diagnostic>,
    /// A search has gone on to random schedules, and they have passed.
    pub has_sampled: bool,
}

pub(crate) struct Trial<'t> {
    pub mode: Mode,
    pub threads: usize,
    pub most_steps: u64,
    pub coverage: Option<Coverage>,
    /// Hears how many seeds or states are done.
    pub progress: &'t (dyn Fn(Progress) + Sync),
    /// Ends a search, which then says what it has covered.
    pub interrupt: &'t AtomicBool,
}

/// Keeps what one run showed.
#[derive(Default)]
struct Record<'c> {
    output: VecDeque<String>,
    story: VecDeque<Note>,
    skipped: usize,
    warnings: Vec<Diagnostic>,
    sent: std::collections::BTreeSet<Sym>,
    coverage: Option<&'c mut Coverage>,
}

impl Screen for Record<'_> {
    fn say(&mut self, text: &str) {
        if self.output.len() == KEPT {
            self.output.pop_front();
        }
        self.output.push_back(text.into());
    }

    fn report(&mut self, diagnostic: &Diagnostic) {
        if self.warnings.len() < 10 && !self.warnings.contains(diagnostic) {
            self.warnings.push(diagnostic.clone());
        }
    }

    fn hear(&mut self, note: &Note) {
        self.coverage
            .iter_mut()
            .for_each(|coverage| coverage.record(note));
        match &note.kind {
            NoteKind::Sent(message) => self.sent.extend(message.content.name().cloned()),
            NoteKind::Held(_)
            | NoteKind::Lost(_)
            | NoteKind::Delivered { .. }
            | NoteKind::Waited
            | NoteKind::Expired(_)
            | NoteKind::Acted(..) => {
                if self.story.len() == KEPT {
                    self.story.pop_front();
                    self.skipped += 1;
                }
                self.story.push_back(note.clone());
            }
            _ => {}
        }
    }
}

/// How a run ended: the fault, if any, and the simulation as it was left.
type Ending = (Option<Diagnostic>, Simulation);

fn start(test: &Test, schedule: Schedule, is_observed: bool) -> Simulation {
    let mut simulation = Simulation::new(test.origin.world.clone(), schedule);
    simulation.set_takes_notes(is_observed);
    simulation.world_mut().set_observed(is_observed);
    simulation
}

fn run_recorded(test: &Test, schedule: Schedule, most_steps: u64, record: &mut Record) -> Ending {
    let mut session = Session::new(test.origin.clone(), schedule);
    if record.coverage.is_some() {
        session.observe();
    }
    let fault = session.run_test(test, most_steps, record).err();
    (fault, session.into_simulation())
}

/// Faster than [`run_recorded`], as it keeps no history and no output.
fn run_quietly(
    test: &Test,
    schedule: Schedule,
    most_steps: u64,
    workers: &mut Workers,
    mut coverage: Option<&mut Coverage>,
) -> Ending {
    if test.needs_session() {
        return run_recorded(
            test,
            schedule,
            most_steps,
            &mut Record {
                coverage,
                ..Record::default()
            },
        );
    }
    let mut play = Play::new(start(test, schedule, coverage.is_some()));
    let fault = play
        .advance(&test.lines, workers, most_steps, false, &mut |note| {
            cover(note, &mut coverage)
        })
        .err();
    (fault, play.into_simulation())
}

fn cover(note: &Note, coverage: &mut Option<&mut Coverage>) {
    if let Some(coverage) = coverage {
        coverage.record(note);
    }
}

impl Test {
    /// Runs it again, and writes all that happens as a trace.
    pub fn write_trace(
        &self,
        failure: &Counterexample,
        most_steps: u64,
        file: &std::path::Path,
    ) -> Result<(), Diagnostic> {
        let (schedule, fault) = (failure.schedule.clone(), &failure.fault);
        let replay = (!schedule.is_ordinary()).then(|| schedule.to_string());
        let mut session = Session::new(self.origin.clone(), schedule);
        session.observe();
        session.simulation_mut().world_mut().begin_trace(file)?;
        // The verdict is known from the first run.
        let _ = session.run_test(self, most_steps, &mut Record::default());
        let world = session.simulation_mut().world_mut();
        world.trace_event("", || {
            Event::TestFailure(TestFailure {
                test: self.name.clone(),
                problem: fault.message.clone(),
                place: fault.span().map(ToString::to_string),
                expectation: fault.span().map(|span| span.text().trim().into()),
                found: fault.notes.iter().chain(&fault.hint).cloned().collect(),
                schedule: replay,
            })
        });
        world.end_trace()
    }
}

impl Suite {
    /// Gives each test of an agent the state in which an ordinary run of those before it leaves the system.
    pub fn accumulate(&mut self, most_steps: u64) {
        let mut workers = Workers::new(1);
        for next in (1..self.tests.len()).filter(|_| self.is_cumulative) {
            let before = &self.tests[next - 1];
            self.tests[next].origin.world =
                match run_quietly(before, Schedule::ordinary(), most_steps, &mut workers, None) {
                    (None, end) if end.world().stopped().is_none() => end.into_world(),
                    _ => before.origin.world.clone(),
                };
        }
    }
}

impl Trial<'_> {
    pub fn run(&mut self, test: &Test) -> Outcome {
        self.coverage
            .iter_mut()
            .for_each(|coverage| coverage.begin(test));
        let without_fault = |verdict, summary| Outcome {
            verdict,
            summary: Some(summary),
            counterexample: None,
            output: VecDeque::new(),
            warnings: Vec::new(),
            has_sampled: false,
        };
        let (summary, schedule, fault) = match self.mode.clone() {
            Mode::Once(schedule) if schedule.is_ordinary() && !test.needs_single_cycles() => {
                return self.as_in_run(test);
            }
            Mode::Once(schedule) => return self.once(test, schedule),
            _ if test.needs_environment() => {
                return without_fault(
                    Verdict::Incomplete,
                    format!("not run: the environment's process cannot be copied; {STAND_IN_HINT}"),
                );
            }
            Mode::Seeds { first, count } => match self.first_failing_seed(test, first, count) {
                Err(done) if done == count => {
                    return without_fault(Verdict::Passed, counted(count, "schedule"));
                }
                Err(done) => {
                    let summary = format!(
                        "interrupted after {}, with no fault so far",
                        counted(done, "schedule")
                    );
                    return without_fault(Verdict::Incomplete, summary);
                }
                Ok((schedule, fault)) => (format!("seed {}", schedule.seed()), schedule, fault),
            },
            Mode::Explore { .. } if test.needs_session() => {
                let summary = "not explored: a search cannot follow `:back` or `:reload`";
                return without_fault(Verdict::Incomplete, summary.into());
            }
            Mode::Explore { seed, bounds } => {
                let found = self.explore(test, seed, bounds);
                let (summary, has_sampled) = (found.summary(), found.has_sampled());
                let verdict = if found.is_complete() {
                    Verdict::Passed
                } else {
                    Verdict::Incomplete
                };
                let Some((schedule, fault)) = found.failure else {
                    return Outcome {
                        has_sampled,
                        ..without_fault(verdict, summary)
                    };
                };
                (summary, schedule, fault)
            }
        };
        let schedule = self.shrink(test, schedule, &fault);
        let mut outcome = Outcome {
            summary: Some(summary),
            verdict: Verdict::Failed,
            ..self.once(test, schedule.clone())
        };
        // Only something outside the simulation, such as a file, can make a second run differ.
        outcome
            .counterexample
            .get_or_insert_with(|| Counterexample {
                fault: fault.note("the same schedule passed when it was run again"),
                schedule,
                story: VecDeque::new(),
                skipped: 0,
            });
        outcome
    }

    fn explore(&mut self, test: &Test, seed: u64, bounds: Bounds) -> Exploration {
        let coverage = self.coverage.as_mut().map(Mutex::new);
        let record = |note: &Note| {
            if let Some(Ok(mut coverage)) = coverage.as_ref().map(Mutex::lock) {
                coverage.record(note);
            }
        };
        explore(&Setting {
            lines: &test.lines,
            world: Mutex::new(test.origin.world.clone()),
            seed,
            bounds,
            most_steps: self.most_steps,
            threads: self.threads,
            hear: coverage.is_some().then_some(&record),
            progress: self.progress,
            interrupt: self.interrupt,
        })
    }

    /// A failure is shown cycle by cycle if it comes that way too, as the REPL can then say more about it.
    fn as_in_run(&mut self, test: &Test) -> Outcome {
        let place =
            |outcome: &Outcome| Some(outcome.counterexample.as_ref()?.fault.span().cloned());
        let (outcome, end) = self.once_to_end(test, Schedule::as_in_run());
        let by_cycle = place(&outcome).map(|_| self.once(test, Schedule::ordinary()));
        // `ragent run` has no `:run TIME`, so it has no say in what comes just before or just after the end of one.
        by_cycle
            .filter(|by_cycle| place(by_cycle) == place(&outcome) || end.has_tied())
            .unwrap_or(outcome)
    }

    fn once(&mut self, test: &Test, schedule: Schedule) -> Outcome {
        self.once_to_end(test, schedule).0
    }

    fn once_to_end(&mut self, test: &Test, schedule: Schedule) -> (Outcome, Simulation) {
        let mut record = Record {
            coverage: self.coverage.as_mut(),
            ..Record::default()
        };
        let (fault, end) = run_recorded(test, schedule.clone(), self.most_steps, &mut record);
        let Record {
            output,
            story,
            skipped,
            mut warnings,
            sent,
            ..
        } = record;
        for line in &test.lines {
            if let Command::Change(Change::Hold(name)) = &line.command
                && !sent.contains(name)
            {
                let warning = Diagnostic::warning(format!("no message called `{name}` was sent"))
                    .at(&line.span, "so this held nothing");
                warnings.push(warning.suggest(name.as_str(), sent.iter().map(Sym::as_str)));
            }
        }
        let outcome = Outcome {
            verdict: if fault.is_some() {
                Verdict::Failed
            } else {
                Verdict::Passed
            },
            summary: None,
            counterexample: fault.map(|fault| Counterexample {
                fault,
                schedule,
                story,
                skipped,
            }),
            output,
            warnings,
            has_sampled: false,
        };
        (outcome, end)
    }

    /// Seeds are handed out in order, and every one that is taken is finished, so the threads' timing has no say in the result.
    /// If none fails, it gives how many have passed.
    fn first_failing_seed(
        &mut self,
        test: &Test,
        first: u64,
        count: u64,
    ) -> Result<(Schedule, Diagnostic), u64> {
        let next = &AtomicU64::new(0);
        let has_failed = &AtomicBool::new(false);
        let most_steps = self.most_steps;
        let (progress, interrupt) = (self.progress, self.interrupt);
        let work = move |test: Test, mut coverage: Option<Coverage>| {
            let mut workers = Workers::new(1);
            while !has_failed.load(Ordering::Relaxed) && !interrupt.load(Ordering::Relaxed) {
                let number = next.fetch_add(1, Ordering::Relaxed);
                if number >= count {
                    break;
                }
                let schedule = Schedule::seeded(first.wrapping_add(number));
                if let (Some(fault), end) =
                    run_quietly(&test, schedule, most_steps, &mut workers, coverage.as_mut())
                {
                    has_failed.store(true, Ordering::Relaxed);
                    return (Some((number, end.schedule().clone(), fault)), coverage);
                }
                if number.is_multiple_of(16) {
                    progress(Progress::Schedules(number));
                }
            }
            (None, coverage)
        };
        // A test calls even background actions at once, so their order must be fixed too.
        let has_actions = !test.origin.world.settings().suppliers.is_empty();
        let threads = if has_actions { 1 } else { self.threads };
        let inputs = || (test.clone(), self.coverage.as_ref().map(Coverage::branch));
        let results: Vec<_> = std::thread::scope(|scope| {
            let spawn = |_| {
                let (test, coverage) = inputs();
                std::thread::Builder::new()
                    .spawn_scoped(scope, move || work(test, coverage))
                    .ok()
            };
            let helpers: Vec<_> = (1..count.min(threads as u64)).map_while(spawn).collect();
            let (test, coverage) = inputs();
            let own = work(test, coverage);
            let joined = helpers.into_iter().map(|helper| {
                helper
                    .join()
                    .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            joined.chain([own]).collect()
        });
        let (failures, branches): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        if let Some(coverage) = &mut self.coverage {
            branches
                .into_iter()
                .flatten()
                .for_each(|branch| coverage.merge(branch));
        }
        let (_, schedule, fault) = failures
            .into_iter()
            .flatten()
            .min_by_key(|(number, ..)| *number)
            .ok_or_else(|| next.load(Ordering::Relaxed).min(count))?;
        Ok((schedule, fault))
    }

    /// Makes choices uneventful, many at a time and then one by one, for as long as the test fails at the same line.
    fn shrink(&self, test: &Test, schedule: Schedule, fault: &Diagnostic) -> Schedule {
        let (mut workers, mut spent) = (Workers::new(1), 0);
        let fixed = |choices: &[(u64, u64)]| {
            Schedule::fixed(schedule.seed(), schedule.grain(), choices.iter().copied())
        };
        let mut adopt = |best: &mut Vec<(u64, u64)>, candidate: Vec<(u64, u64)>| {
            if spent > SHRINKING_STEPS {
                return false;
            }
            let (found, end) =
                run_quietly(test, fixed(&candidate), self.most_steps, &mut workers, None);
            spent += end.cycles() + 20;
            let fails = found.is_some_and(|found| found.span() == fault.span());
            if fails {
                *best = candidate;
            }
            fails
        };
        let mut best: Vec<(u64, u64)> = schedule.choices();
        loop {
            let before = best.clone();
            for width in std::iter::successors(Some(best.len()), |width| Some(width / 2))
                .take_while(|width| *width > 0)
            {
                let mut at = 0;
                while at < best.len() {
                    let candidate = [&best[..at], &best[(at + width).min(best.len())..]].concat();
                    at += if adopt(&mut best, candidate) {
                        0
                    } else {
                        width
                    };
                }
            }
            for at in 0..best.len() {
                // Among moves, the same choice may do as well one move sooner, which shortens the run.
                let draws = schedule.grain().draws_per_move();
                while draws > 0
                    && best[at].0
                        >= at.checked_sub(1).map_or(0, |earlier| best[earlier].0 + 1) + draws
                {
                    let sooner = best.iter().enumerate().map(|(other, &(position, value))| {
                        (position - draws * u64::from(other >= at), value)
                    });
                    let candidate = sooner.collect();
                    if !adopt(&mut best, candidate) {
                        break;
                    }
                }
                // The times of a timed schedule are as early as the search could make them.
                let is_time =
                    matches!(schedule.grain(), Grain::Timed(_)) && best[at].0.is_multiple_of(2);
                while best[at].1 > 1 && !is_time {
                    let mut candidate = best.clone();
                    candidate[at].1 /= 2;
                    if !adopt(&mut best, candidate) {
                        break;
                    }
                }
            }
            if best == before {
                return fixed(&best);
            }
        }
    }
}
