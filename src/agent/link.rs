//! Compiles the clauses of some sources into a program.

use std::sync::Arc;

use super::actions::{self, describe_arities};
use super::beliefs::Insert;
use super::enactment::{Interest, Roles, TimeUse, wrap};
use super::initial::{has_start_value, is_fact, with_plain_head};
use super::load::{LoadOptions, Loaded, fact_as_rule, load, supply_hint};
use super::plans::{Entry, label_key};
use super::program::{Program, Protocols};
use super::trigger::Trigger;
use crate::compile::{Code, CodeRef, CodeTable, Finding};
use crate::query::Error;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Clause, Item};
use crate::term::{Bindings, Function, Prefix, Source, Term, names};

enum Initial {
    Fact(Term),
    Rule(CodeRef),
}

impl Default for Program {
    fn default() -> Program {
        Program {
            code: CodeTable::new(actions::builtin),
            plans: Default::default(),
            beliefs: Default::default(),
            belief_events: Vec::new(),
            has_start_values: false,
            goals: Vec::new(),
            is_outside: false,
            time_use: TimeUse::None,
            sources: Vec::new(),
            protocols: None,
        }
    }
}

impl Program {
    /// The program is of use only if no diagnostic is an error.
    pub fn load(sources: &[Arc<Source>], options: LoadOptions) -> (Program, Vec<Diagnostic>) {
        let Loaded {
            items,
            functions,
            mut diagnostics,
            roles,
            ..
        } = load(sources, None, options);
        let (mut program, mut findings) = (Program::default(), Vec::new());
        functions
            .into_iter()
            .for_each(|function| program.plans.register_function(function));
        if roles.is_some() {
            program.time_use = TimeUse::of(&items);
        }
        let mut clauses = Vec::new();
        for item in items {
            let mut rule = |term: &Term| {
                Initial::Rule(program.code.add(&with_plain_head(term), &mut findings))
            };
            match item {
                Item::Belief(belief) if is_fact(&belief.term) => {
                    clauses.push(Initial::Fact(evaluated(&belief, &mut diagnostics)))
                }
                Item::Belief(belief) => clauses.push(rule(&fact_as_rule(&belief.term))),
                Item::Rule(clause) => clauses.push(rule(&clause.term)),
                Item::Goal(goal) => program.goals.push(Trigger::own(
                    Prefix::Goal,
                    evaluated(&goal, &mut diagnostics),
                )),
                Item::Plan(plan) => {
                    diagnostics.extend(program.add_plan(&plan, &mut findings).err())
                }
                Item::Include { .. } | Item::Function { .. } | Item::Unknown(_) => {}
            }
        }
        // As in Jason, the last goes in first, so of two equal beliefs the later one keeps its place.
        for clause in clauses.into_iter().rev() {
            program.add_first(clause);
        }
        roles.iter().for_each(|roles| program.add_roles(roles));
        program.sources = sources.to_vec();
        program.has_start_values |= program
            .goals
            .iter()
            .any(|goal| has_start_value(&goal.literal, &program.plans));
        let has_scopes = program.code.all().iter().any(Code::has_scope);
        program
            .belief_events
            .retain(|event| has_scopes || program.plans.is_relevant(event.prefix, &event.literal));
        diagnostics.extend(
            findings
                .into_iter()
                .filter_map(|finding| explain(finding, options)),
        );
        (program, diagnostics)
    }

    /// A program with no code of its own.
    pub fn only_playing(roles: Option<&Arc<Roles>>) -> Program {
        let mut program = Program::default();
        roles.into_iter().for_each(|roles| program.add_roles(roles));
        program
    }

    fn add_roles(&mut self, roles: &Arc<Roles>) {
        for plays in roles
            .casting()
            .map(|plays| Trigger::own(Prefix::Add, plays))
        {
            self.beliefs.add(&plays.literal, plays.annots, Insert::Last);
        }
        // With its indexes built here, no agent needs a copy of its own.
        for args in [[Term::var(0), Term::Nil], [Term::Nil, Term::var(0)]] {
            (self.beliefs).prepare_for(&Term::structure(&names::PLAYS, args));
        }
        self.protocols = Some(Protocols {
            roles: roles.clone(),
            completing: self.code.add_completing(&completing_plan()),
            interests: Interest::table(roles, |prefix, sample| {
                self.plans.has_candidate(prefix, sample)
            }),
            stage_interests: Vec::from_iter((roles.contracts.iter()).map(|terms| {
                terms.stages_of_interest(|prefix, sample| self.plans.has_candidate(prefix, sample))
            })),
        });
    }

