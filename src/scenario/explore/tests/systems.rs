//! Small random systems with timers, deadlines, crashes and an unreliable network.
//!
//! A plan of one level sends only messages of higher levels, so that every run ends.

use std::fmt;

use crate::scenario::schedule::mix;
use crate::scenario::suite::{Suite, Test};

const AGENTS: [&str; 3] = ["a", "b", "c"];
const LEVELS: u64 = 3;

const PROTOCOL: &str =
    "Job { roles Boss, Worker parameters out ID key, out task, out result private stop
    Boss -> Worker: job[out ID key, out task]
    Boss -> Worker: halt[in ID key, out stop]
    Worker -> Boss: done[in ID key, in task, out result, nil stop] }";

/// Steps that race in one way each. `#` stands for the plan's level, `X` for its message's value and `@` for some agent.
const THEMES: &[&[&str]] = &[
    &[
        "-+last(X)",
        "?last(L$); +saw(#, L$)",
        "+busy(X); -busy(X)",
        "if (not m(_, 1)) { +early(#, X) }",
    ],
    &[
        "+item(X)",
        "+item(X)",
        ".findall(Y$, item(Y$), All$); +items(#, All$)",
        "-item(_)",
    ],
    &[
        "+item(X)",
        "if (has(1)) { +ruled(#, X) }",
        ".concat(\"it\", \"em\", N$); B$ =.. [N$, [2], []]; if (B$) { +named(#, X) }",
    ],
    &[
        ".wait(item(1) | item(2), 20, T$); if (T$ < 20) { +woke(X); -+last(X) }",
        "+item(X)",
        "-item(X)",
    ],
    &[
        ".wait({ +item(_) }, 30, T$); if (T$ >= 30) { +late(X) }",
        "+item(X)",
        ".wait(10)",
    ],
    &[
        ".wait(10); -+last(X)",
        ".wait(20)",
        ".at(\"now +10 ms\", { +!note(X) })",
        "-+last(#)",
    ],
    &["!deadline(d(X), 30, item(X))", "+item(X)", ".wait(20)"],
    &[
        ".send(@, askOne, last(_), R$, 20); +told(X, R$)",
        "-+last(X)",
        ".wait(10)",
    ],
    &[
        "!!slow(X)",
        "if (.intend(slow(_))) { +running(X) }",
        ".drop_intention(slow(1))",
    ],
    &[
        "!!note(X)",
        ".current_intention(intention(I$, _)); +number(X, I$)",
    ],
    &[
        ".df_register(shop)",
        ".df_search(shop, S$); +shops(X, S$)",
        ".kill_agent(c)",
        ".kill_agent(c, 0.02)",
    ],
    &[
        ".add_plan({ +!hook <- +hooked }, self, begin)",
        "!hook",
        "?bag(B$); .queue.add(B$, X); .queue.head(B$, H$); +head(X, H$)",
    ],
    &[
        "!count",
        "?last(L$); -+last(L$ + X)",
        "(.wait(10) ||| .wait(item(1))); +forked(X)",
        "+item(X)",
        "!slow(X)[hard_deadline(10)]",
    ],
    &["!hire(X)", "!hire(X)", "!call_off(X)"],
    &["!hire(X)", "!hire(X)", "!inspect(X)"],
];

const LIBRARY: &str = r#"{ include("std/deadlines.asl") }
last(0). has(X) :- item(X). !start.
+!start <- .queue.create(B); +bag(B).
+!hook. +!note(X) <- -+last(X). +!slow(X) <- .wait(20); +finished(X).
@count[atomic] +!count <- ?last(L); -+last(L + 1).
-!_ <- +failed.
"#;

const BOSS: &str = "+!hire(X) <- !attempt(job[task(X)]).
+!call_off(X) : sent(job[id(I), task(X)]) <- !attempt(halt[id(I), stop(now)]). +!call_off(_).
+!inspect(X) <- !attempt(job(I, X)); .concat(\"\", I, Text); +id(X, Text).
+done[task(X)] <- +result(X).
";
const WORKER: &str = "+enabled(done[id(I)]) <- !attempt(done[id(I), result(ok)]).\n";
const BYSTANDER: &str =
    "+!hire(X) <- .send(a, achieve, hire(X)). +!call_off(X) <- .send(a, achieve, call_off(X)).
+!inspect(X) <- .send(a, achieve, inspect(X)).\n";

const NETWORKS: &[&str] = &[
    "",
    ":network reorder",
    ":network reorder",
    ":network delay 15ms",
    ":network delay 15ms\n:network reorder",
    ":network reorder\n:network drop 0.3",
    ":network duplicate 0.3",
    ":network delay 15ms\n:network drop 0.3\n:network duplicate 0.3",
];

const WATCHED: &[&str] = &[
    "busy(1)",
    "item(1)",
    "item(2)",
    "last(1)",
    "last(2)",
    "m(1, _)",
    "not m(0, 1)",
    "not m(0, 2)",
];

pub(super) struct System {
    seed: u64,
    programs: Vec<String>,
    script: String,
}

struct Dice(u64, u64);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.1 += 1;
        mix(self.0, self.1) % bound
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len() as u64) as usize]
    }

    fn send(&mut self, level: u64) -> String {
        let (to, next) = (
            self.pick(&AGENTS),
            level + 1 + self.below(LEVELS - level - 1),
        );
        format!(
            ".send({to}, {}, m({next}, X))",
            self.pick(&["tell", "signal"])
        )
    }

    fn plan(&mut self, steps: &[&str], level: u64) -> String {
        let mut step = |at: u64| match level + 1 < LEVELS && self.below(5) < 2 {
            true => self.send(level),
            false => (self.pick(steps).replace('#', &level.to_string()))
                .replace('$', &at.to_string())
                .replace('@', self.pick(&AGENTS)),
        };
        let body: Vec<String> = (0..2).map(&mut step).collect();
        format!(
            "+m({level}, X) <- {}.\n",
            body[..1 + self.below(2) as usize].join("; ")
        )
    }
}

