use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Declaration, Item, Parameter, parse};
use crate::term::Source;

fn show_parameters(parameters: &[Parameter]) -> String {
    let show = |p: &Parameter| {
        let adornment = p
            .adornment
            .map_or(String::new(), |adornment| format!("{adornment} "));
        format!("{adornment}{}{}", p.name.text, if p.key { "*" } else { "" })
    };
    parameters.iter().map(show).collect::<Vec<_>>().join(",")
}

fn show(protocol: &Declaration) -> String {
    let roles: Vec<_> = protocol
        .roles
        .iter()
        .map(|role| role.text.as_str())
        .collect();
    let public = show_parameters(&protocol.public);
    let private = show_parameters(&protocol.private);
    let mut text = format!(
        "{}: {}; {public}; {private}",
        protocol.name.text,
        roles.join(",")
    );
    for item in &protocol.items {
        text += &match item {
            Item::Message(m) => {
                let to: Vec<_> = m.receivers.iter().map(|role| role.text.as_str()).collect();
                let parameters = show_parameters(&m.parameters);
                format!(
                    "; {}>{} {}[{parameters}]",
                    m.sender.text,
                    to.join(","),
                    m.name.text
                )
            }
            Item::Reference(r) => format!("; {}({})", r.name.text, show_parameters(&r.arguments)),
        };
    }
    text
}

fn read(text: &str) -> (Vec<String>, Vec<String>) {
    let (protocols, errors) = parse(&Source::new("p.bspl", text));
    (
        protocols.iter().map(show).collect(),
        errors.iter().map(ToString::to_string).collect(),
    )
}

#[test]
fn every_dialect_reads_the_same() {
    for text in [
        "P Q { roles A, B parameters out ID key, out in-stock\n A -> B: m[out ID key, out in-stock] }",
        "protocol P Q\n{ # note\nroles A,B,\nparameters out key ID,out in-stock,\nA->B m[out ID: int key,out in-stock,]}",
        "P  Q { role A, B // note\n parameter out ID key, out in-stock\n A → out B : m [out ID key, out\n in-stock] }",
        r"P Q { $\role$ $\msf{A}$, B $\param$ out ID key, out in-stock
          A $\mapsto$ B: $\msf{m}$[out ID key, out in-stock] }",
    ] {
        let expected = "P Q: A,B; out ID*,out in-stock; ; A>B m[out ID*,out in-stock]";
        assert_eq!(read(text), (vec![expected.into()], vec![]), "{text}");
    }
}

#[test]
fn references_and_keywords_used_as_names() {
    let text = "P { roles A, B, C\n parameters out key key, opt x\n private private, y\n\
                Sub Two (A, B | out key key, y)\n A ↦ B, C: m[nil private] }";
    let expected =
        "P: A,B,C; out key*,opt x; private,y; Sub Two(A,B,out key*,y); A>B,C m[nil private]";
    assert_eq!(read(text), (vec![expected.into()], vec![]));
}

#[test]
fn all_errors_come_in_one_go() {
    let (protocols, errors) = read(
        "P { roles A, B\n parameters out ID key out x\n A -> B: m[out ID out x]\n A B: n[in ID]\n\
         A -> B: fine[in ID]\n A -> B: o(in ID)\nQ { roles A\n A -> A: m[out] }\n/* R */",
    );
    let errors: Vec<_> = errors
        .iter()
        .map(|error| error.lines().next().unwrap())
        .collect();
    assert_eq!(
        errors,
        [
            "p.bspl:2:24: expected `,` between parameters, found `out`",
            "p.bspl:3:19: expected `,` or `]`, found `out`",
            "p.bspl:4:4: expected `->` after the sender, found `B`",
            "p.bspl:6:11: expected `[` and the parameters, found `(`",
            "p.bspl:7:1: expected `}`, found `Q`",
            "p.bspl:8:2: expected `,` or `parameters`, found `A`",
            "p.bspl:8:15: expected the name of the parameter, found `]`",
            "p.bspl:9:1: expected a protocol, such as `Name { roles ... }`, found `/`",
        ]
    );
    assert_eq!(protocols[0], "P: A,B; out ID*; ; A>B fine[in ID]");
    assert!(read("// nothing").1[0].contains("found the end of the file"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_text_gives_a_protocol_or_an_error(
        text in r"(P \{|roles|parameters|private|out|key|A|é|->|→|[ \n,:|#\[\](){}]| ){0,40}"
    ) {
        let (protocols, errors) = read(&text);
        prop_assert!(!protocols.is_empty() || !errors.is_empty());
    }
}
