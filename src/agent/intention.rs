//! Events, and the stacks of plans that pursue them.

use std::ops::{Index, IndexMut};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::code::{Code, CodeRef, Library};
use super::{Failure, Micros};
use crate::term::{Annotations, Kind, Prefix, Slots, Spares, Sym, Term, Var, VarName, names};

/// What an event is about: a goal, or a change of belief.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Goal {
    pub prefix: Prefix,
    /// Free-standing, and without its annotations.
    pub literal: Term,
    pub annots: Annotations,
    /// How many variables the literal, annotations and results have.
    pub vars: u32,
    /// The value of each variable that the caller awaits. `None` stands for variables 0, 1, ...
    #[expect(
        clippy::box_collection,
        reason = "it is rarely there, and goals are moved often"
    )]
    pub results: Option<Box<Vec<Term>>>,
}

impl Goal {
    #[inline]
    pub fn new(prefix: Prefix, literal: Term, annots: Annotations) -> Goal {
        Goal {
            prefix,
            vars: literal.var_count().max(annots.var_count()),
            literal,
            annots,
            results: None,
        }
    }

    /// With `source(self)`, unless the literal names a source.
    #[inline]
    pub fn own(prefix: Prefix, literal: Term) -> Goal {
        let (literal, annots) = Annotations::split(literal);
        Goal::new(prefix, literal, annots.or_own())
    }

    /// Drops the goal, keeping its storage for another.
    #[inline(always)]
    pub fn release(self, spares: &Spares) {
        spares.take_back(self.literal);
        self.annots.release();
    }

    /// Whether this is a goal to achieve that a quick look cannot tell from the pattern.
    pub fn may_be(&self, pattern: &Term) -> bool {
        let is_simple = |term: &Term| matches!(term, Term::Num(_) | Term::Atom(_) | Term::Str(_));
        let differ = |(a, b): (&Term, &Term)| is_simple(a) && is_simple(b) && a != b;
        let mut args = pattern.args().iter().zip(self.literal.args());
        self.prefix == Prefix::Goal
            && (!pattern.is_literal() || pattern.name() == self.literal.name() && !args.any(differ))
    }

    pub fn annotated(&self) -> Term {
        self.annots.on(&self.literal)
    }

    pub fn trigger(&self) -> Term {
        Term::of_kind(Kind::Prefixed(self.prefix), [self.annotated()])
    }

    /// The event that a failure of this goal raises.
    pub fn failure_prefix(&self) -> Option<Prefix> {
        match self.prefix {
            Prefix::Goal => Some(Prefix::GoalFailure),
            Prefix::TestGoal => Some(Prefix::TestFailure),
            _ => None,
        }
    }

