//! Reads Avro's numbers, bytes and logical types from the JSON that the `avro` module writes.

use std::str::FromStr;

use avro_schema::{Clock, MAX_DIGITS, Meaning, Unit};
use base64::{Engine, prelude::BASE64_STANDARD};
use bigdecimal::BigDecimal;
use jiff::{
    SignedDuration,
    civil::{Date, DateTime, Time},
    fmt::temporal::Pieces,
};
use uuid::Uuid;
use wasmill_sdk::prelude::*;

use crate::wire;

pub fn int(value: Json) -> Result<i64> {
    Ok(i32::try_from(value.i64()?).map_err(|_| value.mismatch("a 32-bit integer"))?.into())
}

pub fn float<F: FromStr + Copy + Into<f64>>(value: Json) -> Result<F> {
    let float = match value.raw()? {
        word @ (r#""NaN""# | r#""Infinity""# | r#""-Infinity""#) => {
            word.trim_matches('"').parse().ok()
        }
        number => number.parse().ok().filter(|&float: &F| float.into().is_finite()),
    };
    float.ok_or_else(|| value.mismatch("a float of the schema's size"))
}

pub fn binary(value: Json, meaning: Meaning, size: Option<usize>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match meaning {
        Meaning::Opaque => {
            BASE64_STANDARD
                .decode_vec(&*value.str()?, &mut bytes)
                .map_err(|_| value.mismatch("base64"))?;
        }
        Meaning::Uuid => {
            bytes.extend(
                Uuid::try_parse(&value.str()?).map_err(|_| value.mismatch("a UUID"))?.as_bytes(),
            );
        }
        Meaning::Duration => {
            for part in ["months", "days", "millis"] {
                bytes.extend(value.get(part).parse::<u32>()?.to_le_bytes());
            }
        }
        Meaning::BigDecimal => {
            let (unscaled, scale) = decimal(value)?.into_bigint_and_scale();
            wire::bytes(&unscaled.to_signed_bytes_be(), &mut bytes);
            wire::long(scale, &mut bytes);
        }
        Meaning::Decimal { precision, scale } => {
            let given = decimal(value)?;
            let scaled = given.with_scale(scale.into());
            if scaled != given || scaled.digits() > precision as u64 {
                bail!(value.mismatch(&format!("a decimal({precision}, {scale})")));
            }
            let unscaled = scaled.into_bigint_and_scale().0.to_signed_bytes_be();
            let sign = (unscaled[0] as i8 >> 7) as u8;
            bytes.resize(size.unwrap_or(0).saturating_sub(unscaled.len()), sign);
            bytes.extend(unscaled);
        }
    }
    Ok(bytes)
}

/// From a number or a string.
fn decimal(value: Json) -> Result<BigDecimal> {
    let text = Some(value.raw()?.trim_matches('"')).filter(|text| text.len() <= MAX_DIGITS);
    let number = text.and_then(|text| BigDecimal::from_str(text).ok());
    (number.filter(|number| number.fractional_digit_count().unsigned_abs() <= MAX_DIGITS as u64))
        .ok_or_else(|| value.mismatch("a decimal"))
}

/// From a count of units, or from text that is no finer than the unit.
pub fn time(value: Json, clock: Clock, unit: Unit) -> Result<i64> {
    if !value.raw()?.starts_with('"') {
        return if unit.is_int(clock) { int(value) } else { value.i64() };
    }
    let nanos = since_epoch(&value.str()?, clock).map(|elapsed| elapsed.as_nanos());
    let count = nanos.filter(|nanos| nanos % unit as i128 == 0).map(|nanos| nanos / unit as i128);
    count.and_then(|count| count.try_into().ok()).ok_or_else(|| {
        value.mismatch(match clock {
            Clock::Date => "a date like 2026-07-12",
            Clock::TimeOfDay => "a time like 10:30:00, no finer than the schema's",
            Clock::Utc => "a time like 2026-07-12T10:30:00Z, no finer than the schema's",
            Clock::Local => "a time like 2026-07-12T10:30:00, no finer than the schema's",
        })
    })
}

fn since_epoch(text: &str, clock: Clock) -> Option<SignedDuration> {
    const EPOCH: Date = Date::constant(1970, 1, 1);
    if clock == Clock::TimeOfDay {
        return Some(text.parse::<Time>().ok()?.duration_since(Time::midnight()));
    }
    // In pieces, because a `Timestamp` cannot hold 9999-12-31, which often stands for "never".
    let pieces = Pieces::parse(text).ok()?;
    let time = DateTime::from_parts(pieces.date(), pieces.time().unwrap_or_default());
    let elapsed = time.duration_since(EPOCH.into());
    match (clock, pieces.to_numeric_offset()) {
        (Clock::Utc, Some(offset)) => {
            Some(elapsed - SignedDuration::from_secs(offset.seconds().into()))
        }
        (Clock::Date | Clock::Local, None) => Some(elapsed),
        _ => None,
    }
}
