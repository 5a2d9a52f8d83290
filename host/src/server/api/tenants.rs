//! Tenants, the audit log and the nodes.

use std::collections::VecDeque;

use wasmill_core::config::Grants;

use super::{
    caller::{Caller, Given, Operator, Params},
    observing::Limit,
    *,
};
use crate::{
    kafka::wire::Journal,
    server::{
        keys,
        store::{self, Quotas, Standing, Tenant, decode},
        topics,
    },
};

const MAX_GRANTS: usize = 1000;
const MAX_AUDIT_ENTRIES: usize = 10_000;
/// How far back the audit topic is searched. Each entry takes two offsets.
const AUDIT_OFFSETS: i64 = 100_000;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(whoami))
        .routes(routes!(audit))
        .routes(routes!(nodes))
        .routes(routes!(list_tenants, add_tenant))
        .routes(routes!(show_tenant, set_tenant, remove_tenant))
        .routes(routes!(rotate_token))
        .routes(routes!(suspend_tenant))
        .routes(routes!(resume_tenant))
}

/// Show whose token this is, with a tenant's grants, quotas and usage
#[utoipa::path(get, path = "/whoami", responses((status = OK, body = WhoAmI)))]
async fn whoami(caller: Caller) -> Reply<WhoAmI> {
    let own = caller.scope.as_ref().filter(|_| !caller.is_operator);
    let tenant = own.map(|name| info(&caller, &caller.state, name)).transpose()?;
    let role = if caller.is_operator { "operator" } else { "tenant" };
    Ok(Json(WhoAmI { role: role.into(), tenant }))
}

/// Show the latest changes: a tenant's own, or everyone's for the operator
#[utoipa::path(get, path = "/audit", params(Limit), responses((status = OK, body = Audit)))]
async fn audit(caller: Caller, Params(Limit { limit }): Params<Limit>) -> Reply<Audit> {
    let (node, limit) = (&caller.node, limit.unwrap_or(100).clamp(1, MAX_AUDIT_ENTRIES));
    let range = topics::last(&node.admin, &node.topics.audit, AUDIT_OFFSETS).await?;
    let mut entries = VecDeque::new();
    let reading =
        topics::scan(Journal::new(&node.cluster, node.topics.audit.clone()), range, |page| {
            let own =
                page.entries().filter(|(_, key, _)| caller.may_see(&String::from_utf8_lossy(key)));
            entries.extend(own.filter_map(|(.., value)| decode::<AuditEntry>(value?).ok()));
            entries.drain(..entries.len().saturating_sub(limit));
        });
    reading.await?;
    Ok(Json(Audit { entries: entries.into() }))
}

/// List the fleet's nodes
#[utoipa::path(get, path = "/nodes", responses((status = OK, body = Nodes)))]
async fn nodes(Operator(caller): Operator) -> Json<Nodes> {
    let board = caller.node.board();
    let nodes = board.nodes().map(|(name, peer)| NodeInfo {
        name: name.clone(),
        slots: peer.slots.len(),
        pipelines: board.jobs_on(name),
        started_at: peer.started_at,
    });
    Json(Nodes { nodes: nodes.collect() })
}

/// List tenants with their usage
#[utoipa::path(get, path = "/tenants", responses((status = OK, body = Tenants)))]
async fn list_tenants(Operator(caller): Operator) -> Json<Tenants> {
    let tenants =
        caller.state.tenants.keys().filter_map(|name| info(&caller, &caller.state, name).ok());
    Json(Tenants { tenants: tenants.collect() })
}

/// Add a tenant
#[utoipa::path(post, path = "/tenants", request_body = AddTenant, responses((status = OK, body = NewToken)))]
async fn add_tenant(
    Operator(caller): Operator,
    Given(request): Given<AddTenant>,
) -> Reply<NewToken> {
    let (name, token) = (&request.name, keys::new_token());
    check_plain_name("a tenant", name)?;
    let own = Grants::new([format!("{name}.")]).map_err(Error::invalid)?;
    let mut tenant = Tenant {
        name: name.clone(),
        created_at: Time::now(),
        standing: Standing::Active,
        token_sha256: keys::sha256(&token),
        read: own.clone(),
        write: own,
        quotas: Quotas::default(),
    };
    let (detail, tenant) = (apply(&request.settings, &mut tenant)?, Arc::new(tenant));
    let topics = caller.node.cluster.topics(None).await?.into_keys();
    let granted = topics.filter(|topic| tenant.read.allow(topic) || tenant.write.allow(topic));
    let existing_topics = granted.map(|topic| topic.to_string()).collect();
    let written = caller.node.store.write(caller.change(name, "add tenant"), |state| {
        match state.tenants.insert(name.clone(), tenant.clone()).map(|old| old.standing) {
            None => Ok(detail.clone()),
            Some(Standing::Removed) => Err(Error::conflict(format_args!(
                "tenant {name} was removed, and a name is never reused"
            ))),
            Some(_) => Err(Error::conflict(format_args!("tenant {name} exists already"))),
        }
    });
    Ok(Json(NewToken { tenant: info(&caller, &*written.await?, name)?, token, existing_topics }))
}

