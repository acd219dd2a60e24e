use proptest::prelude::*;

use super::*;
use crate::term::{Bindings, Kind, Relation, Source, Step, Sym, Term, plan_text};

fn term(text: &str) -> Term {
    parse_term(
        &loose_text("t", text),
        &Options {
            at_load: true,
            ..Options::default()
        },
    )
    .unwrap()
    .term
}

fn program(text: &str) -> (Vec<String>, Vec<String>) {
    let (items, diagnostics) = parse_program(
        &Source::new("a.asl", text),
        &Options {
            at_load: true,
            ..Options::default()
        },
    );
    let show = |item: &Item| match item {
        Item::Belief(clause) | Item::Rule(clause) | Item::Goal(clause) | Item::Plan(clause) => {
            plan_text(&clause.term)
        }
        other => format!("{other:?}"),
    };
    (
        items.iter().map(show).collect(),
        diagnostics
            .iter()
            .map(|d| d.to_string().lines().next().unwrap().into())
            .collect(),
    )
}

#[test]
fn operators_bind_as_in_jason() {
    for (text, printed) in [
        ("a | b & not c = d", "(a | (b & not ((c = d))))"),
        ("X - Y - Z * 2 ** N ** 2", "((X-Y)-(Z*(2**(N**2))))"),
        ("-X ** 2 div 3", "(((-X)**2) div 3)"),
        ("ns::~p(1)[b, a|T]", "ns::~p(1)[a,b|T]"),
        (
            "{ !a; if (b) { c } elif (d) { e } f |&| g }",
            "{ !a; if (b) { c } else { if (d) { e } }; (f) |&| (g) }",
        ),
    ] {
        assert_eq!(term(text).to_string(), printed);
    }
}

#[test]
fn every_error_of_a_file_is_reported_and_the_rest_is_kept() {
    let (items, errors) = program(
        "a(1.\nb.\n+!c <- .print(\"oops).\n+!d <- x\n+!e <- y; .\nF.\n+g <- z\n  +h <- w.\n/* ",
    );
    assert_eq!(items, ["b", "+!e <- y", "+h <- w"]);
    assert_eq!(
        errors,
        [
            "a.asl:1:4: expected `,` or `)`, found `.`",
            "a.asl:3:15: this string is never closed",
            "a.asl:4:8: this plan does not end with a period",
            "a.asl:6:1: `F` cannot be a belief or a goal",
            "a.asl:7:7: this plan does not end with a period",
            "a.asl:9:1: this comment is never closed",
        ]
    );
}

#[test]
fn a_missing_semicolon_is_only_a_warning() {
    let (items, warnings) =
        program("+!a <- .print(1)\n  .print(2)\n  +b\n  -+c(1)\n  X = 1\n  !d\n  -e.");
    assert_eq!(
        items,
        ["+!a <- .print(1); .print(2); +b; -+c(1); (X = 1); !d; -e"]
    );
    assert_eq!(warnings.len(), 6);
    assert_eq!(
        warnings[0],
        "a.asl:1:16: a `;` is missing between two steps"
    );
}

#[test]
fn a_semicolon_may_be_missing_wherever_jason_2_lets_it() {
    for (written, read) in [
        ("?a(X) ?b(X, Y)", "?a(X); ?b(X,Y)"),
        ("a(1)?b", "a(1); ?b"),
        ("X = 1 Y = X !g(Y)", "(X = 1); (Y = X); !g(Y)"),
        ("X > 1 X < 3", "(X > 1); (X < 3)"),
        ("a(1) b(2) c", "a(1); b(2); c"),
        ("a(1) if (b) { c }", "a(1); if (b) { c }"),
        ("a\n?b\nX = 1", "a; ?b; (X = 1)"),
        ("a\n!b; c", "a; !b; c"),
        ("\na\n!b\n+c", "a; !b; +c"),
        ("a\n  --b\n  +>c", "a; --b; +>c"),
    ] {
        let (items, warnings) = program(&format!("+!t <- {written}."));
        assert_eq!(items, [format!("+!t <- {read}")]);
        let missing = read.matches(';').count() - written.matches(';').count();
        assert_eq!(warnings.len(), missing, "{written}");
    }
}

