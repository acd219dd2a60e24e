//! Actions that test terms, and take them apart.

use super::action::{Action, Done, Perform, action};
use super::arguments::source_url;
use super::context::Call;
use crate::agent::cursor::Outcome;
use crate::term::{Annotations, Collection, Kind, Sym, Term};

pub(super) const ACTIONS: &[Action] = &[
    action(
        ".atom Term",
        1..=1,
        "Holds for a name with no arguments, annotations or `~`.",
        ".atom(a); ?not .atom(a[b])",
        Perform::Pure(|_, args| is("atom", args)),
    ),
    action(
        ".ground Term",
        1..=1,
        "Holds for a term with no unbound variable.",
        ".ground(f(1)); ?not .ground(f(_))",
        Perform::Pure(|_, args| is("ground", args)),
    ),
    action(
        ".list Term",
        1..=1,
        "Holds for a list.",
        ".list([a])",
        Perform::Pure(|_, args| is("list", args)),
    ),
    action(
        ".literal Term",
        1..=1,
        "Holds for an atom, a structure, a formula and code.",
        ".literal(~f(1))",
        Perform::Pure(|_, args| is("literal", args)),
    ),
    action(
        ".number Term",
        1..=1,
        "Holds for a number.",
        ".number(1 + 2)",
        Perform::Pure(|_, args| is("number", args)),
    ),
    action(
        ".string Term",
        1..=1,
        "Holds for a string.",
        ".string(\"a\")",
        Perform::Pure(|_, args| is("string", args)),
    ),
    action(
        ".structure Term",
        1..=1,
        "Holds for a list, and for a literal that is no atom.",
        ".structure(f(1))",
        Perform::Pure(|_, args| is("structure", args)),
    ),
    action(
        ".internal_action Term",
        1..=1,
        "Holds for a call of an internal action.",
        ".internal_action(.print)",
        Perform::Pure(is_internal_action),
    ),
    action(
        ".type Term, Type",
        2..=2,
        "Holds for each type of a term, among `number atom literal string list set map structure rule plan queue ground free`.",
        ".findall(T, .type(3, T), [number, ground])",
        Perform::Pure(types),
    ),
    action(
        ".add_annot Literal, Annotation, Result",
        3..=3,
        "Adds an annotation to a literal, or to each in a list.",
        ".add_annot(p, sure, R); R == p[sure]",
        Perform::Pure(add_annot),
    ),
    action(
        ".add_nested_source Literal, Agent, Result",
        3..=3,
        "Adds a source, with the older ones nested inside it.",
        ".add_nested_source(p[source(bob)], ann, R); R == p[source(ann)[source(bob)]]",
        Perform::Pure(nest_source),
    ),
    action(
        ".remove_source_annot Literal, Result",
        2..=2,
        "Takes the sources from a literal, or from each in a list.",
        ".remove_source_annot(p[source(bob), k], R); R == p[k]",
        Perform::Pure(remove_sources),
    ),
    action(
        ".copy_term Term, Copy",
        2..=2,
        "A copy with new variables.",
        ".copy_term(f(X, X), f(1, Y)); Y == 1; ?not .ground(X)",
        Perform::Pure(copy),
    ),
    action(
        ".rename_apart Term, Copy",
        2..=2,
        "The same as `.copy_term`.",
        ".rename_apart(f(X), f(1)); ?not .ground(X)",
        Perform::Pure(copy),
    ),
    action(
        ".eval Truth, Formula",
        2..=2,
        "Gives `true` or `false`, as the formula holds.",
        ".eval(B, 1 < 2); B == true",
        Perform::Truth(eval),
    ),
    action(
        ".get_src_info Term, Place",
        2..=2,
        "Gives `[file(File), line(Line)]` for a plan or rule.",
        ".get_src_info({ +!g <- a }, [file(_), line(_)])",
        Perform::Pure(source_info),
    ),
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
    let is_code = term.as_structure().is_some();
    let is_bare = || term.args().is_empty() && !term.is_negated() && *term.annots() == Term::Nil;
    match name {
        "number" => term.as_number().is_some() || matches!(term.kind(), Some(Kind::Function(_))),
        "atom" => term.is_literal() && is_bare() && !term.is_internal_action(),
        "literal" => term.is_literal() || is_code,
        "string" => term.as_str().is_some(),
        "list" => term.is_list(),
        "set" => term.kind() == Some(Kind::Handle(Collection::Set)),
        "map" => term.kind() == Some(Kind::Handle(Collection::Map)),
        "queue" => term.kind() == Some(Kind::Handle(Collection::Queue)),
        "structure" => term.is_list() || is_code || term.is_literal() && !has_type("atom", term),
        "rule" => term.kind() == Some(Kind::Rule),
        "plan" => term.kind() == Some(Kind::Plan) || term.is_body(),
        "ground" => term.var_count() == 0 && term.as_rule().is_none(),
        _ => term.is_open(),
    }
}

fn is(name: &str, args: &[Term]) -> Done {
    Ok(has_type(name, &args[0]).into())
}

fn is_internal_action(_: &mut Call, args: &[Term]) -> Done {
    Ok(args[0].is_internal_action().into())
}

fn types(_: &mut Call, args: &[Term]) -> Done {
    let types = TYPES
        .iter()
        .filter(|name| has_type(name, &args[0]))
        .map(|name| Term::atom(name));
    Ok(Outcome::each(args[1].clone(), types.collect::<Vec<_>>()))
}

fn add_annot(call: &mut Call, args: &[Term]) -> Done {
    annotate(call, args, |annots| {
        annots.union(&Annotations::new([args[1].clone()]))
    })
}

fn nest_source(call: &mut Call, args: &[Term]) -> Done {
    annotate(call, args, |annots| annots.told_by(args[1].clone()))
}

fn remove_sources(call: &mut Call, args: &[Term]) -> Done {
    annotate(call, args, |annots| annots.without_sources())
}

/// The literal is the first argument and the result the last.
fn annotate(call: &mut Call, args: &[Term], change: impl Fn(Annotations) -> Annotations) -> Done {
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
        // A plan has its annotations on its label, and a rule on its head.
        if term.as_plan().is_some() || term.as_rule().is_some() {
            return term.edited(|code| code.args[0] = apply(&code.args[0], change));
        }
        let (literal, annots) = Annotations::split(term.clone());
        if literal.is_literal() {
            change(annots).with_tail(term.annots().end()).on(&literal)
        } else {
            term.clone()
        }
    }
    call.give_whole(&args[args.len() - 1], apply(&args[0], &change))
}

fn copy(call: &mut Call, args: &[Term]) -> Done {
    let copy = call.bindings.import(&call.bindings.export(&args[0], 0));
    call.give(&args[1], copy)
}

fn eval(call: &mut Call, args: &[Term]) -> Done {
    call.give(&args[0], Term::boolean(args[1].as_number() == Some(1.0)))
}

fn source_info(call: &mut Call, args: &[Term]) -> Done {
    let Some(span) = args[0].span() else {
        return Ok(Outcome::No);
    };
    let parts = [
        ("file", source_url(Some(span))),
        ("line", span.line().into()),
    ];
    call.give(
        &args[1],
        Term::list(parts.map(|(name, value)| Term::structure(&Sym::new(name), [value]))),
    )
}
