//! The sockets, and the datagrams that wait to be handled or sent.

use std::collections::{BTreeMap, HashMap};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};

use crossbeam_channel::{Receiver, Sender, bounded};
use serde_json::value::RawValue;

use super::wire::{Fault, Format};
use crate::agent::Message;
use crate::net::diagnostics::{Fallible, warn};
use crate::net::intake::Intake;
use crate::project::{Located, Project, UdpSettings};
use crate::protocol::Schema;
use crate::snapshot::Unsent;
use crate::syntax::Diagnostic;
use crate::term::Sym;
use crate::world::{Bell, Origins, World};

/// Messages are packed up to what one Ethernet frame holds.
const PACKED_BYTES: usize = 1452;
/// Datagrams that have been read and not handled. Further ones wait in the system, or are lost there.
const QUEUED_DATAGRAMS: usize = 1024;
/// Each kind of fault is described this often, and then only counted.
const FAULTS_SHOWN: u64 = 3;

/// In the order of [`Fault`].
const FAULT_NAMES: [&str; 4] = [
    "dropped malformed",
    "dropped oversized",
    "dropped out of role",
    "dropped unsendable",
];

struct Datagram {
    listener: Sym,
    source: SocketAddr,
    /// `None` if there were too many.
    bytes: Option<Vec<u8>>,
}

pub(crate) struct Udp {
    settings: UdpSettings,
    outside: HashMap<Sym, SocketAddr>,
    /// To send from, for each address.
    sockets: BTreeMap<SocketAddr, UdpSocket>,
    inbox: Option<Receiver<Datagram>>,
    faults: [u64; 4],
    /// They leave at the next release.
    unsent: Vec<(SocketAddr, Vec<u8>)>,
    sent: u64,
}

/// A port alone is one on loopback.
fn resolve(written: &Located) -> Fallible<SocketAddr> {
    let found = match written.text.parse::<u16>() {
        Ok(port) => Ok(vec![(Ipv4Addr::LOCALHOST, port).into()]),
        Err(_) => written
            .text
            .to_socket_addrs()
            .map(Vec::from_iter)
            .map_err(|why| why.to_string()),
    };
    // The Python toolkit speaks only IPv4.
    let best = |all: Vec<SocketAddr>| {
        all.into_iter()
            .min_by_key(SocketAddr::is_ipv6)
            .filter(|best| best.port() > 0)
    };
    found
        .and_then(|all| best(all).ok_or("it has no port".into()))
        .map_err(|why| {
            let error = Diagnostic::error(format!("`{}` is no address: {why}", written.text))
                .at(&written.span, "here");
            error
                .hint("write a port, or a host and a port, as in \"127.0.0.1:8000\"")
                .into()
        })
}

fn listen(
    listener: Sym,
    socket: &UdpSocket,
    max_bytes: usize,
    inbox: &Sender<Datagram>,
    bell: &Bell,
) {
    let mut buffer = vec![0; 1 << 16];
    loop {
        // An error concerns one datagram.
        let Ok((length, source)) = socket.recv_from(&mut buffer) else {
            continue;
        };
        let bytes = (length <= max_bytes).then(|| buffer[..length].to_vec());
        if inbox
            .send(Datagram {
                listener: listener.clone(),
                source,
                bytes,
            })
            .is_err()
        {
            return;
        }
        bell.ring();
    }
}

