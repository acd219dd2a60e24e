//! KQML messages: what each performative does on arrival, and answers to asks.

use super::watch::reply_key;
use super::{Order, Run};
use crate::agent::beliefs::Place;
use crate::agent::code::trigger_parts;
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::{Asker, Event, Goal, Id, Wait};
use crate::agent::{Effect, Message, Transition};
use crate::term::{Annotations, Kind, Prefix, Renaming, Sym, Term, names};

/// The number in an identifier such as `mid7`.
pub(crate) fn message_number(id: &Term) -> Option<u64> {
    id.to_name()?.as_str().strip_prefix("mid")?.parse().ok()
}

/// A literal, or each of a list of them, as heard from `teller`.
fn as_told(content: &Term, teller: &Term) -> Term {
    match content {
        Term::Cons(_) => Term::list(
            content
                .items()
                .map(|item| crate::term::deep(|| as_told(item, teller))),
        ),
        _ if content.is_literal() && *content != Term::boolean(false) => {
            let (literal, annots) = Annotations::split(content.clone());
            annots.told_by(teller).on(&literal)
        }
        _ => content.clone(),
    }
}

/// A plan whose label names no source, so that it gets its teller's and the teller can take it back.
fn unsourced(plan: &Term) -> Term {
    let Some(label) = plan
        .args()
        .first()
        .filter(|_| plan.kind() == Some(Kind::Plan))
    else {
        return plan.clone();
    };
    let others = label
        .annots()
        .items()
        .filter(|annot| annot.args_of(&names::SOURCE, 1).is_none());
    plan.edited(|plan| plan.args[0] = label.with_annots(Term::list(others.cloned())))
}