/// Show a tenant
#[utoipa::path(get, path = "/tenants/{tenant}", responses((status = OK, body = TenantInfo)))]
async fn show_tenant(Operator(caller): Operator) -> Reply<TenantInfo> {
    info(&caller, &caller.state, caller.part("tenant")).map(Json)
}

/// Change a tenant's grants or quotas
#[utoipa::path(patch, path = "/tenants/{tenant}", request_body = TenantSettings, responses((status = OK, body = TenantInfo)))]
async fn set_tenant(
    Operator(caller): Operator,
    Given(settings): Given<TenantSettings>,
) -> Reply<TenantInfo> {
    edit(&caller, "set tenant", |tenant| apply(&settings, tenant)).await
}

/// Give a tenant a new token, which ends the old one
#[utoipa::path(post, path = "/tenants/{tenant}/rotate", responses((status = OK, body = NewToken)))]
async fn rotate_token(Operator(caller): Operator) -> Reply<NewToken> {
    let token = keys::new_token();
    let rotated = edit(&caller, "rotate token", |tenant| {
        tenant.token_sha256 = keys::sha256(&token);
        Ok("the old token no longer works".into())
    });
    Ok(Json(NewToken { tenant: rotated.await?.0, token, existing_topics: Vec::new() }))
}

/// Stop a tenant's pipelines and refuse its token
#[utoipa::path(post, path = "/tenants/{tenant}/suspend", responses((status = OK, body = TenantInfo)))]
async fn suspend_tenant(Operator(caller): Operator) -> Reply<TenantInfo> {
    edit(&caller, "suspend tenant", |tenant| {
        tenant.standing = Standing::Suspended;
        Ok("its pipelines stop".into())
    })
    .await
}

/// End a suspension
#[utoipa::path(post, path = "/tenants/{tenant}/resume", responses((status = OK, body = TenantInfo)))]
async fn resume_tenant(Operator(caller): Operator) -> Reply<TenantInfo> {
    edit(&caller, "resume tenant", |tenant| {
        tenant.standing = Standing::Active;
        Ok("its pipelines start".into())
    })
    .await
}

/// Remove a tenant with its pipelines and secrets. Its topics stay, and its name is never reused
#[utoipa::path(delete, path = "/tenants/{tenant}", responses((status = OK, body = Nothing)))]
async fn remove_tenant(Operator(caller): Operator) -> Reply<Nothing> {
    let name = caller.part("tenant");
    let written = caller.node.store.write(caller.change(name, "remove tenant"), |state| {
        let tenant = state.tenant_mut(name)?;
        (tenant.standing, tenant.token_sha256) = (Standing::Removed, String::new());
        let count = state.pipelines_of(name).count();
        state.pipelines.retain(|(owner, _), _| owner != name);
        state.secrets.retain(|(owner, _), _| owner != name);
        Ok(format!("with {count} pipelines"))
    });
    written.await.map(|_| Json(Nothing {}))
}

fn info(caller: &Caller, state: &store::State, name: &str) -> Result<TenantInfo> {
    Ok(views::tenant(state, &caller.node.board(), state.tenant(name)?))
}

async fn edit(
    caller: &Caller,
    action: &str,
    edit: impl Fn(&mut Tenant) -> Result<String> + Sync,
) -> Reply<TenantInfo> {
    let name = caller.part("tenant");
    let written =
        caller.node.store.write(caller.change(name, action), |it| edit(it.tenant_mut(name)?));
    info(caller, &*written.await?, name).map(Json)
}

/// Describes the result.
fn apply(
    settings: &TenantSettings,
    Tenant { read, write, quotas, .. }: &mut Tenant,
) -> Result<String> {
    for (given, grants) in
        [(&settings.grant_read, &mut *read), (&settings.grant_write, &mut *write)]
    {
        match given {
            Some(given) if given.len() > MAX_GRANTS => {
                return Err(Error::invalid(format_args!(
                    "a tenant may have {MAX_GRANTS} grants; use prefixes"
                )));
            }
            Some(given) => *grants = Grants::new(given).map_err(Error::invalid)?,
            None => {}
        }
    }
    *quotas = Quotas {
        max_pipelines: settings.max_pipelines.unwrap_or(quotas.max_pipelines),
        max_memory: settings.max_memory.unwrap_or(quotas.max_memory),
        max_cpu: settings.max_cpu.unwrap_or(quotas.max_cpu),
        max_bytes_per_sec: settings.max_bytes_per_sec.unwrap_or(quotas.max_bytes_per_sec),
    };
    let Quotas { max_pipelines, max_memory, max_cpu, max_bytes_per_sec } = *quotas;
    if !(0.01..=100_000.0).contains(&max_cpu) || max_bytes_per_sec < 1000 {
        return Err(Error::invalid(
            "max-cpu must be from 0.01 to 100000 cores, and max-bytes-per-sec at least 1000; to stop a tenant, suspend it",
        ));
    }
    Ok(format!(
        "{max_pipelines} pipelines, {max_memory} bytes of memory, {max_cpu} cores, {max_bytes_per_sec} bytes a second; \
         reads {read}; writes {write}"
    ))
}
