//! Where the server is, and how a node proves who it is. No secret from here reaches any message.

use std::path::{Path, PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use percent_encoding::percent_decode_str;

use crate::net::diagnostics::Fallible;
use crate::project::{NatsSettings, NodeSettings};
use crate::syntax::Diagnostic;

pub(super) struct Access {
    pub servers: Vec<ServerAddr>,
    pub options: ConnectOptions,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn read(path: &Path) -> Fallible<String> {
    let cannot = |why| Diagnostic::error(format!("cannot read {}: {why}", path.display())).into();
    std::fs::read_to_string(path).map_err(cannot)
}

/// The environment comes before the project file.
fn file(name: &str, written: &Option<PathBuf>) -> Fallible<Option<PathBuf>> {
    match variable(name).map(PathBuf::from) {
        // The value is not shown, as it may be the secret itself, put there by mistake.
        Some(path) if !path.is_file() => {
            Err(Diagnostic::error(format!("{name} does not name a file")).into())
        }
        given => given
            .or(written.clone())
            .map(|path| read(&path).map(|_| path))
            .transpose(),
    }
}

impl Access {
    /// The variables are those of the `nats` command.
    pub fn gather(settings: &NatsSettings, own: &NodeSettings) -> Fallible<Access> {
        let url = variable("NATS_URL")
            .or(settings.url.clone())
            .unwrap_or("nats://127.0.0.1:4222".into());
        let servers: Vec<ServerAddr> =
            url.split(',').map(|one| one.trim().parse()).collect::<Result<_, _>>().map_err(|_| {
                Diagnostic::error(
                    "the address of the NATS server, in NATS_URL or the `url` of [nats], is not valid",
                )
                .hint("write it as nats://host:4222 or tls://host:4222")
            })?;
        let in_url = |part: fn(&ServerAddr) -> Option<&str>| {
            let written = servers.first().and_then(part)?;
            Some(percent_decode_str(written).decode_utf8_lossy().into_owned())
        };
        let user = variable("NATS_USER").or_else(|| in_url(ServerAddr::username));
        let mut options = match (
            user,
            variable("NATS_PASSWORD").or_else(|| in_url(ServerAddr::password)),
        ) {
            (Some(user), Some(password)) => ConnectOptions::with_user_and_password(user, password),
            (user, _) => variable("NATS_TOKEN")
                .or(user)
                .map_or_else(ConnectOptions::new, ConnectOptions::with_token),
        };
        if let Some(path) = file("NATS_CREDS", &own.credentials)? {
            let invalid =
                |_| Diagnostic::error(format!("{} is not a NATS credentials file", path.display()));
            options = options.credentials(&read(&path)?).map_err(invalid)?;
        }
        if let Some(path) = file("NATS_NKEY", &None)? {
            options = options.nkey(read(&path)?.trim().into());
        }
        if let Some(path) = file("NATS_CA", &settings.ca)? {
            options = options.add_root_certificates(path).require_tls(true);
        }
        options = match (
            file("NATS_CERT", &own.certificate)?,
            file("NATS_KEY", &own.key)?,
        ) {
            (Some(certificate), Some(key)) => options
                .add_client_certificate(certificate, key)
                .require_tls(true),
            (None, None) => options,
            _ => {
                return Err(Diagnostic::error(
                    "a client certificate and its key must be given together",
                )
                .into());
            }
        };
        Ok(Access { servers, options })
    }

    /// Adds the other servers of a cluster, for when those that were named are gone. They are `HOST:PORT`.
    pub fn learn_of(&mut self, others: &[String]) {
        let scheme = self
            .servers
            .first()
            .map_or("nats", ServerAddr::scheme)
            .to_owned();
        for other in others
            .iter()
            .flat_map(|other| format!("{scheme}://{other}").parse::<ServerAddr>())
        {
            let is_it =
                |known: &ServerAddr| (known.host(), known.port()) == (other.host(), other.port());
            if !self.servers.iter().any(is_it) {
                self.servers.push(other);
            }
        }
    }

    /// Hosts and ports only.
    pub fn shown(&self) -> String {
        let all: Vec<String> = self
            .servers
            .iter()
            .map(|server| format!("{}:{}", server.host(), server.port()))
            .collect();
        all.join(", ")
    }
}
