//! The keys of `mas.toml` that spread a project over processes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::group::Group;
use super::table::{Located, Table};
use crate::agent::Micros;
use crate::syntax::Diagnostic;
use crate::term::Sym;

/// The most that fits in a UDP datagram.
pub(crate) const LARGEST_DATAGRAM: usize = 65_507;

#[derive(Clone, Default)]
pub(crate) struct Deployment {
    pub retire_after: Option<Micros>,
    pub nats: Option<NatsSettings>,
    pub nodes: Vec<NodeSettings>,
    /// The node that each agent starts on.
    pub placement: BTreeMap<Sym, Sym>,
    pub udp: Option<UdpSettings>,
}

#[derive(Clone)]
#[cfg_attr(
    not(feature = "nats"),
    expect(dead_code, reason = "the project file is read the same either way")
)]
pub(crate) struct NatsSettings {
    pub system: String,
    pub url: Option<String>,
    pub ca: Option<PathBuf>,
    pub waiting_bytes: u32,
    pub replicas: u32,
    pub allow_plans: bool,
    pub allow_moves: bool,
    /// It admits nodes and players that the project file does not list.
    pub is_open: bool,
}

#[derive(Clone)]
#[cfg_attr(
    not(feature = "nats"),
    expect(dead_code, reason = "the project file is read the same either way")
)]
pub(crate) struct NodeSettings {
    pub name: Sym,
    pub credentials: Option<PathBuf>,
    pub certificate: Option<PathBuf>,
    pub key: Option<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct UdpSettings {
    /// A string or an integer, which the toolkit tells apart.
    pub system: serde_json::Value,
    pub max_bytes: usize,
    pub read_terms: bool,
}

impl Deployment {
    pub(super) fn read(top: &mut Table, groups: &[Group], folder: &Path) -> Deployment {
        let mut deployment = Deployment {
            retire_after: top
                .whole("retire_after")
                .map(|seconds| Micros::from(seconds) * 1_000_000),
            nats: top
                .table("nats")
                .map(|mut table| read_nats(&mut table, folder)),
            udp: top.table("udp").map(|mut table| read_udp(&mut table)),
            ..Deployment::default()
        };
        for (name, mut table) in top.named_tables("nodes") {
            if deployment.nats.is_none() && deployment.nodes.is_empty() {
                let error =
                    Diagnostic::error("nodes need a [nats] table").at(&name.span, "this node");
                table.report(error.hint("add [nats] with a line such as system = \"shop\""));
            }
            deployment.read_node(name, &mut table, groups, folder);
        }
        for group in groups {
            deployment
                .check(group)
                .into_iter()
                .for_each(|error| top.report(error));
        }
        deployment
    }

    /// Whether an agent starts on this node. With no node, one process runs them all.
    pub fn is_on(&self, agent: &Sym, node: Option<&str>) -> bool {
        node.is_none() || self.placement.get(agent).map(Sym::as_str) == node
    }

    fn read_node(&mut self, name: Located, table: &mut Table, groups: &[Group], folder: &Path) {
        let node = Sym::intern(&subject_part(name, table));
        for Located { text, span } in table.strings("agents") {
            let inside = || groups.iter().filter(|group| group.address.is_none());
            let agents: Vec<Sym> = match inside().find(|group| group.name.text == text) {
                Some(group) => group.agent_names().collect(),
                None => inside()
                    .flat_map(Group::agent_names)
                    .filter(|agent| agent.as_str() == text)
                    .collect(),
            };
            if agents.is_empty() {
                let error = Diagnostic::error(format!("the project runs no agent `{text}`"))
                    .at(&span, "placed here");
                table.report(error.suggest(&text, inside().map(|group| group.name.text.as_str())));
            }
            let earlier = agents
                .into_iter()
                .filter_map(|agent| self.placement.insert(agent, node.clone()));
            if let Some(other) = earlier.last() {
                let error = Diagnostic::error(format!("`{text}` is already on the node `{other}`"));
                table.report(error.at(&span, "placed again"));
            }
        }
        let mut path = |key| table.string(key).map(|file| folder.join(file.text));
        let (credentials, certificate, key) =
            (path("credentials"), path("certificate"), path("key"));
        self.nodes.push(NodeSettings {
            name: node,
            credentials,
            certificate,
            key,
        });
    }

