//! What each KQML performative does on arrival.

use super::at_hand::AtHand;
use super::context::Context;
use super::{observe, wake};
use crate::agent::actions::{Call, labels_in, plans_for, quoted};
use crate::agent::beliefs::Insert;
use crate::agent::circumstance::Event;
use crate::agent::focus::Command;
use crate::agent::intention::Asker;
use crate::agent::mailbox::{Message, message_number};
use crate::agent::state::State;
use crate::agent::trigger::Trigger;
use crate::agent::{events, parse};
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Bindings, Prefix, Sym, Term, deep, names};

/// Whether it is the usual message, which has one event at most.
#[inline(always)]
pub(super) fn is_one_literal(state: &State, cx: &Context, message: &Message) -> bool {
    is_direct(state, cx, message) && message.content.is_literal()
}

/// Takes such a message. Says whether it has an event, which is then at hand for the caller to raise.
#[inline(always)]
pub(super) fn receive_literal(
    state: &mut State,
    cx: &mut Context,
    message: Message,
    event: &mut AtHand,
) -> bool {
    let Message {
        from,
        performative,
        content,
        ..
    } = message;
    let teller = match from == *cx.runtime.name {
        true => names::SELF.clone(),
        false => from,
    };
    take_literal(
        state,
        cx,
        (Term::Atom(teller), performative, content),
        event,
    )
}

/// Jason queues an `untell` or a list, so that a later `tell` can overtake it. Here none does.
#[inline(always)]
fn is_direct(state: &State, cx: &Context, message: &Message) -> bool {
    let is = |performative: &Sym| message.performative == *performative;
    (is(&names::ACHIEVE) || is(&names::TELL) || is(&names::SIGNAL) || is(&names::UNTELL))
        && message.reply_to.is_multiple_of(2)
        && !state.library(cx.program()).features().kqml_plans
}

/// Takes any other message.
pub(super) fn receive(state: &mut State, cx: &mut Context, message: Message) {
    let is_direct = is_direct(state, cx, &message);
    if message.reply_to % 2 == 1 {
        return receive_answer(state, cx, message);
    }
    let Message {
        from,
        performative,
        content,
        id,
        ..
    } = message;
    let is_about_beliefs = performative == names::TELL || performative == names::UNTELL;
    let is_plain = |item: &Term| item.is_literal() || is_about_beliefs && item.as_rule().is_some();
    if is_direct && content.one_or_many().all(is_plain) {
        let teller = teller(cx, &from);
        return content.one_or_many().for_each(|item| match item.as_rule() {
            Some(_) => obey_rule(state, cx, &teller, &performative, item),
            None => obey_literal(state, cx, &teller, &performative, item.clone()),
        });
    }
    let args = [
        teller(cx, &from),
        Term::Atom(performative),
        content,
        Term::atom(&format!("mid{id}")),
    ];
    events::post(
        state,
        cx.program(),
        Trigger::own(Prefix::Goal, Term::structure(&names::KQML_RECEIVED, args)),
    );
}

/// What a message does when no `+!kqml_received` plan applies. The arguments are those of that goal.
pub(super) fn obey_unclaimed(state: &mut State, cx: &mut Context, args: &[Term]) {
    let [sender, performative, content, id] = args else {
        return;
    };
    let (Some(sender), Some(performative)) = (sender.to_name(), performative.to_name()) else {
        return;
    };
    let sender = match sender == names::SELF {
        true => cx.runtime.name.clone(),
        false => sender,
    };
    cx.renew_bindings(content.var_count());
    if let Err(error) = obey(
        state,
        cx,
        &sender,
        &performative,
        content,
        message_number(id).unwrap_or(0),
    ) {
        cx.effects.warn(
            format!(
                "the `{performative}` from {sender} is ignored: {}",
                error.message
            ),
            None,
        );
    }
}

/// An agent hears itself as `self`.
#[inline]
fn teller(cx: &Context, sender: &Sym) -> Term {
    Term::from(if sender == cx.runtime.name {
        &names::SELF
    } else {
        sender
    })
}

fn obey(
    state: &mut State,
    cx: &mut Context,
    sender: &Sym,
    performative: &Sym,
    content: &Term,
    id: u64,
) -> Fallible<()> {
    let teller = teller(cx, sender);
    match performative.as_str() {
        "tell" | "untell" | "achieve" | "signal" => {
            // One bad item of a list does not lose the others.
            let items = content.one_or_many();
            let outcomes = items.map(|item| obey_item(state, cx, &teller, performative, item));
            return outcomes.collect::<Vec<_>>().into_iter().collect();
        }
        "unachieve" => content
            .one_or_many()
            .for_each(|goal| cx.focus.put_off(Command::DropDesire(goal.clone()))),
        "tellHow" => {
            let (mut reviser, _) = cx.reviser(state);
            return content
                .one_or_many()
                .try_for_each(|plan| reviser.add_plan(&unsourced(plan), &teller, Insert::Last));
        }
        "untellHow" => cx
            .reviser(state)
            .0
            .remove_labelled(&labels_in(content), &teller),
        "askOne" | "askAll" | "askHow" => {
            let answered = answer(state, cx, sender, performative, content, id);
            return answered.inspect_err(|_| {
                cx.outbox(state)
                    .reply(sender, &names::UNTELL, Term::Nil, id)
            });
        }
        _ => {
            return Err(Error::wrong_arguments(
                "no `+!kqml_received` plan takes this performative",
            ));
        }
    }
    Ok(())
}

