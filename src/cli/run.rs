//! `ragent run`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::listen::Listening;
use super::supervisor::Supervisor;
use super::terminal::{DOES_NOT_LOAD, Terminal, print_aside};
use super::{log, render, values};
use crate::durable::{DurableLink, Options};
use crate::project::{Given, Project};
use crate::runner::{Console, Runner};
use crate::syntax::Diagnostic;
use crate::threads::thread_count;
use crate::world::{Clock, World};

/// Run a project until `.stopMAS`, or until nothing more can happen
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent run\n  ragent run auction.mas2j --seed 7\n  ragent run hello.asl --virtual-time\n  ragent run --listen 8080 --state shop.state"
)]
pub(super) struct Run {
    /// A mas.toml, a Jason .mas2j, a JaCaMo .jcm, one .asl file, or a folder with a project file
    #[arg(default_value = ".", hide_default_value = true)]
    file: PathBuf,
    /// Fixes every random draw
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Give a parameter of mas.toml another value
    #[arg(long, value_name = "NAME=VALUE", value_parser = values::assignment)]
    set: Vec<(String, String)>,
    /// End the run when its clock shows this much time, such as 60s
    #[arg(long, value_name = "TIME", value_parser = values::time)]
    until: Option<u64>,
    /// Exit with status 1 if a goal fails unhandled, or the environment does
    #[arg(long)]
    strict: bool,
    /// How many threads run agents; the outcome is the same with any number [default: one per core]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// Jump over waits instead of sleeping through them
    #[arg(long)]
    virtual_time: bool,
    /// At the end, show which plans, rules and queries took the time
    #[arg(long)]
    profile: bool,
    /// Write what the agents do to this file, as JSON lines for `ragent draw`
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Keep the agents in this directory, and go on from there after any end or crash
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
    /// Run only the agents of this node of mas.toml, and reach the others through NATS
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// At the end, report messages, enactments, violations and queue lengths
    #[arg(long)]
    stats: bool,
    /// End with an error when the run takes this much memory [default: that of mas.toml, or most of what is available]
    #[arg(long, value_name = "MEGABYTES")]
    max_memory: Option<NonZeroU32>,
    /// Serve HTTP on this port of loopback, or on HOST:PORT, until `.stopMAS` or a signal; the token is RAGENT_TOKEN
    #[arg(long, value_name = "PORT")]
    listen: Option<String>,
    /// How to write what is printed and reported
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    log_format: log::Format,
}

impl Run {
    pub fn execute(self) -> u8 {
        self.log_format.adopt();
        let Some(supervisor) = Supervisor::start(self.max_memory, 0) else {
            return 1;
        };
        let mut diagnostics = Vec::new();
        let (listening, files) = Listening::on(self.listen.as_deref());
        let given = Vec::from_iter(
            self.set
                .iter()
                .cloned()
                .map(|(name, text)| (name, Given::Text(text))),
        );
        let project = Project::open_with(&files, &self.file, &given, &mut diagnostics);
        supervisor.guard(&project.sources.limits);
        let clock = if self.virtual_time {
            Clock::Virtual(0)
        } else {
            Clock::real()
        };
        let mut world = project.world(self.seed, clock, &mut diagnostics);
        if render::report_all(&diagnostics) {
            return DOES_NOT_LOAD;
        }
        if let Some(error) = supervisor.error() {
            render::report(&error);
            world.leak_agents();
            return 1;
        }
        let status = self.run(&project, world, listening, &supervisor);
        status.inspect_err(render::report).unwrap_or(DOES_NOT_LOAD)
    }

    /// The error is for a run that could not begin.
    fn run(
        &self,
        project: &Project,
        mut world: World,
        listening: Listening,
        supervisor: &Supervisor,
    ) -> Result<u8, Diagnostic> {
        let options = Options {
            state: self.state.as_deref(),
            node: self.node.as_deref(),
            stats: self.stats,
            listens: self.listen.is_some(),
            interrupted: supervisor.catch(&[SIGINT, SIGTERM]),
        };
        let clients = listening.open(project, &world, options.node, supervisor.watch())?;
        let link = DurableLink::open(project, &mut world, &options).map_err(|error| *error)?;
        let threads = thread_count(self.threads);
        let (mut runner, mut terminal) = (Runner::new(world, threads), Terminal::new());
        let backend = project.start_environment()?;
        if let Some(path) = &self.trace {
            runner.world_mut().begin_trace(path)?;
        }
        if let Some(backend) = backend {
            runner.start_environment(backend);
        }
        runner.end_at(self.until);
        let profile = self.profile.then(|| runner.profile());
        let (mut status, link) = clients.serve_during(&mut runner, &mut terminal, link)?;
        status = status.max(u8::from(self.strict && terminal.has_reported_error()));
        supervisor.error().inspect(|error| terminal.report(error));
        profile.inspect(|profile| print_aside(&profile.report()));
        if let Err(error) = runner.world_mut().end_trace() {
            render::report(&error);
            status = status.max(1);
        }
        link.stats(runner.world_mut())
            .inspect(|report| print_aside(report));
        // The process is about to end, so nothing is freed. That saves up to 3% of a run.
        runner.world_mut().leak_agents();
        link.abandon();
        Ok(terminal.finish(status))
    }
}