impl Udp {
    pub fn open(
        project: &Project,
        settings: &UdpSettings,
        world: &World,
        origins: &Origins,
        bell: Bell,
    ) -> Fallible<Udp> {
        let (outside, sockets) = Default::default();
        let mut udp = Udp {
            settings: settings.clone(),
            outside,
            sockets,
            inbox: None,
            faults: [0; 4],
            unsent: Vec::new(),
            sent: 0,
        };
        let (sender, inbox) = bounded(QUEUED_DATAGRAMS);
        for group in &project.groups {
            let name = Sym::new(&group.name.text);
            let cannot = |written: &Located, verb: &str, why: std::io::Error| {
                Diagnostic::error(format!("cannot {verb} {}: {why}", written.text))
                    .at(&written.span, "this address")
            };
            if let Some(written) = &group.address {
                let address = resolve(written)?;
                let from = match address.ip() {
                    ip if ip.is_loopback() => ip,
                    ip if ip.is_ipv4() => Ipv4Addr::UNSPECIFIED.into(),
                    _ => Ipv6Addr::UNSPECIFIED.into(),
                };
                udp.sockets.insert(
                    address,
                    UdpSocket::bind((from, 0)).map_err(|why| cannot(written, "send to", why))?,
                );
                udp.outside.insert(name, address);
            } else if let Some(written) = group
                .listen
                .as_ref()
                .filter(|_| world.agent(&name).is_some())
            {
                let socket = UdpSocket::bind(resolve(written)?)
                    .map_err(|why| cannot(written, "listen on", why))?;
                let (max_bytes, sender, bell) = (settings.max_bytes, sender.clone(), bell.clone());
                let thread = std::thread::Builder::new().name("udp".into());
                thread
                    .spawn(move || listen(name, &socket, max_bytes, &sender, &bell))
                    .map_err(|why| cannot(written, "listen on", why))?;
                udp.inbox = Some(inbox.clone());
            }
        }
        udp.check_roles(project, origins)?;
        Ok(udp)
    }

    /// With no socket, and with one datagram received.
    #[cfg(any(test, feature = "internals"))]
    pub fn holding(settings: UdpSettings, from: Sym, listener: Sym, bytes: &[u8]) -> Udp {
        let (source, (sender, inbox)) = ((Ipv4Addr::LOCALHOST, 1).into(), bounded(1));
        let _ = sender.send(Datagram {
            listener,
            source,
            bytes: Some(bytes.to_vec()),
        });
        let (outside, sockets) = ([(from, source)].into(), BTreeMap::new());
        Udp {
            settings,
            outside,
            sockets,
            inbox: Some(inbox),
            faults: [0; 4],
            unsent: Vec::new(),
            sent: 0,
        }
    }

    /// The format names no agents, so each role must have one player, and an address if it is sent to.
    fn check_roles(&self, project: &Project, origins: &Origins) -> Fallible<()> {
        for group in &project.groups {
            let program = group
                .agent_names()
                .next()
                .and_then(|name| origins.declared_program(&name));
            for adapter in program.iter().flat_map(|program| program.adapters()) {
                let (protocol, players) = (&adapter.protocol, &adapter.players);
                let is_outside = |role| {
                    players
                        .declared(role)
                        .iter()
                        .any(|agent| self.reaches(agent))
                };
                let mut roles = 0..protocol.roles.len();
                let is_needed = |schema: &&Schema| {
                    is_outside(schema.sender)
                        && schema.receivers.iter().any(|&role| adapter.plays(role))
                };
                let error = if roles.clone().any(is_outside)
                    && let Some(role) = roles.find(|&role| players.declared(role).len() > 1)
                {
                    let (role, protocol) = (&protocol.roles[role].name, &protocol.name);
                    Diagnostic::error(format!(
                        "several agents play {role} in {protocol}, which an outside agent takes part in"
                    ))
                    .note(
                        "the UDP format does not say who sends a message, so each role needs a single player",
                    )
                } else if let Some(schema) = protocol
                    .schemas
                    .iter()
                    .find(is_needed)
                    .filter(|_| group.listen.is_none())
                {
                    Diagnostic::error(format!(
                        "`{}` gets `{}` from outside, but has no port",
                        group.name.text, schema.name
                    ))
                    .hint("add a line such as listen = 8000")
                } else {
                    continue;
                };
                return Err(error.at(&group.name.span, "for this agent").into());
            }
        }
        Ok(())
    }

    pub fn reaches(&self, agent: &Sym) -> bool {
        self.outside.contains_key(agent)
    }

