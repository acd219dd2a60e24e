//! Actions that test terms, and take them apart.

use super::{Action, Behaviour, Outcome, action, declare};
use crate::agent::cycle::Run;
use crate::agent::error::{Error, Fallible};
use crate::term::{Annotations, Collection, Kind, Span, Sym, Term, names};

#[rustfmt::skip]
pub(super) const ACTIONS: &[Action] = &[
    action(".atom Term", 1..=1, "Holds for a name with no arguments, annotations or `~`.", ".atom(a); ?not .atom(a[b])", |_, args| is("atom", args)),
    action(".ground Term", 1..=1, "Holds for a term with no unbound variable.", ".ground(f(1)); ?not .ground(f(_))", |_, args| is("ground", args)),
    action(".list Term", 1..=1, "Holds for a list.", ".list([a])", |_, args| is("list", args)),
    action(".literal Term", 1..=1, "Holds for an atom or a structure that could be a belief.", ".literal(~f(1))", |_, args| is("literal", args)),
    action(".number Term", 1..=1, "Holds for a number.", ".number(1 + 2)", |_, args| is("number", args)),
    action(".string Term", 1..=1, "Holds for a string.", ".string(\"a\")", |_, args| is("string", args)),
    action(".structure Term", 1..=1, "Holds for a list, and for a literal that is no atom.", ".structure(f(1))", |_, args| is("structure", args)),
    action(".internal_action Term", 1..=1, "Holds for a call of an internal action.", ".internal_action(.print)", |_, args| Ok(args[0].is_internal_action().into())),
    action(".type Term, Type", 2..=2,
        "Holds for each type of a term, among `number atom literal string list set map structure rule plan queue ground free`.",
        ".findall(T, .type(3, T), [number, ground])",
        |_, args| Ok(Outcome::each(args[1].clone(), TYPES.iter().filter(|name| has_type(name, &args[0])).map(|name| Term::atom(name)).collect::<Vec<_>>()))),
    action(".add_annot Literal, Annotation, Result", 3..=3, "Adds an annotation to a literal, or to each in a list.",
        ".add_annot(p, sure, R); R == p[sure]",
        |run, args| annotate(run, args, |annots| annots.union(&Annotations::new([args[1].clone()])))),
    action(".add_nested_source Literal, Agent, Result", 3..=3, "Adds a source, with the older ones nested inside it.",
        ".add_nested_source(p[source(bob)], ann, R); R == p[source(ann)[source(bob)]]",
        nest_source),
    action(".remove_source_annot Literal, Result", 2..=2, "Takes the sources from a literal, or from each in a list.",
        ".remove_source_annot(p[source(bob), k], R); R == p[k]",
        |run, args| annotate(run, args, |annots| Annotations::new(annots.to_vec().into_iter().filter(|annot| !is_source(annot))))),
    action(".copy_term Term, Copy", 2..=2, "A copy with new variables.", ".copy_term(f(X, X), f(1, Y)); Y == 1; ?not .ground(X)", copy),
    action(".rename_apart Term, Copy", 2..=2, "The same as `.copy_term`.", ".rename_apart(f(X), f(1)); ?not .ground(X)", copy),
    declare(".eval Truth, Formula", 2..=2, "Gives `true` or `false`, as the formula holds.", ".eval(B, 1 < 2); B == true", Behaviour::Truth),
    action(".get_src_info Term, Place", 2..=2, "Gives `[file(File), line(Line)]` for a plan or rule.",
        ".get_src_info({ +!g <- a }, [file(_), line(_)])",
        |run, args| {
            let Some(place) = args[0].span() else { return Ok(Outcome::No) };
            let parts = [("file", source_url(Some(place))), ("line", place.line().into())];
            run.give(&args[1], Term::list(parts.map(|(name, value)| Term::structure(&Sym::new(name), [value]))))
        }),
];

const TYPES: [&str; 13] = [
    "number",
    "atom",
    "literal",
    "string",
    "list",
    "set",
    "map",
    "structure",
    "rule",
    "plan",
    "queue",
    "ground",
    "free",
];

fn has_type(name: &str, term: &Term) -> bool {
    let is_bare = || term.args().is_empty() && !term.is_negated() && *term.annots() == Term::Nil;
    match name {
        "number" => term.as_number().is_some(),
        "atom" => term.is_literal() && is_bare(),
        "literal" => term.is_literal(),
        "string" => term.as_str().is_some(),
        "list" => term.is_list(),
        "set" => term.kind() == Some(Kind::Handle(Collection::Set)),
        "map" => term.kind() == Some(Kind::Handle(Collection::Map)),
        "queue" => term.kind() == Some(Kind::Handle(Collection::Queue)),
        "structure" => {
            term.is_list()
                || term
                    .kind()
                    .is_some_and(|kind| !matches!(kind, Kind::Handle(_) | Kind::Decorated))
                    && !is_bare()
        }
        "rule" => term.kind() == Some(Kind::Rule),
        "plan" => term.kind() == Some(Kind::Plan),
        "ground" => term.var_count() == 0,
        _ => term.is_var() || term.kind() == Some(Kind::Decorated),
    }
}

fn is(name: &str, args: &[Term]) -> Fallible<Outcome> {
    Ok(has_type(name, &args[0]).into())
}

/// A file's name as Jason gives it to programs.
pub(crate) fn source_url(place: Option<&Span>) -> Term {
    Term::string(place.map_or(String::new(), |place| format!("file:{}", place.source.name)))
}

fn is_source(annot: &Term) -> bool {
    annot.args_of(&names::SOURCE, 1).is_some()
}

/// The literal is the first argument and the result the last.
fn annotate(
    run: &mut Run,
    args: &[Term],
    change: impl Fn(Annotations) -> Annotations,
) -> Fallible<Outcome> {
    fn apply(term: &Term, change: &dyn Fn(Annotations) -> Annotations) -> Term {
        if term.is_list() {
            return term.map_parts(|item| {
                if *item == Term::Nil {
                    Term::Nil
                } else {
                    apply(item, change)
                }
            });
        }
        let (literal, annots) = Annotations::split(term.clone());
        if literal.is_literal() {
            change(annots).on(&literal)
        } else {
            term.clone()
        }
    }
    if args[0].is_var() {
        return Err(Error::expected("a literal or a list", &args[0]));
    }
    run.give(&args[args.len() - 1], apply(&args[0], &change))
}

fn nest_source(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    annotate(run, args, |annots| annots.told_by(&args[1]))
}

fn copy(run: &mut Run, args: &[Term]) -> Fallible<Outcome> {
    let copy = run.bindings.import(&run.bindings.export(&args[0], 0));
    run.give(&args[1], copy)
}
