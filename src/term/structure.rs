//! Code and formulas as the ordinary structures that Jason takes them for, in unification and `=..`.

use super::{Kind, Prefix, Step, Sym, Term, names};

impl Term {
    /// `plan(Label, Trigger, Context, Body)`, `te("+!", Goal)`, `achieve(Goal, Rest)` and so on.
    /// A rule is its head. `None` for a term that is neither code nor a formula.
    pub fn as_structure(&self) -> Option<Term> {
        let named = |name: &str, args: &[Term]| Term::structure(&Sym::new(name), args.to_vec());
        Some(match self.kind()? {
            Kind::And => named(" & ", self.args()),
            Kind::Or => named(" | ", self.args()),
            Kind::Not => named("not ", self.args()),
            Kind::Relation(relation) => named(&format!(" {} ", relation.text()), self.args()),
            Kind::Rule => self.as_rule()?.head.clone(),
            Kind::Plan => {
                let plan = self.as_plan()?;
                let (trigger, context) = (plan.trigger().clone(), plan.context().clone());
                let label = label_or_none(plan.label());
                named("plan", &[label, trigger, context, plan.body().clone()])
            }
            Kind::Prefixed(_) if self.is_trigger_only() => {
                let trigger = self.as_trigger()?;
                let operator = Term::string(trigger.prefix.text());
                named("te", &[operator, trigger.literal.clone()])
            }
            Kind::Prefixed(_) | Kind::Sequence => {
                let (name, operand) = step_parts(self.first_step());
                match self.as_step() {
                    Step::Sequence { rest, .. } if !rest.is_atom(&names::TRUE) => {
                        named(name, &[operand.clone(), self.braced_like(rest)])
                    }
                    _ => named(name, std::slice::from_ref(operand)),
                }
            }
            Kind::Literal | Kind::Decorated | Kind::Function(_) | Kind::Handle(_) => return None,
        })
    }

    /// A body with at least one step. In braces, `+b` is a step as well as a trigger.
    pub fn is_body(&self) -> bool {
        match self.kind() {
            Some(Kind::Prefixed(_)) => !self.is_trigger_only(),
            kind => kind == Some(Kind::Sequence),
        }
    }

    fn is_trigger_only(&self) -> bool {
        self.as_trigger()
            .is_some_and(|trigger| !trigger.prefix.is_step() || !self.is_braced())
    }

    pub fn is_braced(&self) -> bool {
        self.as_compound().is_some_and(|code| code.braced)
    }

    /// A piece of code as it prints when it is a term of its own.
    pub fn in_braces(&self) -> Term {
        match self.kind() {
            Some(kind) if kind.is_code() && !self.is_braced() => {
                self.edited(|code| code.braced = true)
            }
            _ => self.clone(),
        }
    }

    /// The rest of a body prints in braces if the whole does.
    pub(super) fn braced_like(&self, rest: &Term) -> Term {
        if self.is_braced() {
            rest.in_braces()
        } else {
            rest.clone()
        }
    }

    /// The body whose only step this is.
    pub(super) fn alone(&self) -> Term {
        Term::of_kind(Kind::Sequence, [self.clone(), Term::boolean(true)])
    }
}

pub(super) fn label_or_none(label: &Term) -> Term {
    match label {
        Term::Nil => Term::atom("nolabel"),
        _ => label.clone(),
    }
}

/// The name of a step's kind, and what the step is about.
fn step_parts(step: &Term) -> (&'static str, &Term) {
    let name = match step.as_step() {
        Step::Prefixed(prefix, operand) => {
            let name = match prefix {
                Prefix::Achieve => "achieve",
                Prefix::Spawn => "achieveNF",
                Prefix::Test => "test",
                Prefix::Add => "addBel",
                Prefix::AddApart => "addBelNewFocus",
                Prefix::AddFirst => "addBelBegin",
                Prefix::AddLast => "addBelEnd",
                Prefix::Delete => "delBel",
                Prefix::DeleteApart => "delBelNewFocus",
                _ => "delAddBel",
            };
            return (name, operand);
        }
        Step::Relation => "constraint",
        _ if step.is_internal_action() => "internalAction",
        _ => "action",
    };
    (name, step)
}

/// `first; rest`, where `first` may be a whole body that a variable stood for.
pub(super) fn spliced(first: &Term, rest: &Term) -> Term {
    let mut cells = Vec::new();
    let mut end = first;
    while let Step::Sequence { rest, .. } = end.as_step() {
        cells.push(end);
        end = rest;
    }
    let end = match end {
        _ if end.is_atom(&names::TRUE) => rest.clone(),
        _ if rest.is_atom(&names::TRUE) => end.clone(),
        _ => Term::of_kind(Kind::Sequence, [end.clone(), rest.clone()]),
    };
    cells.into_iter().rfold(end, |later, cell| {
        cell.edited(|cell| (cell.args[1], cell.braced) = (later, false))
    })
}
