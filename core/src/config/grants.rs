//! The topics that a tenant may read or write.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::topics::is_topic_name;
use crate::spelling::quoted;

/// No grant reaches Kafka's own topics or a server's store.
const RESERVED: [&str; 2] = ["__", "_wasmill"];

/// Each is a prefix if it ends in `.` or `*`, and else one topic's whole name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grants(Vec<String>);

impl Grants {
    /// Empty entries are left out, so that `""` grants nothing.
    pub fn new(entries: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, String> {
        let mut grants =
            Vec::from_iter(entries.into_iter().map(|it| it.as_ref().trim().to_owned()));
        grants.retain(|grant| !grant.is_empty());
        grants.sort();
        grants.dedup();
        let is_sound =
            |grant: &str| grant == "*" || is_topic_name(grant.strip_suffix('*').unwrap_or(grant));
        match grants.iter().find(|grant| !is_sound(grant)) {
            None => Ok(Self(grants)),
            Some(grant) => Err(format!(
                "{} is not a grant: give a topic's name, or a prefix that ends in `.` or `*`",
                quoted(grant)
            )),
        }
    }

    pub fn entries(&self) -> &[String] {
        &self.0
    }

    pub fn allow(&self, topic: &str) -> bool {
        let covers = |grant: &String| match grant.strip_suffix('*') {
            Some(prefix) => topic.starts_with(prefix),
            None if grant.ends_with('.') => topic.starts_with(grant),
            None => topic == grant,
        };
        self.0.iter().any(covers) && !RESERVED.iter().any(|prefix| topic.starts_with(prefix))
    }

    /// `verb` is "read" or "write".
    pub fn check(&self, verb: &str, topic: &str) -> Result<(), String> {
        match self.allow(topic) {
            true => Ok(()),
            false => Err(format!(
                "this tenant may not {verb} topic {topic} (granted: {self}). \
                 Ask the operator for a grant"
            )),
        }
    }
}

impl fmt::Display for Grants {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if self.0.is_empty() { "nothing".into() } else { self.0.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_marked_prefix_is_one() {
        let grants = Grants::new(["a.", "b-*", "orders", ""]).unwrap();
        let topics = ["a.x", "a", "ab.x", "b-1", "b", "orders", "orders.secret"];
        assert_eq!(
            topics.map(|it| grants.allow(it)),
            [true, false, false, true, false, true, false]
        );
        assert!(Grants::new(["a*b"]).is_err());
    }

    #[test]
    fn no_grant_reaches_the_store() {
        let grants = Grants::new(["*", "_wasmill.main.state", "_*"]).unwrap();
        let topics = ["_other", "_wasmill.main.state", "__consumer_offsets"];
        assert_eq!(topics.map(|it| grants.allow(it)), [true, false, false]);
    }
}
