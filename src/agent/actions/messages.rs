//! Actions that send messages and raise events.

use smallvec::SmallVec;

use super::arguments::{name, number};
use super::{Action, Behaviour, Outcome, YES, action, declare};
use crate::agent::code::trigger_parts;
use crate::agent::cycle::{Run, message_number};
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::{Goal, Wait};
use crate::syntax::nearest;
use crate::term::{Prefix, Sym, Term, names};

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    declare(".send Receivers, Performative, Content [, Answer [, Timeout]]", 3..=5,
        "Sends to one agent or a list. The performatives are `tell untell achieve unachieve signal askOne askAll askHow tellHow untellHow`. With Answer, an ask waits.",
        ".send(friend, tell, likes(tea)); .send(friend, askOne, likes(_), likes(What)); What == tea",
        Behaviour::Raw(send)),
    action(".broadcast Performative, Content", 2..=2, "Sends to every other agent.",
        ".broadcast(tell, news); .send(friend, askOne, news, news)",
        |run, args| {
            let (performative, content) = (name(&args[0])?, content(run, &args[1], 0)?);
            let id = run.next_message_number(false);
            for to in run.host.agents() {
                if to != run.state.name {
                    run.send(to, performative.clone(), content.clone(), id, 0);
                }
            }
            YES
        }),
    action(".retire Message", 1..=1, "Forgets the enactment of a protocol message, all but its key. Later messages of it are duplicates.",
        "if (completed(_) & sent(M)) { .retire(M) }",
        |run, args| run.retire(&args[0]).and(YES)),
    action(".signal Event [, Namespace]", 1..=2, "Raises an event in this agent, and changes no belief.",
        "+{ +bell <- +heard }; .signal({ +bell }); .wait(heard); ?not bell",
        |run, args| {
            let mut event = event(run, &args[0])?;
            if let Some(namespace) = args.get(1) {
                event.literal = event.literal.in_namespace(Some(Term::Atom(name(namespace)?)));
            }
            run.check_room()?;
            run.post(event);
            YES
        }),
];

/// A trigger, in braces or in a string. A lone literal stands for its addition.
pub(super) fn event(run: &mut Run, written: &Term) -> Fallible<Goal> {
    let trigger = run.code_in(&run.bindings.export(written, 0))?;
    match trigger_parts(&trigger).unwrap_or((Prefix::Add, &trigger)) {
        (prefix, literal) if literal.is_literal() => Ok(Goal::own(prefix, literal.clone())),
        _ => Err(Error::expected("an event, such as { +!goal }", written)),
    }
}

#[inline]
fn content(run: &mut Run, written: &Term, base: u32) -> Fallible<Term> {
    let content = run.bindings.export(written, base);
    if content.size() > run.limits.message_size {
        return Err(Error::limit(
            "the message is too large",
            "message_size",
            run.limits.message_size,
        ));
    }
    run.checked(content)
}

#[inline]
fn receiver(run: &Run, written: &Term) -> Fallible<Sym> {
    let to = written
        .to_name()
        .ok_or_else(|| Error::expected("an agent's name or a list of them", written))?;
    match run.host.exists(&to) {
        true if run.host.is_flooded(&to) => Err(Error::limit(
            &format!("the mailbox of {to} is full"),
            "mailbox_length",
            run.limits.mailbox_length,
        )),
        true => Ok(to),
        false if to == names::SELF => Ok(run.state.name.clone()),
        false => {
            let mut error = Error::new("receiver_not_found", format!("there is no agent `{to}`"));
            let agents = run.host.agents();
            error.hint = nearest(to.as_str(), agents.iter().take(10_000).map(Sym::as_str))
                .map(|name| format!("did you mean `{name}`?"));
            Err(error)
        }
    }
}

fn send(run: &mut Run, args: &[Term], base: u32) -> Fallible<Outcome> {
    let addressed = run.bindings.resolve(&args[0], base);
    let performative = name(run.bindings.deref(&args[1], base).0)?;
    let content = content(run, &args[2], base)?;
    if args.len() == 3 && !addressed.is_list() {
        let (to, id) = (receiver(run, &addressed)?, run.next_message_number(false));
        run.send(to, performative, content, id, 0);
        return YES;
    }
    let receivers: SmallVec<[Sym; 2]> = addressed
        .one_or_many()
        .map(|to| receiver(run, to))
        .collect::<Fallible<_>>()?;
    let extra = run.bindings.resolve_all(&args[3..], base);
    let is_ask = [&names::ASK_ONE, &names::ASK_ALL, &names::ASK_HOW].contains(&&performative);
    let id = run.next_message_number(is_ask && !extra.is_empty());
    let reply_to = match extra.first() {
        Some(pattern) if is_ask && receivers.is_empty() => return run.give(pattern, Term::Nil),
        Some(pattern) if is_ask => {
            let (from, gathered) = (receivers.to_vec(), addressed.is_list().then(Vec::new));
            let wait = Wait::Answer {
                message: id,
                from,
                gathered,
                pattern: pattern.clone(),
                is_know_how: performative == names::ASK_HOW,
            };
            run.wait_for(wait, extra.get(1).map(number).transpose()?, None)?;
            0
        }
        Some(answered) => message_number(answered)
            .ok_or_else(|| Error::expected("the identifier of the message to answer", answered))?,
        None => 0,
    };
    for to in receivers {
        run.send(to, performative.clone(), content.clone(), id, reply_to);
    }
    YES
}
