//! Properties of the group member.

use std::collections::BTreeMap;

use super::Properties;
use crate::{config::error::Result, spelling::quoted};

const SESSION: &str = "session.timeout.ms";
const HEARTBEAT: &str = "heartbeat.interval.ms";
const MAX_POLL: &str = "max.poll.interval.ms";
const PROTOCOL: &str = "group.protocol";
const INSTANCE: &str = "group.instance.id";
const ASSIGNOR: &str = "group.remote.assignor";

impl Properties {
    /// The pipeline's own group or name, else `group.id`.
    pub fn group(&self, own: Option<String>, notes: &mut Vec<String>) -> Result<Option<String>> {
        let Some(given) = self.filled("group.id") else { return Ok(own) };
        let Some(own) = own else { return given.name().map(Some) };
        if given.name()? != own {
            let reason = format!("the pipeline's group is {}; --group changes it", quoted(&own));
            // A properties file is often shared with programs whose group must not be joined.
            if !self.0["group.id"].in_properties_file {
                return Err(given.error(reason));
            }
            self.note_ignored(["group.id"], &reason, notes);
        }
        Ok(Some(own))
    }

    pub fn member(&self, joins: bool, notes: &mut Vec<String>) -> Result<BTreeMap<String, String>> {
        let mut member = BTreeMap::new();
        if !joins {
            let names = [SESSION, HEARTBEAT, MAX_POLL, PROTOCOL, INSTANCE, ASSIGNOR];
            self.note_ignored(names, "the pipeline has no name or group", notes);
            return Ok(member);
        }
        let mut protocol = "classic";
        if let Some(given) = self.get(PROTOCOL) {
            protocol = given.word(&[("classic", "classic"), ("consumer", "consumer")])?;
            member.insert(PROTOCOL.into(), protocol.into());
        }
        let (foreign, fix) = match protocol {
            "classic" => (&[ASSIGNOR][..], "needs group.protocol=consumer"),
            _ => (&[SESSION, HEARTBEAT][..], "under group.protocol=consumer the broker sets it"),
        };
        if let Some(given) = foreign.iter().find_map(|name| self.filled(name)) {
            return Err(given.error(format_args!("{fix}; remove one of the two")));
        }
        for name in [INSTANCE, ASSIGNOR] {
            if let Some(given) = self.filled(name) {
                member.insert(name.into(), given.name()?);
            }
        }
        // Each must leave room for the one before it.
        let mut before: Option<(&str, i32)> = None;
        for (name, most) in [(HEARTBEAT, 3_600_000), (SESSION, 3_600_000), (MAX_POLL, 86_400_000)] {
            let Some(given) = self.get(name) else { continue };
            let millis = given.number(1..=most)?;
            if let Some((other, least)) = before.filter(|(_, least)| millis < *least) {
                return Err(given.error(format_args!("must be at least {other}, which is {least}")));
            }
            before = Some((name, millis));
            member.insert(name.into(), millis.to_string());
        }
        Ok(member)
    }
}
