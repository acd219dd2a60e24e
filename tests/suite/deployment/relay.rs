//! Stands between nodes and a NATS server, to cut their connections or to lose their questions.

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
        Relay::with(server, move |from, mut to| {
            let mut lines = BufReader::new(from).split(b'\n').map_while(Result::ok);
            while let Some(line) = lines.next() {
                let asks = |what: &str| String::from_utf8_lossy(&line).contains(what);
                is_deleted.fetch_or(asks("$JS.API.CONSUMER.DELETE"), Relaxed);
                if asks("$JS.API.CONSUMER.INFO") && !is_deleted.load(Relaxed) {
                    // Its body.
                    lines.next();
                } else if to.write_all(&[&line[..], b"\n"].concat()).is_err() {
                    return;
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
