//! The API's requests and replies about tenants and the fleet.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Time;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct WhoAmI {
    /// `operator` or `tenant`.
    pub role: String,
    pub tenant: Option<TenantInfo>,
}

/// What is absent stays as it is.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TenantSettings {
    /// Each is a prefix if it ends in `.` or `*`, and else one topic. The list replaces the old one.
    pub grant_read: Option<Vec<String>>,
    pub grant_write: Option<Vec<String>>,
    pub max_pipelines: Option<u32>,
    /// In bytes.
    pub max_memory: Option<u64>,
    /// In cores, over the whole fleet.
    pub max_cpu: Option<f64>,
    /// Read and written, over the whole fleet.
    pub max_bytes_per_sec: Option<u64>,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AddTenant {
    pub name: String,
    #[serde(flatten)]
    pub settings: TenantSettings,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    /// It is never shown again.
    pub token: String,
    pub tenant: TenantInfo,
    /// Of a new tenant: the topics that it is granted and that were there before it.
    pub existing_topics: Vec<String>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Tenants {
    pub tenants: Vec<TenantInfo>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct TenantInfo {
    pub name: String,
    pub suspended: bool,
    pub created_at: Time,
    pub grant_read: Vec<String>,
    pub grant_write: Vec<String>,
    pub max_pipelines: u32,
    pub max_memory: u64,
    pub max_cpu: f64,
    pub max_bytes_per_sec: u64,
    pub usage: Usage,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Usage {
    pub pipelines: u32,
    /// What counts against `max_memory`.
    pub memory: u64,
    #[serde(flatten)]
    pub metered: Metered,
}

/// Totals since the tenant was added.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Metered {
    pub cpu_seconds: f64,
    pub records_in: u64,
    pub records_out: u64,
    pub bytes_in: u64,
    pub bytes_out: u64,
}

#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SetSecret {
    pub value: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Secrets {
    pub secrets: Vec<SecretInfo>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct SecretInfo {
    pub name: String,
    pub set_at: Time,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Audit {
    /// Oldest first.
    pub entries: Vec<AuditEntry>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub time: Time,
    /// `operator`, `tenant`, or the node that ended a replay.
    pub actor: String,
    pub tenant: String,
    pub action: String,
    pub detail: String,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Nodes {
    pub nodes: Vec<NodeInfo>,
}

#[derive(Serialize, Deserialize, ToSchema)]
pub struct NodeInfo {
    pub name: String,
    pub slots: usize,
    /// With replays.
    pub pipelines: usize,
    pub started_at: Time,
}
