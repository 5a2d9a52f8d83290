//! The `[source]` section: the group, the range and discovery.

use std::time::Duration;

use super::{
    FilePositions, Flags, IfNoOffset, OnDataLoss, Source, Topics, document::Document,
    error::Result, given::Given, properties::Properties,
};
use crate::{
    position::{Position, grammar},
    spelling::quoted,
};

pub(super) fn source(
    document: &Document<'_>,
    flags: &Flags,
    positions: FilePositions,
    name: Option<&str>,
    topics: Topics,
    properties: &Properties,
    notes: &mut Vec<String>,
) -> Result<Source> {
    let setting =
        |key: &str, typed| document.setting(&format!("source.{key}"), &format!("--{key}"), typed);
    let group = setting("group", &flags.group)?.map(|group| group.name()).transpose()?;
    let group = properties.group(group.or(name.map(str::to_owned)), notes)?;
    let timezone = match setting("timezone", &flags.timezone)? {
        Some(zone) => grammar::parse_zone(&zone.text).map_err(|cause| zone.error(cause))?,
        None => document.environment.timezone.clone(),
    };

    let now = document.environment.now;
    let context = grammar::Context { timezone: &timezone, topics: &topics, now };
    let position = |key: &str, typed: &Option<String>, from_file: bool| {
        let given = match (typed, document.get(&format!("source.{key}"))) {
            (Some(text), _) => Given::flag(&format!("--{key}"), text),
            (None, Some(entry)) if from_file => entry.joined()?,
            _ => return Ok(None),
        };
        let position =
            Position::parse(&given.text, &context).map_err(|cause| given.error(cause))?;
        check_group(&position, group.as_deref()).map_err(|cause| given.error(cause))?;
        Result::Ok(Some((position, given)))
    };
    let start = match position("start", &flags.start, positions != FilePositions::Neither)? {
        Some((start, given)) => {
            grammar::check_start(&start, now).map_err(|cause| given.error(cause))?;
            start
        }
        None if group.is_some() => Position::GroupOffsets,
        None => Position::Earliest,
    };
    let stop = position("stop", &flags.stop, positions == FilePositions::StartAndStop)?;
    if let Some((stop, given)) = &stop {
        grammar::check_range(&start, stop, now).map_err(|cause| given.error(cause))?;
    }

    let interval = setting("discovery-interval", &flags.discovery_interval)?;
    let interval = interval.map_or(Ok(Duration::from_secs(30)), |interval| {
        interval.duration(Duration::ZERO..=Duration::from_hours(24))
    })?;
    let if_no_offset =
        if_no_offset(setting("if-no-offset", &flags.if_no_offset)?, properties, notes)?;
    if group.is_none() && if_no_offset != IfNoOffset::Earliest {
        notes.push("if-no-offset is ignored: with no group, the start alone decides".into());
    }
    let on_data_loss = match setting("on-data-loss", &flags.on_data_loss)? {
        Some(given) => {
            given.word(&[("fail", OnDataLoss::Fail), ("continue", OnDataLoss::Continue)])?
        }
        None => OnDataLoss::default(),
    };
    Ok(Source {
        connection: properties.connection(notes)?,
        member_properties: properties.member(group.is_some(), notes)?,
        tuning: properties.fetch_tuning()?,
        discovery_interval: Some(interval).filter(|interval| !interval.is_zero()),
        stop: stop.map(|(stop, _)| stop),
        topics,
        group,
        start,
        timezone,
        if_no_offset,
        on_data_loss,
    })
}

fn check_group(position: &Position, group: Option<&str>) -> Result<(), String> {
    match (position, group) {
        (Position::GroupOffsets, None) => Err("group-offsets needs a group: give --group or \
             --name, or write group:NAME to copy another consumer's offsets"
            .into()),
        (Position::Group(other), Some(own)) if other == own => {
            Err(format!("{} is the pipeline's own group; write group-offsets", quoted(own)))
        }
        _ => Ok(()),
    }
}

fn if_no_offset(
    given: Option<Given>,
    properties: &Properties,
    notes: &mut Vec<String>,
) -> Result<IfNoOffset> {
    use IfNoOffset::{Earliest, Fail, Latest};
    if let Some(given) = given {
        properties.note_ignored(["auto.offset.reset"], "if-no-offset is set", notes);
        return given.word(&[("earliest", Earliest), ("latest", Latest), ("fail", Fail)]);
    }
    properties.get("auto.offset.reset").map_or(Ok(Earliest), |reset| {
        reset.word(&[
            ("earliest", Earliest),
            ("smallest", Earliest),
            ("beginning", Earliest),
            ("latest", Latest),
            ("largest", Latest),
            ("end", Latest),
            ("none", Fail),
            ("error", Fail),
        ])
    })
}
