//! The search itself: runs ops, and backtracks when one fails.

use super::error::{Error, Fallible, check_faults};
use super::gathering::Gathered;
use super::host::{FunctionValue, SolverHost};
use super::stacks::{Alternative, Position, Stacks, TOP};
use super::{clauses, lasting, meta, relations};
use crate::compile::{Code, CodeRef, Form, Held, Op};
use crate::footprint;
use crate::limits::{Level, Limits};
use crate::term::{Bindings, Function, Kind, Mark, Sym, Term};

/// One less than a power of two.
const STEPS_BETWEEN_LOOKS: u32 = 1023;

/// Gives the number of steps after which to look again.
#[cold]
fn look_at_limits(steps: u32, limits: &Limits, bindings: &Bindings) -> Fallible<u32> {
    if steps > limits.query_steps || limits.alarm.is_at(Level::Cut) {
        bindings.take_fault();
        return Err(Error::limit(
            "a query does not end",
            "query_steps",
            limits.query_steps,
        ));
    }
    Ok((steps | STEPS_BETWEEN_LOOKS).min(limits.query_steps))
}

/// A query within some code, and the base of that code's variables.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    pub code: &'a Held<'a, Code>,
    pub start: u32,
    pub base: u32,
}

/// What an error in an action does, unless it is a limit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnError {
    /// As in a condition: say so, and count the action as false.
    Warn,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Progress {
    /// The bindings hold it. Resuming looks for the next.
    Solution,
    Exhausted,
    /// The budget is used up.
    Paused,
}

/// One search at a time, which is all in here and in the bindings. Its storage serves the next search too.
#[derive(Clone)]
pub(crate) struct Solver<C> {
    at: Position,
    /// The last op failed, or gave a solution.
    must_backtrack: bool,
    on_error: OnError,
    /// Counted against `query_steps`.
    pub(super) steps: u32,
    /// Beliefs may change between its solutions.
    is_lasting: bool,
    pub(super) stacks: Stacks<C>,
    /// The bindings that stay if the whole search fails, if there are any.
    pub(super) settled: Option<Mark>,
    gathered: Vec<Gathered>,
    /// The functions whose rules are being run, innermost last.
    functions: Vec<OpenFunction>,
}

#[derive(Clone)]
struct OpenFunction {
    /// The `caller` of the position at which its rule has a solution.
    returns_by: u32,
    /// Each function may take as many steps as a query, so the count of the query around it is set aside.
    outer_steps: u32,
}

impl<C> Default for Solver<C> {
    fn default() -> Self {
        Solver {
            at: Position {
                code: CodeRef::Program(0),
                op: 0,
                base: 0,
                caller: TOP,
            },
            must_backtrack: true,
            on_error: OnError::Fail,
            steps: 0,
            is_lasting: false,
            stacks: Stacks::new(),
            settled: None,
            gathered: Vec::new(),
            functions: Vec::new(),
        }
    }
}

impl<C> Solver<C> {
    pub(super) fn lasting() -> Self {
        Solver {
            is_lasting: true,
            ..Solver::default()
        }
    }

    /// The search before must have been stopped.
    #[inline]
    pub(super) fn start(&mut self, query: Query, on_error: OnError, bindings: &Bindings) {
        self.stacks.floor = bindings.slots.len();
        self.at = Position {
            code: query.code.to_ref(),
            op: query.start,
            base: query.base,
            caller: TOP,
        };
        (self.must_backtrack, self.on_error, self.steps) = (false, on_error, 0);
    }

    /// Drops the alternatives that are left. The bindings stay as they are.
    #[inline(always)]
    pub(super) fn stop(&mut self) {
        self.must_backtrack = true;
        self.stacks.clear();
        if !self.gathered.is_empty() || !self.functions.is_empty() {
            (self.gathered, self.functions) = Default::default();
        }
    }

