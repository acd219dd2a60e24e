//! The interpreter's inner loops: cargo bench --features internals --bench hot_paths

use divan::counter::ItemsCount;
use divan::{Bencher, black_box};
use ragent::internals::{Lone, Pair, fuzz};

#[cfg(not(feature = "python"))]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    divan::main();
}

const CYCLES: u32 = 10_000;

fn believer(beliefs: u32, rest: &str) -> Lone {
    let mut agent = Lone::new(&format!(
        "!fill. @[atomic] +!fill <- for (.range(N, 1, {beliefs})) {{ +order(N, N mod 1000) }}. {rest}"
    ));
    agent.run(2 * beliefs + 2);
    agent
}

/// The agent must never fall idle.
fn cycles(bencher: Bencher, mut agent: Lone) {
    bencher
        .counter(ItemsCount::new(CYCLES))
        .bench_local(|| assert_eq!(agent.run(CYCLES), CYCLES));
}

#[divan::bench]
fn unify(bencher: Bencher) {
    let mut pair = Pair::new(
        "offer(Id, item(book, Kind), [1, 2|Rest]) = offer(7, item(Name, used), [1, 2, 3])",
    );
    bencher.bench_local(|| assert!(pair.unify()));
}

#[divan::bench]
fn parse(bencher: Bencher) {
    let text = include_str!("workloads/plans/main.asl");
    bencher
        .counter(divan::counter::BytesCount::of_str(text))
        .bench(|| fuzz::agentspeak(black_box(text.as_bytes())));
}

#[divan::bench]
fn call_a_goal(bencher: Bencher) {
    cycles(
        bencher,
        Lone::new("!turn(0). +!turn(N) : N >= 0 <- !turn(N + 1)."),
    );
}

#[divan::bench]
fn replace_a_belief(bencher: Bencher) {
    cycles(
        bencher,
        Lone::new("n(0). !go. +!go <- while (n(N)) { -+n(N + 1) }."),
    );
}

#[divan::bench]
fn resolve_rules(bencher: Bencher) {
    let rules = "app([], L, L). app([H|T], L, [H|R]) :- app(T, L, R).";
    cycles(
        bencher,
        Lone::new(&format!(
            "{rules} !go. +!go <- while (app([1, 2, 3, 4, 5, 6, 7, 8], [9], _)) {{ }}."
        )),
    );
}

#[divan::bench(args = [30, 1_000, 100_000])]
fn look_a_belief_up(bencher: Bencher, beliefs: u32) {
    cycles(
        bencher,
        believer(
            beliefs,
            &format!("!ask(0). +!ask(K) : order(K mod {beliefs} + 1, _) <- !ask(K + 7919)."),
        ),
    );
}

#[divan::bench(args = [10, 1_000_000])]
fn clone_an_agent(bencher: Bencher, beliefs: u32) {
    let agent = believer(beliefs, "");
    bencher.bench_local(|| black_box(&agent).clone());
}
