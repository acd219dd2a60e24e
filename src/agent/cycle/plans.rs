//! Changes to an agent's own plan library, and code read while it runs.

use std::sync::Arc;

use super::Run;
use crate::agent::beliefs::Place;
use crate::agent::code::{
    Code, CodeRef, Entry, Library, Setting, fact_as_rule, is_plan, label_key, load, trigger_parts,
};
use crate::agent::error::{Error, Fallible};
use crate::agent::intention::Goal;
use crate::syntax::Diagnostic;
use crate::syntax::asl::{self, Item, Options};
use crate::term::{Annotations, Kind, Prefix, Source, Sym, Term, names};

fn unreadable(diagnostic: &Diagnostic) -> Box<Error> {
    let place = diagnostic
        .span()
        .map_or(String::new(), |span| format!("{span:?}: "));
    let mut error = Error::wrong_arguments(format!("{place}{}", diagnostic.message));
    error.hint = diagnostic.hint.clone();
    error
}

impl Run<'_> {
    fn own_library(&mut self) -> &mut Library {
        Arc::make_mut(
            self.state
                .library
                .get_or_insert_with(|| Arc::new(self.program.library.clone())),
        )
    }

    fn parser_options(&self) -> Options {
        Options {
            max_nesting: self.limits.source_nesting,
            ..Options::default()
        }
    }

    /// The result is free-standing.
    pub(crate) fn parse_term(&self, text: &str) -> Fallible<Term> {
        let parsed = asl::parse_term(&asl::loose_text("text", text), &self.parser_options());
        parsed
            .map(|clause| clause.term)
            .map_err(|diagnostic| unreadable(&diagnostic))
    }

    /// A plan or trigger may be given as a string.
    pub(crate) fn code_in(&self, term: &Term) -> Fallible<Term> {
        let Some(text) = term.as_str() else {
            return Ok(term.clone());
        };
        let parsed = asl::parse_code(&asl::loose_text("text", text), &self.parser_options());
        parsed
            .map(|clause| clause.term)
            .map_err(|diagnostic| unreadable(&diagnostic))
    }

    /// The plan is free-standing. One with the label of an existing plan replaces it.
    pub(crate) fn add_plan(&mut self, plan: &Term, source: &Term, place: Place) -> Fallible<()> {
        let mut plan = self.code_in(plan)?;
        if trigger_parts(&plan).is_some() {
            let yes = || Term::boolean(true);
            plan = Term::of_kind(
                Kind::Plan,
                [Term::Nil, plan, yes(), yes(), Term::Nil, Term::Nil],
            );
        }
        if !is_plan(&plan) {
            return Err(Error::expected("a plan", &plan));
        }
        if let Some(roles) = &self.program.roles {
            let mut errors = Vec::new();
            plan = roles.expand(&plan, None, &mut errors);
            if let Some(error) = errors.into_iter().next().or_else(|| roles.forbidden(&plan)) {
                return Err(unreadable(&error));
            }
        }
        let library = self.own_library();
        let term = library.with_label(&plan, source);
        let label = label_key(&term.args()[0]);
        let entry = Entry {
            code: CodeRef::Made(Code::made(&term)),
            term,
        };
        match (
            label.as_ref().and_then(|label| library.labelled(label)),
            place,
        ) {
            (Some(_), _) => library.rearrange(|entries| {
                entries
                    .iter_mut()
                    .filter(|old| label_key(old.label()) == label)
                    .for_each(|old| *old = entry.clone());
            }),
            (None, Place::First) => library.rearrange(|entries| entries.insert(0, entry)),
            (None, Place::Last) => library.push(entry),
        }
        Ok(())
    }

    pub(crate) fn remove_plans(&mut self, is_unwanted: impl Fn(&Term) -> bool) {
        if self
            .plans()
            .entries()
            .iter()
            .any(|entry| is_unwanted(&entry.term))
        {
            self.own_library()
                .rearrange(|entries| entries.retain(|entry| !is_unwanted(&entry.term)));
        }
    }

    /// Removes the plans with these labels that came from `source`.
    pub(crate) fn remove_labelled(&mut self, labels: &Term, source: &Term) {
        let labels: Vec<Sym> = labels
            .one_or_many()
            .filter_map(|label| label_key(label).or_else(|| label.to_name()))
            .collect();
        let from = Term::structure(&names::SOURCE, [source.clone()]);
        self.remove_plans(|plan| {
            let label = &plan.args()[0];
            label_key(label).is_some_and(|key| labels.contains(&key))
                && label.annots().items().any(|annot| *annot == from)
        });
    }

    /// The plans whose trigger has the name and arity of this one's. A variable stands for any.
    pub(crate) fn relevant_plans(&self, trigger: &Term) -> Fallible<Vec<Term>> {
        let trigger = self.code_in(trigger)?;
        let (prefix, literal) = trigger_parts(&trigger)
            .ok_or_else(|| Error::expected("a trigger, such as { +!goal }", &trigger))?;
        let is_relevant = |entry: &&Entry| {
            trigger_parts(entry.trigger()).is_some_and(|(own_prefix, own)| {
                let is_named = literal.is_literal() && own.is_literal();
                own_prefix == prefix
                    && (!is_named || crate::agent::beliefs::same_functor(own, literal))
            })
        };
        Ok(self
            .plans()
            .entries()
            .iter()
            .filter(is_relevant)
            .map(|entry| entry.term.clone())
            .collect())
    }

    /// Adds a file's beliefs, rules, plans and goals to the running agent; nothing, if it has an error.
    pub(crate) fn include(&mut self, path: &str, namespace: Option<&Sym>) -> Fallible<()> {
        let asker = self.place().map(|place| place.source);
        let source = self
            .host
            .sources()
            .read(path, asker.as_deref())
            .map_err(|diagnostic| unreadable(&diagnostic))?;
        self.include_source(source, namespace)
    }

    pub(crate) fn include_source(
        &mut self,
        source: Arc<Source>,
        namespace: Option<&Sym>,
    ) -> Fallible<()> {
        let setting = Setting {
            files: self.host.sources(),
            limits: self.limits,
            supplies: &|_| true,
            at_load: true,
            roles: self.program.roles.as_ref(),
        };
        let loaded = load(&[source], namespace, setting);
        if let Some(error) = loaded
            .diagnostics
            .iter()
            .find(|diagnostic| diagnostic.is_error())
        {
            return Err(unreadable(error));
        }
        for (name, arity, rule) in loaded.functions {
            self.own_library().register_function(name, arity, rule);
        }
        let (mut added, mut goals) = (Vec::new(), Vec::new());
        for item in loaded.items {
            match item {
                Item::Belief(belief) if belief.uses.is_empty() => {
                    let (literal, annots) =
                        Annotations::split(self.bindings.export(&belief.term, 0));
                    added.extend(self.add_belief(literal, annots.or_own(), Place::Last));
                }
                Item::Belief(belief) => self.add_rule(&fact_as_rule(&belief.term), Place::Last),
                Item::Rule(rule) => self.add_rule(&rule.term, Place::Last),
                Item::Goal(goal) => goals.push(Goal::own(Prefix::Goal, goal.term)),
                Item::Plan(plan) => {
                    self.add_plan(&plan.term, &Term::from(&names::SELF), Place::Last)?
                }
                Item::Include { .. } | Item::Function { .. } | Item::Unknown(_) => {}
            }
        }
        added
            .into_iter()
            .rev()
            .chain(goals)
            .for_each(|event| self.post(event));
        Ok(())
    }
}