fn obey_item(
    state: &mut State,
    cx: &mut Context,
    teller: &Term,
    performative: &Sym,
    item: &Term,
) -> Fallible<()> {
    if item.as_rule().is_some() && [&names::TELL, &names::UNTELL].contains(&performative) {
        obey_rule(state, cx, teller, performative, item);
    } else if let Some(event) = item
        .as_trigger()
        .filter(|event| *performative == names::SIGNAL && event.literal.is_literal())
    {
        events::post(
            state,
            cx.program(),
            Trigger::own(event.prefix, as_told(event.literal, teller)),
        );
    } else {
        let literal = if item.is_literal() {
            item.clone()
        } else {
            parse::literal_in(item, cx.runtime.limits)?
        };
        obey_literal(state, cx, teller, performative, literal);
    }
    Ok(())
}

/// A rule has its teller as its source, like a belief.
fn obey_rule(state: &mut State, cx: &mut Context, teller: &Term, performative: &Sym, rule: &Term) {
    let told = rule.edited(|rule| rule.args[0] = as_told(&rule.args[0], teller));
    cx.renew_bindings(0);
    let told = cx.bindings.import(&told);
    let prefix = if *performative == names::TELL {
        Prefix::Add
    } else {
        Prefix::Delete
    };
    let (mut reviser, bindings) = cx.reviser(state);
    if let Err(error) = reviser.change(prefix, &told, 0, bindings) {
        let why = format!(
            "the `{performative}` from {teller} is ignored: {}",
            error.message
        );
        cx.effects.warn(why, None);
    }
}

fn obey_literal(
    state: &mut State,
    cx: &mut Context,
    teller: &Term,
    performative: &Sym,
    content: Term,
) {
    let event = &mut AtHand::blank();
    if take_literal(
        state,
        cx,
        (teller.clone(), performative.clone(), content),
        event,
    ) {
        events::raise(state, cx.program(), event.take());
    }
}

/// Changes the beliefs as a teller says. False if that has no event to put at hand.
#[inline(always)]
fn take_literal(
    state: &mut State,
    cx: &mut Context,
    (teller, performative, mut content): (Term, Sym, Term),
    event: &mut AtHand,
) -> bool {
    if cx.program().roles().is_some() {
        match unless_forged(state, cx, teller.clone(), performative.clone(), content) {
            Some(honest) => content = honest,
            None => return false,
        }
    }
    let (literal, annots) = Annotations::split(content);
    let annots = annots.told_by(teller);
    if performative == names::ACHIEVE {
        event.put(Event::new(
            Trigger::new(Prefix::Goal, literal, annots),
            None,
        ));
        return true;
    }
    let news = take_news(state, cx, performative, literal, annots);
    news.map(|it| event.put(Event::new(it, None))).is_some()
}

#[inline(never)]
fn take_news(
    state: &mut State,
    cx: &mut Context,
    performative: Sym,
    literal: Term,
    annots: Annotations,
) -> Option<Trigger> {
    let (mut reviser, bindings) = cx.reviser(state);
    if performative == names::TELL {
        reviser.add_belief(literal, annots, Insert::First)
    } else if performative == names::SIGNAL {
        Some(Trigger::new(Prefix::Add, literal, annots).as_signal())
    } else {
        reviser.retract(&literal, &annots, bindings)
    }
}

#[inline(never)]
fn unless_forged(
    state: &mut State,
    cx: &mut Context,
    teller: Term,
    performative: Sym,
    content: Term,
) -> Option<Term> {
    let Some(sender) = teller
        .name()
        .filter(|_| is_forgery(cx, &performative, &content))
    else {
        return Some(content);
    };
    let why = "protocol messages are sent with `!attempt`, not `.send`";
    observe::refuse(state, cx, "not_protocol", content, sender, why);
    None
}

/// Whether the message would forge a protocol's beliefs, or send in this agent's name.
#[inline]
fn is_forgery(cx: &Context, performative: &Sym, content: &Term) -> bool {
    cx.program().roles().is_some_and(|roles| {
        if *performative == names::ACHIEVE {
            roles.is_protocol_goal(content)
        } else {
            roles.is_read_only(content)
        }
    })
}

