//! Among many waiters and intentions, a change or a search visits only those that it concerns, and misses none.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::support::{Ran, project, ragent, run_agent};

const SALE: &str = "Sale { roles S, B
    parameters out ID key, out size, out answer
    private taken, left
    S -> B: offer[out ID key, out size]
    B -> S: accept[in ID key, in size, out answer, out taken]
    B -> S: refuse[in ID key, in size, out answer, out left] }";
const MANIFEST: &str = "protocols = ['p.bspl']\nagents.s.roles = ['S']\nagents.b.roles = ['B']";

/// The seller makes this many offers, of sizes 1 to 3.
fn sale(offers: usize, buyer: &str, args: &[&str]) -> Ran {
    let seller = format!(
        "!go. +!go <- for (.range(I, 1, {offers})) {{ !attempt(offer(I, 1 + I * I mod 7 mod 3)) }}."
    );
    let files = [
        ("mas.toml", MANIFEST),
        ("p.bspl", SALE),
        ("s.asl", &seller),
        ("b.asl", buyer),
    ];
    let args = [&["run", "--virtual-time"], args].concat();
    ragent(project(&files).path(), &args)
}

struct Dice(ChaCha8Rng);

impl Dice {
    fn new(seed: u64) -> Dice {
        Dice(ChaCha8Rng::seed_from_u64(seed))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    /// One of the texts, with a small number for each `#`.
    fn pick(&mut self, texts: &[&str]) -> String {
        let text = texts[self.below(texts.len())].chars();
        text.map(|c| {
            if c == '#' {
                ['1', '2', '3'][self.below(3)]
            } else {
                c
            }
        })
        .collect()
    }

    fn list(&mut self, count: usize, texts: &[&str]) -> Vec<String> {
        (0..count).map(|_| self.pick(texts)).collect()
    }
}

const RULES: &str = "p(1). e(1, 2). t[n(1), source(z)].
    r(X) :- p(X). r(X) :- e(X, Y) & q(f(Y), _).
    path(X, Y) :- e(X, Y). path(X, Y) :- e(X, Z) & Z > X & path(Z, Y).
    lone(X) :- not e(X, _) & not e(_, X). next(X) :- p(X + 1).";

#[rustfmt::skip]
const LITERALS: &[&str] = &[
    "p(#)", "not p(#)", "e(_, #)", "e(#, X) & p(X)", "not e(#, _)", "q(f(#), _)", "q(_, [_, \"#\"])", "r(#)", "not r(#)",
    "path(#, #)", "not path(1, #)", "lone(#)", "next(#)", "t[n(#)]", "not t[n(#)]", "t[source(a#)]", "not t[source(z)]",
    "t[n(#), source(a#)]", "~p(#)", ".belief(p(#))", "e(#, Z) & p(Z) & not t[n(Z)]", "not t[n(#), source(z)]", ".findall(Y, e(_, Y), [_, _|_])", "(p(#) | e(#, #))",
];

#[rustfmt::skip]
const CHANGES: &[&str] = &[
    "+p(#)", "-p(#)", "-p(_)", "+e(#, #)", "+e(#, #)", "-e(#, _)", "+q(f(#), [a, \"#\"])", "-q(_, _)", "+t[n(#)]",
    "+t[source(a#)]", "-t[source(z)]", "-t", "-t[source(a#)]", ".abolish(t)", ".abolish(e(_, #))", "+~p(#)", "+e(_, #)",
    "+{ r(#) :- t[n(#)] }", "-{ r(#) :- true }",
];

/// One intention makes the changes, and after each tries every condition itself.
#[test]
fn each_waiter_goes_on_at_the_first_change_after_which_its_condition_holds() {
    for seed in 0..12 {
        let (mut dice, mut buyer) = (Dice::new(seed), String::from(RULES));
        for i in 1..=40 {
            let condition = dice.list(1 + i % 2, LITERALS).join(" & ");
            buyer += &format!(
                "is_due({i}) :- {condition}.
                +!wait({i}) <- .wait({condition}); !say(wait, {i}).
                +!goal({i}) <: {condition} <- true.
                +enabled(accept({i}, _, _, _)) : {condition} <- !say(enabled, {i}).\n"
            );
        }
        let changes = dice.list(25, CHANGES).into_iter();
        let changes: String = changes.map(|it| format!("{it}; !look; ")).collect();
        buyer += &format!(
            "!go. +!go <- for (.range(I, 1, 40)) {{ !!wait(I); !!pursue(I) }}; !look; {changes} true.
            +!pursue(I) <- !goal(I); !say(goal, I).
            +!say(Kind, I) <- +said(Kind, I).
            +!look <- .wait(50);
                for (.range(I, 1, 40) & is_due(I)) {{ +was_due(I) }};
                for (was_due(I) & .member(K, [wait, goal, enabled]) & not said(K, I)) {{ .print(missed(K, I)) }};
                for (said(K, I) & not was_due(I)) {{ .print(early(K, I)) }};
                .print(.count(was_due(_)))."
        );
        let ran = sale(40, &buyer, &[]);
        let counts = ran.out.lines().map(|line| line[4..].parse::<usize>());
        let counts: Vec<usize> = counts.collect::<Result<_, _>>().expect(&ran.out);
        assert!(
            counts.len() == 26 && counts[0] < counts[25],
            "{buyer}{ran:?}"
        );
    }
}

/// How often the profile says that the rule or plan with this text was tried.
fn tries(ran: &Ran, text: &str) -> usize {
    let all = format!("{}{}", ran.out, ran.err);
    let row = all.lines().find(|line| line.contains(text)).expect(&all);
    row.split_whitespace().nth(2).unwrap().parse().unwrap()
}

#[test]
fn a_change_has_only_the_conditions_tried_that_it_concerns() {
    for (clauses, change) in [
        ("is(I) :- st(job, I).", "+st(job, I)"),
        (
            "is(I) :- .concat(\"k\", I, S) & st(f(a, [S])).",
            ".concat(\"k\", I, S); +st(f(a, [S]))",
        ),
        (
            "is(I) :- a(I). is(I) :- link(I, J) & b(J). link(I, I + 7).",
            "+b(I + 7)",
        ),
        (
            "is(I) :- up(I, 3). up(I, 0) :- b(I). up(I, N) :- N > 0 & up(I + 1, N - 1).",
            "+b(I + 3)",
        ),
        ("is(I) :- not held(_)[by(I), source(_)] & go(I).", "+go(I)"),
        ("is(I) :- done[job(I)].", "+done[job(I)]"),
        (
            "is(I) :- task(_)[job(I), source(self)].",
            "+task(I)[job(I)]",
        ),
        ("is(I) :- .belief(ok(I)).", "+ok(I)"),
    ] {
        for waiter in [
            "+offer(I, _) <- .wait(is(I)); +woke(I).",
            "+offer(I, _) <- !g(I); +woke(I). +!g(I) <: is(I) <- true.",
            "+enabled(accept(I, _, _, _)) : is(I) <- +woke(I).",
        ] {
            let buyer = format!(
                "{clauses} {waiter} !go. +!go <- .wait(1000);
                for (.range(I, 1, 100)) {{ {change}; .wait(1) }}; .print(woke(.count(woke(_))))."
            );
            let ran = sale(100, &buyer, &["--profile"]);
            assert!(ran.out.contains("woke(100)"), "{buyer}{ran:?}");
            assert!(tries(&ran, "  is(I)") <= 400, "{buyer}{ran:?}");
        }
    }
}

#[test]
fn an_event_ends_only_the_waits_that_it_fits() {
    let ran = run_agent(
        "!go. +!go <- for (.range(I, 1, 50)) { !!a(I); !!b(I) }; !!c; .wait(9);
            +done(x, f(7)); +done(y, g)[job(9), other]; !!done(x, f(8)); -done(x, _).
        +!a(I) <- .wait({ +done(_, f(I)) }); .print(a, I).
        +!b(I) <- .wait({ +done(K, _)[job(I), source(_)] }); .print(K, I).
        +!c <- .wait({ -done(x, f(N))[source(S)] }); .print(S, N). +!done(_, _).",
    );
    assert_eq!(ran.out, "[a] a7\n[a] y9\n[a] self7\n");
}

/// A context that reads the clock is tried for each event, which gives the order that must be kept.
#[test]
fn enabled_events_that_share_an_obstacle_keep_their_order_and_are_not_each_tried() {
    let stocking = [
        "-+stock(#)",
        "-+stock(0)",
        "?stock(S); -+stock(S + 4)",
        "+ok(#)",
        "-+mood(#)",
    ];
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let context = [
            "stock(S) & S > 0",
            "stock(S) & S >= Q",
            "stock(S) & S == Q & I > 0",
        ];
        let refusal = ["mood(Q)", "stock(5)", "stock(S) & S < 0", "ok(I)"];
        let (context, refusal) = (context[seed as usize % 3], dice.pick(&refusal));
        let steps = dice.list(30, &stocking).into_iter();
        let steps: String = (steps.zip(0..))
            .map(|(step, at)| {
                format!(
                    "{}; .wait({}); ",
                    step.replace('S', &format!("S{at}")),
                    at % 3
                )
            })
            .collect();
        let run = |guard: &str| {
            let buyer = format!(
                "stock(0). !go. +!go <- .wait(1000); {steps} true.
                +enabled(accept(I, Q, _, _)) : {guard} {context}
                    <- -+stock(S - Q); .print(took(I)); !attempt(accept(I, Q, yes, yes)).
                +enabled(refuse(I, Q, _, _)) : {guard} {refusal} <- .print(left(I)); !attempt(refuse(I, Q, no, no))."
            );
            sale(200, &buyer, &["--profile"])
        };
        let (shared, each) = (run(""), run(".nano_time(_) &"));
        let said = |ran: &Ran| -> Vec<String> {
            let lines = ran.out.lines().filter(|line| line.starts_with("[b]"));
            lines.map(String::from).collect()
        };
        assert!(said(&each).len() > 5, "{each:?}");
        assert_eq!(said(&shared), said(&each), "seed {seed}");
        let [few, many] = [&shared, &each].map(|ran| tries(ran, "+enabled(accept"));
        assert!(few * 2 < many, "seed {seed}: {few} and {many}");
    }
}

