//! Quick looks that tell terms apart without unifying them.

use super::{Kind, Term};

/// A look at the outside of two terms. False only if they cannot unify.
#[inline(always)]
pub(crate) fn may_unify(own: &Term, given: &Term) -> bool {
    match (own, given) {
        (Term::Num(own), Term::Num(given)) => own.get() == given.get() || own.get().is_nan(),
        (Term::Var(_), _) | (_, Term::Var(_)) => true,
        (Term::Cons(_), Term::Cons(_)) | (Term::Nil, Term::Nil) => true,
        (Term::Atom(own), Term::Atom(given)) | (Term::Str(own), Term::Str(given)) => own == given,
        (Term::Compound(_), _) | (_, Term::Compound(_)) => {
            let is_code = |term: &Term| term.kind().is_some_and(|kind| kind != Kind::Literal);
            is_code(own) || is_code(given) || own.name() == given.name()
        }
        _ => false,
    }
}

/// The same, with a look at each argument of two literals.
pub(super) fn may_pair(own: &Term, given: &Term) -> bool {
    let (own_args, args) = (own.args(), given.args());
    let have_like_args =
        || own_args.len() == args.len() && own_args.iter().zip(args).all(|(a, b)| may_unify(a, b));
    may_unify(own, given) && (!own.is_literal() || !given.is_literal() || have_like_args())
}
