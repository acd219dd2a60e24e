//! Compact forms of long lists. A browser takes seconds over a million small JSON values.

use std::collections::HashMap;

use base64::Engine;

/// How many bytes each number has, and the numbers in Base64, least significant byte first.
pub(super) fn column(numbers: impl Iterator<Item = usize> + Clone) -> (usize, String) {
    let width = match numbers.clone().max().unwrap_or(0) {
        ..=0xFF => 1,
        0x100..=0xFFFF => 2,
        _ => 4,
    };
    let bytes = numbers.flat_map(|it| {
        u32::try_from(it)
            .unwrap_or(u32::MAX)
            .to_le_bytes()
            .into_iter()
            .take(width)
    });
    (
        width,
        base64::engine::general_purpose::STANDARD.encode(Vec::from_iter(bytes)),
    )
}

/// Each different text once, with a line break after it. Number 0 is the empty text.
pub(super) struct Texts {
    pub joined: String,
    /// In UTF-16 units, as the script counts.
    pub ends: Vec<usize>,
    numbers: HashMap<String, usize>,
}

impl Default for Texts {
    fn default() -> Texts {
        Texts {
            joined: "\n".into(),
            ends: vec![0],
            numbers: [(String::new(), 0)].into(),
        }
    }
}

impl Texts {
    pub fn number(&mut self, text: &str) -> usize {
        self.numbers.get(text).copied().unwrap_or_else(|| {
            let start = self.ends.last().map_or(0, |end| end + 1);
            self.ends.push(start + text.encode_utf16().count());
            self.joined.extend([text, "\n"]);
            self.numbers.insert(text.into(), self.ends.len() - 1);
            self.ends.len() - 1
        })
    }
}
