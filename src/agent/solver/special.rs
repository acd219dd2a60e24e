//! The ops that are not plain calls: relations, functions, and formulas known only at run time.

use super::Position;
use crate::agent::actions::Outcome;
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::{Function, Kind, Relation, Sym, Term, names};

fn unification(left: &Term, right: Term) -> Term {
    Term::of_kind(Kind::Relation(Relation::Unify), [left.clone(), right])
}

impl<'p> Run<'p> {
    #[inline]
    pub(super) fn relate(
        &mut self,
        relation: Relation,
        left: &Term,
        right: &Term,
        base: u32,
    ) -> Fallible<bool> {
        let bindings = &*self.bindings;
        let order = match (bindings.number(left, base), bindings.number(right, base)) {
            _ if relation == Relation::Univ => {
                return self.univ(
                    &bindings.resolve(left, base),
                    &bindings.resolve(right, base),
                );
            }
            (Some(a), Some(b)) => Term::num(a).cmp(&Term::num(b)),
            _ => bindings
                .resolve(left, base)
                .cmp(&bindings.resolve(right, base)),
        };
        Ok(relation.accepts(order))
    }

    /// `Literal =.. [Namespace, Name, Args, Annots]`; the namespace may be left out.
    #[inline(never)]
    fn univ(&mut self, literal: &Term, parts: &Term) -> Fallible<bool> {
        let given: Vec<&Term> = parts.items().collect();
        if let Some(name) = literal.name().filter(|_| literal.is_literal()) {
            let namespace = literal
                .namespace()
                .cloned()
                .unwrap_or(Term::from(&names::DEFAULT));
            let name = Term::from(name).edited(|name| name.negated = literal.is_negated());
            let all = [
                namespace,
                name,
                Term::list(literal.args().to_vec()),
                literal.annots().clone(),
            ];
            let skipped = usize::from(given.len() == 3 && matches!(parts.end(), Term::Nil));
            return Ok(self.bindings.unify(
                parts,
                0,
                &Term::list(all.into_iter().skip(skipped)),
                0,
            ));
        }
        let (namespace, name, args, annots) = match given[..] {
            [namespace, name, args, annots] => (Some(namespace), name, args, annots),
            [name, args, annots] => (None, name, args, annots),
            _ => {
                return Err(Error::expected(
                    "a literal, or a list [Name, Arguments, Annotations], beside `=..`",
                    parts,
                ));
            }
        };
        let Some(functor) = name
            .to_name()
            .filter(|_| args.is_list() && annots.is_list())
        else {
            return Err(Error::expected(
                "a name, a list of arguments and a list of annotations",
                parts,
            ));
        };
        let built = Term::structure(&functor, args.items().cloned()).edited(|built| {
            built.negated = name.is_negated();
            built.set_namespace(namespace.cloned());
            built.set_annots(annots.clone());
        });
        Ok(self.bindings.unify(literal, 0, &built, 0))
    }

    #[inline(never)]
    pub(super) fn call_meta(&mut self, at: &mut Position<'p>, formula: &Term) -> Fallible<bool> {
        let formula = self.bindings.resolve(formula, at.base);
        let formula = match formula.kind() {
            _ if formula.is_var() || formula.kind() == Some(Kind::Decorated) => {
                let facts = self
                    .state
                    .beliefs
                    .clauses()
                    .filter(|clause| clause.rule.is_none());
                let outcome = Outcome::fresh(
                    formula.clone(),
                    facts
                        .map(|fact| fact.annotated())
                        .chain(self.protocol_beliefs())
                        .collect::<Vec<_>>(),
                );
                return Ok(self.follow(at, outcome));
            }
            Some(Kind::Literal) if formula.namespace().is_some_and(|name| !name.is_ground()) => {
                self.in_each_namespace(&formula)
            }
            Some(Kind::Sequence) if formula.args()[1].is_atom(&names::TRUE) => formula,
            Some(kind) if kind == Kind::Literal || kind.is_formula() => formula,
            _ => return Err(Error::expected("a literal or a formula", &formula)),
        };
        let (code, base) = self.compile_here(&formula, 0);
        self.enter(at, code, base)
    }

