//! All that the solver asks of whoever runs it.

use std::sync::Arc;

use super::error::Fallible;
use super::outcome::Outcome;
use crate::compile::{Builtin, Code, CodeRef, CodeTable};
use crate::limits::Limits;
use crate::term::{Annotations, Bindings, Head, Span, Sym, Term, may_unify};

/// A fact or a rule.
#[derive(Clone)]
pub(crate) struct Clause {
    /// The clauses of a predicate answer in rising order of rank.
    pub rank: i64,
    /// Without annotations.
    pub head: Term,
    pub annots: Annotations,
    pub vars: u32,
    pub rule: Option<CodeRef>,
    /// A fact without variables needs none.
    pub(super) compiled_head: Option<Arc<Head>>,
}

impl PartialEq for Clause {
    fn eq(&self, other: &Clause) -> bool {
        (self.rank, &self.head, &self.annots, &self.rule)
            == (other.rank, &other.head, &other.annots, &other.rule)
    }
}

impl Clause {
    #[inline]
    pub fn fact(head: Term, annots: Annotations) -> Clause {
        Clause {
            rank: 0,
            vars: head.var_count().max(annots.var_count()),
            compiled_head: (!head.is_ground()).then(|| Arc::new(Head::of_clause(&head, &[]))),
            head,
            annots,
            rule: None,
        }
    }

    /// `code` is what `reference` refers to. `None` if that is no rule.
    pub fn rule(reference: CodeRef, code: &Code) -> Option<Clause> {
        let (head, annots) = Annotations::split(code.term.as_rule()?.head.clone());
        Some(Clause {
            rank: 0,
            vars: code.term.var_count(),
            compiled_head: code.head.clone(),
            head,
            annots: annots.or_own(),
            rule: Some(reference),
        })
    }

    pub fn set_annots(&mut self, annots: Annotations) {
        self.vars = self.vars.max(annots.var_count());
        self.annots = annots;
    }

    pub fn annotated(&self) -> Term {
        self.annots.on(&self.head)
    }

    /// A quick look at the outside of each argument. False only if the head cannot unify.
    #[inline(always)]
    pub fn resembles(&self, args: &[Term]) -> bool {
        for (own, given) in self.head.args().iter().zip(args) {
            if !may_unify(own, given) {
                return false;
            }
        }
        true
    }

    /// False only if it cannot answer a call with these arguments.
    #[inline(always)]
    pub fn may_answer(&self, args: &[Term]) -> bool {
        match &self.compiled_head {
            Some(head) => head.admits(args),
            None => self.resembles(args),
        }
    }
}

/// A literal that is looked for among the clauses of its predicate.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    /// As it is written, with its variables at `base`.
    pub literal: &'a Term,
    pub base: u32,
    /// Its arguments, at base 0.
    pub args: &'a [Term],
    pub bindings: &'a Bindings,
}

/// Beliefs, as the solver reads them.
pub(crate) trait Knowledge {
    type Cursor: Clone;

    /// The first clause from a rank on that may answer, and the rank of the next that may.
    fn candidates(&mut self, call: Call, from: i64) -> Option<(&Clause, Option<i64>)>;
    /// The first clause of a literal's predicate from a rank on, whether it may answer or not.
    fn clause_from(&self, literal: &Term, from: i64) -> Option<&Clause>;
    /// The answers that are not kept as clauses, if the literal has such, and whether clauses may have more.
    fn ask_other_sources(
        &mut self,
        literal: &Term,
        base: u32,
        bindings: &mut Bindings,
    ) -> Fallible<Option<(Outcome<Self::Cursor>, bool)>>;
    /// The next answer of a cursor.
    fn advance(&mut self, cursor: &mut Self::Cursor) -> Option<Term>;
    /// For each predicate that holds something, its literal over variables.
    fn samples(&self) -> Vec<Term>;
    /// The namespaces that hold a belief of this name, in order. `None` is the default one.
    fn namespaces_of(&self, literal: &Term) -> Vec<Option<Term>>;
    /// The clauses of a literal's predicate, if they are few and nothing else answers for it.
    fn few_clauses(&self, literal: &Term) -> Option<&[Clause]>;
    /// The size of a literal's predicate, if nothing but facts answer for it.
    fn fact_count(&self, literal: &Term) -> Option<usize>;
    /// How many answers a literal has, if they are all from other sources and can be told without a search.
    fn count_in_other_sources(&self, _literal: &Term, _base: u32, _: &Bindings) -> Option<usize> {
        None
    }
}

pub(crate) enum FunctionValue {
    Known(Term),
    /// It is the last argument of this rule's first solution.
    ByRule(Sym),
}

pub(crate) trait SolverHost<'p>: Knowledge {
    fn code(&self) -> &'p CodeTable;
    fn limits(&self) -> &'p Limits;
    /// `within` is the code that has the call, and the base of its variables.
    /// `may_wait` is false inside a negation, a `.findall` or a rule that has more to do.
    fn perform(
        &mut self,
        action: Builtin,
        call: &Term,
        within: (&Code, u32),
        bindings: &mut Bindings,
        may_wait: bool,
    ) -> Fallible<Outcome<Self::Cursor>>;
    /// The call is resolved.
    fn perform_user_action(
        &mut self,
        call: Term,
        is_step: bool,
        bindings: &Bindings,
    ) -> Fallible<Outcome<Self::Cursor>>;
    /// The call is resolved.
    fn evaluate(&mut self, call: &Term, bindings: &mut Bindings) -> Fallible<FunctionValue>;
    fn warn(&mut self, message: String, span: Option<&Span>);
    /// Whether `measure` is to be called as the search moves on.
    fn is_measured(&self) -> bool;
    fn measure(&self, code: &Code, op: u32);
}
