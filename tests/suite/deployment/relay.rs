//! Stands between nodes and a NATS server, to cut their connections or to meddle with their questions.

use std::io::{BufRead, BufReader, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::nats::Server;

pub struct Relay {
    pub url: String,
    open: Arc<Mutex<Vec<TcpStream>>>,
}

impl Relay {
    pub fn to(server: &Server) -> Relay {
        Relay::with(server, copy)
    }

    /// Questions about a consumer get no answer until it is deleted, as if it had no leader.
    pub fn with_silent_consumer(server: &Server) -> Relay {
        let is_deleted = Arc::new(AtomicBool::new(false));
        Relay::editing(server, move |line| {
            is_deleted.fetch_or(line.contains("$JS.API.CONSUMER.DELETE"), Relaxed);
            let is_lost = line.contains("$JS.API.CONSUMER.INFO") && !is_deleted.load(Relaxed);
            (!is_lost).then(|| line.into())
        })
    }

    /// Changes the first line of each question to JetStream. For `None` the question is lost.
    pub fn editing(
        server: &Server,
        edit: impl Fn(&str) -> Option<String> + Clone + Send + 'static,
    ) -> Relay {
        Relay::with(server, move |from, mut to| {
            let mut lines = BufReader::new(from).split(b'\n').map_while(Result::ok);
            while let Some(line) = lines.next() {
                let edited = match str::from_utf8(&line) {
                    Ok(text) if text.contains("PUB $JS.API.") => edit(text).map(String::into_bytes),
                    _ => Some(line),
                };
                match edited {
                    Some(line) if to.write_all(&[&line[..], b"\n"].concat()).is_err() => return,
                    Some(_) => {}
                    // Its body goes too.
                    None => drop(lines.next()),
                }
            }
        })
    }

    /// `pass_on` carries what a node sends.
    fn with(
        server: &Server,
        pass_on: impl Fn(&TcpStream, &TcpStream) + Clone + Send + 'static,
    ) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("nats://{}", listener.local_addr().unwrap());
        let target = server.url.trim_start_matches("nats://").to_owned();
        let open = Arc::new(Mutex::new(Vec::new()));
        let shared = open.clone();
        std::thread::spawn(move || {
            for near in listener.incoming().flatten() {
                if let Ok(far) = TcpStream::connect(&target) {
                    pump(&near, &far, pass_on.clone());
                    pump(&far, &near, copy);
                    shared.lock().unwrap().push(near);
                }
            }
        });
        Relay { url, open }
    }

    pub fn cut(&self) {
        for stream in self.open.lock().unwrap().drain(..) {
            let _ = stream.shutdown(Shutdown::Both);
        }
    }
}

fn copy(mut from: &TcpStream, mut to: &TcpStream) {
    let _ = std::io::copy(&mut from, &mut to);
}

fn pump(from: &TcpStream, to: &TcpStream, carry: impl Fn(&TcpStream, &TcpStream) + Send + 'static) {
    let [from, to] = [from, to].map(|stream| stream.try_clone().unwrap());
    let _ = to.set_nodelay(true);
    std::thread::spawn(move || {
        carry(&from, &to);
        let _ = to.shutdown(Shutdown::Both);
    });
}
