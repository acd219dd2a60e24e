//! Writes rows as CSV or as JSON lines.

use std::io::{self, BufWriter, Write};

use serde::Serializer;
use serde_json::Value;

use super::plan::Plan;
use super::row::Row;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Format {
    Csv,
    JsonLines,
}

pub(crate) struct Table<'p, W: Write> {
    plan: &'p Plan,
    columns: Vec<String>,
    out: Out<W>,
}

enum Out<W: Write> {
    Csv(Box<csv::Writer<W>>),
    JsonLines(BufWriter<W>),
}

impl<'p, W: Write> Table<'p, W> {
    /// `width` is the most values in a row.
    pub fn begin(out: W, format: Format, plan: &'p Plan, width: usize) -> io::Result<Self> {
        let named = ["seed"]
            .into_iter()
            .chain(plan.parameters().iter().map(|(name, _)| name));
        let mut columns =
            Vec::from_iter(named.chain(["time_ms", "agent", "name"]).map(String::from));
        columns.extend((1..=width.max(1)).map(|number| format!("value{number}")));
        let out = match format {
            Format::Csv => {
                let mut writer = csv::Writer::from_writer(out);
                writer.write_record(&columns).map_err(as_io)?;
                Out::Csv(Box::new(writer))
            }
            Format::JsonLines => Out::JsonLines(BufWriter::new(out)),
        };
        Ok(Table { plan, columns, out })
    }

    pub fn add(&mut self, run: u64, rows: Vec<Row>) -> io::Result<()> {
        let (seed, parameters) = (self.plan.seed_of(run).into(), self.plan.parameters_of(run));
        for row in rows {
            let fixed: [Value; 3] = [row.time_ms.into(), row.agent.into(), row.name.into()];
            let cells = [&seed]
                .into_iter()
                .chain(parameters.iter().map(|(_, value)| *value));
            let cells = cells.chain(&fixed).chain(&row.values);
            match &mut self.out {
                Out::Csv(writer) => {
                    let padded = cells.map(csv_text).chain(std::iter::repeat(String::new()));
                    writer
                        .write_record(padded.take(self.columns.len()))
                        .map_err(as_io)?;
                }
                Out::JsonLines(out) => {
                    serde_json::Serializer::new(&mut *out)
                        .collect_map(self.columns.iter().zip(cells))?;
                    out.write_all(b"\n")?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        match self.out {
            Out::Csv(mut writer) => writer.flush(),
            Out::JsonLines(mut out) => out.flush(),
        }
    }
}

/// It keeps the kind of the error, so that a closed pipe is known for one.
fn as_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

/// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
fn csv_text(value: &Value) -> String {
    match value {
        Value::String(text)
            if text.starts_with(['\t', '\r'])
                || text.trim_start().starts_with(['=', '+', '-', '@']) =>
        {
            format!("'{text}")
        }
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}
