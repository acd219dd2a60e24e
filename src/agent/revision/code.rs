//! Adds and removes rules and plans.

use super::reviser::Reviser;
use crate::agent::beliefs::{BeliefBase, Insert};
use crate::agent::plans::{Entry, PlanLibrary, is_made_up, label_key};
use crate::agent::{events, parse};
use crate::compile::CodeRef;
use crate::query::{Error, Fallible};
use crate::term::{Annotations, Bindings, Prefix, Sym, Term, names};

impl Reviser<'_, '_> {
    /// `+{ ... }`. The rule, plan or lone trigger is free-standing.
    pub(super) fn add_code(&mut self, code: &Term, insert: Insert) -> Fallible<()> {
        if code.as_rule().is_none() {
            return self.add_plan(code, &Term::from(&names::SELF), insert);
        }
        self.add_rule_again(code, insert);
        Ok(())
    }

    /// `-{ ... }`, likewise.
    pub(super) fn remove_code(&mut self, code: &Term) {
        let program = self.runtime.program;
        if let Some(rule) = code.as_rule() {
            let beliefs = &mut self.state.beliefs;
            // As in Jason, the head is enough if no rule is the very same.
            let same = beliefs.rule(rule.head, |own| program.code.get(own).term == *code);
            if same.and_then(|same| beliefs.remove(&same)).is_some()
                || remove_by_head(beliefs, rule.head)
            {
                events::rule_changed(
                    self.state,
                    program,
                    &crate::agent::beliefs::sample_of(rule.head),
                );
            }
        } else if let Some(plan) = code.as_plan() {
            let same = self.state.library(program).same_as(plan);
            self.remove_by_labels(same.filter_map(|it| label_key(it.label())).collect());
        }
    }

    /// The rule must be free-standing. Nothing changes if the agent has it already.
    pub fn add_rule(&mut self, rule: &Term, insert: Insert) {
        let code = &self.runtime.program.code;
        let head = rule.as_rule().map_or(rule, |rule| rule.head);
        let same = (self.state.beliefs).rule(head, |own| code.get(own).term == *rule);
        if same.is_none() {
            self.add_rule_again(rule, insert);
        }
    }

    /// Adds it even if the agent has it, as a plan does in Jason.
    pub fn add_rule_again(&mut self, rule: &Term, insert: Insert) {
        let program = self.runtime.program;
        if let Some(head) = rule.as_rule().map(|rule| rule.head)
            && head.is_literal()
        {
            let code = program.code.compile(rule);
            self.state
                .beliefs
                .add_rule(CodeRef::Made(code.clone()), &code, insert);
            events::rule_changed(self.state, program, head);
        }
    }

    /// The plan is free-standing. One that the agent has already only gains the source.
    pub fn add_plan(&mut self, plan: &Term, source: &Term, insert: Insert) -> Fallible<()> {
        let (program, plan) = (self.runtime.program, self.whole_plan(plan)?);
        // It stands in no file, even if it was parsed from a string.
        let plan = plan.in_braces();
        let library = self.state.library(program);
        let Some(known) = plan.as_plan().and_then(|plan| library.same_as(plan).next()) else {
            let plan = with_free_label(plan, source, library)?;
            return self.add_plan_again(&plan, source, insert);
        };
        let from = Term::structure(&names::SOURCE, [source.clone()]);
        let label = known.label().with_more_annots([from]);
        if label != *known.label() {
            self.state
                .plans
                .edit(&program.plans)
                .relabel(label, &program.code);
        }
        Ok(())
    }

    /// Adds it even if the agent has it. One with the label of an existing plan replaces that.
    pub(super) fn add_plan_again(
        &mut self,
        plan: &Term,
        source: &Term,
        insert: Insert,
    ) -> Fallible<()> {
        let (program, plan) = (self.runtime.program, self.whole_plan(plan)?);
        let written = plan
            .as_plan()
            .filter(|plan| plan.trigger().as_trigger().is_some());
        let written = written.ok_or_else(|| Error::expected("a plan", &plan))?;
        let library = self.state.plans.edit(&program.plans);
        let term = library.with_label(written, source);
        let entry = Entry {
            code: CodeRef::Made(program.code.compile(&term)),
            term,
        };
        let may_take_enabled = entry.trigger().is_some_and(|trigger| {
            trigger.prefix == Prefix::Add
                && (!trigger.literal.is_literal()
                    || trigger.literal.name() == Some(&names::ENABLED))
        });
        library.put(entry, insert, &program.code);
        if may_take_enabled {
            events::code_changed(self.state, program);
        }
        Ok(())
    }

