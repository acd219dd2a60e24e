//! Compiles plans: their bodies become flat lists of steps.

use std::sync::Arc;

use super::builtin::{Access, FindBuiltin, Form};
use super::code::{Code, Op, Step, StepKind};
use super::formula::{Compiler, Finding};
use crate::term::{self, Head, Kind, Plan, Prefix, Term, deep, names};

/// Compiles a free-standing plan, rule or formula.
pub(super) fn compile(term: &Term, builtins: FindBuiltin, findings: &mut Vec<Finding>) -> Code {
    let mut compiler = Compiler::new(term, builtins, findings);
    let Some(plan) = term.as_plan() else {
        compiler.condition(term.as_rule().map_or(term, |rule| rule.body));
        let mut code = compiler.code;
        if let Some(rule) = term.as_rule() {
            code.observes_goals = observes_goals(term, builtins);
            code.head = Some(Arc::new(Head::of_clause(rule.head, &code.guards())));
        }
        return code;
    };
    compiler.plan(plan);
    let mut code = compiler.code;
    code.observes_goals = observes_goals(term, builtins);
    code.context_observes_goals = code.observes_goals && observes_goals(plan.context(), builtins);
    let subplans = plan
        .subplans()
        .filter(|plan| plan.trigger().as_trigger().is_some());
    code.subplans = subplans
        .map(|plan| Arc::new(deep(|| compile(plan.term(), builtins, findings))))
        .collect();
    code
}

/// Code that is only quoted counts too, since it may be run.
fn observes_goals(code: &Term, builtins: FindBuiltin) -> bool {
    let mut observes = false;
    code.walk(|part| {
        let action = part
            .name()
            .filter(|name| name.is_dotted())
            .and_then(|name| builtins(name.as_str()));
        observes |= action.is_some_and(|action| action.access == Access::Intentions);
        !observes
    });
    observes
}

