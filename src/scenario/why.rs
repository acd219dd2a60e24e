//! `:why`: a message that is not enabled, the plan that an event gets, where a belief came from, and how
//! a commitment stands.

use super::history::History;
use super::note::{Note, NoteKind, event_of};
use super::patterns::fits;
use super::question::Question;
use super::simulation::Simulation;
use super::subject::{Subject, enabled_message};
use super::words::{message_text, moment_text};
use crate::agent::Transition;
use crate::describe;
use crate::syntax::Diagnostic;
use crate::term::{Prefix, Sym, Term, names, plan_text};

const BELIEFS_SHOWN: usize = 10;

fn indented(lines: Vec<String>) -> impl Iterator<Item = String> {
    lines
        .into_iter()
        .map(|line| format!("  {}", line.replace('\n', "\n  ")))
}

fn transitions<'n>(notes: &'n [Note], name: &Sym) -> impl Iterator<Item = &'n Transition> {
    notes.iter().filter_map(move |note| match &note.kind {
        NoteKind::Transition(agent, transition) if agent == name => Some(transition),
        _ => None,
    })
}

fn plan_heading(plan: &Term) -> String {
    format!(
        "{}{}",
        plan_text(plan.as_plan().map_or(plan, |plan| plan.trigger())),
        plan.span()
            .map_or(String::new(), |span| format!(" at {span}"))
    )
}

/// The last time that an event came up.
struct Occasion {
    step: u64,
    event: Term,
    chosen: Option<Term>,
}

pub(super) struct Why<'s> {
    simulation: &'s Simulation,
    history: &'s History,
}

