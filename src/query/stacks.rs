//! The stacks of a search: where it can go back to, and where it goes on after a rule.

use super::error::{Error, Fallible};
use super::host::{Clause, SolverHost};
use super::outcome::{Answers, Outcome, Source};
use crate::compile::{Code, CodeRef};
use crate::limits::Limits;
use crate::term::{Bindings, Mark, Term};

/// Where a query goes on.
#[derive(Clone)]
pub(super) struct Position {
    pub code: CodeRef,
    pub op: u32,
    pub base: u32,
    /// The index of the position to return to at the end of this code, or `TOP`.
    pub caller: u32,
}

pub(super) const TOP: u32 = u32::MAX;

#[derive(Clone)]
pub(super) struct Choice<C> {
    pub at: Position,
    pub mark: Mark,
    returns: u32,
    pub alternative: Alternative<C>,
}

#[derive(Clone)]
pub(super) enum Alternative<C> {
    Resume,
    Barrier,
    /// Those from this rank on. The position is that of the call.
    Clauses(i64),
    /// The same, in a search that lasts while beliefs change.
    Held(Box<Held>),
    Answers(Box<Answers<C>>),
    /// Reached if the rule of a function has no solution. It holds the query of that rule.
    NoValue(Term),
}

/// How far a scan has come, and the fact that was its next when it took the last.
#[derive(Clone)]
pub(super) struct Held {
    pub from: i64,
    pub fact: Term,
    /// The scan then goes on behind the fact.
    pub is_removed: bool,
}

impl Held {
    /// Finds out from the scan's next clause whether the fact has been removed.
    pub fn check(&mut self, next: Option<&Clause>) {
        if !self.is_removed && next.is_none_or(|it| it.rule.is_some() || it.head != self.fact) {
            (self.is_removed, self.from) = (true, self.from + 1);
        }
    }
}

#[derive(Clone)]
pub(super) struct Stacks<C> {
    pub choices: Vec<Choice<C>>,
    pub returns: Vec<Position>,
    /// It starts with those of the call that is being made, at base 0.
    pub args: Vec<Term>,
    /// The first slot after those that are unbound among them.
    pub passed: u32,
    /// How many slots belong to whoever started the search.
    pub floor: u32,
}

/// Room for more entries than this is given back when a search ends.
const KEPT_ROOM: usize = 1024;

impl<C> Stacks<C> {
    pub const fn new() -> Self {
        Stacks {
            choices: Vec::new(),
            returns: Vec::new(),
            args: Vec::new(),
            passed: 0,
            floor: 0,
        }
    }

    #[inline]
    pub fn clear(&mut self) {
        self.choices.clear();
        self.returns.clear();
        self.args.iter_mut().for_each(|arg| arg.set(Term::Nil));
        if self.choices.capacity().max(self.returns.capacity()) > KEPT_ROOM {
            *self = Stacks::new();
        }
    }

    /// Works out the arguments of a call.
    #[inline(always)]
    pub fn load_args(&mut self, written: &[Term], base: u32, bindings: &Bindings) -> &[Term] {
        if self.args.len() < written.len() {
            self.args.resize(written.len(), Term::Nil);
        }
        let args = &mut self.args[..written.len()];
        self.passed = bindings.load(written, base, args);
        args
    }

    /// Frees the slots from `first` on, as far as neither an alternative nor an older slot needs them.
    #[inline(always)]
    pub fn free_slots(&self, first: u32, bindings: &mut Bindings) {
        let marked = self.choices.last().map_or(self.floor, |it| it.mark.slots);
        bindings.free_from(first, marked);
    }

    /// Inside a negation, a `.findall` or a rule that has more to do.
    pub fn is_nested(&self) -> bool {
        !self.returns.is_empty()
            || self
                .choices
                .iter()
                .any(|choice| matches!(choice.alternative, Alternative::Barrier))
    }

    #[inline]
    pub fn push_choice(&mut self, at: Position, alternative: Alternative<C>, bindings: &Bindings) {
        self.push_choice_at(bindings.mark(), at, alternative);
    }

    /// Backtracking to it also undoes what has been bound since the mark.
    #[inline]
    pub fn push_choice_at(&mut self, mark: Mark, at: Position, alternative: Alternative<C>) {
        let returns = self.returns.len() as u32;
        self.choices.push(Choice {
            at,
            mark,
            returns,
            alternative,
        });
    }