    fn add_first(&mut self, clause: Initial) {
        match clause {
            Initial::Rule(code) => {
                self.beliefs
                    .add_rule(code.clone(), self.code.get(&code), Insert::First)
            }
            Initial::Fact(belief) => {
                let mut event = Trigger::own(Prefix::Add, belief);
                let Some(new) = self
                    .beliefs
                    .add(&event.literal, event.annots, Insert::First)
                else {
                    return;
                };
                self.has_start_values |= has_start_value(&event.literal, &self.plans);
                event.annots = new;
                self.belief_events.push(event);
            }
        }
    }

    fn add_plan(&mut self, plan: &Clause, findings: &mut Vec<Finding>) -> Result<(), Diagnostic> {
        let Some(written) = plan.term.as_plan() else {
            return Ok(());
        };
        let label = written.label();
        let earlier = label_key(label).and_then(|name| self.plans.labelled(&name));
        if let Some(earlier) = earlier.map(|entry| entry.term.clone()) {
            return Err(Diagnostic::error(format!(
                "two plans have the label `{}`",
                label.without_annots()
            ))
            .at(&plan.span, "the second")
            .near(earlier.span(), "the first"));
        }
        let term = self.plans.with_label(written, &Term::from(&names::SELF));
        let code = self.code.add(&term, findings);
        self.plans.push(Entry { code, term }, &self.code);
        Ok(())
    }
}

/// The built-in plan of `!complete` and `!enact`. Its one variable holds the list of messages.
pub(super) fn completing_plan() -> Term {
    let trigger = Term::prefixed(Prefix::Goal, wrap(&names::COMPLETE, Term::var(0)));
    Term::plan(trigger, Term::boolean(true))
}

/// Works out the arithmetic in an initial belief or goal.
fn evaluated(clause: &Clause, diagnostics: &mut Vec<Diagnostic>) -> Term {
    let mut bindings = Bindings::default();
    let base = bindings.allocate(clause.term.var_count());
    let term = bindings.export(&clause.term, base);
    if let Some(fault) = bindings.take_fault() {
        let error = Error::from_fault(fault, &Default::default());
        diagnostics.push(Diagnostic::error(error.message).at(&clause.span, "in here"));
    }
    term
}

fn explain(finding: Finding, options: LoadOptions) -> Option<Diagnostic> {
    Some(match finding {
        Finding::UnknownAction(name, _) if (options.supplies)(name.as_str()) => return None,
        Finding::UnknownAction(name, span) => {
            let name = name.as_str();
            let error = Diagnostic::error(format!("there is no internal action `{name}`"))
                .near(span.as_ref(), "unknown action");
            let error = if name.starts_with('.') { error } else { error.hint(supply_hint(name)) };
            let functions = Function::ALL.iter().map(|function| function.text());
            match Function::ALL.iter().find(|function| function.text() == name) {
                Some(function) => error.hint(format!(
                    "`{name}` is a function of {} arguments",
                    describe_arities(&function.arities())
                )),
                None => error.suggest(name, actions::all().map(|action| action.name).chain(functions)),
            }
        }
        Finding::NotANumber(operand, span) => {
            Diagnostic::error(format!("`{}` is not a number", operand.brief()))
                .near(span.as_ref(), "in this arithmetic")
                .hint(match operand.as_str() {
                    Some(_) => "join strings with `.concat`",
                    None => {
                        "variables start with a capital; if this is the next step, a `;` is missing before it"
                    }
                })
        }
        Finding::NeededAtOnce(name, _) if !(options.is_background)(name.as_str()) => return None,
        Finding::NeededAtOnce(name, span) => Diagnostic::error(format!(
            "`{}` runs in the background, so it cannot stand in a condition or be a function",
            name.as_str()
        ))
        .near(span.as_ref(), "this would wait")
        .hint("make it a step of a plan's body, and test what it has bound after that"),
        Finding::Blocking(call, span) => Diagnostic::error(format!(
            "`{}` waits, so it cannot stand in a rule or a plan's context",
            call.name()?
        ))
        .near(span.as_ref(), "this would wait")
        .hint("move it into the body of a plan"),
    })
}
