//! `:why`: a message that is not enabled, the plan that an event gets, and where a belief came from.

use super::breakpoints::event_of;
use super::note::{Note, NoteKind, message_text};
use super::question::{Question, fits};
use super::{Session, Simulation};
use crate::agent::Transition;
use crate::syntax::Diagnostic;
use crate::term::{Kind, Prefix, Sym, Term, names, plan_text};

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
        plan_text(&plan.args()[1]),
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

impl Session {
    pub(super) fn why(&self, name: &Sym, subject: &Term) -> Result<Vec<String>, Diagnostic> {
        let agent = self.simulation.agent(name)?;
        let subject = &agent.expanded(subject)?;
        let in_full = |literal: &Term| match literal.args_of(&names::ENABLED, 1) {
            Some([message]) => agent
                .message_pattern(message)
                .map_or(literal.clone(), |message| {
                    Term::structure(&names::ENABLED, [message])
                }),
            _ => literal.clone(),
        };
        if let (Some(Kind::Prefixed(prefix)), [literal]) = (subject.kind(), subject.args()) {
            return Ok(self.why_event(
                name,
                if prefix == Prefix::Achieve {
                    Prefix::Goal
                } else {
                    prefix
                },
                &in_full(literal),
            ));
        }
        let is_own = |message: &Term| {
            agent.sendable().any(|schema| {
                message
                    .name()
                    .is_some_and(|name| name.as_str() == schema.name.atom)
            })
        };
        let asked_about = subject
            .args_of(&names::ENABLED, 1)
            .and_then(|args| agent.message_pattern(&args[0]));
        match asked_about.or_else(|| agent.message_pattern(subject).filter(is_own)) {
            Some(message) => self.why_message(name, &message),
            None => self.why_belief(name, subject),
        }
    }

