//! Answers queries by backtracking, on stacks of its own.

mod clauses;
mod gathering;
mod special;
mod straight;

use self::straight::Straight;
use super::actions::Outcome;
use super::beliefs::Probe;
use super::code::{Code, Held, Op};
use super::cycle::Run;
use super::error::{Error, Fallible};
use super::state::State;
use super::{Meter, Site};
use crate::term::{Kind, Mark, Term};

/// Where a query goes on.
#[derive(Clone)]
struct Position<'p> {
    code: Held<'p, Code>,
    op: u32,
    base: u32,
    /// The place in `returns` to go to at the end of this code, or `TOP`.
    caller: u32,
}

const TOP: u32 = u32::MAX;

struct Choice<'p> {
    at: Position<'p>,
    mark: Mark,
    returns: u32,
    alternative: Alternative,
}

enum Alternative {
    Resume,
    Barrier,
    /// `at` is the call.
    Clauses {
        predicate: u32,
        from: i64,
        probe: Probe,
    },
    Answers(Box<Answers>),
}

/// It gets the state for its random numbers.
type Generator = dyn FnMut(&mut State) -> Option<Term>;

/// Terms to unify with a pattern, one after another.
pub(crate) struct Answers {
    pub pattern: Term,
    pub next: Box<Generator>,
    /// The terms have variables of their own.
    pub free_standing: bool,
}

#[derive(Default)]
pub(crate) struct Stacks<'p> {
    choices: Vec<Choice<'p>>,
    returns: Vec<Position<'p>>,
    gathered: Vec<gathering::Gathered>,
}

