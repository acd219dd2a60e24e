//! A quick, seeded stand-in for fuzzing: damaged copies of good input go through each entry point.

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{RngSeed, TestRunner};

use super::fuzz;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "", "(", ")", "[", "]", "{", "}", "\"", "'", "\\", ",", ".", ":", ";", "|", "=", "-", "#", "\n", " ", "/*", "//",
    "0", "-1", "1e999", "4294967295", "18446744073709551615", "é", "\u{feff}", "\u{2028}", "X", "_", "null", "key",
];

/// The sample must be accepted, and no damage to it may cause a panic.
fn withstands(read: impl Fn(&[u8]) -> bool, sample: impl AsRef<[u8]>) {
    let sample = sample.as_ref();
    assert!(read(sample), "the sample is refused");
    let piece = prop_oneof![
        3 => prop::sample::select(PIECES).prop_map(Vec::from),
        1 => prop::collection::vec(any::<u8>(), 1..3),
    ];
    let edits = prop::collection::vec((any::<Index>(), 0..4_usize, piece), 1..4);
    let config = ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(9),
        failure_persistence: None,
        ..Default::default()
    };
    let outcome = TestRunner::new(config).run(&edits, |edits| {
        let mut bytes = sample.to_vec();
        for (position, removed, piece) in edits {
            let start = position.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + removed), piece);
        }
        read(&bytes);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
fn damaged_programs() {
    withstands(fuzz::agentspeak, include_str!("../../stdlib/reminders.asl"));
    let program = "n(1). r(X) :- n(Y) & X = Y * 2. !g([3, \"é\"]).
        @p[atomic] +!g([H|T]) : r(X) <- -+n(H); .nth(0, T, S); for (.range(I, 1, X)) { .print(S, I) }; !!g(T).";
    withstands(fuzz::agentspeak_run, program);
    let design = "hermes::interaction(g(x)). hermes::action(g, r, [independent, final], a(in(x), out(y))).
        hermes::on_failure(a, _, retry(2)). +!a(X, X) <- !attempt(offer[id(X), item(pen), price(1)]).";
    withstands(fuzz::check, design);
}

#[test]
fn damaged_protocols() {
    withstands(
        fuzz::bspl,
        include_str!("../../protocols/ebusiness/iteration1.bspl"),
    );
}

#[test]
fn damaged_commitments() {
    withstands(
        fuzz::cupid,
        include_str!("../../agents/ebusiness-commitments/sale.cupid"),
    );
}

#[test]
fn damaged_projects() {
    let jason = "MAS m { infrastructure: Local environment: jason.E(1, [é], \"s\") agents: a a.asl [beliefs=\"b(1), c\", verbose=2] #3; b; aslSourcePath: \"s\"; }";
    withstands(fuzz::mas2j, jason);
    let jacamo = "mas m { agent a : a.asl {\n beliefs: b(\"é\"), n::c\n d\n instances: 2 }\n agent b\n asl-path: s\n \"t\"\n node n @ h }";
    withstands(fuzz::jcm, jacamo);
    let manifest = "protocols = ['std/request']\n[limits]\nterm_depth = 90\n\
        [agents.a]\ncount = 2\nbeliefs = [\"b(1, \\\"é\\\")\"]\n[agents.b]\ngoals = ['g([X|Y]), h']";
    withstands(fuzz::mas_toml, manifest);
}

#[test]
fn damaged_scenarios() {
    let scenario = ":test é\n:network drop 0.2\n:network delay 5s\n:hold m\nempty: !g(1,\n  2)\n:run 1.5s\n\
        :always not holds(empty, b) // why\n:expect empty: b(_) &\n  c\n:step 3\n:back 1";
    withstands(fuzz::scenario, scenario);
}

#[test]
fn damaged_traces() {
    withstands(fuzz::trace, fuzz::SAMPLE_TRACE);
}

#[test]
fn damaged_mail() {
    withstands(fuzz::datagram, fuzz::SAMPLE_DATAGRAM);
    withstands(fuzz::envelope, fuzz::sample_envelope());
}

#[test]
fn damaged_state() {
    withstands(fuzz::state, fuzz::sample_state());
    withstands(fuzz::state, fuzz::sample_agent());
}

#[test]
fn damaged_state_and_mail_of_format_1() {
    let fixtures =
        std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases/deployment/format1");
    for name in ["beliefs", "waits"] {
        withstands(
            fuzz::state,
            fuzz::stored_state(&fixtures.join(name)).unwrap(),
        );
    }
    withstands(
        fuzz::envelope,
        std::fs::read(fixtures.join("moving/mail.bin")).unwrap(),
    );
}

#[test]
fn any_damage_to_a_moving_agent_is_refused() {
    let packed = fuzz::packed_agent();
    assert!(crate::snapshot::read_moving_agent(&packed).is_ok());
    for at in 0..packed.bytes.len() {
        let mut damaged = packed.clone();
        damaged.bytes[at] ^= 1;
        assert_eq!(
            crate::snapshot::read_moving_agent(&damaged)
                .err()
                .as_deref(),
            Some("it was damaged on its way")
        );
    }
}

#[test]
fn damaged_lines_of_an_environment() {
    withstands(fuzz::child, fuzz::SAMPLE_CHILD);
}
