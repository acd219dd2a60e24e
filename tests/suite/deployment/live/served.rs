//! A run that listens, and a plain client for it.

use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use crate::deployment::process::{Process, ragent_command};
use crate::support::project;

pub const OPERATOR: &str = "operator-secret";
pub const CUSTOMER: &str = "customer-secret";
pub const RIVAL: &str = "rival-secret";

const PROTOCOL: &str = "Shop {
  roles Seller, Buyer
  parameters out ID key, out item, out price, out decision
  Buyer -> Seller: inquire[out ID key, out item]
  Seller -> Buyer: offer[in ID key, in item, out price]
  Buyer -> Seller: accept[in ID key, in price, out decision]
}";

const MANIFEST: &str = "protocols = ['shop.bspl']
agents.seller.roles = ['Seller']
agents.customer = { roles = ['Buyer'], outside = true, token_env = 'CUSTOMER_TOKEN' }
agents.rival = { roles = ['Buyer'], outside = true, token_env = 'RIVAL_TOKEN' }
";

pub const SELLER: &str = "price(book, 12).
+inquire(Id, Item) <- !attempt(offer(Id, Item, 12)).
+accept(_, _, Decision) <- .print(Decision).
+!quote(Item, P) : price(Item, P).
";

/// A seller with this program, and two outside buyers.
pub fn shop(seller: &str, more: &str) -> TempDir {
    let manifest = format!("{MANIFEST}{more}");
    project(&[
        ("mas.toml", &manifest),
        ("shop.bspl", PROTOCOL),
        ("seller.asl", seller),
    ])
}

pub fn with_tokens(mut command: Command) -> Command {
    command
        .env("RAGENT_TOKEN", OPERATOR)
        .env("CUSTOMER_TOKEN", CUSTOMER);
    // As it comes from a file.
    command.env("RIVAL_TOKEN", format!("{RIVAL}\r\n"));
    command
}

#[derive(Debug)]
pub struct Response {
    pub status: u16,
    pub heading: String,
    pub text: String,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("{self:?}"))
    }

    #[track_caller]
    pub fn ok(&self) -> Value {
        assert_eq!(self.status, 200, "{}", self.text);
        self.json()
    }

    /// The status and the `error`.
    pub fn problem(&self) -> String {
        format!(
            "{} {}",
            self.status,
            self.json()["error"].as_str().unwrap_or("none")
        )
    }
}

#[derive(Clone, Copy)]
pub struct Client {
    pub port: u16,
    pub token: &'static str,
}

pub fn read_response(mut stream: TcpStream) -> io::Result<Response> {
    let mut all = String::new();
    stream.read_to_string(&mut all)?;
    let (heading, text) = all
        .split_once("\r\n\r\n")
        .ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok(Response {
        status: heading[9..12].parse().unwrap(),
        heading: heading.to_lowercase(),
        text: text.into(),
    })
}

impl Client {
    /// A path with no leading `/` is under `/v1/agents`. Each of the `headers` ends in a line break.
    pub fn send(
        self,
        method: &str,
        path: &str,
        headers: &str,
        body: &[u8],
    ) -> io::Result<TcpStream> {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port))?;
        stream.set_read_timeout(Some(Duration::from_secs(200)))?;
        let prefix = if path.starts_with('/') {
            ""
        } else {
            "/v1/agents/"
        };
        let heading = format!(
            "{method} {prefix}{path} HTTP/1.1\r\nHost: test\r\nConnection: close\r\nAuthorization: Bearer {}\r\n\
             {headers}Content-Length: {}\r\n\r\n",
            self.token,
            body.len()
        );
        stream.write_all(&[heading.as_bytes(), body].concat())?;
        Ok(stream)
    }

    pub fn get(self, path: &str) -> Response {
        self.send("GET", path, "", b"")
            .and_then(read_response)
            .unwrap()
    }

    pub fn post(self, path: &str, body: impl ToString) -> Response {
        let sent = self.send("POST", path, "", body.to_string().as_bytes());
        sent.and_then(read_response).unwrap()
    }

    pub fn post_once(self, path: &str, key: &str, body: impl ToString) -> io::Result<Response> {
        let header = format!("Idempotency-Key: {key}\r\n");
        read_response(self.send("POST", path, &header, body.to_string().as_bytes())?)
    }

    /// Asks until the formula holds.
    pub fn await_belief(self, agent: &str, formula: &str) {
        let holds = || {
            let answer = self.post(
                &format!("{agent}/query"),
                serde_json::json!({ "formula": formula }),
            );
            answer.ok()["answers"][0].is_object()
        };
        eventually(formula, holds);
    }
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    for _ in 0..10_000 {
        if holds() {
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    panic!("never: {what}");
}

pub struct Served {
    pub process: Process,
    pub port: u16,
    starts: usize,
}

impl Served {
    pub fn start(folder: &TempDir, args: &[&str]) -> Served {
        let mut command = with_tokens(ragent_command(folder.path(), &["run", "--listen", "0"]));
        command.args(args);
        Served::by(command)
    }

    pub fn by(command: Command) -> Served {
        let process = Process::start(command);
        let mut served = Served {
            process,
            port: 0,
            starts: 0,
        };
        served.learn_port();
        served
    }

    fn learn_port(&mut self) {
        const LINE: &str = "listening on http://127.0.0.1:";
        self.process.expect(LINE);
        self.starts += 1;
        eventually("a port", || {
            let output = self.process.output();
            let rest = output
                .split(LINE)
                .nth(self.starts)
                .filter(|rest| rest.contains('\n'));
            let digits = rest.and_then(|rest| rest.split(|c: char| !c.is_ascii_digit()).next());
            digits
                .map(|digits| self.port = digits.parse().unwrap())
                .is_some()
        });
    }

    /// `kill -9`, and the same command again.
    pub fn crash(&mut self) {
        self.process.kill();
        self.process.restart();
        self.learn_port();
    }

    pub fn client(&self, token: &'static str) -> Client {
        Client {
            port: self.port,
            token,
        }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}
