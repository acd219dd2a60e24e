//! The commands, as data.

use std::path::PathBuf;

use super::question::Question;
use crate::agent::Micros;
use crate::syntax::Diagnostic;
use crate::term::{Span, Sym, Term};

/// A command with the text that it came from.
#[derive(Clone)]
pub(crate) struct Line {
    pub span: Span,
    /// The `agent:` before its AgentSpeak, or the name that it takes.
    pub agent: Option<Sym>,
    pub command: Command,
}

impl Line {
    /// Points an error at this line, unless it points somewhere already.
    pub(super) fn blame(&self, error: Diagnostic) -> Diagnostic {
        if error.span().is_some() {
            error
        } else {
            error.at(&self.span, "in this line")
        }
    }
}

#[derive(Clone)]
pub(crate) enum Command {
    Load(PathBuf),
    Reload,
    Test(String),
    Run(Option<Micros>),
    Step(u64),
    Back(u64),
    /// Runs until this goal has ended. It is what an `@[test]` plan amounts to.
    Achieve(Term),
    Change(Change),
    Expect(Question),
    Show(View),
    Break(Option<Breakpoint>),
    Unbreak(Option<usize>),
    /// Whether a run shows each delivery.
    Watch(bool),
    Save(PathBuf),
    Quit,
}

/// A command that changes the simulation.
#[derive(Clone)]
pub(crate) enum Change {
    /// A plan, a rule or a body.
    Code(Term),
    /// A goal, or the trigger or label of plans.
    Drop(Term),
    Always(Question),
    ExpectFailure(Term),
    Hold(Sym),
    /// With no name, everything that is held.
    Release(Option<Sym>),
    Network(LoadOptions),
    Play(Vec<Sym>),
    /// A body of `+percept` and `-percept` steps.
    Percept(Term),
    Action(ActionRule),
}

/// An `:action` line.
#[derive(Clone, Hash)]
pub(crate) struct ActionRule {
    /// Its trigger is the action.
    pub plan: Term,
    /// How long the action takes.
    pub after: Micros,
}

impl ActionRule {
    pub fn action(&self) -> Option<&Term> {
        Some(self.plan.as_plan()?.trigger().as_trigger()?.literal)
    }

    /// Otherwise it is for a background action.
    pub fn is_for_environment(&self) -> bool {
        !self.action().is_some_and(Term::is_internal_action)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum LoadOptions {
    Reliable,
    Reorder,
    Duplicate(f64),
    Drop(f64),
    Delay(Micros),
}

/// A command that changes nothing.
#[derive(Clone)]
pub(crate) enum View {
    Query(Question),
    Agents,
    Beliefs(Option<Term>),
    Plans(Option<Term>),
    Intentions,
    Events,
    Mail,
    Enactments,
    Commitments,
    Enabled,
    Why(Term),
    Diff(Option<u64>, Option<u64>),
    Help(Option<String>),
}

#[derive(Clone)]
pub(crate) enum Breakpoint {
    /// Whatever `:why` takes.
    Subject(Term),
    Message(Term),
    Condition(Question),
}

/// The name, arguments and meaning of each command. Help, completion and suggestions follow from this.
pub(crate) const COMMANDS: &[(&str, &str, &str)] = &[
    (
        ":load",
        "FILE",
        "Start afresh with a mas.toml, a .mas2j, a .jcm, one .asl file or a .copy",
    ),
    (
        ":reload",
        "",
        "Read the plans and rules again; facts, intentions and mail stay",
    ),
    (
        ":run",
        "[TIME]",
        "Run until nothing more can happen, or for a virtual time such as 5s",
    ),
    (
        ":step",
        "[N]",
        "Run N steps; in a step each busy agent runs one reasoning cycle",
    ),
    (":back", "[N]", "Take the whole system back N steps"),
    (
        ":diff",
        "[FROM [TO]]",
        "Show what differs between two steps; by default, across the last move",
    ),
    (
        ":break",
        "[[agent:] WHAT | message PATTERN | when [agent:] FORMULA]",
        "Stop a run there, with WHAT as for :why; alone, list the breakpoints",
    ),
    (":unbreak", "[N]", "Remove one breakpoint, or all"),
    (":watch", "[on | off]", "Show each delivery as it happens"),
    (
        ":agents",
        "",
        "List the agents, their roles and what they are doing",
    ),
    (
        ":beliefs",
        "[agent] [PATTERN]",
        "List beliefs and rules, or those that match",
    ),
    (
        ":plans",
        "[agent] [TRIGGER]",
        "List plans, or those for a trigger",
    ),
    (
        ":intentions",
        "[agent]",
        "Show each intention as a stack, with source lines and bindings",
    ),
    (
        ":events",
        "[agent]",
        "List the events and the mail that wait to be handled",
    ),
    (":mail", "", "List the messages in transit"),
    (
        ":enactments",
        "[agent]",
        "Show the bindings of each enactment",
    ),
    (":commitments", "[agent]", "Show how each commitment stands"),
    (
        ":enabled",
        "[agent]",
        "List the messages that may be sent now",
    ),
    (
        ":why",
        "[agent:] MESSAGE | EVENT | BELIEF",
        "Explain why a message is not enabled, which plan an event gets, or where a belief came from",
    ),
    (
        ":drop",
        "[agent:] !GOAL | TRIGGER | @LABEL",
        "Drop a goal, or remove plans",
    ),
    (
        ":test",
        "NAME",
        "Begin a test; in a file, the lines before the first are the set-up of all",
    ),
    (":expect", "[agent:] FORMULA", "Fail unless it holds now"),
    (
        ":always",
        "[agent:] FORMULA",
        "Fail unless it holds after every later step",
    ),
    (
        ":expect-failure",
        "[agent:] GOAL",
        "This goal must fail, with no plan to handle that",
    ),
    (":hold", "NAME", "Keep messages of that name in transit"),
    (":release", "[NAME]", "Let them go"),
    (
        ":network",
        "reorder | duplicate P | drop P | delay MAX | reliable",
        "Say what may happen to messages from now on",
    ),
    (
        ":play",
        "AGENT..",
        "Replace or create agents that do only what the script says",
    ),
    (
        ":percept",
        "[agent:] +PERCEPT; -PERCEPT",
        "Change what one agent, or every agent, perceives",
    ),
    (
        ":action",
        "[agent:] ACTION [after TIME] [: CONDITION] [<- +PERCEPT; -PERCEPT; X = VALUE | false]",
        "Say what an action on the environment, or a background action, does",
    ),
    (":save", "FILE", "Write what was typed as a scenario"),
    (
        ":help",
        "[COMMAND | .ACTION]",
        "Show this list, or explain one command or internal action",
    ),
    (":quit", "", "Leave"),
];
