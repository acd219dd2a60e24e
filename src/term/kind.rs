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
    /// One bit each for less, equal and greater, if that satisfies the comparison.
    #[inline(always)]
    fn orders(self) -> u8 {
        match self {
            Relation::Less => 0b001,
            Relation::AtMost => 0b011,
            Relation::Greater => 0b100,
            Relation::AtLeast => 0b110,
            Relation::NotEqual => 0b101,
            Relation::Equal | Relation::Unify => 0b010,
            Relation::Univ => 0,
        }
    }

    /// Whether two terms in this order satisfy a comparison.
    #[inline]
    pub fn accepts(self, order: std::cmp::Ordering) -> bool {
        self.orders() >> (order as i8 + 1) & 1 == 1
    }

    /// The same for two numbers. `None` if one is `NaN`.
    #[inline(always)]
    pub fn between(self, left: f64, right: f64) -> Option<bool> {
        let order = match () {
            _ if left < right => 0b001,
            _ if left > right => 0b100,
            _ if left == right => 0b010,
            _ => return None,
        };
        Some(self.orders() & order != 0)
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
