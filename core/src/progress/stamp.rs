//! What wasmill stores in the metadata of a group's commits.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::Cursor;
use crate::TopicPartition;

const VERSION: u32 = 1;
/// Brokers take 4,096 bytes of metadata unless told otherwise.
const MAX_METADATA_BYTES: usize = 4_000;

/// Tells a topic from an earlier one of the same name. Spelled as Kafka's tools spell it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TopicId(String);

impl TopicId {
    /// All zeros is Kafka's word for unknown, and gives the default.
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        if bytes == [0; 16] { Self::default() } else { Self(BASE64_URL_SAFE_NO_PAD.encode(bytes)) }
    }

    /// Whether both are known, and differ.
    pub fn contradicts(&self, other: &Self) -> bool {
        !self.0.is_empty() && !other.0.is_empty() && self != other
    }
}

/// Goes with every commit of a source partition.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// Fingerprints of the starts that this progress counts as coming from. A reset gives two.
    pub starts: Vec<String>,
    /// The first start is stored whole. One sealed stamp says so for the group.
    pub sealed: bool,
    pub topic: TopicId,
    /// Each of the topic's partitions below this number has had a commit.
    pub partitions: i32,
    /// Where a replay of this partition ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stop: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Commit {
    pub cursor: Cursor,
    /// `None` if another consumer or an operator wrote it.
    pub stamp: Option<Stamp>,
}

pub type Commits = BTreeMap<TopicPartition, Commit>;

/// The topics that a group reads. Kafka deletes a topic's commits with the topic, so this is kept
/// on another topic, in a commit with no offset.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TopicRegister {
    pub topics: BTreeMap<String, TopicId>,
    /// The fingerprint of a first start that found no topic, and so had no commit to be stamped on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub empty_start: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "a later release of wasmill wrote this group's commits (stamp version {0}); upgrade wasmill"
)]
pub struct NewerStamp(u32);

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    wasmill: u32,
    #[serde(flatten)]
    content: T,
}

impl Stamp {
    pub fn to_metadata(&self) -> String {
        write(self)
    }

    pub fn from_metadata(metadata: &[u8]) -> Result<Option<Self>, NewerStamp> {
        read(metadata)
    }
}

impl TopicRegister {
    /// Leaves out the topics that do not fit.
    pub fn to_metadata(&self) -> String {
        let mut room = MAX_METADATA_BYTES;
        let fitting = self.topics.iter().take_while(|(name, id)| {
            room = room.saturating_sub(name.len() + id.0.len() + r#""":"","#.len());
            room > 0
        });
        let topics = fitting.map(|(name, id)| (name.clone(), id.clone())).collect();
        write(Self { topics, empty_start: self.empty_start.clone() })
    }

    pub fn from_metadata(metadata: &[u8]) -> Result<Option<Self>, NewerStamp> {
        read(metadata)
    }
}

fn write(content: impl Serialize) -> String {
    serde_json::to_string(&Versioned { wasmill: VERSION, content }).expect("its keys are strings")
}

fn read<T: DeserializeOwned>(metadata: &[u8]) -> Result<Option<T>, NewerStamp> {
    match serde_json::from_slice::<Versioned<serde_json::Value>>(metadata) {
        Ok(Versioned { wasmill: VERSION, content }) => Ok(serde_json::from_value(content).ok()),
        Ok(Versioned { wasmill, .. }) => Err(NewerStamp(wasmill)),
        Err(_) => Ok(None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens() {
        let text = r#"{"wasmill":1,"starts":["9f86d081"],"sealed":true,"topic":"AQEBAQEBAQEBAQEBAQEBAQ","partitions":8,"stop":42}"#;
        let topic = TopicId::from_bytes([1; 16]);
        let starts = vec!["9f86d081".into()];
        let stamp =
            Stamp { starts, sealed: true, topic: topic.clone(), partitions: 8, stop: Some(42) };
        assert_eq!(stamp.to_metadata(), text);
        assert_eq!(Stamp::from_metadata(text.as_bytes()), Ok(Some(stamp)));

        let text = r#"{"wasmill":1,"topics":{"orders":"AQEBAQEBAQEBAQEBAQEBAQ"}}"#;
        let register =
            TopicRegister { topics: [("orders".into(), topic)].into(), empty_start: None };
        assert_eq!(register.to_metadata(), text);
        assert_eq!(TopicRegister::from_metadata(text.as_bytes()), Ok(Some(register)));
    }

    #[test]
    fn other_writers_metadata_is_no_stamp_and_a_newer_one_is_an_error() {
        for foreign in [&b""[..], b"AgAAAYxyz", b"\xff\xfe", br#"{"a":1}"#] {
            assert_eq!(Stamp::from_metadata(foreign), Ok(None));
        }
        assert_eq!(Stamp::from_metadata(br#"{"wasmill":2,"x":[]}"#), Err(NewerStamp(2)));
    }

    #[test]
    fn a_register_of_many_topics_fits_a_commit() {
        let topics = (0..999).map(|n| (format!("topic-{n}"), TopicId::from_bytes([1; 16])));
        let length =
            TopicRegister { topics: topics.collect(), empty_start: None }.to_metadata().len();
        assert!((3_900..=4_096).contains(&length), "{length}");
    }
}
