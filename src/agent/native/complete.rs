//! The goals `!attempt`, `!resend`, `!complete` and `!enact`.
//!
//! Completing runs the agent's own plans, so it has a frame: one whose only step is taken again after each.

use serde::{Deserialize, Serialize};

use super::Roles;
use super::attempt::Messages;
use super::roles::{annotation, is_native_verb, one_or_list, plain_parts, wrap};
use super::written::{is_out, receiver_terms};
use crate::agent::code::{Code, CodeRef, Step, StepKind};
use crate::agent::cycle::Run;
use crate::agent::error::Fallible;
use crate::agent::intention::{Goal, Id};
use crate::term::{Annotations, Kind, Prefix, Renaming, Sym, Term, names};

/// How far the frame of a `!complete` or an `!enact` has come.
#[derive(Clone, Copy, Default, Hash, Serialize, Deserialize)]
pub(crate) enum Progress {
    #[default]
    Start,
    /// The next of the candidate plans for this one message.
    Message {
        index: usize,
        plan: usize,
    },
    Defaults,
}

/// The plan of native goals. Its one variable holds the list of messages that are still to complete.
pub(crate) fn completing_plan() -> Code {
    let yes = || Term::boolean(true);
    let trigger = Term::of_kind(
        Kind::Prefixed(Prefix::Goal),
        [wrap(&names::COMPLETE, Term::var(0))],
    );
    let plan = Term::of_kind(
        Kind::Plan,
        [Term::Nil, trigger, yes(), yes(), Term::Nil, Term::Nil],
    );
    let mut code = Code::compile(&plan, &mut Vec::new());
    code.steps.insert(
        0,
        Step {
            kind: StepKind::Complete,
            prelude: None,
            needs_no_frame: false,
            source: yes(),
        },
    );
    code.may_start_frameless = false;
    code
}

