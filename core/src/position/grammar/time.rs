//! Times, fixed and relative, and their zones.

use std::sync::LazyLock;

use jiff::{
    SignedDuration, Timestamp, ZonedDateTime,
    civil::DateTime,
    tz::{AmbiguousOffset, Offset, TimeZone},
};
use regex::{Captures, Regex};

use super::Context;
use crate::{position::Position, spelling::quoted};

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

static CIVIL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?<year>[0-9]{4})[-/._](?<month>[0-9]{1,2})[-/._](?<day>[0-9]{1,2})
          (?:(?:[Tt_-]|\s+)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})
             (?::(?<second>[0-9]{2})(?:[.,](?<fraction>[0-9]{1,9}))?)?)?
          \s*(?<zone>[A-Za-z+-][^\[]*)?(?:\[(?<bracket>[^\]]+)\])?$",
    )
});
static YEAR_LAST: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[0-9]{1,2}[-/.][0-9]{1,2}[-/.][0-9]{2,4}"));
static OFFSET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?i-u:UTC|GMT)?([+-])([0-9]{1,2})(?::?([0-5][0-9]))?$"));

const EXAMPLE: &str = "\"2026-07-12 10:30:00\"";

/// `None` if the text is not meant as a time.
pub(super) fn parse(text: &str, context: &Context<'_>) -> Option<Result<Position, String>> {
    let lower = text.to_lowercase();
    if let Some(span) = lower.strip_suffix("ago") {
        return Some(ago(
            span.trim_end_matches(|c: char| c.is_whitespace() || "-_".contains(c)),
            context.now,
        ));
    }
    if !text.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let time = if let Some(parts) = CIVIL.captures(text) {
        civil(&parts, context.timezone)
    } else if text.bytes().all(|byte| byte.is_ascii_digit()) {
        epoch(text).map(|moment| moment.to_zoned_datetime(context.timezone.clone()))
    } else if YEAR_LAST.is_match(text) {
        Err(format!(
            "is ambiguous, as day and month could be either way; put the year first: {EXAMPLE}"
        ))
    } else if humantime::parse_duration(lower.trim_start_matches('-')).is_ok() {
        Err(format!("is a duration; write \"{} ago\"", lower.trim_start_matches('-')))
    } else {
        Err(format!(
            "is not a time like {EXAMPLE}, nor TOPIC:PARTITION:OFFSET of a topic that is read"
        ))
    };
    Some(time.map(Position::Time).map_err(|cause| format!("{} {cause}", quoted(text))))
}

fn ago(span: &str, now: Timestamp) -> Result<Position, String> {
    let duration = humantime::parse_duration(span).map_err(|_| {
        format!(
            "{} is not a duration; write \"90s ago\", \"1h 30m ago\" or \"7d ago\"",
            quoted(span)
        )
    })?;
    match i64::try_from(duration.as_millis()) {
        Ok(millis) if millis <= now.as_millisecond() => {
            Ok(Position::Ago(SignedDuration::from_millis(millis)))
        }
        _ => Err(format!("{} ago {BEFORE_1970}", quoted(span))),
    }
}

/// To a broker, a negative time is a code for earliest or latest.
const BEFORE_1970: &str = "is before 1970; write earliest";

fn epoch(digits: &str) -> Result<Timestamp, String> {
    let number = digits.parse::<i64>().unwrap_or(i64::MAX);
    let compact_date = digits.starts_with("20") && matches!(digits.len(), 8 | 12 | 14);
    match number {
        _ if compact_date => {
            Err(format!("looks like a date without separators; write it like {EXAMPLE}"))
        }
        0 | 100_000_000_000..10_000_000_000_000 => {
            Ok(Timestamp::from_millisecond(number).expect("within the years that jiff knows"))
        }
        100_000_000..100_000_000_000 => {
            Err(format!("looks like seconds; write epoch milliseconds: {number}000"))
        }
        ..100_000_000 => Err(format!(
            "is too small for epoch milliseconds, and seconds are not taken; \
             for an offset write TOPIC:PARTITION:{number}"
        )),
        _ => Err("looks like microseconds or nanoseconds; write epoch milliseconds".into()),
    }
}

