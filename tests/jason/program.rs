//! A program as the tree of choices that made it.

use std::fmt;
use std::path::Path;

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{RngCore, SeedableRng};

use crate::grammar::{Piece, Template, templates};

/// Below this depth, or beyond this many nodes, only the simplest templates are chosen.
const DEEPEST: u32 = 26;
const MOST_NODES: u32 = 700;
const VARIABLES: [&str; 6] = ["A", "B", "C", "D", "E", "F"];

#[derive(Clone)]
pub struct Node {
    /// Empty for text.
    pub sort: &'static str,
    pub level: u32,
    pub text: String,
    pub children: Vec<Node>,
}

pub struct Generator {
    /// With none, every choice is the simplest.
    random: Option<ChaCha8Rng>,
    nodes: u32,
    ids: u32,
    outs: usize,
}

impl Generator {
    pub fn new(seed: Option<u64>) -> Generator {
        Generator {
            random: seed.map(ChaCha8Rng::seed_from_u64),
            nodes: 0,
            ids: 0,
            outs: 0,
        }
    }

    pub fn draw(&mut self, sort: &'static str, level: u32, depth: u32) -> Node {
        self.nodes += 1;
        let text = match sort {
            "here" => level.to_string(),
            "next" => (level + 1).to_string(),
            "empty" => String::new(),
            "id" => {
                self.ids += 1;
                self.ids.to_string()
            }
            "same_id" => self.ids.to_string(),
            "out" => {
                self.outs += 1;
                VARIABLES[(self.outs - 1) % 6].into()
            }
            "old" => VARIABLES[(self.outs + 5 - self.below(2) as usize) % 6].into(),
            _ => {
                let template = self.choose(templates(sort), depth);
                let children = template.pieces.iter().map(|piece| match piece {
                    Piece::Text(text) => Node::text(text),
                    Piece::Hole(inner, deeper) => self.draw(inner, level + deeper, depth + 1),
                });
                return Node {
                    sort,
                    level,
                    text: String::new(),
                    children: children.collect(),
                };
            }
        };
        Node::text(&text)
    }

    fn choose(&mut self, templates: &'static [Template], depth: u32) -> &'static Template {
        let total = templates.iter().map(|template| template.weight).sum();
        let is_spent = depth > DEEPEST || self.nodes > MOST_NODES;
        let mut ticket = if is_spent { 0 } else { self.below(total) };
        let mut holders = templates.iter().skip_while(|template| {
            let rest = ticket.checked_sub(template.weight);
            ticket = rest.unwrap_or(0);
            rest.is_some()
        });
        holders.next().expect("a ticket below the total")
    }

    fn below(&mut self, bound: u32) -> u32 {
        self.random
            .as_mut()
            .map_or(0, |random| random.next_u32() % bound)
    }
}

impl Node {
    pub fn from_seed(sort: &'static str, seed: u64) -> Node {
        Generator::new(Some(seed)).draw(sort, 1, 0)
    }

    fn text(text: &str) -> Node {
        Node {
            sort: "",
            level: 0,
            text: text.into(),
            children: Vec::new(),
        }
    }
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)?;
        self.children.iter().try_for_each(|child| child.fmt(f))
    }
}

/// Writes a program as a project. In its text, a line `//// NAME` starts the file of that name.
pub fn write(program: &str, folder: &Path) -> std::io::Result<()> {
    std::fs::create_dir_all(folder)?;
    for file in program.split("//// ").skip(1) {
        let (name, text) = file.split_once('\n').unwrap_or((file, ""));
        let lines = text.lines().filter(|line| !line.trim().is_empty());
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        std::fs::write(folder.join(name), text)?;
    }
    Ok(())
}