fn answer(
    state: &mut State,
    cx: &mut Context,
    asker: &Sym,
    performative: &Sym,
    question: &Term,
    id: u64,
) -> Fallible<()> {
    if *performative == names::ASK_HOW {
        let call = &mut Call {
            bindings: cx.bindings,
            limits: cx.runtime.limits,
        };
        let plans = plans_for(state.library(cx.runtime.program), question, call)?;
        let plans: Vec<Term> = plans
            .iter()
            .map(|entry| unsourced(&quoted(entry)))
            .collect();
        let plans = joined(&plans, cx.bindings);
        cx.outbox(state).reply(asker, &names::TELL_HOW, plans, id);
        return Ok(());
    }
    // An open tail fetches the belief's own annotations for the answer.
    let query = if question.is_literal() && !question.is_internal_action() {
        let tail = Term::var(cx.bindings.allocate(1));
        question.with_annots(Term::list_with_tail(
            question.annots().items().cloned().collect(),
            tail,
        ))
    } else {
        question.clone()
    };
    let is_for_all = *performative == names::ASK_ALL;
    let most = if is_for_all { usize::MAX } else { 1 };
    let answers = cx.find_all(state, &query, &query, most)?;
    let mut answers: Vec<Term> = answers.iter().map(without_own_source).collect();
    let answer = match is_for_all {
        true => Some(joined(&answers, cx.bindings)),
        false => answers.pop(),
    };
    match answer {
        Some(answer) => cx.outbox(state).reply(asker, &names::TELL, answer, id),
        None if question.is_literal()
            && state
                .library(cx.program())
                .is_relevant(Prefix::TestGoal, question) =>
        {
            let goal = Trigger::own(Prefix::TestGoal, as_told(question, &teller(cx, asker)));
            let goal = Trigger {
                results: Some(Box::new(vec![question.clone()])),
                ..goal
            };
            let asker = Asker {
                agent: asker.clone(),
                message: id,
                question: question.clone(),
            };
            let intention = state.circumstance.start_answering(asker);
            events::raise(state, cx.program(), Event::new(goal, Some(intention)));
        }
        None => cx
            .outbox(state)
            .reply(asker, &names::UNTELL, question.clone(), id),
    }
    Ok(())
}

fn without_own_source(belief: &Term) -> Term {
    let own = Term::structure(&names::SOURCE, [Term::from(&names::SELF)]);
    let others = belief.annots().items().filter(|annot| **annot != own);
    match belief.is_literal() {
        true => belief.with_annots(Term::list(others.cloned())),
        false => belief.clone(),
    }
}

/// An answer that nobody waits for any more is dropped.
fn receive_answer(state: &mut State, cx: &mut Context, message: Message) {
    let Some((id, ask)) = state.waits.asker_of(message.reply_to) else {
        return;
    };
    let mut answer = match message.content {
        _ if message.performative == names::UNTELL => Term::boolean(false),
        content if ask.is_ask_how => taught(&content, &message.from),
        // Unlike a `tell`, an agent's answer to itself has its name as the source.
        content => as_told(&content, &Term::from(&message.from)),
    };
    if let Some(gathered) = &mut ask.gathered {
        state.circumstance.touch(id);
        if let Some(at) = ask.from.iter().position(|asked| *asked == message.from) {
            ask.from.remove(at);
            gathered.push(answer);
        }
        if !ask.from.is_empty() {
            return;
        }
        cx.renew_bindings(0);
        answer = Term::list(gathered.iter().map(|answer| cx.bindings.import(answer)));
    }
    let pattern = ask.pattern.clone();
    wake::take_answer(state, cx, id, pattern, answer);
}

/// A free-standing list of free-standing terms, which then share no variable.
fn joined<'t>(terms: impl IntoIterator<Item = &'t Term>, bindings: &mut Bindings) -> Term {
    let list = Term::list(terms.into_iter().map(|term| bindings.import(term)));
    bindings.export(&list, 0)
}

/// A literal, or each of a list of them, as heard from `teller`.
fn as_told(content: &Term, teller: &Term) -> Term {
    match content {
        Term::Cons(_) => Term::list(content.items().map(|item| deep(|| as_told(item, teller)))),
        _ if content.is_literal() && *content != Term::boolean(false) => {
            let (literal, annots) = Annotations::split(content.clone());
            annots.told_by(teller.clone()).on(&literal)
        }
        _ => content.clone(),
    }
}

/// The plans of an answer, each with the source in its label.
fn taught(plans: &Term, teacher: &Sym) -> Term {
    let source = Term::structure(&names::SOURCE, [Term::from(teacher)]);
    let sourced = |term: &Term| match term.as_plan().filter(|plan| plan.label().is_literal()) {
        Some(plan) => plan.with_label(plan.label().with_more_annots([source.clone()])),
        None => term.clone(),
    };
    if plans.is_list() {
        Term::list(plans.items().map(sourced))
    } else {
        plans.clone()
    }
}

/// A plan whose label names no source, so that it gets its teller's and the teller can take it back.
fn unsourced(term: &Term) -> Term {
    let Some(plan) = term.as_plan() else {
        return term.clone();
    };
    let others = plan
        .label()
        .annots()
        .items()
        .filter(|annot| annot.args_of(&names::SOURCE, 1).is_none());
    plan.with_label(plan.label().with_annots(Term::list(others.cloned())))
}
