//! `/v1/openapi.json`. Outside agents get paths of their own, with a schema for each message of their protocols.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value, json};

use super::forms::{Form, Kind, receiver_schema};
use super::reply::json_text;
use crate::agent::Roles;
use crate::world::World;

/// Further ones are covered by the paths with `{name}`.
const AGENTS_DESCRIBED: usize = 100;

fn object(required: &[&str], properties: Value) -> Value {
    json!({ "type": "object", "required": required, "properties": properties, "additionalProperties": false })
}

fn named(schema: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{schema}") })
}

fn array(items: Value) -> Value {
    json!({ "type": "array", "items": items })
}

fn content(description: &str, schema: Value) -> Value {
    json!({ "description": description, "content": { "application/json": { "schema": schema } } })
}

fn one_or_several(schema: Value) -> Value {
    json!({ "anyOf": [schema, { "type": "array", "items": schema, "minItems": 1, "maxItems": 100 }] })
}

fn schemas() -> Value {
    let (text, values) = (json!({ "type": "string" }), json!({ "type": "object" }));
    let with =
        json!({ "type": "object", "description": "Values for variables. Strings stay strings." });
    json!({
        "Problem": object(&["error", "detail"], json!({ "error": text, "detail": text })),
        "Form": object(&["message", "in", "out", "receiver"], json!({
            "message": text, "protocol": text, "in": values, "out": array(text.clone()), "receiver": receiver_schema(),
            "candidates": { "type": "array" }, "keys": array(text.clone()),
        })),
        "Message": object(&["message"], json!({
            "message": text, "protocol": { "type": ["string", "null"] }, "parameters": values, "receiver": receiver_schema(),
        })),
        "Messages": object(&["messages", "next"], json!({
            "messages": array(object(&["message", "parameters", "source"], json!({
                "message": text, "protocol": text, "parameters": values, "source": text,
            }))),
            "next": { "type": "integer" },
        })),
        "Commitment": object(&["commitment", "debtor", "creditor", "keys", "stages", "deadline"], json!({
            "commitment": text, "debtor": { "type": ["string", "null"] }, "creditor": { "type": ["string", "null"] }, "keys": values,
            "stages": { "type": "object", "additionalProperties": { "type": "integer" } }, "deadline": { "type": ["integer", "null"] },
        })),
        "Query": object(&["formula"], json!({ "formula": { "type": "string", "examples": [".my_name(Name)"] }, "with": with })),
        "Answers": object(&["answers"], json!({ "answers": array(values.clone()) })),
        "Goal": object(&["goal"], json!({ "goal": text, "with": with })),
        "Bindings": object(&["bindings"], json!({ "bindings": values })),
    })
}

/// `statuses` are those of its problems, beside the ones that any route may have.
fn operation(summary: &str, success: Value, statuses: &[u16], parameters: Value) -> Value {
    let mut responses = json!({ "200": success });
    for status in statuses.iter().chain(&[400, 401, 403, 404, 429, 503]) {
        let meaning = match status {
            400 => "The request cannot be read",
            401 => "The token is missing or wrong",
            403 => "The token does not reach this route",
            404 => "There is no such agent, or it has no such route",
            408 => "The body came too slowly",
            409 => "It cannot be done in the present state",
            410 => "The messages are no longer kept",
            413 => "The body is too large or too deep",
            422 => "The Idempotency-Key has been used with another body",
            429 => "Too many requests are waiting",
            _ => "The run has ended",
        };
        responses[status.to_string()] = content(meaning, named("Problem"));
    }
    json!({ "summary": summary, "parameters": parameters, "responses": responses })
}

fn get(summary: &str, success: Value, statuses: &[u16], parameters: Value) -> Value {
    json!({ "get": operation(summary, success, statuses, parameters) })
}

fn post(summary: &str, body: Value, success: Value) -> Value {
    let key = json!({
        "name": "Idempotency-Key", "in": "header",
        "description": "A request that is repeated with the same key gets the first answer.",
        "schema": { "type": "string", "pattern": "^[!-~]([ -~]*[!-~])?$", "maxLength": 255 },
    });
    let mut operation = operation(summary, success, &[408, 409, 413, 422], json!([key]));
    operation["requestBody"] =
        json!({ "required": true, "content": { "application/json": { "schema": body } } });
    json!({ "post": operation })
}

