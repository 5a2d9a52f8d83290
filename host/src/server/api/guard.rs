//! Lets a request in only with a token, within its sender's rate, and with a body that is in time
//! and in size. Nothing of a body is read before its token is known.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    body::{Body, HttpBody},
    extract::{Request, State as Shared},
    http::{Method, StatusCode, header},
    middleware::Next,
    response::Response,
};
use futures_util::StreamExt;
use secrecy::ExposeSecret;
use tokio::{
    sync::{Semaphore, SemaphorePermit},
    time::{Instant, timeout, timeout_at},
};

use super::{PREFIX, caller::Signed};
use crate::{
    sandbox::{Throttle, size},
    server::{
        Error, Node, Result, keys, lock,
        store::{Standing, State},
    },
};

const REQUESTS_PER_SECOND: f64 = 100.0;
/// Requests that change something or read records, for each token. More wait their turn.
const COSTLY_AT_ONCE: usize = 2;
/// For a tenant, since its changes take the store from everyone.
const COSTLY_PER_SECOND: f64 = 4.0;
const COSTLY_BURST: Duration = Duration::from_secs(60);
const TURN_PATIENCE: Duration = Duration::from_secs(10);
/// Room for the largest module in Base64.
const DEPLOY_BYTES: usize = 96 << 20;
const BODY_BYTES: usize = 1 << 20;
/// For the bodies of all requests together, beyond the first `BODY_BYTES` of each.
const HELD_BYTES: usize = 512 << 20;
/// A body gets this long, and a second more for each `BYTES_PER_SECOND` that has come.
const BODY_GRACE: Duration = Duration::from_secs(5);
const BYTES_PER_SECOND: f64 = (128 << 10) as f64;

pub struct Guard {
    node: Arc<Node>,
    admin_token_sha256: String,
    /// By tenant; the operator is `None`.
    senders: Mutex<BTreeMap<Option<String>, Arc<Sender>>>,
    /// For all tokens that are not known, each of which costs a look at the store.
    strangers: Throttle,
    room: Semaphore,
}

struct Sender {
    rate: Throttle,
    costly_rate: Throttle,
    turns: Semaphore,
}

pub async fn guard(
    Shared(guard): Shared<Arc<Guard>>,
    request: Request,
    next: Next,
) -> Result<Response> {
    let (mut head, body) = request.into_parts();
    let token = head.headers.get(header::AUTHORIZATION).and_then(|value| {
        let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| keys::sha256(token.trim()))
    });
    let token = token.ok_or_else(|| {
        Error::new(
            StatusCode::UNAUTHORIZED,
            "give a token, as the header Authorization: Bearer TOKEN",
        )
    })?;
    match guard.identify(&guard.node.store.state(), &token) {
        Ok(signed) => spend(&guard.sender(&signed).rate)?,
        Err(_) => spend(&guard.strangers)?,
    }
    let signed = guard.identify(&guard.node.store.latest().await?, &token)?;

    let (sender, path) = (guard.sender(&signed), head.uri.path());
    let is_costly =
        head.method != Method::GET || path.ends_with("/dead-letters") || path.ends_with("/audit");
    let is_deploy = head.method == Method::POST && path.strip_prefix(PREFIX) == Some("/pipelines");
    let limit = if is_deploy { DEPLOY_BYTES } else { BODY_BYTES };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large(limit));
    }
    if !is_costly {
        head.extensions.insert(signed);
        return Ok(next.run(Request::from_parts(head, Body::empty())).await);
    }
    if signed.tenant.is_some() {
        spend(&sender.costly_rate)?;
    }
    // On a task of its own, since a sender who hangs up must not get its turn back while work goes on.
    let work = guard.node.requests.clone().spawn(async move {
        let busy = |_| too_many("this token's earlier changes are still under way");
        let _turn = timeout(TURN_PATIENCE, sender.turns.acquire()).await.map_err(busy)?;
        let (body, _room) = guard.read(body, limit).await?;
        // The wait may have outlasted the token.
        let signed = guard.identify(&guard.node.store.state(), &token)?;
        head.extensions.insert(signed);
        Ok(next.run(Request::from_parts(head, body.into())).await)
    });
    work.await.map_err(|panic| Error::new(StatusCode::INTERNAL_SERVER_ERROR, panic))?
}

