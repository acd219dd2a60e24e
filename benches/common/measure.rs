//! Measures one process.

use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Figures {
    /// Wall time, start-up included.
    pub seconds: f64,
    pub cpu_seconds: f64,
    /// Peak resident memory.
    pub megabytes: f64,
}

pub struct Measured {
    pub figures: Figures,
    /// What was kept of standard output, and then of standard error. `None` if the process was killed for its time.
    pub output: Option<String>,
}

/// The binary that the variable RAGENT names, or else the one that Cargo has built.
pub fn ragent() -> String {
    std::env::var("RAGENT").unwrap_or(env!("CARGO_BIN_EXE_ragent").into())
}

/// `keep` gives what to keep of each line. A child's peak memory starts at that of this process, which must stay small.
pub fn measure(
    command: &mut Command,
    patience: Duration,
    keep: impl Fn(&str) -> Option<String> + Clone + Send + 'static,
) -> Measured {
    let start = Instant::now();
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command
        .spawn()
        .unwrap_or_else(|why| panic!("cannot start {:?}: {why}", command.get_program()));
    let (open, closed) = channel::<()>();
    let read = |stream: Box<dyn Read + Send>| {
        let (open, keep) = (open.clone(), keep.clone());
        std::thread::spawn(move || {
            let lines = BufReader::new(stream).split(b'\n').map_while(Result::ok);
            let kept = lines.filter_map(|line| keep(&String::from_utf8_lossy(&line)));
            let text: String = kept.map(|line| line + "\n").collect();
            drop(open);
            text
        })
    };
    let readers = [
        read(Box::new(child.stdout.take().expect("it is piped"))),
        read(Box::new(child.stderr.take().expect("it is piped"))),
    ];
    drop(open);
    let is_late = closed.recv_timeout(patience) == Err(RecvTimeoutError::Timeout);
    if is_late {
        child.kill().expect("it is our own child");
    }
    let usage = child.wait4().expect("the process ends").rusage;
    let figures = Figures {
        seconds: start.elapsed().as_secs_f64(),
        cpu_seconds: (usage.utime + usage.stime).as_secs_f64(),
        megabytes: usage.maxrss as f64 / 1e6,
    };
    let output = readers.map(|reader| reader.join().unwrap_or_default());
    Measured {
        figures,
        output: (!is_late).then(|| output.concat()),
    }
}

/// The median of each figure.
pub fn median(runs: &[Figures]) -> Figures {
    let median = |figure: fn(&Figures) -> f64| {
        let mut values: Vec<f64> = runs.iter().map(figure).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    };
    Figures {
        seconds: median(|run| run.seconds),
        cpu_seconds: median(|run| run.cpu_seconds),
        megabytes: median(|run| run.megabytes),
    }
}
