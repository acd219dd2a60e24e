//! Visits the states of a test at one pace, pass after pass, until a pass has assumed nothing false.
//!
//! Moves are taken from a stack in batches of a fixed size. Threads make the moves of a batch, and their results are
//! merged in its order, so the number of threads has no say in what is found.

use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;

use super::dependence::Dependence;
use super::graph::{Graph, StateId};
use super::item::Choice;
use super::knowledge::{Knowledge, Lesson, Traits};
use super::persistent::{Assumption, Excluded, Selection, Selector};
use super::position::{Mover, Position};
use super::setting::{Cut, Mishaps, Progress, Resources};
use super::witness::{Witness, witness};
use crate::footprint::Sight;
use crate::scenario::schedule::Pace;
use crate::scenario::schedule::Schedule;
use crate::syntax::Diagnostic;
use crate::threads::locked;
use crate::world::Workers;

const BATCH: usize = 64;
/// Until a pass has had this many states, too little is known to let one part of a system run ahead in time.
const WELL_KNOWN: u64 = 2000;
/// How many paths of one kind are replayed in vain before the search stops trying.
const MOST_REPLAYS: usize = 16;
/// Asking for the memory in use takes as long as some moves do.
const MOVES_PER_MEMORY_CHECK: u64 = 256;

#[derive(Clone, Copy)]
pub(super) struct Plan {
    pub pace: Pace,
    pub mishaps: Mishaps,
    pub reduces: bool,
    /// See [`Mover::is_late`].
    pub is_late: bool,
    /// In one pass, and in all together.
    pub most_states: u64,
    pub most_visits: u64,
    pub most_depth: usize,
    /// When this share of the time is gone, it stops.
    pub share: f64,
}

pub(super) enum Ending {
    Passed,
    Failed(Schedule, Box<Diagnostic>),
    Cut(Cut),
}

/// What the last pass found.
pub(super) struct Findings {
    pub ending: Ending,
    pub states: u64,
    /// The different states in which the test can end.
    pub ends: u64,
    pub excluded: Excluded,
    /// The most reasoning cycles in a run, or `u64::MAX` if runs can go round in a loop.
    pub most_cycles: u64,
    pub traits: Traits,
}

/// Lets tests look at a search, and damage it.
#[derive(Clone, Copy, Default)]
pub(super) struct Probe<'p> {
    pub on_pass: Option<&'p (dyn Fn() + Sync)>,
    pub on_end: Option<&'p (dyn Fn(&Position) + Sync)>,
    pub on_lesson: Option<fn(&mut Lesson)>,
    /// Parts of a system may run ahead in time, however small it is.
    pub runs_ahead: bool,
}

#[derive(Clone)]
struct Node {
    position: Position,
    /// The items that its moves come before.
    members: Vec<usize>,
}

struct Job {
    node: Arc<Mutex<Node>>,
    from: (StateId, Choice),
    is_uneventful: bool,
}

/// What a move has led to.
enum Arrival {
    Fault,
    Known(u64),
    New(Box<Visit>),
}

struct Visit {
    fingerprint: u64,
    node: Node,
    choices: Vec<Choice>,
    assumptions: Vec<Assumption>,
    excluded: Excluded,
    puts_off: bool,
}

#[derive(Default)]
struct Pass {
    graph: Graph,
    /// The next move is the last.
    stack: Vec<Job>,
    assumptions: FxHashSet<Assumption>,
    ends: u64,
    excluded: Excluded,
    most_cycles: u64,
    /// A bound that some run has met. The others go on.
    cut: Option<Cut>,
    replays: usize,
}

/// Why a pass stops before it has run out of moves.
enum Stop {
    Again,
    With(Ending),
}

pub(super) struct Search<'s> {
    resources: &'s Resources<'s>,
    probe: Probe<'s>,
    plan: Plan,
    knowledge: Knowledge,
    dependence: Dependence,
    /// The version of the knowledge that the dependence follows from.
    version: usize,
    /// Over all passes.
    visited: u64,
    largest_pass: u64,
    /// A pass of this size starts again at once if it has assumed something false. Smaller ones finish, to learn more.
    patience: u64,
}

