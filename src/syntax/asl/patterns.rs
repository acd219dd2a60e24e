//! The goal patterns of Hübner, Bordini and Wooldridge, "Programming Declarative Goals Using Plan Patterns" (2006).

use super::{Clause, Item};
use crate::syntax::Diagnostic;
use crate::term::{Kind, Parts, Prefix, Sym, Term, names};

const USAGE: &str = "the patterns are dg(G), bdg(G), ebdg(G), bc(G [, Pattern]), smc(G, Failure), \
    rc(G, Motive), omc(G, Failure, Motive), mg(G [, Pattern]) and sga(\"+!trigger\", Context, G)";

/// Rewrites the clauses between `{ begin pattern }` and `{ end }`.
pub(super) fn expand(
    directive: &Clause,
    namespace: Option<&Sym>,
    items: Vec<Item>,
) -> Result<Vec<Item>, Diagnostic> {
    let mut block = Block {
        directive,
        namespace: namespace.map(Term::from),
        items,
    };
    block.apply(&directive.term, None)?;
    Ok(block.items)
}

struct Block<'d> {
    directive: &'d Clause,
    namespace: Option<Term>,
    items: Vec<Item>,
}

fn call<const N: usize>(name: &str, args: [&Term; N]) -> Term {
    Term::structure(&Sym::intern(name), args.into_iter().cloned())
}

fn prefixed(prefix: Prefix, literal: &Term) -> Term {
    Term::prefixed(prefix, literal.clone())
}

fn not(formula: &Term) -> Term {
    Term::of_kind(Kind::Not, [formula.clone()])
}

fn and(left: Term, right: Term) -> Term {
    Term::of_kind(Kind::And, [left, right])
}