#[test]
fn an_obstacle_is_shared_through_rules_and_lookups_and_notices_when_those_change() {
    for context in [
        "wants(I, T) & stock(T, S) & S > 0",
        "can(I)",
        "(gift(I) | wants(I, T) & stock(T, S) & S > 0)",
    ] {
        let buyer = format!(
            "stock(pen, 0). stock(ink, 9). wants(_, pen).
            can(I) :- gift(I). can(I) :- wants(I, T) & stock(T, S) & S > 0.
            +enabled(accept(I, _, _, _)) : {context} <- -stock(pen, 1); .print(took(I)).
            !go. +!go <- .wait(1000); for (.range(I, 1, 30)) {{ +stock(pen, 1); .wait(1) }};
                +wants(77, ink); .wait(1); +{{ wants(55, ink) :- true }}."
        );
        let ran = sale(100, &buyer, &["--profile"]);
        let took = ran.out.lines().filter_map(|it| it.strip_prefix("[b] "));
        let expected = (1..=30).chain([77, 55]).map(|i| format!("took({i})"));
        assert!(took.eq(expected), "{ran:?}");
        assert!(tries(&ran, "+enabled(accept") < 200, "{ran:?}");
    }
}

#[rustfmt::skip]
const COMMANDS: &[&str] = &[
    "!!job(#, f(#))", "!!job(#, f(#))", "!!job(#, _)", "!!outer(#)", "!!outer(#)", "!!busy(#)", "!!busy(#)", "!!serve(#)", "+poke(#)",
    ".drop_intention(job(#, _))", ".drop_desire(job(_, f(#)))", ".drop_event(outer(#))", ".drop_desire(busy(#))",
    ".succeed_goal(job(#, f(#)))", ".fail_goal(job(_, f(#)))", ".suspend(busy(#))", ".suspend(job(#, _))", ".resume(busy(_))",
    ".resume(job(#, _))", ".wait(#)", "!show",
];

