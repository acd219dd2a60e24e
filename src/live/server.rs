//! The socket and its connections, on a thread of their own.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{
    ALLOW, CACHE_CONTROL, CONNECTION, CONTENT_TYPE, RETRY_AFTER, WWW_AUTHENTICATE,
    X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS,
};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Response, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use tokio::net::{TcpListener, TcpSocket};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::oneshot;

use super::reply::Reply;
use super::routes::respond;
use super::service::Service;
use crate::threads::locked;

const MOST_CONNECTIONS: usize = 10_000;
/// Beyond those, this many get a 429. Any more are closed at once.
const MOST_REFUSED: usize = 100;
/// The files that are left for the store, the children and their pipes.
const OTHER_FILES: usize = 150;
/// It also ends a connection that is idle between requests.
const LONGEST_HEADING: Duration = Duration::from_secs(30);
const MOST_HEADING_BYTES: usize = 64 << 10;
const THREADS_FOR_QUERIES: usize = 8;
/// At the end of the run, the last responses have this long to leave.
const LAST_WORDS: Duration = Duration::from_millis(200);

/// A socket that has been bound, and serves nobody yet.
pub(super) struct Socket {
    listener: TcpListener,
    runtime: Runtime,
    pub address: SocketAddr,
}

pub(super) struct Server {
    stop: oneshot::Sender<()>,
    thread: JoinHandle<()>,
}

impl Socket {
    /// `PORT`, on loopback, or `HOST:PORT`.
    pub fn bind(written: &str) -> io::Result<Socket> {
        let wanted = match written.parse::<u16>() {
            Ok(port) => (Ipv4Addr::LOCALHOST, port).into(),
            Err(_) if !written.contains(':') => {
                return Err(io::Error::other(
                    "expected a port from 0 to 65535, or HOST:PORT",
                ));
            }
            Err(_) => (written.to_socket_addrs()?.next()).ok_or(io::ErrorKind::AddrNotAvailable)?,
        };
        let mut builder = Builder::new_current_thread();
        let runtime = builder
            .enable_all()
            .max_blocking_threads(THREADS_FOR_QUERIES)
            .build()?;
        let socket = match wanted {
            SocketAddr::V4(_) => TcpSocket::new_v4()?,
            SocketAddr::V6(_) => TcpSocket::new_v6()?,
        };
        // A run that is started again after a crash must get its port back at once.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(wanted)?;
        let listener = runtime.block_on(async { socket.listen(4096) })?;
        Ok(Socket {
            address: listener.local_addr()?,
            listener,
            runtime,
        })
    }

    pub fn serve(self, service: Service) -> io::Result<Server> {
        let (stop, stopped) = oneshot::channel();
        let thread = std::thread::Builder::new().spawn(move || {
            (self.runtime).block_on(accept(self.listener, Arc::new(service), stopped));
            // A long query must not hold up the end.
            self.runtime.shutdown_background();
        })?;
        Ok(Server { stop, thread })
    }
}

impl Server {
    pub fn stop(self) {
        drop(self.stop);
        let _ = self.thread.join();
    }
}

/// Clients must never use up the files that a commit needs.
fn most_connections() -> usize {
    let spare = MOST_REFUSED + OTHER_FILES;
    let files =
        rlimit::increase_nofile_limit((MOST_CONNECTIONS + spare) as u64).unwrap_or(1024) as usize;
    files.saturating_sub(spare).clamp(16, MOST_CONNECTIONS)
}

async fn accept(listener: TcpListener, service: Arc<Service>, mut stopped: oneshot::Receiver<()>) {
    let (connections, most) = (GracefulShutdown::new(), most_connections());
    let mut builder = http1::Builder::new();
    builder
        .timer(TokioTimer::new())
        .header_read_timeout(LONGEST_HEADING);
    builder.max_buf_size(MOST_HEADING_BYTES);
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            _ = &mut stopped => break,
        };
        let Ok((stream, _)) = accepted else {
            tokio::time::sleep(Duration::from_millis(20)).await;
            continue;
        };
        if connections.count() >= most + MOST_REFUSED {
            continue;
        }
        let (service, is_refused) = (service.clone(), connections.count() >= most);
        let handler = service_fn(move |request| {
            let service = service.clone();
            async move {
                let reply = match is_refused {
                    true => Reply::too_many(format!("{most} connections are open")),
                    false => respond(&service, request)
                        .await
                        .unwrap_or_else(|reply| reply),
                };
                let mut statuses = locked(&service.statuses);
                *statuses.entry(reply.status.as_u16()).or_default() += 1;
                response(reply, is_refused)
            }
        });
        let _ = stream.set_nodelay(true);
        tokio::spawn(connections.watch(builder.serve_connection(TokioIo::new(stream), handler)));
    }
    drop(listener);
    let _ = tokio::time::timeout(LAST_WORDS, connections.shutdown()).await;
}

fn response(reply: Reply, closes: bool) -> hyper::http::Result<Response<Full<Bytes>>> {
    let status = reply.status;
    let headers = [
        (CONTENT_TYPE, Some(reply.content_type)),
        (CACHE_CONTROL, Some("no-store")),
        (X_CONTENT_TYPE_OPTIONS, Some("nosniff")),
        (X_FRAME_OPTIONS, Some("DENY")),
        (ALLOW, reply.allow),
        (
            WWW_AUTHENTICATE,
            (status == StatusCode::UNAUTHORIZED).then_some("Bearer"),
        ),
        (
            RETRY_AFTER,
            (status == StatusCode::TOO_MANY_REQUESTS).then_some("1"),
        ),
        (CONNECTION, closes.then_some("close")),
    ];
    let mut response = Response::builder().status(status);
    for (name, value) in headers {
        if let Some(value) = value {
            response = response.header(name, value);
        }
    }
    response.body(reply.body.into())
}
