//! Random programs do the same in every cycle with the short cuts and without, and whether or not they are watched.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{Clock, Output, Workers};
use crate::project::Project;
use crate::runner::Profile;

const PLAIN: &str = "[agents.a]\n[agents.b]\nsource = 'a.asl'";
const TRADING: &str = "protocols = ['trade.bspl']
    [agents.a]\nroles = ['Seller']\ngoals = ['sell(1)', 'sell(X)', 'sell(2)']
    [agents.b]\nsource = 'a.asl'\nroles = ['Buyer']";

const START: &str = "n(0). m(1). m(2). r(X) :- m(X) & X > 1.
    last([X], X). last([_|T], X) :- last(T, X). !g(2, Y). !h(a). !look.
    +!look <- .wait(1); ?last([0, 1], L); ?n(N); .print(L, N, .count(m(_)), .count(m(_)[source(self)]));
        .send(a, achieve, asked).
    +!asked[source(S)] <- .print(S).";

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
    ".print(.count(m(_)), .count(n(X)), .count(r(_)))", "?last([1, X, Y], W); .print(W)",
    "?last([f(Y), [X]], [W]); .print(W)",
];

#[rustfmt::skip]
const TRADING_HEADS: &[&str] = &[
    "+!sell(I)", "+enabled(accept(I, X, Y, _))", "+enabled(payment(I, Y, _, _))", "+enabled(refuse(I, _, _, _, _, _))",
    "+enabled(shipment(I, _, _, _, _))", "-enabled(accept(I, _, _, _))", "+offer(I, X, Y)", "+payment(I, _, _, Y)",
    "+sent(accept(I, _, _, _))", "+completed(ebusiness(I, _, _, _))",
];

const TRADING_CONTEXTS: &[&str] = &[
    "true",
    "true",
    "true",
    "n(1)",
    "payment(I, _, _, _)",
    "enabled(accept(_, _, _, _))",
    "not completed(_)",
];

/// `<` and `>` stand for brackets or for nothing: an attempt of a list takes no short cut.
#[rustfmt::skip]
const TRADING_STEPS: &[&str] = &[
    "!attempt(<offer(I, pen, 3)>)", "!attempt(<offer(_, Y, 3)[receiver(b)]>)", "!attempt(<offer(I, pen, 3)[receiver(a)]>)",
    "!attempt(<accept(I, _, _, yes)>)", "!attempt(<accept(I, X, X, yes)>)", "!attempt(<accept(I, cup, _, yes)>)",
    "!attempt(<accept(I, X, Y, out)>)", "!attempt(<payment(I, Y, _, Y)>)", "!attempt(<payment(I, Y, _, 5)[receiver(a)]>)",
    "!attempt(<refuse(I, _, _, no, no, no)>)", "!attempt(<shipment(I, X, _, _, done)>)", "!attempt(<shipment(I, _, _, _, 1 + I)>)",
    ".print(I, X, Y)", "-+n(1)", ".retire(offer(1, _, _))",
];

#[derive(Clone, Copy)]
enum Way {
    Usual,
    WithoutShortCuts,
    Watched,
}

type Choices = &'static [&'static str];

fn plans(heads: Choices, contexts: Choices, steps: Choices) -> impl Strategy<Value = String> {
    let body = prop::collection::vec(select(steps), 0..4);
    let plan =
        (0..8, select(heads), select(contexts), body).prop_map(|(dice, head, context, body)| {
            let label = if dice == 0 { "@[atomic]" } else { "" };
            format!("{label} {head} : {context} <- true; {}.\n", body.join("; "))
                .replace("; .\n", ".\n")
        });
    prop::collection::vec(plan, 4..14).prop_map(|plans| plans.concat())
}

/// All that the agents say, and after each round the time, which counts cycles, and what they believe and intend.
fn history(manifest: &str, text: &str, budget: u32, way: Way) -> Vec<String> {
    let (folder, mut diagnostics) = (tempfile::tempdir().unwrap(), Vec::new());
    let protocol = include_str!("../../protocols/ebusiness/iteration1.bspl");
    for (name, text) in [
        ("mas.toml", manifest),
        ("a.asl", text),
        ("trade.bspl", protocol),
    ] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    let mut world = Project::open(&crate::sources::disk(), folder.path(), &mut diagnostics).world(
        0,
        Clock::Virtual(0),
        &mut diagnostics,
    );
    assert!(!crate::syntax::has_errors(&diagnostics), "{diagnostics:?}");
    let (mut workers, mut history) = (Workers::new(1), Vec::new());
    match way {
        Way::Usual => {}
        Way::WithoutShortCuts => workers.take_no_short_cuts(),
        Way::Watched => {
            world.set_observed(true);
            workers.measure(Box::new(Profile::default()));
        }
    }
    for _ in 0..12 {
        if let Some(due) = world.next_timer().filter(|_| !world.is_busy()) {
            world.clock_mut().advance_to(due);
        }
        world.round(&mut workers, budget);
        history.extend(
            world
                .take_outputs()
                .into_iter()
                .filter_map(|output| match output {
                    Output::Print(agent, line) => Some(format!("{agent}: {line}")),
                    Output::Warning(warning) => Some(warning.to_string()),
                    Output::Failure(_, failure) => Some(failure.report.to_string()),
                    _ => None,
                }),
        );
        history.push(format!("at {}", world.now()));
        for agent in world.agents() {
            history.extend(agent.facts().iter().map(ToString::to_string));
            let circumstance = agent.circumstance();
            history.extend(
                circumstance
                    .events()
                    .map(|event| event.trigger.to_term().to_string()),
            );
            history.extend(circumstance.intentions().map(|(_, intention)| {
                let steps: Vec<u32> = intention.frames.iter().map(|frame| frame.next).collect();
                format!("intention {} at {steps:?}", intention.number)
            }));
        }
    }
    let folder = folder.path().to_string_lossy();
    history
        .iter()
        .map(|line| line.replace(&*folder, ""))
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn short_cuts_change_nothing_in_any_cycle(plans in plans(HEADS, CONTEXTS, STEPS), budget in select(&[1, 2, 5, 30][..])) {
        let text = format!("{START}\n{plans}");
        let usual = history(PLAIN, &text, budget, Way::Usual);
        prop_assert_eq!(&usual, &history(PLAIN, &text, budget, Way::WithoutShortCuts));
        prop_assert_eq!(&usual, &history(PLAIN, &text, budget, Way::Watched));
    }

    #[test]
    fn nor_do_those_of_attempts(plans in plans(TRADING_HEADS, TRADING_CONTEXTS, TRADING_STEPS), budget in select(&[2, 30][..])) {
        let text = format!("+!sell(I) <- !attempt(<offer(I, pen, 3)>).\n{plans}");
        let run = |open: &str, close: &str, way| {
            let text = text.replace("(<", &format!("({open}")).replace(">)", &format!("{close})"));
            history(TRADING, &text, budget, way).join("\n").replace(['[', ']'], "")
        };
        let usual = run(" ", " ", Way::Usual);
        prop_assert_eq!(&usual, &run(" ", " ", Way::WithoutShortCuts));
        prop_assert_eq!(&usual, &run("[", "]", Way::Watched));
    }
}