fn civil(parts: &Captures<'_>, default_zone: &TimeZone) -> Result<ZonedDateTime, String> {
    let text = |name| parts.name(name).map(|part| part.as_str().trim());
    let number = |name| text(name).and_then(|digits| digits.parse::<i8>().ok()).unwrap_or(0);
    let year = parts["year"].parse().expect("four digits");
    let (month, day) = (number("month"), number("day"));
    let local =
        DateTime::new(year, month, day, number("hour"), number("minute"), number("second"), 0)
            .map_err(|cause| format!("is not a real date and time: {cause}"))?;
    let zone = |name| {
        text(name)
            .map(parse_zone)
            .transpose()
            .map_err(|cause| format!("has no known zone: {cause}"))
    };
    let (written, bracket) = (zone("zone")?, zone("bracket")?);
    let zone = written.as_ref().or(bracket.as_ref()).unwrap_or(default_zone);
    let name = zone.iana_name().unwrap_or("the local zone");
    let candidates = zone.to_ambiguous_timestamp(local);
    // A date alone is the first moment of that day, even where clocks change at midnight.
    match candidates.offset() {
        AmbiguousOffset::Gap { before, after } if text("hour").is_some() => {
            return Err(format!(
                "does not exist in {name}: daylight saving skips it; \
                 give another time, or add an offset ({} or {})",
                offset_text(before),
                offset_text(after)
            ));
        }
        AmbiguousOffset::Fold { before, after } if text("hour").is_some() => {
            return Err(format!(
                "happens twice in {name}: daylight saving repeats it; \
                 add {} for the first or {} for the second",
                offset_text(before),
                offset_text(after)
            ));
        }
        _ => {}
    }
    // Records have whole milliseconds, so the first at or after a finer time is in the next one.
    let nanos: u64 =
        format!("{:0<9}", text("fraction").unwrap_or("")).parse().expect("nine digits");
    let fraction = std::time::Duration::from_millis(nanos.div_ceil(1_000_000));
    let moment = candidates.compatible().and_then(|moment| moment.checked_add(fraction));
    let moment = moment.map_err(|_| "is too far in the future")?;
    if moment < Timestamp::UNIX_EPOCH {
        return Err(BEFORE_1970.into());
    }
    Ok(moment.to_zoned_datetime(bracket.as_ref().unwrap_or(zone).clone()))
}

/// A name from the time zone database, or an offset from UTC.
pub fn parse_zone(text: &str) -> Result<TimeZone, String> {
    let text = text.trim();
    let zone = if ["Z", "UTC", "GMT"].iter().any(|name| name.eq_ignore_ascii_case(text)) {
        Some(TimeZone::UTC)
    } else if let Some(parts) = OFFSET.captures(text) {
        let number = |at| parts.get(at).and_then(|part| part.as_str().parse().ok()).unwrap_or(0);
        let seconds: i32 = number(2) * 3600 + number(3) * 60;
        let seconds = if &parts[1] == "-" { -seconds } else { seconds };
        Offset::from_seconds(seconds).ok().map(TimeZone::fixed)
    } else {
        TimeZone::get(text).ok()
    };
    zone.ok_or_else(|| {
        format!("{} is not a time zone like Asia/Shanghai, UTC or +08:00", quoted(text))
    })
}

fn offset_text(offset: Offset) -> String {
    let (sign, minutes) =
        (if offset.is_negative() { '-' } else { '+' }, offset.seconds().abs() / 60);
    format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60)
}

pub(super) fn echo(time: &ZonedDateTime) -> String {
    let name = time.time_zone().iana_name().map(|name| format!(" {name}")).unwrap_or_default();
    let local = time.strftime("%Y-%m-%d %H:%M:%S%.f %:z");
    format!("{local}{name} ({})", time.timestamp())
}