impl Stacks<'_> {
    #[inline(always)]
    pub fn capacity(&self) -> usize {
        self.choices.capacity() + self.returns.capacity() + self.gathered.capacity()
    }

    /// Inside a negation, a `.findall` or a rule that has more to do.
    pub fn is_in_rule(&self) -> bool {
        !self.returns.is_empty()
            || self
                .choices
                .iter()
                .any(|choice| matches!(choice.alternative, Alternative::Barrier))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum OnError {
    /// As in a condition: say so, and count the action as false.
    Warn,
    Fail,
}

impl<'p> Run<'p> {
    /// Finds the first solution and keeps its bindings.
    #[inline(always)]
    pub(crate) fn solve(
        &mut self,
        code: &Held<'p, Code>,
        query: u32,
        base: u32,
        on_error: OnError,
    ) -> Fallible<bool> {
        let mark = self.bindings.mark();
        match self.run_straight(code, query, base) {
            Straight::Holds if !self.bindings.is_faulted() => Ok(true),
            Straight::Fails if !self.bindings.is_faulted() => {
                self.bindings.undo(mark);
                Ok(false)
            }
            so_far => self.solve_rest(
                Position {
                    code: code.clone(),
                    op: query,
                    base,
                    caller: TOP,
                },
                mark,
                so_far,
                on_error,
            ),
        }
    }

    /// The same as a call, where speed matters less than size.
    #[inline(never)]
    pub(crate) fn solve_apart(
        &mut self,
        code: &Held<'p, Code>,
        query: u32,
        base: u32,
        on_error: OnError,
    ) -> Fallible<bool> {
        self.solve(code, query, base, on_error)
    }

    #[inline(never)]
    fn solve_rest(
        &mut self,
        start: Position<'p>,
        mark: Mark,
        so_far: Straight,
        on_error: OnError,
    ) -> Fallible<bool> {
        let found = match so_far {
            Straight::Branches(op) => match &start.code.ops[op as usize..] {
                [Op::Action(action, call), Op::Exit, ..] if on_error == OnError::Fail => self
                    .perform(action, call, start.base)
                    .map(|outcome| self.first_answer(outcome)),
                _ => self.search(
                    Position {
                        op,
                        ..start.clone()
                    },
                    on_error,
                    &mut |_| false,
                ),
            },
            Straight::Holds => Ok(true),
            Straight::Fails => Ok(false),
        };
        if matches!(found, Ok(true)) {
            self.bindings.compact(mark)
        } else {
            self.bindings.undo(mark)
        }
        match self.checked(()).err() {
            None => found,
            Some(error) if error.is_limit() || on_error == OnError::Fail => found.and(Err(error)),
            Some(error) => {
                self.bindings.undo(mark);
                self.warn_in_query(&error, &start);
                Ok(false)
            }
        }
    }

    /// Calls `each` at every solution, until it returns false. No binding is kept.
    pub(crate) fn solve_all(
        &mut self,
        code: &Held<'p, Code>,
        query: u32,
        base: u32,
        mut each: impl FnMut(&mut Self) -> bool,
    ) -> Fallible<()> {
        let mark = self.bindings.mark();
        let searched = self.search(
            Position {
                code: code.clone(),
                op: query,
                base,
                caller: TOP,
            },
            OnError::Warn,
            &mut each,
        );
        self.bindings.undo(mark);
        searched.and_then(|_| self.checked(()))
    }

    /// Compiles a formula whose variables are in the current bindings. Gives the code and its base.
    pub(crate) fn compile_here(&mut self, formula: &Term, base: u32) -> (Held<'p, Code>, u32) {
        let mut renaming = crate::term::Renaming::default();
        let code = Code::made(&self.bindings.export_with(formula, base, &mut renaming));
        let base = self.bindings.allocate(code.vars);
        for (number, &slot) in (0..code.vars).zip(&renaming.slots) {
            self.bindings.bind(base + number, Term::var(slot));
        }
        (Held::Made(code), base)
    }

    /// Like `solve`, for a formula known only now.
    pub(crate) fn solve_term(&mut self, formula: &Term) -> Fallible<bool> {
        let mark = self.bindings.mark();
        let (code, base) = self.compile_here(formula, 0);
        let found = self.solve_apart(&code, 0, base, OnError::Warn);
        if matches!(found, Ok(true)) {
            self.bindings.compact(mark)
        } else {
            self.bindings.undo(mark)
        }
        found
    }

    /// The template, free-standing, at each of the first `limit` solutions of a formula.
    pub(crate) fn find_all(
        &mut self,
        template: &Term,
        formula: &Term,
        limit: usize,
    ) -> Fallible<Vec<Term>> {
        let (mark, mut answers) = (self.bindings.mark(), Vec::new());
        let (code, base) = self.compile_here(formula, 0);
        let most = self.limits.term_size;
        let searched = self.solve_all(&code, 0, base, |run| {
            answers.push(run.bindings.export(template, 0));
            answers.len() < limit.min(most as usize + 1)
        });
        self.bindings.undo(mark);
        if answers.len() > most as usize {
            return Err(Error::limit(
                "a query has too many answers",
                "term_size",
                most,
            ));
        }
        searched.map(|()| answers)
    }

    /// The value, unless a term on the way to it had a fault.
    #[inline(always)]
    pub(crate) fn checked<T>(&mut self, value: T) -> Fallible<T> {
        if self.bindings.is_faulted() {
            self.fault().map(|()| value)
        } else {
            Ok(value)
        }
    }

    #[cold]
    fn fault(&mut self) -> Fallible<()> {
        self.bindings
            .take_fault()
            .map_or(Ok(()), |fault| Err(Error::from_fault(fault, self.limits)))
    }

    /// True if it stopped at a solution.
    #[inline(never)]
    fn search(
        &mut self,
        start: Position<'p>,
        on_error: OnError,
        wants_more: &mut dyn FnMut(&mut Self) -> bool,
    ) -> Fallible<bool> {
        let floor = (
            self.stacks.choices.len(),
            self.stacks.returns.len(),
            self.stacks.gathered.len(),
        );
        let (mut at, mut steps) = (start, 0_u32);
        let found = 'search: loop {
            if let Some(meter) = self.meter {
                self.meter_query(meter, &at);
            }
            let mut outcome = match at.code.ops[at.op as usize] {
                Op::Exit if at.caller != TOP => {
                    self.leave_rule(&mut at);
                    continue;
                }
                Op::Exit if wants_more(self) => Ok(false),
                Op::Exit => break Ok(true),
                _ => self.execute(&mut at),
            };
            loop {
                steps = steps.saturating_add(1);
                if steps > self.limits.query_steps {
                    break 'search Err(Error::limit(
                        "a query does not end",
                        "query_steps",
                        self.limits.query_steps,
                    ));
                }
                match outcome.and_then(|succeeded| self.checked(succeeded)) {
                    Ok(true) => break,
                    Ok(false) => {}
                    Err(error) if error.is_limit() || on_error == OnError::Fail => {
                        break 'search Err(error);
                    }
                    Err(error) => self.warn_in_query(&error, &at),
                }
                if self.stacks.choices.len() == floor.0 {
                    break 'search Ok(false);
                }
                outcome = self.backtrack(&mut at);
            }
        };
        self.stacks.choices.truncate(floor.0);
        self.stacks.returns.truncate(floor.1);
        self.stacks.gathered.truncate(floor.2);
        if found.is_err() {
            self.bindings.take_fault();
        }
        found
    }

    /// Charges a rule's ops to the rule, and others to the step or context that asked.
    #[cold]
    fn meter_query(&self, meter: &dyn Meter, at: &Position) {
        let frame = self
            .current
            .filter(|_| self.in_step)
            .and_then(|id| self.state.intentions[id].frames.last());
        match (at.code.term.kind(), frame) {
            (Some(Kind::Rule), _) => meter.enter(Site::Rule, &at.code.term, &Term::Nil, at.op == 0),
            (Some(Kind::Plan), None) => {
                meter.enter(Site::Context, &at.code.term, &Term::Nil, false)
            }
            (Some(Kind::Plan), Some(frame))
                if let Some(step) = at.code.steps.get(frame.last as usize) =>
            {
                meter.enter(Site::Step, &at.code.term, &step.source, false);
            }
            _ => {}
        }
    }

    /// Runs one op. On success `at` has moved on.
    #[inline]
    fn execute(&mut self, at: &mut Position<'p>) -> Fallible<bool> {
        let code = at.code.clone();
        let base = at.base;
        let succeeded = match &code.ops[at.op as usize] {
            Op::Call(literal) => return self.call(at, literal),
            Op::Meta(formula) => return self.call_meta(at, formula),
            Op::Function(call, value) => return self.call_function(at, call, value),
            Op::Unify(left, right) => self.bindings.unify(left, base, right, base),
            Op::Relate(relation, left, right) => self.relate(*relation, left, right, base)?,
            Op::Action(action, call) => {
                let outcome = self.perform(action, call, base)?;
                return Ok(self.follow(at, outcome));
            }
            Op::External(call) => {
                let outcome = self.call_external(call, base)?;
                return Ok(self.follow(at, outcome));
            }
            Op::Either(other) => self.push_choice(
                Position {
                    op: *other,
                    ..at.clone()
                },
                Alternative::Resume,
            ),
            Op::Barrier(after) => self.push_choice(
                Position {
                    op: *after,
                    ..at.clone()
                },
                Alternative::Barrier,
            ),
            Op::Jump(to) => {
                at.op = *to;
                return Ok(true);
            }
            Op::Refute => {
                while self
                    .stacks
                    .choices
                    .pop()
                    .is_some_and(|choice| !matches!(choice.alternative, Alternative::Barrier))
                {
                }
                false
            }
            Op::Gather => {
                at.op = self.start_gathering(&code, at.op, base);
                return Ok(true);
            }
            Op::Keep(template) => self.keep(template, base)?,
            Op::Gathered(gathering, result) => self.finish_gathering(*gathering, result, base),
            Op::Fail | Op::Exit => false,
        };
        at.op += u32::from(succeeded);
        Ok(succeeded)
    }

    #[inline]
    fn push_choice(&mut self, at: Position<'p>, alternative: Alternative) -> bool {
        let (mark, returns) = (self.bindings.mark(), self.stacks.returns.len() as u32);
        self.stacks.choices.push(Choice {
            at,
            mark,
            returns,
            alternative,
        });
        true
    }

    /// Goes on after an action. Its answers, if it has several, are tried by backtracking into them.
    #[inline]
    fn follow(&mut self, at: &mut Position<'p>, outcome: Outcome) -> bool {
        match outcome {
            Outcome::No => false,
            Outcome::Yes => {
                at.op += 1;
                true
            }
            Outcome::Answers(answers) => {
                self.push_choice(
                    Position {
                        op: at.op + 1,
                        ..at.clone()
                    },
                    Alternative::Answers(answers),
                );
                false
            }
        }
    }

    fn backtrack(&mut self, at: &mut Position<'p>) -> Fallible<bool> {
        let Some(choice) = self.stacks.choices.pop() else {
            return Ok(false);
        };
        self.bindings.undo(choice.mark);
        self.stacks.returns.truncate(choice.returns as usize);
        *at = choice.at;
        match choice.alternative {
            Alternative::Resume | Alternative::Barrier => Ok(true),
            Alternative::Clauses {
                predicate,
                from,
                probe,
            } => {
                let code = at.code.clone();
                let Op::Call(literal) = &code.ops[at.op as usize] else {
                    return Ok(false);
                };
                self.try_clauses(at, literal, predicate, from, probe)
            }
            Alternative::Answers(mut answers) => {
                let Some(answer) = (answers.next)(self.state) else {
                    return Ok(false);
                };
                let base = if answers.free_standing {
                    self.bindings.allocate(answer.var_count())
                } else {
                    0
                };
                let unified = self.bindings.unify(&answers.pattern, 0, &answer, base);
                self.stacks.choices.push(Choice {
                    at: at.clone(),
                    alternative: Alternative::Answers(answers),
                    ..choice
                });
                Ok(unified)
            }
        }
    }

    /// Continues in other code, and afterwards at the next op here.
    #[inline]
    fn enter(&mut self, at: &mut Position<'p>, code: Held<'p, Code>, base: u32) -> Fallible<bool> {
        at.op += 1;
        if matches!(code.ops[0], Op::Exit) {
            return Ok(true);
        }
        let is_last = matches!(at.code.ops[at.op as usize], Op::Exit);
        let caller = if is_last {
            at.caller
        } else {
            self.stacks.returns.len() as u32
        };
        let outer = std::mem::replace(
            at,
            Position {
                code,
                op: 0,
                base,
                caller,
            },
        );
        if !is_last {
            self.stacks.returns.push(outer);
        }
        let open = self
            .stacks
            .returns
            .len()
            .max(self.stacks.choices.len())
            .max(base as usize / 4);
        if open > self.limits.rule_depth as usize {
            let rule = at
                .code
                .term
                .args()
                .first()
                .map_or(String::new(), Term::brief);
            return Err(Error::limit(
                &format!("the rule for `{rule}` recurses too deep"),
                "rule_depth",
                self.limits.rule_depth,
            ));
        }
        Ok(true)
    }

    #[inline]
    fn leave_rule(&mut self, at: &mut Position<'p>) {
        let stacks = &mut self.stacks;
        let is_needed_again = stacks
            .choices
            .last()
            .is_some_and(|choice| choice.returns > at.caller);
        let caller = at.caller as usize;
        *at = stacks.returns[caller].clone();
        if !is_needed_again {
            stacks.returns.truncate(caller);
        }
    }

    #[cold]
    fn warn_in_query(&mut self, error: &Error, at: &Position) {
        self.bindings.take_fault();
        let written = match &at.code.ops[at.op as usize] {
            Op::Call(term) | Op::Action(_, term) | Op::External(term) => term.span(),
            _ => None,
        };
        if !error.message.is_empty() {
            self.warn(
                format!("{}; this counts as false", error.message),
                written.or(at.code.term.span()),
            );
        }
    }
}