impl<'s> Why<'s> {
    pub fn new(simulation: &'s Simulation, history: &'s History) -> Why<'s> {
        Why {
            simulation,
            history,
        }
    }

    pub fn explain(&self, name: &Sym, subject: &Term) -> Result<Vec<String>, Diagnostic> {
        match Subject::of(self.simulation.agent(name)?, subject)? {
            Subject::Event(prefix, literal) => Ok(self.why_event(name, prefix, &literal)),
            Subject::Message(message) => self.why_message(name, &message),
            Subject::Formula(formula) => self.why_belief(name, &formula),
        }
    }

    fn why_message(&self, name: &Sym, message: &Term) -> Result<Vec<String>, Diagnostic> {
        let simulation = self.simulation;
        let query = Term::structure(&names::ENABLED, [message.clone()]);
        let label = message.name().map_or("", Sym::as_str);
        if simulation
            .observer()
            .holds(Some(name), &Question::new(query.clone()))?
        {
            let plans = self.why_event(name, Prefix::Add, &query);
            return Ok([format!("{label} is enabled")]
                .into_iter()
                .chain(plans)
                .collect());
        }
        let reasons = simulation.explainer().explain_part(Some(name), &query);
        let coming = simulation
            .network()
            .parcels()
            .filter(|(parcel, _)| parcel.message.to == *name)
            .take(BELIEFS_SHOWN);
        let coming = coming.map(|(parcel, is_held)| {
            format!(
                "{}: {}",
                if is_held { "held" } else { "in transit" },
                message_text(&parcel.message)
            )
        });
        Ok([format!("{label} is not enabled")]
            .into_iter()
            .chain(indented(reasons.into_iter().chain(coming).collect()))
            .collect())
    }

    fn last_occasion(&self, name: &Sym, prefix: Prefix, pattern: &Term) -> Option<Occasion> {
        let mut last = None;
        self.review(|notes| {
            let is_about_stacks = |transition: &&Transition| {
                matches!(
                    transition,
                    Transition::Pushed { .. } | Transition::Popped { .. }
                )
            };
            let mut transitions = transitions(notes, name)
                .filter(|it| !is_about_stacks(it))
                .peekable();
            while let Some(transition) = transitions.next() {
                if let Some((_, literal)) = event_of(transition)
                    .filter(|(own, literal)| *own == prefix && fits(pattern, literal))
                {
                    let chosen = match (transition, transitions.peek()) {
                        (Transition::Event(..), Some(Transition::PlanChosen { plan })) => {
                            Some(plan.clone())
                        }
                        _ => None,
                    };
                    last = Some(Occasion {
                        step: notes[0].step,
                        event: literal.clone(),
                        chosen,
                    });
                }
            }
        });
        last
    }

    /// Explains the choice that was made when the event last came up, or else the one that would be made now.
    fn why_event(&self, name: &Sym, prefix: Prefix, literal: &Term) -> Vec<String> {
        let written = |literal: &Term| format!("{}{}", prefix.text(), literal.brief());
        let is_queued = |literal: &Term| {
            self.simulation.world().agent(name).is_some_and(|agent| {
                agent
                    .circumstance()
                    .events()
                    .any(|event| fits(&event.trigger.literal, literal))
            })
        };
        let Some(Occasion {
            step,
            event,
            chosen,
        }) = self
            .last_occasion(name, prefix, literal)
            .filter(|last| last.chosen.is_some() || !is_queued(&last.event))
        else {
            let lines = weigh_plans_now(self.simulation, name, prefix, literal);
            let forgotten = self
                .history
                .forgotten()
                .map(|step| format!("steps up to {step} are no longer on record"));
            return forgotten
                .into_iter()
                .chain([format!("if {} came up now:", written(literal))])
                .chain(indented(lines))
                .collect();
        };
        // The plan was chosen during that step, so the state either after it or before it gives the same choice.
        let then = [step, step - 1]
            .into_iter()
            .filter_map(|step| self.history.recall(step));
        let weighed: Vec<_> = then
            .map(|simulation| weigh_plans(&simulation, name, prefix, &event))
            .collect();
        let is_as_then = |(first, _): &&(Option<Term>, _)| match [first, &chosen]
            .map(|plan| plan.as_ref()?.as_plan())
        {
            [Some(first), Some(chosen)] => first.equals_but_for_label(chosen),
            [first, chosen] => first.is_none() && chosen.is_none(),
        };
        let mut lines = weighed
            .iter()
            .find(is_as_then)
            .map_or(Vec::new(), |(_, lines)| lines.clone());
        if self.history.is_live() {
            lines.push("if it came up now:".into());
            lines.extend(indented(
                weigh_plans(self.simulation, name, prefix, &event).1,
            ));
        }
        let outcome = chosen.as_ref().map_or("no plan".into(), |plan| {
            format!("the plan {}", plan_heading(plan))
        });
        [format!("at step {step}, {} got {outcome}", written(&event))]
            .into_iter()
            .chain(indented(lines))
            .collect()
    }

    fn why_belief(&self, name: &Sym, formula: &Term) -> Result<Vec<String>, Diagnostic> {
        let (simulation, agent) = (self.simulation, self.simulation.agent(name)?);
        let when = |millis| moment_text(simulation.world(), millis);
        if let Some(lines) = describe::why_commitment(agent, formula, &when) {
            return Ok(lines);
        }
        let facts: Vec<Term> = agent
            .facts()
            .into_iter()
            .filter(|fact| fits(formula, fact))
            .take(BELIEFS_SHOWN)
            .collect();
        if !facts.is_empty() {
            let origins = |fact: &Term| {
                [fact.to_string()]
                    .into_iter()
                    .chain(indented(self.changes_of(
                        name,
                        &fact.without_annots(),
                        true,
                    )))
            };
            return Ok(facts.iter().flat_map(origins).collect());
        }
        if let Some(instance) = simulation
            .observer()
            .ask(Some(name), &Question::new(formula.clone()), formula, 1)?
            .pop()
        {
            let rules = agent
                .rules()
                .filter_map(|rule| simulation.explainer().proof(name, rule, &instance))
                .take(1);
            return Ok([format!("{} holds", instance.brief())]
                .into_iter()
                .chain(indented(rules.collect()))
                .collect());
        }
        let mut lines = simulation.explainer().explain(Some(name), formula);
        lines.extend(
            self.changes_of(name, formula, false)
                .pop()
                .filter(|_| formula.is_literal()),
        );
        Ok([format!("{} does not hold", formula.brief())]
            .into_iter()
            .chain(indented(lines))
            .collect())
    }

    /// How a belief was added since it was last absent, or how beliefs like this were deleted.
    fn changes_of(&self, name: &Sym, belief: &Term, wants_additions: bool) -> Vec<String> {
        let (mut found, mut told): (Vec<(Term, String)>, Vec<String>) = (Vec::new(), Vec::new());
        self.review(|notes| {
            for transition in transitions(notes, name) {
                let (added, literal, span) = match transition {
                    Transition::Received(message)
                        if message.content.one_or_many().any(|item| fits(belief, item)) =>
                    {
                        told = vec![format!("by the message {}", message_text(message))];
                        continue;
                    }
                    Transition::Belief {
                        added,
                        literal,
                        span,
                    } if fits(belief, literal) => (*added, literal, span),
                    _ => continue,
                };
                let step = notes[0].step;
                let cause = match (self.history.command_at(step), span) {
                    (Some(command), _) => format!("by the command `{command}`"),
                    (None, Some(span)) => format!(
                        "by {span}: {}",
                        span.source
                            .text
                            .lines()
                            .nth(span.line() - 1)
                            .unwrap_or_default()
                            .trim()
                    ),
                    (None, None)
                        if literal.annots().items().any(|annot| {
                            annot.args_of(&names::SOURCE, 1).is_some_and(
                                |source| matches!(source, [name] if name.is_atom(&names::PERCEPT)),
                            )
                        }) =>
                    {
                        "by perception".into()
                    }
                    (None, None) => told.pop().unwrap_or_else(|| "by the protocol".into()),
                };
                found.retain(|(earlier, _)| earlier != literal);
                if added == wants_additions {
                    let what = if added {
                        "added".into()
                    } else {
                        format!("{} was deleted", literal.brief())
                    };
                    found.push((literal.clone(), format!("{what} at step {step} {cause}")));
                }
            }
        });
        if found.is_empty() && wants_additions {
            return vec![
                if self.history.is_live() {
                    "it is older than the record, which begins when a REPL attaches"
                } else if self
                    .history
                    .at(0)
                    .agent(name)
                    .is_ok_and(|agent| agent.facts().iter().any(|fact| fits(belief, fact)))
                {
                    "an initial belief"
                } else {
                    "no step that added it is on record"
                }
                .into(),
            ];
        }
        found.into_iter().map(|(_, text)| text).collect()
    }

    /// Shows the notes of each past step that has any.
    fn review(&self, mut see: impl FnMut(&[Note])) {
        self.history.review(self.simulation.steps(), |notes| {
            if !notes.is_empty() {
                see(notes)
            }
        });
    }
}