    /// Undoes all that was done since the latest choice, and moves `at` there.
    #[inline]
    pub fn pop_choice(
        &mut self,
        at: &mut Position,
        bindings: &mut Bindings,
    ) -> Option<Alternative<C>> {
        let choice = self.choices.pop()?;
        bindings.undo(choice.mark);
        self.returns.truncate(choice.returns as usize);
        *at = choice.at;
        Some(choice.alternative)
    }

    /// Drops the choices down to and with the latest that `is_last` picks, and gives its mark.
    pub fn cut(&mut self, is_last: impl Fn(&Alternative<C>) -> bool) -> Option<Mark> {
        std::iter::from_fn(|| self.choices.pop())
            .find(|choice| is_last(&choice.alternative))
            .map(|choice| choice.mark)
    }

    /// Moves the marks of the latest `count` choices, as far as they are barriers.
    /// Says whether there were fewer choices, and nothing but barriers.
    pub fn settle(&mut self, count: usize, mark: Mark) -> bool {
        for choice in self.choices.iter_mut().rev().take(count) {
            if !matches!(choice.alternative, Alternative::Barrier) {
                return false;
            }
            choice.mark = mark;
        }
        let is_final = self.choices.len() < count;
        if is_final {
            self.floor = mark.slots;
        }
        is_final
    }

    /// Goes on after an action. Its answers, if it has several, are tried by backtracking into them.
    #[inline]
    pub fn follow(&mut self, at: &mut Position, outcome: Outcome<C>, bindings: &Bindings) -> bool {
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
                    bindings,
                );
                false
            }
        }
    }

    /// Continues in other code, and afterwards at the next op of `caller`, in which `at` is now.
    #[inline(always)]
    pub fn enter(
        &mut self,
        at: &mut Position,
        caller: &Code,
        (code, callee): (CodeRef, &Code),
        base: u32,
        limits: &Limits,
    ) -> Fallible<()> {
        at.op += 1;
        if callee.ends_at(0) {
            return Ok(());
        }
        let is_last = caller.ends_at(at.op);
        // Field by field, as a copy of what has just been written would stall the processor.
        let outer = Position {
            code: std::mem::replace(&mut at.code, code),
            op: std::mem::take(&mut at.op),
            base: std::mem::replace(&mut at.base, base),
            caller: at.caller,
        };
        if !is_last {
            at.caller = self.returns.len() as u32;
            self.returns.push(outer);
        }
        let open = self
            .returns
            .len()
            .max(self.choices.len())
            .max(base as usize / 4);
        if open > limits.rule_depth as usize {
            Err(too_deep(callee, limits))
        } else {
            Ok(())
        }
    }

    /// Like `enter`, but it always comes back through [`Stacks::leave`]. Gives the index that it returns by.
    pub fn enter_function(&mut self, at: &mut Position, code: CodeRef, base: u32) -> u32 {
        at.op += 1;
        let caller = self.returns.len() as u32;
        self.returns.push(std::mem::replace(
            at,
            Position {
                code,
                op: 0,
                base,
                caller,
            },
        ));
        caller
    }

    #[inline]
    pub fn leave(&mut self, at: &mut Position) {
        let is_needed_again = self
            .choices
            .last()
            .is_some_and(|choice| choice.returns > at.caller);
        let caller = at.caller as usize;
        if is_needed_again {
            *at = self.returns[caller].clone();
        } else {
            *at = self.returns.swap_remove(caller);
            self.returns.truncate(caller);
        }
    }
}

#[cold]
fn too_deep(code: &Code, limits: &Limits) -> Box<Error> {
    let head = code
        .term
        .as_rule()
        .map_or(&code.term, |rule| rule.head)
        .brief();
    Error::limit(
        &format!("the rule for `{head}` recurses too deep"),
        "rule_depth",
        limits.rule_depth,
    )
}

impl<C> Answers<C> {
    /// Unifies the next answer with the pattern, and says whether it fits. `None` after the last.
    #[inline]
    pub(super) fn try_next<'p>(
        &mut self,
        host: &mut impl SolverHost<'p, Cursor = C>,
        bindings: &mut Bindings,
    ) -> Option<bool> {
        let answer = match &mut self.source {
            Source::Values(values) => values.next()?,
            Source::Cursor(cursor) => host.advance(cursor)?,
        };
        let base = if self.free_standing {
            bindings.allocate(answer.var_count())
        } else {
            0
        };
        Some(bindings.unify(&self.pattern, 0, &answer, base))
    }
}
