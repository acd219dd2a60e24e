//! Sends the requests of `http.*`, on a thread that starts at the first call.

use std::error::Error;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::Client;
use reqwest::redirect::{Attempt, Policy};
use tokio::runtime::{Builder, Handle};
use tokio::sync::oneshot;

use super::call::{NAMES, request_of, solution};
use super::hosts::{Host, check};
use crate::term::{Sym, Term};
use crate::world::{Background, Cancel, Done, Supplier};

const MOST_REDIRECTS: usize = 10;

/// The table `[http]`.
pub(crate) struct HttpSettings {
    pub hosts: Vec<Host>,
    pub timeout: Duration,
    /// Of the body of an answer.
    pub max_bytes: usize,
    pub is_repeatable: bool,
}

struct Transport {
    client: Client,
    runtime: Handle,
    /// The thread ends with this.
    _alive: oneshot::Sender<()>,
}

pub(crate) struct HttpActions {
    settings: Arc<HttpSettings>,
    transport: OnceLock<Result<Transport, String>>,
}

/// The client's own message says only which stage has failed.
pub(crate) fn with_causes(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&it| it.source());
    Vec::from_iter(causes.map(ToString::to_string)).join(": ")
}

fn redirection(settings: &HttpSettings, attempt: &Attempt) -> Result<(), String> {
    let was_secure = attempt.previous().iter().any(|it| it.scheme() == "https");
    if attempt.previous().len() > MOST_REDIRECTS {
        Err(format!("there are more than {MOST_REDIRECTS} redirects"))
    } else if was_secure && attempt.url().scheme() != "https" {
        Err("it leads from https to http".into())
    } else {
        check(&settings.hosts, attempt.url())
    }
}

impl Transport {
    fn start(settings: Arc<HttpSettings>) -> Result<Transport, String> {
        let policy = Policy::custom(move |attempt| match redirection(&settings, &attempt) {
            Ok(()) => attempt.follow(),
            Err(why) => attempt.error(why),
        });
        // A proxy from the environment would be a host that the project does not list.
        let client = Client::builder().no_proxy().redirect(policy).referer(false);
        let client = client.user_agent(concat!("ragent/", env!("CARGO_PKG_VERSION")));
        let client = client.build().map_err(with_causes)?;
        let cannot = |why| format!("cannot start a thread: {why}");
        let runtime = Builder::new_current_thread().enable_all().build();
        let (runtime, (alive, ended)) = (runtime.map_err(cannot)?, oneshot::channel());
        let transport = Transport {
            client,
            runtime: runtime.handle().clone(),
            _alive: alive,
        };
        let thread = std::thread::Builder::new().spawn(move || runtime.block_on(ended));
        thread.map(|_| transport).map_err(cannot)
    }
}

async fn fetch(client: &Client, settings: &HttpSettings, call: &Term) -> Result<Term, String> {
    let request = request_of(call)?;
    check(&settings.hosts, request.url())?;
    let mut response = client.execute(request).await.map_err(with_causes)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(with_causes)? {
        if body.len() + chunk.len() > settings.max_bytes {
            return Err(format!(
                "the answer has more than {} bytes (raise `max_bytes` under [http] in mas.toml)",
                settings.max_bytes
            ));
        }
        body.extend_from_slice(&chunk);
    }
    solution(call, response.status(), response.headers(), &body)
}

impl HttpActions {
    pub fn new(settings: HttpSettings) -> HttpActions {
        HttpActions {
            settings: Arc::new(settings),
            transport: OnceLock::new(),
        }
    }
}

impl Supplier for HttpActions {
    fn supplies(&self, name: &str) -> bool {
        NAMES.contains(&name)
    }

    fn background(&self) -> Option<&dyn Background> {
        Some(self)
    }
}

impl Background for HttpActions {
    fn begin(&self, _: &Sym, call: &Term, done: Done) -> Cancel {
        let (settings, call) = (self.settings.clone(), call.clone());
        let transport = match (self.transport).get_or_init(|| Transport::start(settings.clone())) {
            Ok(transport) => transport,
            Err(why) => {
                done(Err(why.clone()));
                return Box::new(|| {});
            }
        };
        let client = transport.client.clone();
        let task = transport.runtime.spawn(async move {
            let fetched = fetch(&client, &settings, &call).await;
            done((fetched.map(Some)).map_err(|why| format!("`{}`: {why}", call.brief())));
        });
        Box::new(move || task.abort())
    }

    fn timeout(&self) -> Duration {
        self.settings.timeout
    }

    fn is_repeatable(&self) -> bool {
        self.settings.is_repeatable
    }
}