impl<'s> Search<'s> {
    pub fn run(
        resources: &'s Resources<'s>,
        probe: Probe<'s>,
        plan: Plan,
        traits: Traits,
    ) -> Findings {
        let mut search = Search {
            resources,
            probe,
            plan,
            knowledge: Knowledge::new(traits),
            dependence: if plan.reduces {
                Dependence::default()
            } else {
                Dependence::total()
            },
            version: 0,
            visited: 0,
            largest_pass: if probe.runs_ahead { WELL_KNOWN } else { 0 },
            patience: WELL_KNOWN,
        };
        loop {
            let mut pass = Pass::default();
            let ending = match search.pass(&mut pass) {
                Ok(()) => pass.cut.map_or(Ending::Passed, Ending::Cut),
                Err(Stop::With(ending)) => ending,
                Err(Stop::Again) => continue,
            };
            // Slow cycles could outlast that timer.
            let margin = search
                .knowledge
                .shortest_timer
                .filter(|_| pass.excluded.relies_on_timers);
            pass.excluded.add(Excluded {
                margin,
                ..Excluded::default()
            });
            return Findings {
                ending,
                states: pass.graph.len(),
                ends: pass.ends,
                excluded: pass.excluded,
                most_cycles: pass.most_cycles,
                traits: search.knowledge.traits,
            };
        }
    }

    fn pass(&mut self, pass: &mut Pass) -> Result<(), Stop> {
        self.probe.on_pass.iter().for_each(|hear| hear());
        self.renew_dependence();
        let lens = self
            .knowledge
            .traits
            .lens(self.plan.pace, self.plan.reduces);
        let mover = Mover {
            setting: self.resources.setting,
            lens: &lens,
            pace: self.plan.pace,
            mishaps: self.plan.mishaps,
            is_late: self.plan.is_late,
        };
        let mut lesson = Lesson::default();
        let start = Position::start(&mover, &mut Workers::new(1), &mut lesson);
        let (lesson, arrival) = self.arrive(&mover, pass, start, lesson);
        self.learn(&mover, lesson)?;
        self.merge(&mover, pass, None, true, arrival)?;
        let (mut next_review, mut moves) = (64, 0);
        while !pass.stack.is_empty() {
            let mut jobs = pass.stack.split_off(pass.stack.len().saturating_sub(BATCH));
            jobs.reverse();
            moves += jobs.len() as u64;
            let results = self.resources.map(jobs, |workers, job| {
                (
                    job.from,
                    job.is_uneventful,
                    self.make(&mover, pass, workers, job),
                )
            });
            let mut arrivals = Vec::new();
            let mut lessons = Vec::new();
            for (from, is_uneventful, (lesson, arrival)) in results {
                lessons.extend(lesson);
                arrivals.push((from, is_uneventful, arrival));
            }
            self.learn(&mover, lessons)?;
            // The first result goes on top of the stack, so that runs with fewer surprises come first.
            for (from, is_uneventful, arrival) in arrivals.into_iter().rev() {
                self.merge(&mover, pass, Some(from), is_uneventful, arrival)?;
            }
            self.check_bounds(pass, &mut moves)?;
            if pass.graph.len() >= next_review {
                next_review = pass.graph.len() * 3 / 2;
                self.review(pass)?;
            }
        }
        self.conclude(&mover, pass)
    }

    fn make(
        &self,
        mover: &Mover,
        pass: &Pass,
        workers: &mut Workers,
        job: Job,
    ) -> (Option<Lesson>, Arrival) {
        let (_, choice) = job.from;
        let Node {
            mut position,
            members,
        } = match Arc::try_unwrap(job.node) {
            Ok(last) => last.into_inner().unwrap_or_else(PoisonError::into_inner),
            Err(shared) => locked(&shared).clone(),
        };
        let mut lesson = Lesson::default();
        position.put_first(mover, choice.item as usize, &members);
        let made = position.make(mover, workers, choice, &mut lesson);
        self.arrive(mover, pass, made.map(|()| position), lesson)
    }

