//! What agents with the same sources share.

use std::sync::Arc;

use super::{Code, CodeRef, Entry, Finding, Held, Library, Loaded, Setting, label_key, load};
use crate::agent::actions;
use crate::agent::beliefs::{BeliefBase, Place};
use crate::agent::intention::Goal;
use crate::agent::native::{Interest, Roles, completing_plan};
use crate::syntax::Diagnostic;
use crate::syntax::asl::{Clause, Item};
use crate::term::{Function, Kind, Prefix, Source, Term, names};

#[derive(Default)]
pub(crate) struct Program {
    /// Every plan and rule; `CodeRef::Program` counts in here.
    pub code: Vec<Code>,
    pub library: Library,
    pub beliefs: BeliefBase,
    /// Those that some plan could take, last belief first.
    pub belief_events: Vec<Goal>,
    pub goals: Vec<Goal>,
    pub roles: Option<Arc<Roles>>,
    /// With roles, the place in `code` of the plan for native goals.
    pub completing: u32,
    /// With roles, which events of each message of each protocol the plans are about.
    pub interests: Vec<Vec<Interest>>,
}

impl Program {
    /// The program is of use only if no diagnostic is an error.
    pub fn load(sources: &[Arc<Source>], setting: Setting) -> (Program, Vec<Diagnostic>) {
        Program::link(load(sources, None, setting), setting)
    }

    pub fn link(loaded: Loaded, setting: Setting) -> (Program, Vec<Diagnostic>) {
        let Loaded {
            items,
            functions,
            mut diagnostics,
        } = loaded;
        let (mut program, mut findings) = (Program::default(), Vec::new());
        for (name, arity, rule) in functions {
            program.library.register_function(name, arity, rule);
        }
        for item in items {
            match item {
                Item::Belief(belief) if belief.term.is_ground() || belief.uses.is_empty() => {
                    program.add_fact(&belief, &mut diagnostics)
                }
                Item::Belief(belief) => {
                    program.add_rule(&fact_as_rule(&belief.term), &mut findings)
                }
                Item::Rule(rule) => program.add_rule(&rule.term, &mut findings),
                Item::Goal(goal) => program
                    .goals
                    .push(Goal::own(Prefix::Goal, evaluated(&goal, &mut diagnostics))),
                Item::Plan(plan) => {
                    diagnostics.extend(program.add_plan(&plan, &mut findings).err())
                }
                Item::Include { .. } | Item::Function { .. } | Item::Unknown(_) => {}
            }
        }
        setting
            .roles
            .into_iter()
            .for_each(|roles| program.add_roles(roles));
        program.belief_events.reverse();
        let has_scopes = program.code.iter().any(Code::has_scope);
        program.belief_events.retain(|event| {
            has_scopes || program.library.is_relevant(event.prefix, &event.literal)
        });
        diagnostics.extend(
            findings
                .into_iter()
                .filter_map(|finding| explain(finding, setting)),
        );
        (program, diagnostics)
    }

    #[inline]
    pub fn hold(&self, code: &CodeRef) -> Held<'_, Code> {
        match code {
            CodeRef::Program(number) => Held::Program(&self.code[*number as usize]),
            CodeRef::Made(code) => Held::Made(code.clone()),
        }
    }

    #[inline]
    pub fn get<'a>(&'a self, code: &'a CodeRef) -> &'a Code {
        match code {
            CodeRef::Program(number) => &self.code[*number as usize],
            CodeRef::Made(code) => code,
        }
    }

    fn compile(&mut self, term: &Term, findings: &mut Vec<Finding>) -> CodeRef {
        self.code.push(Code::compile(term, findings));
        CodeRef::Program(self.code.len() as u32 - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_empty() && self.beliefs.clauses().next().is_none()
    }

    pub fn adapters(&self) -> &[crate::protocol::adapter::Adapter] {
        self.roles.as_ref().map_or(&[], |roles| &roles.adapters)
    }

    /// A program with no code of its own.
    pub fn only_playing(roles: Option<&Arc<Roles>>) -> Program {
        let mut program = Program::default();
        roles.into_iter().for_each(|roles| program.add_roles(roles));
        program
    }

    fn add_roles(&mut self, roles: &Arc<Roles>) {
        for plays in roles.casting().map(|plays| Goal::own(Prefix::Add, plays)) {
            self.beliefs.add(&plays.literal, plays.annots, Place::Last);
        }
        self.completing = self.code.len() as u32;
        self.code.push(completing_plan());
        self.interests = Interest::table(roles, &self.library);
        self.roles = Some(roles.clone());
    }

    fn add_fact(&mut self, belief: &Clause, diagnostics: &mut Vec<Diagnostic>) {
        let mut event = Goal::own(Prefix::Add, evaluated(belief, diagnostics));
        if let Some(new) = self.beliefs.add(&event.literal, event.annots, Place::Last) {
            event.annots = new;
            self.belief_events.push(event);
        }
    }

    fn add_rule(&mut self, rule: &Term, findings: &mut Vec<Finding>) {
        let code = self.compile(rule, findings);
        self.beliefs.add_rule(rule, code, Place::Last);
    }

    fn add_plan(&mut self, plan: &Clause, findings: &mut Vec<Finding>) -> Result<(), Diagnostic> {
        let label = &plan.term.args()[0];
        let earlier = label_key(label).and_then(|name| self.library.labelled(&name));
        if let Some(earlier) = earlier.map(|entry| entry.term.clone()) {
            return Err(Diagnostic::error(format!(
                "two plans have the label `{}`",
                label.without_annots()
            ))
            .at(&plan.span, "the second")
            .near(earlier.span(), "the first"));
        }
        let term = self
            .library
            .with_label(&plan.term, &Term::from(&names::SELF));
        let code = self.compile(&term, findings);
        self.library.push(Entry { code, term });
        Ok(())
    }
}

