//! Reads TOML tables key by key, so that every mistake is reported, each where it is written.

use std::cell::RefCell;
use std::num::NonZeroU32;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::syntax::Diagnostic;
use crate::term::{Source, Span};

/// A string from a project file, with its span.
#[derive(Clone, Debug)]
pub(crate) struct Located {
    pub text: String,
    pub span: Span,
}

impl From<&Span> for Located {
    fn from(span: &Span) -> Located {
        Located {
            text: span.text().to_owned(),
            span: span.clone(),
        }
    }
}

/// Keys that nobody has asked for by the time it is dropped are reported as unknown.
pub(crate) struct Table<'t> {
    entries: &'t DeTable<'t>,
    pub span: Span,
    asked: Vec<&'static str>,
    all_asked: bool,
    diagnostics: &'t RefCell<Vec<Diagnostic>>,
}

/// Parses a file and hands its top table to `read`.
pub(crate) fn read_toml<T>(
    source: &Arc<Source>,
    diagnostics: &mut Vec<Diagnostic>,
    read: impl FnOnce(&mut Table) -> T,
) -> Option<T> {
    let entries = match DeTable::parse(&source.text) {
        Ok(entries) => entries.into_inner(),
        Err(error) => {
            let span = source.span(error.span().unwrap_or(0..0));
            diagnostics.push(
                Diagnostic::error(format!("this is not valid TOML: {}", error.message()))
                    .at(&span, "here")
                    .hint_look_alike(),
            );
            return None;
        }
    };
    let found = RefCell::default();
    let value = read(&mut Table {
        entries: &entries,
        span: source.span(0..0),
        asked: Vec::new(),
        all_asked: false,
        diagnostics: &found,
    });
    let mut found: Vec<Diagnostic> = found.into_inner();
    found.sort_by_key(|diagnostic| diagnostic.span().map(|span| span.range().start));
    diagnostics.extend(found);
    Some(value)
}

impl<'t> Table<'t> {
    pub fn report(&self, diagnostic: Diagnostic) {
        self.diagnostics.borrow_mut().push(diagnostic);
    }

    /// Reports no key as unknown.
    pub fn ignore_keys(&mut self) {
        self.all_asked = true;
    }

    fn span_of<T>(&self, item: &Spanned<T>) -> Span {
        self.span.source.span(item.span())
    }

    /// Where the value of a key is written.
    pub fn span_of_value(&self, key: &str) -> Option<Span> {
        self.entries.get(key).map(|value| self.span_of(value))
    }

    fn value(&mut self, key: &'static str) -> Option<&'t Spanned<DeValue<'t>>> {
        self.asked.push(key);
        self.entries.get(key)
    }

    fn convert<T>(
        &self,
        key: &str,
        value: &'t Spanned<DeValue<'t>>,
        wanted: &str,
        convert: impl FnOnce(&'t DeValue<'t>, Span) -> Option<T>,
    ) -> Option<T> {
        let converted = convert(value.get_ref(), self.span_of(value));
        if converted.is_none() {
            self.report(
                Diagnostic::error(format!("`{key}` must be {wanted}"))
                    .at(&self.span_of(value), format!("expected {wanted}")),
            );
        }
        converted
    }

    fn typed<T>(
        &mut self,
        key: &'static str,
        wanted: &str,
        convert: impl FnOnce(&'t DeValue<'t>, Span) -> Option<T>,
    ) -> Option<T> {
        self.value(key)
            .and_then(|value| self.convert(key, value, wanted, convert))
    }

    pub fn string(&mut self, key: &'static str) -> Option<Located> {
        self.typed(key, "a string", located)
    }

    /// A port, or a string with a host and a port.
    pub fn address(&mut self, key: &'static str) -> Option<Located> {
        self.typed(key, "a port or a string", |value, span| {
            match value.as_integer() {
                Some(port) => Some(Located {
                    text: port.to_string(),
                    span,
                }),
                None => located(value, span),
            }
        })
    }

    /// One string or a list of them.
    pub fn strings(&mut self, key: &'static str) -> Vec<Located> {
        let Some(value) = self.value(key) else {
            return Vec::new();
        };
        match value.get_ref().as_array() {
            Some(items) => items
                .iter()
                .filter_map(|item| self.convert(key, item, "a list of strings", located))
                .collect(),
            None => self
                .convert(key, value, "a string or a list of strings", located)
                .into_iter()
                .collect(),
        }
    }

    pub fn whole(&mut self, key: &'static str) -> Option<u32> {
        let wanted = "a whole number from 0 to 4294967295";
        self.typed(key, wanted, |value, _| whole(value))
    }

    pub fn between(&mut self, key: &'static str, least: u32, most: u32) -> Option<u32> {
        let wanted = format!("a whole number from {least} to {most}");
        self.typed(key, &wanted, |value, _| {
            whole(value).filter(|it| (least..=most).contains(it))
        })
    }

