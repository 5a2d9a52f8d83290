//! What each tenant has on this node: a share of the pool, its meters and its view of the registry.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use wasmill_core::config::Grants;

use super::{
    api::Metered,
    lock,
    store::{State, Tenant},
};
use crate::{
    pipeline::Account,
    registry::Registry,
    sandbox::{Sandbox, Throttle},
};

/// A tenant's deploys may keep a compiler busy for this part of the time, and for three minutes on end.
const COMPILING_SHARE: f64 = 0.25;
const COMPILING_BURST: Duration = Duration::from_mins(12);

/// A tenant's use of the compiler, which runs outside the pool.
pub struct Compiling {
    pub turn: Arc<tokio::sync::Mutex<()>>,
    /// In seconds.
    pub time: Throttle,
}

pub struct Accounts {
    sandbox: Sandbox,
    registry: Option<Registry>,
    accounts: Mutex<BTreeMap<String, Arc<Account>>>,
    compiling: Mutex<BTreeMap<String, Arc<Compiling>>>,
    /// Each beside the grants that it was made for.
    registries: Mutex<BTreeMap<String, (Vec<Grants>, Registry)>>,
}

impl Accounts {
    pub fn new(sandbox: Sandbox, registry: Option<Registry>) -> Self {
        let (accounts, compiling, registries) = Default::default();
        Self { sandbox, registry, accounts, compiling, registries }
    }

    pub fn of(&self, Tenant { name, quotas, .. }: &Tenant) -> Arc<Account> {
        let open = || Account::new(&self.sandbox, quotas.max_cpu, quotas.max_bytes_per_sec as f64);
        lock(&self.accounts).entry(name.clone()).or_insert_with(|| Arc::new(open())).clone()
    }

    pub fn compiling(&self, tenant: &str) -> Arc<Compiling> {
        let time = Throttle::saving_up(COMPILING_SHARE, COMPILING_BURST);
        let open = || Arc::new(Compiling { turn: Arc::default(), time });
        lock(&self.compiling).entry(tenant.into()).or_insert_with(open).clone()
    }

    pub fn registry(&self, tenant: &Tenant) -> Option<Registry> {
        let (whole, grants) = (self.registry.as_ref()?, [&tenant.read, &tenant.write]);
        let (mut registries, grants) = (lock(&self.registries), grants.map(Grants::clone).to_vec());
        if registries.get(&tenant.name).is_none_or(|(made_for, _)| *made_for != grants) {
            registries.insert(tenant.name.clone(), (grants.clone(), whole.limited_to(grants)));
        }
        Some(registries[&tenant.name].1.clone())
    }

    pub fn follow_quotas(&self, state: &State) {
        lock(&self.registries).retain(|name, _| state.tenant(name).is_ok());
        for (name, account) in lock(&self.accounts).iter() {
            if let Some(tenant) = state.tenants.get(name) {
                account.cpu.set_rate(tenant.quotas.max_cpu);
                account.bytes.set_rate(tenant.quotas.max_bytes_per_sec as f64);
            }
        }
    }

    /// Quotas hold for the whole fleet, so each node also pays for what the others use.
    pub fn charge(&self, tenant: &str, before: &Metered, now: &Metered) {
        if let Some(account) = lock(&self.accounts).get(tenant) {
            let bytes = |metered: &Metered| metered.bytes_in + metered.bytes_out;
            account.cpu.charge((now.cpu_seconds - before.cpu_seconds).max(0.0));
            account.bytes.charge(bytes(now).saturating_sub(bytes(before)) as f64);
        }
    }

    /// By tenant, since this node started.
    pub fn metered(&self) -> BTreeMap<String, Metered> {
        let read = |account: &Account| Metered {
            cpu_seconds: account.cpu.used_here(),
            records_in: account.records_in.get(),
            records_out: account.records_out.get(),
            bytes_in: account.bytes_in.get(),
            bytes_out: account.bytes_out.get(),
        };
        lock(&self.accounts).iter().map(|(name, account)| (name.clone(), read(account))).collect()
    }
}
