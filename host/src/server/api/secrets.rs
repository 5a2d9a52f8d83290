//! A tenant's secrets. No route gives a value back.

use super::{
    caller::{Caller, Given},
    *,
};
use crate::server::store::{Secret, owned_by};

const MAX_SECRETS: usize = 100;
const MAX_SECRET_BYTES: usize = 64 << 10;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_secrets)).routes(routes!(set_secret, delete_secret))
}

/// List the names of secrets
#[utoipa::path(get, path = "/secrets", responses((status = OK, body = Secrets)))]
async fn list_secrets(caller: Caller) -> Reply<Secrets> {
    let own = owned_by(&caller.state.secrets, &caller.tenant()?.name);
    let secrets = own.map(|(name, it)| SecretInfo { name: name.1.clone(), set_at: it.set_at });
    Ok(Json(Secrets { secrets: secrets.collect() }))
}

/// Store a secret. Pipelines that use it take the new value at once
#[utoipa::path(put, path = "/secrets/{secret}", request_body = SetSecret, responses((status = OK, body = Nothing)))]
async fn set_secret(
    caller: Caller,
    Given(SetSecret { value }): Given<SetSecret>,
) -> Reply<Nothing> {
    let (tenant, name) = (&caller.tenant()?.name, caller.part("secret"));
    check_name("a secret", name)?;
    if value.len() > MAX_SECRET_BYTES {
        return Err(Error::invalid(format_args!(
            "a secret may have at most {} KiB",
            MAX_SECRET_BYTES >> 10
        )));
    }
    let no_key = || {
        Error::conflict("this server stores no secrets: its operator must set WASMILL_SECRET_KEY")
    };
    let sealed = caller.node.cipher.as_ref().ok_or_else(no_key)?.seal(tenant, name, &value);
    let secret = Arc::new(Secret { sealed, set_at: Time::now() });
    let written = caller.node.store.write(caller.change(tenant, "set secret"), |state| {
        state.tenant(tenant)?;
        state.secrets.insert((tenant.clone(), name.into()), secret.clone());
        if owned_by(&state.secrets, tenant).count() > MAX_SECRETS {
            return Err(Error::forbidden(format_args!(
                "a tenant may have {MAX_SECRETS} secrets; delete one"
            )));
        }
        Ok(format!("secret {name}"))
    });
    written.await.map(|_| Json(Nothing {}))
}

/// Delete a secret that no pipeline uses
#[utoipa::path(delete, path = "/secrets/{secret}", responses((status = OK, body = Nothing)))]
async fn delete_secret(caller: Caller) -> Reply<Nothing> {
    let (tenant, name) = (&caller.tenant()?.name, caller.part("secret"));
    let written = caller.node.store.write(caller.change(tenant, "delete secret"), |state| {
        let user =
            owned_by(&state.pipelines, tenant).find(|(_, it)| it.current().secrets.contains(name));
        if let Some(((_, user), _)) = user {
            return Err(Error::conflict(format_args!("pipeline {user} uses this secret")));
        }
        let removed = state.secrets.remove(&(tenant.clone(), name.into()));
        removed.ok_or_else(|| Error::not_found("there is no such secret"))?;
        Ok(format!("secret {name}"))
    });
    written.await.map(|_| Json(Nothing {}))
}