/// Agents index their goals only when they have many. Those that pad this one out are idle, or queued for nothing.
#[test]
fn goals_are_found_among_many_as_among_few() {
    for seed in 0..12 {
        let mut dice = Dice::new(seed);
        let mut plans = String::new();
        for i in 0..12 {
            let body = dice.list(5, COMMANDS).join("; ");
            plans += &format!(
                "@[atomic] +!round({i}) <- !pad_queue; {}; !show.\n",
                body.replace(".wait", ".number")
            );
            plans += &format!(
                "+!round({}) <- {}; !show.\n",
                i + 12,
                dice.list(5, COMMANDS).join("; ")
            );
        }
        let run = |count: usize| {
            run_agent(&format!(
                "!go. +!go <- for (.range(I, 1, {count})) {{ !!idle(I); !!other(I) }}; .wait(10);
                    for (.range(I, 0, 11)) {{ !round(I); .wait(20); !round(I + 12); .wait(20) }}; .stopMAS.
                +!idle(_) <- .wait(never). +!other(I) <: false <- true. {{ +poke(I + 9) <- true. }}
                +!pad_queue <- for (.range(I, 1, {count})) {{ !!nothing(I) }}. +!nothing(_).
                +!job(_, _) <- .wait(never). -!job(A, _) <- .wait(never).
                +!outer(I) <- !job(I, f(I)); +after(I).
                +!busy(I) <- while (true) {{ .wait(1000) }}.
                +!serve(I) <: false <- true. {{ +poke(I) <- -poke(I); .done. }}
                +!show <- .findall(A, .desire(job(A, f(2))), Js); .findall(B, .intend(busy(B)), Bs);
                    .findall(C, .desire(outer(C)), Os); .findall(D, .suspended(job(D, _), suspend_ia), Ss);
                    .findall(E, .intend(serve(E)), Es); .print(Js, Bs, Os, Ss, Es, .count(after(_))).
                {plans}"
            ))
        };
        let (few, many) = (run(0), run(40));
        assert!(few.out.lines().count() >= 24, "{few:?}");
        assert_eq!(few.out, many.out, "{plans}");
    }
}

