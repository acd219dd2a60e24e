//! Keeps what the parser has made of each file, for as long as the file's text stays the same.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::syntax::Diagnostic;
use crate::syntax::asl::{Item, Options, parse_program};
use crate::term::Source;
use crate::threads::locked;

type Parse = (Vec<Item>, Vec<Diagnostic>);

/// Copies share what they keep.
#[derive(Clone, Default)]
pub(crate) struct Parses(Arc<Mutex<HashMap<(String, Options), Entry>>>);

struct Entry {
    source: Arc<Source>,
    parse: Parse,
}

impl Parses {
    pub(super) fn of(&self, source: &Arc<Source>, options: &Options) -> Parse {
        let mut kept = locked(&self.0);
        let fresh = || Entry {
            source: source.clone(),
            parse: parse_program(source, options),
        };
        let entry = kept
            .entry((source.name.clone(), options.clone()))
            .or_insert_with(fresh);
        if entry.source.text != source.text {
            // Freed first, so that the new one takes the same memory.
            entry.parse = Parse::default();
            *entry = fresh();
        }
        entry.parse.clone()
    }
}