impl Block<'_> {
    /// `give_up` is a condition under which a failed goal is not tried again.
    fn apply(&mut self, pattern: &Term, give_up: Option<&Term>) -> Result<(), Diagnostic> {
        let own =
            |term: &Term| term.in_namespace(term.namespace().or(self.namespace.as_ref()).cloned());
        let written = pattern.args();
        let args = pattern.args().iter().map(own).collect::<Vec<_>>();
        match (pattern.name().map_or("", Sym::as_str), args.as_slice()) {
            ("dg", [goal]) => self.declarative(goal),
            ("bdg", [goal]) => {
                self.declarative(goal);
                self.retry(Prefix::GoalFailure, goal, give_up);
            }
            ("ebdg", [goal]) => self.exclusive(goal),
            ("bc", [goal, inner @ ..]) if inner.len() < 2 => {
                self.apply(written.get(1).unwrap_or(&call("bdg", [goal])), give_up)?;
                self.retry(Prefix::Goal, goal, give_up);
                self.retry(Prefix::GoalFailure, goal, give_up);
            }
            ("smc", [goal, failure]) => {
                self.apply(&call("bc", [goal]), Some(failure))?;
                self.add(
                    prefixed(Prefix::Add, failure),
                    None,
                    [call(".fail_goal", [goal])],
                );
            }
            ("rc", [goal, motive]) => {
                self.apply(&call("bc", [goal]), None)?;
                self.succeed_without(motive, goal);
            }
            ("omc", [goal, failure, motive]) => {
                self.apply(&call("smc", [goal, failure]), None)?;
                self.succeed_without(motive, goal);
            }
            ("mg", [goal, inner @ ..]) if inner.len() < 2 => {
                self.apply(written.get(1).unwrap_or(&call("bc", [goal])), None)?;
                self.items.push(Item::Belief(Clause {
                    term: goal.clone(),
                    ..self.directive.clone()
                }));
                self.add(
                    prefixed(Prefix::Delete, goal),
                    None,
                    [prefixed(Prefix::Achieve, goal)],
                );
            }
            ("sga", [trigger, _, goal]) if let [_, context, _] = written => {
                self.sequenced(trigger, context, goal)?
            }
            (name, _) => {
                let error =
                    Diagnostic::error(format!("`{name}/{}` is not a goal pattern", args.len()));
                self.items.insert(0, Item::Unknown(self.directive.clone()));
                if ["dg", "bdg", "ebdg", "bc", "smc", "rc", "omc", "mg", "sga"].contains(&name) {
                    return Err(error.at(&self.directive.span, "here").hint(USAGE));
                }
            }
        }
        Ok(())
    }

    fn sequence(&self, steps: impl IntoIterator<Item = Term>) -> Term {
        let steps: Vec<Term> = steps.into_iter().collect();
        steps.into_iter().rfold(Term::boolean(true), |rest, step| {
            self.located(Kind::Sequence, [step, rest])
        })
    }

    fn located(&self, kind: Kind, parts: impl IntoIterator<Item = Term>) -> Term {
        let mut code = Parts::of_kind(kind, parts);
        code.span = Some(self.directive.span.clone());
        code.finish()
    }

    fn add(&mut self, trigger: Term, context: Option<Term>, steps: impl IntoIterator<Item = Term>) {
        let parts = [
            Term::Nil,
            trigger,
            context.unwrap_or(Term::boolean(true)),
            self.sequence(steps),
            Term::Nil,
            Term::Nil,
        ];
        self.items.push(Item::Plan(Clause {
            term: self.located(Kind::Plan, parts),
            uses: Default::default(),
            span: self.directive.span.clone(),
        }));
    }

    /// Changes the context and body of each plan for a goal, given its number.
    fn rewrite(&mut self, change: impl Fn(&Self, usize, &Term, &Term) -> (Term, Term)) {
        for at in 0..self.items.len() {
            let Item::Plan(plan) = &self.items[at] else {
                continue;
            };
            if let Some(old) = plan.term.as_plan()
                && old.trigger().kind() == Some(Kind::Prefixed(Prefix::Goal))
            {
                let (context, body) = change(self, at, old.context(), old.body());
                let term = old.with_context_and_body(context, body);
                self.items[at] = Item::Plan(Clause {
                    term,
                    ..plan.clone()
                });
            }
        }
    }

    fn succeed_if_believed(&mut self, goal: &Term) {
        self.add(prefixed(Prefix::Goal, goal), Some(goal.clone()), []);
        self.items.rotate_right(1);
    }

    fn succeed_without(&mut self, motive: &Term, goal: &Term) {
        self.add(
            prefixed(Prefix::Delete, motive),
            None,
            [call(".succeed_goal", [goal])],
        );
    }

    fn declarative(&mut self, goal: &Term) {
        self.rewrite(|block, _, context, body| {
            (
                context.clone(),
                block.sequence([body.clone(), prefixed(Prefix::Test, goal)]),
            )
        });
        self.succeed_if_believed(goal);
        self.add(
            prefixed(Prefix::Add, goal),
            None,
            [call(".succeed_goal", [goal])],
        );
    }

    fn retry(&mut self, on: Prefix, goal: &Term, give_up: Option<&Term>) {
        self.add(
            prefixed(on, goal),
            give_up.map(not),
            [prefixed(Prefix::Achieve, goal)],
        );
        if on == Prefix::GoalFailure && give_up.is_some() {
            self.add(prefixed(on, goal), give_up.cloned(), [call(".fail", [])]);
        }
    }

    /// Each plan is tried at most once; when none is left, the goal fails.
    fn exclusive(&mut self, goal: &Term) {
        let tried = |number: &Term| call("tried__", [number, goal]);
        let forget = call(
            ".abolish",
            [&tried(&Term::var(self.directive.uses.len() as u32))],
        );
        self.rewrite(|block, at, context, body| {
            let mark = tried(&Term::from(at));
            let steps = [
                prefixed(Prefix::Add, &mark),
                body.clone(),
                prefixed(Prefix::Test, goal),
            ];
            (and(not(&mark), context.clone()), block.sequence(steps))
        });
        self.succeed_if_believed(goal);
        let exhausted = goal.with_more_annots([call("error", [&Term::atom("no_applicable")])]);
        self.add(
            prefixed(Prefix::GoalFailure, &exhausted),
            None,
            [forget.clone(), call(".fail", [])],
        );
        self.retry(Prefix::GoalFailure, goal, None);
        self.add(
            prefixed(Prefix::Add, goal),
            None,
            [forget.clone(), call(".succeed_goal", [goal])],
        );
        self.add(prefixed(Prefix::Delete, goal), None, [forget]);
    }

    /// One instance of the goal at a time; the others wait their turn.
    fn sequenced(&mut self, trigger: &Term, context: &Term, goal: &Term) -> Result<(), Diagnostic> {
        let (trigger, context) = self.trigger_and_context(trigger, context)?;
        let used = trigger.var_count().max(context.var_count());
        let free = Term::var(used.max(self.directive.uses.len() as u32));
        let namespace = self.namespace.clone();
        let queued = |goal: &Term| call("queued__", [goal]).in_namespace(namespace.clone());
        let turn = |goal: &Term| call("turn__", [goal]).in_namespace(namespace.clone());
        let leave = |goal: &Term| call("leave__", [goal]).in_namespace(namespace.clone());
        let (join, start) = (prefixed(Prefix::AddLast, &queued(goal)), |goal| {
            prefixed(Prefix::Spawn, &turn(goal))
        });
        let first = self.items.len();
        self.add(
            trigger.clone(),
            Some(and(not(&queued(&free)), context.clone())),
            [join.clone(), start(goal)],
        );
        self.add(trigger, Some(context.clone()), [join]);
        let next = Term::var(free.var_count());
        let pass_on = Term::structure(&names::IF, [queued(&next), self.sequence([start(&next)])]);
        self.add(
            prefixed(Prefix::Goal, &leave(&free)),
            None,
            [prefixed(Prefix::Delete, &queued(&free)), pass_on],
        );
        // Looking at the queue and changing it must be one step.
        for item in &mut self.items[first..] {
            if let Item::Plan(clause) = item
                && let Some(plan) = clause.term.as_plan()
            {
                let label =
                    Term::from(&names::OPERATOR).with_more_annots([Term::from(&names::ATOMIC)]);
                clause.term = plan.with_label(label);
            }
        }
        let done = prefixed(Prefix::Achieve, &leave(&free));
        self.add(
            prefixed(Prefix::Goal, &turn(&free)),
            None,
            [prefixed(Prefix::Achieve, &free), done.clone()],
        );
        self.add(prefixed(Prefix::GoalFailure, &turn(&free)), None, [done]);
        Ok(())
    }

    /// Those of `sga` may be strings. A variable in a string is the directive's variable of that name.
    fn trigger_and_context(
        &self,
        trigger: &Term,
        context: &Term,
    ) -> Result<(Term, Term), Diagnostic> {
        let wrong = |what: &str| {
            Diagnostic::error(what)
                .at(&self.directive.span, "here")
                .hint(USAGE)
        };
        let not_trigger = || wrong("the first argument of `sga` is not a trigger");
        let not_formula = || wrong("the second argument of `sga` is not a formula");
        let shared = self.directive.uses.iter().filter_map(|uses| uses.first());
        let mut text: String = shared.map(|name| format!("{},", name.text())).collect();
        // Each string is read after all that came before it, so that one name has one number.
        let mut read = |source: String| {
            text += &source;
            let options = super::Options {
                at_load: true,
                ..Default::default()
            };
            let list = super::loose_text("sga", &format!("[{text}]"));
            text.push(',');
            let parsed = super::parse_term(&list, &options).ok()?;
            parsed.term.items().last().cloned()
        };
        let trigger = match trigger.as_str() {
            Some(source) => read(format!("{{{source}}}")),
            None => Some(trigger.in_namespace(None)),
        };
        let trigger = trigger
            .filter(|trigger| trigger.as_trigger().is_some())
            .ok_or_else(not_trigger)?;
        let context = match context.as_str() {
            Some(source) => read(format!("({source})")).ok_or_else(not_formula)?,
            None => context.clone(),
        };
        Ok((trigger, context))
    }
}
