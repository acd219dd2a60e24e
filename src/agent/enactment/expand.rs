//! At load: turns `payment[id(I)]` into `payment(I, _, _, _)`, likewise for the outcome in `completed(..)` and
//! for commitments, and refuses code that could never run.

use super::roles::{Roles, annotation, plain_parts};
use crate::syntax::asl::Item;
use crate::syntax::{Diagnostic, nearest};
use crate::term::{Kind, Prefix, Span, Sym, Term, deep, names};

struct Expander<'a> {
    roles: &'a Roles,
    /// The number for the next new variable.
    vars: u32,
    span: Option<&'a Span>,
    errors: &'a mut Vec<Diagnostic>,
}

impl Roles {
    /// The term must be free-standing. `span` is for errors in parts that have no span of their own.
    pub fn expand(&self, term: &Term, span: Option<&Span>, errors: &mut Vec<Diagnostic>) -> Term {
        let mut expander = Expander {
            roles: self,
            vars: term.var_count(),
            span,
            errors,
        };
        expander.term(term).unwrap_or_else(|| term.clone())
    }

    /// The same for a goal, whose own name is no message's.
    pub fn expand_goal(
        &self,
        goal: &Term,
        span: Option<&Span>,
        errors: &mut Vec<Diagnostic>,
    ) -> Term {
        let mut expander = Expander {
            roles: self,
            vars: goal.var_count(),
            span,
            errors,
        };
        expander.parts(goal).unwrap_or_else(|| goal.clone())
    }

    pub fn expand_items(&self, items: &mut [Item], errors: &mut Vec<Diagnostic>) {
        for item in items {
            match item {
                Item::Goal(goal) => {
                    goal.term = self.expand_goal(&goal.term, Some(&goal.span), errors)
                }
                Item::Belief(clause) | Item::Rule(clause) | Item::Plan(clause) => {
                    clause.term = self.expand(&clause.term, Some(&clause.span), errors);
                    errors.extend(
                        self.forbidden(&clause.term)
                            .map(|error| error.at(&clause.span, "written here")),
                    );
                }
                _ => {}
            }
        }
    }

    /// The error, with no span yet, if a belief, rule or plan would stand in for the adapter.
    pub fn forbidden(&self, clause: &Term) -> Option<Diagnostic> {
        if let Some(plan) = clause.as_plan() {
            let goal = plan
                .trigger()
                .as_trigger()
                .filter(|trigger| trigger.prefix == Prefix::Goal)?
                .literal;
            let verb = goal
                .name()
                .filter(|&verb| *verb != names::COMPLETE && self.is_protocol_goal(goal))?;
            let error = Diagnostic::error(format!(
                "`!{verb}` of a protocol message is built in, so this plan could never run"
            ));
            return Some(error.hint(
                "to choose the values of a message, write a plan for `+!complete(Message)`",
            ));
        }
        let head = clause.as_rule().map_or(clause, |rule| rule.head);
        self.is_read_only(head).then(|| {
            Diagnostic::error(format!(
                "`{}` is kept by the protocol, and cannot be asserted",
                head.brief()
            ))
            .hint("such beliefs come only from sending and receiving messages")
        })
    }
}

/// Each method gives `None` if nothing changes, so that the rest keeps its spans.
impl<'a> Expander<'a> {
    fn term(&mut self, term: &Term) -> Option<Term> {
        // Under a stage, a name is a commitment's even if a message has it too.
        if let Some((_, instance)) = self.roles.stage_of(term)
            && self.commitment_named(instance).is_some()
        {
            let inner = self.parts(instance);
            let instance = self.instance_by_name(inner.as_ref().unwrap_or(instance), true)?;
            return Some(term.edited(|it| it.args[0] = instance));
        }
        let inner = self.parts(term);
        let whole = inner.as_ref().unwrap_or(term);
        if let Some((name, args @ [.., outcome])) = plain_parts(whole)
            && [(&names::COMPLETED, 1), (&names::PLAYER_DIED, 2)].contains(&(name, args.len()))
            && let Some(outcome) = self.outcome_by_name(outcome)
        {
            return Some(whole.edited(|it| it.args[args.len() - 1] = outcome));
        }
        (self
            .by_name(whole)
            .or_else(|| self.instance_by_name(whole, false)))
        .or(inner)
    }

