//! What handlers take: who is asking, and about whose things.

use std::{collections::BTreeMap, sync::Arc};

use axum::{
    body::Bytes,
    extract::{FromRequest, FromRequestParts, Path, Query, Request},
    http::request::Parts,
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::server::{
    Error, Node, Result,
    bundle::{Bundle, Terms},
    store::{Change, Name, Pipeline, State, Tenant, Version, no_pipeline},
};

/// What the guard found.
#[derive(Clone)]
pub struct Signed {
    /// The operator has none.
    pub tenant: Option<String>,
    pub state: Arc<State>,
}

pub struct Caller {
    pub node: Arc<Node>,
    pub state: Arc<State>,
    pub is_operator: bool,
    /// A tenant's own name, or the one that the operator asks about.
    pub scope: Option<String>,
    path: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Scope {
    tenant: Option<String>,
}

impl FromRequestParts<Arc<Node>> for Caller {
    type Rejection = Error;

    async fn from_request_parts(head: &mut Parts, node: &Arc<Node>) -> Result<Self> {
        let Signed { tenant, state } =
            head.extensions.get().cloned().expect("the route is guarded");
        let Path(path) = Path::<BTreeMap<String, String>>::from_request_parts(head, node)
            .await
            .map_err(|_| Error::not_found("nothing has such a name"))?;
        let Params(Scope { tenant: asked }) = Params::from_request_parts(head, node).await?;
        if let (Some(own), Some(asked)) = (&tenant, &asked)
            && own != asked
        {
            // The same words whether or not it exists.
            return Err(match path.get("name") {
                Some(name) => no_pipeline(name),
                None => Error::not_found("this token is another tenant's"),
            });
        }
        let (node, is_operator) = (node.clone(), tenant.is_none());
        Ok(Self { node, state, is_operator, scope: tenant.or(asked), path })
    }
}

impl Caller {
    pub fn part(&self, name: &str) -> &str {
        &self.path[name]
    }

    pub fn tenant(&self) -> Result<&Arc<Tenant>> {
        let unnamed =
            || Error::invalid("the operator must say whose: --tenant NAME, or ?tenant=NAME");
        self.state.tenant(self.scope.as_ref().ok_or_else(unnamed)?)
    }

    pub fn may_see(&self, tenant: &str) -> bool {
        self.scope.as_ref().is_none_or(|scope| scope == tenant)
    }

    pub fn change<'a>(&self, tenant: &'a str, action: &'a str) -> Change<'a> {
        let actor = if self.is_operator { "operator" } else { "tenant" };
        Change { actor, tenant, action, uploads: BTreeMap::new() }
    }
}

/// A caller who is the operator.
pub struct Operator(pub Caller);

impl FromRequestParts<Arc<Node>> for Operator {
    type Rejection = Error;

    async fn from_request_parts(head: &mut Parts, node: &Arc<Node>) -> Result<Self> {
        match Caller::from_request_parts(head, node).await {
            Ok(caller) if !caller.is_operator => {
                Err(Error::forbidden("only the operator may do this"))
            }
            caller => caller.map(Self),
        }
    }
}

/// A caller, and the pipeline of theirs that the path names.
pub struct Named {
    pub caller: Caller,
    pub name: Name,
    pub pipeline: Arc<Pipeline>,
}

impl FromRequestParts<Arc<Node>> for Named {
    type Rejection = Error;

    async fn from_request_parts(head: &mut Parts, node: &Arc<Node>) -> Result<Self> {
        let caller = Caller::from_request_parts(head, node).await?;
        let name = (caller.tenant()?.name.clone(), caller.part("name").to_owned());
        Ok(Self { pipeline: caller.state.pipeline(&name)?.clone(), caller, name })
    }
}

impl Named {
    pub async fn bundle(&self, version: &Version) -> Result<Bundle<'_>> {
        let Caller { node, state, .. } = &self.caller;
        let terms = Terms::of(node, state, self.caller.tenant()?, &version.secrets);
        Bundle::fetch(node, terms, &self.name.1, version).await
    }

    /// Changes the pipeline within its tenant's quotas. `edit` may add to the audit entry's words.
    pub async fn edit(
        &self,
        action: &str,
        edit: impl Fn(&mut Pipeline) -> Result<String> + Sync,
    ) -> Result<Arc<State>> {
        let change = self.caller.change(&self.name.0, action);
        let written = self.caller.node.store.write(change, |state| {
            let more = state.keeping_rules(&self.name, |state| {
                match state.pipeline_mut(&self.name)? {
                    pipeline if pipeline.id == self.pipeline.id => edit(pipeline),
                    _ => {
                        Err(Error::conflict("the pipeline was deleted and deployed anew meanwhile"))
                    }
                }
            })?;
            Ok(format!("pipeline {}{more}", self.name.1))
        });
        written.await
    }
}

pub struct Params<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Arc<Node>> for Params<T> {
    type Rejection = Error;

    async fn from_request_parts(head: &mut Parts, _: &Arc<Node>) -> Result<Self> {
        let query =
            Query::try_from_uri(&head.uri).map_err(|error| Error::invalid(error.body_text()))?;
        Ok(Self(query.0))
    }
}

/// A JSON body. An empty one stands for `{}`.
pub struct Given<T>(pub T);

impl<T: DeserializeOwned + Send + 'static> FromRequest<Arc<Node>> for Given<T> {
    type Rejection = Error;

    async fn from_request(request: Request, node: &Arc<Node>) -> Result<Self> {
        let body = Bytes::from_request(request, node).await.map_err(Error::invalid)?;
        off_thread(move || {
            let json = if body.trim_ascii().is_empty() { b"{}" } else { &body[..] };
            serde_json::from_slice(json).map(Self).map_err(|error| {
                // The parser's own words for a wrong value quote it, and it may be a secret.
                let cause = error.to_string();
                let is_safe = !error.is_data() || cause.contains(" field `");
                let wrong = format!("a value of the wrong type at column {}", error.column());
                let cause = if is_safe { cause } else { wrong };
                Error::invalid(format_args!("the body is not what this route takes: {cause:.300}"))
            })
        })
        .await
    }
}

/// For work that grows with an upload, which must not hold up other requests.
pub async fn off_thread<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(Error::unavailable)?
}
