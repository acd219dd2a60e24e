//! Storing and restoring changes nothing that a program can tell.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::harness::{Transcript, fixture_world, program_world, read, restore, round, whole_log};
use super::programs::program;
use crate::durable::recorder::Recorder;
use crate::snapshot::Post;
use crate::world::{Origins, World};

const MOST_ROUNDS: usize = 3000;

/// `PROPTEST_CASES` asks for a longer search.
fn cases(usual: u32) -> u32 {
    std::env::var("PROPTEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

/// Runs to the end. The world is stored and restored after each round that `stops_at` picks.
fn transcript(fresh: &World, cycles: u32, stops_at: impl Fn(usize) -> bool) -> Transcript {
    let (mut world, origins, mut transcript) =
        (fresh.clone(), Origins::of(fresh), Transcript::new());
    for number in 0..MOST_ROUNDS {
        if !round(&mut world, cycles, &mut transcript) {
            return transcript;
        }
        if stops_at(number) {
            let snapshot = read(&whole_log(&world, &origins)).unwrap();
            let was_idle = !world.is_busy();
            world = restore(snapshot, fresh).unwrap();
            // Restoring wakes every agent, which must not keep time from passing.
            while was_idle && world.is_busy() {
                round(&mut world, cycles, &mut transcript);
            }
        }
    }
    panic!("the program does not end");
}

/// Commits after every round, and reads the log back after every `stride`.
fn assert_commits_add_up(fresh: World, cycles: u32, stride: usize) {
    let mut world = fresh.clone();
    let (origins, mut recorder, mut log) = (Origins::of(&world), Recorder::default(), Vec::new());
    world.track_changes();
    for number in 0..MOST_ROUNDS {
        let goes_on = round(&mut world, cycles, &mut Transcript::new());
        log.extend(recorder.commit(&mut world, &origins, &Post::default()));
        if number % stride == 0 || !goes_on {
            let [mut sum, whole] =
                [&log, &whole_log(&world, &origins)].map(|log| read(log).unwrap());
            // The sum lists messages in another order, and keeps those of retired enactments.
            if sum
                .agents
                .iter()
                .any(|(agent, ..)| !agent.local_states.is_empty())
            {
                let restored = restore(read(&log).unwrap(), &fresh).unwrap();
                let tidy = read(&whole_log(&restored, &origins)).unwrap();
                for ((agent, ..), (tidy, ..)) in sum.agents.iter_mut().zip(tidy.agents) {
                    agent.local_states = tidy.local_states;
                }
            }
            assert_eq!(sum.world, whole.world);
            assert_eq!(sum.directory, whole.directory);
            assert_eq!(sum.agents.len(), whole.agents.len());
            for ((ours, ..), (theirs, ..)) in sum.agents.iter().zip(&whole.agents) {
                assert_eq!(ours, theirs, "after round {number}");
            }
        }
        if !goes_on {
            return;
        }
    }
    panic!("the program does not end");
}

#[test]
fn the_fixtures_may_be_stopped_after_every_round() {
    for name in ["beliefs", "waits", "enactments"] {
        let fresh = fixture_world(name);
        let unbroken = transcript(&fresh, 7, |_| false);
        assert!(unbroken.values().flatten().count() > 10);
        assert_eq!(transcript(&fresh, 7, |_| true), unbroken, "{name}");
    }
}

#[test]
fn the_commits_of_the_fixtures_add_up_to_the_whole() {
    for name in ["beliefs", "waits", "enactments"] {
        assert_commits_add_up(fixture_world(name), 7, 5);
    }
}

/// Each has a `for` that is stopped in another kind of search. Some have no last solution.
const LOOPS: &[&str] = &[
    "even(0). even(N) :- even(M) & N = M + 2.
        +!main <- for (even(N)) { .print(N); .wait(1); if (N > 20) { .done } }.",
    "+!main <- for (.range(I, 1, 2000000000, 3)) { .print(I); .wait(1); if (I > 20) { .done } }.",
    "+!main <- for (.random([a, b, f(X)], Y, 0)) { .print(Y); .wait(1); +seen(.count(seen(_))); if (seen(9)) { .done } }.",
    "b(1). b(2). b(3). b(4). b(5). b(6).
        +!main <- for (b(X)) { .print(X); -b(X + 1); -b(X); .wait(1); +b(X + 10); if (X < 3) { +>b(X + 20) } }.",
    "b(1). b(2). b(3). +!main <- for (b(X)) { .abolish(b(_)); .wait(1); .print(X) }; .print(a); .print(b); .print(c).",
    "b(1). b(2). b(3). b(4). +!other <- .wait(3); -b(1); +b(0); .wait(5); -b(3).
        +!main <- !!other; for (b(X)) { .wait(6); .print(X) }; .print(end).",
    "b(0). b(2)[x, y]. safe(X, Y) :- b(X) & (X == 0 | X > 0 & Y = 4 div X) & not b(X + 1).
        +!main <- for (safe(X, Y) & N = .count(b(_)) & b(2)[A] & .member(Z, [W, g(W, X)])) { W = N; .print(X, Y, A, Z); .wait(1) }.",
    "path(X, X, [X]). path(X, Z, [X|P]) :- edge(X, Y) & path(Y, Z, P). edge(a, b). edge(b, c). edge(a, c). edge(c, d).
        +!main <- F = path(a, _, P); for (F & .length(P) > 1) { for (.nth(I, P, S)) { .print(I, S); .wait(1) } }.",
];

#[test]
fn a_loop_may_be_stopped_in_any_round() {
    for text in LOOPS {
        let fresh = program_world(&format!("!main. {text}"));
        let unbroken = transcript(&fresh, 2, |_| false);
        assert!(unbroken.values().flatten().count() >= 5, "{text}");
        assert_eq!(transcript(&fresh, 2, |_| true), unbroken, "{text}");
        assert_commits_add_up(fresh, 2, 1);
    }
}

/// Between two commits the stack unwinds and grows again, so frames of the same depth differ in one thing only.
#[test]
fn the_commits_of_a_stack_that_is_rebuilt_add_up_to_the_whole() {
    let down = "+!down(0) <- .wait(1). +!down(N) <- !down(N - 1); .print(N).";
    for main in [
        "+!main <- !down(70); !down(70); !down(40); !down(100).",
        "+!main <- for (.range(_, 1, 3)) { !down(70) }.",
        "+!main <- !with(1); .print(a). +!with(3). +!with(N) <- !carry(50, N); !with(N + 1); .print(N).
            +!carry(0, _) <- !down(40). +!carry(D, N) <- !carry(D - 1, N); .print(N).",
        "+!main <- !same; !same; !same. +!same <- .random(R); !down(40); .print(R).",
    ] {
        assert_commits_add_up(program_world(&format!("!main. {main} {down}")), 4000, 1);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: cases(24), rng_seed: RngSeed::Fixed(2), max_shrink_iters: 200, failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_program_may_be_stopped_after_any_round(text in program(), cycles in select(&[3, 11, 40][..]), phase in 0..3_usize) {
        let fresh = program_world(&text);
        prop_assert_eq!(transcript(&fresh, cycles, |round| round % 3 == phase), transcript(&fresh, cycles, |_| false));
    }

    #[test]
    fn the_commits_of_a_program_add_up_to_the_whole(text in program(), cycles in select(&[5, 40, 200][..])) {
        assert_commits_add_up(program_world(&text), cycles, 11);
    }
}
