//! Calls the user's own actions and functions.

use super::knowledge::QueryHost;
use crate::agent::cursor::{Cursor, Outcome, Supply};
use crate::agent::effect::Request;
use crate::agent::supplied::{Rest, Supplied};
use crate::query::{Error, Fallible, check_faults};
use crate::term::{Bindings, Sym, Term};

impl QueryHost<'_, '_> {
    pub(super) fn call_user_action(
        &mut self,
        call: Term,
        is_step: bool,
        bindings: &Bindings,
    ) -> Fallible<Outcome> {
        let (host, exported) = (self.runtime.host, bindings.export(&call, 0));
        if is_step && call.name().is_some_and(|name| host.is_background(name)) {
            return self.wait_for(Request::Call(exported), call, bindings);
        }
        let name = call.name().map_or("", Sym::as_str);
        let Some(supplied) = host.call(self, &exported, false) else {
            let message = format!("there is no internal action `{name}`");
            return Err(Error::new("action_failed", message));
        };
        let Supplied { solutions, rest } =
            supplied.map_err(|why| Error::new("internal_action", why))?;
        match rest {
            Rest::Nothing => Ok(Outcome::fresh(call, solutions)),
            Rest::More(more) => {
                let fetched = solutions.into_iter();
                let cursor = Cursor::Supplied(Box::new(Supply { fetched, more }));
                Ok(Outcome::from_cursor(call, cursor, true))
            }
            Rest::AsAction if is_step => self.wait_for(Request::Act(exported), call, bindings),
            Rest::AsAction => Err(Error::new(
                "internal_action",
                format!(
                    "`{name}` suspends its intention, so it can only be a step of a plan's body"
                ),
            )),
        }
    }

    fn wait_for(&mut self, request: Request, call: Term, bindings: &Bindings) -> Fallible<Outcome> {
        check_faults(bindings, self.runtime.limits)?;
        let (now, mailbox) = (self.runtime.host.now(), &mut self.state.mailbox);
        (self.focus).request(request, Some(call), now, mailbox, self.effects);
        Ok(Outcome::Yes)
    }

    /// A dotted name that nobody supplies is just a term.
    pub(super) fn user_function(&mut self, call: &Term, bindings: &mut Bindings) -> Fallible<Term> {
        let host = self.runtime.host;
        match host.call(self, &bindings.export(call, 0), true) {
            Some(Ok(Supplied { solutions, .. })) => {
                Ok((solutions.first()).map_or_else(|| call.clone(), |it| bindings.import(it)))
            }
            Some(Err(why)) => Err(Error::new("internal_action", why)),
            None => Ok(call.clone()),
        }
    }
}
