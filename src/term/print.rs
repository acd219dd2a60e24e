//! Terms as text, in the form that Jason prints and that the parser reads back.

use std::collections::HashMap;
use std::fmt::{self, Result, Write};

use super::{
    Collection, Function, Kind, Plan, Prefix, Rule, Step, Term, Var, VarName, deep, names,
};

/// Writes what the handle of a set, queue or map stands for, or declines.
type Handles<'h> = &'h dyn Fn(&Term, &mut dyn Write) -> Option<Result>;

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> Result {
        self.write_as_source(f, &|_, _| None)
    }
}

impl fmt::Debug for Term {
    fn fmt(&self, f: &mut fmt::Formatter) -> Result {
        fmt::Display::fmt(self, f)
    }
}

impl Term {
    pub fn write_as_source(&self, out: &mut dyn Write, handles: Handles) -> Result {
        let mut printer = Printer::new(out, handles);
        let is_lone_step = self.as_compound().is_some_and(|code| match code.kind {
            Kind::Prefixed(prefix) => !code.braced && prefix.is_step(),
            _ if let Step::Sequence { rest, .. } = self.as_step() => {
                !code.braced && rest.is_atom(&names::TRUE)
            }
            _ => false,
        });
        if is_lone_step {
            printer.body(self)
        } else {
            printer.term(self)
        }
    }

    /// Code that was taken out of a plan has no braces here, as in Jason, so this may not read back.
    pub fn write_for_program(&self, out: &mut dyn Write, handles: Handles) -> Result {
        let mut printer = Printer::new(out, handles);
        printer.reads_back = false;
        printer.term(self)
    }

    /// As `.print` shows it: a string loses its quotes.
    pub fn to_plain(&self) -> String {
        let mut text = String::new();
        match self.as_str() {
            Some(plain) => text.push_str(plain),
            None => drop(self.write_for_program(&mut text, &|_, _| None)),
        }
        text
    }

    /// See [`plan_text`].
    pub fn write_code(&self, out: &mut dyn Write) -> Result {
        Printer::new(out, &|_, _| None).code(self)
    }

    /// `Infinity` and `NaN` would be read back as variables, so this writes them as divisions.
    pub fn readable(&self) -> Term {
        match self {
            _ if let Some(number) = self.as_number().filter(|number| !number.is_finite()) => {
                let dividend = if number.is_nan() {
                    0.0
                } else {
                    number.signum()
                };
                Term::of_kind(
                    Kind::Function(Function::Divide),
                    [Term::num(dividend), Term::num(0.0)],
                )
            }
            _ => self.map_parts(Term::readable),
        }
    }

    /// At most about a line, for messages.
    pub fn brief(&self) -> String {
        struct Limited(String);
        impl Write for Limited {
            fn write_str(&mut self, text: &str) -> Result {
                self.0.extend(text.chars().take(121));
                if self.0.chars().count() > 120 {
                    Err(fmt::Error)
                } else {
                    Ok(())
                }
            }
        }
        let mut text = Limited(String::new());
        match write!(text, "{self}") {
            Ok(()) => text.0,
            Err(_) => text.0.chars().take(120).chain("...".chars()).collect(),
        }
    }
}

/// A plan, rule, trigger or body as it stands in a source file, without braces or the final period.
pub(crate) fn plan_text(code: &Term) -> String {
    let mut text = String::new();
    code.write_code(&mut text)
        .map_or_else(|_| String::new(), |()| text)
}

struct Printer<'w> {
    out: &'w mut dyn Write,
    /// Which variable first used each name, so that two variables never print alike.
    owners: HashMap<VarName, u32>,
    /// False for the text that a program prints, which is as Jason has it.
    reads_back: bool,
    handles: Handles<'w>,
}

