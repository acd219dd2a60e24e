//! What a commit writes does not grow with the state that has not changed.

use std::fs;

use super::process::stat;
use crate::support::{project, ragent};

const RUN: [&str; 6] = [
    "run",
    "a.asl",
    "--state",
    "state",
    "--virtual-time",
    "--stats",
];

#[test]
fn a_term_that_many_frames_share_is_stored_once() {
    let source = "!g. +!g <- .findall(I, .range(I, 1, 4000), L); !sum(L, S); .print(S).
        +!sum([], 0) <- .stopMAS.
        +!sum([H | T], S) <- !sum(T, R); S = R + H.";
    let folder = project(&[("a.asl", source)]);
    assert_eq!(ragent(folder.path(), &RUN).out, "");
    let file = fs::metadata(folder.path().join("state/state-2.redb")).unwrap();
    assert!(file.len() < 10_000_000, "{} bytes", file.len());
    assert_eq!(ragent(folder.path(), &RUN).out, "[a] 8002000\n");
}

/// The bytes of a commit that holds one `step`, once `!fill(count)` has stopped the run.
/// The step prints, which makes each a commit of its own.
fn bytes_per_step(plans: &str, count: u32) -> u64 {
    const STEPS: u64 = 60;
    let source = format!(
        "!fill({count}). {plans}
        +!steps <- .wait(1000); .stopMAS; !step(0); .stopMAS;
            for (.range(I, 1, {STEPS})) {{ !step(I); .print(I); .wait(2); }} .stopMAS."
    );
    let folder = project(&[("a.asl", &source)]);
    let [_, one, many] = [(); 3].map(|()| ragent(folder.path(), &RUN));
    assert_eq!(many.out.lines().count() as u64, STEPS, "{many:?}");
    assert!(stat(&many.err, "commits") > STEPS);
    // Each run begins with a commit of everything.
    let [one, many] = [one, many].map(|ran| stat(&ran.err, "bytes committed"));
    many.saturating_sub(one) / STEPS
}

fn assert_small_beside(plans: &str, counts: [u32; 2]) {
    let [few, many] = counts.map(|count| bytes_per_step(plans, count));
    println!("{few} and {many} bytes beside {counts:?}");
    assert!(
        few > 20 && many < 1500 && many < few * 2,
        "{few} and {many} bytes: {plans}"
    );
}

fn filled_by(setup: &str, each: &str, step: &str) -> String {
    format!(
        "+!fill(N) <- {setup}; +held(C); for (.range(I, 1, N)) {{ {each} }} !steps.
        +!step(I) : held(C) <- {step}.
        +!idle(I) <- .wait(ok(I)). +!sleepy(I) <- .wait(99999999)."
    )
}

#[test]
fn a_commit_costs_the_same_beside_ten_times_the_intentions() {
    assert_small_beside(&filled_by("C = 0", "!!idle(I)", "-+c(I)"), [3000, 30_000]);
    assert_small_beside(&filled_by("C = 0", "!!sleepy(I)", "-+c(I)"), [500, 5000]);
}

#[test]
fn or_the_beliefs_plans_events_and_services() {
    for each in [
        "+b(I)",
        ".add_plan({ +!p(I) <- .print(I) })",
        ".at(\"now +9 h\", { +!p(I) })",
        ".concat(s, I, S); .df_register(S)",
    ] {
        assert_small_beside(&filled_by("C = 0", each, "+b(-I)"), [300, 3000]);
    }
}

#[test]
fn or_the_members_of_a_collection_that_changes() {
    for (setup, each, step) in [
        (".set.create(C)", ".set.add(C, I)", ".set.add(C, -I)"),
        (".map.create(C)", ".map.put(C, I, I)", ".map.put(C, I, new)"),
        (
            ".queue.create(C)",
            ".queue.add(C, I)",
            ".queue.remove(C, X); .queue.add(C, X)",
        ),
    ] {
        assert_small_beside(&filled_by(setup, each, step), [500, 5000]);
    }
}

#[test]
fn or_the_frames_below_the_step() {
    let plans = "+!fill(0) <- !steps. +!fill(N) <- !fill(N - 1); .print(N). +!step(I) <- -+c(I).";
    assert_small_beside(plans, [400, 4000]);
}

#[test]
fn a_stored_message_costs_little_more_than_its_values() {
    let protocol = "Shop { roles Buyer, Seller\n parameters out ID key, out item\n Seller -> Buyer: offer[out ID key, out item] }";
    let folder = project(&[
        (
            "mas.toml",
            "protocols = ['shop.bspl']\nagents.seller.roles = ['Seller']\nagents.buyer.roles = ['Buyer']",
        ),
        ("shop.bspl", protocol),
        (
            "seller.asl",
            "!go. +!go <- for (.range(I, 1, 2000)) { !attempt(offer(I, pen)); }.",
        ),
        ("buyer.asl", ""),
    ]);
    // The second run writes one commit of everything.
    let [_, ran] = [(); 2].map(|()| ragent(folder.path(), &["run", "--state", "state", "--stats"]));
    assert_eq!(stat(&ran.err, "enactments held"), 4000);
    assert!(stat(&ran.err, "bytes committed") < 4000 * 12, "{ran:?}");
}
