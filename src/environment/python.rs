//! The Python module, as the one file that children import.

use std::process::Command;

use tempfile::TempDir;

/// The files of the package that a child needs. Each uses only those before it.
const PARTS: [&str; 7] = [
    include_str!("../../stdlib/python/ragent/_terms.py"),
    include_str!("../../stdlib/python/ragent/_lines.py"),
    include_str!("../../stdlib/python/ragent/_grid.py"),
    include_str!("../../stdlib/python/ragent/_actions.py"),
    include_str!("../../stdlib/python/ragent/_senses.py"),
    include_str!("../../stdlib/python/ragent/_environment.py"),
    include_str!("../../stdlib/python/ragent/_stepped.py"),
];

const HEAD: &str = r#""""Environments and internal actions for ragent, in Python 3.9 or later.

ragent puts this module on the path of the programs that mas.toml names.
"""

from __future__ import annotations
"#;

/// The parts, without their imports of each other.
pub(crate) fn python_module() -> String {
    let is_kept =
        |line: &&str| !line.starts_with("from ._") && !line.starts_with("from __future__");
    let lines = PARTS
        .iter()
        .flat_map(|part| ["\n\n"].into_iter().chain(part.split_inclusive('\n')));
    [HEAD].into_iter().chain(lines.filter(is_kept)).collect()
}

/// Lets `import ragent` work with nothing installed. Without a temporary folder the child goes without.
pub(super) fn lend_module(command: &mut Command) -> Option<TempDir> {
    let folder = tempfile::tempdir().ok()?;
    std::fs::write(folder.path().join("ragent.py"), python_module()).ok()?;
    let inherited = std::env::var_os("PYTHONPATH").unwrap_or_default();
    let folders = std::env::split_paths(&inherited).filter(|path| !path.as_os_str().is_empty());
    command.env(
        "PYTHONPATH",
        std::env::join_paths(folders.chain([folder.path().to_owned()])).ok()?,
    );
    Some(folder)
}
