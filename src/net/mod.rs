//! Runs that outlast a process or span several: the store, UDP and NATS, joined in one [`Link`].
//!
//! One rule orders everything. What agents have done becomes visible (printed, sent, acted on, or
//! acknowledged) only at a release, and a release first commits the world, if there is a store.

mod border;
mod broker;
#[cfg(any(test, feature = "internals"))]
pub(crate) mod fuzz;
mod json;
mod ledger;
#[cfg(feature = "nats")]
mod nats;
mod node;
mod outbox;
mod signals;
mod stats;
mod udp;

use std::net::SocketAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use self::ledger::Ledger;
use self::node::Node;
use self::signals::Signals;
use self::stats::Stats;
use self::udp::Udp;
use crate::agent::Message;
use crate::project::Project;
use crate::runner::Link;
use crate::store::{self, Origins, Store};
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Output, World};

/// Agents that never rest are committed this often at most, and so that commits take a fifth of the time.
const SHORTEST_GROUP: Duration = Duration::from_millis(10);
const WORK_PER_COMMIT: u32 = 4;

/// Mail from outside waits outside while a mailbox is longer than this.
const CROWDED: usize = 10_000;

type Fallible<T> = Result<T, Box<Diagnostic>>;

pub(crate) struct Options<'a> {
    pub state: Option<&'a Path>,
    pub node: Option<&'a str>,
    pub stats: bool,
}

/// What is stored with the world. This is part of the stored format.
#[derive(Default, Serialize, Deserialize)]
struct Post {
    /// When the first run with peers began, in milliseconds. It tells its keys and mail from those of a
    /// run that has been forgotten.
    incarnation: u64,
    node: Option<Sym>,
    ledger: Ledger,
    datagrams: Vec<(SocketAddr, Vec<u8>)>,
}

pub(crate) struct Station {
    origins: Origins,
    post: Post,
    store: Option<Store>,
    node: Option<Node>,
    udp: Option<Udp>,
    signals: Signals,
    intake: Intake,
    /// Outputs that wait for the next release.
    held: Vec<Output>,
    /// Whether the post has changed in a way that must be committed.
    has_news: bool,
    next_commit: Instant,
    closing_since: Option<Instant>,
    stats: Option<Stats>,
}

/// Delivers mail from outside, and knows when to stop.
#[derive(Default)]
struct Intake {
    crowded: Vec<Sym>,
    received: u64,
}

impl Intake {
    fn has_room(&mut self, world: &World) -> bool {
        self.crowded.retain(|name| {
            // A paused agent waits for another node to take its mail, and that one may wait for this.
            let most = if world.is_paused(name) {
                world.limits().mailbox_length as usize
            } else {
                CROWDED
            };
            world
                .agent(name)
                .is_some_and(|agent| agent.state.mailbox.len() >= most)
        });
        self.crowded.is_empty()
    }

    /// Gives the message back if its receiver is not here.
    fn deliver(&mut self, message: Message, world: &mut World) -> Option<Message> {
        let Some(agent) = world.agent(&message.to) else {
            return Some(message);
        };
        if agent.state.mailbox.len() >= CROWDED && !self.crowded.contains(&message.to) {
            self.crowded.push(message.to.clone());
        }
        self.received += 1;
        world.deliver(message)
    }
}

fn warn(world: &mut World, warning: Diagnostic) {
    world.push_output(Output::Warning(Box::new(warning)));
}

impl Station {
    /// The world must be fresh from the project. It is then that of this node, as it was last stored.
    pub fn open(project: &Project, world: &mut World, options: &Options) -> Fallible<Station> {
        let has_peers = options.node.is_some() || project.deployment.udp.is_some();
        if has_peers && world.clock().is_virtual() {
            return Err(Diagnostic::error(
                "virtual time cannot be shared with agents in other processes",
            )
            .into());
        }
        let mut station = Station {
            origins: Origins::default(),
            post: Post {
                node: options.node.map(Sym::new),
                ..Post::default()
            },
            store: None,
            node: None,
            udp: None,
            signals: Signals::watch(),
            intake: Intake::default(),
            held: Vec::new(),
            has_news: false,
            next_commit: Instant::now(),
            closing_since: None,
            stats: options.stats.then(Stats::default),
        };
        if has_peers || options.state.is_some() {
            station.connect(project, world, options.state, has_peers)?;
        }
        Ok(station)
    }

    fn connect(
        &mut self,
        project: &Project,
        world: &mut World,
        state: Option<&Path>,
        has_peers: bool,
    ) -> Fallible<()> {
        world.clock_mut().anchor();
        self.origins = Origins::of(world);
        if let Some(name) = &self.post.node {
            node::keep_own_agents(name, &project.deployment, world)?;
        }
        if let Some(path) = state {
            let (store, stored) = Store::open(path, world, &self.origins)?;
            if let Some(bytes) = stored {
                let stored = store::decode(&bytes).map_err(|why| store.damaged(&why))?;
                self.post = same_node(stored, &self.post, path)?;
            }
            self.store = Some(store);
        }
        let is_new = has_peers && self.post.incarnation == 0;
        if is_new {
            self.post.incarnation = (world.now() / 1000).max(1);
        }
        world.set_incarnation(self.post.incarnation);
        if let Some(settings) = &project.deployment.udp {
            self.udp = Some(Udp::open(
                project,
                settings,
                world,
                &self.origins,
                self.signals.bell(),
            )?);
        }
        if self.post.node.is_some() {
            self.node = Some(Node::open(
                project,
                &mut self.post,
                world,
                &self.origins,
                self.signals.bell(),
                is_new,
            )?);
        }
        self.release(world)
    }

