//! Resolves the references of a set of files, and flattens each protocol.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::draft::Draft;
use super::{Protocol, library};
use crate::syntax::Diagnostic;
use crate::syntax::bspl::{self, Declaration, Item, Word};
use crate::term::Source;

const MAX_DEPTH: usize = 64;

/// The protocols of `sources` that load, in order, with all errors and warnings.
///
/// A reference means the protocol of that name in its own file, else in another of `sources`,
/// else in the built-in library.
pub(crate) fn load(sources: &[Arc<Source>]) -> (Vec<Arc<Protocol>>, Vec<Diagnostic>) {
    let mut composer = Composer::default();
    sources
        .iter()
        .for_each(|source| composer.add(source, false));
    let own = composer.entries.len();
    if composer.entries.iter().flat_map(|entry| &entry.declaration.items).any(|item| {
        matches!(item, Item::Reference(reference) if !composer.by_name.contains_key(&reference.name.text))
    }) {
        library::sources().for_each(|source| composer.add(&source, true));
    }
    (0..own).for_each(|index| composer.flatten(index, 0));
    let protocols =
        composer
            .entries
            .into_iter()
            .take(own)
            .filter_map(|entry| match entry.progress {
                Progress::Done(draft) => {
                    Some(Arc::new(Arc::unwrap_or_clone(draft).finish(entry.is_part)))
                }
                _ => None,
            });
    (protocols.collect(), composer.diagnostics)
}

#[derive(Default)]
struct Composer {
    entries: Vec<Entry>,
    by_name: BTreeMap<String, Vec<usize>>,
    diagnostics: Vec<Diagnostic>,
}

struct Entry {
    declaration: Arc<Declaration>,
    built_in: bool,
    is_part: bool,
    progress: Progress,
}

enum Progress {
    Waiting,
    Started,
    Done(Arc<Draft>),
    /// The cause has been reported.
    Failed,
}

impl Composer {
    fn add(&mut self, source: &Arc<Source>, built_in: bool) {
        let (declarations, errors) = bspl::parse(source);
        self.diagnostics.extend(errors);
        let first_of_file = self.entries.len();
        for declaration in declarations {
            let name = &declaration.name;
            let namesakes = self.by_name.entry(name.text.clone()).or_default();
            if let Some(&first) = namesakes.last().filter(|&&index| index >= first_of_file) {
                self.diagnostics.push(
                    Diagnostic::error(format!("protocol `{}` is defined twice", name.text))
                        .at(&name.span, "defined again here")
                        .at(
                            &self.entries[first].declaration.name.span,
                            "first defined here",
                        ),
                );
                continue;
            }
            namesakes.push(self.entries.len());
            let progress = if declaration.damaged {
                Progress::Failed
            } else {
                Progress::Waiting
            };
            self.entries.push(Entry {
                declaration: Arc::new(declaration),
                built_in,
                is_part: false,
                progress,
            });
        }
    }

    fn flatten(&mut self, index: usize, depth: usize) {
        if !matches!(self.entries[index].progress, Progress::Waiting) {
            return;
        }
        self.entries[index].progress = Progress::Started;
        let declaration = self.entries[index].declaration.clone();
        let mut draft = Draft::new(&declaration);
        let mut whole = true;
        for item in &declaration.items {
            match item {
                Item::Message(message) => draft.add_message(message),
                Item::Reference(reference) => match self.part(&reference.name, depth) {
                    Some(part) => draft.add_part(reference, &part),
                    None => whole = false,
                },
            }
        }
        if whole {
            draft.check();
        }
        let diagnostics = draft.take_diagnostics();
        let sound = whole && !crate::syntax::has_errors(&diagnostics);
        self.diagnostics.extend(diagnostics);
        self.entries[index].progress = if sound {
            Progress::Done(Arc::new(draft))
        } else {
            Progress::Failed
        };
    }

    fn part(&mut self, name: &Word, depth: usize) -> Option<Arc<Draft>> {
        let index = self
            .find(name)
            .map_err(|error| self.diagnostics.push(*error))
            .ok()?;
        self.entries[index].is_part = true;
        if depth < MAX_DEPTH {
            self.flatten(index, depth + 1);
        }
        let problem = match &self.entries[index].progress {
            Progress::Done(draft) => return Some(draft.clone()),
            Progress::Failed => return None,
            Progress::Started => format!("protocol `{}` contains itself", name.text),
            Progress::Waiting => {
                format!("references are nested deeper than the limit of {MAX_DEPTH}")
            }
        };
        self.diagnostics
            .push(Diagnostic::error(problem).at(&name.span, "through this reference"));
        None
    }

    fn find(&self, name: &Word) -> Result<usize, Box<Diagnostic>> {
        let Some(namesakes) = self.by_name.get(&name.text) else {
            let error = Diagnostic::error(format!("unknown protocol `{}`", name.text))
                .at(&name.span, "not defined in any of the files given")
                .hint("name the file that defines it together with this one")
                .suggest(&name.text, self.by_name.keys().map(String::as_str));
            return Err(error.into());
        };
        let span = |index: usize| &self.entries[index].declaration.name.span;
        let distance = |index: usize| {
            (
                !Arc::ptr_eq(&span(index).source, &name.span.source),
                self.entries[index].built_in,
            )
        };
        let least = namesakes.iter().map(|&index| distance(index)).min();
        let nearest: Vec<_> = namesakes
            .iter()
            .filter(|&&index| Some(distance(index)) == least)
            .collect();
        if let [only] = nearest[..] {
            return Ok(*only);
        }
        let error = Diagnostic::error(format!("several files define protocol `{}`", name.text))
            .at(&name.span, "this could mean any of them");
        Err(nearest
            .into_iter()
            .fold(error, |error, &index| error.at(span(index), "defined here"))
            .into())
    }
}