/// An initial belief with variables holds for all their values, and raises no event.
pub(crate) fn fact_as_rule(belief: &Term) -> Term {
    Term::of_kind(
        Kind::Rule,
        [
            Goal::own(Prefix::Add, belief.clone()).annotated(),
            Term::boolean(true),
        ],
    )
}

/// Works out the arithmetic in an initial belief or goal.
fn evaluated(clause: &Clause, diagnostics: &mut Vec<Diagnostic>) -> Term {
    let mut bindings = crate::term::Bindings::default();
    let base = bindings.allocate(clause.term.var_count());
    let term = bindings.export(&clause.term, base);
    if let Some(fault) = bindings.take_fault() {
        let error = crate::agent::error::Error::from_fault(fault, &Default::default());
        diagnostics.push(Diagnostic::error(error.message).at(&clause.span, "in here"));
    }
    term
}

pub(super) fn supply_hint(name: &str) -> String {
    let package = name.split('.').next().unwrap_or(name);
    format!(
        "write it in any language, and name the program in mas.toml under [actions.{package}]; see docs/environments.md"
    )
}

fn explain(finding: Finding, setting: Setting) -> Option<Diagnostic> {
    Some(match finding {
        Finding::UnknownAction(name, _) if (setting.supplies)(name.as_str()) => return None,
        Finding::UnknownAction(name, place) => {
            let name = name.as_str();
            let error = Diagnostic::error(format!("there is no internal action `{name}`"))
                .near(place.as_ref(), "unknown action");
            let error = if name.starts_with('.') { error } else { error.hint(supply_hint(name)) };
            let functions = Function::ALL.iter().map(|function| function.text());
            match Function::ALL.iter().find(|function| function.text() == name) {
                Some(function) => error.hint(format!(
                    "`{name}` is a function of {} arguments",
                    actions::describe_arities(&function.arities())
                )),
                None => error.suggest(name, actions::all().map(|action| action.name).chain(functions)),
            }
        }
        Finding::NotANumber(operand, place) => {
            Diagnostic::error(format!("`{}` is not a number", operand.brief()))
                .near(place.as_ref(), "in this arithmetic")
                .hint(match operand.as_str() {
                    Some(_) => "join strings with `.concat`",
                    None => {
                        "variables start with a capital; if this is the next step, a `;` is missing before it"
                    }
                })
        }
        Finding::Blocking(call, place) => Diagnostic::error(format!(
            "`{}` waits, so it cannot stand in a rule or a plan's context",
            call.name()?
        ))
        .near(place.as_ref(), "this would wait")
        .hint("move it into the body of a plan"),
    })
}

impl Program {
    /// Where a frame's latest step is written, or else its plan.
    pub fn place_of(&self, frame: &crate::agent::intention::Frame) -> Option<crate::term::Span> {
        let code = self.get(&frame.plan);
        code.steps
            .get(frame.last as usize)
            .and_then(|step| step.source.span())
            .or(code.term.span())
            .cloned()
    }
}
