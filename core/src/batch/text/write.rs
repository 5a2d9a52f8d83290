use std::ops::Range;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use crate::{
    batch::{ANY_PARTITION, Batch, Outputs},
    config::Route,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Json,
    /// The value's bytes alone. Null is an empty line.
    Value,
}

/// Appends a line for each of `outputs[range]`.
pub fn write_outputs(
    format: Format,
    input: &Batch,
    outputs: &Outputs,
    range: Range<usize>,
    out: &mut Vec<u8>,
) {
    write_lines(format, input, outputs, range, out, |_, _| {});
}

/// As [`write_outputs`], but where a module chose an output's route or partition, the line says so.
pub fn write_routed_outputs(
    format: Format,
    input: &Batch,
    outputs: &Outputs,
    range: Range<usize>,
    routes: &[Route],
    out: &mut Vec<u8>,
) {
    write_lines(format, input, outputs, range, out, |index, out| {
        if outputs.routes[index] != 0 {
            field(b",\"route\":", &routes[usize::from(outputs.routes[index])].name, out);
        }
        if outputs.partitions[index] != ANY_PARTITION {
            field(b",\"to_partition\":", outputs.partitions[index], out);
        }
    });
}

/// Appends the line that stands for a bad record in a file of expected outputs.
pub fn write_rejection(input: &Batch, source: usize, message: &str, out: &mut Vec<u8>) {
    field(&opening(input), input.offsets[source], out);
    field(b",\"error\":", message, out);
    out.extend_from_slice(b"}\n");
}

fn write_lines(
    format: Format,
    input: &Batch,
    outputs: &Outputs,
    range: Range<usize>,
    out: &mut Vec<u8>,
    more_fields: impl Fn(usize, &mut Vec<u8>),
) {
    let records = &outputs.records;
    if format == Format::Value {
        for index in range {
            out.extend_from_slice(records.values.get(index).unwrap_or_default());
            out.push(b'\n');
        }
        return;
    }
    let opening = opening(input);
    for index in range {
        field(&opening, input.offsets[outputs.sources[index] as usize], out);
        let timestamp = records.timestamps[index];
        field(b",\"timestamp\":", (timestamp != -1).then_some(timestamp), out);
        bytes_field(b",\"key", records.keys.get(index), out);
        bytes_field(b",\"value", records.values.get(index), out);
        out.extend_from_slice(b",\"headers\":[");
        for (nth, (name, value)) in records.headers.get(index).enumerate() {
            bytes_field(if nth == 0 { b"{\"key" } else { b",{\"key" }, Some(name), out);
            bytes_field(b",\"value", value, out);
            out.push(b'}');
        }
        out.push(b']');
        more_fields(index, out);
        out.extend_from_slice(b"}\n");
    }
}

/// What every line of a batch begins with, up to its offset.
fn opening(input: &Batch) -> Vec<u8> {
    let mut opening = Vec::new();
    field(b"{\"topic\":", &*input.source.topic, &mut opening);
    field(b",\"partition\":", input.source.partition, &mut opening);
    opening.extend_from_slice(b",\"offset\":");
    opening
}

#[inline]
fn field(before: &[u8], value: impl Serialize, out: &mut Vec<u8>) {
    out.extend_from_slice(before);
    serde_json::to_writer(out, &value).expect("strings and numbers can be written to memory");
}

/// `before` ends inside the field's name, which depends on the bytes.
#[inline]
fn bytes_field(before: &[u8], bytes: Option<&[u8]>, out: &mut Vec<u8>) {
    out.extend_from_slice(before);
    match bytes.map(str::from_utf8).transpose() {
        Ok(text) => field(b"\":", text, out),
        Err(_) => {
            out.extend_from_slice(b"_base64\":\"");
            let (bytes, start) = (bytes.unwrap_or_default(), out.len());
            out.resize(start + bytes.len().div_ceil(3) * 4, 0);
            BASE64_STANDARD.encode_slice(bytes, &mut out[start..]).expect("there is room");
            out.push(b'"');
        }
    }
}