    fn parts(&mut self, term: &Term) -> Option<Term> {
        deep(|| {
            if let Term::Cons(_) = term {
                let items = self.each(term.items(), |expander, _, item| expander.term(item))?;
                return Some(Term::list_with_tail(items, term.end().clone()));
            }
            let kind = term.as_compound()?.kind;
            let args = self.each(term.args().iter(), |expander, at, arg| match (kind, at) {
                (Kind::Plan, 0) => None,
                (Kind::Prefixed(prefix), _) if prefix.text().contains('!') => expander.parts(arg),
                _ => expander.term(arg),
            });
            let annots = self.parts(term.annots());
            (args.is_some() || annots.is_some()).then(|| {
                term.edited(|copy| {
                    copy.args = args.map_or_else(|| copy.args.clone(), Into::into);
                    annots
                        .into_iter()
                        .for_each(|annots| copy.set_annots(annots));
                })
            })
        })
    }

    fn each<'t>(
        &mut self,
        terms: impl Iterator<Item = &'t Term> + Clone,
        expand: impl Fn(&mut Self, usize, &Term) -> Option<Term>,
    ) -> Option<Vec<Term>> {
        let changed: Vec<_> = terms
            .clone()
            .enumerate()
            .map(|(at, term)| expand(self, at, term))
            .collect();
        let is_changed = changed.iter().any(Option::is_some);
        is_changed.then(|| {
            changed
                .into_iter()
                .zip(terms)
                .map(|(new, old)| new.unwrap_or_else(|| old.clone()))
                .collect()
        })
    }

    fn by_name(&mut self, term: &Term) -> Option<Term> {
        let (name, []) = plain_parts(term).filter(|_| matches!(term.annots(), Term::Cons(_)))?
        else {
            return None;
        };
        let roles = self.roles;
        let protocol = annotation(term, &names::PROTOCOL).and_then(Term::as_atom);
        let mut namesakes: Vec<_> = roles
            .all()
            .filter(|&target| roles.terms(target).name == *name)
            .collect();
        if namesakes
            .iter()
            .any(|target| Some(&roles.protocols[target.protocol].name) == protocol)
        {
            namesakes.retain(|target| Some(&roles.protocols[target.protocol].name) == protocol);
        }
        let (kept, named): (Vec<_>, Vec<_>) = term.annots().items().partition(is_kept);
        let reading = |&target| {
            let schema = roles.schema(target);
            let parameters: Vec<&str> = schema
                .slots
                .iter()
                .map(|slot| slot.name.atom.as_str())
                .collect();
            values_by_name(("message", name), &parameters, &named)
        };
        let readings: Vec<_> = namesakes.iter().map(reading).collect();
        let mut fitting = readings.iter().flatten();
        let slots = match (fitting.next(), readings.first()?) {
            (Some(slots), _) if fitting.all(|other| other == slots) => slots,
            (None, Err(error)) => return self.refuse(term, Diagnostic::clone(error)),
            _ => {
                let error = Diagnostic::error(format!(
                    "several of this agent's protocols have a message `{name}`"
                ));
                return self.refuse(
                    term,
                    error.hint("say which with the annotation `protocol(Name)`"),
                );
            }
        };
        Some(self.written_out(term, slots, kept))
    }

    /// `sale[price(P)]` as the last argument of `completed` or `player_died`.
    fn outcome_by_name(&mut self, term: &Term) -> Option<Term> {
        let (name, []) = plain_parts(term).filter(|_| matches!(term.annots(), Term::Cons(_)))?
        else {
            return None;
        };
        let protocol = &self.roles.adapters[self.roles.protocol_named(name)?].protocol;
        let parameters: Vec<&str> = protocol
            .public()
            .map(|(_, parameter)| parameter.name.atom.as_str())
            .collect();
        if !names_any(term, &parameters) {
            return None;
        }
        self.with_named_values(term, ("protocol", name), &parameters)
    }

    /// The label and the parameters, for `delivery[id(I)]`.
    fn commitment_named<'t>(&self, term: &'t Term) -> Option<(&'t Sym, Vec<&'a str>)> {
        let (name, []) = plain_parts(term).filter(|_| matches!(term.annots(), Term::Cons(_)))?
        else {
            return None;
        };
        let roles = self.roles;
        roles.contracts.iter().find_map(|terms| {
            let place = (terms.contract.commitments.iter())
                .position(|it| it.label.atom == name.as_str())?;
            Some((
                name,
                terms.parameters(&roles.adapters[terms.protocol], place),
            ))
        })
    }

    fn instance_by_name(&mut self, term: &Term, is_sure: bool) -> Option<Term> {
        let (name, parameters) = self.commitment_named(term)?;
        (is_sure || names_any(term, &parameters))
            .then(|| self.with_named_values(term, ("commitment", name), &parameters))?
    }

    fn with_named_values(
        &mut self,
        term: &Term,
        owner: (&str, &Sym),
        parameters: &[&str],
    ) -> Option<Term> {
        match values_by_name(owner, parameters, &Vec::from_iter(term.annots().items())) {
            Ok(values) => Some(self.written_out(term, &values, Vec::new())),
            Err(error) => self.refuse(term, *error),
        }
    }

    /// The term with these arguments, a new variable for each that is missing, and only these annotations.
    fn written_out(&mut self, term: &Term, values: &[Option<Term>], annots: Vec<&Term>) -> Term {
        let mut anonymous = || {
            self.vars += 1;
            Term::var(self.vars - 1)
        };
        let args = values
            .iter()
            .map(|value| value.clone().unwrap_or_else(&mut anonymous))
            .collect();
        term.edited(|literal| {
            literal.args = args;
            literal.set_annots(Term::list_with_tail(
                annots.into_iter().cloned().collect(),
                term.annots().end().clone(),
            ));
        })
    }

    fn refuse(&mut self, term: &Term, error: Diagnostic) -> Option<Term> {
        self.errors
            .push(error.near(term.span().or(self.span), "in this message"));
        None
    }
}

