//! Reads the JSON of a request, within the limits.

use std::time::Duration;

use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::{Request, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OwnedSemaphorePermit;

use super::access::{Caller, SHARE_BYTES};
use super::reply::{Reply, Served};
use crate::json;

const MOST_BYTES: usize = 1 << 20;
/// A larger body is read this far and dropped, or its sender might see a reset in place of the 413.
const MOST_BYTES_DROPPED: usize = 64 << 20;
const LONGEST_UPLOAD: Duration = Duration::from_secs(10);
const LONGEST_KEY: usize = 255;

/// What makes a request the same as an earlier one.
#[derive(Clone)]
pub(super) struct Key {
    /// See [`Receipt`](crate::snapshot::Receipt).
    pub text: String,
    pub digest: u32,
}

pub(super) struct Body {
    text: String,
    pub is_array: bool,
    pub key: Option<Key>,
    _shares: Vec<OwnedSemaphorePermit>,
}

async fn receive(
    mut body: Incoming,
    caller: &Caller,
) -> Served<(Vec<u8>, Vec<OwnedSemaphorePermit>)> {
    let (mut bytes, mut shares, mut length) = (Vec::new(), Vec::new(), 0);
    while length <= MOST_BYTES_DROPPED
        && let Some(frame) = body.frame().await
    {
        let frame = frame.map_err(|why| Reply::bad_request(why.to_string()))?;
        let data = frame.into_data().unwrap_or_default();
        length += data.len();
        if length <= MOST_BYTES {
            while shares.len() < length / SHARE_BYTES {
                shares.push(caller.take_share()?);
            }
            bytes.extend_from_slice(&data);
        }
    }
    match length <= MOST_BYTES {
        true => Ok((bytes, shares)),
        false => Err(Reply::too_large(format!(
            "a body may have {MOST_BYTES} bytes"
        ))),
    }
}

fn depth(value: &Value) -> u32 {
    match value {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(members) => 1 + members.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn written_key(request: &Request<Incoming>) -> Served<Option<String>> {
    let Some(value) = request.headers().get("idempotency-key") else {
        return Ok(None);
    };
    match value.to_str() {
        Ok(key) if (1..=LONGEST_KEY).contains(&key.len()) => Ok(Some(key.into())),
        _ => Err(Reply::bad_request(format!(
            "an Idempotency-Key has 1 to {LONGEST_KEY} ASCII characters"
        ))),
    }
}

impl Body {
    /// It must be an object, or an array of those. A key holds for one route.
    pub async fn read(request: Request<Incoming>, route: &str, caller: &Caller) -> Served<Body> {
        let key = written_key(&request);
        let upload = tokio::time::timeout(LONGEST_UPLOAD, receive(request.into_body(), caller));
        let (bytes, shares) = upload.await.map_err(|_| {
            let why = format!(
                "the body has not come within {} s",
                LONGEST_UPLOAD.as_secs()
            );
            Reply::problem(StatusCode::REQUEST_TIMEOUT, "timeout", why)
        })??;
        // A file from Windows may begin with a byte order mark.
        let (text, encoding, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
        if is_damaged {
            return Err(Reply::bad_request(format!(
                "the body is not {}",
                encoding.name()
            )));
        }
        let mut value: Value = match serde_json::from_str(&text) {
            Ok(value) if depth(&value) <= json::MAX_DEPTH => value,
            Err(why) if !why.to_string().starts_with("recursion limit") => {
                return Err(Reply::bad_request(format!("the body is not JSON: {why}")));
            }
            _ => return Err(Reply::too_large(json::too_deep())),
        };
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice);
        if !items.iter().all(Value::is_object) {
            return Err(Reply::bad_request("expected a JSON object"));
        }
        let key = key?.map(|key| {
            value.sort_all_objects();
            Key {
                text: format!("{route} {key}"),
                digest: crc32fast::hash(value.to_string().as_bytes()),
            }
        });
        Ok(Body {
            text: text.into_owned(),
            is_array: value.is_array(),
            key,
            _shares: shares,
        })
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Served<T> {
        serde_json::from_str(&self.text).map_err(|why| Reply::bad_request(why.to_string()))
    }
}
