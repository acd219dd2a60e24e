//! All that an agent does to the world is a list of these.

use super::circumstance::Failure;
use super::host::Micros;
use super::intention::{Id, Intention};
use super::mailbox::Message;
use super::state::State;
use crate::compile::CodeTable;
use crate::snapshot::{Answer, Letter};
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Span, Sym, Term, names};

pub(crate) enum Effect {
    /// Only for an observer.
    Transition(Box<Transition>),
    Print(String),
    /// A line under another name, or under none if the name is empty.
    PrintAs(Sym, String),
    /// A result, which is a literal without variables.
    Record(Term),
    Send(Message),
    /// Something went wrong, and the agent went on.
    Warning(Box<Diagnostic>),
    Failure(Box<Failure>),
    Notice(Box<Notice>),
    /// An intention waits for `Input::Done` with this ticket.
    Request {
        ticket: u64,
        request: Box<Request>,
    },
    /// A [`Request::Act`]. A crowd makes these by the million, so they have no box.
    Act {
        ticket: u64,
        action: Term,
    },
    Stop {
        after: Micros,
        status: u8,
    },
}

/// News for the clients of a live system.
#[derive(Clone)]
pub(crate) enum Notice {
    /// An outside agent has received this.
    Arrived(Letter),
    /// The intention of this number pursued a client's goal.
    Ended(u64, Answer),
}

pub(crate) enum Request {
    /// An action on the environment.
    Act(Term),
    /// A background action. The answer is the call as its first solution binds it, or `false`.
    Call(Term),
    /// Takes back the call with the same ticket.
    Cancel,
    /// Hands back the sequel of an [`Input::Postpone`](super::mailbox::Input::Postpone).
    Resume(Term),
    Create {
        name: Sym,
        /// The program has written it, and not a variable.
        is_given: bool,
        source: Option<String>,
        /// As they are written.
        roles: Vec<String>,
        /// The options that mean nothing.
        unknown: Vec<Term>,
    },
    /// Takes up or leaves a role.
    Play {
        role: String,
        is_playing: bool,
    },
    /// A copy of the state for a new agent. The intention that asked is not copied.
    Clone {
        name: Sym,
        state: Box<State>,
        caller: Option<Id>,
    },
    Kill {
        name: Sym,
        grace: Micros,
    },
    /// To the node of this name.
    Move(Sym),
    Register(Term),
    Deregister(Term),
    Subscribe(Term),
    Save {
        path: String,
        text: String,
    },
}

/// What an agent did, recorded only for an observer.
#[derive(Clone, Debug)]
pub(crate) enum Transition {
    /// What follows is the doing of this step, or of none.
    Step(Option<Stepping>),
    /// An event was taken from the queue.
    Event(Prefix, Term),
    PlanChosen {
        plan: Term,
    },
    /// The literal carries the annotations that came or went. `span` is the step that did it.
    Belief {
        added: bool,
        literal: Term,
        span: Option<Span>,
    },
    Received(Message),
    /// A protocol message, with `out` in its open slots, became or stopped being enabled.
    Enabled {
        added: bool,
        message: Term,
    },
    /// A plan started, with `depth` others below it in the intention of this number.
    Pushed {
        intention: u64,
        depth: usize,
        trigger: Term,
        /// Who has told the belief, or sent the goal.
        teller: Option<Term>,
        span: Option<Span>,
    },
    /// Only `depth` plans are left.
    Popped {
        intention: u64,
        depth: usize,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Stepping {
    pub intention: u64,
    /// How many plans are below its own.
    pub depth: usize,
    /// The body from this step on.
    pub source: Term,
}

/// Printing is slow in Jason, so other agents get on meanwhile. Without an end to its turn, an agent that prints
/// until it is told to stop would print thousands of lines first.
const LINES_IN_A_TURN: u32 = 8;

/// Collects the effects of one agent while it runs.
pub(super) struct Effects<'p> {
    agent: &'p Sym,
    list: &'p mut Vec<Effect>,
    is_observed: bool,
    must_yield: bool,
    lines: u32,
}

impl<'p> Effects<'p> {
    #[inline]
    pub fn new(agent: &'p Sym, list: &'p mut Vec<Effect>, is_observed: bool) -> Effects<'p> {
        Effects {
            agent,
            list,
            is_observed,
            must_yield: false,
            lines: 0,
        }
    }

