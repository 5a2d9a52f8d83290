//! The HTTP API. Every route but the open ones lies behind the `guard`, and learns whose things it
//! may touch only from the `caller` that the guard found.

mod caller;
mod deploys;
mod guard;
mod listener;
mod metrics;
mod observing;
mod openapi;
mod pipelines;
mod replays;
mod secrets;
mod tenant_types;
mod tenants;
mod types;
mod views;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    routing::get,
};
pub use listener::{Listener, Tls};
pub use tenant_types::*;
pub use types::*;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::guard::Guard;
use super::{Error, Node, Result, fleet::LEASE};

pub const PREFIX: &str = "/api/v1";

type Routes = OpenApiRouter<Arc<Node>>;
type Reply<T> = Result<Json<T>>;

pub fn router(node: Arc<Node>) -> Router {
    let api = pipelines::routes()
        .merge(deploys::routes())
        .merge(observing::routes())
        .merge(replays::routes())
        .merge(secrets::routes())
        .merge(tenants::routes());
    let guarded = Routes::new().nest(PREFIX, api).routes(routes!(metrics::metrics));
    let (guarded, description) = guarded.split_for_parts();
    let description = Json(openapi::complete(description));
    let guard = middleware::from_fn_with_state(Arc::new(Guard::new(node.clone())), guard::guard);
    guarded
        .route_layer(guard)
        // The guard has limits of its own.
        .layer(DefaultBodyLimit::disable())
        .route("/openapi.json", get(async || description))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .merge(super::page::routes())
        .fallback(async || Error::not_found("there is no such route; /openapi.json lists them"))
        .layer(middleware::map_response(harden))
        .with_state(node)
}

async fn ready(State(node): State<Arc<Node>>) -> Result<&'static str> {
    match node.store.is_fresher_than(LEASE) {
        _ if node.requests.is_closed() => Err(Error::unavailable("this node is stopping")),
        true => Ok("ready\n"),
        false => Err(Error::unavailable("this node cannot reach its store in Kafka")),
    }
}

async fn harden(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    response
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
            StatusCode::TOO_MANY_REQUESTS => Some([(header::RETRY_AFTER, "1")]),
            _ => None,
        };
        (self.status, advice, Json(ErrorReply { error: self.message })).into_response()
    }
}

/// For tenants and fleets, whose names begin those of topics and groups and so have no dots.
pub fn check_plain_name(kind: &str, name: &str) -> Result<()> {
    let is_legal = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    check(kind, name, is_legal, "lower-case letters, digits and `-`, with no dots")
}

pub fn check_name(kind: &str, name: &str) -> Result<()> {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    check(kind, name, is_legal, "letters, digits, `.`, `_` and `-`")
}

fn check(kind: &str, name: &str, is_legal: fn(char) -> bool, legal: &str) -> Result<()> {
    let begins_well = name.starts_with(|c: char| c.is_ascii_alphanumeric());
    if begins_well && name.len() <= 64 && name.chars().all(is_legal) {
        return Ok(());
    }
    Err(Error::invalid(format_args!(
        "{:?} is not a name for {kind}: use up to 64 {legal}, and begin with a letter or a digit",
        &name[..name.floor_char_boundary(100)]
    )))
}
