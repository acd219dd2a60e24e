//! The commands that show something and change nothing.

use std::collections::BTreeSet;

use super::command::{COMMANDS, View};
use super::history::History;
use super::network::Parcel;
use super::patterns::{fits, is_plan_for, variables};
use super::question::Question;
use super::simulation::Simulation;
use super::why::Why;
use super::words::moment_text;
use super::words::{bindings_text, counted, message_text};
use crate::agent::{Agent, actions};
use crate::describe;
use crate::syntax::Diagnostic;
use crate::term::{Plan, Sym, Term, names, plan_text};

type Lines = Result<Vec<String>, Diagnostic>;

/// A query may have endless answers.
const ANSWERS_SHOWN: usize = 10_000;

const AGENTSPEAK_HELP: &str =
    "A line is a :command, or AgentSpeak for an agent. With one agent, `agent:` may be left out.
  agent: !goal                 adopt a goal; it is pursued at the next :run or :step
  agent: +belief, -belief      add or drop a belief
  agent: ?formula              list all answers; holds(Agent, Formula) looks into any agent
  agent: .send(bob, tell, hi)  carry out an internal action, or start a body with several steps
  agent: +!g : ctx <- body.    add a plan or a rule; it may take several lines
";

fn help(topic: Option<&str>) -> Lines {
    let entry = |(name, usage, meaning): &(&str, &str, &str)| match format!("{name} {usage}") {
        form if form.len() <= 28 => format!("  {form:28} {meaning}"),
        form => format!("  {form}\n  {:28} {meaning}", ""),
    };
    let Some(topic) = topic else {
        return Ok([AGENTSPEAK_HELP.into()]
            .into_iter()
            .chain(COMMANDS.iter().map(entry))
            .collect());
    };
    let command = COMMANDS
        .iter()
        .find(|(name, ..)| name[1..] == *topic.trim_start_matches(':'));
    match (command, actions::find(topic)) {
        (Some(command), _) => Ok(vec![entry(command)]),
        (_, Some(action)) => Ok(vec![
            action.signature(),
            format!("  {}", action.help),
            format!("  Example: {}", action.example),
        ]),
        _ => Err(
            Diagnostic::error(format!("there is no command or internal action `{topic}`")).suggest(
                topic,
                COMMANDS
                    .iter()
                    .map(|(name, ..)| *name)
                    .chain(actions::all().map(|action| action.name)),
            ),
        ),
    }
}

fn or_else(lines: Vec<String>, nothing: &str) -> Vec<String> {
    if lines.is_empty() {
        vec![nothing.into()]
    } else {
        lines
    }
}

/// What these commands look at.
pub(super) struct Inspector<'s> {
    pub simulation: &'s Simulation,
    /// The simulation before the last command that moved it.
    pub before: &'s Simulation,
    pub history: &'s History,
}

