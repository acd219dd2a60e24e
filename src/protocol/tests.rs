use std::sync::Arc;

use super::{Name, Protocol, library, load};
use crate::term::Source;

pub(super) fn protocol(text: &str) -> Arc<Protocol> {
    let (protocols, diagnostics) = load(&[Source::new("p.bspl", text)]);
    assert!(
        !crate::syntax::has_errors(&diagnostics),
        "{diagnostics:#?}\n{text}"
    );
    protocols[0].clone()
}

fn problems(text: &str) -> Vec<String> {
    load(&[Source::new("p.bspl", text)])
        .1
        .into_iter()
        .map(|diagnostic| diagnostic.message)
        .collect()
}

#[test]
fn names_become_atoms() {
    let written = [
        "RequestLabel",
        "orderID",
        "EBusiness",
        "RFQ",
        "Pay-First now",
        "step2Done",
        "B_Accept",
    ];
    let atoms = [
        "request_label",
        "order_id",
        "ebusiness",
        "rfq",
        "pay_first_now",
        "step2_done",
        "b_accept",
    ];
    assert_eq!(written.map(|name| Name::new(name).atom), atoms);
}

#[test]
fn a_template_is_renamed_for_each_reference_even_across_files() {
    let whole = "Deal { roles X, Y parameters out no key, out a, out b private note, round key
        X -> Y: Ask[out no, out note]
        Round(X, Y, no, note key, a)
        Round(Y, X, no, round, b) }";
    let part = "Round { roles A, B parameters in ID key, in topic, out answer private note
        A -> B: Ask[in ID, in topic, out note, nil answer]
        B -> A: Tell[in ID, in note, out answer] }";
    let (protocols, diagnostics) = load(&[Source::new("a", whole), Source::new("b", part)]);
    assert_eq!(diagnostics, []);
    let schemas = protocols[0].schemas.iter().map(|schema| {
        let slots = schema.slots.iter().map(|s| {
            format!(
                "{}{}#{}",
                s.name.atom,
                if s.key { "*" } else { "" },
                s.parameter
            )
        });
        let slots = slots.collect::<Vec<_>>().join(" ");
        format!(
            "{} {} {}: {slots} {:?}",
            schema.name.atom, schema.wire_name, schema.sender, schema.nils
        )
    });
    assert_eq!(
        schemas.collect::<Vec<_>>(),
        [
            "ask Deal/Ask 0: no*#0 note#3 []",
            "ask2 Round/Ask 0: no*#0 note*#3 note2#5 [1]",
            "tell Round/Tell 1: no*#0 note#5 a#1 []",
            "ask3 Round2/Ask 1: no*#0 round*#4 note#6 [2]",
            "tell2 Round2/Tell 0: no*#0 note#6 b#2 []",
        ]
    );
    assert!(!protocols[0].is_part && protocols[1].is_part);
}

#[test]
fn each_mistake_is_named() {
    let sub = "Sub { roles A parameters in k key, in x A -> A: s[in k, in x] }";
    for (body, expected) in [
        ("A -> B, C: m[out ID]", "unknown role `C`"),
        (
            "A -> B: m[ID]",
            "a message must adorn `ID` with `in`, `out` or `nil`",
        ),
        (
            "A -> B: m[opt ID]",
            "a message must adorn `ID` with `in`, `out` or `nil`",
        ),
        (
            "A -> B: m[out ID, nil ID]",
            "message `m` has parameter `ID` twice",
        ),
        ("A -> B: m[out ID, out x]", "parameter `x` is not declared"),
        ("private x A -> B: m[out ID]", "parameter `x` is unused"),
        (
            "private x A -> B: m[out ID] A -> B: n[out x]",
            "message `n` has no key",
        ),
        (
            "A -> B: m[in ID]",
            "no message binds the public `out` parameter `ID`",
        ),
        (
            ", in x A -> B: m[out ID, out x]",
            "a message binds the public `in` parameter `x`",
        ),
        (
            ", out ID A -> B: m[out ID]",
            "parameter `ID` is declared twice",
        ),
        ("Sub(A, ID)", "`Sub` takes 3 arguments"),
        ("Sub(A, ID, ID, ID)", "`Sub` takes 3 arguments"),
        ("Sub(A, ID, ID)", "message `s` has parameter `ID` twice"),
        ("Sup(A, ID)", "unknown protocol `Sup`"),
        ("P(A, B, ID)", "protocol `P` contains itself"),
    ] {
        assert_eq!(
            problems(&format!(
                "P {{ roles A, B parameters out ID key\n{body} }}\n{sub}"
            )),
            [expected]
        );
    }
    assert_eq!(
        problems(&format!("{sub}\n{sub}")),
        ["protocol `Sub` is defined twice"]
    );
    assert_eq!(
        problems("P { roles A parameters out x A -> A: m[out x key] }"),
        ["protocol `P` has no public key parameter"]
    );
    assert!(problems("P { role A parameter out ID key A -> A: m[out ID, out x] }").is_empty());
}

#[test]
fn runaway_composition_meets_a_limit() {
    let tower = |height: usize, copies: usize| {
        let level = |n| {
            format!(
                "P{n} {{ roles A parameters in k key\n{} }}\n",
                format!("P{}(A, k)\n", n + 1).repeat(copies)
            )
        };
        (0..height).map(level).collect::<String>()
            + &format!("P{height} {{ roles A parameters in k key A -> A: m[in k] }}")
    };
    assert_eq!(problems(&tower(40, 2)), ["protocol `P26` is too large"]);
    assert_eq!(
        problems(&tower(100, 1)),
        ["references are nested deeper than the limit of 64"]
    );
    assert_eq!(
        [64, 65].map(|height| problems(&tower(height, 1)).len()),
        [0, 1]
    );
}

#[test]
fn the_limits_on_size_let_the_last_through() {
    let list = |count: usize, item: fn(usize) -> String| {
        (0..count).map(item).collect::<Vec<_>>().join(", ")
    };
    let keys = |count| {
        let keys = list(count, |n| format!("out k{n} key"));
        format!("P {{ roles A parameters {keys}\n A -> A: m[{keys}] }}")
    };
    let parameters = |count: usize| {
        let private = list(count - 1, |n| format!("p{n}"));
        format!("P {{ roles A parameters out k key private {private}\n A -> A: m[out k] }}")
    };
    let messages = |count| {
        let messages: String = (0..count)
            .map(|n| format!("A -> A: m{n}[out k]\n"))
            .collect();
        format!("P {{ roles A parameters out k key\n {messages} }}")
    };
    let is_refused = |text: String| {
        problems(&text)
            .iter()
            .any(|problem| problem.contains(" too "))
    };
    assert_eq!([16, 17].map(keys).map(is_refused), [false, true]);
    assert_eq!(
        [10_000, 10_001].map(parameters).map(is_refused),
        [false, true]
    );
    assert_eq!(
        [10_000, 10_001].map(messages).map(is_refused),
        [false, true]
    );
}

#[test]
fn the_library_loads_and_can_be_referred_to() {
    assert_eq!(load(&library::sources().collect::<Vec<_>>()).1, []);
    let errand = protocol(
        "Errand { roles A, B parameters out n key, out job, out end\n Request(A, B, n, job, end) }",
    );
    assert_eq!(errand.schemas[0].wire_name, "Request/request");
}
