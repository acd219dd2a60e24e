//! Comparisons, and `=..`.

use super::error::{Error, Fallible};
use crate::term::{Bindings, Relation, Term, names};

#[inline]
pub(super) fn relate(
    relation: Relation,
    left: &Term,
    right: &Term,
    base: u32,
    bindings: &Bindings,
) -> Fallible<bool> {
    let order = match (bindings.number(left, base), bindings.number(right, base)) {
        _ if relation == Relation::Univ => {
            return univ(
                &bindings.resolve(left, base),
                &bindings.resolve(right, base),
                bindings,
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
fn univ(literal: &Term, parts: &Term, bindings: &Bindings) -> Fallible<bool> {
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
        return Ok(bindings.unify(parts, 0, &Term::list(all.into_iter().skip(skipped)), 0));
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
    Ok(bindings.unify(literal, 0, &built, 0))
}
