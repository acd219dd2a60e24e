//! Matches the head of a plan or clause, whose variables are new, against the arguments of a call.
//!
//! It gives what `unify` would, but a variable's first occurrence is a plain store. That needs no trail,
//! since undoing to any earlier mark drops the head's slots altogether.

use super::{Bindings, Term};

impl Bindings {
    /// The head's slots, from `base` on, must have been allocated since the last mark.
    /// `HEAD_LEFT` says on which side of the unification the head stands, which matters for annotations.
    #[inline]
    pub fn match_head<const HEAD_LEFT: bool>(
        &self,
        head: &[Term],
        base: u32,
        args: &[Term],
        args_base: u32,
    ) -> bool {
        for (own, given) in head.iter().zip(args) {
            let (given, given_base) = self.deref(given, args_base);
            let matched = match (own, given) {
                (Term::Cons(own), Term::Cons(given)) if !own.ground => {
                    self.match_part::<HEAD_LEFT>(&own.head, base, self.deref(&given.head, given_base))
                        && self.match_part::<HEAD_LEFT>(&own.tail, base, self.deref(&given.tail, given_base))
                }
                _ => self.match_part::<HEAD_LEFT>(own, base, (given, given_base)),
            };
            if !matched {
                return false;
            }
        }
        true
    }

    #[inline(always)]
    fn match_part<const HEAD_LEFT: bool>(
        &self,
        own: &Term,
        base: u32,
        (given, given_base): (&Term, u32),
    ) -> bool {
        match (own, given) {
            (Term::Var(var), _) if let Some(cell) = self.slots.unbound(var.index() + base) => match given {
                Term::Num(number) => return cell.set(Term::Num(*number)).is_ok(),
                Term::Var(older) if older.index() + given_base < base => {
                    return cell
                        .set(Term::Var(older.at(older.index() + given_base)))
                        .is_ok();
                }
                Term::Cons(_) if given_base == 0 => return cell.set(given.clone()).is_ok(),
                _ if given.is_ground() => return cell.set(given.clone()).is_ok(),
                _ => {}
            },
            (Term::Num(own), Term::Num(given)) if own.get() == given.get() => return true,
            (Term::Num(_) | Term::Atom(_) | Term::Nil, Term::Var(var)) => {
                self.bind(var.index() + given_base, own.clone());
                return true;
            }
            _ => {}
        }
        self.match_otherwise::<HEAD_LEFT>(own, base, given, given_base)
    }

    #[inline(never)]
    fn match_otherwise<const HEAD_LEFT: bool>(
        &self,
        own: &Term,
        base: u32,
        given: &Term,
        given_base: u32,
    ) -> bool {
        if HEAD_LEFT {
            self.unify(own, base, given, given_base)
        } else {
            self.unify(given, given_base, own, base)
        }
    }
}