    #[inline]
    pub fn is_observed(&self) -> bool {
        self.is_observed
    }

    /// Whether the world must act before this agent goes on.
    #[inline]
    pub fn must_yield(&self) -> bool {
        self.must_yield
    }

    pub fn yield_to_world(&mut self) {
        self.must_yield = true;
    }

    /// Makes the transition only if there is an observer.
    #[inline]
    pub fn trace(&mut self, transition: impl FnOnce() -> Transition) {
        #[cold]
        fn record(list: &mut Vec<Effect>, transition: impl FnOnce() -> Transition) {
            list.push(Effect::Transition(Box::new(transition())));
        }
        if self.is_observed {
            record(self.list, transition);
        }
    }

    #[inline(always)]
    pub fn send(&mut self, message: Message) {
        // In Jason, an agent has its own message before its next step.
        self.must_yield |= message.to == *self.agent;
        self.list.push(Effect::Send(message));
    }

    pub fn print(&mut self, line: String) {
        self.list.push(Effect::Print(line));
        self.count_line();
    }

    pub fn print_as(&mut self, speaker: Sym, line: String) {
        self.list.push(Effect::PrintAs(speaker, line));
        self.count_line();
    }

    fn count_line(&mut self) {
        self.lines += 1;
        self.must_yield |= self.lines >= LINES_IN_A_TURN;
    }

    pub fn record(&mut self, result: Term) {
        self.list.push(Effect::Record(result));
    }

    pub fn warn(&mut self, message: String, span: Option<&Span>) {
        let warning = Diagnostic::warning(format!("[{}] {message}", self.agent)).near(span, "here");
        self.list.push(Effect::Warning(Box::new(warning)));
    }

    pub fn report(&mut self, failure: Box<Failure>) {
        self.list.push(Effect::Failure(failure));
    }

    pub fn request(&mut self, ticket: u64, request: Request) {
        self.list.push(match request {
            Request::Act(action) => Effect::Act { ticket, action },
            other => Effect::Request {
                ticket,
                request: Box::new(other),
            },
        });
        self.yield_to_world();
    }

    pub fn notify(&mut self, notice: Notice) {
        self.list.push(Effect::Notice(Box::new(notice)));
    }

    /// The agent goes on, as it needs no answer.
    pub fn cancel(&mut self, ticket: u64) {
        let request = Box::new(Request::Cancel);
        self.list.push(Effect::Request { ticket, request });
    }

    pub fn stop(&mut self, after: Micros, status: u8) {
        self.list.push(Effect::Stop { after, status });
        self.yield_to_world();
    }
}

impl Transition {
    /// For the step that an intention has taken last.
    pub fn step(intention: Option<&Intention>, code: &CodeTable) -> Transition {
        Transition::Step(intention.and_then(|intention| {
            let frame = intention.frames.last()?;
            Some(Stepping {
                intention: intention.number,
                depth: intention.frames.len() - 1,
                source: code
                    .get(&frame.plan)
                    .steps
                    .get(frame.last as usize)?
                    .source
                    .clone(),
            })
        }))
    }

    /// For the frame at this depth.
    pub fn pushed(intention: &Intention, depth: usize, code: &CodeTable) -> Transition {
        let frame = &intention.frames[depth];
        let trigger = Term::prefixed(frame.trigger.prefix, frame.trigger.literal.clone());
        let (span, told) = (
            code.get(&frame.plan).term.span().cloned(),
            frame.trigger.annots.to_vec(),
        );
        Transition::Pushed {
            intention: intention.number,
            depth,
            trigger,
            teller: told
                .into_iter()
                .find_map(|it| Some(it.args_of(&names::SOURCE, 1)?[0].clone())),
            span,
        }
    }
}
