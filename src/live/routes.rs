//! From a request to its handler: the token, the path, the method and the query.

use std::collections::BTreeMap;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::header::{ACCEPT, AUTHORIZATION};
use hyper::{Request, StatusCode};
use percent_encoding::percent_decode_str;
use serde_json::json;

use super::body::Body;
use super::reply::{Reply, Served};
use super::service::Service;
use super::{commitments, console, mail, metrics, questions, viewer};
use crate::term::Sym;

const LONGEST_WAIT: Duration = Duration::from_secs(300);

enum Route {
    Enabled(Sym),
    Attempt(Sym),
    Messages(Sym),
    Commitments(Sym),
    Query(Sym),
    Goals(Sym),
    OpenApi,
    Health,
    Metrics,
    Line,
    Feed,
    Pace,
    Words,
    Copy,
    Page,
    PageData,
}

impl Route {
    /// With its method.
    fn of(path: &str) -> Option<(&'static str, Route)> {
        if let Some((name, last)) = path
            .strip_prefix("/v1/agents/")
            .and_then(|it| it.split_once('/'))
        {
            let name = Sym::new(&percent_decode_str(name).decode_utf8().ok()?);
            return Some(match last {
                "enabled" => ("GET", Route::Enabled(name)),
                "attempt" => ("POST", Route::Attempt(name)),
                "messages" => ("GET", Route::Messages(name)),
                "commitments" => ("GET", Route::Commitments(name)),
                "query" => ("POST", Route::Query(name)),
                "goals" => ("POST", Route::Goals(name)),
                _ => return None,
            });
        }
        Some(match path {
            "/v1/openapi.json" => ("GET", Route::OpenApi),
            "/healthz" => ("GET", Route::Health),
            "/metrics" => ("GET", Route::Metrics),
            "/" => ("GET", Route::Page),
            "/repl/page" => ("POST", Route::PageData),
            "/repl/line" => ("POST", Route::Line),
            "/repl/feed" => ("POST", Route::Feed),
            "/repl/pace" => ("POST", Route::Pace),
            "/repl/words" => ("GET", Route::Words),
            "/repl/copy" => ("GET", Route::Copy),
            _ => return None,
        })
    }

    /// The agent whose own token reaches it.
    fn player(&self) -> Option<&Sym> {
        match self {
            Route::Enabled(name)
            | Route::Attempt(name)
            | Route::Messages(name)
            | Route::Commitments(name) => Some(name),
            _ => None,
        }
    }

    fn query_names(&self) -> &'static [&'static str] {
        match self {
            Route::Enabled(_) => &["all"],
            Route::Messages(_) => &["after", "wait"],
            _ => &[],
        }
    }
}

struct Query(BTreeMap<String, String>);

impl Query {
    /// A misspelt `after` must not be taken for none.
    fn read(text: &str, known: &[&str]) -> Served<Query> {
        let mut values = BTreeMap::new();
        for (name, value) in form_urlencoded::parse(text.as_bytes()).into_owned() {
            if !known.contains(&name.as_str()) {
                return Err(Reply::bad_request(format!(
                    "this route takes no `{name:.80}`"
                )));
            }
            if values.insert(name, value).is_some() {
                return Err(Reply::bad_request("the query repeats a name"));
            }
        }
        Ok(Query(values))
    }

    fn value<T: Default>(
        &self,
        name: &str,
        wanted: &str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Served<T> {
        let value = self
            .0
            .get(name)
            .map_or(Some(T::default()), |text| read(text));
        value.ok_or_else(|| Reply::bad_request(format!("`{name}` must be {wanted}")))
    }
}

fn seconds(text: &str) -> Option<Duration> {
    let seconds: f64 = text
        .parse()
        .ok()
        .filter(|it: &f64| it.is_finite() && *it >= 0.0)?;
    Some(Duration::from_secs_f64(
        seconds.abs().min(LONGEST_WAIT.as_secs_f64()),
    ))
}

pub(super) async fn respond(service: &Service, request: Request<Incoming>) -> Served {
    let header = request
        .headers()
        .get(AUTHORIZATION)
        .and_then(|it| it.to_str().ok());
    let caller = header
        .and_then(|header| service.callers.identify(header))
        .ok_or_else(|| {
            // A browser cannot send the token when it opens a page. The page holds nothing of the run, and asks for it.
            let accepted = request
                .headers()
                .get(ACCEPT)
                .and_then(|it| it.to_str().ok());
            if request.uri().path() == "/" && accepted.is_some_and(|it| it.contains("text/html")) {
                return Reply {
                    status: StatusCode::UNAUTHORIZED,
                    ..viewer::page()
                };
            }
            let why = "send a valid token, as in `Authorization: Bearer TOKEN`";
            Reply::problem(StatusCode::UNAUTHORIZED, "unauthorized", why)
        })?;
    let found = Route::of(request.uri().path());
    if !caller.may_reach(found.as_ref().and_then(|(_, route)| route.player())) {
        let why = "this token reaches only /enabled, /attempt, /messages and /commitments of its own agent";
        return Err(Reply::problem(StatusCode::FORBIDDEN, "forbidden", why));
    }
    let (method, route) =
        found.ok_or_else(|| Reply::not_found("/v1/openapi.json lists the routes"))?;
    if request.method() != method && (method, request.method().as_str()) != ("GET", "HEAD") {
        let why = format!("this route takes {method}");
        return Err(Reply {
            allow: Some(method),
            ..Reply::problem(StatusCode::METHOD_NOT_ALLOWED, "wrong_method", why)
        });
    }
    let query = Query::read(
        request.uri().query().unwrap_or_default(),
        route.query_names(),
    )?;
    let (_share, door) = (caller.take_share()?, &service.door);
    let body = |route| Body::read(request, route, caller);
    match route {
        Route::Enabled(name) => {
            let lists_all = query.value("all", "true or false", |it| it.parse().ok())?;
            mail::enabled(door, name, lists_all).await
        }
        Route::Attempt(name) => mail::attempt(door, name, body("attempt").await?).await,
        Route::Messages(name) => {
            let after = query.value("after", "a whole number from 0", |it| it.parse().ok())?;
            let wait = query.value("wait", "a number of seconds", seconds)?;
            mail::messages(door, name, after, wait).await
        }
        Route::Commitments(name) => commitments::commitments(door, name).await,
        Route::Query(name) => questions::query(door, name, body("query").await?).await,
        Route::Goals(name) => questions::goal(door, name, body("goals").await?).await,
        Route::OpenApi => Ok(Reply::ok("application/json", service.openapi.clone())),
        Route::Health => {
            door.ask(|_, _| Ok(Reply::json(&json!({ "status": "ok" }))))
                .await
        }
        Route::Metrics => metrics::metrics(service).await,
        Route::Line => console::line(door, body("line").await?).await,
        Route::Feed => console::feed(door, body("feed").await?).await,
        Route::Pace => console::pace(door, body("pace").await?).await,
        Route::Page => Ok(viewer::page()),
        Route::PageData => {
            let title = service.beginnings.project.display().to_string();
            let body = body("page").await?;
            viewer::data(&service.door, service.viewer.clone(), title, body).await
        }
        Route::Words => console::words(door).await,
        Route::Copy => console::copy(service).await,
    }
}
