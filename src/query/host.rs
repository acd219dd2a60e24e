//! All that the solver asks of whoever runs it.

use super::error::Fallible;
use super::outcome::Outcome;
use crate::compile::{Builtin, Code, CodeRef, CodeTable};
use crate::limits::Limits;
use crate::term::{Annotations, Bindings, Span, Sym, Term};

/// A fact or a rule.
#[derive(Clone, PartialEq)]
pub(crate) struct Clause {
    /// The clauses of a predicate answer in rising order of rank.
    pub rank: i64,
    /// Without annotations.
    pub head: Term,
    pub annots: Annotations,
    pub vars: u32,
    pub rule: Option<CodeRef>,
}

impl Clause {
    #[inline]
    pub fn new(head: Term, annots: Annotations, rule: Option<CodeRef>) -> Clause {
        Clause {
            rank: 0,
            vars: head.var_count().max(annots.var_count()),
            head,
            annots,
            rule,
        }
    }

    pub fn annotated(&self) -> Term {
        self.annots.on(&self.head)
    }
}

/// How far a search through the clauses of one predicate has come.
#[derive(Clone, Copy)]
pub(crate) struct Scan {
    pub predicate: u32,
    /// The least rank that is still to be tried.
    pub from: i64,
    pub probe: Probe,
}

/// Which arguments a query binds, and their hash. With none, every clause is a candidate.
#[derive(Clone, Copy, Default)]
pub(crate) struct Probe {
    pub mask: u32,
    pub hash: u64,
}

/// Beliefs, as the solver reads them.
pub(crate) trait Knowledge {
    type Cursor: Clone;

    /// Starts a search of the literal's predicate, if there is one.
    fn scan(&mut self, literal: &Term, base: u32, bindings: &Bindings) -> Option<Scan>;
    /// The next clause of the scan that may unify with the arguments.
    fn next_clause(
        &self,
        scan: Scan,
        args: &[Term],
        base: u32,
        bindings: &Bindings,
    ) -> Option<&Clause>;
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
        bindings: &Bindings,
    ) -> Fallible<Outcome<Self::Cursor>>;
    /// The call is resolved.
    fn evaluate(&mut self, call: &Term, bindings: &mut Bindings) -> Fallible<FunctionValue>;
    fn warn(&mut self, message: String, span: Option<&Span>);
    /// Whether `measure` is to be called before each op.
    fn is_measured(&self) -> bool;
    fn measure(&self, code: &Code, op: u32);
}