impl Run<'_> {
    /// Gives the message's number, which is odd if `awaited`.
    #[inline]
    pub(crate) fn next_message_number(&mut self, awaited: bool) -> u64 {
        self.state.next_number() * 2 + u64::from(awaited)
    }

    /// Sends to one agent. False, with nothing done, if there is more to see to or to report.
    #[inline(always)]
    pub(super) fn send_at_once(
        &mut self,
        to: &Term,
        performative: &Sym,
        content: &Term,
        base: u32,
    ) -> bool {
        let to = match self.bindings.deref(to, base).0 {
            Term::Atom(name) | Term::Str(name) if self.host.takes_mail(name) => name.clone(),
            _ => return false,
        };
        let content = self
            .bindings
            .export_literal(content, base, &mut Renaming::default());
        if self.bindings.take_fault().is_some() || content.size() > self.limits.message_size {
            return false;
        }
        let id = self.next_message_number(false);
        self.send(to, performative.clone(), content, id, 0);
        true
    }

    /// The content must be free-standing.
    #[inline(always)]
    pub(crate) fn send(
        &mut self,
        to: Sym,
        performative: Sym,
        content: Term,
        id: u64,
        reply_to: u64,
    ) {
        let content = match &self.state.rare {
            Some(rare) if !rare.collections.is_empty() => rare.collections.inline(&content),
            _ => content,
        };
        self.effects.push(Effect::Send(Message {
            from: self.state.name.clone(),
            to,
            performative,
            content,
            id,
            reply_to,
            instance: None,
        }));
    }

    fn reply(&mut self, to: &Sym, performative: &Sym, content: Term, reply_to: u64) {
        let id = self.next_message_number(false);
        self.send(to.clone(), performative.clone(), content, id, reply_to);
    }

    /// An agent hears itself as `self`.
    #[inline]
    fn teller(&self, sender: &Sym) -> Term {
        Term::from(if *sender == self.state.name {
            &names::SELF
        } else {
            sender
        })
    }

    /// Takes the next message, if it is a plain `achieve` whose goal would be the event of this cycle.
    #[inline(always)]
    pub(super) fn take_mailed_goal(&mut self) -> Option<Event> {
        let state = &mut *self.state;
        let next = state.mailbox.front()?;
        let is_goal =
            next.performative == names::ACHIEVE && next.reply_to == 0 && next.instance.is_none();
        let is_bare = next.content.is_literal() && matches!(next.content.annots(), Term::Nil);
        let is_quiet =
            state.events.is_empty() && state.watchers.is_empty() && state.timers.is_empty();
        let is_usual =
            state.atomic.is_none() && state.library.is_none() && !state.has_other_input();
        if !(self.takes_goals_directly && is_goal && is_bare && is_quiet && is_usual) {
            return None;
        }
        let message = state.mailbox.pop_front()?;
        let teller = if message.from == state.name {
            names::SELF.clone()
        } else {
            message.from
        };
        Some(Event::external(Goal::new(
            Prefix::Goal,
            message.content,
            Annotations::source(&teller),
        )))
    }

    #[inline]
    pub(super) fn receive(&mut self, mut message: Message) {
        self.note(|_| Transition::Received(message.clone()));
        if let Some(instance) = message.instance.take() {
            return self.receive_instance(message, &instance);
        }
        if message.reply_to % 2 == 1 {
            return self.receive_answer(message);
        }
        let Message {
            from,
            performative,
            content,
            id,
            ..
        } = message;
        // Jason queues an `untell` or a list, so that a later `tell` can overtake it. Here none does.
        let is_direct = [
            &names::ACHIEVE,
            &names::TELL,
            &names::SIGNAL,
            &names::UNTELL,
        ]
        .contains(&&performative)
            && !self.plans().has_kqml_plans;
        if is_direct && content.is_literal() {
            return self.obey_simple(&self.teller(&from), &performative, content);
        }
        if is_direct && content.one_or_many().all(Term::is_literal) {
            let teller = self.teller(&from);
            return content
                .items()
                .for_each(|item| self.obey_simple(&teller, &performative, item.clone()));
        }
        let args = [
            Term::Atom(from),
            Term::Atom(performative),
            content,
            Term::atom(&format!("mid{id}")),
        ];
        self.post(Goal::own(
            Prefix::Goal,
            Term::structure(&names::KQML_RECEIVED, args),
        ));
    }

    #[inline]
    fn obey_simple(&mut self, teller: &Term, performative: &Sym, content: Term) {
        if let Some(roles) = &self.program.roles
            && self.refuses_forgery(roles, teller, performative, &content)
        {
            return;
        }
        let (literal, annots) = Annotations::split(content);
        let annots = annots.told_by(teller);
        let event = match performative {
            _ if *performative == names::ACHIEVE => Some(Goal::new(Prefix::Goal, literal, annots)),
            _ if *performative == names::TELL => self.add_belief(literal, annots, Place::First),
            _ if *performative == names::SIGNAL => Some(Goal::new(Prefix::Add, literal, annots)),
            _ => {
                self.clear_bindings();
                self.bindings
                    .allocate(literal.var_count().max(annots.var_count()));
                self.delete_belief(&literal, &annots)
            }
        };
        if let Some(event) = event {
            self.post(event);
        }
    }

    /// What a message does when no `+!kqml_received` plan applies.
    pub(super) fn obey_unclaimed(&mut self, args: &[Term]) {
        let [sender, performative, content, id] = args else {
            return;
        };
        let (Some(sender), Some(performative)) = (sender.to_name(), performative.to_name()) else {
            return;
        };
        self.clear_bindings();
        self.bindings.allocate(content.var_count());
        if let Err(error) = self.obey(
            &sender,
            &performative,
            content,
            message_number(id).unwrap_or(0),
        ) {
            self.warn(
                format!(
                    "a `{performative}` from {sender} is ignored: {}",
                    error.message
                ),
                None,
            );
        }
    }

    fn obey(&mut self, sender: &Sym, performative: &Sym, content: &Term, id: u64) -> Fallible<()> {
        let teller = self.teller(sender);
        match performative.as_str() {
            "tell" | "untell" | "achieve" | "signal" => {
                for item in content.one_or_many() {
                    match (item.kind(), trigger_parts(item)) {
                        (Some(Kind::Literal), _) => {
                            self.obey_simple(&teller, performative, item.clone())
                        }
                        (Some(Kind::Rule), _) if *performative == names::TELL => {
                            self.add_rule(item, Place::Last)
                        }
                        (_, Some((prefix, literal)))
                            if *performative == names::SIGNAL && literal.is_literal() =>
                        {
                            self.post(Goal::own(prefix, as_told(literal, &teller)));
                        }
                        _ => self.obey_simple(&teller, performative, self.literal_in(item)?),
                    }
                }
            }
            "unachieve" => self.orders.extend(
                content
                    .one_or_many()
                    .map(|goal| Order::DropDesire(goal.clone())),
            ),
            "tellHow" => content
                .one_or_many()
                .try_for_each(|plan| self.add_plan(&unsourced(plan), &teller, Place::Last))?,
            "untellHow" => self.remove_labelled(content, &teller),
            "askOne" | "askAll" | "askHow" => {
                let answered = self.answer(sender, performative, content, id);
                if answered.is_err() {
                    self.reply(sender, &names::UNTELL, Term::Nil, id);
                }
                answered?;
            }
            _ => {
                return Err(Error::wrong_arguments(
                    "no `+!kqml_received` plan takes this performative",
                ));
            }
        }
        Ok(())
    }

    fn answer(
        &mut self,
        asker: &Sym,
        performative: &Sym,
        question: &Term,
        id: u64,
    ) -> Fallible<()> {
        if *performative == names::ASK_HOW {
            let plans = Term::list(
                self.relevant_plans(question)?
                    .iter()
                    .map(|plan| self.bindings.import(plan)),
            );
            let plans = self.bindings.export(&plans, 0);
            self.reply(asker, &names::TELL_HOW, plans, id);
            return Ok(());
        }
        // An open tail fetches the belief's own annotations for the answer.
        let query = match question.is_literal() && !question.is_internal_action() {
            true => question.with_annots(Term::list_with_tail(
                question.annots().items().cloned().collect(),
                Term::var(self.bindings.allocate(1)),
            )),
            false => question.clone(),
        };
        let wants_all = *performative == names::ASK_ALL;
        let mut answers = self.find_all(&query, &query, if wants_all { usize::MAX } else { 1 })?;
        if wants_all {
            let all = Term::list(answers.iter().map(|answer| self.bindings.import(answer)));
            answers = vec![self.bindings.export(&all, 0)];
        }
        match answers.pop() {
            Some(answer) => self.reply(asker, &names::TELL, answer, id),
            None if question.is_literal()
                && self.plans().is_relevant(Prefix::TestGoal, question) =>
            {
                let intention = self.state.intentions.start();
                self.state.intentions[intention].asker = Some(Box::new(Asker {
                    agent: asker.clone(),
                    message: id,
                    question: question.clone(),
                }));
                let goal = Goal::own(Prefix::TestGoal, as_told(question, &self.teller(asker)));
                let goal = Goal {
                    results: Some(Box::new(vec![question.clone()])),
                    ..goal
                };
                self.queue(Event {
                    goal,
                    intention: Some(intention),
                    failure: None,
                });
            }
            None => self.reply(asker, &names::UNTELL, question.clone(), id),
        }
        Ok(())
    }

    /// Sends what a `+?` plan found, or else `false`.
    pub(super) fn answer_asker(&mut self, id: Id, answer: Option<Term>) {
        let Some(asker) = self.state.intentions[id].asker.take() else {
            return;
        };
        let performative = if answer.is_some() {
            &names::TELL
        } else {
            &names::UNTELL
        };
        self.reply(
            &asker.agent,
            performative,
            answer.unwrap_or(asker.question),
            asker.message,
        );
    }

    /// An answer that nobody waits for any more is dropped.
    fn receive_answer(&mut self, message: Message) {
        let Some(id) = self.watchers_of(reply_key(message.reply_to)).next() else {
            return;
        };
        let teller = self.teller(&message.from);
        let Some(Wait::Answer {
            from,
            gathered,
            is_know_how,
            ..
        }) = self.waiting(id).map(|waiting| &mut waiting.wait)
        else {
            return;
        };
        let answer = match message.content {
            _ if message.performative == names::UNTELL => Term::boolean(false),
            content if *is_know_how => content,
            content => as_told(&content, &teller),
        };
        let Some(gathered) = gathered else {
            return self.take_answer(id, answer);
        };
        if let Some(at) = from.iter().position(|asked| *asked == message.from) {
            from.remove(at);
            gathered.push(answer);
        }
        if from.is_empty() {
            let answers = std::mem::take(gathered);
            self.clear_bindings();
            let all = Term::list(answers.iter().map(|answer| self.bindings.import(answer)));
            self.take_answer(id, all);
        }
    }

    pub(super) fn take_answer(&mut self, id: Id, answer: Term) {
        let Some(Wait::Answer { pattern, .. }) =
            self.waiting(id).map(|waiting| waiting.wait.clone())
        else {
            return;
        };
        let outcome = match self.bind_in_frame(id, &pattern, &answer) {
            true => Ok(()),
            false => Err(Error::new(
                "ask_failed",
                format!(
                    "the answer `{}` does not unify with `{}`",
                    answer.brief(),
                    pattern.brief()
                ),
            )),
        };
        self.wake(id, outcome);
    }
}
