//! An observed and metered agent takes none of the cycle's short cuts, so it is the measure for one that does.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{Clock, Output, Profile, Project, Workers};
use crate::agent::Agent;
use crate::term::{Source, Sym};

const START: &str = "n(0). m(1). m(2). r(X) :- m(X) & X > 1. !g(2, Y). !h(a).";

#[rustfmt::skip]
const HEADS: &[&str] = &[
    "+!g(0, Y)", "+!g(X, X)", "+!g(X, Y)", "+!g(X, 1)", "+!g(X, f(Y, Z))", "+!g(X, Y)[source(Z)]", "+!g(X, [Y|Z])",
    "+!h(X)", "+!h(a)", "+!h(X)[source(self)]", "+!h(X)[source(X)]", "+!k", "+!k[source(Z)]", "+!~k", "+!ns::k",
    "+n(X)", "-n(X)", "+m(X)", "-m(X)[source(Y)]", "-!g(X, Y)", "-!h(X)", "+?t(X)",
];

#[rustfmt::skip]
const CONTEXTS: &[&str] = &[
    "true", "true", "true", "X > 0", "X < 2", "n(Z)", "n(Z) & Z < 5", "m(Z)", "r(Z)", "not m(X)", "Y = X + 1", "X == a",
];

#[rustfmt::skip]
const STEPS: &[&str] = &[
    "Y = X * 2 + 1", "Y = 1", "Z = f(X, Y)", "Y = [X|Z]", "X > 0", "Y = 1 div (X - 1)", "Y = (X + 7) mod (3 - X)",
    "-+n(X)", "-+n(Z + 1)", "+m(X)", "-m(X)", "-m(Z)", "++m(7)", "+n(X)[note]", "?n(Z)", "?t(Z)",
    "!g(X - 1, Y)", "!g(X - 1, Z)", "!g(Y, Y)", "!h(X)", "!k", "!~k", "!ns::k", "!k[hard_deadline(1)]", "!!h(Y)", "!!g(1, _)",
    ".send(b, achieve, g(X - 1, Y))", ".send(a, achieve, h(X))", ".send(Z, achieve, k)", ".send(a, achieve, k[note])",
    ".send(b, tell, m(X))", ".send(a, untell, m(_))", ".send(nobody, tell, m(1))", ".send(self, achieve, h(b))",
    ".print(X, Y, Z)", ".print(X, Y, Z)", ".wait(1)", ".wait(n(1), 2, _)", ".at(\"now +1 ms\", {+!k})", ".fail",
    "if (X > 1) { -+n(X) }", "(+m(3) |&| -m(3))", ".intention(Z, _, _, current)", ".drop_desire(k)",
];

fn program() -> impl Strategy<Value = String> {
    let body = prop::collection::vec(select(STEPS), 0..4);
    let plan = (0..8, select(HEADS), select(CONTEXTS), body).prop_map(|(dice, head, context, body)| {
        let label = if dice == 0 { "@[atomic]" } else { "" };
        format!("{label} {head} : {context} <- true; {}.\n", body.join("; ")).replace("; .\n", ".\n")
    });
    prop::collection::vec(plan, 4..14).prop_map(|plans| format!("{START}\n{}", plans.concat()))
}

/// All that agents `a` and `b` say, and after each round the time, which counts cycles, and what they believe and intend.
fn history(text: &str, budget: u32, is_watched: bool) -> Vec<String> {
    let mut world = Project::default().world(0, Clock::Virtual(0), &mut Vec::new());
    let (program, diagnostics) = world.society.load_program(&[Source::new("a.asl", text)]);
    assert!(!crate::syntax::has_errors(&diagnostics), "{diagnostics:?}");
    let (program, mut workers, mut history) = (Arc::new(program), Workers::new(1), Vec::new());
    for name in ["a", "b"] {
        world.add(Agent::new(Sym::new(name), program.clone(), &[], &[], 0));
    }
    if is_watched {
        world.is_observed = true;
        workers.measure(Box::new(Profile::default()));
    }
    for _ in 0..12 {
        if let Some(due) = world.next_timer().filter(|_| !world.is_busy()) {
            world.clock.advance_to(due);
        }
        world.round(&mut workers, budget);
        history.extend(world.outputs.drain(..).filter_map(|output| match output {
            Output::Print(agent, line) => Some(format!("{agent}: {line}")),
            Output::Warning(warning) => Some(warning.to_string()),
            Output::Failure(_, failure) => Some(failure.report.to_string()),
            _ => None,
        }));
        history.push(format!("at {}", world.clock.now()));
        for state in world.agents().map(|agent| &agent.state) {
            history.extend(state.beliefs.clauses().map(|clause| clause.annotated().to_string()));
            history.extend(state.events.iter().map(|event| event.goal.trigger().to_string()));
            history.extend(state.intentions.ids().into_iter().map(|id| {
                let intention = &state.intentions[id];
                let steps: Vec<u32> = intention.frames.iter().map(|frame| frame.next).collect();
                format!("intention {} at {steps:?}", intention.number)
            }));
        }
    }
    history
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn short_cuts_change_nothing_in_any_cycle(text in program(), budget in select(&[1_u32, 2, 5, 30][..])) {
        prop_assert_eq!(history(&text, budget, false), history(&text, budget, true));
    }
}
