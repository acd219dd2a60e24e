//! Loads a file into a running agent.

use super::reviser::Reviser;
use crate::agent::beliefs::Insert;
use crate::agent::events;
use crate::agent::initial::{drawn, is_fact, with_plain_head};
use crate::agent::load::{LoadOptions, fact_as_rule, load};
use crate::agent::trigger::Trigger;
use crate::footprint::{self, Sight};
use crate::query::{Error, Fallible};
use crate::syntax::asl::Item;
use crate::term::{Annotations, Prefix, Sym, Term, names};

impl Reviser<'_, '_> {
    /// A name for a namespace that the agent has not used yet.
    pub fn new_namespace(&mut self) -> Sym {
        footprint::note_sight(Sight::Numbers);
        Sym::new(&format!("module__{}", self.state.mailbox.next_number()))
    }

    /// Adds a file's beliefs, rules, plans and goals; nothing, if it has an error.
    pub fn include(&mut self, path: &str, namespace: Option<&Sym>) -> Fallible<()> {
        let (program, sources) = (self.runtime.program, self.runtime.host.sources());
        let asker = self
            .state
            .span_of(self.intention, program)
            .map(|span| span.source);
        let source = sources
            .read(path, asker.as_deref())
            .map_err(|error| Error::unreadable(&error))?;
        let limits = self.runtime.limits;
        let options = LoadOptions {
            sources,
            limits,
            supplies: &|_| true,
            is_background: &|_| false,
            at_load: true,
            roles: program.roles(),
            repertoire: None,
        };
        let loaded = load(&[source], namespace, options);
        if let Some(error) = loaded
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.is_error())
        {
            return Err(Error::unreadable(error));
        }
        for function in loaded.functions {
            self.state
                .plans
                .edit(&program.plans)
                .register_function(function);
            events::code_changed(self.state, program);
        }
        let (mut goals, now) = (Vec::new(), self.runtime.host.unix_millis());
        for item in &loaded.items {
            match item {
                Item::Goal(goal) => goals.push(Trigger::own(
                    Prefix::Goal,
                    drawn(&goal.term, &mut self.state.random, now),
                )),
                Item::Plan(plan) => {
                    self.add_plan_again(&plan.term, &Term::from(&names::SELF), Insert::Last)?
                }
                _ => {}
            }
        }
        // Beliefs and rules keep their written order, ahead of those that the agent has.
        let mut added = Vec::new();
        for item in loaded.items.iter().rev() {
            match item {
                Item::Belief(belief) if is_fact(&belief.term) => {
                    let belief = drawn(&belief.term, &mut self.state.random, now);
                    let (literal, annots) = Annotations::split(belief);
                    added.extend(self.add_belief(literal, annots.or_own(), Insert::First));
                }
                Item::Belief(belief) => {
                    self.add_rule(&with_plain_head(&fact_as_rule(&belief.term)), Insert::First)
                }
                Item::Rule(rule) => self.add_rule(&with_plain_head(&rule.term), Insert::First),
                _ => {}
            }
        }
        added
            .into_iter()
            .chain(goals)
            .for_each(|event| self.post(event));
        Ok(())
    }
}