    /// Searches for at most `budget` steps. The bindings must be as the last call left them.
    pub(super) fn resume<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
        budget: u64,
    ) -> Fallible<Progress> {
        let (table, limits, is_measured) = (host.code(), host.limits(), host.is_measured());
        let mut next_look = (self.steps | STEPS_BETWEEN_LOOKS).min(limits.query_steps);
        for _ in 0..budget {
            // The first try of a call and each later one are the same code, from another rank.
            let mut retries_from = None;
            let outcome = 'step: {
                if self.must_backtrack {
                    match self.stacks.pop_choice(&mut self.at, bindings) {
                        None => return Ok(Progress::Exhausted),
                        Some(Alternative::Clauses(from)) => retries_from = Some(from),
                        Some(other) => break 'step self.retry(other, host, bindings),
                    }
                }
                let (held, at) = (table.hold(&self.at.code), &mut self.at);
                let code = &*held;
                if is_measured && retries_from.is_none() {
                    host.measure(code, at.op);
                }
                let op = loop {
                    let op = &code.ops[at.op as usize];
                    if !matches!(op, Op::Relate(..) | Op::Unify(..)) {
                        break op;
                    }
                    match relations::test(op, at.base, bindings, limits) {
                        Ok(true) => at.op += 1,
                        Ok(false) => break 'step Ok(false),
                        Err(error) => break 'step Err(error),
                    }
                };
                match op {
                    Op::Call(literal) => self.call((code, literal), retries_from, host, bindings),
                    Op::Exit if at.caller == TOP => {
                        self.must_backtrack = true;
                        self.steps = self.steps.saturating_add(1);
                        return Ok(Progress::Solution);
                    }
                    Op::Exit => {
                        self.leave(bindings);
                        Ok(true)
                    }
                    op => self.execute(code, op, host, bindings),
                }
            };
            self.steps = self.steps.saturating_add(1);
            if self.steps > next_look {
                next_look = look_at_limits(self.steps, limits, bindings)?;
            }
            self.must_backtrack =
                match outcome.and_then(|holds| check_faults(bindings, limits).map(|()| holds)) {
                    Ok(holds) => !holds,
                    Err(error) => self.recover(error, host, bindings).map(|()| true)?,
                };
        }
        Ok(Progress::Paused)
    }

    #[inline(always)]
    fn call<'p>(
        &mut self,
        call @ (_, literal): (&Code, &Term),
        retries_from: Option<i64>,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
    ) -> Fallible<bool> {
        let (stacks, at) = (&mut self.stacks, &mut self.at);
        if retries_from.is_none()
            && let Some(holds) = clauses::ask_others(stacks, host, bindings, at, literal)?
        {
            return Ok(holds);
        }
        let from = retries_from.unwrap_or(clauses::FIRST);
        if self.is_lasting {
            return lasting::try_from(stacks, host, bindings, at, call, from);
        }
        clauses::try_from(stacks, host, bindings, at, call, from)
    }

    /// Runs one of the other ops. On success the position has moved on.
    #[inline(never)]
    fn execute<'p>(
        &mut self,
        code: &Code,
        op: &Op,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
    ) -> Fallible<bool> {
        let (stacks, at) = (&mut self.stacks, &mut self.at);
        let base = at.base;
        let holds = match op {
            Op::Meta(formula) => return meta::call(stacks, host, bindings, at, (code, formula)),
            Op::Function(call, result) => return self.call_function(call, result, host, bindings),
            Op::Action(action, call) => {
                let may_wait =
                    matches!(action.form, Form::Wait | Form::Send) && !stacks.is_nested();
                let outcome = host.perform(*action, call, (code, base), bindings, may_wait)?;
                return Ok(stacks.follow(at, outcome, bindings));
            }
            Op::UserAction { call, is_step } => {
                let call = bindings.resolve(call, base);
                let outcome = host.perform_user_action(call, *is_step, bindings)?;
                return Ok(stacks.follow(at, outcome, bindings));
            }
            Op::Either(other) => {
                stacks.push_choice(
                    Position {
                        op: *other,
                        ..at.clone()
                    },
                    Alternative::Resume,
                    bindings,
                );
                true
            }
            Op::Barrier(after) => {
                stacks.push_choice(
                    Position {
                        op: *after,
                        ..at.clone()
                    },
                    Alternative::Barrier,
                    bindings,
                );
                true
            }
            Op::Jump(to) => {
                at.op = *to;
                return Ok(true);
            }
            Op::Refute => {
                stacks.cut(|alternative| matches!(alternative, Alternative::Barrier));
                false
            }
            Op::Settle(count) => {
                if stacks.settle(*count as usize, bindings.mark()) {
                    self.settled = Some(bindings.mark());
                }
                true
            }
            Op::Gather => {
                let ops = &code.ops[at.op as usize + 1..];
                let counted = Gathered::counted(ops, base, host, bindings);
                let (gathered, next) = counted.unwrap_or((Gathered::default(), at.op + 1));
                self.gathered.push(gathered);
                at.op = next;
                return Ok(true);
            }
            Op::Keep(template) => {
                if let Some(gathered) = self.gathered.last_mut() {
                    gathered.keep(template, base, bindings, host.limits())?;
                }
                false
            }
            Op::Gathered(gathering, result) => {
                let value = self
                    .gathered
                    .pop()
                    .unwrap_or_default()
                    .into_value(*gathering, bindings);
                value.is_some_and(|value| bindings.unify(result, base, &value, 0))
            }
            Op::Fail => false,
            Op::Call(_) | Op::Unify(..) | Op::Relate(..) | Op::Exit => {
                unreachable!("`resume` runs these")
            }
        };
        at.op += u32::from(holds);
        Ok(holds)
    }

    /// Takes the alternative that backtracking has come to.
    #[inline(never)]
    fn retry<'p>(
        &mut self,
        alternative: Alternative<C>,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
    ) -> Fallible<bool> {
        match alternative {
            Alternative::Resume | Alternative::Barrier => Ok(true),
            Alternative::Clauses(_) => unreachable!("`resume` retries a call"),
            Alternative::Held(mut held) => {
                let code = host.code().hold(&self.at.code);
                let Op::Call(literal) = &code.ops[self.at.op as usize] else {
                    return Ok(false);
                };
                let (stacks, at) = (&mut self.stacks, &mut self.at);
                lasting::try_held(stacks, host, bindings, at, (&code, literal), &mut held)
            }
            Alternative::Answers(mut answers) => {
                let mark = bindings.mark();
                let Some(fits) = answers.try_next(host, bindings) else {
                    return Ok(false);
                };
                self.stacks
                    .push_choice_at(mark, self.at.clone(), Alternative::Answers(answers));
                Ok(fits)
            }
            Alternative::NoValue(query) => {
                self.steps = self
                    .functions
                    .pop()
                    .map_or(self.steps, |function| function.outer_steps);
                Err(Error::new(
                    "arithmetic",
                    format!(
                        "the function has no value: `{}` does not hold",
                        query.brief()
                    ),
                ))
            }
        }
    }

    /// Returns from a rule. A function keeps only its first solution.
    #[inline(always)]
    fn leave(&mut self, bindings: &mut Bindings) {
        self.stacks.free_slots(self.at.base, bindings);
        if let Some(function) = self
            .functions
            .pop_if(|function| function.returns_by == self.at.caller)
        {
            self.steps = function.outer_steps;
            if let Some(mark) = self
                .stacks
                .cut(|alternative| matches!(alternative, Alternative::NoValue(_)))
            {
                bindings.compact(mark);
            }
        }
        self.stacks.leave(&mut self.at);
    }

    #[inline(never)]
    fn call_function<'p>(
        &mut self,
        call: &Term,
        result: &Term,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
    ) -> Fallible<bool> {
        if let (Some(Kind::Function(Function::Length)), [whole]) = (call.kind(), call.args()) {
            let (whole, _) = bindings.deref(whole, self.at.base);
            footprint::note_ids_in(whole.as_str().map(|_| whole));
        }
        let call = bindings.resolve(call, self.at.base);
        match host.evaluate(&call, bindings)? {
            FunctionValue::Known(value) => {
                let holds = bindings.unify(result, self.at.base, &value, 0);
                self.at.op += u32::from(holds);
                Ok(holds)
            }
            FunctionValue::ByRule(rule) => {
                let args = call
                    .args()
                    .iter()
                    .cloned()
                    .chain([bindings.resolve(result, self.at.base)]);
                self.enter_function(&rule, Term::structure(&rule, args), host, bindings)
                    .map(|()| true)
            }
        }
    }

    fn enter_function<'p>(
        &mut self,
        rule: &Sym,
        query: Term,
        host: &impl SolverHost<'p>,
        bindings: &mut Bindings,
    ) -> Fallible<()> {
        // Each level holds compiled code, so it takes far more room than a rule's.
        let most = host.limits().rule_depth;
        if self.functions.len() >= most as usize / 100 {
            let what = format!("the function of the rule `{rule}` recurses too deep");
            return Err(Error::limit(&what, "rule_depth", most));
        }
        self.stacks.push_choice(
            self.at.clone(),
            Alternative::NoValue(query.clone()),
            bindings,
        );
        let (code, base) = meta::compile_here(&query, host.code(), bindings);
        let returns_by = self
            .stacks
            .enter_function(&mut self.at, CodeRef::Made(code), base);
        self.functions.push(OpenFunction {
            returns_by,
            outer_steps: std::mem::take(&mut self.steps),
        });
        Ok(())
    }

    /// Gives the error back if it ends the search.
    /// The rule of a function, and the formula of a `.findall`, are conditions like any other.
    #[cold]
    pub(super) fn recover<'p>(
        &self,
        error: Box<Error>,
        host: &mut impl SolverHost<'p>,
        bindings: &Bindings,
    ) -> Fallible<()> {
        bindings.take_fault();
        if error.is_limit() || self.on_error == OnError::Fail && !self.stacks.is_nested() {
            return Err(error);
        }
        warn_of(&error, &host.code().hold(&self.at.code), self.at.op, host);
        Ok(())
    }
}

pub(super) fn warn_of<'p>(error: &Error, code: &Code, op: u32, host: &mut impl SolverHost<'p>) {
    let written = match &code.ops[op as usize] {
        Op::Call(term) | Op::Action(_, term) | Op::UserAction { call: term, .. } => term.span(),
        _ => None,
    };
    if !error.message.is_empty() {
        host.warn(
            format!("{}; this counts as false", error.message),
            written.or(code.term.span()),
        );
    }
}
