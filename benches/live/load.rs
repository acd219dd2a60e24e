//! Clients that take as little of the machine as they can.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::{Duration, Instant};

pub const TOKEN: &str = "benchmark";
pub const PATH: &str = "/v1/agents/customer/attempt";
pub const BODY: &str = r#"{"message": "inquire", "parameters": {"item": "book"}}"#;

const CLIENTS: usize = 50;
const LENGTH: Duration = Duration::from_secs(5);

pub struct Connection(BufReader<TcpStream>);

impl Connection {
    pub fn open(port: u16) -> Connection {
        Connection(BufReader::new(
            TcpStream::connect(("127.0.0.1", port)).expect("it listens"),
        ))
    }

    pub fn send(&mut self, method: &str, path: &str, headers: &str, body: &str) {
        let request = format!(
            "{method} {path} HTTP/1.1\r\nHost: bench\r\nAuthorization: Bearer {TOKEN}\r\n{headers}Content-Length: {}\r\n\r\n{body}",
            body.len()
        );
        self.0
            .get_mut()
            .write_all(request.as_bytes())
            .expect("it listens");
    }

    /// Panics unless the status is 200.
    pub fn receive(&mut self) -> String {
        let (mut heading, mut body) = (String::new(), String::new());
        while self.0.read_line(&mut heading).expect("it answers") > 2 {}
        let length = heading
            .lines()
            .find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut rest = (&mut self.0).take(length.expect(&heading));
        rest.read_to_string(&mut body).expect("it answers");
        assert!(heading.starts_with("HTTP/1.1 200"), "{heading}{body}");
        body
    }

    pub fn exchange(&mut self, method: &str, path: &str, headers: &str, body: &str) -> String {
        self.send(method, path, headers, body);
        self.receive()
    }
}

/// Each client waits for one answer before it sends the next. Also gives how many there were.
pub fn attempts_a_second(port: u16, has_keys: bool) -> (f64, usize) {
    let start = Instant::now();
    let client = move |number: usize| {
        let (mut connection, mut count) = (Connection::open(port), 0);
        while start.elapsed() < LENGTH {
            let key = has_keys.then(|| format!("Idempotency-Key: {number}.{count}\r\n"));
            connection.exchange("POST", PATH, &key.unwrap_or_default(), BODY);
            count += 1;
        }
        count
    };
    let clients =
        Vec::from_iter((0..CLIENTS).map(|number| std::thread::spawn(move || client(number))));
    let count: usize = clients
        .into_iter()
        .map(|it| it.join().expect("all were answered"))
        .sum();
    (count as f64 / start.elapsed().as_secs_f64(), count)
}
