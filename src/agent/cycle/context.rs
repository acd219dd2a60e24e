//! What a thread lends to the agent that it runs.

use super::turn::Turn;
use crate::agent::cursor::Cursor;
use crate::agent::effect::{Effect, Effects};
use crate::agent::focus::{Command, Focus};
use crate::agent::host::{Host, Meter};
use crate::agent::intention::Frame;
use crate::agent::outbox::Outbox;
use crate::agent::program::Program;
use crate::agent::query_host::QueryHost;
use crate::agent::revision::Reviser;
use crate::agent::runtime::Runtime;
use crate::agent::state::State;
use crate::compile::{Code, Held};
use crate::footprint;
use crate::protocol::adapter::Change;
use crate::query::{Fallible, OnError, Query, Search, Solver, check_faults};
use crate::short_cuts::{ShortCut, ShortCuts};
use crate::term::{Bindings, Slots, Sym, Term};

/// Storage that outlasts each agent's turn, so that a turn allocates nothing.
#[derive(Default)]
pub(crate) struct Workspace {
    pub effects: Vec<Effect>,
    /// Whether transitions are put among the effects.
    pub is_observed: bool,
    pub meter: Option<Box<dyn Meter>>,
    short_cuts: ShortCuts,
    bindings: Bindings,
    focus: Focus,
    solver: Solver<Cursor>,
    spare_slots: Vec<Slots>,
    spare_stack: Vec<Frame>,
    spare_changes: Vec<Change>,
}

impl Workspace {
    #[inline]
    pub fn short_cuts(&self) -> ShortCuts {
        self.short_cuts
    }

    pub fn set_short_cuts(&mut self, short_cuts: ShortCuts) {
        self.short_cuts = short_cuts;
    }
}

/// The rules of the cycle take an agent's state and this. None of it belongs to the agent.
pub(in crate::agent) struct Context<'p> {
    pub(super) runtime: Runtime<'p>,
    pub(super) effects: Effects<'p>,
    /// The variables of the plan that is being tried or run.
    pub(super) bindings: &'p mut Bindings,
    pub(super) focus: &'p mut Focus,
    pub(super) turn: Turn,
    solver: &'p mut Solver<Cursor>,
    /// The emptied storage of finished frames.
    spare_slots: &'p mut Vec<Slots>,
    /// The emptied list of frames of the last intention that ended.
    spare_stack: &'p mut Vec<Frame>,
    spare_changes: &'p mut Vec<Change>,
}

/// How many emptied frames are kept for reuse, and the most slots that one of them may have.
const SPARE_SLOTS: usize = 32;

