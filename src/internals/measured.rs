//! The pieces of the interpreter that the benchmarks time alone.

use crate::agent::{Agent, Workspace};
use crate::project::Project;
use crate::syntax::asl::{self, Options};
use crate::term::{Bindings, Term};
use crate::world::{Clock, World};

/// One agent, run by hand.
#[derive(Clone)]
pub struct Lone {
    agent: Agent,
    world: std::rc::Rc<World>,
}

impl Lone {
    /// Panics if the source does not load.
    pub fn new(source: &str) -> Lone {
        Lone::load(source.as_bytes(), Project::empty(&crate::sources::disk()))
            .expect("the source loads")
    }

    pub(super) fn load(bytes: &[u8], project: Project) -> Option<Lone> {
        let world = project.world(0, Clock::Virtual(0), &mut Vec::new());
        let (program, diagnostics) = world
            .settings()
            .load_program(&[crate::syntax::decode("a.asl", bytes).ok()?], None);
        let agent = Agent::new(crate::term::Sym::new("a"), program.into(), &[], &[], 0);
        (!crate::syntax::has_errors(&diagnostics)).then(|| Lone {
            agent,
            world: world.into(),
        })
    }

    /// Runs at most this many cycles, and says how many it ran. Effects are dropped.
    pub fn run(&mut self, cycles: u32) -> u32 {
        self.agent
            .run(&self.world.view(), &mut Workspace::default(), cycles)
    }
}

/// Two terms that share their variables.
pub struct Pair(Term, Bindings);

impl Pair {
    /// `text` is `Left = Right`. Panics if it does not parse.
    pub fn new(text: &str) -> Pair {
        let term = asl::parse_term(&asl::loose_text("pair", text), &Options::default())
            .expect("it parses")
            .term;
        let mut bindings = Bindings::default();
        bindings.allocate(term.var_count());
        Pair(term, bindings)
    }

    /// Unifies them, and undoes that.
    pub fn unify(&mut self) -> bool {
        let mark = self.1.mark();
        let unified = matches!(self.0.args(), [left, right] if self.1.unify(left, 0, right, 0));
        self.1.undo(mark);
        unified
    }
}
