//! From a call as a plan writes it to a request, and from the response to the call's solution.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Method, Request, StatusCode, Url};
use serde_json::value::RawValue;

use crate::json;
use crate::term::{Sym, Term};

pub(super) const NAMES: [&str; 3] = ["http.get", "http.post", "http.request"];

const OPTIONS: &str =
    "path(Part), query(Name, Value), header(Name, Value), json(Term) and text(Text)";
/// These decide where a request goes and where it ends.
const OWN_HEADERS: [&str; 3] = ["host", "content-length", "transfer-encoding"];

fn name_of(term: &Term) -> &str {
    term.name().map_or("", Sym::as_str)
}

fn ground(term: &Term) -> Result<&Term, String> {
    match term.is_ground() {
        true => Ok(term),
        false => Err(format!("`{}` has a variable with no value", term.brief())),
    }
}

fn text(term: &Term) -> Result<String, String> {
    let name = term.as_atom().map(|name| name.as_str().to_owned());
    Ok(name.unwrap_or(ground(term)?.to_plain()))
}

pub(super) fn request_of(call: &Term) -> Result<Request, String> {
    let (method, url, body, options) = match (name_of(call), call.args()) {
        ("http.get", [url, _]) => ("GET".into(), url, None, &Term::Nil),
        ("http.get", [url, options, _]) => ("GET".into(), url, None, options),
        ("http.post", [url, body, _]) => ("POST".into(), url, Some(body), &Term::Nil),
        ("http.post", [url, body, options, _]) => ("POST".into(), url, Some(body), options),
        ("http.request", [method, url, options, _, _]) => (text(method)?, url, None, options),
        ("http.get", _) => return Err("the arguments are Url, [Options,] Body".into()),
        ("http.post", _) => return Err("the arguments are Url, Json, [Options,] Body".into()),
        _ => return Err("the arguments are Method, Url, Options, Status, Body".into()),
    };
    let method = Method::from_bytes(method.to_uppercase().as_bytes())
        .map_err(|_| format!("`{method}` is not a method"))?;
    let url = Url::parse(&text(url)?).map_err(|why| format!("this is not an address: {why}"))?;
    let mut request = Request::new(method, url);
    if let Some(body) = body {
        set_json(&mut request, body)?;
    }
    if !ground(options)?.is_list() {
        return Err(format!("the options are a list of {OPTIONS}"));
    }
    for option in options.items() {
        apply(&mut request, option)?;
    }
    Ok(request)
}

fn apply(request: &mut Request, option: &Term) -> Result<(), String> {
    match (name_of(option), option.args()) {
        ("path", [part]) => match (text(part)?.as_str(), request.url_mut().path_segments_mut()) {
            // An address cannot hold these as text: they would lead to another resource.
            (part @ ("" | "." | ".."), _) | (part, Err(())) => {
                return Err(format!("`{part}` cannot be a part of this path"));
            }
            (part, Ok(mut parts)) => _ = parts.pop_if_empty().push(part),
        },
        ("query", [name, value]) => {
            let mut pairs = request.url_mut().query_pairs_mut();
            pairs.append_pair(&text(name)?, &text(value)?);
        }
        ("header", [name, value]) => {
            let written = text(name)?;
            let name = HeaderName::try_from(&written).ok();
            let name = name.filter(|name| !OWN_HEADERS.contains(&name.as_str()));
            let name = name.ok_or_else(|| format!("the header `{written}` cannot be set"))?;
            let value = HeaderValue::try_from(text(value)?)
                .map_err(|_| format!("the header `{written}` cannot hold a control character"))?;
            request.headers_mut().insert(name, value);
        }
        ("json", [body]) => set_json(request, body)?,
        ("text", [body]) => set_body(request, "text/plain; charset=utf-8", text(body)?.into()),
        _ => return Err(format!("`{}` is none of {OPTIONS}", option.brief())),
    }
    Ok(())
}

fn set_json(request: &mut Request, body: &Term) -> Result<(), String> {
    let mut bytes = Vec::new();
    json::write(ground(body)?, false, &mut bytes)?;
    set_body(request, "application/json", bytes);
    Ok(())
}

fn set_body(request: &mut Request, kind: &'static str, bytes: Vec<u8>) {
    let entry = request.headers_mut().entry(CONTENT_TYPE);
    entry.or_insert(HeaderValue::from_static(kind));
    *request.body_mut() = Some(bytes.into());
}

/// The call, with the status and the body in its last arguments.
pub(super) fn solution(
    call: &Term,
    status: StatusCode,
    headers: &HeaderMap,
    bytes: &[u8],
) -> Result<Term, String> {
    let tells_status = name_of(call) == "http.request";
    if !tells_status && !status.is_success() {
        return Err(format!("the answer is {status}"));
    }
    let code = Term::num(status.as_u16().into());
    let results = [code, body_of(headers, bytes)?];
    let results = &results[usize::from(!tells_status)..];
    let given = &call.args()[..call.args().len() - results.len()];
    Ok(call.edited(|call| call.args = given.iter().chain(results).cloned().collect()))
}

fn body_of(headers: &HeaderMap, bytes: &[u8]) -> Result<Term, String> {
    let kind = headers.get(CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let kind = kind
        .unwrap_or_default()
        .to_ascii_lowercase()
        .replace([' ', '"'], "");
    let mut parts = kind.split(';');
    let is_json = parts
        .next()
        .is_some_and(|it| it.ends_with("/json") || it.ends_with("+json"));
    let label = parts.find_map(|part| part.strip_prefix("charset="));
    let encoding = label.and_then(|label| encoding_rs::Encoding::for_label(label.as_bytes()));
    let (text, encoding, is_damaged) = encoding.unwrap_or(encoding_rs::UTF_8).decode(bytes);
    if is_damaged {
        return Err(format!("the answer is not text in {}", encoding.name()));
    }
    if !is_json || text.is_empty() {
        return Ok(Term::string(text));
    }
    let value = serde_json::from_str::<&RawValue>(&text).map_err(|why| why.to_string());
    (value.and_then(|value| json::read(value.get(), false, false)))
        .map_err(|why| format!("the JSON of the answer cannot be read: {why}"))
}