impl<'p> Context<'p> {
    #[inline]
    pub fn new(
        name: &'p Sym,
        program: &'p Program,
        host: &'p dyn Host,
        workspace: &'p mut Workspace,
    ) -> Context<'p> {
        footprint::enter(name);
        let limits = host.limits();
        let Workspace {
            effects,
            is_observed,
            meter,
            short_cuts,
            bindings,
            focus,
            solver,
            spare_slots,
            spare_stack,
            spare_changes,
        } = workspace;
        (bindings.max_depth, bindings.max_size) = (limits.term_depth, limits.term_size);
        let runtime = Runtime {
            name,
            program,
            host,
            limits,
            short_cuts: *short_cuts,
            meter: meter.as_deref(),
        };
        Context {
            runtime,
            effects: Effects::new(name, effects, *is_observed),
            bindings,
            focus,
            turn: Turn::default(),
            solver,
            spare_slots,
            spare_stack,
            spare_changes,
        }
    }

    #[inline]
    pub(super) fn program(&self) -> &'p Program {
        self.runtime.program
    }

    #[inline]
    pub(super) fn allows(&self, short_cut: ShortCut) -> bool {
        self.runtime.short_cuts.allow(short_cut)
    }

    /// The value, unless the work on terms that led to it had a fault.
    #[inline]
    pub(super) fn checked<T>(&self, value: T) -> Fallible<T> {
        check_faults(self.bindings, self.runtime.limits).map(|()| value)
    }

    #[inline]
    pub fn reviser<'a>(&'a mut self, state: &'a mut State) -> (Reviser<'a, 'p>, &'a mut Bindings) {
        (
            Reviser::new(
                state,
                &self.runtime,
                &mut self.effects,
                self.focus.intention(),
            ),
            self.bindings,
        )
    }

    #[inline]
    pub(super) fn outbox<'a>(&'a mut self, state: &'a mut State) -> Outbox<'a, 'p> {
        Outbox::new(state, &self.runtime, &mut self.effects)
    }

    #[inline]
    fn query<'a>(
        &'a mut self,
        state: &'a mut State,
    ) -> (&'a mut Solver<Cursor>, QueryHost<'a, 'p>, &'a mut Bindings) {
        (
            self.solver,
            QueryHost::new(state, &self.runtime, &mut self.effects, self.focus),
            self.bindings,
        )
    }

    /// Finds the first solution of a query, and keeps its bindings.
    #[inline(always)]
    pub(super) fn solve(
        &mut self,
        state: &mut State,
        code: &Held<Code>,
        start: u32,
        base: u32,
        on_error: OnError,
    ) -> Fallible<bool> {
        let (solver, mut host, bindings) = self.query(state);
        solver.first(&mut host, bindings, Query { code, start, base }, on_error)
    }

    /// Calls `visit` at every solution, until it returns false. No binding is kept.
    pub(super) fn solve_all(
        &mut self,
        state: &mut State,
        query: Query,
        visit: impl FnMut(&Bindings) -> bool,
    ) -> Fallible<()> {
        let (solver, mut host, bindings) = self.query(state);
        solver.each(&mut host, bindings, query, visit)
    }

    /// Binds these slots as the next solution of a search does.
    pub(super) fn bind_next(
        &mut self,
        state: &mut State,
        search: &mut Search<Cursor>,
        unbound: &[u32],
    ) -> Fallible<bool> {
        let has_roles = self.program().roles().is_some();
        let (_, mut host, bindings) = self.query(state);
        let found = search.bind_next(&mut host, bindings, unbound);
        // A loop over messages does not see those that its own rounds send or enable.
        if has_roles {
            search.drain_cursors(&mut host, |cursor| {
                matches!(cursor, Cursor::Protocol(_) | Cursor::Verdicts(_))
            });
        }
        found
    }

    /// Like `solve`, for a condition whose variables are in the bindings.
    pub(super) fn holds(&mut self, state: &mut State, formula: &Term) -> Fallible<bool> {
        let (solver, mut host, bindings) = self.query(state);
        solver.holds(&mut host, bindings, formula)
    }

    /// The template, free-standing, at each of the first `limit` solutions of a formula.
    pub fn find_all(
        &mut self,
        state: &mut State,
        template: &Term,
        formula: &Term,
        limit: usize,
    ) -> Fallible<Vec<Term>> {
        let (solver, mut host, bindings) = self.query(state);
        solver.find_all(&mut host, bindings, (template, formula), limit)
    }

    pub fn put_off(&mut self, command: Command) {
        self.focus.put_off(command);
    }

    /// An empty list for the adapter to report in.
    #[inline]
    pub(super) fn take_spare_changes(&mut self) -> Vec<Change> {
        std::mem::take(self.spare_changes)
    }

    #[inline]
    pub(super) fn keep_spare_changes(&mut self, emptied: Vec<Change>) {
        *self.spare_changes = emptied;
    }

    /// Leaves this many variables in the bindings, all unbound.
    #[inline(always)]
    pub fn renew_bindings(&mut self, count: u32) {
        if self.bindings.slots.capacity() == 0
            && let Some(spare) = self.spare_slots.pop()
        {
            // It has no storage to free.
            std::mem::forget(std::mem::replace(&mut self.bindings.slots, spare));
        }
        self.bindings.renew(count);
    }

    #[inline(always)]
    pub(super) fn recycle(&mut self, mut slots: Slots) {
        if self.spare_slots.len() < SPARE_SLOTS && (1..=SPARE_SLOTS).contains(&slots.capacity()) {
            slots.clear();
            self.spare_slots.push(slots);
        }
    }

    /// An empty list with room for one frame.
    #[inline]
    pub(super) fn new_stack(&mut self) -> Vec<Frame> {
        match self.spare_stack.capacity() {
            0 => Vec::with_capacity(1),
            _ => std::mem::take(self.spare_stack),
        }
    }

    #[inline]
    pub(super) fn recycle_stack(&mut self, frames: Vec<Frame>) {
        if frames.is_empty() && frames.capacity() == 1 {
            *self.spare_stack = frames;
        }
    }
}
