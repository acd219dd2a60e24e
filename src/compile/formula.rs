//! Compiles formulas to flat lists of ops.

use super::builtin::{FindBuiltin, Form, Gathering};
use super::code::{Code, Op};
use crate::term::{Function, Kind, Relation, Span, Sym, Term, deep, names};

/// Something that is a mistake in a source file, unless the project explains it.
pub(crate) enum Finding {
    UnknownAction(Sym, Option<Span>),
    NotANumber(Term, Option<Span>),
    /// An action that waits, in a context or a rule.
    Blocking(Term, Option<Span>),
    /// A name of the user's, in a condition or as a function.
    NeededAtOnce(Sym, Option<Span>),
}

pub(super) struct Compiler<'f> {
    pub code: Code,
    builtins: FindBuiltin,
    findings: &'f mut Vec<Finding>,
    /// The smallest known stretch of source around what is being compiled.
    pub span: Option<Span>,
    may_block: bool,
    /// The next action is a whole step.
    pub is_step: bool,
    /// How many of the formulas around this point have not yet consulted a belief. Jason copies its bindings only
    /// when one does, so what is bound before that stays bound even if the formula fails.
    unconsulted: u32,
    /// The last op may have made such a binding.
    must_settle: bool,
}

impl<'f> Compiler<'f> {
    pub fn new(term: &Term, builtins: FindBuiltin, findings: &'f mut Vec<Finding>) -> Compiler<'f> {
        let code = Code {
            term: term.clone(),
            vars: term.var_count(),
            ..Code::default()
        };
        Compiler {
            code,
            builtins,
            findings,
            span: term.span().cloned(),
            may_block: false,
            is_step: false,
            unconsulted: 0,
            must_settle: false,
        }
    }

    fn here(&self) -> u32 {
        self.code.ops.len() as u32
    }

    fn emit(&mut self, op: Op) -> usize {
        self.code.ops.push(op);
        self.code.ops.len() - 1
    }

    fn span_of(&self, term: &Term) -> Option<Span> {
        term.span().or(self.span.as_ref()).cloned()
    }

    /// A query outside a body, where nothing can wait.
    pub fn condition(&mut self, formula: &Term) -> u32 {
        self.may_block = false;
        let start = self.query(formula);
        self.may_block = true;
        start
    }

    pub fn query(&mut self, formula: &Term) -> u32 {
        let start = self.here();
        self.formula(formula);
        (self.unconsulted, self.must_settle) = (0, false);
        self.emit(Op::Exit);
        start
    }

    /// The query of an `if` or a `while`, after whose failure the plan goes on.
    pub fn guard(&mut self, formula: &Term) -> u32 {
        self.unconsulted = 1;
        self.query(formula)
    }

    fn settle(&mut self) {
        if std::mem::take(&mut self.must_settle) && self.unconsulted > 0 {
            self.emit(Op::Settle(self.unconsulted));
        }
    }

    /// The term with its functions replaced by variables, and the query that computes those.
    pub fn with_prelude(&mut self, term: &Term) -> (Term, Option<u32>) {
        let start = self.here();
        let term = self.lift_inside(term);
        (
            term,
            (self.here() > start)
                .then(|| self.emit(Op::Exit))
                .map(|_| start),
        )
    }

    fn formula(&mut self, formula: &Term) {
        deep(|| match (formula.kind(), formula.args()) {
            _ if formula.is_atom(&names::TRUE) => {}
            (Some(Kind::And), [first, second]) => {
                self.formula(first);
                self.settle();
                self.formula(second);
            }
            (Some(Kind::Or), [first, second]) => {
                self.unconsulted = 0;
                let either = self.emit(Op::Fail);
                self.formula(first);
                let jump = self.emit(Op::Fail);
                self.code.ops[either] = Op::Either(self.here());
                self.formula(second);
                self.code.ops[jump] = Op::Jump(self.here());
            }
            (Some(Kind::Not), [inner]) => self.behind_barrier(inner, |_| Op::Refute),
            _ => {
                let op = self.simple(formula);
                match op {
                    Some(Op::Call(_) | Op::Meta(_)) => self.unconsulted = 0,
                    Some(Op::Relate(relation, ..)) if relation != Relation::Univ => {}
                    _ => self.must_settle = !formula.is_ground(),
                }
                self.code.ops.extend(op);
            }
        });
    }

    fn simple(&mut self, formula: &Term) -> Option<Op> {
        Some(match (formula.kind(), formula.args()) {
            _ if formula.is_atom(&names::FALSE) => Op::Fail,
            (Some(Kind::Relation(Relation::Unify)), [left, right]) => {
                Op::Unify(self.lift(left), self.lift(right))
            }
            (Some(Kind::Relation(relation)), [left, right]) => {
                Op::Relate(relation, self.lift(left), self.lift(right))
            }
            (Some(Kind::Literal), _) if formula.is_internal_action() => {
                return self.action(formula);
            }
            (Some(Kind::Literal), _) if formula.namespace().is_none_or(Term::is_ground) => {
                Op::Call(self.lift_inside(formula))
            }
            // Braces around one formula, as in `{ a }`.
            (Some(Kind::Sequence), [only, rest]) if rest.is_atom(&names::TRUE) => {
                Op::Meta(only.clone())
            }
            _ => Op::Meta(self.lift_inside(formula)),
        })
    }

    fn behind_barrier(&mut self, formula: &Term, last: impl FnOnce(&mut Self) -> Op) {
        let (barrier, outer) = (self.emit(Op::Fail), self.unconsulted);
        (self.unconsulted, self.must_settle) = (outer + 1, false);
        self.formula(formula);
        self.settle();
        self.unconsulted = outer;
        let last = last(self);
        self.emit(last);
        self.code.ops[barrier] = Op::Barrier(self.here());
    }

    fn gather(
        &mut self,
        gathering: Gathering,
        template: &Term,
        formula: &Term,
        result: &Term,
    ) -> Op {
        // Errors inside count as false, so what can be no formula is refused first.
        if matches!(formula, Term::Num(_) | Term::Str(_)) {
            self.emit(Op::Meta(formula.clone()));
        }
        self.emit(Op::Gather);
        self.behind_barrier(formula, |compiler| Op::Keep(compiler.lift(template)));
        Op::Gathered(gathering, self.lift(result))
    }

    fn action(&mut self, call: &Term) -> Option<Op> {
        let name = call.name()?;
        let Some(action) = (self.builtins)(name.as_str()) else {
            self.findings
                .push(Finding::UnknownAction(name.clone(), self.span_of(call)));
            let is_step = std::mem::take(&mut self.is_step);
            if !is_step {
                let span = self.span_of(call);
                self.findings
                    .push(Finding::NeededAtOnce(name.clone(), span));
            }
            let call = self.lift_inside(call);
            return Some(Op::UserAction { call, is_step });
        };
        self.is_step = false;
        if !self.may_block && action.blocks(call) {
            self.findings
                .push(Finding::Blocking(call.clone(), self.span_of(call)));
        }
        Some(match (action.form, call.args()) {
            (Form::Gathers(Gathering::Count), [formula, count]) => {
                self.gather(Gathering::Count, &Term::Nil, formula, count)
            }
            (Form::Gathers(gathering), [template, formula, result])
                if gathering != Gathering::Count =>
            {
                self.gather(gathering, template, formula, result)
            }
            (Form::Truth, [result, formula]) => {
                let not = |formula: Term| Term::of_kind(Kind::Not, [formula]);
                let count = self.temporary();
                let gathered = self.gather(
                    Gathering::Count,
                    &Term::Nil,
                    &not(not(formula.clone())),
                    &count,
                );
                self.emit(gathered);
                Op::Action(action, Term::structure(name, [result.clone(), count]))
            }
            _ => Op::Action(action, self.lift_inside(call)),
        })
    }

    fn temporary(&mut self) -> Term {
        self.code.vars += 1;
        Term::var(self.code.vars - 1)
    }

    fn lift_inside(&mut self, term: &Term) -> Term {
        let mut has_function = false;
        term.walk(|part| {
            has_function |= matches!(part.kind(), Some(Kind::Function(_)))
                || !std::ptr::eq(part, term) && self.is_foreign(part);
            !has_function
        });
        if has_function {
            term.map_parts(|part| self.lift(part))
        } else {
            term.clone()
        }
    }

    /// Emits ops for the functions that need the agent, and leaves variables in their stead.
    fn lift(&mut self, term: &Term) -> Term {
        let (is_lifted, is_strict) = match term.kind() {
            Some(kind) if kind.is_code() => return term.clone(),
            Some(Kind::Function(Function::Count)) if let [formula] = term.args() => {
                let count = self.temporary();
                let gathered = self.gather(Gathering::Count, &Term::Nil, formula, &count);
                self.emit(gathered);
                return count;
            }
            Some(Kind::Function(function)) => (
                function.needs_agent(),
                // Jason refuses only these at load.
                function.is_operator(),
            ),
            _ => (self.is_foreign(term), false),
        };
        let is_number = |operand: &Term| {
            operand.is_var()
                || operand.as_number().is_some()
                || self.is_foreign(operand)
                || matches!(operand.kind(), Some(Kind::Function(_)))
        };
        if is_strict && let Some(wrong) = term.args().iter().find(|operand| !is_number(operand)) {
            self.findings
                .push(Finding::NotANumber(wrong.clone(), self.span_of(term)));
        }
        // A formula that is passed on is data, but its own actions are not functions.
        let is_connective = matches!(term.kind(), Some(Kind::And | Kind::Or | Kind::Not));
        let term = term.map_parts(|part| {
            if is_connective && part.is_literal() {
                self.lift_inside(part)
            } else {
                self.lift(part)
            }
        });
        if !is_lifted {
            return term;
        }
        if let Some(name) = term.name().filter(|_| self.is_foreign(&term)) {
            let span = self.span_of(&term);
            self.findings
                .push(Finding::NeededAtOnce(name.clone(), span));
        }
        let value = self.temporary();
        self.emit(Op::Function(term, value.clone()));
        value
    }

    /// A dotted name that is not built in: as an argument it may be a function of the user's.
    fn is_foreign(&self, term: &Term) -> bool {
        term.is_internal_action()
            && !term.is_control()
            && term
                .name()
                .is_some_and(|name| (self.builtins)(name.as_str()).is_none())
    }
}
