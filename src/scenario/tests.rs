//! Properties of the simulation, on small random systems.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::AtomicBool;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Bounds, Mode, Schedule, Screen, Session, Suite, Test, Trial, Verdict, parse_line};
use crate::agent::Visible;
use crate::syntax::{Diagnostic, asl};

const AGENTS: [&str; 3] = ["a", "b", "c"];

/// Agents whose plan for `m(N)` may send only higher numbers, so that every run ends.
#[derive(Clone, Debug)]
struct System {
    programs: Vec<String>,
    network: &'static str,
    invariant: String,
}

fn step(level: usize) -> impl Strategy<Value = String> {
    let agent = || prop::sample::select(&AGENTS[..]);
    prop_oneof![
        4 => (agent(), level + 1..4).prop_map(|(to, next)| format!(".send({to}, tell, m({next}))")),
        1 => (agent(), level + 1..4).prop_map(|(to, next)| format!(".send({to}, signal, m({next}))")),
        2 => Just(format!("-+last({level})")),
        2 => Just("+busy; -busy".to_owned()),
        1 => Just("if (not m(2)) { +early }".to_owned()),
        1 => Just(".wait(5)".to_owned()),
        1 => Just(".df_register(shop)".to_owned()),
        1 => Just(".df_search(shop, Shops); -+shops(Shops)".to_owned()),
    ]
}

fn system() -> impl Strategy<Value = System> {
    let plan = |level| {
        prop::collection::vec(step(level), 1..3)
            .prop_map(move |steps| format!("+m({level}) <- {}.\n", steps.join("; ")))
    };
    let program = (plan(0), plan(1), plan(2)).prop_map(|(a, b, c)| a + &b + &c);
    let networks = [
        "",
        ":network reorder",
        ":network reorder\n:network drop 0.5",
        ":network duplicate 0.5",
        ":network delay 7ms",
    ];
    let belief = || {
        prop::sample::select(
            &[
                "busy", "early", "last(1)", "last(2)", "m(2)", "m(3)", "not m(1)",
            ][..],
        )
    };
    let part = || {
        (prop::sample::select(&AGENTS[..]), belief())
            .prop_map(|(agent, belief)| format!("holds({agent}, {belief})"))
    };
    let invariant =
        (part(), part()).prop_map(|(first, second)| format!(":always not ({first} & {second})"));
    (
        prop::collection::vec(program, 3),
        prop::sample::select(networks.to_vec()),
        invariant,
    )
        .prop_map(|(programs, network, invariant)| System {
            programs,
            network,
            invariant,
        })
}

impl System {
    fn test(&self, with_invariant: bool) -> Test {
        let invariant = if with_invariant { &self.invariant } else { "" };
        let start = "a: .send(b, tell, m(0))\nb: .send(c, tell, m(1))\nc: .send(a, tell, m(1))";
        let script = format!("{}\n{invariant}\n{start}\n:run\n", self.network);
        let files = crate::sources::in_memory(&[
            ("mas.toml", "[agents.a]\n[agents.b]\n[agents.c]\n"),
            ("a.asl", &self.programs[0]),
            ("b.asl", &self.programs[1]),
            ("c.asl", &self.programs[2]),
            ("s.scenario", &script),
        ]);
        let mut diagnostics = Vec::new();
        let mut suite = Suite::open(&files, "s.scenario".as_ref(), &mut diagnostics);
        assert_eq!(diagnostics, []);
        suite.tests.remove(0)
    }
}

fn trial(mode: Mode, threads: usize) -> Trial<'static> {
    static NEVER: AtomicBool = AtomicBool::new(false);
    Trial {
        mode,
        threads,
        most_steps: 10_000,
        coverage: None,
        progress: &|_| {},
        interrupt: &NEVER,
    }
}

struct Unseen;

impl Screen for Unseen {
    fn say(&mut self, _: &str) {}

    fn report(&mut self, diagnostic: &Diagnostic) {
        panic!("{diagnostic}");
    }
}

fn type_in(session: &mut Session, text: &str) {
    session
        .execute(
            &parse_line(&asl::loose_text("input", text))
                .unwrap()
                .unwrap(),
            &mut Unseen,
        )
        .unwrap();
}