impl<'p> Run<'p> {
    /// The verb and the messages of a native goal.
    #[inline]
    fn native_goal<'t>(
        &mut self,
        roles: &Roles,
        literal: &'t Term,
        base: u32,
    ) -> Fallible<Option<(&'t Sym, Messages)>> {
        let Some((verb, args)) = plain_parts(literal).filter(|(name, _)| is_native_verb(name))
        else {
            return Ok(None);
        };
        let is_taken = *verb != names::COMPLETE && self.plans().has_named(Prefix::Goal, literal);
        Ok(self
            .messages_in(roles, args, base, is_taken)?
            .map(|messages| (verb, messages)))
    }

    /// Carries out an `!attempt` within the step that asks for it. False if it is none, or is refused:
    /// it then becomes an event, and so fails like any goal.
    #[inline]
    pub(crate) fn attempt_at_once(
        &mut self,
        roles: &Roles,
        literal: &Term,
        base: u32,
    ) -> Fallible<bool> {
        if literal.name() != Some(&names::ATTEMPT) || self.plans().has_state_plans {
            return Ok(false);
        }
        if self.attempt_simply(roles, literal, base) {
            return Ok(true);
        }
        Ok(self
            .native_goal(roles, literal, base)?
            .is_some_and(|(_, messages)| self.attempt(roles, &messages).is_ok()))
    }

    /// Like `first_applicable`, for native goals. `None` if this is none.
    pub(super) fn native_plan(&mut self, roles: &Roles, goal: &Goal) -> Fallible<Option<CodeRef>> {
        self.clear_bindings();
        self.bindings.allocate(goal.vars + 1);
        let Some((verb, messages)) = self.native_goal(roles, &goal.literal, 0)? else {
            return Ok(None);
        };
        let mut open = Vec::new();
        if *verb == names::ATTEMPT {
            self.attempt(roles, &messages)?;
        } else if *verb == names::RESEND {
            self.resend(roles, &messages)?;
        } else {
            for message in &messages {
                let message = self.opened(
                    roles,
                    &self.bindings.resolve(message, 0),
                    *verb == names::ENACT,
                )?;
                self.fill(roles, &message, false)?;
                open.push(message);
            }
        }
        self.bindings.bind(goal.vars, Term::list(open));
        Ok(Some(CodeRef::Program(self.program.completing)))
    }

    /// The message with a place for each receiver and, if asked, variables for its `out` atoms.
    fn opened(&mut self, roles: &Roles, message: &Term, opens_slots: bool) -> Fallible<Term> {
        let target = self.target_of(roles, message)?;
        let count = roles.schema(target).receivers.len();
        let mut open = |written: Option<&Term>| match written {
            Some(term) if !is_out(term) => term.clone(),
            _ => Term::var(self.bindings.allocate(1)),
        };
        let args = message
            .args()
            .iter()
            .map(|arg| {
                if opens_slots {
                    open(Some(arg))
                } else {
                    arg.clone()
                }
            })
            .collect();
        let whole = annotation(message, &names::RECEIVER).filter(|whole| whole.is_var());
        let written = receiver_terms(message, count)
            .into_iter()
            .map(|written| written.filter(|_| whole.is_none()));
        let receivers = one_or_list(&written.map(open).collect::<Vec<_>>());
        if let Some(whole) = whole {
            self.bindings.unify(whole, 0, &receivers, 0);
        }
        let others = message
            .annots()
            .items()
            .filter(|annot| annot.args_of(&names::RECEIVER, 1).is_none())
            .cloned();
        let annots = others
            .chain(roles.terms(target).tag.clone())
            .chain([wrap(&names::RECEIVER, receivers)]);
        Ok(message.edited(|message| {
            message.args = args;
            message.set_annots(Term::list(annots));
        }))
    }

    /// Takes the step of the completing plan: starts the next of the agent's plans, or finishes.
    pub(crate) fn go_on_completing(&mut self, id: Id) {
        let Some(roles) = self.program.roles.as_deref() else {
            return self.proceed(id);
        };
        match self.next_completion(roles, id) {
            Ok(Some((plan, goal))) => self.adopt(plan, goal, Some(id)),
            Ok(None) => self.proceed(id),
            Err(error) => {
                // The fault is that of the goal as its caller wrote it.
                let goal = self.pop_frame(id).map(|frame| frame.pursued().clone());
                self.fail(Some(id), goal, error);
            }
        }
    }

    fn next_completion(&mut self, roles: &Roles, id: Id) -> Fallible<Option<(CodeRef, Goal)>> {
        let Some(frame) = self.top(id) else {
            return Ok(None);
        };
        let (base, mut progress) = (
            frame.base,
            frame
                .extra
                .as_ref()
                .map_or(Progress::Start, |extra| extra.completing),
        );
        let sends = frame.goal.literal.name() == Some(&names::ENACT);
        let messages = self.in_frame(id, |run| run.bindings.resolve(&Term::var(0), base));
        let messages: Messages = self.checked(messages)?.items().cloned().collect();
        loop {
            let (subject, first, index) = match progress {
                Progress::Start if !messages.is_empty() => (&messages[..], 0, 0),
                Progress::Message { index, plan } if index < messages.len() => {
                    if !self.has_gap(roles, &messages[index], messages.len() > 1) {
                        progress = Progress::Message {
                            index: index + 1,
                            plan: 0,
                        };
                        continue;
                    }
                    (&messages[index..=index], plan, index)
                }
                _ => {
                    return self
                        .in_frame(id, |run| run.finish_completing(roles, &messages, sends))
                        .map(|()| None);
                }
            };
            let mut renaming = Renaming::default();
            let literal = Term::structure(&names::COMPLETE, subject.iter().cloned());
            let literal = self.in_frame(id, |run| {
                run.bindings.export_with(&literal, 0, &mut renaming)
            });
            let goal = Goal::new(Prefix::Goal, literal, Annotations::own());
            let Some((at, plan)) = self.completion_plan(&goal, first)? else {
                progress = Progress::Message {
                    index: index + usize::from(subject.len() == 1),
                    plan: 0,
                };
                continue;
            };
            if let Some(frame) = self.top(id) {
                frame.extra().completing = if subject.len() > 1 {
                    Progress::Defaults
                } else {
                    Progress::Message {
                        index,
                        plan: at + 1,
                    }
                };
                (frame.next, frame.awaiting) = (0, renaming.slots);
            }
            return Ok(Some((plan, goal)));
        }
    }

    /// The first applicable `+!complete` plan from the candidate numbered `first` on.
    fn completion_plan(&mut self, goal: &Goal, first: usize) -> Fallible<Option<(usize, CodeRef)>> {
        let library = self.library();
        for (at, entry) in library
            .candidates(goal.prefix, &goal.literal)
            .enumerate()
            .skip(first)
        {
            if entry.trigger().args()[0].is_literal() && self.try_plan(&entry.code, goal)? {
                return Ok(Some((at, entry.code.clone())));
            }
        }
        Ok(None)
    }

    /// Whether an `out` slot is unbound. A receiver that has a default is not counted.
    fn has_gap(&self, roles: &Roles, message: &Term, counts_keys: bool) -> bool {
        let Ok(target) = self.target_of(roles, message) else {
            return false;
        };
        let mut draft = roles.draft(target, message, &self.state.name);
        roles.adapters[target.part].fill_sole_players(&mut draft);
        let mut slots = roles.schema(target).slots.iter().zip(message.args());
        slots.any(|(slot, arg)| slot.out && (counts_keys || !slot.key) && !arg.is_ground())
            || draft.receivers.contains(&None)
    }

    fn finish_completing(&mut self, roles: &Roles, messages: &[Term], sends: bool) -> Fallible<()> {
        if sends {
            return self.attempt(roles, messages);
        }
        for message in messages {
            self.fill(roles, &self.bindings.resolve(message, 0), true)?;
        }
        Ok(())
    }

    /// For a goal such as `!attempt(offer(1))`, which names a message but has the wrong number of arguments.
    pub(crate) fn arity_hint(&self, goal: &Term) -> Option<String> {
        let roles = self
            .program
            .roles
            .as_ref()
            .filter(|_| goal.name().is_some_and(is_native_verb))?;
        let name = goal.args().first()?.one_or_many().next()?.name()?.as_str();
        let names = || {
            roles
                .all()
                .map(|target| roles.schema(target).name.atom.as_str())
        };
        let name = crate::syntax::nearest(name, names())?;
        let schema = roles
            .all()
            .map(|target| roles.schema(target))
            .find(|schema| schema.name.atom == name)?;
        let slots: Vec<_> = schema
            .slots
            .iter()
            .map(|slot| slot.name.atom.as_str())
            .collect();
        Some(format!(
            "the protocol's message is `{name}({})`",
            slots.join(", ")
        ))
    }
}
