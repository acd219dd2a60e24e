//! Joins a run to its store, to other nodes, to agents over UDP and to signals.
//!
//! One rule orders everything. What agents have done becomes visible (printed, sent, acted on, or
//! acknowledged) only at a release, and a release first commits the world, if there is a store.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use super::backlog::Backlog;
use super::desk::Desk;
use super::signals::Signals;
use super::stats::Stats;
use super::store::Store;
use crate::net::{Fallible, Intake, Node, Udp, keep_own_agents};
use crate::project::Project;
use crate::runner::Link;
use crate::snapshot::Post;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Bell, Origins, Output, World};

/// Agents that never rest are committed this often at most, and so that commits take a fifth of the time.
const SHORTEST_GROUP: Duration = Duration::from_millis(10);
const WORK_PER_COMMIT: u32 = 4;

pub(crate) struct Options<'a> {
    pub state: Option<&'a Path>,
    pub node: Option<&'a str>,
    pub stats: bool,
    /// The run serves clients.
    pub listens: bool,
    /// Set by a signal.
    pub interrupted: Arc<AtomicBool>,
}

pub(crate) struct DurableLink {
    origins: Origins,
    /// See [`Post::incarnation`].
    incarnation: u64,
    store: Option<Store>,
    node: Option<Node>,
    udp: Option<Udp>,
    desk: Desk,
    /// It has a store, peers or clients.
    is_connected: bool,
    /// How many commits there have been, and how long they took together.
    commits: (u64, Duration),
    signals: Signals,
    intake: Intake,
    backlog: Option<Backlog>,
    /// Outputs that wait for the next release.
    held: Vec<Output>,
    /// Whether mail has come or gone that must be committed.
    has_new_mail: bool,
    next_commit: Instant,
    closing_since: Option<Instant>,
    stats: Option<Stats>,
}

impl DurableLink {
    /// The world must be fresh from the project. It is then that of this node, as it was last stored.
    pub fn open(project: &Project, world: &mut World, options: &Options) -> Fallible<DurableLink> {
        let has_peers = options.node.is_some() || project.deployment.udp.is_some();
        if has_peers && world.clock().is_virtual() {
            return Err(Diagnostic::error(
                "virtual time cannot be shared with agents in other processes",
            )
            .into());
        }
        if options.listens && world.clock().is_virtual() {
            let error = Diagnostic::error(
                "clients live on real time, so --listen cannot go with --virtual-time",
            );
            return Err(error
                .hint("in a scenario, the test's lines play an outside agent")
                .into());
        }
        let mut link = DurableLink {
            desk: Desk::default(),
            is_connected: has_peers || options.state.is_some() || options.listens,
            commits: Default::default(),
            origins: Origins::default(),
            incarnation: 0,
            store: None,
            node: None,
            udp: None,
            signals: Signals::new(options.interrupted.clone()),
            intake: Intake::default(),
            backlog: None,
            held: Vec::new(),
            has_new_mail: false,
            next_commit: Instant::now(),
            closing_since: None,
            stats: options.stats.then(Stats::default),
        };
        if has_peers || options.state.is_some() {
            link.connect(project, world, options, has_peers)?;
        }
        Ok(link)
    }

