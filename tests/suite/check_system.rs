//! `ragent check` on what agents can give each other.

use std::fs;

use serde_json::Value;

use crate::check::findings;
use crate::support::{project, ragent, repository};

const PAIR: (&str, &str) = ("m.mas2j", "MAS m { agents: a; b; }");

fn lints(files: &[(&str, &str)]) -> Vec<String> {
    let found = findings(files, ".");
    found
        .iter()
        .map(|it| it.split(' ').nth(1).unwrap().to_owned())
        .collect()
}

/// Agent `a` runs the first source after an initial `!go`, and `b` the second.
fn pair(a: &str, b: &str) -> Vec<String> {
    lints(&[PAIR, ("a.asl", &format!("!go.\n{a}")), ("b.asl", b)])
}

/// The lint, and the two sources with `«slip|right»` where they differ.
const SLIPS: &[(&str, &str, &str)] = &[
    (
        "unknown-belief",
        "stock(5). +!go : «stok|stock»(N) <- .print(N).",
        "",
    ),
    ("unknown-belief", "busy. +!go : not «bussy|busy».", ""),
    ("unknown-belief", "«|open. »+!go : open.", ""),
    (
        "unknown-belief",
        "at(1, 2). +!go <- ?at(«X|X, _»); .print(X).",
        "",
    ),
    (
        "unknown-belief",
        "item(1). +!go <- .print(.count(«itme|item»(_))).",
        "",
    ),
    (
        "unknown-belief",
        "+!go : «my_name|.my_name»(N) <- .print(N).",
        "",
    ),
    (
        "unknown-belief",
        "p. full :- p. +!go : full.\n+«full|p» <- .print(1).",
        "",
    ),
    (
        "unknown-belief",
        "+!go <- .send(b, tell, ready(1)).",
        "+«raedy|ready»(N) <- .print(N).",
    ),
    (
        "unread-belief",
        "count(0). +!go : count(N) <- -+«cuont|count»(N + 1).",
        "",
    ),
    ("unused-plan", "+!go.\n«|!»start.\n+!start.", ""),
    (
        "unused-plan",
        "+!go <- !order(1). +!order(1).\n+!«ordre|order»(_).",
        "",
    ),
    (
        "unused-plan",
        "+!go <- !!walk;\n.drop_desire(«wlak|walk»). +!walk.",
        "",
    ),
    (
        "no-plan",
        "+!go <- !start.\n«+start|+!start» <- .print(1).",
        "",
    ),
    (
        "no-plan",
        "+!go <- .send(b, «achieve|tell», news(1)).",
        "+news(N) <- .print(N).",
    ),
    (
        "no-plan",
        "+!go <- .broadcast(achieve, «wrok|work»).",
        "+!work.",
    ),
    (
        "never-matches",
        "drink(«\"tea\"|tea»). +!go : drink(D) <- !make(D). +!make(tea).",
        "",
    ),
    (
        "unused-message",
        "+!go <- .send(b, «tell|achieve», order(1)).",
        "+!order(N) <- .print(N).",
    ),
    (
        "unused-message",
        "+!go <- .send(b, tell, news).",
        "«|+news.»",
    ),
    (
        "unused-message",
        "+!go <- .send(b, askOne, «prise|price»(_), P); .print(P).",
        "price(3).",
    ),
    (
        "unused-message",
        "+!go <- .send(b, achieve, walk);\n.send(b, «untell|unachieve», walk).",
        "+!walk.",
    ),
    (
        "unknown-agent",
        "+!go <- .send(«bb|b», achieve, walk).",
        "+!walk.",
    ),
    (
        "unknown-agent",
        "peer(«bb|b»). +!go : peer(P) <- .send(P, achieve, walk).",
        "+!walk.",
    ),
    (
        "unknown-performative",
        "+!go <- .send(b, «acheive|achieve», walk).",
        "+!walk.",
    ),
    (
        "wrong-source",
        "+!go <- .send(b, tell, hi).",
        "+hi <- -«hi|hi[source(_)]».",
    ),
    (
        "wrong-source",
        "+!go <- .send(b, tell, hi).",
        "+hi[source(«percept|a»)].",
    ),
    (
        "never-matches",
        "+!go <- .send(b, tell, hi).",
        "+hi[«sender|source»(S)] <- .print(S).",
    ),
    (
        "never-matches",
        "light(green). +!go : light(«\"green\"|green»).",
        "",
    ),
    (
        "never-matches",
        "at(room(kitchen)). +!go : at(room(«kitchn|kitchen»)).",
        "",
    ),
    (
        "never-matches",
        "price(tea, 3). +!go : price(«3, I|I, 3») <- .print(I).",
        "",
    ),
    (
        "never-true",
        "age(«\"20\"|20»). +!go : age(A) & A > 18.",
        "",
    ),
    (
        "never-true",
        "+!go <- !pick(C); if (C == «gren|green») { .print(C) }. +!pick(green).",
        "",
    ),
    ("never-true", "n(4). +!go : n(X) & (X > 5 «&|¦» X < 3).", ""),
    (
        "never-true",
        "+!go <- .send(b, tell, state(on)).",
        "+state(S) : S == «\"on\"|on».",
    ),
    (
        "not-a-number",
        "n(«\"4\"|4»). +!go : n(X) <- .print(X * 2).",
        "",
    ),
    (
        "bound-twice",
        "n(4). +!go : n(X) <- «X = X + 1; .print(X)|Y = X + 1; .print(Y)».",
        "",
    ),
    (
        "bound-twice",
        "+!go <- X = 1; .print(X); «X = 2; .print(X)|Y = 2; .print(Y)».",
        "",
    ),
    (
        "bound-twice",
        "+!go <- .random(X); .print(X); «.random(X); .print(X)|.random(Y); .print(Y)».",
        "",
    ),
    (
        "used-once",
        "+!go <- !pay(1). +!pay(Sum) <- !log(«Amount|Sum»). +!log(_).",
        "",
    ),
    ("used-once", "+!go <- «Total|_Total» = 1 + 2.", ""),
    ("no-environment", "+!go <- «print|.print»(hi).", ""),
    ("no-environment", "+!go <- «walk|!walk». +!walk.", ""),
    (
        "stray-step",
        "+!go <- .print(1)«.|;»\n   !walk.\n+!walk.",
        "",
    ),
];

