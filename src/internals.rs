//! Entry points for this repository's benchmarks and fuzz targets. They may change in any release.

use crate::agent::{Agent, Workspace};
use crate::syntax::asl::{self, Options};
use crate::system::{Clock, Project, World};
use crate::term::{Bindings, Source, Term, plan_text};

/// One agent, run by hand.
#[derive(Clone)]
pub struct Lone {
    agent: Agent,
    world: std::rc::Rc<World>,
}

impl Lone {
    /// Panics if the source does not load.
    pub fn new(source: &str) -> Lone {
        Lone::load(source.as_bytes(), Project::default()).expect("the source loads")
    }

    fn load(bytes: &[u8], project: Project) -> Option<Lone> {
        let world = project.world(0, Clock::Virtual(0), &mut Vec::new());
        let (program, diagnostics) =
            world.society.load_program(&[crate::syntax::decode("a.asl", bytes).ok()?]);
        let agent = Agent::new(crate::term::Sym::new("a"), program.into(), &[], &[], 0);
        (!crate::syntax::has_errors(&diagnostics)).then(|| Lone { agent, world: world.into() })
    }

    /// Runs at most this many cycles, and says how many it ran. Effects are dropped.
    pub fn run(&mut self, cycles: u32) -> u32 {
        self.agent.run(&self.world.view(), &mut Workspace::default(), cycles)
    }
}

/// Two terms that share their variables.
pub struct Pair(Term, Bindings);

impl Pair {
    /// `text` is `Left = Right`. Panics if it does not parse.
    pub fn new(text: &str) -> Pair {
        let term =
            asl::parse_term(&asl::loose_text("pair", text), &Options::default()).expect("it parses").term;
        let mut bindings = Bindings::default();
        bindings.allocate(term.var_count());
        Pair(term, bindings)
    }

    /// Unifies them, and undoes that.
    pub fn unify(&mut self) -> bool {
        let mark = self.1.mark();
        let unified = self.1.unify(&self.0.args()[0], 0, &self.0.args()[1], 0);
        self.1.undo(mark);
        unified
    }
}

/// Parses AgentSpeak, and gives the number of clauses. Each must print, and each error must lie inside the text.
pub fn parse_agentspeak(text: &str) -> usize {
    let (items, diagnostics) = asl::parse_program(&Source::new("a.asl", text), &Options::default());
    assert!(
        diagnostics.iter().flat_map(|found| &found.labels).all(|(span, _)| span
            .source
            .text
            .get(span.range())
            .is_some())
    );
    items
        .iter()
        .filter(|item| !matches!(item, asl::Item::Plan(plan) if plan_text(&plan.term).is_empty()))
        .count()
}

/// Loads any bytes as an agent and, if they load, runs it briefly under small limits.
pub fn run_agentspeak(bytes: &[u8]) {
    let mut project = Project::default();
    for name in ["term_depth", "term_size", "goal_depth", "rule_depth", "query_steps", "intentions"] {
        project.disk.limits.named(name).into_iter().for_each(|limit| *limit = 500);
    }
    // The program must not read the machine's files.
    let reads_files = |word: &[u8]| bytes.windows(word.len()).any(|window| window == word);
    if !reads_files(b"include")
        && !reads_files(b"list_files")
        && !bytes.contains(&0)
        && let Some(mut lone) = Lone::load(bytes, project)
    {
        (0..4).for_each(|_| drop(lone.run(100)));
    }
}

/// Parses any text as a Jason project.
pub fn parse_mas2j(text: &str) {
    crate::syntax::mas2j::parse_mas2j(&Source::new("p.mas2j", text));
}
