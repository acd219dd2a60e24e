//! Pictures of runs and protocols.
//!
//! Each subject becomes one of two kinds of diagram, a sequence or graphs, which each format can show.

pub(crate) mod automaton;
pub(crate) mod contacts;
pub(crate) mod graph;
mod graph_svg;
mod lanes;
mod layout;
pub(crate) mod mermaid;
pub(crate) mod page;
pub(crate) mod protocol;
pub(crate) mod run;
mod sequence;
mod sequence_svg;
mod stops;
pub(crate) mod svg;

use self::graph::Graph;
pub(crate) use self::graph::MOST_PARTS;
use self::sequence::Sequence;
use crate::syntax::Diagnostic;

pub(crate) enum Picture {
    Sequence(Sequence),
    /// One below the other.
    Graphs(Vec<Graph>),
}

impl Picture {
    /// A graph with more than `limit` boxes or arrows is refused.
    pub fn svg(&self, limit: usize) -> Result<String, Diagnostic> {
        Ok(match self {
            Picture::Sequence(sequence) => svg::document(&[sequence_svg::draw(sequence)]),
            Picture::Graphs(graphs) => svg::document(
                &graphs
                    .iter()
                    .map(|graph| graph_svg::draw(graph, limit))
                    .collect::<Result<Vec<_>, _>>()?,
            ),
        })
    }

    pub fn mermaid(&self) -> String {
        match self {
            Picture::Sequence(sequence) => mermaid::sequence(sequence),
            Picture::Graphs(graphs) => mermaid::flowchart(graphs),
        }
    }
}

/// The error for a name on the command line that the input does not have.
pub(crate) fn no_such<'a>(
    noun: &str,
    name: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Diagnostic {
    let some: Vec<_> = known.clone().take(12).collect();
    let error = Diagnostic::error(format!("there is no {noun} `{name}`"));
    let error = if some.is_empty() {
        error
    } else {
        error.hint(format!("there are {}", some.join(", ")))
    };
    error.suggest(name, known)
}

/// For SVG that will be too small to read if it is fitted to a page.
pub(crate) fn check_width(svg: &str) -> Option<Diagnostic> {
    let width: f64 = svg
        .split_once(" width=\"")?
        .1
        .split('"')
        .next()?
        .parse()
        .ok()?;
    // The long side of the page is half as long again as the short one.
    (width > 1.5 * svg::PRINTABLE_WIDTH).then(|| {
        let points = 6.0 * svg::PRINTABLE_WIDTH / width;
        Diagnostic::warning(format!("the picture is {width} pixels wide, so its text will be {points:.1} points high on a printed page"))
            .hint("for print, draw a part of it, as with --agent, --enactment, --protocol, --role or --goal")
    })
}
