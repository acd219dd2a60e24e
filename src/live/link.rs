//! Joins a run to its clients: their jobs enter between rounds, and their replies leave after a commit.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::Receiver;

use super::access::Callers;
use super::audience::Audience;
use super::door::{Door, Job};
use super::office::Office;
use super::openapi;
use super::server::{Server, Socket};
use super::service::{Beginnings, Service};
use crate::durable::DurableLink;
use crate::memory::Watch;
use crate::net::Fallible;
use crate::project::Project;
use crate::runner::Link;
use crate::sources::Remembering;
use crate::syntax::Diagnostic;
use crate::world::step::Budget;
use crate::world::{Bell, Origins, World};

/// Then the agents have a round, however many clients wait.
const JOBS_AT_ONCE: usize = 256;
/// While the run is paused, no round comes to bring on the commit that replies wait for.
const UNTIL_COMMIT: Duration = Duration::from_millis(5);

/// All that may go wrong in starting to listen, done before any state is touched.
pub(crate) struct Opening {
    socket: Socket,
    callers: Callers,
    beginnings: Beginnings,
    /// The operator's, if the environment has none.
    pub made_up_token: Option<String>,
}

impl Opening {
    /// The world must be fresh from the project, which was read through `files`.
    pub fn new(
        address: &str,
        (project, files): (&Project, Arc<Remembering>),
        world: &World,
        node: Option<&str>,
    ) -> Result<Opening, Diagnostic> {
        let (callers, made_up_token) = Callers::of(project, node)?;
        let cannot = |why| Diagnostic::error(format!("cannot listen on {address}: {why}"));
        Ok(Opening {
            socket: Socket::bind(address).map_err(cannot)?,
            callers,
            beginnings: Beginnings {
                project: project.path.clone(),
                sources: project.sources.clone(),
                files,
                origins: Origins::of(world),
            },
            made_up_token,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.socket.address
    }

    /// `render` makes a report into the text that an attached REPL shows.
    pub fn serve(
        self,
        link: DurableLink,
        (world, watch): (&World, &'static Watch),
        render: fn(&Diagnostic) -> String,
    ) -> Result<LiveLink, Diagnostic> {
        let (door, jobs) = Door::new(link.bell());
        let server = self.socket.serve(Service {
            door,
            callers: self.callers,
            openapi: openapi::describe(world),
            beginnings: Arc::new(self.beginnings),
            viewer: Default::default(),
            statuses: Default::default(),
        });
        Ok(LiveLink {
            signals_ring: ring_at_signals(link.bell()),
            watch,
            office: Office::new(link, Audience::new(render)),
            jobs,
            server: server
                .map_err(|why| Diagnostic::error(format!("cannot start a thread: {why}")))?,
        })
    }
}

pub(crate) struct LiveLink {
    office: Office,
    jobs: Receiver<Job>,
    server: Server,
    /// If not, the run must keep waking to look for them.
    signals_ring: bool,
    watch: &'static Watch,
}

/// Says whether it could be arranged.
#[cfg(unix)]
fn ring_at_signals(bell: Bell) -> bool {
    use signal_hook::consts::{SIGINT, SIGTERM};

    signal_hook::iterator::Signals::new([SIGINT, SIGTERM]).is_ok_and(|mut signals| {
        let ring = move || signals.forever().for_each(|_| bell.ring());
        std::thread::Builder::new().spawn(ring).is_ok()
    })
}

#[cfg(not(unix))]
fn ring_at_signals(_: Bell) -> bool {
    false
}

impl LiveLink {
    /// Ends the server. What is still held has not been committed, so its clients hear only that the run has ended.
    pub fn finish(mut self) -> DurableLink {
        self.office.dismiss();
        drop(self.jobs);
        self.server.stop();
        self.office.link
    }

    fn overhear(&mut self, world: &World) {
        self.office.audience.overhear(world);
        self.office.audience.begin_outputs();
        self.office.overhear(world);
    }
}

impl Link for LiveLink {
    fn exchange(&mut self, world: &mut World) -> Fallible<bool> {
        if world.is_out_of_memory() {
            return Ok(false);
        }
        // No agent would act on what came now.
        let is_ending = world.stopped().is_some() || self.is_interrupted();
        for job in self
            .jobs
            .try_iter()
            .take(if is_ending { 0 } else { JOBS_AT_ONCE })
        {
            job(&mut self.office, world);
        }
        self.overhear(world);
        if self.office.audience.is_there() {
            self.office.audience.end_steps_if_done(world);
            self.office.audience.part_with_the_silent(world);
        }
        let goes_on = self.office.link.exchange(world)?;
        self.office.release(world);
        Ok(goes_on)
    }

    fn is_open(&self) -> bool {
        true
    }

    fn is_durable(&self) -> bool {
        self.office.link.is_durable()
    }

    fn wait(&mut self, pause: Duration) {
        if !self.jobs.is_empty() {
            return;
        }
        let (link, start) = (&self.office.link, Instant::now());
        if self.office.holds_replies() {
            link.doze(pause.min(UNTIL_COMMIT));
        } else if link.doze(pause) && self.signals_ring && !self.office.audience.is_there() {
            let left = pause.saturating_sub(start.elapsed());
            self.watch.rest_during(|| link.sleep(left));
        }
    }

    fn bell(&self) -> Bell {
        self.office.link.bell()
    }

    fn is_interrupted(&self) -> bool {
        self.office.link.is_interrupted()
    }

    fn begin_round(&mut self, world: &World) -> Option<Budget> {
        let budget = self.office.audience.begin_round();
        match budget {
            Some(_) => self.office.rounds += 1,
            None if world.has_outputs() => {}
            None => self.wait(Duration::MAX),
        }
        budget
    }

    fn close(&mut self, world: &mut World) -> Fallible<bool> {
        let is_closed = self.office.link.close(world)?;
        self.office.release(world);
        Ok(is_closed)
    }
}