    /// A string or an integer, as JSON.
    pub fn name_or_number(&mut self, key: &'static str) -> Option<serde_json::Value> {
        self.typed(key, "a string or an integer", |value, _| {
            match value.as_integer() {
                Some(it) => Some(i64::from_str_radix(it.as_str(), it.radix()).ok()?.into()),
                None => Some(value.as_str()?.into()),
            }
        })
    }

    /// A list of what [`json_value`] takes.
    pub fn values(&mut self, key: &'static str) -> Option<Vec<serde_json::Value>> {
        let wanted = "a list of numbers, strings, booleans and lists";
        self.typed(key, wanted, |list, _| {
            (list
                .as_array()?
                .iter()
                .map(|item| json_value(item.get_ref())))
            .collect()
        })
    }

    /// Every key, with what [`json_value`] takes, in the order of the file.
    pub fn named_values(&mut self) -> Vec<(Located, serde_json::Value)> {
        self.ignore_keys();
        let wanted = "a finite number, a string, true, false or a list of such";
        let named = |(name, value): (&Spanned<toml::de::DeString>, _)| {
            let (text, span) = (name.get_ref().to_string(), self.span_of(name));
            let value = self.convert(&text, value, wanted, |value, _| json_value(value))?;
            Some((Located { text, span }, value))
        };
        let mut all = Vec::from_iter(self.entries.iter().filter_map(named));
        all.sort_by_key(|(name, _)| name.span.range().start);
        all
    }

    /// A whole number, or else a name.
    pub fn whole_or_name(&mut self, key: &'static str) -> Option<Result<u32, Located>> {
        let wanted = "a whole number from 0 to 4294967295, or the name of a parameter";
        self.typed(key, wanted, |value, span| {
            whole(value)
                .map(Ok)
                .or_else(|| located(value, span).map(Err))
        })
    }

    pub fn megabytes(&mut self, key: &'static str) -> Option<NonZeroU32> {
        let wanted = "a whole number of megabytes, from 1 to 4294967295";
        self.typed(key, wanted, |value, _| NonZeroU32::new(whole(value)?))
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        self.typed(key, "true or false", |value, _| value.as_bool())
    }

    pub fn table(&mut self, key: &'static str) -> Option<Table<'t>> {
        self.value(key).and_then(|value| self.inner(key, value))
    }

    fn inner(&self, key: &str, value: &'t Spanned<DeValue<'t>>) -> Option<Table<'t>> {
        self.convert(key, value, "a table", |value, span| {
            Some(Table {
                entries: value.as_table()?,
                span,
                asked: Vec::new(),
                all_asked: false,
                diagnostics: self.diagnostics,
            })
        })
    }

    /// The tables `[key.NAME]`, in the order of the file.
    pub fn named_tables(&mut self, key: &'static str) -> Vec<(Located, Table<'t>)> {
        let Some(mut outer) = self.table(key) else {
            return Vec::new();
        };
        outer.ignore_keys();
        let named = |(name, value): (&Spanned<toml::de::DeString>, _)| {
            let name = Located {
                text: name.get_ref().to_string(),
                span: self.span_of(name),
            };
            self.inner(&format!("{key}.{}", name.text), value)
                .map(|table| (name, table))
        };
        let mut tables: Vec<_> = outer.entries.iter().filter_map(named).collect();
        tables.sort_by_key(|(name, _)| name.span.range().start);
        tables
    }
}

/// A finite number, a string, a boolean, or a list of such, as JSON.
pub(super) fn json_value(written: &DeValue) -> Option<serde_json::Value> {
    Some(match written {
        DeValue::String(text) => text.as_ref().into(),
        DeValue::Boolean(truth) => (*truth).into(),
        DeValue::Integer(it) => i64::from_str_radix(it.as_str(), it.radix()).ok()?.into(),
        DeValue::Float(it) => serde_json::Number::from_f64(it.as_str().parse().ok()?)?.into(),
        DeValue::Array(items) => {
            (items.iter().map(|item| json_value(item.get_ref()))).collect::<Option<_>>()?
        }
        DeValue::Datetime(_) | DeValue::Table(_) => return None,
    })
}

fn whole(value: &DeValue) -> Option<u32> {
    let integer = value.as_integer()?;
    u32::from_str_radix(integer.as_str(), integer.radix()).ok()
}

fn located(value: &DeValue, span: Span) -> Option<Located> {
    let text = value.as_str()?.to_owned();
    // Where the string is written plainly, errors inside it can point into the file.
    let inside = span
        .text()
        .find(&text)
        .filter(|_| !text.is_empty())
        .map(|at| span.range().start + at);
    Some(Located {
        span: inside.map_or(span.clone(), |start| {
            span.source.span(start..start + text.len())
        }),
        text,
    })
}

impl Drop for Table<'_> {
    fn drop(&mut self) {
        for key in self
            .entries
            .keys()
            .filter(|key| !self.all_asked && !self.asked.contains(&key.get_ref().as_ref()))
        {
            let error = Diagnostic::error(format!("unknown key `{}`", key.get_ref()))
                .at(&self.span_of(key), "unknown key")
                .hint(format!("the keys here are {}", self.asked.join(", ")));
            self.report(error.suggest(key.get_ref(), self.asked.iter().copied()));
        }
    }
}