    /// Parses a string, gives a lone trigger an empty body, and writes out the protocol messages.
    fn whole_plan(&self, plan: &Term) -> Fallible<Term> {
        let mut plan = parse::code_in(plan, self.runtime.limits)?;
        if plan.as_trigger().is_some() {
            plan = Term::plan(plan, Term::boolean(true));
        }
        let Some(roles) = self
            .runtime
            .program
            .roles()
            .filter(|_| plan.as_plan().is_some())
        else {
            return Ok(plan);
        };
        let mut errors = Vec::new();
        let plan = roles.expand(&plan, None, &mut errors);
        let error = errors.into_iter().next().or_else(|| roles.forbidden(&plan));
        error.map_or(Ok(plan), |error| Err(Error::unreadable(&error)))
    }

    pub fn remove_plans(&mut self, is_unwanted: impl Fn(&Entry) -> bool) {
        let entries = self.state.library(self.runtime.program).entries().iter();
        let unwanted = entries.filter(|entry| is_unwanted(entry));
        self.remove_by_labels(unwanted.filter_map(|it| label_key(it.label())).collect());
    }

    fn remove_by_labels(&mut self, labels: Vec<Sym>) {
        let program = self.runtime.program;
        for label in labels {
            (self.state.plans.edit(&program.plans)).remove(&label, &program.code);
        }
    }

    /// Takes the source from the plans with these labels, and removes those that had no other.
    pub fn remove_labelled(&mut self, labels: &Term, source: &Term) {
        let program = self.runtime.program;
        let from = Term::structure(&names::SOURCE, [source.clone()]);
        let mut unwanted = Vec::new();
        for name in labels.one_or_many() {
            let key = label_key(name).or_else(|| name.to_name());
            let library = self.state.library(program);
            let entry = key.and_then(|key| {
                let apart = label_key(&apart(&key, source)).and_then(|it| library.labelled(&it));
                apart.or(library.labelled(&key))
            });
            let Some(label) = entry.map(Entry::label) else {
                continue;
            };
            let others = label.annots().items().filter(|annot| **annot != from);
            let rest = label.with_annots(Term::list(others.cloned()));
            if rest == *label {
                continue;
            }
            if Annotations::split(rest.clone())
                .1
                .sources()
                .next()
                .is_some()
            {
                self.state
                    .plans
                    .edit(&program.plans)
                    .relabel(rest, &program.code);
            } else {
                unwanted.extend(label_key(label));
            }
        }
        self.remove_by_labels(unwanted);
    }
}

/// Each agent makes up labels of its own, so a taught plan may come with one that is taken. It then gets another.
fn with_free_label(term: Term, source: &Term, library: &PlanLibrary) -> Fallible<Term> {
    let is_taken =
        |label: &Term| label_key(label).is_some_and(|it| library.labelled(&it).is_some());
    let Some(plan) = term.as_plan().filter(|plan| is_taken(plan.label())) else {
        return Ok(term);
    };
    let label = plan.label();
    let Some(name) = label.name().filter(|name| is_made_up(name)) else {
        let label = label.without_annots();
        let why = format!("another plan has the label `{label}`; `.remove_plan` it first");
        return Err(Error::internal_action(why));
    };
    let free = Some(apart(name, source)).filter(|it| !is_taken(it));
    Ok(plan.with_label(free.map_or(Term::Nil, |it| it.with_annots(label.annots().clone()))))
}

/// The label by which a plan from this source goes if its own is taken.
fn apart(label: &Sym, source: &Term) -> Term {
    Term::structure(label, [source.clone()])
}

/// Removes the first fact or rule that unifies with a free-standing head, and says whether there was one.
fn remove_by_head(beliefs: &mut BeliefBase, head: &Term) -> bool {
    let mut bindings = Bindings::default();
    bindings.allocate(head.var_count());
    let (head, annots) = Annotations::split(head.clone());
    let found = beliefs.find_clause(&head, &annots.or_own(), None, |_| true, &mut bindings);
    found.and_then(|found| beliefs.remove(&found)).is_some()
}
