//! Terms with parts: literals, formulas, arithmetic and plans.

use triomphe::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Function, Span, Sym, Term, deep, names};

pub(crate) type Args = SmallVec<[Term; 3]>;

/// Recursion over a term of at most this many nodes needs no look at the stack.
pub(super) const SMALL: u32 = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Kind {
    Literal,
    /// A variable, the only argument, with annotations, a namespace or `~`.
    Decorated,
    Function(Function),
    And,
    Or,
    Not,
    Relation(Relation),
    /// A trigger or a body step, with its literal as the only argument.
    Prefixed(Prefix),
    /// A step and the rest of its body; an empty body is `true`.
    Sequence,
    /// Label (`[]` for none), trigger, context, body, goal condition (`[]` for none), list of sub-plans.
    Plan,
    /// Head and body.
    Rule,
    /// The number of a mutable collection inside its agent.
    Handle(Collection),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum Collection {
    Set,
    Queue,
    Map,
}

macro_rules! spelled {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident $text:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub(crate) enum $kind { $($variant),* }

        impl $kind {
            pub const ALL: &[$kind] = &[$($kind::$variant),*];

            pub fn text(self) -> &'static str {
                match self { $($kind::$variant => $text),* }
            }
        }
    };
}

spelled! {
    /// Longer spellings come first, as a parser must try them.
    Relation { Univ "=.." NotEqual "\\==" Equal "==" AtMost "<=" AtLeast ">=" Less "<" Greater ">" Unify "=" }
}

spelled! {
    /// Longer spellings come first, as a parser must try them.
    Prefix {
        Goal "+!" GoalFailure "-!" GoalState "^!" TestGoal "+?" TestFailure "-?" TestState "^?"
        Spawn "!!" AddApart "++" AddFirst "+<" AddLast "+>" DeleteApart "--" Replace "-+"
        Add "+" Delete "-" Achieve "!" Test "?"
    }
}

impl Relation {
    /// Whether two terms in this order satisfy a comparison.
    #[inline]
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        match self {
            Relation::Less => order.is_lt(),
            Relation::AtMost => order.is_le(),
            Relation::Greater => order.is_gt(),
            Relation::AtLeast => order.is_ge(),
            Relation::NotEqual => order.is_ne(),
            Relation::Equal | Relation::Unify | Relation::Univ => order.is_eq(),
        }
    }
}

impl Prefix {
    pub fn is_trigger(self) -> bool {
        self <= Prefix::TestState || matches!(self, Prefix::Add | Prefix::Delete)
    }

    pub fn is_step(self) -> bool {
        self > Prefix::TestState
    }
}

impl Kind {
    fn name(self) -> Sym {
        match self {
            Kind::And => &names::AND,
            Kind::Or => &names::OR,
            Kind::Not => &names::NOT,
            _ => &names::OPERATOR,
        }
        .clone()
    }

    /// A plan, rule, trigger or body: code that is data until something runs it.
    pub fn is_code(self) -> bool {
        matches!(self, Kind::Prefixed(_) | Kind::Sequence | Kind::Plan | Kind::Rule)
    }

    pub fn is_formula(self) -> bool {
        matches!(self, Kind::And | Kind::Or | Kind::Not | Kind::Relation(_))
    }

    /// How many arguments a term of this kind may have.
    pub(super) fn accepts(self, arity: usize) -> bool {
        match self {
            Kind::Literal => true,
            Kind::Function(function) => function.accepts(arity),
            Kind::Decorated | Kind::Not | Kind::Prefixed(_) | Kind::Handle(_) => arity == 1,
            Kind::And | Kind::Or | Kind::Relation(_) | Kind::Sequence | Kind::Rule => arity == 2,
            Kind::Plan => arity == 6,
        }
    }
}

#[derive(Clone)]
pub(crate) struct Compound {
    pub kind: Kind,
    pub negated: bool,
    /// Written inside `{ }`, which printing repeats.
    pub braced: bool,
    pub name: Sym,
    pub args: Args,
    /// Comparisons ignore this.
    pub span: Option<Box<Span>>,
    extra: Option<Box<Extra>>,
    pub(super) ground: bool,
    pub(super) size: u32,
}

#[derive(Clone, Default)]
struct Extra {
    namespace: Option<Term>,
    annots: Term,
}

impl Compound {
    #[inline]
    pub fn new(kind: Kind, name: Sym, args: Args) -> Compound {
        Compound {
            kind,
            negated: false,
            braced: false,
            name,
            args,
            span: None,
            extra: None,
            ground: false,
            size: 0,
        }
    }

