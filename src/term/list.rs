//! Lists, as shared cells.

use triomphe::Arc;

use super::{Cons, Term};

impl Term {
    #[inline(always)]
    pub fn cons(head: Term, tail: Term) -> Term {
        let ground = head.is_ground() && tail.is_ground();
        let size = head.size().saturating_add(tail.size());
        Term::Cons(Arc::new(Cons {
            head,
            tail,
            ground,
            size,
        }))
    }

    pub fn list(items: impl IntoIterator<Item = Term>) -> Term {
        Term::list_with_tail(items.into_iter().collect(), Term::Nil)
    }

    pub fn list_with_tail(items: Vec<Term>, tail: Term) -> Term {
        items
            .into_iter()
            .rfold(tail, |tail, head| Term::cons(head, tail))
    }

    pub fn is_list(&self) -> bool {
        matches!(self, Term::Nil | Term::Cons(_))
    }

    /// The first item and the rest.
    #[inline]
    pub fn uncons(&self) -> Option<(&Term, &Term)> {
        if let Term::Cons(cell) = self {
            Some((&cell.head, &cell.tail))
        } else {
            None
        }
    }

    /// The items before the end of a list; none for any other term.
    #[inline]
    pub fn items(&self) -> impl Iterator<Item = &Term> + Clone {
        let mut rest = self;
        std::iter::from_fn(move || {
            let Term::Cons(cell) = rest else { return None };
            rest = &cell.tail;
            Some(&cell.head)
        })
    }

    /// The items of a list, or else the term itself.
    pub fn one_or_many(&self) -> impl Iterator<Item = &Term> + Clone {
        self.items().chain((!self.is_list()).then_some(self))
    }

    /// What follows the last item: `[]`, or the variable of an open list.
    pub fn end(&self) -> &Term {
        let mut rest = self;
        while let Term::Cons(cell) = rest {
            rest = &cell.tail;
        }
        rest
    }
}
