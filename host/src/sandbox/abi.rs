//! The types of `wit/` as the host passes them: a batch is copied straight from its columns.

use std::ops::Range;

use wasmill_core::batch::{self, Outputs, outcome};
use wasmtime::component::{ComponentType, Lower, TypedFunc};

pub use self::generated::{
    Imports,
    wasmill::module::{host, log, schemas, types},
};

mod generated {
    wasmtime::component::bindgen!({
        world: "imports",
        imports: {
            "wasmill:module/host.panicking": async,
            "wasmill:module/log.write": async,
            "wasmill:module/schemas.by-id": async | trappable,
            "wasmill:module/schemas.by-subject": async | trappable,
        },
    });
}

pub const PACKAGE: &str = "wasmill:module";
/// Modules of any `0.1.x` share their records and signatures.
pub const VERSION_SERIES: &str = "0.1";

pub type InitParams<'a> = (&'a [(&'a str, &'a str)],);
pub type InitResults = (Result<(), String>,);
pub type ApplyParams<'a> = (Batch<'a>,);
pub type ApplyResults = (Result<types::Outcome, String>,);
pub type Apply = TypedFunc<ApplyParams<'static>, ApplyResults>;

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Batch<'a> {
    topic: &'a str,
    partition: i32,
    #[component(name = "timestamp-type")]
    timestamp_type: types::TimestampType,
    offsets: &'a [i64],
    timestamps: &'a [i64],
    keys: Column<'a>,
    values: Column<'a>,
    headers: Headers<'a>,
    routes: &'a [u16],
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Column<'a> {
    lengths: &'a [i32],
    bytes: &'a [u8],
}

#[derive(ComponentType, Lower)]
#[component(record)]
pub struct Headers<'a> {
    counts: &'a [i32],
    names: Column<'a>,
    values: Column<'a>,
}

impl<'a> Batch<'a> {
    /// `input[range]`, which earlier stages made of `source`, with the offset of each.
    pub fn new(
        source: &'a batch::Batch,
        input: &'a Outputs,
        range: Range<usize>,
        offsets: &'a [i64],
    ) -> Self {
        let records = &input.records;
        let (counts, headers) = records.headers.slice(range.clone());
        Self {
            topic: &source.source.topic,
            partition: source.source.partition,
            timestamp_type: match source.timestamp_type {
                batch::TimestampType::Unknown => types::TimestampType::Unknown,
                batch::TimestampType::CreateTime => types::TimestampType::CreateTime,
                batch::TimestampType::LogAppendTime => types::TimestampType::LogAppendTime,
            },
            offsets,
            timestamps: &records.timestamps[range.clone()],
            keys: Column::new(&records.keys, range.clone()),
            values: Column::new(&records.values, range.clone()),
            headers: Headers {
                counts,
                names: Column::new(records.headers.names(), headers.clone()),
                values: Column::new(records.headers.values(), headers),
            },
            routes: &input.routes[range],
        }
    }
}

impl<'a> Column<'a> {
    fn new(column: &'a batch::Column, range: Range<usize>) -> Self {
        let (lengths, bytes) = column.slice(range);
        Self { lengths, bytes }
    }
}

impl From<types::Outcome> for outcome::Outcome {
    fn from(lifted: types::Outcome) -> Self {
        let column = |types::Column { lengths, bytes }| outcome::RawColumn { lengths, bytes };
        let rejected = |types::Rejection { source, message, stack_trace }| outcome::Rejected {
            source,
            message,
            stack_trace,
        };
        Self {
            consumed: lifted.consumed,
            sources: lifted.sources,
            timestamps: lifted.timestamps,
            keys: lifted.keys.map(column),
            values: lifted.values.map(column),
            headers: lifted.headers.map(|headers| outcome::RawHeaders {
                counts: headers.counts,
                names: column(headers.names),
                values: column(headers.values),
            }),
            routes: lifted.routes,
            partitions: lifted.partitions,
            rejections: lifted.rejections.into_iter().map(rejected).collect(),
        }
    }
}