fn role_routes(message: Value) -> [(&'static str, Value); 4] {
    let query = |name, description, schema| json!({ "name": name, "in": "query", "description": description, "schema": schema });
    let all = query(
        "all",
        "List each kind of message that the agent sends, enabled or not.",
        json!({ "type": "boolean" }),
    );
    let after = query(
        "after",
        "The `next` of the last answer.",
        json!({ "type": "integer", "minimum": 0, "maximum": 1_u64 << 53 }),
    );
    let wait = query(
        "wait",
        "Seconds to wait for a message. At most 300 count.",
        json!({ "type": "number", "minimum": 0 }),
    );
    let enabled = content("The enabled messages", array(named("Form")));
    let judged = content(
        "Times are milliseconds since 1970",
        array(named("Commitment")),
    );
    let sent = content(
        "What was sent, with the defaults filled in",
        one_or_several(named("Message")),
    );
    let received = content(
        "At most 1,000 messages, in order of arrival",
        named("Messages"),
    );
    [
        (
            "enabled",
            get(
                "List what the agent may send now",
                enabled,
                &[],
                json!([all]),
            ),
        ),
        (
            "attempt",
            post(
                "Send one message, or all of several or none",
                one_or_several(message),
                sent,
            ),
        ),
        (
            "messages",
            get(
                "Read the mail of an outside agent",
                received,
                &[409, 410],
                json!([after, wait]),
            ),
        ),
        (
            "commitments",
            get(
                "List how the agent's commitments stand",
                judged,
                &[],
                json!([]),
            ),
        ),
    ]
}

fn messages_sent_by(roles: &Roles) -> Value {
    let kinds: Vec<Kind> =
        serde_json::from_str(&json_text(&Form::kinds(roles, &Default::default())))
            .unwrap_or_default();
    let schema = |kind: &Kind| {
        let parameters = kind.schema();
        let mut required = vec!["message"];
        required.extend((parameters["required"] != json!([])).then_some("parameters"));
        required.extend(kind.protocol.as_ref().map(|_| "protocol"));
        let protocol = match &kind.protocol {
            Some(name) => json!({ "const": name }),
            None => json!({ "type": ["string", "null"] }),
        };
        let mut schema = object(
            &required,
            json!({
                "message": { "const": kind.message }, "protocol": protocol, "parameters": parameters, "receiver": receiver_schema(),
            }),
        );
        schema["title"] = json!(kind.message);
        schema
    };
    match kinds.is_empty() {
        true => named("Message"),
        false => json!({ "anyOf": Vec::from_iter(kinds.iter().map(schema)) }),
    }
}

pub(super) fn describe(world: &World) -> String {
    let mut paths = Map::new();
    let outside = world.agents().filter(|agent| agent.program().is_outside);
    for agent in outside.take(AGENTS_DESCRIBED) {
        const ESCAPED: &percent_encoding::AsciiSet = &NON_ALPHANUMERIC.remove(b'_').remove(b'-');
        let name = utf8_percent_encode(agent.name().as_str(), ESCAPED);
        let message = agent.program().roles().map(|roles| messages_sent_by(roles));
        for (route, item) in message.into_iter().flat_map(role_routes) {
            paths.insert(format!("/v1/agents/{name}/{route}"), item);
        }
    }
    let questions = [
        (
            "query",
            post(
                "List the answers to a formula",
                named("Query"),
                content("The answers", named("Answers")),
            ),
        ),
        (
            "goals",
            post(
                "Pursue a goal to its end",
                named("Goal"),
                content("It is achieved", named("Bindings")),
            ),
        ),
    ];
    let examples = Vec::from_iter(world.agents().take(10).map(|agent| agent.name().as_str()));
    let name = json!({ "name": "name", "in": "path", "required": true, "schema": { "type": "string", "minLength": 1, "examples": examples } });
    for (route, mut item) in role_routes(named("Message")).into_iter().chain(questions) {
        item["parameters"] = json!([name]);
        paths.insert(format!("/v1/agents/{{name}}/{route}"), item);
    }
    let metrics = json!({ "description": "Prometheus's text format", "content": { "text/plain": { "schema": { "type": "string" } } } });
    for (path, summary, success) in [
        (
            "/healthz",
            "See that the run answers",
            content("It does", json!({ "type": "object" })),
        ),
        (
            "/metrics",
            "Count rounds, mail, intentions, enactments, refusals and commits",
            metrics,
        ),
        (
            "/v1/openapi.json",
            "Describe the routes",
            content("This document", json!({ "type": "object" })),
        ),
    ] {
        paths.insert(path.into(), get(summary, success, &[], json!([])));
    }
    json_text(&json!({
        "openapi": "3.1.0",
        "info": { "title": "ragent", "version": env!("CARGO_PKG_VERSION") },
        "security": [{ "token": [] }],
        "paths": paths,
        "components": { "schemas": schemas(), "securitySchemes": { "token": { "type": "http", "scheme": "bearer" } } },
    }))
}