    /// `N::p` as a disjunction over the namespaces that hold a `p`.
    fn in_each_namespace(&self, literal: &Term) -> Term {
        let holders = self
            .state
            .beliefs
            .predicates()
            .into_iter()
            .filter(|p| p.sample.name() == literal.name());
        let mut namespaces: Vec<Option<Term>> =
            holders.map(|p| p.sample.namespace().cloned()).collect();
        namespaces.sort();
        namespaces.dedup();
        namespaces
            .into_iter()
            .rfold(Term::boolean(false), |others, namespace| {
                let name = namespace.clone().unwrap_or(Term::from(&names::DEFAULT));
                let chosen = unification(literal.namespace().unwrap_or(&name), name.clone());
                Term::of_kind(
                    Kind::Or,
                    [
                        Term::of_kind(Kind::And, [chosen, literal.in_namespace(namespace)]),
                        others,
                    ],
                )
            })
    }

    #[inline(never)]
    pub(super) fn call_function(
        &mut self,
        at: &mut Position<'p>,
        call: &Term,
        result: &Term,
    ) -> Fallible<bool> {
        let call = self.bindings.resolve(call, at.base);
        let value = match (call.kind(), call.args()) {
            (Some(Kind::Function(Function::Random)), []) => Term::num(self.state.random.fraction()),
            (Some(Kind::Function(Function::Random)), [scale]) => Term::num(
                scale
                    .as_number()
                    .ok_or_else(|| Error::expected("a number", scale))?
                    * self.state.random.fraction(),
            ),
            (Some(Kind::Function(Function::Time)), _) => Term::num(self.unix_millis() as f64),
            (Some(Kind::Function(Function::Length)), [whole]) => self
                .contents(whole)
                .map_or(call.clone(), |items| items.len().into()),
            (Some(Kind::Literal), args) => match self.library().function(&call).cloned() {
                Some(rule) => return self.call_rule_function(at, &rule, args, result),
                None => self.supplied_function(call)?,
            },
            _ => call,
        };
        let unified = self.bindings.unify(result, at.base, &value, 0);
        Ok(self.follow(at, unified.into()))
    }

    /// The value is the last argument of the rule's first solution.
    fn call_rule_function(
        &mut self,
        at: &mut Position<'p>,
        rule: &Sym,
        args: &[Term],
        result: &Term,
    ) -> Fallible<bool> {
        let result = self.bindings.resolve(result, at.base);
        let query = Term::structure(rule, args.iter().cloned().chain([result]));
        // Functions may call each other without end, and each level here takes far more room than a rule's.
        self.function_depth += 1;
        let found = match self.function_depth > self.limits.rule_depth / 100 {
            true => Err(Error::limit(
                &format!("the function of the rule `{rule}` recurses too deep"),
                "rule_depth",
                self.limits.rule_depth,
            )),
            false => crate::term::deep(|| self.solve_term(&query)),
        };
        self.function_depth -= 1;
        if !found? {
            return Err(Error::new(
                "arithmetic",
                format!(
                    "the function has no value: `{}` does not hold",
                    query.brief()
                ),
            ));
        }
        Ok(self.follow(at, Outcome::Yes))
    }

    /// A dotted name that nobody supplies is just a term.
    fn supplied_function(&mut self, call: Term) -> Fallible<Term> {
        match self
            .host
            .call(&self.state.name, &self.bindings.export(&call, 0), true)
        {
            None => Ok(call),
            Some(Ok(values)) => Ok(self.bindings.import(values.first().unwrap_or(&Term::Nil))),
            Some(Err(why)) => Err(Error::new("internal_action", why)),
        }
    }

    #[inline(never)]
    pub(super) fn call_external(&mut self, call: &Term, base: u32) -> Fallible<Outcome> {
        let call = self.bindings.resolve(call, base);
        match self
            .host
            .call(&self.state.name, &self.bindings.export(&call, 0), false)
        {
            Some(Ok(answers)) => Ok(Outcome::fresh(call, answers)),
            Some(Err(why)) => Err(Error::new("internal_action", why)),
            None => Err(Error::new(
                "action_failed",
                format!(
                    "there is no internal action `{}`",
                    call.name().map_or("", Sym::as_str)
                ),
            )),
        }
    }
}