    fn format(&self) -> Format<'_> {
        Format {
            settings: &self.settings,
            outside: &self.outside,
        }
    }

    pub fn sent(&self) -> u64 {
        self.sent
    }

    /// The datagrams of the next release, as they are stored.
    pub fn unsent(&self) -> Vec<Unsent> {
        let stored = |(to, bytes): &(SocketAddr, Vec<u8>)| Unsent {
            address: to.to_string(),
            bytes: bytes.clone(),
        };
        self.unsent.iter().map(stored).collect()
    }

    /// Takes the datagrams of the last commit, which may not have left.
    pub fn send_again(&mut self, stored: Vec<Unsent>) {
        let read = |it: Unsent| Some((it.address.parse().ok()?, it.bytes));
        self.unsent.extend(stored.into_iter().filter_map(read));
    }

    pub fn listens(&self) -> bool {
        self.inbox.is_some()
    }

    pub fn dropped(&self) -> impl Iterator<Item = (&'static str, u64)> {
        FAULT_NAMES.into_iter().zip(self.faults)
    }

    fn count(&mut self, fault: Fault, world: &mut World, describe: impl FnOnce() -> String) {
        self.faults[fault as usize] += 1;
        if self.faults[fault as usize] <= FAULTS_SHOWN {
            warn(world, Diagnostic::warning(format!("{:.400}", describe())));
        }
    }

    pub fn close(&self, world: &mut World) {
        for (name, count) in self.dropped().filter(|(_, count)| *count > FAULTS_SHOWN) {
            warn(
                world,
                Diagnostic::warning(format!("{name}: {count} in all")),
            );
        }
    }

    pub fn take_in(&mut self, world: &mut World, intake: &mut Intake) {
        // Only those that are here now, or a flood would keep the agents from running.
        for _ in 0..self.inbox.as_ref().map_or(0, Receiver::len) {
            let inbox = self.inbox.as_ref().filter(|_| intake.has_room(world));
            let Some(Datagram {
                listener,
                source,
                bytes,
            }) = inbox.and_then(|inbox| inbox.try_recv().ok())
            else {
                return;
            };
            let parsed = match &bytes {
                Some(bytes) => serde_json::from_slice::<Vec<&RawValue>>(bytes)
                    .map_err(|why| (Fault::Malformed, why.to_string())),
                None => Err((
                    Fault::Oversized,
                    format!(
                        "it is over `max_bytes` of [udp], which is {}",
                        self.settings.max_bytes
                    ),
                )),
            };
            let texts = parsed.map_or_else(
                |fault| vec![Err(fault)],
                |texts| texts.into_iter().map(Ok).collect(),
            );
            for text in texts {
                let Some(agent) = world.agent(&listener) else {
                    break;
                };
                match text.and_then(|text| self.format().read(text.get(), agent)) {
                    Ok(message) => drop(intake.deliver(message, world)),
                    Err((fault, why)) => self.count(fault, world, || {
                        format!("[{listener}] dropped what {source} sent: {why}")
                    }),
                }
            }
        }
    }

    /// Adds a message for an outside agent to the datagrams that will leave at the next release.
    pub fn post(&mut self, message: &Message, world: &mut World, origins: &Origins) {
        let address = self.outside[&message.to];
        let text = match self.format().write(message, origins) {
            Ok(text) => text,
            Err(why) => {
                let Message {
                    from, to, content, ..
                } = message;
                return self.count(Fault::Unsendable, world, || {
                    format!("[{from}] `{}` is not sent to {to}: {why}", content.brief())
                });
            }
        };
        self.sent += 1;
        let latest = self.unsent.iter_mut().rfind(|(to, _)| *to == address);
        match latest.filter(|(_, bytes)| bytes.len() + text.len() < PACKED_BYTES) {
            Some((_, bytes)) => {
                bytes.pop();
                bytes.extend([b",", &text[..], b"]"].concat());
            }
            None => self
                .unsent
                .push((address, [b"[", &text[..], b"]"].concat())),
        }
    }

    pub fn send(&mut self, world: &mut World) {
        for (address, bytes) in std::mem::take(&mut self.unsent) {
            // A stored datagram for an address that the project no longer has is not sent.
            if let Some(Err(why)) = self
                .sockets
                .get(&address)
                .map(|socket| socket.send_to(&bytes, address))
            {
                self.count(Fault::Unsendable, world, || {
                    format!("cannot send to {address}: {why}")
                });
            }
        }
    }
}