impl<'w> Printer<'w> {
    fn new(out: &'w mut dyn Write, handles: Handles<'w>) -> Printer<'w> {
        Printer {
            out,
            owners: HashMap::new(),
            reads_back: true,
            handles,
        }
    }

    fn text(&mut self, text: &str) -> Result {
        self.out.write_str(text)
    }

    fn term(&mut self, term: &Term) -> Result {
        match term {
            Term::Atom(name) => self.text(name.as_str()),
            Term::Num(number) => self.number(number.get()),
            Term::Str(text) => self.string(text.as_str()),
            Term::Var(var) => self.var(*var),
            Term::Nil | Term::Cons(_) => deep(|| self.list(term)),
            Term::Compound(compound) => deep(|| self.compound(term, compound.kind)),
        }
    }

    fn number(&mut self, number: f64) -> Result {
        let magnitude = number.abs();
        if number.is_infinite() {
            self.text(if number > 0.0 {
                "Infinity"
            } else {
                "-Infinity"
            })
        } else if number.fract() == 0.0 && magnitude < i64::MAX as f64 {
            write!(self.out, "{}", number as i64)
        } else if number.is_nan() || (1e-3..1e7).contains(&magnitude) {
            write!(self.out, "{number}")
        } else {
            let text = format!("{number:E}");
            self.text(&if text.contains('.') {
                text
            } else {
                text.replace('E', ".0E")
            })
        }
    }

    fn string(&mut self, text: &str) -> Result {
        self.text("\"")?;
        for run in text.split_inclusive(['"', '\\', '\n', '\r']) {
            let escape = match run.as_bytes().last() {
                Some(b'"') => "\\\"",
                Some(b'\\') => "\\\\",
                Some(b'\n') => "\\n",
                Some(b'\r') => "\\r",
                _ => "",
            };
            self.text(&run[..run.len() - usize::from(!escape.is_empty())])?;
            self.text(escape)?;
        }
        self.text("\"")
    }

    fn var(&mut self, var: Var) -> Result {
        let name = var.name().as_str();
        if name.starts_with('_') {
            write!(self.out, "_{}", var.index())
        } else if *self.owners.entry(var.name()).or_insert(var.index()) == var.index() {
            self.text(name)
        } else {
            write!(self.out, "{name}__{}", var.index())
        }
    }

    fn separated<'t>(
        &mut self,
        terms: impl IntoIterator<Item = &'t Term>,
        in_list: bool,
    ) -> Result {
        for (at, term) in terms.into_iter().enumerate() {
            self.text(if at > 0 { "," } else { "" })?;
            self.wrapped(
                term,
                in_list && self.reads_back && term.kind() == Some(Kind::Not),
            )?;
        }
        Ok(())
    }

    fn wrapped(&mut self, term: &Term, parentheses: bool) -> Result {
        self.text(if parentheses { "(" } else { "" })?;
        self.term(term)?;
        self.text(if parentheses { ")" } else { "" })
    }

    fn list(&mut self, list: &Term) -> Result {
        self.text("[")?;
        self.separated(list.items(), true)?;
        if !matches!(list.end(), Term::Nil) {
            self.text("|")?;
            self.term(list.end())?;
        }
        self.text("]")
    }

    fn infix(&mut self, operator: &str, args: &[Term], tighter_than_not: bool) -> Result {
        let wraps_not = tighter_than_not && self.reads_back;
        let wrap = |side: &Term| wraps_not && side.kind() == Some(Kind::Not);
        self.text("(")?;
        for (at, side) in args.iter().enumerate() {
            self.text(if at > 0 { operator } else { "" })?;
            self.wrapped(side, wrap(side))?;
        }
        self.text(")")
    }

    fn call(&mut self, name: &str, args: &[Term]) -> Result {
        self.text(name)?;
        if !args.is_empty() {
            self.text("(")?;
            self.separated(args, false)?;
            self.text(")")?;
        }
        Ok(())
    }

    fn compound(&mut self, term: &Term, kind: Kind) -> Result {
        let args = term.args();
        match kind {
            Kind::Literal if term.is_control() => self.braced(term),
            Kind::Literal | Kind::Decorated => self.literal(term),
            Kind::Function(Function::Negate) if let [operand] = args => {
                self.text("(-")?;
                self.wrapped(operand, operand.as_number().is_some())?;
                self.text(")")
            }
            Kind::Function(f @ (Function::Div | Function::Mod)) => {
                self.infix(&format!(" {} ", f.text()), args, true)
            }
            Kind::Function(function) if function.is_operator() => {
                self.infix(function.text(), args, true)
            }
            Kind::Function(function) => self.call(function.text(), args),
            Kind::And => self.infix(" & ", args, false),
            Kind::Or => self.infix(" | ", args, false),
            Kind::Not => self.call("not ", args),
            Kind::Relation(relation) => self.infix(&format!(" {} ", relation.text()), args, true),
            Kind::Handle(_) if let Some(written) = (self.handles)(term, self.out) => written,
            Kind::Handle(Collection::Set) => self.call("set", args),
            Kind::Handle(Collection::Queue) => self.call("queue", args),
            Kind::Handle(Collection::Map) => self.call("map", args),
            Kind::Prefixed(_) | Kind::Sequence if !self.reads_back && !term.is_braced() => {
                self.body(term)
            }
            Kind::Plan if !self.reads_back && !term.is_braced() => {
                self.code(term).and_then(|()| self.text("."))
            }
            // The rules of a list may each have an `X` of their own.
            Kind::Rule if !self.reads_back => {
                let outer = std::mem::take(&mut self.owners);
                self.braced(term).map(|()| self.owners = outer)
            }
            Kind::Prefixed(_) | Kind::Sequence | Kind::Plan | Kind::Rule => self.braced(term),
        }
    }

    fn literal(&mut self, literal: &Term) -> Result {
        if let Some(namespace) = literal.namespace() {
            self.term(namespace)?;
            self.text("::")?;
        }
        self.text(if literal.is_negated() { "~" } else { "" })?;
        match literal.name().filter(|_| literal.is_literal()) {
            Some(name) => self.call(name.as_str(), literal.args())?,
            None => self.separated(literal.args(), false)?,
        }
        if matches!(literal.annots(), Term::Nil) {
            Ok(())
        } else {
            self.list(literal.annots())
        }
    }

    fn braced(&mut self, code: &Term) -> Result {
        self.text("{ ")?;
        self.code(code)?;
        self.text(" }")
    }

    fn code(&mut self, code: &Term) -> Result {
        if let Some(Rule { head, body }) = code.as_rule() {
            self.term(head)?;
            self.clause(" :- ", body, true)
        } else if let Some(plan) = code.as_plan() {
            self.plan(plan)
        } else {
            self.body(code)
        }
    }

    fn plan(&mut self, plan: Plan) -> Result {
        if !matches!(plan.label(), Term::Nil) {
            self.clause("@", plan.label(), true)?;
            self.text(" ")?;
        }
        self.body(plan.trigger())?;
        self.clause(" : ", plan.context(), !plan.context().is_atom(&names::TRUE))?;
        if let Some(condition) = plan.goal_condition() {
            self.clause(" <: ", condition, true)?;
        }
        if !plan.body().is_atom(&names::TRUE) {
            self.text(" <- ")?;
            self.body(plan.body())?;
        }
        if plan.subplans().next().is_none() {
            return Ok(());
        }
        self.text(". { ")?;
        for subplan in plan.subplans() {
            deep(|| self.plan(subplan))?;
            let ends_in_brace = subplan.subplans().next().is_some();
            self.text(if ends_in_brace { " " } else { ". " })?;
        }
        self.text("}")
    }

    fn clause(&mut self, keyword: &str, term: &Term, present: bool) -> Result {
        if present {
            self.text(keyword).and_then(|()| self.term(term))
        } else {
            Ok(())
        }
    }

    fn body(&mut self, mut body: &Term) -> Result {
        while let Step::Sequence { first, rest } = body.as_step() {
            deep(|| self.body(first))?;
            if rest.is_atom(&names::TRUE) {
                return Ok(());
            }
            self.text("; ")?;
            body = rest;
        }
        match body.as_step() {
            _ if let Some(trigger) = body.as_trigger() => {
                self.prefixed(trigger.prefix, trigger.literal)
            }
            Step::Prefixed(prefix, operand) => self.prefixed(prefix, operand),
            Step::If {
                condition,
                then,
                otherwise,
            } => {
                self.control("if ", condition, then)?;
                otherwise.map_or(Ok(()), |block| self.block(" else { ", block))
            }
            Step::For { condition, body } => self.control("for ", condition, body),
            Step::While { condition, body } => self.control("while ", condition, body),
            Step::Fork {
                needs_all,
                branches,
            } => self.fork(if needs_all { " |&| " } else { " ||| " }, branches),
            _ => self.term(body),
        }
    }

    fn prefixed(&mut self, prefix: Prefix, operand: &Term) -> Result {
        self.text(prefix.text())?;
        self.wrapped(
            operand,
            prefix == Prefix::Test && operand.kind() == Some(Kind::Not),
        )
    }

    fn control(&mut self, keyword: &str, condition: &Term, block: &Term) -> Result {
        self.text(keyword)?;
        let has_parentheses = matches!(
            condition.kind(),
            Some(Kind::And | Kind::Or | Kind::Relation(_))
        );
        self.wrapped(condition, !has_parentheses)?;
        self.block(" { ", block)
    }

    fn block(&mut self, opening: &str, body: &Term) -> Result {
        self.text(opening)?;
        deep(|| self.body(body))?;
        self.text(" }")
    }

    fn fork(&mut self, operator: &str, branches: &[Term]) -> Result {
        for (at, branch) in branches.iter().enumerate() {
            self.text(if at > 0 { operator } else { "" })?;
            self.text("(")?;
            deep(|| self.body(branch))?;
            self.text(")")?;
        }
        Ok(())
    }
}
