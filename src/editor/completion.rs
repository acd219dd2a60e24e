//! What may be typed at a place.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use super::hover::{self, NATIVE};
use super::index::Index;
use super::programs::{Reader, TAKING_MESSAGES, named_by};
use super::protocols::{names, played_by};
use super::scenarios::all_entries;
use super::symbol::{Kind, Owners, whole};
use crate::agent::PERFORMATIVES;
use crate::agent::actions;
use crate::protocol::Protocol;
use crate::scenario::COMMANDS;
use crate::sources::has_extension;
use crate::syntax::asl::{Mention, Part, Sense, outline};
use crate::syntax::cupid::{self, Stage};
use crate::term::{Function, Source};

pub(super) const PROTOCOL_KEYWORDS: [&str; 7] =
    ["roles", "parameters", "private", "in", "out", "nil", "key"];

pub(crate) struct Choice {
    pub text: String,
    /// `None` for a keyword.
    pub kind: Option<Kind>,
    /// How it is used, in one line.
    pub detail: String,
    pub help: Option<String>,
}

struct Menu<'i> {
    index: &'i Index,
    choices: BTreeMap<(String, usize), Choice>,
}

/// The choices, and the bytes that one of them would replace.
pub(crate) fn completions(
    index: &Index,
    source: &Arc<Source>,
    offset: usize,
) -> (Range<usize>, Vec<Choice>) {
    let (before, path) = (&source.text[..offset], Path::new(&source.name));
    let mut start = before
        .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_')
        .len();
    let mut menu = Menu {
        index,
        choices: BTreeMap::new(),
    };
    if has_extension(path, "bspl") {
        menu.keywords(&PROTOCOL_KEYWORDS);
        menu.as_declared(&[Kind::Role, Kind::Parameter], source, start);
    } else if has_extension(path, "cupid") {
        menu.keywords(&cupid::RESERVED);
        menu.keywords(&Stage::ALL.map(Stage::name));
        menu.as_declared(
            &[Kind::Role, Kind::Parameter, Kind::Message, Kind::Commitment],
            source,
            start,
        );
    } else {
        // With a letter after it, even a word that is not begun is a mention, and its place tells what it can be.
        let typed = Source::new(&source.name, format!("{before}x"));
        let begun = match has_extension(path, "scenario") {
            true => menu.in_scenario(&typed),
            false => menu.in_code(
                &outline(&whole(&typed), Part::Head),
                offset,
                &index.owners(source),
            ),
        };
        start = begun.unwrap_or(start);
    }
    (start..offset, menu.choices.into_values().collect())
}