#[test]
fn other_mistakes_are_not_taken_for_a_missing_semicolon() {
    for (written, error) in [
        (
            "X is Y",
            "1:10: a variable gets its value with `=`, not `is`",
        ),
        (
            "a(1) and b(2)",
            "1:13: conditions are joined with `&`, not `and`",
        ),
        ("if X > 1) { a }", "1:11: expected `;` or `.`, found `X`"),
        (
            "X != 1",
            "1:10: \"differs from\" is written `\\==`, not `!=`",
        ),
        ("X = 1 2", "1:14: expected `;` or `.`, found `2`"),
        ("-Big(1)", "1:12: expected `;` or `.`, found `(`"),
        ("a\n!b", "1:8: this plan does not end with a period"),
        ("a\nb(1)", "1:8: this plan does not end with a period"),
        ("a('b);\n c('d')", "1:10: this quoted atom is never closed"),
    ] {
        let (_, errors) = program(&format!("+!t <- {written}."));
        assert_eq!(errors[0], format!("a.asl:{error}"));
    }
}

#[test]
fn an_action_after_the_period_of_its_plan_is_a_belief_with_a_warning() {
    let (items, warnings) = program("+!t <- a.\n  .print(1).");
    assert_eq!(items, ["+!t <- a", ".print(1)"]);
    assert_eq!(
        warnings,
        ["a.asl:2:3: this action is outside any plan, so it never runs"]
    );
}

#[test]
fn arithmetic_may_go_on_over_lines() {
    let (items, warnings) = program("+!a <- X = Y\n  + 1\n  -Z\n  +math.abs(Y).");
    assert_eq!(
        (items, warnings),
        (
            vec!["+!a <- (X = (((Y+1)-Z)+math.abs(Y)))".to_owned()],
            vec![]
        )
    );
}

#[test]
fn a_module_names_its_literals_but_not_their_arguments() {
    let (items, _) = program(
        "{ begin namespace(m) } +!g(a) : b(X) & X = c <- !G; +d(::e); .print(f). { end } z.",
    );
    assert_eq!(
        items,
        [
            "+!m::g(a) : (m::b(X) & (X = c)) <- !m::G; +m::d(m::e); .print(f)",
            "z"
        ]
    );
}

#[test]
fn every_step_keeps_its_span() {
    fn collect(mut body: &Term, written: &mut Vec<String>) {
        while let Step::Sequence { first, rest } = body.as_step() {
            written.push(body.span().unwrap().text().to_owned());
            let blocks = match first.as_step() {
                Step::If {
                    then, otherwise, ..
                } => [then].into_iter().chain(otherwise).collect(),
                Step::While { body, .. } | Step::For { body, .. } => vec![body],
                Step::Fork { branches, .. } => branches.iter().collect(),
                Step::Sequence { .. } => vec![first],
                _ => vec![],
            };
            blocks.into_iter().for_each(|block| collect(block, written));
            body = rest;
        }
    }
    let steps: [&[&str]; 11] = [
        &["act"],
        &["!goal"],
        &["-+b(1)"],
        &["Step"],
        &["X = 1"],
        &[".stopMAS"],
        &[
            "if (c) { a } elif (d) { b } else { e }",
            "a",
            "elif (d) { b } else { e }",
            "b",
            "e",
        ],
        &["while (c) { a }", "a"],
        &["for (c) { ?t }", "?t"],
        &["a |&| !g ||| b", "a |&| !g", "a", "!g", "b"],
        &["(a; b)", "a", "b"],
    ];
    let text = steps.map(|step| step[0]).join(" ; /* between */ ");
    let plan = term(&format!("{{ +!g <- {text} }}"));
    let mut written = Vec::new();
    collect(plan.as_plan().unwrap().body(), &mut written);
    assert_eq!(written, steps.concat());
}

