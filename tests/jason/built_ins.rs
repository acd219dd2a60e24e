//! The actions and functions that both systems have, from the generated reference.

const REFERENCE: &str = include_str!("../../docs/actions.md");
const RAGENT_ONLY: [&str; 7] = [
    ".adopt_role",
    ".fail_test",
    ".leave_role",
    ".move_to",
    ".record",
    ".retire",
    ".retry_enabled",
];

pub fn names() -> impl Iterator<Item = &'static str> {
    let rows = REFERENCE.lines().filter_map(|row| row.strip_prefix("| `"));
    let mut names: Vec<&str> = rows
        .filter_map(|row| row.split(['(', '`']).next())
        .filter(|name| name.contains('.') && !RAGENT_ONLY.contains(name))
        .collect();
    names.sort_unstable();
    names.dedup();
    names.into_iter()
}

/// The dotted names in a text.
pub fn used_in(source: &str) -> impl Iterator<Item = &str> {
    let words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_' && c != '.');
    let words = words.map(|word| word.trim_end_matches('.'));
    words.filter(|word| word.contains('.'))
}
