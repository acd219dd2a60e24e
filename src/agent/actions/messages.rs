//! Actions that send messages and raise events.

use smallvec::SmallVec;

use super::action::{Action, Done, Perform, Raised, YES, action};
use super::arguments::{name, number, of_action};
use super::context::{Call, Post};
use crate::agent::mailbox::message_number;
use crate::agent::parse;
use crate::agent::revision::Reviser;
use crate::agent::trigger::Trigger;
use crate::agent::waits::{Ask, Until, Wait};
use crate::query::{Error, Fallible, check_faults};
use crate::syntax::nearest;
use crate::term::{Annotations, Prefix, Sym, Term, names};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".send Receivers, Performative, Content [, Answer [, Timeout]]",
        3..=5,
        "Sends to one agent or a list. The performatives are `tell untell achieve unachieve signal askOne askAll askHow tellHow untellHow`. With Answer, an ask waits.",
        ".send(friend, tell, likes(tea)); .send(friend, askOne, likes(_), likes(What)); What == tea",
        Perform::Sends(send),
    ),
    action(
        ".broadcast Performative, Content",
        2..=2,
        "Sends to every other agent.",
        ".broadcast(tell, news); .send(friend, askOne, news, news)",
        Perform::Mails(broadcast),
    ),
    action(
        ".retire Message",
        1..=1,
        "Forgets the enactment of a protocol message, all but its key. Later messages of it are duplicates.",
        "if (completed(_) & sent(M)) { .retire(M) }",
        Perform::Revises(retire),
    ),
    action(
        ".retry_enabled [Message]",
        0..=1,
        "Raises `+enabled` again for each message that is still enabled, and whose plan failed or for which none applied.",
        ".retry_enabled",
        Perform::Revises(retry_enabled),
    ),
    action(
        ".signal Event [, Namespace]",
        1..=2,
        "Raises an event in this agent, and changes no belief. With `type_signal` for Namespace it gets the annotation `signal`.",
        "+{ +bell <- +heard }; .signal({ +bell }); .wait(heard); ?not bell",
        Perform::Raises(signal),
    ),
];

/// With more agents than this, a misspelt name gets no suggestion.
const MOST_COMPARED: usize = 200;

fn send(call: &mut Call, post: &mut Post, args: &[Term], base: u32) -> Done {
    let addressed = call.bindings.resolve(&args[0], base);
    let performative = name(call.bindings.deref(&args[1], base).0)?;
    let content = content(call, &args[2], base)?;
    if args.len() == 3 && !addressed.is_list() {
        let to = receiver(call, post, &addressed)?;
        let id = post.outbox.next_id(false);
        post.outbox.send(to, performative, content, id, 0);
        return YES;
    }
    let receivers: SmallVec<[Sym; 2]> = addressed
        .one_or_many()
        .map(|to| match to.to_name() {
            None if addressed.is_list() => Err(of_action(Error::expected("an agent's name", to))),
            _ => receiver(call, post, to),
        })
        .collect::<Fallible<_>>()?;
    let extra = call.bindings.resolve_all(&args[3..], base);
    let is_ask = [&names::ASK_ONE, &names::ASK_ALL, &names::ASK_HOW].contains(&&performative);
    let id = post.outbox.next_id(is_ask && !extra.is_empty());
    let reply_to = match extra.first() {
        Some(pattern) if is_ask && receivers.is_empty() => return call.give(pattern, Term::Nil),
        Some(pattern) if is_ask => {
            let ask = Ask {
                message: id,
                from: receivers.to_vec(),
                gathered: addressed.is_list().then(Vec::new),
                pattern: pattern.clone(),
                is_ask_how: performative == names::ASK_HOW,
            };
            let timeout = extra.get(1).map(number).transpose().map_err(of_action)?;
            post.wait_for(Wait {
                timeout,
                ..Wait::new(Until::Answer(ask), post.host.now())
            })?;
            0
        }
        // Any other name answers nothing that is being waited for.
        Some(answered) if answered.as_atom().is_some() || is_order(&performative) => {
            message_number(answered).unwrap_or(0)
        }
        Some(answered) => message_number(answered).ok_or_else(|| {
            of_action(Error::expected(
                "the identifier of the message to answer",
                answered,
            ))
        })?,
        None => 0,
    };
    for to in receivers {
        post.outbox
            .send(to, performative.clone(), content.clone(), id, reply_to);
    }
    YES
}

