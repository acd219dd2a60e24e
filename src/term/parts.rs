//! The loose form in which a compound is put together or changed.

use smallvec::SmallVec;

use super::chain::{Chain, Operand};
use super::literal::measure;
use super::representation::{Extra, Header};
use super::stack::SMALL;
use super::{Compound, Function, Kind, Span, Sym, Term, names};

pub(crate) type Args = SmallVec<[Term; 6]>;

pub(crate) struct Parts {
    pub kind: Kind,
    pub negated: bool,
    pub braced: bool,
    pub name: Sym,
    pub args: Args,
    pub span: Option<Span>,
    namespace: Option<Term>,
    annots: Term,
}

impl Parts {
    #[inline]
    pub fn new(kind: Kind, name: Sym, args: Args) -> Parts {
        Parts {
            kind,
            negated: false,
            braced: false,
            name,
            args,
            span: None,
            namespace: None,
            annots: Term::Nil,
        }
    }

    /// An operator, a formula or a piece of a plan, whose name follows from its kind.
    pub fn of_kind(kind: Kind, args: impl IntoIterator<Item = Term>) -> Parts {
        Parts::new(kind, kind.name(), args.into_iter().collect())
    }

    pub fn namespace(&self) -> Option<&Term> {
        self.namespace.as_ref()
    }

    pub fn annots(&self) -> &Term {
        &self.annots
    }

    pub fn set_namespace(&mut self, namespace: Option<Term>) {
        self.namespace = namespace.filter(|name| !name.is_atom(&names::DEFAULT));
    }

    /// Annotations are a set, kept sorted.
    pub fn set_annots(&mut self, annots: Term) {
        // A tail whose variable has got something other than a list counts for nothing.
        let end = Some(annots.end()).filter(|end| end.is_open() || end.is_list());
        self.annots = if end.is_some() && annots.items().is_sorted_by(|a, b| a < b) {
            annots
        } else {
            let mut items: Vec<Term> = annots.items().cloned().collect();
            items.sort();
            items.dedup();
            Term::list_with_tail(items, end.cloned().unwrap_or_default())
        };
    }

    pub fn finish(self) -> Term {
        let Parts {
            kind,
            negated,
            braced,
            name,
            mut args,
            span,
            namespace,
            annots,
        } = self;
        let is_plain = namespace.is_none() && matches!(annots, Term::Nil);
        let mut total = measure((!matches!(kind, Kind::Function(_)), 1), &args);
        match kind {
            _ if !is_plain => {
                total = measure(
                    measure(total, namespace.as_slice()),
                    std::slice::from_ref(&annots),
                )
            }
            Kind::Literal if !negated && args.is_empty() => return Term::Atom(name),
            Kind::Decorated if !negated => return args.swap_remove(0),
            _ => {}
        }
        let chain = match kind {
            Kind::Function(function) if total.1 <= SMALL => chain_of(function, &args).map(Box::new),
            _ => None,
        };
        let extra = (!is_plain || span.is_some() || chain.is_some()).then(|| {
            Box::new(Extra {
                namespace,
                annots,
                span,
                chain,
            })
        });
        let header = Header {
            name,
            kind,
            negated,
            braced,
            is_plain,
            ground: total.0,
            size: total.1,
            extra,
        };
        Term::Compound(Compound::new(header, args.into_iter()))
    }
}

impl Compound {
    pub(super) fn to_parts(&self) -> Parts {
        Parts {
            braced: self.braced,
            span: self.span().cloned(),
            ..self.map(Term::clone)
        }
    }

    /// With each argument, the namespace and the annotation list replaced. Only code keeps its span.
    #[inline]
    pub fn map(&self, mut change: impl FnMut(&Term) -> Term) -> Parts {
        let mut copy = Parts::new(
            self.kind,
            self.name.clone(),
            self.args().iter().map(&mut change).collect(),
        );
        copy.negated = self.negated;
        if self.kind.is_code() {
            (copy.braced, copy.span) = (self.braced, self.span().cloned());
        }
        if !self.is_plain {
            copy.set_namespace(self.namespace().map(&mut change));
            copy.set_annots(change(self.annots()));
        }
        copy
    }
}

/// The chain for a function of two arguments that are numbers, variables or chains themselves.
fn chain_of(function: Function, args: &[Term]) -> Option<Chain> {
    let operand = |term: &Term| {
        Some(match term {
            Term::Num(number) => Operand::Constant(number.get()),
            Term::Var(var) => Operand::Variable(var.index()),
            _ => Operand::Nested(Box::new(term.as_compound()?.chain()?.clone())),
        })
    };
    let [left, right] = args else { return None };
    Some(Chain::new(operand(left)?, function, operand(right)?))
}