impl Menu<'_> {
    fn add(
        &mut self,
        (text, arity): (&str, usize),
        kind: Kind,
        detail: String,
        help: Option<String>,
    ) {
        let choice = Choice {
            text: text.into(),
            kind: Some(kind),
            detail,
            help,
        };
        self.choices.entry((text.into(), arity)).or_insert(choice);
    }

    fn keywords(&mut self, words: &[&str]) {
        let choice = |word: &&str| Choice {
            text: word.to_string(),
            kind: None,
            detail: String::new(),
            help: None,
        };
        self.choices.extend(
            words
                .iter()
                .map(|word| ((word.to_string(), 0), choice(word))),
        );
    }

    /// The names that protocols and commitments declare, but not the one that is being typed.
    fn as_declared(&mut self, kinds: &[Kind], source: &Source, start: usize) {
        for it in self
            .index
            .occurrences
            .iter()
            .filter(|it| it.is_declaration() && kinds.contains(&it.kind))
        {
            if it.span.source.name != source.name || it.span.range().start != start {
                self.add((it.span.text(), 0), it.kind, it.kind.noun(), None);
            }
        }
    }

    /// Gives where the word begins.
    fn in_scenario(&mut self, typed: &Arc<Source>) -> Option<usize> {
        let (entry, offset) = (all_entries(typed).last()?, typed.text.len() - 1);
        if let Some(command) = entry.command.as_ref().filter(|it| it.range().end > offset) {
            for (name, usage, help) in COMMANDS {
                self.add(
                    (name, 0),
                    Kind::Command,
                    format!("{name} {usage}"),
                    Some(help.to_string()),
                );
            }
            return Some(command.range().start);
        }
        let (part, agent) = (
            entry.part()?,
            entry.agent.as_ref().map_or("", |it| it.text()),
        );
        if entry.agent.is_none()
            && entry
                .rest
                .text()
                .trim_start()
                .chars()
                .all(char::is_alphanumeric)
        {
            self.agents();
        }
        let owners = Reader::new(&self.index.contents).program_of(agent);
        if matches!(entry.name(), ":hold" | ":release") {
            self.messages(&played_by(&owners, &self.index.contents));
        }
        self.in_code(&outline(&entry.rest, part), offset, &owners)
    }

    /// The last mention is the one being typed, unless that is in a comment or a string.
    fn in_code(&mut self, mentions: &[Mention], offset: usize, owners: &Owners) -> Option<usize> {
        let word = mentions.last().filter(|it| it.span.range().end > offset)?;
        let (contents, parent) = (&self.index.contents, word.parent.map(|at| &mentions[at]));
        let (call, played) = (
            parent.map_or("", |it| it.span.text()),
            played_by(owners, contents),
        );
        let receivers = Reader::new(contents).receivers(mentions, mentions.len() - 1, owners);
        match word.sense {
            Sense::Internal => self.internals(),
            Sense::Agent => self.agents(),
            Sense::Performative => {
                for (name, help) in PERFORMATIVES {
                    self.add(
                        (name, 0),
                        Kind::Performative,
                        String::new(),
                        Some(help.into()),
                    );
                }
            }
            Sense::Variable => {
                let earlier = mentions
                    .iter()
                    .rev()
                    .skip(1)
                    .take_while(|it| it.clause == word.clause);
                for it in earlier
                    .filter(|it| it.sense == Sense::Variable && !it.span.text().starts_with('_'))
                {
                    self.add((it.span.text(), 0), Kind::Variable, String::new(), None);
                }
            }
            Sense::Goal(_) => self.literals(
                Kind::Goal,
                word,
                receivers.as_ref().unwrap_or(owners),
                !played.is_empty() && receivers.is_none(),
            ),
            Sense::Belief(_) => {
                self.literals(
                    Kind::Belief,
                    word,
                    receivers.as_ref().unwrap_or(owners),
                    !played.is_empty() && receivers.is_none(),
                );
                self.messages(if receivers.is_none() { &played } else { &[] });
            }
            Sense::Action => {
                self.literals(Kind::Action, word, owners, false);
                self.internals();
                self.keywords(&["if", "else", "for", "while"]);
            }
            Sense::Annotation => {
                let siblings = mentions
                    .iter()
                    .rev()
                    .skip(1)
                    .take_while(|it| it.clause == word.clause);
                let given = Vec::from_iter(
                    siblings
                        .filter(|it| it.parent == word.parent)
                        .map(|it| it.span.text()),
                );
                self.parameters(call, &played, &given);
            }
            Sense::Data if TAKING_MESSAGES.contains(&call) => self.messages(&played),
            Sense::Data => named_by(call, word.slot)
                .into_iter()
                .for_each(|kind| self.parts_of_protocols(kind, &played)),
            Sense::File => {}
        }
        Some(word.span.range().start)
    }

    fn internals(&mut self) {
        for action in actions::all() {
            self.add(
                (action.name, 0),
                Kind::Internal,
                action.signature(),
                Some(action.help.into()),
            );
        }
        for function in Function::ALL.iter().filter(|it| !it.is_operator()) {
            self.add(
                (function.text(), 0),
                Kind::Internal,
                String::new(),
                Some(function.help().into()),
            );
        }
    }

    fn agents(&mut self) {
        let agents = self
            .index
            .contents
            .programs
            .iter()
            .flat_map(|it| it.agents.iter().take(10));
        agents.for_each(|name| self.add((name.as_str(), 0), Kind::Agent, "agent".into(), None));
    }

    fn literals(&mut self, kind: Kind, typed: &Mention, owners: &Owners, has_roles: bool) {
        let is_typed = |span: &crate::term::Span| {
            span.range().start == typed.span.range().start
                && span.source.name == typed.span.source.name
        };
        let all = self
            .index
            .of_kind(kind)
            .filter(|it| !is_typed(&it.span) && it.owners.iter().any(|it| owners.contains(it)));
        // The library's own names are in namespaces. A declaration shows the arguments best.
        let mut all = Vec::from_iter(all.filter(|it| {
            !it.is_built_in() || !it.span.source.text[..it.span.range().start].ends_with("::")
        }));
        all.sort_by_key(|it| !it.is_declaration());
        for (_, name, help) in NATIVE.iter().filter(|it| it.0 == kind && has_roles) {
            self.add((name, 1), kind, String::new(), Some(help.to_string()));
        }
        all.into_iter()
            .for_each(|it| self.add((&it.name, it.arity), kind, it.written(), None));
    }

    fn protocols<'p>(index: &'p Index, played: &'p [usize]) -> impl Iterator<Item = &'p Protocol> {
        played.iter().map(|&at| &*index.contents.protocols[at])
    }

    fn messages(&mut self, played: &[usize]) {
        for protocol in Menu::protocols(self.index, played) {
            for it in &protocol.schemas {
                self.add(
                    (&it.name.atom, it.slots.len()),
                    Kind::Message,
                    it.positional(),
                    Some(hover::message(protocol, it)),
                );
            }
        }
    }

    fn parameters(&mut self, whole: &str, played: &[usize], given: &[&str]) {
        let mut all = vec![("source", "the sender".to_owned())];
        for protocol in Menu::protocols(self.index, played) {
            for schema in protocol.schemas.iter().filter(|it| it.name.atom == whole) {
                all.push(("receiver", "the receiver".into()));
                let adornment = |out| if out { "out" } else { "in" };
                all.extend(
                    schema
                        .slots
                        .iter()
                        .map(|it| (&*it.name.atom, format!("{} {}", adornment(it.out), it.name))),
                );
            }
            let public = protocol.public().filter(|_| protocol.name.atom == whole);
            all.extend(public.map(|(_, it)| (&*it.name.atom, it.name.written.clone())));
        }
        for (name, detail) in all.into_iter().filter(|(name, _)| !given.contains(name)) {
            self.add((name, 0), Kind::Parameter, detail, None);
        }
    }

    fn parts_of_protocols(&mut self, kind: Kind, played: &[usize]) {
        let index = self.index;
        let declared = Menu::protocols(index, played)
            .flat_map(|it| names(it, kind))
            .map(|it| &it.atom);
        let commitments = index
            .of_kind(Kind::Commitment)
            .filter(|it| kind == Kind::Commitment && it.is_declaration());
        (declared.chain(commitments.map(|it| &it.name)))
            .for_each(|name| self.add((name, 0), kind, kind.noun(), None));
    }
}
