//! Large protocols with known verdicts. A fault is reachable only after the whole body.

use std::time::Instant;

use super::{Answer, verify};
use crate::protocol::tests::protocol;

const FAMILIES: [&str; 4] = ["chain", "indep", "choice", "fan"];
const VARIANTS: [&str; 3] = ["ok", "unsafe", "nonlive"];

fn text(family: &str, size: usize, variant: &str) -> String {
    let part = |i: usize| match family {
        "chain" => {
            let roles = if (size - i).is_multiple_of(2) {
                "B -> A"
            } else {
                "A -> B"
            };
            format!("{roles}: step{i}[in ID, in p{}, out p{i}]\n", i - 1)
        }
        "indep" => format!("B -> A: part{i}[in ID, out p{i}]\n"),
        "choice" => ["left", "right"]
            .map(|side| format!("B -> A: {side}{i}[in ID, out p{i}, out {side}Mark{i}]\n"))
            .concat(),
        _ => format!(
            "A -> W{i}: ask{i}[in ID, out q{i}]\nW{i} -> A: answer{i}[in ID, in q{i}, out p{i}]\n"
        ),
    };
    let body: String = (1..=size).map(part).collect();
    let workers: String = (1..=size).map(|i| format!(", W{i}")).collect();
    let ready: String = (if family == "chain" { size } else { 1 }..=size)
        .map(|i| format!(", in p{i}"))
        .collect();
    let (fault, guard) = match variant {
        "unsafe" => (
            format!(
                "A -> Z: go[in ID{ready}, out signal]\nZ -> B: rival[in ID, in signal, out done]"
            ),
            "",
        ),
        "nonlive" => (
            format!("A -> B: quit[in ID{ready}, nil done, out gaveUp]"),
            ", nil gaveUp",
        ),
        _ => (String::new(), ""),
    };
    format!(
        "Scale {{ role A, B, Z{workers}\n parameter out ID key, out done\n A -> B: start[out ID, out p0]
        {body}{fault}\n A -> B: finish[in ID{ready}, out done{guard}] }}"
    )
}

fn assert_verdict(family: &str, size: usize, variant: &str) {
    let verdict = verify(&protocol(&text(family, size, variant)));
    // Nobody needs to receive `start`, unless B sends first.
    let body = match family {
        "fan" => 1 + 4 * size,
        "chain" => 1 + size % 2 + 2 * size,
        _ => 2 + 2 * size,
    };
    let steps = |answer: &Answer| match answer {
        Answer::Yes => None,
        Answer::No(fault) => Some((fault.trace.len(), fault.is_shortest)),
        Answer::Undecided(why) => panic!("{family} {variant}: {why}"),
    };
    assert_eq!(
        steps(&verdict.safe),
        (variant == "unsafe").then_some((body + 4, true)),
        "{family}"
    );
    assert_eq!(
        steps(&verdict.live),
        (variant == "nonlive").then_some((body + 1, true)),
        "{family}"
    );
    assert_eq!(verdict.dead, Some(Vec::new()));
}

#[test]
fn every_family_gets_its_verdict_and_a_shortest_trace() {
    for family in FAMILIES {
        VARIANTS
            .iter()
            .for_each(|variant| assert_verdict(family, 21, variant));
    }
}

#[test]
#[ignore = "a benchmark: run it with --release and --nocapture"]
fn benchmark() {
    for family in FAMILIES {
        for variant in VARIANTS {
            let start = Instant::now();
            assert_verdict(family, 100, variant);
            println!(
                "{family:6} {variant:7} {:6.3} s",
                start.elapsed().as_secs_f64()
            );
        }
    }
}