impl Inspector<'_> {
    pub fn show(&self, named: Option<&Sym>, view: &View) -> Lines {
        let simulation = self.simulation;
        let each = |nothing, describe: &dyn Fn(&Agent) -> Lines| {
            for_each_agent(simulation, named, nothing, describe)
        };
        match view {
            View::Query(question) => query(simulation, named, question),
            View::Agents => Ok(simulation.world().agents().map(summary).collect()),
            // In `:beliefs price`, a name that is no agent's may be a predicate's.
            View::Beliefs(None)
                if named.is_some_and(|name| {
                    simulation.agent(name).is_err()
                        && simulation
                            .world()
                            .agents()
                            .any(|agent| agent.facts().iter().any(|fact| fact.name() == Some(name)))
                }) =>
            {
                self.show(None, &View::Beliefs(named.map(Term::from)))
            }
            View::Beliefs(pattern) => each("no beliefs", &|agent| {
                beliefs(&simulation.world().up_to_date(agent), pattern.as_ref())
            }),
            View::Plans(trigger) => each("no plans", &|agent| plans(agent, trigger.as_ref())),
            View::Intentions => each("no intentions", &|agent| Ok(describe::stacks(agent))),
            View::Events => each("no events", &|agent| Ok(describe::pending(agent))),
            View::Mail => Ok(or_else(mail(simulation), "no mail in transit")),
            View::Enactments => each("no enactments", &|agent| Ok(describe::enactments(agent))),
            View::Commitments => each("no commitments", &|agent| {
                Ok(describe::commitments(agent, &|millis| {
                    moment_text(simulation.world(), millis)
                }))
            }),
            View::Enabled => each("nothing is enabled", &|agent| {
                Ok(enabled(simulation, agent))
            }),
            View::Why(subject) => Why::new(simulation, self.history)
                .explain(&simulation.observer().addressed(named)?, subject),
            View::Diff(from, to) => self.difference(*from, *to),
            View::Help(topic) => help(topic.as_deref()),
        }
    }

    fn difference(&self, from: Option<u64>, to: Option<u64>) -> Lines {
        let at = |step: Option<u64>, default: &Simulation| match step {
            None => Ok((default.steps(), contents(default))),
            Some(step) if step > self.history.end() => Err(Diagnostic::error(format!(
                "step {step} has not been reached; the last is {}",
                self.history.end()
            ))),
            Some(step) => self
                .history
                .check_repeatable()
                .map(|()| (step, contents(&self.history.at(step)))),
        };
        let ((from, before), (to, after)) = (at(from, self.before)?, at(to, self.simulation)?);
        let gone = before.difference(&after).map(|item| (item, '-'));
        let come = after.difference(&before).map(|item| (item, '+'));
        let mut changes: Vec<_> = gone.chain(come).collect();
        changes.sort_by_key(|((owner, _), _)| owner);
        let mut lines = vec![format!(
            "from step {from} to step {to}{}",
            if changes.is_empty() {
                ": no difference"
            } else {
                ""
            }
        )];
        for group in changes.chunk_by(|a, b| a.0.0 == b.0.0) {
            lines.push(group[0].0.0.clone());
            lines.extend(
                group
                    .iter()
                    .map(|((_, text), sign)| format!("  {sign} {text}")),
            );
        }
        Ok(lines)
    }
}

fn summary(agent: &Agent) -> String {
    let roles = describe::role_names(agent);
    let roles = if roles.is_empty() {
        String::new()
    } else {
        format!(" ({})", roles.join(", "))
    };
    let counts = [
        counted(agent.facts().len(), "belief"),
        counted(agent.library().entries().len(), "plan"),
        counted(agent.circumstance().intention_count(), "intention"),
        counted(describe::pending(agent).len(), "event"),
    ];
    format!(
        "{}{roles}: {}, {}",
        agent.name(),
        if agent.has_work() { "busy" } else { "idle" },
        counts.join(", ")
    )
}

fn beliefs(agent: &Agent, pattern: Option<&Term>) -> Lines {
    let pattern = pattern.map(|pattern| agent.expanded(pattern)).transpose()?;
    let is_wanted = |belief: &Term| pattern.as_ref().is_none_or(|pattern| fits(pattern, belief));
    let facts = agent
        .facts()
        .into_iter()
        .filter(is_wanted)
        .map(|fact| fact.to_string());
    let rules = agent
        .rules()
        .filter(|rule| rule.as_rule().is_some_and(|rule| is_wanted(rule.head)))
        .map(|rule| format!("{}.", plan_text(rule)));
    Ok(facts.chain(rules).collect())
}

fn plans(agent: &Agent, trigger: Option<&Term>) -> Lines {
    let trigger = trigger.map(|trigger| agent.expanded(trigger)).transpose()?;
    let plans = agent
        .library()
        .entries()
        .iter()
        .filter_map(|entry| entry.term.as_plan());
    let wanted = plans.filter(|plan| {
        trigger
            .as_ref()
            .is_none_or(|trigger| is_plan_for(trigger, *plan))
    });
    let shown = |plan: Plan| {
        let label = plan.label().without_annots();
        let bare = plan.with_label(Term::Nil);
        let span = plan
            .span()
            .map_or(String::new(), |span| format!("{span}, "));
        format!("{}.  // {span}@{label}", plan_text(&bare))
    };
    Ok(wanted.map(shown).collect())
}

