//! Parks intentions until a time, an event, a condition or the world's answer, and wakes them.

use super::Run;
use super::watch::reply_key;
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::{Id, Status, Timer, TimerKey, Wait, Waiting};
use crate::agent::{Effect, Micros, Request};
use crate::term::{Term, names};

impl Waiting {
    pub fn new(wait: Wait, since: Micros) -> Box<Waiting> {
        Box::new(Waiting {
            wait,
            since,
            timeout: None,
            timer: None,
            elapsed: None,
            keys: Default::default(),
        })
    }
}

impl Run<'_> {
    pub(crate) fn set_timer(&mut self, millis: f64, timer: Timer) -> TimerKey {
        let key = (
            self.host
                .now()
                .saturating_add((millis * 1000.0).ceil() as Micros),
            self.state.next_number(),
        );
        if matches!(timer, Timer::Post(_)) {
            self.state.rare().scheduled.insert(key);
        }
        self.state.timers.insert(key, timer);
        key
    }

    /// Makes the current intention wait once its step is over.
    pub(crate) fn wait_for(
        &mut self,
        wait: Wait,
        timeout: Option<f64>,
        elapsed: Option<Term>,
    ) -> Fallible<()> {
        if !self.in_step || self.stacks.is_in_rule() {
            return Err(Error::new(
                "internal_action",
                "only a step of a plan's body can wait",
            ));
        }
        self.pause = Some(Box::new(Waiting {
            timeout,
            elapsed,
            ..*Waiting::new(wait, self.host.now())
        }));
        Ok(())
    }

    /// Asks the world for something. In a body the intention waits for the outcome.
    pub(crate) fn request(&mut self, request: Request, result: Option<Term>) {
        let (ticket, is_action) = (self.state.next_number(), matches!(request, Request::Act(_)));
        self.effects.push(Effect::Request {
            ticket,
            request: Box::new(request),
        });
        self.yields = true;
        if self.in_step {
            self.pause = Some(Waiting::new(
                Wait::Request {
                    ticket,
                    result,
                    is_action,
                },
                self.host.now(),
            ));
        }
    }

    pub(super) fn park(&mut self, id: Id, mut waiting: Box<Waiting>) {
        self.state.end_turn(id);
        waiting.timer = waiting
            .timeout
            .map(|millis| self.set_timer(millis, Timer::Wake(id)));
        let since = self.state.next_number();
        waiting.keys = self
            .keys_of(&waiting.wait)
            .into_iter()
            .map(|key| (key, since))
            .collect();
        self.state
            .watchers
            .extend(waiting.keys.iter().map(|&key| (key, id)));
        if !matches!(
            waiting.wait,
            Wait::Request {
                is_action: false,
                ..
            } | Wait::Branches { .. }
                | Wait::GoalCondition
        ) {
            self.announce_stack(id, "waiting");
        }
        self.state.intentions[id].status = Status::Waiting(waiting);
    }

    /// For a stored agent: the rules that its conditions read, and what they give, may have changed since.
    pub(crate) fn index_waits_anew(&mut self) {
        self.state.watchers.clear();
        for id in self.state.intentions.ids() {
            let Some(Waiting { wait, keys, .. }) = self.waiting(id).map(|waiting| waiting.clone())
            else {
                continue;
            };
            let since = keys
                .first()
                .map_or_else(|| self.state.next_number(), |(_, since)| *since);
            let keys: smallvec::SmallVec<_> = self
                .keys_of(&wait)
                .into_iter()
                .map(|key| (key, since))
                .collect();
            self.state
                .watchers
                .extend(keys.iter().map(|&key| (key, id)));
            self.waiting(id)
                .into_iter()
                .for_each(|waiting| waiting.keys.clone_from(&keys));
            self.stirred
                .extend(matches!(wait, Wait::Condition(_)).then_some((id, None)));
        }
        self.catch_up();
    }

    pub(super) fn forget(&mut self, waiting: &Waiting) {
        waiting
            .timer
            .iter()
            .for_each(|timer| drop(self.state.timers.remove(timer)));
        for key in &waiting.keys {
            self.state.watchers.remove(key);
        }
    }

    pub(super) fn waiting(&mut self, id: Id) -> Option<&mut Waiting> {
        match &mut self.state.intentions[id].status {
            Status::Waiting(waiting) => Some(waiting),
            _ => None,
        }
    }

    /// Ends a wait, well or badly.
    pub(super) fn wake(&mut self, id: Id, outcome: Fallible<()>) {
        let Some(waiting) = self.waiting(id) else {
            return;
        };
        let (elapsed, since) = (waiting.elapsed.take(), waiting.since);
        let is_announced = !matches!(
            waiting.wait,
            Wait::Request {
                is_action: false,
                ..
            }
        );
        self.detach(id);
        if let Err(error) = outcome {
            return self.fail(Some(id), None, error);
        }
        if let Some(elapsed) = elapsed {
            self.bind_in_frame(
                id,
                &elapsed,
                &Term::num((self.host.now().saturating_sub(since) / 1000) as f64),
            );
        }
        if is_announced && !self.state.intentions[id].suspended {
            self.announce_stack(id, "executing");
        }
        self.make_ready(id);
    }

    /// Unifies a term of the intention's top frame with a free-standing one.
    pub(super) fn bind_in_frame(&mut self, id: Id, pattern: &Term, value: &Term) -> bool {
        self.in_frame(id, |run| {
            let mark = run.bindings.mark();
            let base = run.bindings.allocate(value.var_count());
            let unified =
                run.bindings.unify(pattern, 0, value, base) & run.bindings.take_fault().is_none();
            if !unified {
                run.bindings.undo(mark);
            }
            unified
        })
    }

    pub(super) fn time_out(&mut self, id: Id) {
        let Some(waiting) = self.waiting(id) else {
            return;
        };
        let outcome = match (&waiting.wait, &waiting.elapsed) {
            (Wait::Answer { .. }, _) => return self.take_answer(id, Term::from(&names::TIMEOUT)),
            (Wait::Event(what) | Wait::Condition(what), None) => Err(Error::new(
                "wait_timeout",
                format!("the time to wait for `{}` has run out", what.brief()),
            )),
            _ => Ok(()),
        };
        self.wake(id, outcome);
    }

    pub(super) fn look_again(&mut self, id: Id, event: Option<Term>) {
        let over = match (self.waiting(id).map(|waiting| waiting.wait.clone()), event) {
            (Some(Wait::Event(trigger)), Some(event)) => {
                Ok(self.bind_in_frame(id, &trigger, &event))
            }
            (Some(Wait::Condition(formula)), _) => {
                self.in_frame(id, |run| run.solve_term(&formula))
            }
            _ => Ok(false),
        };
        self.pause = None;
        if !matches!(over, Ok(false)) {
            self.wake(id, over.map(drop));
        }
    }

    pub(super) fn request_done(&mut self, ticket: u64, outcome: Result<Term, String>) {
        let waiter = self.watchers_of(reply_key(ticket)).next();
        let Some((
            id,
            Wait::Request {
                result, is_action, ..
            },
        )) = waiter.and_then(|id| Some((id, self.waiting(id)?.wait.clone())))
        else {
            return;
        };
        let outcome = match (outcome, result) {
            (Err(why), _) => Err(Error::new(
                if is_action {
                    "action_failed"
                } else {
                    "internal_action"
                },
                why,
            )),
            (Ok(value), Some(result)) if !self.bind_in_frame(id, &result, &value) => {
                Err(Error::new(
                    "ia_failed",
                    format!(
                        "`{}` does not unify with `{}`",
                        value.brief(),
                        result.brief()
                    ),
                ))
            }
            _ => Ok(()),
        };
        self.wake(id, outcome);
    }
}
