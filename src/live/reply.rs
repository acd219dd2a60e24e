//! Responses, and the reasons for which a request gets no other.

use hyper::StatusCode;
use serde::Serialize;

use super::values::Object;
use crate::snapshot::Answer;
use crate::syntax::Diagnostic;
use crate::term::Sym;

pub(super) struct Reply {
    pub status: StatusCode,
    pub content_type: &'static str,
    pub body: Vec<u8>,
    /// The method of the route, if another was used.
    pub allow: Option<&'static str>,
}

pub(super) type Served<T = Reply> = Result<T, Reply>;

pub(super) fn json_text(value: &impl Serialize) -> String {
    // None of these values can fail to be written.
    serde_json::to_string(value).unwrap_or_default()
}

impl Reply {
    pub fn ok(content_type: &'static str, body: impl Into<Vec<u8>>) -> Reply {
        Reply {
            status: StatusCode::OK,
            content_type,
            body: body.into(),
            allow: None,
        }
    }

    fn of_json_text(text: String) -> Reply {
        Reply::ok("application/json", text + "\n")
    }

    pub fn json(value: &impl Serialize) -> Reply {
        Reply::of_json_text(json_text(value))
    }

    pub fn problem(status: StatusCode, error: &str, detail: impl AsRef<str>) -> Reply {
        #[derive(Serialize)]
        struct Problem<'t> {
            error: &'t str,
            detail: &'t str,
        }
        let detail = detail.as_ref();
        Reply {
            status,
            ..Reply::json(&Problem { error, detail })
        }
    }

    pub fn bad_request(detail: impl AsRef<str>) -> Reply {
        Reply::problem(StatusCode::BAD_REQUEST, "bad_request", detail)
    }

    pub fn mistake(error: Diagnostic) -> Reply {
        Reply::bad_request(error.to_string().replace("\n  ", "; "))
    }

    pub fn too_large(detail: impl AsRef<str>) -> Reply {
        Reply::problem(StatusCode::PAYLOAD_TOO_LARGE, "too_large", detail)
    }

    pub fn too_many(detail: impl AsRef<str>) -> Reply {
        Reply::problem(StatusCode::TOO_MANY_REQUESTS, "too_many", detail)
    }

    pub fn not_found(detail: impl AsRef<str>) -> Reply {
        Reply::problem(StatusCode::NOT_FOUND, "not_found", detail)
    }

    pub fn no_agent(name: &Sym) -> Reply {
        Reply::not_found(format!("there is no agent `{name}` in this process"))
    }

    pub fn ending() -> Reply {
        Reply::problem(
            StatusCode::SERVICE_UNAVAILABLE,
            "ending",
            "the run has ended",
        )
    }
}

impl From<Answer> for Reply {
    fn from(answer: Answer) -> Reply {
        #[derive(Serialize)]
        struct Achieved {
            bindings: Object,
        }
        match answer {
            Answer::Body(text) => Reply::of_json_text(text),
            Answer::Achieved(pairs) => Reply::json(&Achieved {
                bindings: Object::of_bindings(&pairs),
            }),
            Answer::Refused { error, detail } => {
                Reply::problem(StatusCode::CONFLICT, &error, detail)
            }
            Answer::Pending(_) => {
                Reply::problem(StatusCode::CONFLICT, "pending", "the goal has not ended")
            }
        }
    }
}