    fn connect(
        &mut self,
        project: &Project,
        world: &mut World,
        options: &Options,
        has_peers: bool,
    ) -> Fallible<()> {
        world.anchor_clock();
        self.origins = Origins::of(world);
        let mut post = Post {
            node: options.node.map(Sym::new),
            ..Post::default()
        };
        if let Some(name) = &post.node {
            keep_own_agents(name, &project.deployment, world)?;
        }
        let mut is_resumed = false;
        if let Some(path) = options.state {
            let (store, stored) = Store::open(path, world, &self.origins)?;
            is_resumed = stored.is_some();
            if let Some((stored, desk)) = stored {
                self.desk = desk;
                post = of_same_node(stored, &post, path)?;
            }
            self.store = Some(store);
        }
        let is_new = has_peers && post.incarnation == 0;
        self.incarnation = if is_new {
            (world.now() / 1000).max(1)
        } else {
            post.incarnation
        };
        world.set_incarnation(self.incarnation);
        if let Some(settings) = &project.deployment.udp {
            let mut udp = Udp::open(project, settings, world, &self.origins, self.signals.bell())?;
            udp.send_again(post.datagrams);
            self.udp = Some(udp);
        }
        if let Some(name) = post.node {
            let mut node = Node::open(
                name,
                self.incarnation,
                post.ledger,
                project,
                world,
                self.signals.bell(),
            )?;
            node.greet_peers(world)?;
            if is_new {
                node.renumber_messages(world, &self.origins);
            }
            node.admit_arrivals(world, &self.origins);
            self.node = Some(node);
        }
        self.backlog = Backlog::begin(world, self.node.is_some(), is_resumed);
        if world.is_out_of_memory() {
            return Ok(());
        }
        self.release(world)
    }

    fn take_in(&mut self, world: &mut World) -> Fallible<()> {
        if let Some(udp) = &mut self.udp {
            udp.take_in(world, &mut self.intake);
        }
        if let Some(node) = &mut self.node {
            self.has_new_mail |= node.take_in(world, &self.origins, &mut self.intake)?;
        }
        Ok(())
    }

    fn take_out(&mut self, world: &mut World) {
        if let Some(node) = &mut self.node {
            node.announce_listings(world);
        }
        for output in world.take_outputs() {
            match (output, &mut self.udp, &mut self.node) {
                (Output::Mail(message), Some(udp), _) if udp.reaches(&message.to) => {
                    self.has_new_mail = true;
                    udp.post(&message, world, &self.origins);
                }
                (Output::Mail(message), _, Some(node)) => {
                    self.has_new_mail = true;
                    node.post(message, world);
                }
                (Output::Notice(agent, notice), ..) => self.desk.note(&agent, *notice),
                (output, _, node) => {
                    if let Output::Gone(agent) = &output {
                        self.desk.note_death(agent);
                    }
                    node.iter_mut()
                        .for_each(|node| node.announce(&output, world));
                    self.held.push(output);
                }
            }
        }
        if let Some(node) = &mut self.node {
            node.send_departures(world, &self.origins);
        }
        self.held.extend(world.take_outputs());
    }

    fn is_release_due(&self, world: &World) -> bool {
        if self.store.is_none() {
            return true;
        }
        // Virtual time passes at once, so waiting for it is no rest.
        let rests = || !world.is_busy() && (!world.clock().is_virtual() || !self.held.is_empty());
        (!self.held.is_empty() || !self.is_committed(world))
            && (rests() || Instant::now() >= self.next_commit)
    }

    /// Whether a crash now would lose nothing that has happened.
    pub fn is_committed(&self, world: &World) -> bool {
        self.store.is_none()
            || !(self.has_new_mail || self.desk.has_changed() || world.has_changed())
    }

    fn release(&mut self, world: &mut World) -> Fallible<()> {
        if let Some(node) = &mut self.node {
            node.seal();
        }
        if let Some(store) = &mut self.store {
            let start = Instant::now();
            let post = Post {
                incarnation: self.incarnation,
                node: self.node.as_ref().map(|node| node.name().clone()),
                ledger: self
                    .node
                    .as_ref()
                    .map(Node::stored_ledger)
                    .unwrap_or_default(),
                datagrams: self.udp.as_ref().map(Udp::unsent).unwrap_or_default(),
            };
            let bytes = store.commit(world, &self.origins, &post, &mut self.desk)?;
            self.commits = (self.commits.0 + 1, self.commits.1 + start.elapsed());
            self.next_commit =
                Instant::now() + SHORTEST_GROUP.max(start.elapsed() * WORK_PER_COMMIT);
            if let Some(stats) = &mut self.stats {
                stats.count_commit(bytes);
            }
        }
        self.has_new_mail = false;
        self.held.extend(world.take_outputs());
        self.held
            .drain(..)
            .for_each(|output| world.push_output(output));
        if let Some(udp) = &mut self.udp {
            udp.send(world);
        }
        if let Some(node) = &mut self.node {
            node.release();
        }
        Ok(())
    }