/// With nothing like a parameter's name among its annotations, a term is the program's own.
fn names_any(term: &Term, parameters: &[&str]) -> bool {
    term.annots().items().any(|annot| {
        let name = annot.name().filter(|_| annot.args().len() == 1);
        name.is_some_and(|name| nearest(name.as_str(), parameters.iter().copied()).is_some())
    })
}

/// These annotations of a message are not parameters.
fn is_kept(annot: &&Term) -> bool {
    [&names::SOURCE, &names::RECEIVER, &names::PROTOCOL]
        .iter()
        .any(|kept| annot.name() == Some(kept))
}

/// The value that the annotations give to each parameter of a message or a protocol.
fn values_by_name(
    (kind, owner): (&str, &Sym),
    parameters: &[&str],
    named: &[&Term],
) -> Result<Vec<Option<Term>>, Box<Diagnostic>> {
    let mut values = vec![None; parameters.len()];
    for annot in named {
        let name = annot.name().map_or("", Sym::as_str);
        let problem = match (
            parameters.iter().position(|parameter| *parameter == name),
            annot.args(),
        ) {
            (Some(at), [value]) if values[at].replace(value.clone()).is_none() => continue,
            (Some(_), [_]) => Diagnostic::error(format!(
                "the parameter `{name}` of `{owner}` is given twice"
            )),
            (Some(_), _) => Diagnostic::error(format!(
                "the parameter `{name}` takes one value, as in `{name}(X)`"
            )),
            (None, _) => {
                let written = if name.is_empty() {
                    annot.brief()
                } else {
                    name.into()
                };
                Diagnostic::error(format!("the {kind} `{owner}` has no parameter `{written}`"))
                    .note(format!("its parameters are {}", parameters.join(", ")))
                    .suggest(name, parameters.iter().copied())
            }
        };
        return Err(problem.into());
    }
    Ok(values)
}