    /// `^!goal[state(State)]`, if a plan could take it.
    #[inline]
    pub fn state_event(&self, state: &str, library: &Library) -> Option<Goal> {
        let prefix = match self.prefix {
            _ if !library.has_state_plans => return None,
            Prefix::Goal => Prefix::GoalState,
            Prefix::TestGoal => Prefix::TestState,
            _ => return None,
        };
        library.is_relevant(prefix, &self.literal).then(|| {
            let state = Annotations::new([Term::structure(&names::STATE, [Term::atom(state)])]);
            Goal::new(prefix, self.literal.clone(), self.annots.union(&state))
        })
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Event {
    pub goal: Goal,
    /// The intention that is parked until a plan is chosen.
    pub intention: Option<Id>,
    /// For a failure: what to report if no handler applies.
    #[serde(skip)]
    pub failure: Option<Box<Failure>>,
}

impl Event {
    #[inline]
    pub fn external(goal: Goal) -> Event {
        Event {
            goal,
            intention: None,
            failure: None,
        }
    }
}

/// A plan that is being carried out.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Frame {
    pub plan: CodeRef,
    /// Its prefix is no trigger's if the frame is a branch of a fork or a body held in a variable.
    pub goal: Goal,
    /// The goal's variables come first; the plan's start at `base`.
    pub slots: Slots,
    pub base: u32,
    /// The step to take next.
    pub next: u32,
    /// The step taken last.
    pub last: u32,
    pub atomic: bool,
    /// The slots that the results of the current sub-goal will fill.
    pub awaiting: SmallVec<[u32; 4]>,
    pub extra: Option<Box<FrameExtra>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct FrameExtra {
    pub loops: Vec<Loop>,
    /// The goal as the plan's head and context bound it, which is what a failure plan sees.
    pub bound_goal: Option<Goal>,
    pub deadline: Option<TimerKey>,
    pub completing: super::native::Progress,
}

impl Frame {
    /// The named variables of the frame's plan, in order of first use.
    pub fn variables(&self, plan: &Code) -> Vec<Var> {
        let mut named = std::collections::BTreeMap::new();
        plan.term.each_var(|var| {
            named.extend((var.name() != VarName::ANONYMOUS).then_some((var.index(), var)))
        });
        named.into_values().collect()
    }

    /// The goal, as far as it is known to have been bound when the plan was chosen.
    pub fn pursued(&self) -> &Goal {
        self.extra
            .as_ref()
            .and_then(|extra| extra.bound_goal.as_ref())
            .unwrap_or(&self.goal)
    }

    /// Takes the values that it awaits from the slots of a goal that has ended. This is the usual case,
    /// in which all are ground and need no renaming; false if it is not.
    #[inline(always)]
    pub fn take_ground_results(&mut self, goal: &Goal, ended: &Slots) -> bool {
        let awaiting = self.awaiting.as_slice();
        let value = |slot: usize| ended.get(slot as u32).filter(|value| value.is_ground());
        if !awaiting.is_empty() && goal.results.is_some()
            || !(0..awaiting.len()).all(|slot| value(slot).is_some())
        {
            return false;
        }
        for (own, &slot) in awaiting.iter().enumerate() {
            match ended.get(own as u32) {
                Some(Term::Num(number)) => self.slots.settle(slot, Term::Num(*number)),
                other => other
                    .into_iter()
                    .for_each(|value| self.slots.settle(slot, value.clone())),
            }
        }
        self.awaiting.clear();
        true
    }

    pub fn extra(&mut self) -> &mut FrameExtra {
        self.extra.get_or_insert_default()
    }
}

pub(crate) type Solution = SmallVec<[(u32, Term); 2]>;

/// What undoes the bindings of one round.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Loop {
    pub slot_count: u32,
    pub unbound: SmallVec<[u32; 4]>,
    /// Of a `for`; `taken` of them have had their round.
    pub solutions: Arc<Vec<Solution>>,
    pub taken: usize,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Intention {
    /// What programs and people know it by.
    pub number: u64,
    pub frames: Vec<Frame>,
    pub status: Status,
    pub suspended: bool,
    /// The intention whose fork this is a branch of.
    pub parent: Option<Id>,
    /// Who gets the answer, when the intention serves an `askOne`.
    pub asker: Option<Box<Asker>>,
}

impl Intention {
    #[inline(always)]
    pub fn set_status(&mut self, status: Status) {
        if let Status::Waiting(waiting) = std::mem::replace(&mut self.status, status) {
            drop(waiting);
        }
    }

    #[inline]
    pub fn can_step(&self) -> bool {
        matches!(self.status, Status::Ready) && !self.suspended
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Asker {
    pub agent: Sym,
    pub message: u64,
    pub question: Term,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Status {
    Ready,
    /// In the middle of a step, or between two states within one.
    Running,
    InEvent,
    Waiting(Box<Waiting>),
}

/// Terms in here have their variables in the slots of the top frame.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Waiting {
    pub wait: Wait,
    pub since: Micros,
    /// In milliseconds.
    pub timeout: Option<f64>,
    pub timer: Option<TimerKey>,
    /// Gets the time waited; with it, a timeout is no failure.
    pub elapsed: Option<Term>,
    /// Its entries in the agent's watchers.
    pub keys: SmallVec<[(u64, u64); 2]>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Wait {
    Time,
    Event(Term),
    Condition(Term),
    /// `gathered` is there when several agents were asked.
    Answer {
        message: u64,
        from: Vec<Sym>,
        gathered: Option<Vec<Term>>,
        pattern: Term,
        is_know_how: bool,
    },
    Request {
        ticket: u64,
        result: Option<Term>,
        is_action: bool,
    },
    Branches {
        running: Vec<Id>,
        needs_all: bool,
    },
    /// The body has ended; the goal ends when its `<:` condition holds.
    GoalCondition,
}

/// When it is due, and a number that keeps equal times in order.
pub(crate) type TimerKey = (Micros, u64);

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Timer {
    Wake(Id),
    Post(Goal),
    Deadline { intention: Id, depth: usize },
}

/// The place of an intention in its agent. Places are reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Id(u32);

/// A finished intention leaves its storage for the next one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Intentions {
    /// A vacant place has number 0.
    places: Vec<Intention>,
    vacant: Vec<Id>,
    started: u64,
    /// Kept from the first call of `take_changes` on.
    #[serde(skip)]
    changes: Option<Box<Changes>>,
}

#[derive(Clone, Default)]
struct Changes {
    changed: rustc_hash::FxHashSet<Id>,
    ended: Vec<u64>,
    /// Intentions with higher numbers have started since the last call.
    started_before: u64,
}

impl Changes {
    #[cold]
    fn note(&mut self, id: Id) {
        self.changed.insert(id);
    }
}

impl Intentions {
    #[inline]
    pub fn start(&mut self) -> Id {
        let id = self.vacant.pop().unwrap_or_else(|| {
            let frames = Vec::with_capacity(1);
            self.places.reserve_exact(
                self.places.capacity().max(1)
                    * usize::from(self.places.len() == self.places.capacity()),
            );
            self.places.push(Intention {
                number: 0,
                frames,
                status: Status::Running,
                suspended: false,
                parent: None,
                asker: None,
            });
            Id(self.places.len() as u32 - 1)
        });
        self.started += 1;
        self[id].number = self.started;
        id
    }

    pub fn shed_spare_room(&mut self) {
        if self.len() == 0 {
            (self.places, self.vacant) = Default::default();
        }
    }

    /// Counts an intention that ended before it needed a place.
    #[inline]
    pub fn count_passing(&mut self) {
        self.started += 1;
    }

    #[inline]
    pub fn remove(&mut self, id: Id) {
        let number = self[id].number;
        if let Some(changes) = self
            .changes
            .as_mut()
            .filter(|changes| number <= changes.started_before)
        {
            changes.ended.push(number);
        }
        let place = &mut self[id];
        place.frames.clear();
        place.frames.shrink_to(4);
        (
            place.number,
            place.status,
            place.suspended,
            place.parent,
            place.asker,
        ) = (0, Status::Running, false, None, None);
        self.vacant.push(id);
    }

    #[inline]
    pub fn contains(&self, id: Id) -> bool {
        self.places
            .get(id.0 as usize)
            .is_some_and(|place| place.number != 0)
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.places.len() - self.vacant.len()
    }

    pub fn started(&self) -> u64 {
        self.started
    }

    pub fn set_started(&mut self, started: u64) {
        self.started = started;
    }

    /// The intentions that have started or may have changed since the last call, and the numbers of those that ended.
    pub fn take_changes(&mut self) -> (Vec<Id>, Vec<u64>) {
        let next = Changes {
            started_before: self.started,
            ..Changes::default()
        };
        let changes = std::mem::replace(&mut **self.changes.get_or_insert_default(), next);
        let mut changed: Vec<Id> = changes
            .changed
            .into_iter()
            .filter(|&id| self.contains(id))
            .collect();
        changed.sort_unstable_by_key(|&id| self[id].number);
        (changed, changes.ended)
    }

    /// Oldest first.
    pub fn ids(&self) -> Vec<Id> {
        let mut ids: Vec<Id> = (0..self.places.len() as u32)
            .map(Id)
            .filter(|&id| self.contains(id))
            .collect();
        ids.sort_unstable_by_key(|&id| self[id].number);
        ids
    }
}

impl Index<Id> for Intentions {
    type Output = Intention;

    #[inline]
    fn index(&self, id: Id) -> &Intention {
        &self.places[id.0 as usize]
    }
}

impl IndexMut<Id> for Intentions {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Intention {
        if let Some(changes) = &mut self.changes {
            changes.note(id);
        }
        &mut self.places[id.0 as usize]
    }
}
