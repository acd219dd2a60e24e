//! Compiles plan bodies to flat lists of steps.

use super::formula::Compiler;
use super::{Op, Step, StepKind};
use crate::term::{Kind, Prefix, Term, deep, names};

impl Compiler<'_> {
    pub fn plan_body(&mut self, body: &Term) {
        self.body(body);
        self.add(StepKind::End, &Term::boolean(true));
        // A jump to the end is the end, so that a goal before it is seen to be last.
        for at in (0..self.code.steps.len()).rev() {
            if let StepKind::Jump(to) = self.code.steps[at].kind
                && matches!(self.code.steps[to as usize].kind, StepKind::End)
            {
                self.code.steps[at].kind = StepKind::End;
            }
        }
    }

    fn next_step(&self) -> u32 {
        self.code.steps.len() as u32
    }

    fn add(&mut self, kind: StepKind, source: &Term) -> usize {
        self.code.steps.push(Step {
            kind,
            prelude: None,
            needs_no_frame: false,
            source: source.clone(),
        });
        self.code.steps.len() - 1
    }

    fn body(&mut self, mut body: &Term) {
        while let (Some(Kind::Sequence), [step, rest]) = (body.kind(), body.args()) {
            deep(|| self.step(step, body));
            body = rest;
        }
        self.step(body, body);
    }

    fn step(&mut self, step: &Term, source: &Term) {
        self.place = source.span().or(self.place.as_ref()).cloned();
        let mut prelude = None;
        let mut prepared = |compiler: &mut Self, term: &Term| {
            let (term, query) = compiler.with_prelude(term);
            prelude = query;
            term
        };
        let kind = match (step.kind(), step.args()) {
            _ if step.is_atom(&names::TRUE) => return,
            _ if step.is_control() => return self.control(step, source),
            (Some(Kind::Sequence), _) => return self.body(step),
            (Some(Kind::Prefixed(Prefix::Achieve)), [goal]) => {
                StepKind::Achieve(prepared(self, goal))
            }
            (Some(Kind::Prefixed(Prefix::Spawn)), [goal]) => StepKind::Spawn(prepared(self, goal)),
            (Some(Kind::Prefixed(Prefix::Test)), [goal]) => {
                let goal = if goal.is_literal() && !goal.is_internal_action() {
                    prepared(self, goal)
                } else {
                    goal.clone()
                };
                StepKind::Test(self.query(&goal), goal)
            }
            (Some(Kind::Prefixed(prefix)), [belief]) if prefix.is_step() => {
                let is_code = belief.kind().is_some_and(Kind::is_code);
                StepKind::Change(
                    prefix,
                    if is_code {
                        belief.clone()
                    } else {
                        prepared(self, belief)
                    },
                )
            }
            (Some(Kind::Relation(_)), _) => StepKind::Check(self.query(step)),
            _ if step.is_internal_action() => self.internal_action(step),
            _ if step.is_var() || step.kind() == Some(Kind::Decorated) => {
                StepKind::Dynamic(step.clone())
            }
            _ => StepKind::Act(prepared(self, step)),
        };
        let needs_no_frame = match kind {
            StepKind::Change(prefix, ref belief) => {
                belief.is_literal() && !matches!(prefix, Prefix::AddApart | Prefix::DeleteApart)
            }
            StepKind::Check(query) => {
                matches!(
                    self.code.ops[query as usize..],
                    [Op::Unify(..) | Op::Relate(..), Op::Exit]
                )
            }
            _ => matches!(kind, StepKind::Send { .. }),
        };
        let needs_no_frame = needs_no_frame && prelude.is_none();
        self.code.steps.push(Step {
            kind,
            prelude,
            needs_no_frame,
            source: source.clone(),
        });
    }

    fn internal_action(&mut self, call: &Term) -> StepKind {
        let query = self.query(call);
        match &self.code.ops[query as usize..] {
            [Op::Action(action, call), Op::Exit]
                if let (".send", [to, Term::Atom(performative), content]) =
                    (action.name, call.args()) =>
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

    fn control(&mut self, step: &Term, source: &Term) {
        let (head, blocks) = (&step.args()[0], &step.args()[1..]);
        let name = step.name().unwrap_or(&names::FORK);
        if *name == names::FORK {
            let fork = self.add(StepKind::End, source);
            let mut branches = Vec::new();
            for block in blocks {
                branches.push(self.next_step());
                self.body(block);
                self.add(StepKind::Join, source);
            }
            let needs_all = !head.is_atom(&names::FORK_OR);
            self.code.steps[fork].kind = StepKind::Fork {
                needs_all,
                branches,
                join: self.next_step(),
            };
            return;
        }
        let query = self.query(head);
        if *name == names::IF {
            let test = self.add(StepKind::End, source);
            self.body(&blocks[0]);
            let skip = blocks
                .get(1)
                .map(|other| (self.add(StepKind::End, source), other));
            self.code.steps[test].kind = StepKind::If {
                query,
                otherwise: self.next_step(),
            };
            if let Some((skip, other)) = skip {
                self.body(other);
                self.code.steps[skip].kind = StepKind::Jump(self.next_step());
            }
            return;
        }
        let is_for = *name == names::FOR;
        self.add(StepKind::Enter(is_for.then_some(query)), source);
        let round = self.add(StepKind::End, source);
        self.body(&blocks[0]);
        self.add(StepKind::Jump(round as u32), source);
        self.code.steps[round].kind = StepKind::Round {
            query: (!is_for).then_some(query),
            exit: self.next_step(),
        };
    }
}