impl Guard {
    pub fn new(node: Arc<Node>) -> Self {
        Self {
            admin_token_sha256: keys::sha256(node.options.admin_token.expose_secret()),
            node,
            senders: Mutex::default(),
            strangers: Throttle::new(REQUESTS_PER_SECOND),
            room: Semaphore::new(HELD_BYTES),
        }
    }

    fn identify(&self, state: &Arc<State>, token_sha256: &str) -> Result<Signed> {
        if token_sha256 == self.admin_token_sha256 {
            return Ok(Signed { tenant: None, state: state.clone() });
        }
        match state.tenants.values().find(|tenant| tenant.token_sha256 == token_sha256) {
            Some(tenant) if tenant.standing == Standing::Active => {
                Ok(Signed { tenant: Some(tenant.name.clone()), state: state.clone() })
            }
            Some(tenant) if tenant.standing == Standing::Suspended => {
                Err(Error::forbidden("this tenant is suspended; ask the operator"))
            }
            _ => {
                Err(Error::new(StatusCode::UNAUTHORIZED, "the token is wrong, or has been rotated"))
            }
        }
    }

    fn sender(&self, signed: &Signed) -> Arc<Sender> {
        let open = || Sender {
            rate: Throttle::new(REQUESTS_PER_SECOND),
            costly_rate: Throttle::saving_up(COSTLY_PER_SECOND, COSTLY_BURST),
            turns: Semaphore::new(COSTLY_AT_ONCE),
        };
        lock(&self.senders).entry(signed.tenant.clone()).or_insert_with(|| Arc::new(open())).clone()
    }

    async fn read(&self, body: Body, limit: usize) -> Result<(Vec<u8>, Vec<SemaphorePermit<'_>>)> {
        let (mut chunks, began) = (body.into_data_stream(), Instant::now());
        let (mut bytes, mut room) = (Vec::new(), Vec::new());
        loop {
            let earned = began + Duration::from_secs_f64(bytes.len() as f64 / BYTES_PER_SECOND);
            let next = timeout_at(earned.min(Instant::now()) + BODY_GRACE, chunks.next()).await;
            let slow = |_| Error::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly");
            let Some(chunk) = next.map_err(slow)? else { return Ok((bytes, room)) };
            let chunk = chunk.map_err(|_| Error::invalid("the body was cut short"))?;
            if bytes.len() + chunk.len() > limit {
                return Err(too_large(limit));
            }
            bytes.extend_from_slice(&chunk);
            while bytes.len() > (room.len() + 1) * BODY_BYTES {
                let more = self.room.try_acquire_many(BODY_BYTES as u32);
                room.push(more.map_err(|_| too_many("this node is busy with other uploads"))?);
            }
        }
    }
}

fn spend(rate: &Throttle) -> Result<()> {
    if rate.closed_until().is_some() {
        return Err(too_many(format_args!(
            "the limit is {REQUESTS_PER_SECOND} requests a second, and {COSTLY_PER_SECOND} that change something or read records"
        )));
    }
    rate.spend(1.0);
    Ok(())
}

fn too_many(cause: impl std::fmt::Display) -> Error {
    Error::new(StatusCode::TOO_MANY_REQUESTS, format_args!("{cause}; try again in a moment"))
}

fn too_large(limit: usize) -> Error {
    let message = format!("the body is larger than the limit of {}", size(limit as u64));
    Error::new(StatusCode::PAYLOAD_TOO_LARGE, message)
}