/// Whether it is a known performative that is never an answer.
fn is_order(performative: &Sym) -> bool {
    ["achieve", "unachieve", "untellHow", "signal"].contains(&performative.as_str())
}

fn broadcast(call: &mut Call, post: &mut Post, args: &[Term]) -> Done {
    let (performative, content) = (name(&args[0])?, content(call, &args[1], 0)?);
    let id = post.outbox.next_id(false);
    let mut others = post.host.agents();
    others.retain(|to| to != post.sender);
    if let Some(full) = others.iter().find(|to| post.host.is_flooded(to)) {
        return Err(mailbox_full(full, call));
    }
    for to in others {
        post.outbox
            .send(to, performative.clone(), content.clone(), id, 0);
    }
    YES
}

#[inline]
fn content(call: &Call, written: &Term, base: u32) -> Fallible<Term> {
    let content = call.bindings.export(written, base);
    if content.size() > call.limits.message_size {
        return Err(Error::limit(
            "the message is too large",
            "message_size",
            call.limits.message_size,
        ));
    }
    check_faults(call.bindings, call.limits).map(|()| content)
}

#[inline]
fn receiver(call: &Call, post: &Post, written: &Term) -> Fallible<Sym> {
    let to = written
        .to_name()
        .ok_or_else(|| Error::expected("an agent's name or a list of them", written))?;
    match post.host.exists(&to) {
        true if post.host.is_flooded(&to) => Err(mailbox_full(&to, call)),
        true => Ok(to),
        false if to == names::SELF => Ok(post.sender.clone()),
        false => {
            let mut error = Error::new("receiver_not_found", format!("there is no agent `{to}`"));
            // A program may handle this failure over and over, so a crowd is not searched.
            let agents = (post.host.population() <= MOST_COMPARED).then(|| post.host.agents());
            error.hint = nearest(to.as_str(), agents.iter().flatten().map(Sym::as_str))
                .map(|name| format!("did you mean `{name}`?"));
            Err(error)
        }
    }
}

fn mailbox_full(of: &Sym, call: &Call) -> Box<Error> {
    let what = format!("the mailbox of {of} is full");
    Error::limit(&what, "mailbox_length", call.limits.mailbox_length)
}

fn retire(_: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    reviser.retire(&args[0]).and(YES)
}

fn retry_enabled(call: &mut Call, reviser: &mut Reviser, args: &[Term]) -> Done {
    reviser.retry_enabled(args.first(), call.bindings).and(YES)
}

fn signal(call: &mut Call, args: &[Term]) -> Raised {
    let mut event = event(call, &args[0])?;
    event.annots = event.annots.or_own();
    match args.get(1).map(name).transpose()? {
        Some(kind) if kind.as_str() == "type_signal" => event = event.as_signal(),
        Some(namespace) => event.literal = event.literal.in_namespace(Some(Term::Atom(namespace))),
        None => {}
    }
    Ok((event, None))
}

/// A trigger, in braces or in a string. A lone literal stands for its addition.
pub(super) fn event(call: &Call, written: &Term) -> Fallible<Trigger> {
    let code = parse::code_in(&call.bindings.export(written, 0), call.limits)?;
    match code.as_trigger().map_or((Prefix::Add, &code), |trigger| {
        (trigger.prefix, trigger.literal)
    }) {
        (prefix, literal) if literal.is_literal() => {
            let (literal, annots) = Annotations::split(literal.clone());
            Ok(Trigger::new(prefix, literal, annots))
        }
        _ => Err(Error::expected("an event, such as { +!goal }", written)),
    }
}