fn version(text: &str, side: usize) -> String {
    let parts = text.split(['«', '»']).enumerate();
    let chosen = parts.map(|(at, part)| {
        if at % 2 == 1 {
            part.split('|').nth(side).unwrap()
        } else {
            part
        }
    });
    String::from_iter(chosen).replace('¦', "|")
}

#[test]
fn each_slip_gets_its_one_warning_and_the_right_program_none() {
    for (lint, a, b) in SLIPS {
        assert_eq!(pair(&version(a, 0), &version(b, 0)), [*lint], "{a} {b}");
        assert_eq!(pair(&version(a, 1), &version(b, 1)), [""; 0], "{a} {b}");
    }
}

#[test]
fn the_suggested_edit_ends_the_warning() {
    let mut mended = 0;
    for (_, a, b) in SLIPS {
        let folder = project(&[
            PAIR,
            ("a.asl", &format!("!go.\n{}", version(a, 0))),
            ("b.asl", &version(b, 0)),
        ]);
        let finding: Value =
            serde_json::from_str(&ragent(folder.path(), &["check", "--json"]).out).unwrap();
        let Some(file) = finding["edit"]["file"].as_str() else {
            continue;
        };
        let (path, at) = (folder.path().join(file), |key: &str| {
            finding["edit"][key].as_u64().unwrap() as usize - 1
        });
        let mut lines = Vec::from_iter(
            fs::read_to_string(&path)
                .unwrap()
                .lines()
                .map(str::to_owned),
        );
        lines[at("line")].replace_range(
            at("column")..at("end_column"),
            finding["edit"]["text"].as_str().unwrap(),
        );
        fs::write(path, lines.join("\n")).unwrap();
        assert_eq!(
            ragent(folder.path(), &["check", "--json"]).out,
            "",
            "{lines:?}"
        );
        mended += 1;
    }
    assert!(mended >= 25, "{mended}");
}

