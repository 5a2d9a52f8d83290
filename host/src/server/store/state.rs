//! The store's content at one offset.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use serde::{Serialize, de::DeserializeOwned};

use super::{Blob, Pipeline, Secret, Standing, Tenant, decode, encode};
use crate::{
    kafka::wire::Entry,
    server::{Error, Result},
};

/// A tenant, and the name of something of its own.
pub type Name = (String, String);

#[derive(Clone, Default)]
pub struct State {
    pub tenants: BTreeMap<String, Arc<Tenant>>,
    pub pipelines: BTreeMap<Name, Arc<Pipeline>>,
    pub secrets: BTreeMap<Name, Arc<Secret>>,
}

impl State {
    pub fn tenant(&self, name: &str) -> Result<&Arc<Tenant>> {
        let tenant = self.tenants.get(name).filter(|it| it.standing != Standing::Removed);
        tenant.ok_or_else(|| Error::not_found(format_args!("there is no tenant {name:?}")))
    }

    pub fn tenant_mut(&mut self, name: &str) -> Result<&mut Tenant> {
        self.tenant(name)?;
        Ok(Arc::make_mut(self.tenants.get_mut(name).expect("it was just found")))
    }

    pub fn pipeline(&self, name: &Name) -> Result<&Arc<Pipeline>> {
        self.pipelines.get(name).ok_or_else(|| no_pipeline(&name.1))
    }

    pub fn pipeline_mut(&mut self, name: &Name) -> Result<&mut Pipeline> {
        self.pipelines.get_mut(name).map(Arc::make_mut).ok_or_else(|| no_pipeline(&name.1))
    }

    pub fn pipelines_of<'a>(&'a self, tenant: &'a str) -> impl Iterator<Item = &'a Arc<Pipeline>> {
        owned_by(&self.pipelines, tenant).map(|(_, pipeline)| pipeline)
    }

    /// Those of them that are set.
    pub fn secrets_named<'a>(
        &self,
        tenant: &str,
        names: impl IntoIterator<Item = &'a String>,
    ) -> BTreeMap<String, Arc<Secret>> {
        let find = |name: &String| self.secrets.get(&(tenant.to_owned(), name.clone())).cloned();
        names.into_iter().filter_map(|name| Some((name.clone(), find(name)?))).collect()
    }

    pub(super) fn apply(
        &mut self,
        key: &str,
        value: Option<&[u8]>,
    ) -> std::result::Result<(), String> {
        match *key.splitn(3, '/').collect::<Vec<_>>() {
            ["tenant", name] => put(&mut self.tenants, name.into(), value),
            ["pipeline", tenant, name] => {
                put(&mut self.pipelines, (tenant.into(), name.into()), value)
            }
            ["secret", tenant, name] => put(&mut self.secrets, (tenant.into(), name.into()), value),
            _ => Err("its key is of no known kind. Upgrade wasmill".into()),
        }
    }

    /// The records that turn `before` into this.
    pub(super) fn changes_from(&self, before: &Self) -> Vec<Entry> {
        let owned = |kind| move |(tenant, name): &Name| format!("{kind}/{tenant}/{name}");
        let mut entries = changes(&before.tenants, &self.tenants, |name| format!("tenant/{name}"));
        entries.extend(changes(&before.secrets, &self.secrets, owned("secret")));
        entries.extend(changes(&before.pipelines, &self.pipelines, owned("pipeline")));
        entries
    }

    pub(super) fn blobs(&self) -> BTreeSet<&Blob> {
        self.pipelines.values().flat_map(|pipeline| pipeline.blobs()).collect()
    }
}

pub fn no_pipeline(name: &str) -> Error {
    Error::not_found(format_args!("there is no pipeline {name:?}"))
}

pub fn owned_by<'a, T>(
    map: &'a BTreeMap<Name, T>,
    tenant: &'a str,
) -> impl Iterator<Item = (&'a Name, &'a T)> {
    map.range((tenant.to_owned(), String::new())..).take_while(move |(name, _)| name.0 == tenant)
}

fn put<K: Ord, T: DeserializeOwned>(
    map: &mut BTreeMap<K, Arc<T>>,
    key: K,
    value: Option<&[u8]>,
) -> std::result::Result<(), String> {
    match value {
        Some(value) => map.insert(key, Arc::new(decode(value)?)),
        None => map.remove(&key),
    };
    Ok(())
}

fn changes<K: Ord, T: PartialEq + Serialize>(
    before: &BTreeMap<K, Arc<T>>,
    after: &BTreeMap<K, Arc<T>>,
    key: impl Fn(&K) -> String,
) -> Vec<Entry> {
    let gone = before.keys().filter(|name| !after.contains_key(name)).map(|name| (key(name), None));
    let changed = after.iter().filter(|(name, new)| {
        before.get(name).is_none_or(|old| !Arc::ptr_eq(old, new) && old != *new)
    });
    gone.chain(changed.map(|(name, value)| (key(name), Some(encode(&**value))))).collect()
}