#[test]
fn counts_of_messages_and_enactments_agree_with_searches() {
    let queries = [
        "completed(_)",
        "completed(sale(_, _, _))",
        "completed(sale(X, X, _))",
        "offer(_, _)",
        "offer(_, 2)",
        "sent(_)",
        "sent(accept(_, _, _, _))",
        "sent(offer(_, _))",
        "accept(_, _, _, _)",
        "enabled(_)",
        "enabled(refuse(_, _, _, _))",
    ];
    let both = (queries.iter().zip(0..))
        .map(|(it, at)| format!(".count({it}, N{at}); .count({it} & 1 < 2, N{at}); .print(N{at})"));
    let buyer = format!(
        "+enabled(accept(I, Q, _, _)) : I < 6 <- !attempt(accept(I, Q, yes, yes)).
        !go. +!go <- .wait(9); !count; .retire(offer(2, _)); .retire(offer(8, _)); +completed(chore); !count.
        +!count <- {}.",
        both.collect::<Vec<_>>().join("; ")
    );
    let ran = sale(9, &buyer, &[]);
    let counts = ran.out.replace("[b] ", "").replace('\n', " ");
    assert_eq!(
        counts, "5 5 2 9 6 5 5 0 0 8 4 5 4 1 7 4 4 4 0 0 6 3 ",
        "{ran:?}"
    );
}

