//! The commands that only look.

use std::collections::BTreeSet;

use super::command::{COMMANDS, View};
use super::note::message_text;
use super::perform::is_plan_for;
use super::question::{Question, bindings_text, fits, variables};
use super::{Session, Simulation, counted};
use crate::agent::{Agent, actions};
use crate::syntax::Diagnostic;
use crate::term::{Sym, Term, names, plan_text};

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

impl Session {
    pub(super) fn show(&self, named: Option<&Sym>, view: &View) -> Lines {
        let simulation = &self.simulation;
        let each = |nothing, describe: &dyn Fn(&Agent) -> Lines| {
            simulation.for_each_agent(named, nothing, describe)
        };
        match view {
            View::Query(question) => simulation.query(named, question),
            View::Agents => Ok(simulation.world.agents().map(summary).collect()),
            // In `:beliefs price`, a name that is no agent's may be a predicate's.
            View::Beliefs(None)
                if named.is_some_and(|name| {
                    simulation.agent(name).is_err()
                        && simulation
                            .world
                            .agents()
                            .any(|agent| agent.facts().iter().any(|fact| fact.name() == Some(name)))
                }) =>
            {
                self.show(None, &View::Beliefs(named.map(Term::from)))
            }
            View::Beliefs(pattern) => each("no beliefs", &|agent| beliefs(agent, pattern.as_ref())),
            View::Plans(trigger) => each("no plans", &|agent| plans(agent, trigger.as_ref())),
            View::Intentions => each("no intentions", &|agent| Ok(agent.stacks())),
            View::Events => each("no events", &|agent| Ok(agent.pending())),
            View::Mail => Ok(or_else(simulation.mail(), "no mail in transit")),
            View::Enactments => each("no enactments", &|agent| Ok(agent.enactments())),
            View::Enabled => each("nothing is enabled", &|agent| Ok(simulation.enabled(agent))),
            View::Why(subject) => self.why(&simulation.addressed(named)?, subject),
            View::Diff(from, to) => self.difference(*from, *to),
            View::Help(topic) => help(topic.as_deref()),
        }
    }

    fn difference(&self, from: Option<u64>, to: Option<u64>) -> Lines {
        let at = |step: Option<u64>, default: &Simulation| match step {
            None => Ok((default.steps, default.contents())),
            Some(step) if step > self.history.end => Err(Diagnostic::error(format!(
                "step {step} has not been reached; the last is {}",
                self.history.end
            ))),
            Some(step) => self
                .check_repeatable()
                .map(|()| (step, self.history.at(step).contents())),
        };
        let ((from, before), (to, after)) = (at(from, &self.before)?, at(to, &self.simulation)?);
        let (gone, come) = (
            before.difference(&after).map(|item| (item, '-')),
            after.difference(&before).map(|item| (item, '+')),
        );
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
    let (state, roles) = (&agent.state, agent.role_names());
    let roles = if roles.is_empty() {
        String::new()
    } else {
        format!(" ({})", roles.join(", "))
    };
    let counts = [
        counted(agent.facts().len(), "belief"),
        counted(agent.library().entries().len(), "plan"),
        counted(state.intentions.len(), "intention"),
        counted(agent.pending().len(), "event"),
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
        .filter(|rule| is_wanted(&rule.args()[0]))
        .map(|rule| format!("{}.", plan_text(rule)));
    Ok(facts.chain(rules).collect())
}

fn plans(agent: &Agent, trigger: Option<&Term>) -> Lines {
    let trigger = trigger.map(|trigger| agent.expanded(trigger)).transpose()?;
    let plans = agent.library().entries().iter().map(|entry| &entry.term);
    let wanted = plans.filter(|plan| {
        trigger
            .as_ref()
            .is_none_or(|trigger| is_plan_for(trigger, plan))
    });
    let shown = |plan: &Term| {
        let label = plan.args()[0].without_annots();
        let bare = plan.edited(|plan| plan.args[0] = Term::Nil);
        let place = plan
            .span()
            .map_or(String::new(), |span| format!("{span}, "));
        format!("{}.  // {place}@{label}", plan_text(&bare))
    };
    Ok(wanted.map(shown).collect())
}

impl Simulation {
    /// With no name and several agents, each one's lines stand under its name.
    fn for_each_agent(
        &self,
        named: Option<&Sym>,
        nothing: &str,
        describe: &dyn Fn(&Agent) -> Lines,
    ) -> Lines {
        if named.is_some() || self.world.population() == 1 {
            return Ok(or_else(
                describe(self.agent(&self.addressed(named)?)?)?,
                nothing,
            ));
        }
        let mut lines = Vec::new();
        for agent in self.world.agents() {
            let own = describe(agent)?;
            lines.extend((!own.is_empty()).then(|| agent.name().to_string()));
            lines.extend(own.iter().map(|line| format!("  {line}")));
        }
        Ok(or_else(lines, nothing))
    }

    fn query(&self, named: Option<&Sym>, question: &Question) -> Lines {
        let (agent, variables) = (self.asked(named, question)?, variables(&question.formula));
        let answers = self.ask(agent.as_ref(), question, &variables, ANSWERS_SHOWN + 1)?;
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

    fn mail(&self) -> Vec<String> {
        let line = |(parcel, is_held): (&super::network::Parcel, bool)| {
            format!(
                "{}{}",
                message_text(&parcel.message),
                if is_held { "  (held)" } else { "" }
            )
        };
        self.network.parcels().map(line).collect()
    }

    fn enabled(&self, agent: &Agent) -> Vec<String> {
        let query = Term::structure(&names::ENABLED, [Term::var(0)]);
        let answers = agent.program.roles.as_ref().and_then(|_| {
            agent
                .answers(&self.world.view(), &Term::var(0), &query, usize::MAX)
                .ok()
        });
        answers
            .into_iter()
            .flatten()
            .map(|message| message.to_string())
            .collect()
    }

    /// All that `:diff` compares, by who has it.
    fn contents(&self) -> BTreeSet<(String, String)> {
        let mut all: BTreeSet<_> = self
            .mail()
            .into_iter()
            .map(|text| ("in transit".into(), text))
            .collect();
        for agent in self.world.agents() {
            let kinds = [
                ("", beliefs(agent, None).unwrap_or_default()),
                ("plan ", plans(agent, None).unwrap_or_default()),
                ("intention ", agent.activity().collect()),
                ("event ", agent.pending()),
                ("enabled ", self.enabled(agent)),
            ];
            let items = kinds.into_iter().flat_map(|(kind, texts)| {
                texts.into_iter().map(move |text| format!("{kind}{text}"))
            });
            all.extend(
                items
                    .chain(["the agent".into()])
                    .map(|text| (agent.name().to_string(), text)),
            );
        }
        all
    }

    /// The names that an agent's beliefs, plans and messages use, for completion.
    pub fn vocabulary(agent: &Agent) -> BTreeSet<String> {
        let mut words: BTreeSet<String> = agent
            .sendable()
            .map(|schema| schema.name.atom.clone())
            .collect();
        let samples = agent
            .state
            .beliefs
            .predicates()
            .into_iter()
            .map(|predicate| &predicate.sample);
        for term in samples.chain(
            agent
                .library()
                .entries()
                .iter()
                .flat_map(|entry| &entry.term.args()[1..]),
        ) {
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
}
