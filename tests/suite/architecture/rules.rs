//! The rules of the architecture, each as a list of what breaks it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::modules::{Crate, Sources, Target};
use super::references::{Reference, references};

/// What reaches a clock, a file, a socket, a thread or the terminal. Each is matched anywhere in a whole path.
const IMPURE: &[&str] = &[
    "std::env",
    "std::fs",
    "std::net",
    "std::os",
    "std::process",
    "std::thread",
    "io::stdin",
    "io::stdout",
    "io::stderr",
    "Instant",
    "SystemTime",
    "Local::now",
    "Utc::now",
    "print!",
    "println!",
    "eprint!",
    "eprintln!",
    "dbg!",
    "async_nats",
    "crossbeam_channel",
    "redb",
    "tempfile",
    "tokio",
    "walkdir",
];

/// For each file, the files that it uses, with the first reference to each.
type Graph<'a> = BTreeMap<&'a str, BTreeMap<&'a str, &'a Reference>>;

pub struct Architecture {
    parsed: Crate,
    references: Vec<Reference>,
}

impl Architecture {
    pub fn read(src: &Path) -> Architecture {
        let mut sources = Sources::new();
        read_folder(src, "", &mut sources);
        Architecture::of(&sources)
    }

    pub fn of(sources: &Sources) -> Architecture {
        let parsed = Crate::parse(sources);
        let references = references(&parsed);
        Architecture { parsed, references }
    }

    pub fn folders(&self) -> BTreeSet<&str> {
        let modules = self.parsed.modules[1..].iter();
        modules.map(|module| module.folder.as_str()).collect()
    }

    /// The references from a folder to one that comes later in `order`.
    pub fn against_the_order(&self, order: &[&str]) -> BTreeSet<String> {
        let rank = |module: usize| {
            let folder = &self.parsed.modules[module].folder;
            order.iter().position(|listed| listed == folder)
        };
        self.breaches(|reference| match reference.to {
            Target::Module(to) | Target::Item((to, _)) => {
                rank(reference.from).is_some_and(|from| Some(from) < rank(to))
            }
            Target::Outside(_) => false,
        })
    }

    /// The references from these folders to the world outside the program.
    pub fn impurities(&self, folders: &[&str]) -> BTreeSet<String> {
        self.breaches(|reference| {
            let Target::Outside(path) = &reference.to else {
                return false;
            };
            let path = format!("::{}::", path.join("::"));
            folders.contains(&self.parsed.modules[reference.from].folder.as_str())
                && IMPURE
                    .iter()
                    .any(|name| path.contains(&format!("::{name}::")))
        })
    }

    /// Each largest group of files that all reach each other, as one line for each edge among them.
    pub fn cycles(&self) -> Vec<Vec<String>> {
        let graph = self.graph();
        let reach: BTreeMap<&str, BTreeSet<&str>> = graph
            .keys()
            .map(|&file| (file, reachable(&graph, file)))
            .collect();
        let groups: BTreeSet<Vec<&str>> = reach
            .iter()
            .map(|(file, reached)| {
                let leads_back =
                    |other: &&str| reach.get(other).is_some_and(|back| back.contains(file));
                reached.iter().copied().filter(leads_back).collect()
            })
            .filter(|group: &Vec<&str>| !group.is_empty())
            .collect();
        let edges_among = |group: &Vec<&str>| {
            let edges = group.iter().flat_map(|file| &graph[file]);
            edges
                .filter(|(to, _)| group.contains(to))
                .map(|(to, reference)| format!("{} of {to}", self.describe(reference)))
                .collect()
        };
        groups.iter().map(edges_among).collect()
    }

    fn graph(&self) -> Graph<'_> {
        let file = |module: usize| self.parsed.modules[module].file.as_str();
        let mut graph = Graph::new();
        for reference in &self.references {
            if let Target::Item((to, _)) = reference.to
                && file(to) != file(reference.from)
            {
                let used = graph.entry(file(reference.from)).or_default();
                used.entry(file(to)).or_insert(reference);
            }
        }
        graph
    }

    fn breaches(&self, is_breach: impl Fn(&Reference) -> bool) -> BTreeSet<String> {
        let breaches = self.references.iter().filter(|each| is_breach(each));
        breaches.map(|each| self.describe(each)).collect()
    }

    fn describe(&self, reference: &Reference) -> String {
        let file = &self.parsed.modules[reference.from].file;
        format!("{file}:{} uses {}", reference.line, reference.written)
    }
}

fn reachable<'a>(graph: &Graph<'a>, start: &'a str) -> BTreeSet<&'a str> {
    let (mut reached, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(file) = pending.pop() {
        let used = graph.get(file).into_iter().flat_map(BTreeMap::keys);
        pending.extend(used.filter(|&&next| reached.insert(next)));
    }
    reached
}

fn read_folder(folder: &Path, prefix: &str, sources: &mut Sources) {
    for entry in std::fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let name = format!("{prefix}{}", entry.file_name().display());
        if entry.path().is_dir() {
            read_folder(&entry.path(), &format!("{name}/"), sources);
        } else if name.ends_with(".rs") {
            sources.insert(name, std::fs::read_to_string(entry.path()).unwrap());
        }
    }
}