    fn why_message(&self, name: &Sym, message: &Term) -> Result<Vec<String>, Diagnostic> {
        let (simulation, query) = (
            &self.simulation,
            Term::structure(&names::ENABLED, [message.clone()]),
        );
        let label = message.name().map_or("", Sym::as_str);
        if simulation.holds(Some(name), &Question::new(query.clone()))? {
            let plans = self.why_event(name, Prefix::Add, &query);
            return Ok([format!("{label} is enabled")]
                .into_iter()
                .chain(plans)
                .collect());
        }
        let reasons = simulation.explain_part(Some(name), &query);
        let coming = simulation
            .network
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
            let mut transitions = transitions(notes, name).peekable();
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
            self.simulation.world.agent(name).is_some_and(|agent| {
                agent
                    .state
                    .events
                    .iter()
                    .any(|event| fits(&event.goal.literal, literal))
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
            let lines = self.simulation.weigh_plans_now(name, prefix, literal);
            return [format!("if {} came up now:", written(literal))]
                .into_iter()
                .chain(indented(lines))
                .collect();
        };
        // The choice was made in the middle of that step, so one of its two ends shows it.
        let weighed =
            [step, step - 1].map(|step| self.history.at(step).weigh_plans(name, prefix, &event));
        let is_as_then = |(first, _): &&(Option<Term>, _)| {
            first.as_ref().map(|plan| &plan.args()[1..])
                == chosen.as_ref().map(|plan| &plan.args()[1..])
        };
        let lines = weighed
            .iter()
            .find(is_as_then)
            .map_or(Vec::new(), |(_, lines)| lines.clone());
        let outcome = chosen.as_ref().map_or("no plan".into(), |plan| {
            format!("the plan {}", plan_heading(plan))
        });
        [format!("at step {step}, {} got {outcome}", written(&event))]
            .into_iter()
            .chain(indented(lines))
            .collect()
    }

    fn why_belief(&self, name: &Sym, formula: &Term) -> Result<Vec<String>, Diagnostic> {
        let (simulation, agent) = (&self.simulation, self.simulation.agent(name)?);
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
            .ask(Some(name), &Question::new(formula.clone()), formula, 1)?
            .pop()
        {
            let rules = agent
                .rules()
                .filter_map(|rule| simulation.proof(name, rule, &instance))
                .take(1);
            return Ok([format!("{} holds", instance.brief())]
                .into_iter()
                .chain(indented(rules.collect()))
                .collect());
        }
        let mut lines = simulation.explain(Some(name), formula);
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
                let (added, literal, place) = match transition {
                    Transition::Received(message)
                        if message.content.one_or_many().any(|item| fits(belief, item)) =>
                    {
                        told = vec![format!("by the message {}", message_text(message))];
                        continue;
                    }
                    Transition::Belief {
                        added,
                        literal,
                        place,
                    } if fits(belief, literal) => (*added, literal, place),
                    _ => continue,
                };
                let step = notes[0].step;
                let cause = match (self.history.command_at(step), place) {
                    (Some(command), _) => format!("by the command `{command}`"),
                    (None, Some(place)) => format!(
                        "by {place}: {}",
                        place
                            .source
                            .text
                            .lines()
                            .nth(place.line() - 1)
                            .unwrap_or_default()
                            .trim()
                    ),
                    (None, None)
                        if literal.annots().items().any(|annot| {
                            annot
                                .args_of(&names::SOURCE, 1)
                                .is_some_and(|source| source[0].is_atom(&names::PERCEPT))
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
                if self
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

    /// Nothing is seen of a past that cannot be made again.
    fn review(&self, mut see: impl FnMut(&[Note])) {
        if self.environment.is_some() {
            return;
        }
        self.history.review(self.simulation.steps, |notes| {
            if !notes.is_empty() {
                see(notes)
            }
        });
    }
}

impl Simulation {
    /// An `+enabled` event comes up only for a message that is enabled, with its `in` slots filled.
    fn weigh_plans_now(&self, name: &Sym, prefix: Prefix, literal: &Term) -> Vec<String> {
        let is_message = |args: &[Term]| {
            self.agent(name)
                .is_ok_and(|agent| agent.message_pattern(&args[0]).is_some())
        };
        if prefix != Prefix::Add || !literal.args_of(&names::ENABLED, 1).is_some_and(is_message) {
            return self.weigh_plans(name, prefix, literal).1;
        }
        match self
            .ask(Some(name), &Question::new(literal.clone()), literal, 1)
            .unwrap_or_default()
            .pop()
        {
            Some(enabled) => self.weigh_plans(name, prefix, &enabled).1,
            None => [
                vec!["the message is not enabled".into()],
                self.explain_part(Some(name), literal),
            ]
            .concat(),
        }
    }

    /// The plan that an event would get, and a verdict on each plan for it.
    fn weigh_plans(
        &self,
        name: &Sym,
        prefix: Prefix,
        literal: &Term,
    ) -> (Option<Term>, Vec<String>) {
        let Ok(agent) = self.agent(name) else {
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
        for (plan, context) in agent.contexts_for(&Term::of_kind(Kind::Prefixed(prefix), [literal]))
        {
            let heading = plan_heading(plan);
            let Some(context) = context else {
                lines.push(format!("{heading}: its head does not match"));
                continue;
            };
            match self.holds(Some(name), &Question::new(context.clone())) {
                Ok(true) if first.is_some() => lines.push(format!(
                    "{heading}: it applies, but an earlier plan comes first"
                )),
                Ok(true) => {
                    lines.push(format!("{heading}: it applies"));
                    first = Some(plan.clone());
                }
                Ok(false) => {
                    let part = self.failing_part(Some(name), &context);
                    lines.push(format!(
                        "{heading}: its context fails at `{}`",
                        part.brief()
                    ));
                    lines.extend(indented(self.explain_part(Some(name), &part)));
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

    /// The body of a rule as its head binds it to a literal.
    fn rule_body(rule: &Term, literal: &Term) -> Option<Term> {
        let mut bindings = crate::term::Bindings::default();
        bindings.allocate(rule.var_count());
        let literal = bindings.import(&literal.without_annots());
        bindings
            .unify(&literal, 0, &rule.args()[0], 0)
            .then(|| bindings.export(&rule.args()[1], 0))
    }

    fn proof(&self, name: &Sym, rule: &Term, literal: &Term) -> Option<String> {
        let body = Simulation::rule_body(rule, literal)?;
        let met = self
            .ask(Some(name), &Question::new(body.clone()), &body, 1)
            .ok()?
            .pop()?;
        Some(format!(
            "by the rule{}, as {} holds",
            rule.span()
                .map_or(String::new(), |span| format!(" at {span}")),
            met.brief()
        ))
    }

    pub(super) fn disproof(&self, name: &Sym, rule: &Term, literal: &Term) -> Option<String> {
        let part = self.failing_part(Some(name), &Simulation::rule_body(rule, literal)?);
        Some(format!(
            "the rule{} fails at `{}`",
            rule.span()
                .map_or(String::new(), |span| format!(" at {span}")),
            part.brief()
        ))
    }
}
