//! Runs the actions and functions of a query. Each action gets only the context that it declares.

use super::knowledge::QueryHost;
use crate::agent::actions::{self, Action, Call, Inspector, Perform, Post, describe_arities};
use crate::agent::cursor::Outcome;
use crate::agent::effect::Request;
use crate::agent::events;
use crate::agent::host::Site;
use crate::agent::outbox::Outbox;
use crate::agent::revision::Reviser;
use crate::agent::waits::{Timer, Until, Wait};
use crate::compile::{Access, Builtin, Code, CodeTable};
use crate::footprint;
use crate::limits::{Level, Limits};
use crate::query::{Error, Fallible, FunctionValue, Solver, SolverHost, check_faults};
use crate::term::{Bindings, Function, Kind, Span, Term, deep, names};

impl<'p> SolverHost<'p> for QueryHost<'_, 'p> {
    #[inline]
    fn code(&self) -> &'p CodeTable {
        &self.runtime.program.code
    }

    #[inline]
    fn limits(&self) -> &'p Limits {
        self.runtime.limits
    }

    fn perform(
        &mut self,
        builtin: Builtin,
        call: &Term,
        within: (&Code, u32),
        bindings: &mut Bindings,
        may_wait: bool,
    ) -> Fallible<Outcome> {
        let (action, limits) = (actions::by_id(builtin.id), self.runtime.limits);
        if limits.alarm.is_at(Level::Look) {
            actions::heed_alarm(self.runtime, self.effects)?;
        }
        let outcome = self.dispatch(
            action,
            call.args(),
            within,
            &mut Call { bindings, limits },
            may_wait,
        );
        if footprint::is_recording() {
            actions::note_use(action, call.args(), within.1, bindings);
        }
        outcome.map_err(|mut error| {
            if error.id == Some("wrong_arguments") {
                error.message = format!("`{}`: {}", action.name, error.message);
                error.hint.get_or_insert_with(|| {
                    format!("the arguments are {}({})", action.name, action.usage)
                });
            }
            error
        })
    }

    fn perform_user_action(
        &mut self,
        call: Term,
        is_step: bool,
        bindings: &Bindings,
    ) -> Fallible<Outcome> {
        self.call_user_action(call, is_step, bindings)
    }

    fn evaluate(&mut self, call: &Term, bindings: &mut Bindings) -> Fallible<FunctionValue> {
        Ok(FunctionValue::Known(match (call.kind(), call.args()) {
            (Some(Kind::Function(Function::Random)), []) => Term::num(self.state.random.fraction()),
            (Some(Kind::Function(Function::Random)), [scale]) => {
                let scale = scale
                    .as_number()
                    .ok_or_else(|| Error::expected("a number", scale))?;
                Term::num(scale * self.state.random.fraction())
            }
            (Some(Kind::Function(Function::Time)), _) => {
                Term::num(self.runtime.host.unix_millis() as f64)
            }
            (Some(Kind::Function(Function::Length)), [whole]) => self
                .state
                .collections
                .get(whole)
                .map_or(call.clone(), |items| items.len().into()),
            (Some(Kind::Literal), _) => {
                match self.state.library(self.runtime.program).function(call) {
                    Some(rule) => return Ok(FunctionValue::ByRule(rule.clone())),
                    None => self.user_function(call, bindings)?,
                }
            }
            _ => call.clone(),
        }))
    }

    fn warn(&mut self, message: String, span: Option<&Span>) {
        self.effects.warn(message, span);
    }

    #[inline]
    fn is_measured(&self) -> bool {
        self.runtime.meter.is_some()
    }

    /// Charges a rule's ops to the rule, and others to the step or context that asked.
    #[cold]
    fn measure(&self, code: &Code, op: u32) {
        let Some(meter) = self.runtime.meter else {
            return;
        };
        match code.term.kind() {
            Some(Kind::Rule) => meter.enter(Site::Rule, &code.term, &Term::Nil, op == 0),
            Some(Kind::Plan) => meter.leave_rule(),
            _ => {}
        }
    }
}