    /// An operator, a formula or a piece of a plan, whose name follows from its kind.
    pub fn of_kind(kind: Kind, args: impl IntoIterator<Item = Term>) -> Compound {
        Compound::new(kind, kind.name(), args.into_iter().collect())
    }

    /// Has neither annotations nor a namespace.
    #[inline]
    pub fn is_plain(&self) -> bool {
        self.extra.is_none()
    }

    #[inline]
    pub fn namespace(&self) -> Option<&Term> {
        self.extra.as_ref()?.namespace.as_ref()
    }

    #[inline]
    pub fn annots(&self) -> &Term {
        self.extra.as_ref().map_or(&Term::Nil, |extra| &extra.annots)
    }

    pub fn set_namespace(&mut self, namespace: Option<Term>) {
        self.extra.get_or_insert_default().namespace =
            namespace.filter(|name| !name.is_atom(&names::DEFAULT));
    }

    /// Annotations are a set, kept sorted.
    pub fn set_annots(&mut self, annots: Term) {
        let sorted = annots.items().is_sorted_by(|a, b| a < b);
        self.extra.get_or_insert_default().annots = if sorted {
            annots
        } else {
            let mut items: Vec<Term> = annots.items().cloned().collect();
            items.sort();
            items.dedup();
            Term::list_with_tail(items, annots.end().clone())
        };
    }

    /// A copy with each argument, the namespace and the annotation list replaced.
    #[inline]
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Compound {
        let mut copy = self.with_args(self.args.iter().map(&mut change).collect());
        if let Some(extra) = &self.extra {
            copy.set_namespace(extra.namespace.as_ref().map(&mut change));
            copy.set_annots(change(&extra.annots));
        }
        copy
    }

    /// What `map` and `finish` give for a literal with no annotations or namespace, in one go.
    #[inline(always)]
    pub(super) fn map_plain(&self, mut change: impl FnMut(&Term) -> Term) -> Term {
        let (mut ground, mut size) = (true, 1_u32);
        let mut change = |arg: &Term| {
            let arg = change(arg);
            ground &= arg.is_ground();
            size = size.saturating_add(arg.size());
            arg
        };
        let args = match self.args.as_slice() {
            [a] => Args::from_buf_and_len([change(a), Term::Nil, Term::Nil], 1),
            [a, b] => Args::from_buf_and_len([change(a), change(b), Term::Nil], 2),
            [a, b, c] => Args::from_buf([change(a), change(b), change(c)]),
            more => Args::from_vec(more.iter().map(change).collect()),
        };
        let (name, negated) = (self.name.clone(), self.negated);
        Term::Compound(Arc::new(Compound {
            kind: Kind::Literal,
            negated,
            braced: false,
            name,
            args,
            span: None,
            extra: None,
            ground,
            size,
        }))
    }

    /// The same functor over other arguments, with no annotations or namespace.
    #[inline]
    pub fn with_args(&self, args: Args) -> Compound {
        let mut copy = Compound::new(self.kind, self.name.clone(), args);
        copy.negated = self.negated;
        if self.kind.is_code() {
            copy.braced = self.braced;
            copy.span = self.span.clone();
        }
        copy
    }

    #[inline]
    pub fn finish(mut self) -> Term {
        let (mut ground, mut size) = (!matches!(self.kind, Kind::Function(_)), 1_u32);
        let mut count = |part: &Term| {
            ground &= part.is_ground();
            size = size.saturating_add(part.size());
        };
        self.args.iter().for_each(&mut count);
        if let Some(extra) = &self.extra {
            if extra.namespace.is_none() && matches!(extra.annots, Term::Nil) {
                self.extra = None;
            } else {
                extra.namespace.iter().chain([&extra.annots]).for_each(count);
            }
        }
        if self.extra.is_none() && !self.negated {
            match self.kind {
                Kind::Literal if self.args.is_empty() => return Term::Atom(self.name.clone()),
                Kind::Decorated => return self.args[0].clone(),
                _ => {}
            }
        }
        (self.ground, self.size) = (ground, size);
        Term::Compound(Arc::new(self))
    }
}

impl Drop for Compound {
    #[inline]
    fn drop(&mut self) {
        if self.size > SMALL {
            let parts = (std::mem::take(&mut self.args), self.extra.take());
            deep(|| drop(parts));
        }
    }
}
