//! The properties of a hosted pipeline: the operator's, and a few that its tenant may tune.

use super::{
    Properties, Side,
    catalog::{self, Treatment},
    layers,
};
use crate::{
    config::{Flags, document::Document, error::Result},
    spelling::one_of,
};

/// With the most that each number may be, since a server's memory and patience are shared.
const TUNABLE: [(&str, Option<u64>); 5] = [
    ("compression.type", None),
    ("linger.ms", Some(5_000)),
    ("batch.size", Some(1 << 20)),
    ("message.max.bytes", None),
    ("fetch.min.bytes", Some(1 << 20)),
];

impl Properties {
    /// What every pipeline of a server takes over from the operator, beside the connection.
    pub fn inherited(mut self, notes: &mut Vec<String>) -> Self {
        let own = ["group.id", "group.instance.id"];
        self.note_ignored(own, "each pipeline has a group of its own", notes);
        self.0.retain(|name, _| {
            let is_shared =
                matches!(catalog::treatment(name), Treatment::Accepted { side: None, .. });
            *name == "bootstrap.servers" || !is_shared && !own.contains(name)
        });
        self
    }

    pub fn tuned_by_tenant(&self, document: &Document<'_>, side: Side) -> Result<Self> {
        let mut tuned = self.clone();
        for property in layers::gather(document, &Flags::default(), side)? {
            let tunable = match catalog::treatment(&property.key) {
                Treatment::Accepted { name, .. } => TUNABLE.iter().find(|(key, _)| *key == name),
                _ => None,
            };
            let Some((name, most)) = tunable else {
                let names = one_of(TUNABLE.map(|(name, _)| name));
                return Err(property.value.error(format_args!("a tenant may set only {names}")));
            };
            // With no least size, an idle fetch would be answered at once, for ever.
            let least = u64::from(*name == "fetch.min.bytes");
            most.map(|most| property.value.number(least..=most)).transpose()?;
            tuned.take(property, usize::MAX, &mut Vec::new())?;
        }
        Ok(tuned)
    }
}
