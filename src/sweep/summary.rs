//! The count, mean and standard deviation of each recorded number, for each combination.

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use super::plan::Plan;
use super::row::Row;
use crate::project::as_text;

pub(crate) struct Summary<'p> {
    plan: &'p Plan,
    /// The first run of the combination that is being counted.
    run: u64,
    /// By the name of the record, and the place of the value.
    numbers: IndexMap<(String, usize), Moments>,
    lines: Vec<Vec<String>>,
}

/// Welford's method, which does not lose a small spread around a large mean.
#[derive(Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, number: f64) {
        let before = number - self.mean;
        self.count += 1.0;
        self.mean += before / self.count;
        self.squares += before * (number - self.mean);
    }
}

impl<'p> Summary<'p> {
    pub fn new(plan: &'p Plan) -> Summary<'p> {
        let names = plan.set_in(0).into_iter().map(|(name, _)| name);
        let head = names.chain(["name", "column", "count", "mean", "sd"]);
        Summary {
            plan,
            run: 0,
            numbers: IndexMap::new(),
            lines: vec![head.map(String::from).collect()],
        }
    }

    /// Runs must come in order.
    pub fn add(&mut self, run: u64, rows: &[Row]) {
        if self.plan.combination_of(run) != self.plan.combination_of(self.run) {
            self.end_combination();
            self.run = run;
        }
        for row in rows {
            for (place, value) in row.values.iter().enumerate() {
                if let Some(number) = value.as_f64() {
                    self.numbers
                        .entry((row.name.clone(), place))
                        .or_default()
                        .add(number);
                }
            }
        }
    }

    fn end_combination(&mut self) {
        let set = Vec::from_iter(
            self.plan
                .set_in(self.run)
                .into_iter()
                .map(|(_, value)| as_text(value)),
        );
        for (
            (name, place),
            Moments {
                count,
                mean,
                squares,
            },
        ) in self.numbers.drain(..)
        {
            let spread = if count > 1.0 {
                rounded((squares / (count - 1.0)).sqrt())
            } else {
                "-".into()
            };
            let figures = [
                name,
                format!("value{}", place + 1),
                count.to_string(),
                rounded(mean),
                spread,
            ];
            self.lines.push([&set[..], &figures].concat());
        }
    }

    /// In columns. Empty if no number was recorded.
    pub fn finish(mut self) -> String {
        self.end_combination();
        let width = |column: usize| {
            self.lines
                .iter()
                .map(|line| line[column].width())
                .max()
                .unwrap_or(0)
        };
        let widths = Vec::from_iter((0..self.lines[0].len()).map(width));
        let text = |line: &Vec<String>| {
            let cell = |(cell, width): (&String, &usize)| " ".repeat(width - cell.width()) + cell;
            Vec::from_iter(line.iter().zip(&widths).map(cell)).join("  ") + "\n"
        };
        (self.lines.iter().filter(|_| self.lines.len() > 1))
            .map(text)
            .collect()
    }
}

/// To six significant digits.
fn rounded(number: f64) -> String {
    let short: f64 = format!("{number:.5e}").parse().unwrap_or(number);
    match short == 0.0 || (1e-6..1e15).contains(&short.abs()) {
        true => short.to_string(),
        false => format!("{short:e}"),
    }
}
