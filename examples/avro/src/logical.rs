//! Writes Avro's bytes and logical types as JSON.

use std::io::Write;

use avro_schema::{Clock, MAX_DIGITS, Meaning, Unit};
use base64::{Engine, prelude::BASE64_STANDARD};
use bigdecimal::{BigDecimal, num_bigint::BigInt};
use jiff::{SignedDuration, civil::DateTime, fmt::temporal::DateTimePrinter};
use uuid::Uuid;
use wasmill_sdk::prelude::*;

use crate::wire::Wire;

pub fn binary(bytes: &[u8], meaning: Meaning, json: &mut Vec<u8>) -> Result {
    match meaning {
        Meaning::Opaque => {
            let start = json.len() + 1;
            json.resize(start + bytes.len().div_ceil(3) * 4 + 1, b'"');
            BASE64_STANDARD.encode_slice(bytes, &mut json[start..])?;
        }
        Meaning::Decimal { scale, .. } => decimal(bytes, scale.into(), json)?,
        Meaning::BigDecimal => {
            let mut parts = Wire(bytes);
            decimal(parts.bytes()?, parts.int()?, json)?;
        }
        Meaning::Uuid => write!(json, "\"{}\"", Uuid::from_slice(bytes)?)?,
        Meaning::Duration => {
            let mut parts = Wire(bytes);
            let mut part = || parts.array().map(u32::from_le_bytes);
            write!(json, r#"{{"months":{},"days":{},"millis":{}}}"#, part()?, part()?, part()?)?;
        }
    }
    Ok(())
}

/// As a string, since most readers of JSON would round a number.
fn decimal(unscaled: &[u8], scale: i64, json: &mut Vec<u8>) -> Result {
    ensure!(
        unscaled.len() <= MAX_DIGITS / 2 && scale.abs() <= MAX_DIGITS as i64,
        "a decimal has more than {MAX_DIGITS} digits"
    );
    // Most fit in 64 bits, and so need no allocation.
    if let (1..=8, 1..=18) = (unscaled.len(), scale) {
        let sign = i64::from(unscaled[0] as i8) >> 8;
        let number = unscaled.iter().fold(sign, |high, &byte| high << 8 | i64::from(byte));
        let (minus, size) = (if number < 0 { "-" } else { "" }, number.unsigned_abs());
        let (one, width) = (10_u64.pow(scale as u32), scale as usize);
        write!(json, "\"{minus}{}.{:0width$}\"", size / one, size % one)?;
    } else {
        let number = BigDecimal::new(BigInt::from_signed_bytes_be(unscaled), scale);
        write!(json, "\"{}\"", number.to_plain_string())?;
    }
    Ok(())
}

/// `None` if RFC 3339 cannot write it, as with the largest `long` standing for "never".
pub fn civil_time(count: i64, clock: Clock, unit: Unit) -> Option<DateTime> {
    const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
    let elapsed = match unit {
        Unit::Days => SignedDuration::from_hours(24 * count),
        Unit::Millis => SignedDuration::from_millis(count),
        Unit::Micros => SignedDuration::from_micros(count),
        Unit::Nanos => SignedDuration::from_nanos(count),
    };
    let time = EPOCH.checked_add(elapsed).ok()?;
    (time.year() >= 0 && (clock != Clock::TimeOfDay || time.date() == EPOCH.date())).then_some(time)
}

pub fn time(time: DateTime, clock: Clock, unit: Unit, json: &mut Vec<u8>) -> Result {
    let printer = DateTimePrinter::new().precision(Some(match unit {
        Unit::Days | Unit::Millis => 3,
        Unit::Micros => 6,
        Unit::Nanos => 9,
    }));
    json.push(b'"');
    match clock {
        Clock::Date => printer.print_date(&time.date(), &mut *json)?,
        Clock::TimeOfDay => printer.print_time(&time.time(), &mut *json)?,
        Clock::Utc | Clock::Local => printer.print_datetime(&time, &mut *json)?,
    }
    if clock == Clock::Utc {
        json.push(b'Z');
    }
    json.push(b'"');
    Ok(())
}