#[test]
fn what_may_come_at_run_time_gets_no_warning() {
    for (a, b) in [
        ("+!go <- T =.. [ready, [], []]; +T. +ready.", ""),
        (
            "+!go <- .concat(\"rea\", \"dy\", S); .term2string(T, S); .send(b, tell, T).",
            "+ready.",
        ),
        (
            "+!go <- for (.member(F, [p(1), q])) { +F }. +p(N) : q <- .print(N).",
            "",
        ),
        (
            "+!go <- .send(b, inform, ready).",
            "+!kqml_received(_, inform, C, _) <- +C. +ready.",
        ),
        (
            "+!go <- .send(b, tellHow, {+!work <- +done}); .send(b, achieve, work).",
            "+done.",
        ),
        (
            "+!go <- .send(b, askOne, price(_)). +price(P) <- .print(P).",
            "price(3).",
        ),
        (
            "+!go <- .send(b, askOne, price(_), P); .print(P).",
            "+?price(3).",
        ),
        (
            "+!go <- .at(\"now +1 s\", {+tick}); .signal({+tock}). +tick. +tock.",
            "",
        ),
        (
            "+!go <- .create_agent(c, \"b.asl\"); .send(c, achieve, work).",
            "+!work.",
        ),
        (
            "+!go <- .concat(w, 1, N); .create_agent(N, \"b.asl\"); .send(w1, achieve, work).",
            "+!work.",
        ),
        (
            "+!go <- .send(b, tell, any(1)).",
            "+Belief[source(a)] <- .print(Belief).",
        ),
        (
            "mode(fast). +!go : mode(slow). +!go : mode(M) & M == careful. +!go.",
            "",
        ),
        (
            "best(none). +!go : best(B) & B \\== none <- .send(B, tell, hi). +!go.",
            "",
        ),
        ("+!go : not done <- +result(1). +!spare.", ""),
        ("+!go <- !f(X); X = 1; .print(X). +!f(_).", ""),
        (
            "+!go <- !f(X); if (X == 2) { .print(X) }. +!f(\"2\") <- .fail. -!f(_).",
            "",
        ),
        (
            "+!go <- .df_subscribe(tea). +provider(A, _) <- .print(A). +jag_shutting_down(_).",
            "",
        ),
        (
            "full :- p. p. +!go <- !full. { begin bc(full) } +!full. { end }",
            "",
        ),
    ] {
        assert_eq!(pair(a, b), [""; 0], "{a} {b}");
    }
}

#[test]
fn what_an_environment_or_a_test_names_gets_no_warning() {
    let agent = ("a.asl", "+dirty(Room) : battery <- suck(Room).");
    let manifest = (
        "mas.toml",
        "[agents.a]\n[environment]\ncommand = ['python3', 'world.py']",
    );
    assert_eq!(
        lints(&[
            agent,
            manifest,
            ("world.py", "PERCEPTS = [\"dirty(hall)\"]")
        ]),
        [""; 0]
    );
    let misspelt = ("a.asl", "+dirtty(Room) <- suck(Room).");
    assert_eq!(
        lints(&[
            misspelt,
            manifest,
            ("world.py", "PERCEPTS = [\"dirty(hall)\"]")
        ]),
        ["unknown-belief"]
    );

    let alone = ("mas.toml", "[agents.a]");
    assert_eq!(
        lints(&[agent, alone]),
        ["unknown-belief", "unknown-belief", "no-environment"]
    );
    let scenario = (
        "a.scenario",
        ":load mas.toml\n:test t\n:action suck(_)\n:percept +dirty(hall); +battery",
    );
    assert_eq!(lints(&[agent, alone, scenario]), [""; 0]);
    assert_eq!(findings(&[agent], "a.asl"), [""; 0]);
}

#[test]
fn shared_code_is_right_if_it_suits_one_of_its_agents() {
    let files = |beliefs| {
        [
            ("a.asl", "!go. +!go : leader <- .print(1). +!go."),
            ("m.mas2j", beliefs),
        ]
    };
    assert_eq!(
        lints(&files("MAS m { agents: a [beliefs=\"leader\"]; b a.asl; }")),
        [""; 0]
    );
    assert_eq!(
        lints(&files("MAS m { agents: a; b a.asl; }")),
        ["unknown-belief"]
    );
}

#[test]
fn a_system_in_which_nothing_starts_is_reported() {
    assert_eq!(
        lints(&[PAIR, ("a.asl", "+!start <- .print(1)."), ("b.asl", "")]),
        ["unused-plan"]
    );
}

