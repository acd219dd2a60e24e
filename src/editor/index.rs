//! Every word of a project that names something.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::programs::Reader;
use super::symbol::{Kind, Occurrence, Owners, whole};
use super::{protocols, scenarios};
use crate::check::Contents;
use crate::sources::Files;
use crate::syntax::asl::{Part, Sense, Stance};
use crate::term::Source;

pub(crate) struct Index {
    pub(super) contents: Contents,
    pub occurrences: Vec<Occurrence>,
    /// By the identity of its path, each file with the programs that run it.
    files: BTreeMap<PathBuf, (Arc<Source>, Owners)>,
    /// Some goal or belief is only known at run time, so any atom may be one.
    pub(super) has_code_as_data: bool,
}

impl Index {
    pub(super) fn new(contents: Contents, scenarios: &[Arc<Source>], files: &dyn Files) -> Index {
        let mut runners: BTreeMap<&str, (&Arc<Source>, Vec<usize>)> = BTreeMap::new();
        for (at, program) in contents.programs.iter().enumerate() {
            for source in &program.sources {
                runners
                    .entry(&source.name)
                    .or_insert((source, Vec::new()))
                    .1
                    .push(at);
            }
        }
        let mut reader = Reader::new(&contents);
        let mut known = Vec::new();
        for (source, mut owners) in runners.into_values() {
            owners.dedup();
            let owners = Owners::from(owners);
            reader.read(&whole(source), Part::Head, &owners);
            known.push((source.clone(), owners));
        }
        for (at, program) in contents.programs.iter().enumerate() {
            known.extend(
                program
                    .group
                    .iter()
                    .map(|it| (it.name.span.source.clone(), reader.everyone.clone())),
            );
            program
                .group
                .iter()
                .for_each(|group| read_group(&mut reader, group, at));
        }
        scenarios
            .iter()
            .for_each(|source| scenarios::read(&mut reader, source));
        let others = (scenarios.iter())
            .chain(&contents.protocol_files)
            .chain(&contents.commitment_files);
        known.extend(others.map(|source| (source.clone(), reader.everyone.clone())));
        let (mut occurrences, has_code_as_data) = (reader.occurrences, reader.has_code_as_data);
        occurrences.extend(protocols::occurrences(&contents));
        let mut index = Index {
            occurrences,
            files: BTreeMap::new(),
            has_code_as_data,
            contents: Contents::default(),
        };
        for (source, owners) in known {
            index
                .files
                .entry(files.identity(source.name.as_ref()))
                .or_insert((source, owners));
        }
        index.contents = contents;
        index
    }

    pub fn source(&self, path: &Path) -> Option<&Arc<Source>> {
        self.files.get(path).map(|(source, _)| source)
    }

    pub(super) fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.files.values().map(|(source, _)| source)
    }

    pub(super) fn owners(&self, source: &Source) -> Owners {
        let found = self
            .files
            .values()
            .find(|(other, _)| other.name == source.name);
        found.map_or_else(Owners::default, |(_, owners)| owners.clone())
    }

    /// The word at an offset, or the one that ends there.
    pub fn at(&self, source: &Source, offset: usize) -> Option<&Occurrence> {
        let touches = |it: &&Occurrence| {
            (it.span.range().start..=it.span.range().end).contains(&offset)
                && it.span.source.name == source.name
        };
        self.occurrences
            .iter()
            .filter(touches)
            .max_by_key(|it| it.span.range().start)
    }

    pub(super) fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Occurrence> {
        self.occurrences.iter().filter(move |it| it.kind == kind)
    }
}

/// What the project file says of one entry.
fn read_group(reader: &mut Reader, group: &crate::project::Group, program: usize) {
    let own = Owners::from([program]);
    // A lone file is a project that names its agent nowhere.
    if !group.name.span.range().is_empty() {
        reader.occurrences.push(Occurrence {
            name: group.name.text.clone(),
            stance: Stance::Handles,
            ..Occurrence::new(&group.name.span, Kind::Agent, &own)
        });
    }
    for (list, sense) in [
        (&group.beliefs, Sense::Belief(Stance::Gives)),
        (&group.goals, Sense::Goal(Stance::Gives)),
    ] {
        list.iter().for_each(|it| {
            reader.read(&crate::syntax::unquoted(&it.span), Part::Only(sense), &own)
        });
    }
    for role in &group.roles {
        let found = protocols::role_words(&crate::syntax::unquoted(&role.span), reader.contents);
        reader.occurrences.extend(found);
    }
}