fn moment(session: &mut Session) -> (u64, u64, u64) {
    let (simulation, hasher) = (session.simulation_mut(), &mut DefaultHasher::new());
    let all = Visible {
        belief_order: true,
        ages: true,
        queues: true,
        numbers: true,
        times: true,
        ..Visible::default()
    };
    for agent in simulation.world().agents() {
        (agent.survey(&all).fingerprint, agent.next_timer()).hash(hasher);
    }
    for (at, parcel) in simulation.network().moving() {
        (at, simulation.identity(parcel)).hash(hasher);
    }
    simulation.hash_surroundings(true, hasher);
    (simulation.steps(), simulation.now(), hasher.finish())
}

fn config(cases: u32) -> Config {
    let cases = std::env::var("PROPTEST_CASES")
        .ok()
        .and_then(|cases| cases.parse().ok())
        .unwrap_or(cases);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config(16))]

    #[test]
    fn a_failure_replays_from_its_word_whatever_the_threads(system in system()) {
        let test = system.test(true);
        let told = |mode: Mode, threads| {
            let failure = trial(mode, threads).run(&test).counterexample?;
            Some((failure.schedule.to_string(), failure.story.iter().map(|note| (note.step, note.story())).collect::<Vec<_>>()))
        };
        let seeds = Mode::Seeds { first: 0, count: 8 };
        let alone = told(seeds.clone(), 1);
        prop_assert_eq!(&alone, &told(seeds.clone(), 2));
        prop_assert_eq!(&alone, &told(seeds, 8));
        let bounds = Bounds { states: Some(100), ..Bounds::default() };
        for (word, story) in [alone, told(Mode::Explore { seed: 0, bounds }, 1)].into_iter().flatten() {
            prop_assert_eq!(told(Mode::Once(word.parse().unwrap()), 1), Some((word, story)));
        }
    }

    #[test]
    fn going_back_and_stepping_again_gives_the_same_state(system in system(), seed in 0..100_u64, back in 0..60_u64) {
        let test = system.test(false);
        let mut session = Session::new(test.origin.clone(), Schedule::seeded(seed));
        test.lines[..test.lines.len() - 1].iter().for_each(|line| session.execute(line, &mut Unseen).unwrap());
        ["a: +!count(N) : N < 200 <- !count(N + 1).", "a: +!count(_).", ":run 3ms", "a: !count(0)", ":step 250", "b: +m(0)", ":step 20"]
            .iter()
            .for_each(|text| type_in(&mut session, text));
        let end = moment(&mut session);
        for back in [back, end.0 - back] {
            type_in(&mut session, &format!(":back {back}"));
            prop_assert_eq!(session.simulation_mut().steps(), end.0 - back);
            type_in(&mut session, &format!(":step {back}"));
            prop_assert_eq!(moment(&mut session), end);
        }
    }

    #[test]
    fn no_line_makes_the_parser_panic(text in r#"(:(run|why|hold|break|action|drop|beliefs|network delay) )?(a: )?(/\*)?[a-c1é:+!?@.,;()'"/*\\ \n<-]{0,14}"#) {
        for entry in super::entries::entries(&asl::loose_text("input", &text)) {
            prop_assert!(parse_line(&entry).err().is_none_or(|error| error.span().is_some()));
        }
    }
}

#[test]
fn a_comment_left_open_is_an_error_at_its_start() {
    for text in ["/* ²", ":run /*/ x\n:step\n", "a: !g /* é"] {
        let error = parse_line(&asl::loose_text("input", text)).err().unwrap();
        assert_eq!(
            (error.message.as_str(), error.span().unwrap().text()),
            ("this comment is never closed", "/*")
        );
    }
}

#[test]
fn the_reduction_sees_an_agent_half_done() {
    let system = |invariant: &str| System {
        programs: vec!["+m(_) <- +busy; -busy.".into(); 3],
        network: ":network reorder",
        invariant: invariant.into(),
    };
    // Only an order that the reduction would skip shows `b` busy after `a` has had its message and `c` has not.
    let watched =
        system(":always not (holds(b, busy) & holds(a, m(1)) & not holds(c, m(1)))").test(true);
    let explore = Mode::Explore {
        seed: 0,
        bounds: Bounds::default(),
    };
    assert!(trial(explore, 1).run(&watched).verdict == Verdict::Failed);
}
