//! Runs a workload, and checks what it printed.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::measure::{Figures, measure, median, ragent};

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads")
}

/// The median figures of each contender. They take turns, so that a busy spell of the machine falls on all alike.
pub fn in_turns<const N: usize>(
    runs: usize,
    contenders: [&dyn Fn() -> Figures; N],
) -> [Figures; N] {
    let rounds: Vec<[Figures; N]> = (0..runs.max(1))
        .map(|_| contenders.map(|run| run()))
        .collect();
    std::array::from_fn(|contender| {
        median(&Vec::from_iter(rounds.iter().map(|round| round[contender])))
    })
}

pub struct Workload {
    pub name: String,
    pub folder: PathBuf,
    /// How its result line starts.
    pub expected: String,
    /// Keeps a changed copy on disk.
    pub _copy: Option<tempfile::TempDir>,
}

impl Workload {
    pub fn at(folder: &Path) -> Workload {
        let expected = std::fs::read_to_string(folder.join("expected.txt"))
            .expect("a workload has expected.txt");
        let name = folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into();
        Workload {
            name,
            folder: folder.into(),
            expected,
            _copy: None,
        }
    }

    pub fn suits_jason(&self) -> bool {
        self.folder.join("bench.mas2j").exists()
    }

    pub fn on_ragent(&self, options: &[&str]) -> Figures {
        let binary = ragent();
        self.run(&[&[binary.as_str(), "run"], options].concat())
    }

    pub fn on_peer(&self, peer: &str) -> Figures {
        self.run(
            &peer
                .split_whitespace()
                .chain(["bench.mas2j"])
                .collect::<Vec<_>>(),
        )
    }

    /// Panics on a wrong result.
    pub fn run(&self, command: &[&str]) -> Figures {
        let mut process = Command::new(command[0]);
        process.args(&command[1..]).current_dir(&self.folder);
        let measured = measure(&mut process, Duration::MAX, |line| Some(line.into()));
        let output = measured.output.unwrap_or_default();
        assert!(
            output.contains(&self.expected),
            "{} on {} printed\n{output}",
            command[0],
            self.name
        );
        measured.figures
    }
}
