//! Lists of offsets, in our spelling and in Flink's.

use std::collections::BTreeMap;

use crate::{
    TopicPartition,
    config::Topics,
    position::Position,
    spelling::{fold, nearest, quoted},
};

/// `None` if the text is not meant as offsets.
pub(super) fn parse(text: &str, topics: &Topics) -> Option<Result<Position, String>> {
    let tight = text.split(':').map(str::trim).collect::<Vec<_>>().join(":");
    let items = tight.split(|c: char| matches!(c, ',' | ';') || c.is_whitespace());
    let items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
    let first: Vec<_> = items.first()?.split(':').collect();
    let is_word = |part: &str| part.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let entries = match first[..] {
        [word, _] if matches!(fold(word).as_str(), "partition" | "offset") => flink(&items, topics),
        [topic, _, _] if topics.contains(topic) => items.iter().map(|item| ours(item)).collect(),
        [word, _, ..] if is_word(word) && fold(word) != "group" => {
            items.iter().map(|item| ours(item)).collect()
        }
        _ => return None,
    };
    Some(entries.and_then(|entries| gather(entries, topics)))
}

/// Topic, partition and offset, as typed.
type Entry<'a> = [&'a str; 3];

fn ours(item: &str) -> Result<Entry<'_>, String> {
    item.split(':').collect::<Vec<_>>().try_into().map_err(|_| {
        format!("{} is not TOPIC:PARTITION:OFFSET, such as orders:0:1000", quoted(item))
    })
}

fn flink<'a>(items: &[&'a str], topics: &'a Topics) -> Result<Vec<Entry<'a>>, String> {
    let topic = match topics {
        Topics::Named(names) if names.len() == 1 => names[0].as_str(),
        _ => {
            return Err("partition:P,offset:N needs a pipeline of a single topic; \
                        write TOPIC:PARTITION:OFFSET, such as orders:0:1000"
                .into());
        }
    };
    let entry = |pair: &[&'a str]| {
        let field = |name| {
            let mut fields = pair.iter().filter_map(|item| item.split_once(':'));
            fields.find(|(word, _)| fold(word) == name).map(|(_, value)| value)
        };
        field("partition")
            .zip(field("offset"))
            .map(|(at, offset)| [topic, at, offset])
            .ok_or_else(|| format!("{} is not like partition:0,offset:42", quoted(&pair.join(","))))
    };
    items.chunks(2).map(entry).collect()
}

fn gather(entries: Vec<Entry<'_>>, topics: &Topics) -> Result<Position, String> {
    let mut offsets = BTreeMap::new();
    for [topic, partition, offset] in entries {
        if !topics.contains(topic) {
            let near = match topics {
                Topics::Named(names) => nearest(&topic.to_lowercase(), names.iter().map(|n| &**n)),
                Topics::Pattern { .. } => None,
            };
            let advice = near
                .map_or("add it, or leave it out".into(), |near| format!("did you mean {near}?"));
            return Err(format!("the pipeline does not read topic {}; {advice}", quoted(topic)));
        }
        let partition = TopicPartition::new(topic, natural("partition", partition)?);
        if offsets.insert(partition.clone(), natural("offset", offset)?).is_some() {
            return Err(format!("{partition} is named twice; keep one offset"));
        }
    }
    Ok(Position::Offsets(offsets))
}

fn natural<T: std::str::FromStr + Default + PartialOrd>(
    what: &str,
    text: &str,
) -> Result<T, String> {
    let number = text.parse().ok().filter(|number| *number >= T::default());
    number.ok_or_else(|| format!("the {what} {} is not a whole number from 0 up", quoted(text)))
}

pub(super) fn list<'a>(offsets: impl Iterator<Item = (&'a TopicPartition, &'a i64)>) -> String {
    let items = offsets.map(|(at, offset)| format!("{}:{}:{offset}", at.topic, at.partition));
    items.collect::<Vec<_>>().join(",")
}