impl QueryHost<'_, '_> {
    fn dispatch(
        &mut self,
        action: &Action,
        written: &[Term],
        (code, base): (&Code, u32),
        call: &mut Call,
        may_wait: bool,
    ) -> Fallible<Outcome> {
        let (state, runtime, effects) = (&mut *self.state, self.runtime, &mut *self.effects);
        if !action.arities.contains(&written.len()) {
            return Err(wrong_arity(action, written.len()));
        }
        let resolved;
        let args = if matches!(action.perform, Perform::Sends(_)) {
            written
        } else {
            resolved = call.bindings.resolve_all(written, base);
            check_faults(call.bindings, call.limits)?;
            &resolved
        };
        if let (Perform::Inspects(Access::Beliefs, _), Some(pattern)) =
            (&action.perform, args.first())
            && pattern.is_literal()
        {
            if let Some(roles) = runtime.program.roles()
                && pattern.name() == Some(&names::PLAYS)
            {
                state.catch_up_on_players(roles, runtime.host.membership(), None);
            }
            state.beliefs.prepare_for(pattern);
        }
        let agent = Inspector {
            state,
            runtime,
            focus: self.focus,
            within: (code, base),
        };
        match action.perform {
            Perform::Pure(perform) | Perform::Truth(perform) => return perform(call, args),
            Perform::ReadsCollections(perform) | Perform::Gathers(_, Some(perform)) => {
                return perform(call, &state.collections, args);
            }
            Perform::Gathers(_, None) => return Err(wrong_arity(action, args.len())),
            Perform::ChangesCollections(perform) => {
                if state.waits.is_watching_broadly() {
                    state.waits.collection_changed();
                    events::retry_enabled(state, runtime.program);
                }
                return perform(call, &mut state.collections, args);
            }
            Perform::Chance(perform) => {
                return perform(call, &state.collections, &mut state.random, args);
            }
            Perform::Inspects(_, perform) => return perform(call, &agent, args),
            Perform::Outputs(perform) => return perform(call, &agent, effects, args),
            Perform::Sets(perform) => return perform(call, &mut state.settings, args),
            Perform::Revises(perform) => {
                return perform(
                    call,
                    &mut Reviser::new(state, runtime, effects, self.focus.intention()),
                    args,
                );
            }
            Perform::Mails(perform) => {
                return perform(
                    call,
                    &mut Post::new(
                        Outbox::new(state, runtime, effects),
                        runtime,
                        self.focus,
                        false,
                    ),
                    args,
                );
            }
            Perform::Sends(perform) => {
                let mut post = Post::new(
                    Outbox::new(state, runtime, effects),
                    runtime,
                    self.focus,
                    may_wait,
                );
                return perform(call, &mut post, args, base);
            }
            Perform::Commands(_, perform) => {
                let command = perform(call, &agent, args)?;
                self.focus.put_off(command);
            }
            Perform::Requests(perform) => {
                let (request, result) = perform(&agent, args)?;
                if let Request::Create { unknown, .. } = &request {
                    let span = state.span_of(self.focus.intention(), runtime.program);
                    for option in unknown {
                        effects.warn(actions::unknown_option(option), span.as_ref());
                    }
                }
                self.focus.request(
                    request,
                    result,
                    runtime.host.now(),
                    &mut state.mailbox,
                    effects,
                );
            }
            Perform::Raises(perform) => match perform(call, args)? {
                (event, Some(millis)) => drop(
                    state
                        .waits
                        .set_timer(runtime.after(millis), Timer::Post(event)),
                ),
                (event, None) => {
                    events::check_room(&state.circumstance, runtime.limits)?;
                    events::post(state, runtime.program, event);
                }
            },
            Perform::Waits(perform) => {
                let wait = perform(call, &agent, args)?;
                return self.wait_unless_over(wait, call.bindings, may_wait);
            }
        }
        Ok(Outcome::Yes)
    }

    fn wait_unless_over(
        &mut self,
        wait: Wait,
        bindings: &mut Bindings,
        may_wait: bool,
    ) -> Fallible<Outcome> {
        if let Until::Condition(formula) = &wait.until
            && deep(|| Solver::default().holds(self, bindings, formula))?
        {
            let no_time = Term::num(0.0);
            return Ok(wait
                .elapsed
                .is_none_or(|elapsed| bindings.unify(&elapsed, 0, &no_time, 0))
                .into());
        }
        self.focus
            .wait_after_step(wait, may_wait)
            .map(|()| Outcome::Yes)
    }
}

fn wrong_arity(action: &Action, given: usize) -> Box<Error> {
    Error::wrong_arguments(format!(
        "it takes {} arguments, not {given}",
        describe_arities(&action.arities)
    ))
}
