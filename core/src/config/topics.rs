//! The topics that are read and written.

use std::collections::BTreeSet;

use super::{
    Flags, Grants, TopicTemplate, Topics,
    document::Document,
    error::{ConfigError, Result},
    given::Given,
};

/// Of a compiled pattern, which is made on a thread that pipelines share.
const PATTERN_BYTES: usize = 1 << 20;

pub(super) fn inputs(document: &Document<'_>, flags: &Flags) -> Result<Topics> {
    let (names, pattern) = if flags.topics.is_empty() && flags.topic_pattern.is_none() {
        let names = document.get("source.topics").map(|entry| entry.joined()).transpose()?;
        (names, document.text("source.topic-pattern")?)
    } else {
        let names = (!flags.topics.is_empty()).then(|| flags.topics.join(","));
        let pattern = flags.topic_pattern.as_ref().map(|text| Given::flag("--topic-pattern", text));
        (names.map(|names| Given::flag("--topic", &names)), pattern)
    };
    match (names, pattern) {
        (Some(names), None) => named(&names),
        (None, Some(pattern)) => matching(&pattern, document.upload.map(|it| it.readable.clone())),
        (Some(_), Some(pattern)) => Err(pattern.error("give topics or a pattern, not both")),
        (None, None) => Err(ConfigError::new(
            "no topic to read: give -t TOPIC, or name a pipeline file that has \
             topics = [\"TOPIC\"] under [source]",
        )),
    }
}

fn named(list: &Given) -> Result<Topics> {
    let mut names = BTreeSet::new();
    for name in list.text.split([',', '\n']).map(str::trim).filter(|name| !name.is_empty()) {
        if !is_topic_name(name) {
            let advice = if name.contains(['*', '^', '|']) { "; or use topic-pattern" } else { "" };
            return Err(list.part(name).is_not(format_args!("{TOPIC_NAME}{advice}")));
        }
        names.insert(name.to_owned());
    }
    if names.is_empty() {
        return Err(list.error("names no topic"));
    }
    Ok(Topics::Named(names.into_iter().collect()))
}

fn matching(pattern: &Given, within: Option<Grants>) -> Result<Topics> {
    let text = pattern.text.trim();
    if text.is_empty() {
        return Err(pattern.error("the pattern is empty"));
    }
    // Alone first: `a)|(b` is balanced only inside the anchors, and would escape them.
    let compile = |text: &str| regex::RegexBuilder::new(text).size_limit(PATTERN_BYTES).build();
    let regex = compile(text).and_then(|_| compile(&format!("^(?:{text})$")));
    let regex = regex.map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        pattern.is_not(format_args!("a regular expression ({cause}); an example is 'orders\\..*'"))
    })?;
    Ok(Topics::Pattern { text: text.into(), regex, within })
}

const TOPIC_NAME: &str = "a topic name, which is 1 to 249 letters, digits, `.`, `_` or `-`";

pub(super) fn is_topic_name(name: &str) -> bool {
    let legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
    (1..=249).contains(&name.len()) && name.chars().all(legal) && name != "." && name != ".."
}

/// An output topic. With `inputs`, one that the pipeline would read again is refused; what a
/// pattern makes of `{topic}` shows only against the cluster's own topics.
pub(super) fn output(given: &Given, inputs: Option<&Topics>) -> Result<TopicTemplate> {
    let template = TopicTemplate(given.text.trim().into());
    let sources = match inputs {
        Some(Topics::Named(names)) => names.iter().map(String::as_str).collect(),
        _ => vec!["t"],
    };
    for source in sources {
        let topic = template.for_source(source);
        if !is_topic_name(&topic) {
            return Err(given.is_not(format_args!("{TOPIC_NAME}, with {{topic}} for the source")));
        }
        let read_again = match inputs {
            None => false,
            Some(Topics::Named(names)) => names.binary_search(&topic).is_ok(),
            Some(_) if template.0.contains("{topic}") => topic == source,
            Some(pattern) => pattern.contains(&topic),
        };
        if read_again {
            return Err(given.error(format_args!(
                "the pipeline would read its own output, because {} is among its inputs; \
                 write to another topic, or read fewer",
                given.shown()
            )));
        }
    }
    Ok(template)
}
