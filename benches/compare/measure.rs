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
        let expected =
            std::fs::read_to_string(folder.join("expected.txt")).expect("a workload has expected.txt");
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into();
        Workload { name, folder: folder.into(), expected, _copy: None }
    }

    pub fn suits_jason(&self) -> bool {
        self.folder.join("bench.mas2j").exists()
    }

    pub fn on_ragent(&self, options: &[&str], runs: usize) -> Figures {
        let binary = std::env::var("RAGENT").unwrap_or(env!("CARGO_BIN_EXE_ragent").into());
        self.measure(&[&[binary.as_str(), "run"], options].concat(), runs).0
    }

    pub fn on_peer(&self, peer: &str, runs: usize) -> Figures {
        self.measure(&peer.split_whitespace().chain(["bench.mas2j"]).collect::<Vec<_>>(), runs).0
    }

    /// The median figures, and the output. Panics if any run gives a wrong result.
    pub fn measure(&self, command: &[&str], runs: usize) -> (Figures, String) {
        let mut output = String::new();
        let (mut times, mut sizes): (Vec<f64>, Vec<f64>) =
            (0..runs.max(1)).map(|_| self.run_once(command, &mut output)).unzip();
        let median = |values: &mut Vec<f64>| *{
            values.sort_by(f64::total_cmp);
            &values[values.len() / 2]
        };
        (Figures { seconds: median(&mut times), megabytes: median(&mut sizes) }, output)
    }

    fn run_once(&self, command: &[&str], output: &mut String) -> (f64, f64) {
        let start = Instant::now();
        let mut process = Command::new(command[0]);
        process.args(&command[1..]).current_dir(&self.folder).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = process.spawn().unwrap_or_else(|why| panic!("cannot start {}: {why}", command[0]));
        let mut errors = child.stderr.take().expect("it is piped");
        // Jason logs to standard error.
        let errors = std::thread::spawn(move || std::io::read_to_string(&mut errors).unwrap_or_default());
        output.clear();
        child.stdout.take().expect("it is piped").read_to_string(output).expect("the output is text");
        let usage = child.wait4().expect("the process ends").rusage;
        let seconds = start.elapsed().as_secs_f64();
        output.push_str(&errors.join().unwrap_or_default());
        assert!(output.contains(&self.expected), "{} on {} printed\n{output}", command[0], self.name);
        (seconds, usage.maxrss as f64 / 1e6)
    }
}