    fn check(&self, group: &Group) -> Option<Diagnostic> {
        let name = &group.name.text;
        let is_unplaced = |agent: &Sym| !self.placement.contains_key(agent);
        if group.address.is_none()
            && !self.nodes.is_empty()
            && let Some(agent) = group.agent_names().find(is_unplaced)
        {
            let error = Diagnostic::error(format!("`{agent}` is on no node"))
                .at(&group.name.span, "this agent");
            return Some(error.hint("name it in the `agents` of a [nodes.NAME] table"));
        }
        let span = &group.address.as_ref().or(group.listen.as_ref())?.span;
        let has_code =
            !(group.sources.is_empty() && group.beliefs.is_empty() && group.goals.is_empty());
        let (message, hint) = match group.address {
            _ if self.udp.is_none() => (
                "an address needs a [udp] table".into(),
                "add [udp] with a line such as system = \"shop\"",
            ),
            _ if group.roles.is_empty() => (
                format!("`{name}` plays no role"),
                "only protocol messages travel over UDP; give it `roles`",
            ),
            _ if group.count.is_some() => (
                format!("`{name}` has a `count`"),
                "an address belongs to one agent",
            ),
            Some(_) if has_code || group.listen.is_some() => (
                format!("`{name}` has an `address`, so it runs outside this project"),
                "leave it only `roles` and `address`; for an agent that runs here, write `listen`",
            ),
            _ => return None,
        };
        Some(
            Diagnostic::error(message)
                .at(span, "this address")
                .hint(hint),
        )
    }
}

/// The name goes into NATS subjects and stream names, where most signs mean something.
pub(crate) fn is_node_name(name: &str) -> bool {
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    (1..=64).contains(&name.len()) && name.chars().all(is_plain)
}

fn subject_part(name: Located, table: &Table) -> String {
    if !is_node_name(&name.text) {
        let error = Diagnostic::error(format!("`{}` cannot name a system or a node", name.text));
        table.report(
            error
                .at(&name.span, "this name")
                .hint("use up to 64 ASCII letters, digits and `_`"),
        );
    }
    name.text
}

fn needs_system<T>(system: Option<T>, table: &Table, what: &str) -> Option<T> {
    if system.is_none() {
        let error = Diagnostic::error("this table needs a `system`").at(&table.span, "in here");
        table.report(error.hint(format!("it is a name, such as \"shop\", {what}")));
    }
    system
}

fn read_nats(table: &mut Table, folder: &Path) -> NatsSettings {
    let system = needs_system(
        table.string("system"),
        table,
        "that tells this project's mail from other mail on the server",
    );
    let url = table.string("url").map(|url| url.text);
    if url.as_ref().is_some_and(|url| url.contains('@')) {
        // With a span, the report would show the line.
        let error = Diagnostic::error(
            "the `url` of [nats] holds a secret, and mas.toml is no place for one",
        );
        table.report(
            error.hint("set NATS_USER and NATS_PASSWORD, or NATS_TOKEN, in the environment"),
        );
    }
    NatsSettings {
        system: system
            .map(|name| subject_part(name, table))
            .unwrap_or_default(),
        url,
        ca: table.string("ca").map(|file| folder.join(file.text)),
        waiting_bytes: table
            .whole("waiting_bytes")
            .unwrap_or(64 << 20)
            .max(1 << 20),
        replicas: table.between("replicas", 1, 5).unwrap_or(1),
        allow_plans: table.flag("allow_plans").unwrap_or(false),
        allow_moves: table.flag("allow_moves").unwrap_or(false),
        is_open: table.flag("open").unwrap_or(false),
    }
}

fn read_udp(table: &mut Table) -> UdpSettings {
    UdpSettings {
        system: needs_system(
            table.name_or_number("system"),
            table,
            "that the outside agents have for it",
        )
        .unwrap_or_default(),
        max_bytes: table
            .whole("max_bytes")
            .map_or(16 << 10, |bytes| LARGEST_DATAGRAM.min(bytes as usize)),
        read_terms: table.flag("read_terms").unwrap_or(false),
    }
}