/// An `+enabled` event comes up only for a message that is enabled, with its `in` slots filled.
fn weigh_plans_now(
    simulation: &Simulation,
    name: &Sym,
    prefix: Prefix,
    literal: &Term,
) -> Vec<String> {
    let is_message = |message: &Term| {
        simulation
            .agent(name)
            .is_ok_and(|agent| describe::message_pattern(agent, message).is_some())
    };
    if prefix != Prefix::Add || !enabled_message(literal).is_some_and(is_message) {
        return weigh_plans(simulation, name, prefix, literal).1;
    }
    match simulation
        .observer()
        .ask(Some(name), &Question::new(literal.clone()), literal, 1)
        .unwrap_or_default()
        .pop()
    {
        Some(enabled) => weigh_plans(simulation, name, prefix, &enabled).1,
        None => [
            vec!["the message is not enabled".into()],
            simulation.explainer().explain_part(Some(name), literal),
        ]
        .concat(),
    }
}

/// The plan that an event would get, and a verdict on each plan for it.
fn weigh_plans(
    simulation: &Simulation,
    name: &Sym,
    prefix: Prefix,
    literal: &Term,
) -> (Option<Term>, Vec<String>) {
    let Ok(agent) = simulation.agent(name) else {
        return (None, Vec::new());
    };
    let (mut first, mut lines) = (None::<Term>, Vec::new());
    let mut literal = literal.clone();
    if let Some([message]) = literal.args_of(&names::ENABLED, 1) {
        // A plan's head may put anything in a gap.
        let gaps = (message.var_count()..).zip(message.args());
        let open = gaps.map(|(number, arg)| {
            if arg.is_atom(&names::OUT) {
                Term::var(number)
            } else {
                arg.clone()
            }
        });
        literal = Term::structure(
            &names::ENABLED,
            [message.edited(|message| message.args = open.collect())],
        );
    }
    for (plan, context) in describe::contexts_for(agent, &Term::prefixed(prefix, literal)) {
        let heading = plan_heading(plan);
        let Some(context) = context else {
            lines.push(format!("{heading}: its head does not match"));
            continue;
        };
        match simulation
            .observer()
            .holds(Some(name), &Question::new(context.clone()))
        {
            Ok(true) if first.is_some() => lines.push(format!(
                "{heading}: it applies, but an earlier plan comes first"
            )),
            Ok(true) => {
                lines.push(format!("{heading}: it applies"));
                first = Some(plan.clone());
            }
            Ok(false) => {
                let part = simulation.explainer().failing_part(Some(name), &context);
                lines.push(format!(
                    "{heading}: its context fails at `{}`",
                    part.brief()
                ));
                lines.extend(indented(
                    simulation.explainer().explain_part(Some(name), &part),
                ));
            }
            Err(error) => lines.push(format!(
                "{heading}: its context has an error: {}",
                error.message
            )),
        }
    }
    lines.extend(
        lines
            .is_empty()
            .then(|| format!("{name} has no plan for it")),
    );
    (first, lines)
}
