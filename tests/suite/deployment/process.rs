//! Processes that run beside a test, and die with it.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::{project, repository};

pub struct Process {
    command: Command,
    child: Child,
    log: PathBuf,
}

/// A port for a process to listen on later. The system gives the ports from 32768 up to any socket,
/// so one of those could be taken before the process starts, or while it is down.
#[cfg(any(feature = "http", feature = "nats"))]
pub fn free_port() -> u16 {
    use std::net::TcpListener;
    use std::sync::atomic::{AtomicU32, Ordering};

    static GIVEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let next = std::process::id() % 20 * 1000 + GIVEN.fetch_add(1, Ordering::Relaxed);
        let port = 12_000 + (next % 20_000) as u16;
        if TcpListener::bind(("127.0.0.1", port)).is_ok() {
            return port;
        }
    }
}

pub fn ragent_command(folder: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ragent"));
    command.current_dir(folder).args(args);
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("NATS_")) {
        command.env_remove(name);
    }
    command
}

impl Process {
    /// Both its streams go to a new file in its folder, through every restart.
    pub fn start(mut command: Command) -> Process {
        let folder = command.get_current_dir().unwrap();
        let log = (0..)
            .map(|number| folder.join(format!("{number}.log")))
            .find(|log| !log.exists())
            .unwrap();
        let file = || {
            File::options()
                .create(true)
                .append(true)
                .open(&log)
                .unwrap()
        };
        command.stdin(Stdio::null()).stdout(file()).stderr(file());
        let child = command
            .spawn()
            .unwrap_or_else(|why| panic!("cannot start {:?}: {why}", command.get_program()));
        Process {
            command,
            child,
            log,
        }
    }

    pub fn ragent(folder: &Path, args: &[&str]) -> Process {
        Process::start(ragent_command(folder, args))
    }

    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    fn until<T>(&mut self, what: &str, mut look: impl FnMut(&mut Process) -> Option<T>) -> T {
        let deadline = Instant::now() + Duration::from_secs(240);
        loop {
            if let Some(found) = look(self) {
                return found;
            }
            assert!(
                Instant::now() < deadline,
                "no {what} in time from {:?}:\n{}",
                self.command,
                self.output()
            );
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn expect(&mut self, text: &str) {
        self.expect_times(text, 1);
    }

    pub fn expect_times(&mut self, text: &str, times: usize) {
        self.until(text, |process| {
            let has_ended = process.child.try_wait().unwrap().is_some();
            let output = process.output();
            let is_there = output.matches(text).count() >= times;
            assert!(
                is_there || !has_ended,
                "it ended without `{text}`:\n{output}"
            );
            is_there.then_some(())
        });
    }

    /// Waits for it to end with this status, and gives its output.
    pub fn end(&mut self, status: i32) -> String {
        let ended = self.until("end", |process| process.child.try_wait().unwrap());
        assert!(
            ended.code() == Some(status) && !self.output().contains("panicked"),
            "{ended}:\n{}",
            self.output()
        );
        self.output()
    }

    /// Sends a signal that ends it.
    pub fn signal(&mut self, name: &str) -> String {
        self.send(name);
        self.end(0)
    }

    pub fn send(&mut self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    /// Its output, after how it has ended if it has.
    #[cfg(feature = "nats")]
    pub fn report(&mut self) -> String {
        format!("{:?}\n{}", self.child.try_wait().unwrap(), self.output())
    }

    #[cfg(feature = "nats")]
    pub fn ends_within(&mut self, time: Duration) -> bool {
        let deadline = Instant::now() + time;
        self.until("end", |process| {
            let has_ended = process.child.try_wait().unwrap().is_some();
            (has_ended || Instant::now() > deadline).then_some(has_ended)
        })
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        assert!(
            self.child.try_wait().unwrap().is_none(),
            "it has ended by itself:\n{}",
            self.output()
        );
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    pub fn restart(&mut self) {
        self.child = self.command.spawn().unwrap();
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A figure of the last `--stats` report.
pub fn stat(output: &str, name: &str) -> u64 {
    let mut figures = output
        .lines()
        .filter_map(|line| line.strip_prefix(name)?.trim().parse().ok());
    figures
        .next_back()
        .unwrap_or_else(|| panic!("no `{name}` in:\n{output}"))
}

/// Seeded choices.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: u64) -> u64 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) % bound
    }

    pub fn sleep(&mut self, most_millis: u64) {
        std::thread::sleep(Duration::from_millis(self.below(most_millis)));
    }
}

/// A seller, a buyer and a bank that make 1,000 purchases, one every `pace` milliseconds.
pub fn purchases(pace: u32, more: &str) -> TempDir {
    let mut text = format!(
        "protocols = [{:?}]\nsource_path = [{:?}]\n",
        repository("protocols/ebusiness/iteration2.bspl"),
        repository("tests/cases/deployment/purchases"),
    );
    for name in ["seller", "buyer", "bank"] {
        text += &format!(
            "[agents.{name}]\nroles = ['{name}']\nsource = ['{name}.asl', 'tally.asl']\nbeliefs = ['pace({pace})']\n"
        );
    }
    project(&[("mas.toml", &(text + more))])
}