    fn take_in(&mut self, world: &mut World) -> Fallible<()> {
        if let Some(udp) = &mut self.udp {
            udp.take_in(world, &mut self.intake);
        }
        if let Some(node) = &mut self.node {
            self.has_news |= node.take_in(
                &mut self.post.ledger,
                world,
                &self.origins,
                &mut self.intake,
            )?;
        }
        Ok(())
    }

    fn take_out(&mut self, world: &mut World) {
        if let Some(node) = &mut self.node {
            node.announce_listings(&mut self.post.ledger, world);
        }
        for output in world.take_outputs() {
            match (output, &mut self.udp, &mut self.node) {
                (Output::Mail(message), Some(udp), _) if udp.reaches(&message.to) => {
                    self.has_news = true;
                    udp.post(&message, &mut self.post.datagrams, world, &self.origins);
                }
                (Output::Mail(message), _, Some(node)) => {
                    self.has_news = true;
                    node.post(message, &mut self.post.ledger, world);
                }
                (output, _, node) => {
                    node.iter_mut()
                        .for_each(|node| node.announce(&output, &mut self.post.ledger));
                    self.held.push(output);
                }
            }
        }
        if let Some(node) = &mut self.node {
            node.see_off(&mut self.post.ledger, world, &self.origins);
        }
        self.held.extend(world.take_outputs());
    }

    fn is_release_due(&self, world: &World) -> bool {
        if self.store.is_none() {
            return true;
        }
        // Virtual time passes at once, so waiting for it is no rest.
        let rests = || !world.is_busy() && (!world.clock().is_virtual() || !self.held.is_empty());
        (self.has_news || !self.held.is_empty() || world.has_changed())
            && (rests() || Instant::now() >= self.next_commit)
    }

    fn release(&mut self, world: &mut World) -> Fallible<()> {
        self.post.ledger.seal();
        if let Some(store) = &mut self.store {
            let start = Instant::now();
            store.commit(world, &self.origins, store::encode(&self.post))?;
            self.next_commit =
                Instant::now() + SHORTEST_GROUP.max(start.elapsed() * WORK_PER_COMMIT);
            self.stats.iter_mut().for_each(|stats| stats.commits += 1);
        }
        self.has_news = false;
        self.held.extend(world.take_outputs());
        self.held
            .drain(..)
            .for_each(|output| world.push_output(output));
        if let Some(udp) = &mut self.udp {
            udp.send(&mut self.post.datagrams, world);
        }
        if let Some(node) = &mut self.node {
            node.release(&self.post.ledger);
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
        self.stats.as_ref().map(|stats| stats.report(self, world))
    }
}

fn same_node(stored: Post, wanted: &Post, path: &Path) -> Fallible<Post> {
    let describe = |post: &Post| {
        post.node.as_ref().map_or("a whole project".into(), |name| {
            format!("the node `{name}`")
        })
    };
    if stored.node == wanted.node {
        return Ok(stored);
    }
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

impl Link for Station {
    #[inline]
    fn exchange(&mut self, world: &mut World) -> Fallible<bool> {
        if self.store.is_some() || self.node.is_some() || self.udp.is_some() {
            self.take_in(world)?;
            self.take_out(world);
            if self.is_release_due(world) {
                self.release(world)?;
            }
        }
        if let Some(stats) = &mut self.stats {
            stats.sample(world, &self.post.ledger);
        }
        Ok(!self.signals.is_interrupted())
    }

    fn is_open(&self) -> bool {
        self.node.is_some() || self.udp.as_ref().is_some_and(Udp::listens)
    }

    fn wait(&mut self, pause: Duration) {
        self.signals.wait(pause);
    }

    fn close(&mut self, world: &mut World) -> Fallible<bool> {
        let Some(since) = self.closing_since else {
            self.closing_since = Some(Instant::now());
            self.take_out(world);
            if let (Some(node), Some(status)) = (&mut self.node, world.stopped()) {
                node.announce_stop(status, &mut self.post.ledger);
            }
            return self.release(world).map(|()| false);
        };
        if let Some(node) = &mut self.node {
            let ledger = &mut self.post.ledger;
            if !node.may_end(ledger, since.elapsed(), self.signals.is_interrupted()) {
                self.signals.wait(Duration::from_millis(20));
                // With no store, an interrupted node leaves its mail on the server, for its next run.
                if self.store.is_none() && world.stopped().is_none() {
                    node.hear_server(ledger, world)?;
                } else if node.take_in(ledger, world, &self.origins, &mut self.intake)? {
                    self.release(world)?;
                }
                return Ok(false);
            }
            node.close(ledger, world, self.store.is_some());
        }
        self.udp.iter().for_each(|udp| udp.close(world));
        // The stop has had its effect, and the next run goes on from here.
        if world.stopped().is_some() {
            world.set_stop(None);
        }
        self.release(world).map(|()| true)
    }
}
