//! From a word to where it is defined, and to all that means the same.

use std::collections::BTreeSet;
use std::path::Path;

use super::index::Index;
use super::symbol::{Kind, Occurrence};
use crate::syntax::asl::Stance;
use crate::term::Span;

fn namesakes<'i>(index: &'i Index, word: &'i Occurrence) -> impl Iterator<Item = &'i Occurrence> {
    (index.occurrences.iter()).filter(|it| it.is_namesake_of(word) && it.shares_owner_with(word))
}

/// A goal leads to its plans, a query to what adds the belief, and what adds a belief to the plans that react to it.
pub(crate) fn definitions(index: &Index, word: &Occurrence) -> Vec<Span> {
    let with = |stance| {
        Vec::from_iter(
            namesakes(index, word)
                .filter(|it| it.stance == stance)
                .map(|it| it.span.clone()),
        )
    };
    let first = || Vec::from_iter(namesakes(index, word).take(1).map(|it| it.span.clone()));
    let or = |found: Vec<Span>, other: &dyn Fn() -> Vec<Span>| {
        if found.is_empty() { other() } else { found }
    };
    match (word.kind, word.stance) {
        (Kind::File, _) => {
            let sources = index.sources().filter(|it| {
                Path::new(&it.name).ends_with(word.name.trim_start_matches(['.', '/']))
            });
            sources.map(|source| source.span(0..0)).collect()
        }
        (Kind::Belief, Stance::Gives) => or(with(Stance::Handles), &|| with(Stance::Gives)),
        (Kind::Belief, _) => with(Stance::Gives),
        (Kind::Variable, _) => first(),
        // The dialect of the papers does not declare private ones.
        (Kind::Parameter, _) => {
            let is_written = |it: &&Occurrence| it.is_as_declared && !it.is_built_in();
            let own = Vec::from_iter(namesakes(index, word).filter(is_written));
            let declared = own.iter().find(|it| it.is_declaration()).or(own.first());
            or(Vec::from_iter(declared.map(|it| it.span.clone())), &|| {
                with(Stance::Handles)
            })
        }
        (Kind::Data, _) => {
            let declares = |it: &&Occurrence| {
                it.is_declaration() && (&it.name, it.arity) == (&word.name, word.arity)
            };
            index
                .occurrences
                .iter()
                .filter(declares)
                .map(|it| it.span.clone())
                .collect()
        }
        _ => with(Stance::Handles),
    }
}

/// Two agents mean the same by a name if they share the file that has it, or one sends it to the other.
pub(crate) fn references<'i>(index: &'i Index, word: &Occurrence) -> Vec<&'i Occurrence> {
    let mut rest = Vec::from_iter(
        index
            .occurrences
            .iter()
            .filter(|it| it.is_namesake_of(word)),
    );
    let (mut owners, mut found) = (BTreeSet::from_iter(word.owners.iter().copied()), Vec::new());
    loop {
        let is_joined = |it: &mut &Occurrence| {
            it.span == word.span || it.owners.iter().any(|it| owners.contains(it))
        };
        let joined = Vec::from_iter(rest.extract_if(.., is_joined));
        if joined.is_empty() {
            break;
        }
        owners.extend(joined.iter().flat_map(|it| it.owners.iter()));
        found.extend(joined);
    }
    if matches!(word.kind, Kind::Goal | Kind::Belief) {
        let may_be_it = |it: &&Occurrence| {
            // `:hold` takes a name with any number of arguments.
            let is_like = it.arity == usize::MAX
                || it.arity == word.arity && (it.arity > 0 || index.has_code_as_data);
            is_like && it.name == word.name && !it.is_built_in()
        };
        found.extend(index.of_kind(Kind::Data).filter(may_be_it));
    }
    // A template's own names for its roles and parameters do not show outside it.
    if matches!(word.kind, Kind::Role | Kind::Parameter)
        && found
            .iter()
            .any(|it| it.is_declaration() && !it.is_built_in())
    {
        found.retain(|it| !it.is_built_in());
    }
    found.sort_by_key(|it| (&it.span.source.name, it.span.range().start));
    found.dedup_by(|a, b| a.span == b.span);
    found
}
