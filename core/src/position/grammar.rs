//! The one grammar of starts and stops. A refusal is a message with the cause and an example.

mod offsets;
#[cfg(test)]
mod tests;
mod time;

use std::fmt;

use jiff::{Timestamp, tz::TimeZone};
pub use time::parse_zone;

use super::Position;
use crate::{
    config::Topics,
    spelling::{fold, nearest, quoted},
};

/// What the meaning of a position depends on.
pub struct Context<'a> {
    /// Of a time that names no zone.
    pub timezone: &'a TimeZone,
    pub topics: &'a Topics,
    pub now: Timestamp,
}

const EXAMPLES: &str = "write earliest, latest, group-offsets, a time like \"2026-07-12 10:30\" \
                        or \"2h ago\", group:NAME, or offsets like orders:0:1000,orders:1:2048";

impl Position {
    pub fn parse(text: &str, context: &Context<'_>) -> Result<Self, String> {
        let text = text.trim();
        let word = fold(text);
        let advice = match word.as_str() {
            "earliest" | "earliest-offset" => return Ok(Self::Earliest),
            "latest" | "latest-offset" => return Ok(Self::Latest),
            "group-offsets" | "committed" => return Ok(Self::GroupOffsets),
            "timestamp" => "write the time itself, such as \"2026-07-12 10:30\"".into(),
            "specific-offsets" => "write the offsets themselves, such as orders:0:1000".into(),
            "beginning" | "smallest" | "oldest" => "did you mean earliest?".into(),
            "end" | "largest" | "newest" | "now" => "did you mean latest?".into(),
            _ => {
                let parsed = offsets::parse(text, context.topics)
                    .or_else(|| group(text))
                    .or_else(|| time::parse(text, context));
                if let Some(parsed) = parsed {
                    return parsed;
                }
                let words = ["earliest", "latest", "group-offsets", "committed"];
                nearest(&word, words)
                    .map_or(EXAMPLES.into(), |near| format!("did you mean {near}?"))
            }
        };
        Err(format!("{} is not a position; {advice}", quoted(text)))
    }

    /// The same text for every spelling of one position. Stored progress holds its hash, so a
    /// change here makes every existing group look as if it came from another start.
    pub fn canonical(&self) -> String {
        match self {
            Self::Earliest => "earliest".into(),
            Self::Latest => "latest".into(),
            Self::GroupOffsets => "group-offsets".into(),
            Self::Time(time) => format!("time:{}", time.timestamp().as_millisecond()),
            Self::Ago(span) => format!("ago:{}", span.as_millis()),
            Self::Group(group) => format!("group:{group}"),
            Self::Offsets(offsets) => format!("offsets:{}", offsets::list(offsets.iter())),
        }
    }

    /// For a time, its milliseconds since 1970.
    pub fn epoch_millis(&self, now: Timestamp) -> Option<i64> {
        match self {
            Self::Time(time) => Some(time.timestamp().as_millisecond()),
            Self::Ago(span) => Some(
                now.as_millisecond()
                    .saturating_sub(span.as_millis().try_into().unwrap_or(i64::MAX)),
            ),
            _ => None,
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// A list of a thousand partitions would drown the line that it is in.
        const SHOWN: usize = 8;
        match self {
            Self::Time(time) => f.write_str(&time::echo(time)),
            Self::Ago(span) => write!(f, "{} ago", humantime::format_duration(span.unsigned_abs())),
            Self::Offsets(offsets) => {
                f.write_str(&offsets::list(offsets.iter().take(SHOWN)))?;
                match offsets.len().saturating_sub(SHOWN) {
                    0 => Ok(()),
                    more => write!(f, " and {more} more"),
                }
            }
            _ => f.write_str(&self.canonical()),
        }
    }
}

fn group(text: &str) -> Option<Result<Position, String>> {
    let (word, name) = text.split_once(':')?;
    let name = name.trim();
    (fold(word) == "group").then(|| {
        if name.is_empty() || name.contains(char::is_control) {
            return Err(
                "group: needs the name of one consumer group, like group:flink-orders".into()
            );
        }
        Ok(Position::Group(name.into()))
    })
}

pub fn check_start(start: &Position, now: Timestamp) -> Result<(), String> {
    match start {
        Position::Time(time) if time.timestamp() > now => Err(format!(
            "{start} is in the future, for it is now {now:.0}; check the time zone, \
             or write latest to read only new records"
        )),
        _ => Ok(()),
    }
}

/// Refuses a stop that is before the start whatever the log holds.
pub fn check_range(start: &Position, stop: &Position, now: Timestamp) -> Result<(), String> {
    if let (Position::Offsets(starts), Position::Offsets(stops)) = (start, stop) {
        for (partition, from) in starts {
            match stops.get(partition) {
                None => {
                    return Err(format!("the stop must name {partition}, which the start reads"));
                }
                Some(to) if to < from => {
                    return Err(format!(
                        "the stop, {to}, is before the start, {from}, on {partition}; \
                         give {from} or more"
                    ));
                }
                Some(_) => {}
            }
        }
    }
    match start.epoch_millis(now).zip(stop.epoch_millis(now)) {
        Some((from, to)) if to < from => {
            Err(format!("the stop, {stop}, is before the start, {start}; swap them"))
        }
        _ => Ok(()),
    }
}