fn scenario(manifest: &str, agent: &str, script: &str) -> Ran {
    let script = format!(":load mas.toml\n{script}\n:run\n");
    let files = [
        ("mas.toml", manifest),
        ("a.asl", agent),
        ("t.scenario", &script),
    ];
    ragent(project(&files).path(), &["test", "t.scenario"])
}

#[rustfmt::skip]
const INVARIANTS: &[&str] = &[
    "not (e(X, Y) & p(Y) & not p(X))", "not (e(X, Y) & X > Y & not r(X))", "not (not p(X) & e(X, #))", "not (q(f(X), _) & lone(X))",
    "not (r(X) & X > 1 & not e(_, X))", "not odd", "not (odd(_) | ~p(#))", "not (holds(a, e(X, _)) & holds(a, ~p(X)))",
    "not path(#, 3) & not t[source(a#)]", ".count(e(_, _)) < 2 + #", "p(_) | e(#, _)", "not (p(X) & .count(e(X, _)) > 1)",
];

/// An invariant that reads the clock is tried as a whole after every cycle.
#[test]
fn an_invariant_breaks_at_the_same_step_when_only_changes_are_looked_at() {
    let mut broken = 0;
    for seed in 0..36 {
        let mut dice = Dice::new(seed);
        let invariant = dice.pick(&[INVARIANTS[seed as usize % INVARIANTS.len()]]);
        let changes = dice.list(25, &CHANGES[..16]).into_iter().zip(0..);
        let steps: String = changes
            .map(|(it, at)| format!(".print(at({at})); {it}; "))
            .collect();
        let agent = format!(
            "{RULES} odd :- odd(_). odd(X) :- e(X, Y) & Y > 2 & not p(X). !go. +!go <- {steps} true."
        );
        let run = |guard: &str| {
            let ran = scenario(
                "[agents.a]",
                &agent,
                &format!(":always a: {guard} ({invariant})"),
            );
            let all = format!("{}{}", ran.out, ran.err);
            (
                ran.status,
                all.rsplit_once("at(").map(|(_, rest)| rest[..2].to_owned()),
            )
        };
        let (by_changes, whole) = (run(""), run(".nano_time(_) &"));
        assert_eq!(by_changes, whole, "{invariant}\n{agent}");
        broken += usize::from(whole.0 != 0 && whole.1.is_some());
    }
    assert!((10..36).contains(&broken), "{broken}");
}

/// To try it as a whole would take more steps than the limit allows.
#[test]
fn an_invariant_costs_only_what_has_changed() {
    let agent = "bad :- shipped(_, I) & not fine(I). fine(I) :- paid(I). fine(I) :- free(I).
        !go. +!go <- for (.range(I, 1, 200)) { +paid(I); +shipped(box, I) }.";
    for invariant in [
        "not bad",
        "not (holds(a, shipped(_, I)) & not holds(a, fine(I)))",
    ] {
        let run = |guard: &str| {
            let script = format!(":always a: {guard} {invariant}");
            scenario("[limits]\nquery_steps = 500\n[agents.a]", agent, &script)
        };
        assert_eq!(
            (run("").status, run(".nano_time(_) &").status),
            (0, 1),
            "{:?}",
            run("")
        );
    }
}

/// With an index of `plays` for each, these agents take several times the limit.
#[test]
fn agents_that_ask_who_plays_a_role_share_the_answer() {
    let manifest = format!("{MANIFEST}\nagents.b.count = 4000\nlimits.memory = 100");
    let buyer = "!go. +!go <- ?plays(S, s); .my_name(Me); ?plays(Me, b); ?plays(S, _); .wait(1).";
    let files = [
        ("mas.toml", &*manifest),
        ("p.bspl", SALE),
        ("s.asl", ""),
        ("b.asl", buyer),
    ];
    let ran = ragent(project(&files).path(), &["run", "--virtual-time"]);
    assert_eq!((ran.status, ran.err.as_str()), (0, ""));
}