    /// For a process that is about to end: closes the store, and frees nothing else.
    pub fn abandon(self) {
        std::mem::forget(self.origins);
        self.store.into_iter().for_each(Store::abandon);
    }

    /// The report of `--stats`.
    pub fn stats(&self, world: &World) -> Option<String> {
        let stats = self.stats.as_ref()?;
        Some(stats.report(world, &self.intake, self.udp.as_ref(), self.node.as_ref()))
    }
}

#[cfg(feature = "http")]
impl DurableLink {
    /// Like [`Link::wait`], and says whether all is so quiet that [`DurableLink::sleep`] may follow.
    pub fn doze(&self, pause: Duration) -> bool {
        !self.signals.wait(pause) && self.node.is_none() && self.udp.is_none()
    }

    /// Only the bell ends it early, so someone must ring that at a signal.
    pub fn sleep(&self, pause: Duration) {
        self.signals.sleep(pause);
    }

    pub fn desk(&mut self) -> &mut Desk {
        &mut self.desk
    }

    /// How many commits there have been, and how long they took together.
    pub fn commits(&self) -> (u64, Duration) {
        self.commits
    }
}

fn of_same_node(stored: Post, wanted: &Post, path: &Path) -> Fallible<Post> {
    if stored.node == wanted.node {
        return Ok(stored);
    }
    let describe = |post: &Post| {
        post.node.as_ref().map_or("a whole project".into(), |name| {
            format!("the node `{name}`")
        })
    };
    let message = format!(
        "{} holds the state of {}, not of {}",
        path.display(),
        describe(&stored),
        describe(wanted)
    );
    Err(Diagnostic::error(message)
        .hint("each node needs a directory of its own")
        .into())
}

impl Link for DurableLink {
    #[inline]
    fn exchange(&mut self, world: &mut World) -> Fallible<bool> {
        if self.is_connected {
            if world.is_out_of_memory() {
                return Ok(false);
            }
            self.take_in(world)?;
            if let Some(backlog) = self.backlog.take() {
                self.backlog = backlog.check(world, self.node.as_ref());
            }
            self.take_out(world);
            if self.is_release_due(world) {
                self.release(world)?;
            }
        }
        if let Some(stats) = &mut self.stats {
            stats.sample(world, self.node.as_ref());
        }
        Ok(!self.signals.is_interrupted())
    }

    fn is_open(&self) -> bool {
        self.node.is_some() || self.udp.as_ref().is_some_and(Udp::listens)
    }

    fn is_durable(&self) -> bool {
        self.store.is_some()
    }

    fn wait(&mut self, pause: Duration) {
        self.signals.wait(pause);
    }

    fn bell(&self) -> Bell {
        self.signals.bell()
    }

    fn is_interrupted(&self) -> bool {
        self.signals.is_interrupted()
    }

    fn close(&mut self, world: &mut World) -> Fallible<bool> {
        let Some(since) = self.closing_since else {
            self.closing_since = Some(Instant::now());
            self.take_out(world);
            if let (Some(node), Some(status)) = (&mut self.node, world.stopped()) {
                node.announce_stop(status);
            }
            return self.release(world).map(|()| false);
        };
        if let Some(node) = &mut self.node {
            if !node.may_end(since.elapsed(), self.signals.is_interrupted()) {
                self.signals.wait(Duration::from_millis(20));
                // With no store, an interrupted node leaves its mail on the server, for its next run.
                if self.store.is_none() && world.stopped().is_none() {
                    node.hear_server(world)?;
                } else if node.take_in(world, &self.origins, &mut self.intake)? {
                    self.release(world)?;
                }
                return Ok(false);
            }
            node.close(world, self.store.is_some());
        }
        self.udp.iter().for_each(|udp| udp.close(world));
        // The stop has had its effect, and the next run goes on from here.
        if world.stopped().is_some() {
            world.set_stop(None);
        }
        self.release(world).map(|()| true)
    }
}
