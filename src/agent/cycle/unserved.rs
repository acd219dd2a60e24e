//! What becomes of an event that no plan takes.

use super::Run;
use super::select::is_message;
use crate::agent::code::trigger_parts;
use crate::agent::error::Error;
use crate::agent::intention::{Event, Goal};
use crate::syntax::nearest;
use crate::term::{Prefix, Sym};

impl Run<'_> {
    /// False if it came to nothing.
    #[inline(never)]
    pub(super) fn without_plan(&mut self, event: Event) -> bool {
        let Event {
            goal,
            intention,
            failure,
        } = event;
        match goal.prefix {
            Prefix::Goal if intention.is_none() && is_message(&goal) => {
                self.obey_unclaimed(goal.literal.args())
            }
            Prefix::Goal | Prefix::TestGoal => {
                let mut error = self.no_plan_error(&goal);
                error.hint = self.arity_hint(&goal.literal).or(error.hint);
                self.fail(intention, Some(goal), error);
            }
            Prefix::GoalFailure | Prefix::TestFailure => self.give_up(intention, failure, &goal),
            _ => match intention {
                Some(id) => self.proceed(id),
                None => return false,
            },
        }
        true
    }

    #[cold]
    fn no_plan_error(&self, goal: &Goal) -> Box<Error> {
        let (plans, literal) = (self.plans(), &goal.literal);
        let written = format!("{}{}", goal.prefix.text(), literal.brief());
        if goal.prefix == Prefix::TestGoal {
            return Error::new(
                "test_goal_failed",
                format!(
                    "no belief matches `{}`, and no plan for it applies",
                    literal.brief()
                ),
            );
        }
        if plans.is_relevant(goal.prefix, literal) {
            let mut error = Error::new("no_applicable", format!("no plan for `{written}` applies"));
            let places = plans.entries().iter().filter(|entry| {
                trigger_parts(entry.trigger()).is_some_and(|(prefix, own)| {
                    prefix == goal.prefix && crate::agent::beliefs::same_functor(own, literal)
                })
            });
            let places: Vec<String> = places
                .filter_map(|entry| entry.term.span())
                .take(5)
                .map(ToString::to_string)
                .collect();
            error.hint = (!places.is_empty()).then(|| {
                format!(
                    "the head or the context fails in each of the plans at {}",
                    places.join(", ")
                )
            });
            return error;
        }
        let mut error = Error::new("no_relevant", format!("there is no plan for `{written}`"));
        let triggers = || {
            plans
                .entries()
                .iter()
                .filter_map(|entry| Some((trigger_parts(entry.trigger())?, entry.term.span())))
        };
        let goals = || triggers().filter(|((prefix, _), _)| *prefix == Prefix::Goal);
        let name = nearest(
            literal.name().map_or("", Sym::as_str),
            goals()
                .filter_map(|((_, own), _)| own.name())
                .map(Sym::as_str),
        );
        let closest = goals().chain(triggers()).find(|((_, own), _)| {
            own.name().map(Sym::as_str) == name.or(literal.name().map(Sym::as_str))
        });
        error.hint = closest.map(|((prefix, own), place)| {
            let place = place.map_or(String::new(), |place| format!(" at {place}"));
            format!(
                "the nearest plan is `{}{}`{place}",
                prefix.text(),
                own.brief()
            )
        });
        error
    }
}
