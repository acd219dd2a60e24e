//! `ragent run`.

use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;

use signal_hook::consts::{SIGINT, SIGTERM};

use super::render;
use super::supervisor::Supervisor;
use super::terminal::{DOES_NOT_LOAD, Terminal};
use crate::durable::{DurableLink, Options};
use crate::project::Project;
use crate::runner::{Console, Runner};
use crate::sources::disk;
use crate::world::Clock;

/// Run a project until `.stopMAS`, or until nothing more can happen
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  ragent run\n  ragent run auction.mas2j --seed 7\n  ragent run hello.asl --virtual-time"
)]
pub(super) struct Run {
    /// A mas.toml, a Jason .mas2j, one .asl file, or a folder with a project file
    #[arg(default_value = ".", hide_default_value = true)]
    file: PathBuf,
    /// Fixes every random draw
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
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
}

impl Run {
    pub fn execute(self) -> u8 {
        let Some(supervisor) = Supervisor::start(self.max_memory, 0) else {
            return 1;
        };
        let mut diagnostics = Vec::new();
        let project = Project::open(&disk(), &self.file, &mut diagnostics);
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
        let options = Options {
            state: self.state.as_deref(),
            node: self.node.as_deref(),
            stats: self.stats,
            interrupted: supervisor.catch(&[SIGINT, SIGTERM]),
        };
        let mut link = match DurableLink::open(&project, &mut world, &options) {
            Ok(link) => link,
            Err(error) => {
                render::report(&error);
                return DOES_NOT_LOAD;
            }
        };
        let threads = self
            .threads
            .or_else(|| std::thread::available_parallelism().ok())
            .map_or(1, NonZeroUsize::get);
        let (mut runner, mut terminal) = (Runner::new(world, threads), Terminal::new());
        match project.start_environment() {
            Ok(backend) => backend
                .into_iter()
                .for_each(|backend| runner.start_environment(backend)),
            Err(error) => {
                render::report(&error);
                return DOES_NOT_LOAD;
            }
        }
        if let Some(Err(error)) = self
            .trace
            .as_ref()
            .map(|path| runner.world_mut().begin_trace(path))
        {
            render::report(&error);
            return DOES_NOT_LOAD;
        }
        let profile = self.profile.then(|| runner.profile());
        let mut status = runner.run_linked(&mut terminal, &mut link);
        supervisor.error().inspect(|error| terminal.report(error));
        profile.inspect(|profile| super::terminal::print_aside(&profile.report()));
        if let Err(error) = runner.world_mut().end_trace() {
            render::report(&error);
            status = status.max(1);
        }
        link.stats(runner.world_mut())
            .iter()
            .for_each(|report| super::terminal::print_aside(report));
        // The process is about to end, so nothing is freed. That saves up to 3% of a run.
        runner.world_mut().leak_agents();
        link.abandon();
        terminal.finish(status)
    }
}
