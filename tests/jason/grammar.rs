//! The grammar from which programs are drawn. The head of `grammar/terms.txt` describes its notation.

use std::collections::HashMap;
use std::sync::LazyLock;

pub const TEXTS: [&str; 4] = [
    include_str!("grammar/terms.txt"),
    include_str!("grammar/actions.txt"),
    include_str!("grammar/plans.txt"),
    include_str!("grammar/society.txt"),
];

pub enum Piece {
    Text(&'static str),
    /// A sort, and by how many levels the goals and beliefs inside it are deeper.
    Hole(&'static str, u32),
}

pub struct Template {
    pub weight: u32,
    pub pieces: Vec<Piece>,
}

/// The templates of a sort. The first is the simplest, and does not lead back to the sort.
pub fn templates(sort: &str) -> &'static [Template] {
    static RULES: LazyLock<HashMap<&str, Vec<Template>>> =
        LazyLock::new(|| TEXTS.into_iter().flat_map(rules).collect());
    RULES
        .get(sort)
        .unwrap_or_else(|| panic!("the grammar has no sort `{sort}`"))
}

fn rules(text: &'static str) -> Vec<(&'static str, Vec<Template>)> {
    let mut rules: Vec<(&str, Vec<Template>)> = Vec::new();
    for line in text.lines() {
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        if !line.starts_with(' ') {
            let (sort, short) = line.split_once(':').expect("a sort and a colon");
            let templates = short.split(" | ").filter(|text| !text.is_empty());
            rules.push((sort, templates.map(template).collect()));
            continue;
        }
        let (_, templates) = rules.last_mut().expect("a sort before its templates");
        match templates.last_mut().filter(|_| line.starts_with("    ")) {
            Some(last) => {
                last.pieces.push(Piece::Text("\n"));
                last.pieces.extend(template(line).pieces);
            }
            None => templates.push(template(line)),
        }
    }
    rules
}

fn template(text: &'static str) -> Template {
    let text = text.trim();
    let weighted = text.split_once("* ");
    let (weight, mut rest) = weighted
        .and_then(|(weight, rest)| Some((weight.parse().ok()?, rest)))
        .unwrap_or((1, text));
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once('$') {
        let named = after.trim_start_matches('+');
        let end = named.find(|c: char| !c.is_ascii_alphabetic() && c != '_');
        let (sort, following) = named.split_at(end.unwrap_or(named.len()));
        pieces.push(Piece::Text(before));
        pieces.push(match sort {
            "" => Piece::Text("$"),
            _ => Piece::Hole(sort, (after.len() - named.len()) as u32),
        });
        rest = following;
    }
    pieces.push(Piece::Text(rest));
    Template { weight, pieces }
}
