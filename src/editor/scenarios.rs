//! Finds the AgentSpeak in a scenario, and whose it is.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::programs::Reader;
use super::protocols::played_by;
use super::symbol::{Kind, Occurrence, whole};
use crate::scenario::{address_length, entries, nearest_project};
use crate::sources::Files;
use crate::syntax::asl::{Part, Sense, Stance};
use crate::term::{Source, Span};

/// One command, cut into its parts.
pub(super) struct Entry {
    pub command: Option<Span>,
    pub agent: Option<Span>,
    pub rest: Span,
}

impl Entry {
    pub fn of(entry: &Span) -> Entry {
        let mut rest = entry.clone();
        let mut take = |length: fn(&str) -> Option<(usize, usize)>| {
            let (start, end) = (
                rest.range().end - rest.text().trim_start().len(),
                rest.range().end,
            );
            rest = rest.source.span(start..end);
            let (word, taken) = length(rest.text())?;
            rest = rest.source.span(start + taken..end);
            Some(rest.source.span(start..start + word))
        };
        let command = take(|text| {
            let length = text
                .starts_with(':')
                .then(|| text.find(char::is_whitespace).unwrap_or(text.len()))?;
            Some((length, length))
        });
        let agent = take(|text| address_length(text).map(|length| (length, length + 1)));
        Entry {
            command,
            agent,
            rest,
        }
    }

    pub fn name(&self) -> &str {
        self.command.as_ref().map_or("", Span::text)
    }

    /// What its rest is. `None` if it is not AgentSpeak.
    pub fn part(&self) -> Option<Part> {
        let text = self.rest.text().trim_start();
        let is_clause = text.contains("<-")
            || text.contains(":-")
            || text.starts_with("+!")
            || text.starts_with("-!");
        Some(match self.name() {
            "" | ":why" | ":drop" | ":plans" if is_clause => Part::Head,
            "" | ":why" if text.starts_with('?') => Part::Condition,
            "" | ":percept" | ":drop" | ":action" => Part::Body,
            ":why" if text.starts_with(['!', '+', '-']) => Part::Body,
            ":expect" | ":always" | ":why" => Part::Condition,
            ":expect-failure" => Part::Only(Sense::Goal(Stance::Uses)),
            ":play" => Part::Only(Sense::Agent),
            ":hold" | ":release" => Part::Only(Sense::Data),
            _ => return None,
        })
    }
}

pub(super) fn all_entries(source: &Arc<Source>) -> impl Iterator<Item = Entry> {
    entries(&whole(source))
        .into_iter()
        .map(|entry| Entry::of(&entry))
}

/// The first project that it loads.
pub(super) fn project_of(files: &Arc<dyn Files>, path: &Path) -> Option<PathBuf> {
    let folder = path.parent()?;
    let loaded = all_entries(&files.source(path).ok()?).find(|entry| entry.name() == ":load");
    let named = loaded.map(|entry| folder.join(entry.rest.text().trim().trim_matches('"')));
    let project = named.or_else(|| nearest_project(files, folder))?;
    files.is_file(&project).then(|| files.identity(&project))
}

pub(super) fn read(reader: &mut Reader, source: &Arc<Source>) {
    for entry in all_entries(source) {
        let owners = reader.program_of(entry.agent.as_ref().map_or("", Span::text));
        let command = entry
            .command
            .iter()
            .map(|it| Occurrence::new(it, Kind::Command, &reader.everyone));
        let words = Vec::from_iter(command.chain(entry.agent.iter().map(|it| reader.agent(it))));
        reader.occurrences.extend(words);
        let first = reader.occurrences.len();
        entry
            .part()
            .into_iter()
            .for_each(|part| reader.read(&entry.rest, part, &owners));
        // These name a message without its arguments.
        if let (":hold" | ":release", Some(held)) =
            (entry.name(), reader.occurrences.get_mut(first))
        {
            let has_it = |at: &usize| {
                reader.contents.protocols[*at]
                    .schemas
                    .iter()
                    .any(|it| it.name.atom == held.name)
            };
            let protocols = Vec::from_iter(
                played_by(&reader.everyone, reader.contents)
                    .into_iter()
                    .filter(has_it),
            );
            match protocols.is_empty() {
                true => held.arity = usize::MAX,
                false => *held = Occurrence::new(&held.span, Kind::Message, &protocols.into()),
            }
        }
    }
}