/// With no name and several agents, each one's lines stand under its name.
fn for_each_agent(
    simulation: &Simulation,
    named: Option<&Sym>,
    nothing: &str,
    describe: &dyn Fn(&Agent) -> Lines,
) -> Lines {
    if named.is_some() || simulation.world().population() == 1 {
        return Ok(or_else(
            describe(simulation.agent(&simulation.observer().addressed(named)?)?)?,
            nothing,
        ));
    }
    let mut lines = Vec::new();
    for agent in simulation.world().agents() {
        let own = describe(agent)?;
        lines.extend((!own.is_empty()).then(|| agent.name().to_string()));
        lines.extend(own.iter().map(|line| format!("  {line}")));
    }
    Ok(or_else(lines, nothing))
}

fn query(simulation: &Simulation, named: Option<&Sym>, question: &Question) -> Lines {
    let agent = simulation.observer().asked(named, question)?;
    let variables = variables(&question.formula);
    let answers =
        simulation
            .observer()
            .ask(agent.as_ref(), question, &variables, ANSWERS_SHOWN + 1)?;
    let mut lines: Vec<String> = answers
        .iter()
        .take(ANSWERS_SHOWN)
        .map(|values| bindings_text(&variables, values))
        .collect();
    if lines.iter().all(String::is_empty) {
        return Ok(vec![if lines.is_empty() { "no" } else { "yes" }.into()]);
    }
    lines
        .iter_mut()
        .filter(|line| line.is_empty())
        .for_each(|line| line.push_str("yes"));
    lines.extend(
        (answers.len() > ANSWERS_SHOWN)
            .then(|| format!("... only the first {ANSWERS_SHOWN} answers are shown")),
    );
    Ok(lines)
}

fn mail(simulation: &Simulation) -> Vec<String> {
    let line = |(parcel, is_held): (&Parcel, bool)| {
        format!(
            "{}{}",
            message_text(&parcel.message),
            if is_held { "  (held)" } else { "" }
        )
    };
    simulation.network().parcels().map(line).collect()
}

fn enabled(simulation: &Simulation, agent: &Agent) -> Vec<String> {
    let query = Term::structure(&names::ENABLED, [Term::var(0)]);
    let answers = agent.program().roles().and_then(|_| {
        agent
            .answers(
                &simulation.world().view(),
                &Term::var(0),
                &query,
                usize::MAX,
            )
            .ok()
    });
    answers
        .into_iter()
        .flatten()
        .map(|message| message.to_string())
        .collect()
}

/// All that `:diff` compares, by who has it.
fn contents(simulation: &Simulation) -> BTreeSet<(String, String)> {
    let mut all: BTreeSet<_> = mail(simulation)
        .into_iter()
        .map(|text| ("in transit".into(), text))
        .collect();
    for agent in simulation.world().agents() {
        let kinds = [
            ("", beliefs(agent, None).unwrap_or_default()),
            ("plan ", plans(agent, None).unwrap_or_default()),
            ("intention ", describe::activity(agent).collect()),
            ("event ", describe::pending(agent)),
            ("enabled ", enabled(simulation, agent)),
        ];
        let items = kinds
            .into_iter()
            .flat_map(|(kind, texts)| texts.into_iter().map(move |text| format!("{kind}{text}")));
        all.extend(
            items
                .chain(["the agent".into()])
                .map(|text| (agent.name().to_string(), text)),
        );
    }
    all
}

/// In a crowd, completion knows this many agents.
pub(crate) const AGENTS_KNOWN: usize = 200;

/// The names that an agent's beliefs, plans and messages use, for completion.
pub(crate) fn vocabulary(agent: &Agent) -> BTreeSet<String> {
    let mut words: BTreeSet<String> = describe::sendable(agent)
        .map(|schema| schema.name.atom.clone())
        .collect();
    let samples = agent
        .beliefs()
        .predicates()
        .into_iter()
        .map(|predicate| predicate.sample());
    let plans = agent.library().entries().iter();
    let plans = plans.filter_map(|entry| entry.term.as_plan());
    let unlabelled: Vec<Term> = plans.map(|plan| plan.with_label(Term::Nil)).collect();
    for term in samples.chain(unlabelled) {
        term.walk(|part| {
            words.extend(
                part.name()
                    .filter(|_| part.is_literal() && !part.is_internal_action())
                    .map(|name| name.as_str().into()),
            );
            true
        });
    }
    words
}