impl Compiler<'_> {
    fn plan(&mut self, plan: Plan) {
        self.condition(plan.context());
        self.code.goal_condition = plan
            .goal_condition()
            .map(|condition| self.condition(condition));
        self.body(plan.body());
        self.add(StepKind::End, &Term::boolean(true));
        let code = &mut self.code;
        // A jump to the end is the end, so that a goal before it is seen to be last.
        for at in (0..code.steps.len()).rev() {
            if let StepKind::Jump(to) = code.steps[at].kind
                && matches!(code.steps[to as usize].kind, StepKind::End)
            {
                code.steps[at].kind = StepKind::End;
            }
        }
        for at in 1..code.steps.len() {
            code.steps[at - 1].is_last = matches!(code.steps[at].kind, StepKind::End);
        }
        code.atomic = plan
            .label()
            .annots()
            .items()
            .any(|annot| annot.is_atom(&names::ATOMIC));
        code.needs_no_frame = code.steps.iter().rev().skip(1).all(|it| it.needs_no_frame);
        let trigger = plan.trigger().as_trigger();
        code.prefix = trigger.as_ref().map(|trigger| trigger.prefix);
        code.head = trigger
            .filter(|trigger| trigger.literal.is_literal())
            .map(|trigger| Arc::new(Head::of_plan(trigger.literal, &code.guards())));
    }

    fn next_step(&self) -> u32 {
        self.code.steps.len() as u32
    }

    fn add(&mut self, kind: StepKind, source: &Term) -> usize {
        self.code.steps.push(Step::new(kind, source.clone()));
        self.code.steps.len() - 1
    }

    /// Holds the index of a step that cannot be written before the steps after it are.
    fn reserve(&mut self, source: &Term) -> usize {
        self.add(StepKind::End, source)
    }

    fn body(&mut self, mut body: &Term) {
        while let term::Step::Sequence { first, rest } = body.as_step() {
            deep(|| self.step(first, body));
            body = rest;
        }
        self.step(body, body);
    }

    fn step(&mut self, step: &Term, source: &Term) {
        self.span = source.span().or(self.span.as_ref()).cloned();
        let mut prelude = None;
        let mut prepared = |compiler: &mut Self, term: &Term| {
            let (term, query) = compiler.with_prelude(term);
            prelude = query;
            term
        };
        let kind = match step.as_step() {
            term::Step::Nothing => return,
            term::Step::Sequence { .. } => return self.body(step),
            term::Step::If {
                condition,
                then,
                otherwise,
            } => return self.branch(condition, then, otherwise, source),
            term::Step::While { condition, body } => {
                return self.repeat(condition, body, false, source);
            }
            term::Step::For { condition, body } => {
                return self.repeat(condition, body, true, source);
            }
            term::Step::Fork {
                needs_all,
                branches,
            } => return self.fork(needs_all, branches, source),
            term::Step::Prefixed(Prefix::Achieve, goal) => StepKind::Achieve(prepared(self, goal)),
            term::Step::Prefixed(Prefix::Spawn, goal) => StepKind::Spawn(prepared(self, goal)),
            term::Step::Prefixed(Prefix::Test, goal) => {
                let is_belief = goal.is_literal() && !goal.is_internal_action();
                let goal = if is_belief {
                    prepared(self, goal)
                } else {
                    goal.clone()
                };
                StepKind::Test(self.query(&goal), goal)
            }
            term::Step::Prefixed(prefix, code) if code.kind().is_some_and(Kind::is_code) => {
                StepKind::Change(prefix, code.clone())
            }
            term::Step::Prefixed(prefix, belief) => {
                StepKind::Change(prefix, prepared(self, belief))
            }
            term::Step::Relation => StepKind::Check(self.query(step)),
            term::Step::InternalAction => self.internal_action(step),
            term::Step::Variable => StepKind::Dynamic(step.clone()),
            term::Step::Action => StepKind::Act(prepared(self, step)),
        };
        let needs_no_frame = prelude.is_none() && self.needs_no_frame(&kind);
        self.code.steps.push(Step {
            prelude,
            needs_no_frame,
            ..Step::new(kind, source.clone())
        });
    }

    fn needs_no_frame(&self, kind: &StepKind) -> bool {
        match kind {
            StepKind::Change(prefix, belief) => {
                belief.is_literal() && !matches!(prefix, Prefix::AddApart | Prefix::DeleteApart)
            }
            StepKind::Check(query) => {
                matches!(
                    self.code.ops[*query as usize..],
                    [Op::Unify(..) | Op::Relate(..), Op::Exit]
                )
            }
            _ => matches!(kind, StepKind::Send { .. }),
        }
    }

    fn internal_action(&mut self, call: &Term) -> StepKind {
        self.is_step = true;
        let query = self.query(call);
        self.is_step = false;
        match &self.code.ops[query as usize..] {
            [Op::Action(action, call), Op::Exit]
                if let (Form::Send, [to, Term::Atom(performative), content]) =
                    (action.form, call.args()) =>
            {
                StepKind::Send {
                    query,
                    to: to.clone(),
                    performative: performative.clone(),
                    content: content.clone(),
                }
            }
            _ => StepKind::Check(query),
        }
    }

    fn branch(&mut self, condition: &Term, then: &Term, otherwise: Option<&Term>, source: &Term) {
        let (query, test) = (self.guard(condition), self.reserve(source));
        self.body(then);
        let skip = otherwise.map(|other| (self.reserve(source), other));
        self.code.steps[test].kind = StepKind::If {
            query,
            otherwise: self.next_step(),
        };
        if let Some((skip, other)) = skip {
            self.body(other);
            self.code.steps[skip].kind = StepKind::Jump(self.next_step());
        }
    }

    fn repeat(&mut self, condition: &Term, body: &Term, is_for: bool, source: &Term) {
        let query = match is_for {
            true => self.query(condition),
            false => self.guard(condition),
        };
        self.add(StepKind::Enter(is_for.then_some(query)), source);
        let round = self.reserve(source);
        self.body(body);
        self.add(StepKind::Jump(round as u32), source);
        self.code.steps[round].kind = StepKind::Round {
            query: (!is_for).then_some(query),
            exit: self.next_step(),
        };
    }

    fn fork(&mut self, needs_all: bool, bodies: &[Term], source: &Term) {
        let (fork, mut branches) = (self.reserve(source), Vec::new());
        for body in bodies {
            branches.push(self.next_step());
            self.body(body);
            self.add(StepKind::Join, source);
        }
        self.code.steps[fork].kind = StepKind::Fork {
            needs_all,
            branches,
            join: self.next_step(),
        };
    }
}