impl System {
    pub fn random(seed: u64) -> System {
        let dice = &mut Dice(seed, 0);
        let mut steps = THEMES[seed as usize % THEMES.len()].to_vec();
        if dice.below(3) == 0 {
            steps.extend(dice.pick(THEMES));
        }
        let own = [
            BOSS.to_owned(),
            [WORKER, BYSTANDER].concat(),
            BYSTANDER.to_owned(),
        ];
        let programs = own.map(|own| {
            (0..LEVELS).fold(LIBRARY.to_owned() + &own, |text, level| {
                text + &dice.plan(&steps, level)
            })
        });
        let order = dice.pick(&["ordered", "free"]);
        let mut script = format!(":test {order}\n:run\n{}\n", dice.pick(NETWORKS));
        if dice.below(4) == 0 {
            let mut part = || format!("holds({}, {})", dice.pick(&AGENTS[..2]), dice.pick(WATCHED));
            script += &format!(":always not ({} & {})\n", part(), part());
        }
        let first = dice.pick(&AGENTS);
        for (value, to) in [
            (1, first),
            (
                2,
                if dice.below(3) > 0 {
                    first
                } else {
                    dice.pick(&AGENTS)
                },
            ),
        ] {
            script += &format!("{}: .send({to}, tell, m(0, {value}))\n", dice.pick(&AGENTS));
        }
        script += dice.pick(&[
            ":run\n",
            ":run\n",
            ":run 25ms\n",
            ":run 20ms\na: +m(1, 2)\n:run\n",
        ]);
        System {
            seed,
            programs: programs.into(),
            script,
        }
    }

    /// With one more message to start from.
    pub fn larger(&self) -> System {
        let (before, start) = self
            .script
            .split_at(self.script.find(": .send(").unwrap() - 1);
        System {
            script: format!("{before}c: .send(a, tell, m(0, 3))\n{start}"),
            programs: self.programs.clone(),
            seed: self.seed,
        }
    }

    /// In each, a bid races with a step of `a`, which later closes the tender in an atomic plan.
    pub fn with_two_tenders() -> System {
        let a = "+!tender(T) <- .send(b, tell, call(T)); if (bid(T)) { +quick(T) }; .wait(10); !close(T).
            @close[atomic] +!close(T) <- +closing(T); +closed(T); -closing(T).";
        let bidder = "+call(T) <- .send(a, tell, bid(T)).";
        System {
            seed: 0,
            programs: [a, bidder, bidder].map(String::from).into(),
            script: ":network reorder\na: !tender(1)\na: !tender(2)\n:run".into(),
        }
    }

    pub fn test(&self) -> Test {
        let files = crate::sources::in_memory(&[
            (
                "mas.toml",
                "protocols = ['job.bspl']\nagents.a.roles = ['Boss']\nagents.b.roles = ['Worker']\n[agents.c]",
            ),
            ("job.bspl", PROTOCOL),
            ("a.asl", &self.programs[0]),
            ("b.asl", &self.programs[1]),
            ("c.asl", &self.programs[2]),
            ("s.scenario", &self.script),
        ]);
        let mut diagnostics = Vec::new();
        let mut suite = Suite::open(&files, "s.scenario".as_ref(), &mut diagnostics);
        assert!(
            !crate::syntax::has_errors(&diagnostics),
            "{diagnostics:?}\n{self}"
        );
        suite.tests.remove(0)
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "system {}", self.seed)?;
        for (name, program) in AGENTS.iter().zip(&self.programs) {
            let plans = program.lines().filter(|line| line.starts_with("+m("));
            plans
                .into_iter()
                .try_for_each(|plan| writeln!(f, "{name}: {plan}"))?;
        }
        f.write_str(&self.script)
    }
}
