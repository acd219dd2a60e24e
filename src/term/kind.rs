//! The kinds of terms with parts: literals, formulas, arithmetic and plans.

use super::{Function, Sym, names};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Collection {
    Set,
    Queue,
    Map,
}

macro_rules! spelled {
    ($(#[$doc:meta])* $kind:ident { $($variant:ident $text:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    /// For numbers, neither of which is `NaN`.
    #[inline]
    pub fn holds_between(self, left: f64, right: f64) -> bool {
        match self {
            Relation::Less => left < right,
            Relation::AtMost => left <= right,
            Relation::Greater => left > right,
            Relation::AtLeast => left >= right,
            Relation::NotEqual => left != right,
            Relation::Equal | Relation::Unify | Relation::Univ => left == right,
        }
    }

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
    pub(super) fn name(self) -> Sym {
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
        matches!(
            self,
            Kind::Prefixed(_) | Kind::Sequence | Kind::Plan | Kind::Rule
        )
    }

    pub fn is_formula(self) -> bool {
        matches!(self, Kind::And | Kind::Or | Kind::Not | Kind::Relation(_))
    }

    /// How many arguments a term of this kind may have.
    pub fn accepts(self, arity: usize) -> bool {
        match self {
            Kind::Literal => true,
            Kind::Function(function) => function.accepts(arity),
            Kind::Decorated | Kind::Not | Kind::Prefixed(_) | Kind::Handle(_) => arity == 1,
            Kind::And | Kind::Or | Kind::Relation(_) | Kind::Sequence | Kind::Rule => arity == 2,
            Kind::Plan => arity == 6,
        }
    }
}
