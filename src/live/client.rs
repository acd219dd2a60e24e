//! Calls a run that listens.

use std::time::Duration;

use reqwest::header::CONTENT_TYPE;
use reqwest::redirect::Policy;
use reqwest::{Method, StatusCode, Url};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::access::{OPERATOR_VARIABLE, token_in};
use crate::environment::with_causes;
use crate::syntax::Diagnostic;

/// Longer than the longest wait for mail.
const LONGEST_SILENCE: Duration = Duration::from_secs(330);

pub(crate) struct Client {
    http: reqwest::Client,
    base: Url,
    token: String,
}

impl Client {
    /// `address` is a URL, `HOST:PORT` or a port. The token is in this variable, by default the operator's.
    pub fn new(address: &str, variable: Option<&str>) -> Result<Client, Diagnostic> {
        let written = match address {
            port if port.parse::<u16>().is_ok() => format!("http://127.0.0.1:{port}"),
            url if url.contains("://") => url.into(),
            host => format!("http://{host}"),
        };
        let base = Url::parse(&written).ok();
        let base = base
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or_else(|| {
                Diagnostic::error(format!("`{address}` is not an address"))
                    .hint("for example, http://127.0.0.1:8080")
            })?;
        let variable = variable.unwrap_or(OPERATOR_VARIABLE);
        let token = token_in(variable)?.ok_or_else(|| {
            Diagnostic::error(format!("the environment variable {variable} is not set"))
                .hint("it must hold a token of the run")
        })?;
        // Neither a proxy nor a redirect may take the token elsewhere.
        let http = reqwest::Client::builder()
            .no_proxy()
            .redirect(Policy::none());
        let http = http
            .connect_timeout(Duration::from_secs(10))
            .read_timeout(LONGEST_SILENCE);
        // The server closes a connection that has been idle for longer.
        let http = http.pool_idle_timeout(Duration::from_secs(15)).build();
        let http = http.map_err(|why| Diagnostic::error(with_causes(why)))?;
        Ok(Client { http, base, token })
    }

    /// A GET, or with a body a POST. The error is for a request that has got no response.
    pub async fn request(
        &self,
        path: &[&str],
        query: Option<&str>,
        body: Option<&Value>,
    ) -> Result<(StatusCode, Vec<u8>), Diagnostic> {
        let mut url = self.base.clone();
        if let Ok(mut parts) = url.path_segments_mut() {
            parts.pop_if_empty().extend(path);
        }
        url.set_query(query);
        let method = body.map_or(Method::GET, |_| Method::POST);
        let mut request = self.http.request(method, url).bearer_auth(&self.token);
        if let Some(body) = body {
            request = request
                .header(CONTENT_TYPE, "application/json")
                .body(body.to_string());
        }
        let exchange = async {
            let response = request.send().await?;
            Ok((response.status(), response.bytes().await?.into()))
        };
        exchange.await.map_err(|why| {
            Diagnostic::error(format!(
                "cannot reach {}: {}",
                self.place(),
                with_causes(why)
            ))
        })
    }

    /// The same, where any status but 200 is an error.
    pub async fn bytes(
        &self,
        path: &[&str],
        query: Option<&str>,
        body: Option<&Value>,
    ) -> Result<Vec<u8>, Diagnostic> {
        let (status, bytes) = self.request(path, query, body).await?;
        if status == StatusCode::OK {
            return Ok(bytes);
        }
        let problem: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let detail = problem["detail"]
            .as_str()
            .map_or(String::new(), |it| format!(": {it}"));
        Err(Diagnostic::error(format!(
            "{} answers {status}{detail}",
            self.place()
        )))
    }

    pub async fn json<T: DeserializeOwned>(
        &self,
        path: &[&str],
        query: Option<&str>,
        body: Option<&Value>,
    ) -> Result<T, Diagnostic> {
        serde_json::from_slice(&self.bytes(path, query, body).await?).map_err(|why| {
            Diagnostic::error(format!(
                "the answer of {} cannot be read: {why}",
                self.place()
            ))
            .hint("is it a run of the same release of ragent?")
        })
    }

    /// The address, without any secret that it may hold.
    pub fn place(&self) -> String {
        self.base.origin().ascii_serialization()
    }
}