    /// Works out what to do in a state. The lesson is dropped unless it is news.
    fn arrive(
        &self,
        mover: &Mover,
        pass: &Pass,
        position: Result<Position, Diagnostic>,
        mut lesson: Lesson,
    ) -> (Option<Lesson>, Arrival) {
        self.probe
            .on_lesson
            .iter()
            .for_each(|change| change(&mut lesson));
        if self.dependence.is_total() {
            lesson.forget_move();
        }
        let lesson = Some(lesson).filter(|lesson| self.knowledge.is_news(lesson));
        let Ok(mut position) = position else {
            return (lesson, Arrival::Fault);
        };
        let fingerprint = position.fingerprint(mover.lens);
        if pass.graph.has(fingerprint) {
            return (lesson, Arrival::Known(fingerprint));
        }
        let (mut selection, mut excluded) = (Selection::default(), Excluded::default());
        let (mut choices, mut assumptions) = (Vec::new(), Vec::new());
        if !position.has_ended() {
            let selector = Selector::new(&position, mover.lens, &self.dependence);
            selection = selector.select(self.largest_pass >= WELL_KNOWN && !mover.lens.reads_clock);
            (choices, excluded) = selector.choices(&selection);
            assumptions = selector.assumptions(&selection);
            assumptions.retain(|assumption| !pass.assumptions.contains(assumption));
        }
        position.focus_on(&selection.focus);
        let members = selection.members;
        let visit = Visit {
            fingerprint,
            puts_off: !position.has_ended() && members.len() < position.items().len(),
            node: Node { position, members },
            choices,
            assumptions,
            excluded,
        };
        (lesson, Arrival::New(Box::new(visit)))
    }

    fn learn(
        &mut self,
        mover: &Mover,
        lessons: impl IntoIterator<Item = Lesson>,
    ) -> Result<(), Stop> {
        let summary = |traits: &Traits| {
            (
                traits.sights.len(),
                traits.scans.len(),
                traits.has_timers,
                traits.has_delays,
                traits.has_wide_moves,
            )
        };
        let before = summary(&self.knowledge.traits);
        lessons
            .into_iter()
            .for_each(|lesson| self.knowledge.learn(lesson));
        let traits = &self.knowledge.traits;
        if self.plan.pace == Pace::Tasks && traits.has_seen(Sight::Cycles) {
            return Err(Stop::With(Ending::Cut(Cut::Unsuited)));
        }
        if summary(traits) != before
            && traits.lens(self.plan.pace, self.plan.reduces) != *mover.lens
        {
            return Err(Stop::Again);
        }
        Ok(())
    }

    fn merge(
        &mut self,
        mover: &Mover,
        pass: &mut Pass,
        from: Option<(StateId, Choice)>,
        is_uneventful: bool,
        arrival: Arrival,
    ) -> Result<(), Stop> {
        let visit = match arrival {
            Arrival::New(visit) => *visit,
            Arrival::Known(fingerprint) => {
                pass.graph.add(from, is_uneventful, fingerprint, false);
                return Ok(());
            }
            Arrival::Fault => {
                let path = from.map_or(Vec::new(), |(id, choice)| {
                    [pass.graph.path_to(id), vec![choice]].concat()
                });
                self.replay(mover, pass, &path)?;
                pass.cut = Some(Cut::Unconfirmed);
                return Ok(());
            }
        };
        let Some(id) = pass
            .graph
            .add(from, is_uneventful, visit.fingerprint, visit.puts_off)
        else {
            return Ok(());
        };
        self.visited += 1;
        self.largest_pass = self.largest_pass.max(pass.graph.len());
        let position = &visit.node.position;
        pass.most_cycles = pass.most_cycles.max(position.simulation().cycles());
        pass.excluded.add(visit.excluded);
        pass.assumptions.extend(visit.assumptions);
        if position.has_ended() {
            pass.ends += 1;
            self.probe.on_end.iter().for_each(|hear| hear(position));
        } else if position.depth as usize >= self.plan.most_depth {
            if pass.cut.replace(Cut::Depth).is_none() {
                self.replay(mover, pass, &pass.graph.path_to(id))?;
            }
        } else if visit.choices.is_empty() {
            // Only cycles that take time can bring the clock and the zone so far apart.
            self.replay(mover, pass, &pass.graph.path_to(id))?;
            pass.cut = Some(Cut::Unconfirmed);
        } else {
            let node = Arc::new(Mutex::new(visit.node));
            pass.stack.extend(
                visit
                    .choices
                    .into_iter()
                    .enumerate()
                    .rev()
                    .map(|(at, choice)| Job {
                        node: node.clone(),
                        from: (id, choice),
                        is_uneventful: at == 0,
                    }),
            );
        }
        Ok(())
    }

