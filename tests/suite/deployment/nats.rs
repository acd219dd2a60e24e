//! NATS servers on loopback, and projects whose agents are on nodes.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::process::{Process, free_port, ragent_command};
use crate::support::project;

pub struct Server {
    pub process: Process,
    pub url: String,
    folder: TempDir,
}

impl Server {
    pub fn start(configuration: &str) -> Server {
        Server::start_program("nats-server", configuration)
    }

    fn start_program(program: &str, configuration: &str) -> Server {
        let port = free_port();
        let folder = project(&[(
            "server.conf",
            &format!("listen: 127.0.0.1:{port}\njetstream {{ store_dir: mail }}\n{configuration}"),
        )]);
        let mut command = Command::new(program);
        command
            .current_dir(folder.path())
            .args(["-c", "server.conf"]);
        let mut process = Process::start(command);
        process.expect("Server is ready");
        Server {
            process,
            url: format!("nats://127.0.0.1:{port}"),
            folder,
        }
    }

    pub fn command(&self, folder: &Path, args: &[&str]) -> Command {
        let mut command = ragent_command(folder, &["run", "--stats"]);
        command.args(args).env("NATS_URL", &self.url);
        command
    }

    pub fn node(&self, folder: &TempDir, name: &str) -> Process {
        Process::start(self.command(folder.path(), &["--node", name]))
    }

    pub fn durable_node(&self, folder: &TempDir, name: &str) -> Process {
        Process::start(self.command(folder.path(), &["--node", name, "--state", name]))
    }

    /// Three servers that can hold three replicas. They do not tell clients of each other, unless `advertises`.
    pub fn cluster(advertises: bool) -> [Server; 3] {
        // Now and then 2.10 elects its first leader with two servers, and leaves the third out until a restart.
        let mut clusters = (0..5).map(|_| Server::three(advertises));
        let whole = clusters.find(|servers| servers[0].makes_replicated_stream());
        whole.expect("no cluster has formed")
    }

    fn makes_replicated_stream(&self) -> bool {
        let deadline = Instant::now() + Duration::from_secs(15);
        while Instant::now() < deadline {
            let answer = self.ask(
                "$JS.API.STREAM.CREATE.probe",
                br#"{"name":"probe","num_replicas":3}"#,
                Some(Duration::from_secs(1)),
            );
            if answer.is_some_and(|answer| !answer.contains("\"error\"")) {
                return true;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        false
    }

    /// Whether the stream has a leader, and all its replicas keep up.
    pub fn has_sound_stream(&self, name: &str) -> bool {
        let answer = self.ask(
            &format!("$JS.API.STREAM.INFO.{name}"),
            b"",
            Some(Duration::from_secs(5)),
        );
        answer.is_some_and(|it| it.contains("\"leader\"") && !it.contains("\"current\":false"))
    }

    fn three(advertises: bool) -> [Server; 3] {
        let ports = [(); 3].map(|()| free_port());
        let routes = ports
            .map(|port| format!("\"nats://127.0.0.1:{port}\""))
            .join(",");
        // A cluster needs 2.10, and the server on the path may be older.
        let program = std::env::var("NATS_CLUSTER_SERVER").unwrap_or("nats-server".into());
        ports.map(|port| {
            Server::start_program(&program, &format!(
                "server_name: s{port}\ncluster {{ name: test, listen: 127.0.0.1:{port}, routes: [{routes}], no_advertise: {} }}",
                !advertises
            ))
        })
    }

    /// Kills it, and starts it again once `change` has been at its store.
    pub fn restart_with(&mut self, change: impl FnOnce(&Path)) {
        let starts = self.process.output().matches("Server is ready").count();
        self.process.kill();
        change(&self.folder.path().join("mail"));
        self.process.restart();
        self.process.expect_times("Server is ready", starts + 1);
    }

    /// The first line of the answer. `None` if nobody listens, or answers in time.
    fn ask(&self, subject: &str, message: &[u8], patience: Option<Duration>) -> Option<String> {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("nats://")).unwrap();
        stream.set_read_timeout(patience).unwrap();
        let head = format!(
            "CONNECT {{\"headers\":true,\"no_responders\":true}}\r\nSUB answer 1\r\nPUB {subject} answer {}\r\n",
            message.len()
        );
        stream
            .write_all(&[head.as_bytes(), message, b"\r\n"].concat())
            .unwrap();
        let mut lines = BufReader::new(stream).lines().map_while(Result::ok);
        let answer = lines.find(|line| line.contains("MSG answer"))?;
        answer.starts_with("MSG").then(|| lines.next())?
    }

    /// Returns once a stream holds the message. Until a node has created one, there is no answer.
    pub fn publish(&self, subject: &str, message: &[u8]) {
        for _ in 0..1000 {
            if self.ask(subject, message, None).is_some() {
                return;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        panic!("no stream takes {subject}");
    }

    /// The first message on a subject once `start` has been called.
    pub fn overhear(&self, subject: &str, start: impl FnOnce()) -> Vec<u8> {
        let mut stream = TcpStream::connect(self.url.trim_start_matches("nats://")).unwrap();
        stream
            .set_read_timeout(Some(Duration::from_secs(60)))
            .unwrap();
        write!(stream, "CONNECT {{}}\r\nSUB {subject} 1\r\nPING\r\n").unwrap();
        let mut reader = BufReader::new(stream);
        let mut line_with = |start: &str| {
            let mut lines = (&mut reader).lines().map(Result::unwrap);
            lines.find(|line| line.starts_with(start)).unwrap()
        };
        line_with("PONG");
        start();
        let length = line_with("MSG").rsplit(' ').next().unwrap().parse();
        let mut message = vec![0; length.unwrap()];
        reader.read_exact(&mut message).unwrap();
        message
    }
}

/// Each agent on a node of its own: `a` on `at_a`.
pub fn spread(agents: &[(&str, &str)], settings: &str) -> TempDir {
    let tables = agents
        .iter()
        .map(|(name, _)| format!("[agents.{name}]\n[nodes.at_{name}]\nagents = ['{name}']\n"));
    let folder = project(&[(
        "mas.toml",
        &format!(
            "[nats]\nsystem = 'test'\n{settings}\n{}",
            String::from_iter(tables)
        ),
    )]);
    agents.iter().for_each(|(name, source)| {
        fs::write(folder.path().join(format!("{name}.asl")), source).unwrap()
    });
    folder
}

pub fn printed(output: &str) -> Vec<&str> {
    output
        .lines()
        .filter(|line| line.starts_with('['))
        .collect()
}