const JOB: &str = "Job { roles Boss, Worker, Clerk
  parameters out ID key, out task, out outcome
  private result
  Boss -> Worker: ask[out ID key, out task]
  Worker -> Boss: answer[in ID key, in task, out result]
  Boss -> Clerk: file[in ID key, in result, out outcome] }";
const BOSS: &str = "{ include(\"std/deadlines.asl\") }\n!go.
+!go <- !attempt(ask[id(I), task(sweep), receiver(worker)]); !deadline(I, 1000, answer[id(I)]).
+answer[id(I), result(done)] <- !attempt(file[id(I), outcome(ok)]).
+completed(job(_, _, Outcome)) <- .print(Outcome).";
const WORKER: &str =
    "+enabled(answer[id(I), task(sweep)]) <- !attempt(answer[id(I), result(done)]).";

#[test]
fn each_edit_of_a_protocol_points_at_what_it_breaks() {
    let after = |edits: &[(&str, &str)]| {
        let manifest = "protocols = ['p.bspl']\nagents.boss.roles = ['Boss']\nagents.worker.roles = ['Worker']\nagents.clerk.roles = ['Clerk']";
        let [protocol, boss, worker] = [JOB, BOSS, WORKER].map(|text| {
            edits
                .iter()
                .fold(text.to_owned(), |text, (a, b)| text.replace(a, b))
        });
        let mut found = lints(&[
            ("mas.toml", manifest),
            ("p.bspl", &protocol),
            ("boss.asl", &boss),
            ("worker.asl", &worker),
            ("clerk.asl", ""),
        ]);
        found.dedup();
        found
    };
    assert_eq!(after(&[]), [""; 0]);
    assert_eq!(
        after(&[("!go.", "+enabled(ask(out, out)[receiver(out)]) <- !go.")]),
        [""; 0]
    );
    assert_eq!(after(&[("Job {", "Work {")]), ["unknown-protocol"]);
    assert_eq!(
        after(&[("1000, answer", "1000, reply")]),
        ["unknown-message"]
    );
    assert_eq!(
        after(&[("receiver(worker)", "receiver(clerk)")]),
        ["wrong-role"]
    );
    assert_eq!(
        after(&[("Boss -> Worker", "Boss -> Clerk")]),
        ["wrong-role", "dead-message"]
    );
    assert_eq!(
        after(&[("result(done)] <-", "result(\"done\")] <-")]),
        ["never-matches"]
    );
    assert_eq!(
        after(&[("task(sweep)]) <-", "task(swep)]) <-")]),
        ["never-matches"]
    );
    let rival = (
        "outcome] }",
        "outcome]\n Worker -> Clerk: quit[in ID key, out outcome] }",
    );
    assert_eq!(after(&[rival]), ["unsafe-protocol"]);
    let choice = ("private result", "private result, choice");
    let dead_end = (
        "in task, out result]",
        "in task, out result, nil choice]\n Worker -> Boss: sulk[in ID key, out choice, nil result]",
    );
    assert_eq!(after(&[choice, dead_end]), ["stuck-protocol"]);

    let step = (
        "in task, out result]",
        "in task, in choice, out result]\n Worker -> Boss: begin[in ID key, out choice]",
    );
    let way_out = (
        "out outcome] }",
        "out outcome]\n Boss -> Clerk: drop[in ID key, out outcome] }",
    );
    let taken = (
        "+completed",
        "+expired(I) <- !attempt(drop[id(I), outcome(late)]).\n+completed",
    );
    assert_eq!(after(&[choice, step, way_out, taken]), ["never-sent"]);
}

#[test]
#[ignore = "needs ../shared"]
fn every_given_slip_and_fault_fails_the_check_and_the_correct_shop_passes() {
    let slips = fs::read_dir(repository("../shared/mistakes"))
        .unwrap()
        .map(|it| it.unwrap().path());
    let faults = ["never-sent", "renamed-protocol", "stale-deadline"]
        .map(|it| repository("../shared/faults").join(it));
    for folder in slips.chain(faults) {
        let ran = ragent(&folder, &["check", "--deny-warnings"]);
        assert_eq!(
            ran.status == 0,
            folder.ends_with("good"),
            "{folder:?}: {ran:?}"
        );
    }
}