    /// Stops the search if a path, with uneventful moves after it, fails on a real clock.
    fn replay(&mut self, mover: &Mover, pass: &mut Pass, path: &[Choice]) -> Result<(), Stop> {
        if self.plan.pace == Pace::Tasks {
            // A path that rests on a false assumption may be impossible in time.
            self.check_assumptions(pass)?;
            return Err(Stop::With(Ending::Cut(Cut::Unconfirmed)));
        }
        pass.replays += 1;
        if pass.replays > MOST_REPLAYS {
            return Ok(());
        }
        self.renew_dependence();
        match witness(mover, &self.dependence, path) {
            Witness::Fails(schedule, fault) => {
                Err(Stop::With(Ending::Failed(schedule, fault.into())))
            }
            Witness::BreaksTimerOrder if !self.knowledge.traits.keeps_timer_order => {
                self.knowledge.traits.keeps_timer_order = true;
                self.version = usize::MAX;
                Err(Stop::Again)
            }
            Witness::BreaksTimerOrder | Witness::NotFound => self.check_assumptions(pass),
        }
    }

    fn check_bounds(&self, pass: &Pass, unchecked_moves: &mut u64) -> Result<(), Stop> {
        let is_due = *unchecked_moves >= MOVES_PER_MEMORY_CHECK;
        if is_due {
            *unchecked_moves = 0;
            let (visited, frontier) = (self.visited, pass.stack.len());
            (self.resources.setting.progress)(Progress::States { visited, frontier });
        }
        let cut = match self.resources.must_stop(self.plan.share) {
            _ if pass.stack.is_empty() => None,
            Some(cut) => Some(cut),
            None if self.visited >= self.plan.most_visits => Some(Cut::States),
            None if pass.graph.len() >= self.plan.most_states.min(StateId::MAX as u64 / 2) => {
                Some(Cut::States)
            }
            None => (is_due && self.resources.is_out_of_memory()).then_some(Cut::Memory),
        };
        cut.map_or(Ok(()), |cut| Err(Stop::With(Ending::Cut(cut))))
    }

    fn renew_dependence(&mut self) {
        if !self.dependence.is_total() && self.version != self.knowledge.version() {
            (self.dependence, self.version) =
                (Dependence::of(&self.knowledge), self.knowledge.version());
        }
    }

    fn check_assumptions(&mut self, pass: &Pass) -> Result<(), Stop> {
        self.renew_dependence();
        match pass
            .assumptions
            .iter()
            .all(|assumption| assumption.holds(&self.dependence))
        {
            true => Ok(()),
            false => Err(Stop::Again),
        }
    }

    /// Puts to use what the pass has learnt so far.
    fn review(&mut self, pass: &Pass) -> Result<(), Stop> {
        self.renew_dependence();
        if pass.graph.len() >= self.patience && self.check_assumptions(pass).is_err() {
            self.patience = pass.graph.len() * 4;
            return Err(Stop::Again);
        }
        Ok(())
    }

    fn conclude(&mut self, mover: &Mover, pass: &mut Pass) -> Result<(), Stop> {
        self.check_assumptions(pass)?;
        // A loop that only keeps some message waiting is no fault. It is one if the run does not end
        // even when the oldest message is always delivered first.
        for id in pass.graph.loops() {
            pass.most_cycles = u64::MAX;
            self.replay(mover, pass, &pass.graph.path_to(id))?;
        }
        if pass.graph.may_put_off_for_ever() {
            self.dependence = Dependence::total();
            return Err(Stop::Again);
        }
        Ok(())
    }
}
