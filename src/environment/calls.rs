//! Calls a child's internal actions and functions.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use super::conversation::Conversation;
use super::json::{check_arity, from_json, to_json};
use super::replies::Answer;
use crate::agent::{Caller, MoreSolutions, Rest, Supplied};
use crate::term::{Collection, Sym, Term};
use crate::threads::locked;

/// A conversation that the environment and the callers share.
pub(super) struct Running {
    conversation: Mutex<Conversation>,
    /// The numbers of the solutions that the child keeps, and that nobody wants any more.
    unwanted: Mutex<Vec<u64>>,
}

impl Running {
    pub fn new(conversation: Conversation) -> Arc<Running> {
        Arc::new(Running {
            conversation: Mutex::new(conversation),
            unwanted: Mutex::default(),
        })
    }

    pub fn conversation(&self) -> MutexGuard<'_, Conversation> {
        locked(&self.conversation)
    }

    pub fn call(
        self: &Arc<Self>,
        caller: &mut dyn Caller,
        call: &Term,
        is_function: bool,
    ) -> Result<Supplied, String> {
        let is_bridge = self.conversation().program.is_bridge;
        let request = request_for(caller, call, is_function, is_bridge);
        let (mut supplied, more) = self.exchange(caller, request, call, is_function)?;
        if let Some(number) = more {
            supplied.rest = Rest::More(Arc::new(Kept {
                running: Arc::downgrade(self),
                number,
                call: call.clone(),
            }));
        }
        Ok(supplied)
    }

    fn exchange(
        &self,
        caller: &mut dyn Caller,
        mut request: Value,
        call: &Term,
        is_function: bool,
    ) -> Result<Understood, String> {
        let unwanted = std::mem::take(&mut *locked(&self.unwanted));
        if !unwanted.is_empty() {
            request["unwanted"] = unwanted.into();
        }
        let mut conversation = self.conversation();
        let (answer, line) =
            (conversation.call(caller, &request)).map_err(|error| error.message)?;
        let understood = understand(answer, caller, call, is_function)?;
        // The bridge is in step, whatever term the user's code has made.
        if conversation.program.is_bridge {
            return understood.map_err(|why| format!("`{}`: {why}", call.brief()));
        }
        let understood = understood.map_err(|why| conversation.program.nonsense(&line, why));
        (conversation.fail_on(understood)).map_err(|error| error.message)
    }
}

pub(super) fn request_for(
    caller: &dyn Caller,
    call: &Term,
    is_function: bool,
    is_bridge: bool,
) -> Value {
    let argument = |arg| {
        is_bridge
            .then(|| lend(caller, arg))
            .flatten()
            .unwrap_or_else(|| to_json(arg))
    };
    json!({
        "type": if is_function { "function" } else { "call" },
        "agent": caller.name().as_str(),
        "name": call.name().map(Sym::as_str),
        "args": Vec::from_iter(call.args().iter().map(argument)),
    })
}

/// What an answer supplies, with the number under which the child keeps further solutions.
type Understood = (Supplied, Option<u64>);

/// The outer error is the child's own answer. The inner one says why its answer makes no sense.
pub(super) fn understand(
    answer: Answer,
    caller: &mut dyn Caller,
    call: &Term,
    is_function: bool,
) -> Result<Result<Understood, String>, String> {
    let only = |solutions: Vec<Term>| (solutions.into(), None);
    Ok(match (answer, is_function) {
        (Answer::Error(error), _) => return Err(format!("`{}`: {error}", call.brief())),
        (Answer::Ended, true) => Ok(only(Vec::new())),
        (Answer::Ended, false) => Ok(only(vec![call.clone()])),
        (Answer::Value(value), true) => Ok(only(Vec::from_iter(value))),
        (Answer::Solutions(answers, more), false) => {
            let instances = answers.iter().map(|answer| instance(caller, call, answer));
            (instances.collect::<Result<Vec<_>, _>>()).map(|all| (all.into(), more))
        }
        (Answer::AsAction, false) => {
            let (solutions, rest) = (Vec::new(), Rest::AsAction);
            Ok((Supplied { solutions, rest }, None))
        }
        (_, true) => Err("expected `value` or `error`".into()),
        (_, false) => Err("expected `answers` or `error`".into()),
    })
}

const COLLECTIONS: [(Collection, &str); 3] = [
    (Collection::Set, "set"),
    (Collection::Queue, "queue"),
    (Collection::Map, "map"),
];

/// Java gets the contents of a set, a queue or a map, and gives them back.
fn lend(caller: &dyn Caller, handle: &Term) -> Option<Value> {
    let (kind, items) = caller.collection(handle)?;
    let (_, name) = COLLECTIONS.iter().find(|(known, _)| *known == kind)?;
    Some(json!({ "collection": name, "items": Vec::from_iter(items.iter().map(to_json)) }))
}

fn instance(caller: &mut dyn Caller, call: &Term, answer: &[Value]) -> Result<Term, String> {
    check_arity(call, answer)?;
    let mut argument = |(given, value): (&Term, &Value)| {
        let Some((kind, _)) = COLLECTIONS
            .iter()
            .find(|(_, name)| value["collection"] == *name)
        else {
            return from_json(value);
        };
        Ok(caller.fill(
            given,
            *kind,
            from_json(&value["items"])?.items().cloned().collect(),
        ))
    };
    let args = call.args().iter().zip(answer).map(&mut argument);
    args.collect::<Result<_, _>>()
        .map(|args| call.edited(|call| call.args = args))
}

/// The further solutions of a call.
struct Kept {
    /// A search that an agent keeps must not keep the process alive.
    running: std::sync::Weak<Running>,
    number: u64,
    call: Term,
}

impl MoreSolutions for Kept {
    fn fetch(&self, caller: &mut dyn Caller) -> Result<Vec<Term>, String> {
        let gone = || format!("`{}` has lost its further solutions", self.call.brief());
        let running = self.running.upgrade().ok_or_else(gone)?;
        let request = json!({ "type": "more", "number": self.number });
        let (supplied, _) = running.exchange(caller, request, &self.call, false)?;
        Ok(supplied.solutions)
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Some(running) = self.running.upgrade() {
            locked(&running.unwanted).push(self.number);
        }
    }
}
