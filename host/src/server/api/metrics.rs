//! The whole fleet's metrics, as far as a token may see them.

use std::sync::atomic::AtomicU64;

use prometheus_client::{
    encoding::text::encode,
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use super::{caller::Caller, *};
use crate::{pipeline::OPEN_METRICS, server::store::Standing};

/// No name that stands in one needs escaping.
type Labels = Vec<(&'static str, String)>;
type Column<T> = (&'static str, &'static str, fn(&T) -> Option<f64>);

const TENANT_COUNTERS: [Column<Usage>; 5] = [
    ("tenant_cpu_seconds", "Processor time spent on its records", |it| {
        Some(it.metered.cpu_seconds)
    }),
    ("tenant_records_in", "Source records processed", |it| Some(it.metered.records_in as f64)),
    ("tenant_records_out", "Outputs made", |it| Some(it.metered.records_out as f64)),
    ("tenant_bytes_in", "Bytes of source records processed", |it| Some(it.metered.bytes_in as f64)),
    ("tenant_bytes_out", "Bytes of outputs made", |it| Some(it.metered.bytes_out as f64)),
];
const TENANT_GAUGES: [Column<Usage>; 2] = [
    ("tenant_pipelines", "Deployed pipelines", |it| Some(it.pipelines.into())),
    ("tenant_memory_bytes", "What counts against its memory quota", |it| Some(it.memory as f64)),
];
const PIPELINE_GAUGES: [Column<Summary>; 5] = [
    ("pipeline_instances", "Instances that run the current version", |it| Some(it.running.into())),
    ("pipeline_failed", "1 if it has failed", |it| {
        Some((it.state == PipelineState::Failed).into())
    }),
    ("pipeline_lag", "Offsets that it has yet to deliver", |it| it.lag.map(|lag| lag as f64)),
    ("pipeline_records_in_per_second", "Source records processed", |it| {
        Some(it.records_in_per_sec)
    }),
    ("pipeline_records_out_per_second", "Outputs made", |it| Some(it.records_out_per_sec)),
];

/// Show usage and pipelines in the OpenMetrics format: a tenant's own, or everyone's for the operator
#[utoipa::path(get, path = "/metrics", responses((status = OK, body = String)))]
pub async fn metrics(caller: Caller) -> Response {
    let (state, board) = (&caller.state, caller.node.board());
    let tenants = state
        .tenants
        .values()
        .filter(|it| it.standing != Standing::Removed && caller.may_see(&it.name));
    let usage = tenants
        .map(|it| (vec![("tenant", it.name.clone())], views::tenant(state, &board, it).usage));
    let pipelines =
        state.pipelines.iter().filter(|(name, _)| caller.may_see(&name.0)).map(|(name, it)| {
            let labels = vec![("tenant", name.0.clone()), ("pipeline", name.1.clone())];
            (labels, views::summary(state, &board, name, it))
        });
    let (usage, pipelines) = (Vec::from_iter(usage), Vec::from_iter(pipelines));
    let mut registry = Registry::with_prefix("wasmill");
    for (name, help, read) in TENANT_COUNTERS {
        let family = Family::<Labels, Counter<f64, AtomicU64>>::default();
        for (labels, usage) in &usage {
            family.get_or_create(labels).inc_by(read(usage).unwrap_or_default());
        }
        registry.register(name, help, family);
    }
    add_gauges(&mut registry, &TENANT_GAUGES, &usage);
    add_gauges(&mut registry, &PIPELINE_GAUGES, &pipelines);
    let mut text = String::new();
    encode(&mut text, &registry).expect("a string takes any text");
    ([(header::CONTENT_TYPE, OPEN_METRICS)], text).into_response()
}

fn add_gauges<T>(registry: &mut Registry, columns: &[Column<T>], rows: &[(Labels, T)]) {
    for &(name, help, read) in columns {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in rows.iter().filter_map(|(labels, row)| Some((labels, read(row)?))) {
            family.get_or_create(labels).set(value);
        }
        registry.register(name, help, family);
    }
}
