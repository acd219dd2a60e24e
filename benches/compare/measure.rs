//! Times one process, and checks what it printed.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use wait4::Wait4;

pub fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("benches/workloads")
}

#[derive(Clone, Copy)]
pub struct Figures {
    /// Wall time, start-up included.
    pub seconds: f64,
    /// Peak resident memory.
    pub megabytes: f64,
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
        let median = |figure: fn(Figures) -> f64| {
            let mut values: Vec<f64> = rounds
                .iter()
                .map(|round| figure(round[contender]))
                .collect();
            values.sort_by(f64::total_cmp);
            values[values.len() / 2]
        };
        Figures {
            seconds: median(|run| run.seconds),
            megabytes: median(|run| run.megabytes),
        }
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
        let binary = std::env::var("RAGENT").unwrap_or(env!("CARGO_BIN_EXE_ragent").into());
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
        let start = Instant::now();
        let mut process = Command::new(command[0]);
        process
            .args(&command[1..])
            .current_dir(&self.folder)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = process
            .spawn()
            .unwrap_or_else(|why| panic!("cannot start {}: {why}", command[0]));
        let mut errors = child.stderr.take().expect("it is piped");
        // Jason logs to standard error.
        let errors =
            std::thread::spawn(move || std::io::read_to_string(&mut errors).unwrap_or_default());
        let mut output = String::new();
        child
            .stdout
            .take()
            .expect("it is piped")
            .read_to_string(&mut output)
            .expect("the output is text");
        let usage = child.wait4().expect("the process ends").rusage;
        let seconds = start.elapsed().as_secs_f64();
        output.push_str(&errors.join().unwrap_or_default());
        assert!(
            output.contains(&self.expected),
            "{} on {} printed\n{output}",
            command[0],
            self.name
        );
        Figures {
            seconds,
            megabytes: usage.maxrss as f64 / 1e6,
        }
    }
}