fn any_term() -> impl Strategy<Value = Term> {
    let leaf = prop_oneof![
        "[a-h][a-z0-9_]{0,3}"
            .prop_filter("keyword", |name| name != "div")
            .prop_map(|name| Term::atom(&name)),
        "'[ -&(-~é]{0,4}'".prop_map(|name| Term::atom(&name)),
        any::<f64>()
            .prop_filter("finite", |x| x.is_finite())
            .prop_map(Term::num),
        any::<i32>().prop_map(|x| Term::num(x.into())),
        "(?s).{0,6}".prop_map(Term::string),
    ];
    leaf.prop_recursive(4, 40, 4, |inner| {
        let many = || prop::collection::vec(inner.clone(), 0..4);
        let kinds = prop::sample::select(vec![
            Kind::And,
            Kind::Or,
            Kind::Relation(Relation::Less),
            Kind::Relation(Relation::Unify),
        ]);
        prop_oneof![
            many().prop_map(Term::list),
            (many(), many(), any::<bool>()).prop_map(|(args, annots, negated)| {
                Term::structure(&Sym::new("f"), args)
                    .with_more_annots(annots)
                    .edited(|f| f.negated = negated)
            }),
            (kinds, inner.clone(), inner.clone())
                .prop_map(|(kind, a, b)| Term::of_kind(kind, [a, b])),
            inner.clone().prop_map(|a| Term::of_kind(Kind::Not, [a])),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn printing_then_parsing_gives_the_term_back(original in any_term()) {
        prop_assert_eq!(term(&original.to_string()), original);
    }

    #[test]
    fn storing_then_loading_gives_the_term_back(original in any_term()) {
        prop_assert_eq!(crate::snapshot::decode::<Term>(&crate::snapshot::encode(&original)).unwrap(), original);
    }

    #[test]
    fn the_order_is_total_and_equal_terms_unify(a in any_term(), b in any_term(), c in any_term()) {
        prop_assert_eq!(a.cmp(&b), b.cmp(&a).reverse());
        prop_assert!(!(a <= b && b <= c) || a <= c);
        prop_assert!(Bindings::default().unify(&a, 0, &term(&a.to_string()), 0));
    }

    #[test]
    fn any_text_parses_or_gets_errors_inside_the_file(text in "([-+!?@{}()\\[\\];.:<|&\"'=~ \n]|if|a|X|1|é|<-|/\\*){0,30}") {
        let (_, diagnostics) = parse_program(&Source::new("a.asl", text.as_str()), &Options::default());
        prop_assert!(diagnostics.iter().all(|d| d.span().is_some_and(|span| text.get(span.range()).is_some())));
    }
}

/// Applies the edit of each error, from the last to the first.
fn mended(text: &str) -> String {
    let (_, errors) = super::parse_program(
        &crate::term::Source::new("a.asl", text),
        &Default::default(),
    );
    let mut text = text.to_owned();
    for (span, right) in errors.iter().rev().filter_map(|error| error.edit()) {
        text.replace_range(span.range(), right);
    }
    text
}

#[test]
fn the_habits_of_prolog_and_java_are_named_and_mended() {
    for (written, right) in [
        ("+!a : p, q <- b.", "+!a : p& q <- b."),
        ("+!a : p; q <- b.", "+!a : p| q <- b."),
        ("+!a <- b, c.", "+!a <- b; c."),
        ("+!a <- if (p, q) { b }.", "+!a <- if (p& q) { b }."),
        ("+!a <- X is 1 % 2.", "+!a <- X = 1  mod  2."),
        ("+!a :- b.", "+!a <- b."),
        ("+!a :- p <- b.", "+!a : p <- b."),
        ("+!a : p -> b.", "+!a : p <- b."),
        ("!a <- b.", "+!a <- b."),
        ("go : p <- b.", "+!go : p <- b."),
        ("!+a <- b.", "+!a <- b."),
        ("big(X) <- X > 3.", "big(X) :- X > 3."),
        (
            "p :- \\+ q, X =< 1; X \\= 2.",
            "p :- not q& X <= 1| X \\== 2.",
        ),
        ("+!a : !p && X != 1 || q.", "+!a : not p & X \\== 1 | q."),
        ("+!a : p and q or NOT r.", "+!a : p & q | not r."),
        (
            "+!a <- if (p) { b } elseif (q) { c }.",
            "+!a <- if (p) { b } elif (q) { c }.",
        ),
        ("% é, (\np(1);\np(2).", "// é, (\np(1).\np(2)."),
        (
            "+!a <- X = 1.\n   -+b(X);\n   c.",
            "+!a <- X = 1;\n   -+b(X);\n   c.",
        ),
        ("+!a <- b.\n  c; d.\n  e; f.", "+!a <- b;\n  c; d;\n  e; f."),
        ("+!a <- b.\n.print(1).", "+!a <- b;\n.print(1)."),
        ("+!a <- b\n+!c.", "+!a <- b.\n+!c."),
    ] {
        assert_eq!(mended(written), right);
        assert_eq!(program(right).1, [""; 0], "{right}");
    }
}

#[test]
fn each_broken_step_of_one_plan_is_reported() {
    let (_, errors) = program("+!a(1 2) : p <-\n b(;\n if (X >) { N++ };\n c(é);\n X is 2.");
    let places = Vec::from_iter(errors.iter().map(|it| it.split(": ").next().unwrap()));
    assert_eq!(
        places,
        [
            "a.asl:1:7",
            "a.asl:2:4",
            "a.asl:3:9",
            "a.asl:3:13",
            "a.asl:4:4",
            "a.asl:5:4"
        ]
    );
}
