//! The settings that modules run under, with or without a broker.

use std::time::Duration;

use bytesize::ByteSize;

use super::{
    Environment, Errors, Flags, Limits, OnError, Route, Stage, TopicTemplate, Topics,
    document::{Document, Entry},
    error::Result,
    given::Given,
    stages::stages,
    topics,
};

/// The part of a pipeline that needs no cluster.
#[derive(Clone, Debug)]
pub struct Chain {
    pub stages: Vec<Stage>,
    /// As [`super::Sink::routes`].
    pub routes: Vec<Route>,
    pub errors: Errors,
    pub limits: Limits,
}

impl Chain {
    /// Needs no brokers or topics, and no variables but those in the modules' own sections.
    pub fn load(flags: &Flags, environment: &Environment) -> Result<Self> {
        Self::read(&Document::read(flags.file.as_deref(), environment)?, flags, None)
    }

    /// The first topic that the pipeline reads, if it names any.
    pub fn first_topic(flags: &Flags, environment: &Environment) -> Option<String> {
        let document = Document::read(flags.file.as_deref(), environment).ok()?;
        match topics::inputs(&document, flags).ok()? {
            Topics::Named(names) => names.into_iter().next(),
            Topics::Pattern { .. } => None,
        }
    }

    /// `inputs` is what the pipeline reads, if it is to run on a cluster.
    pub(super) fn read(
        document: &Document<'_>,
        flags: &Flags,
        inputs: Option<&Topics>,
    ) -> Result<Self> {
        let stages = stages(document, flags)?;
        if inputs.is_some() && document.upload.is_none() {
            for (stage, given) in &stages {
                let missing = |cause| given.unreadable(format!("{cause}; is the module built?"));
                stage.module.metadata().map_err(missing)?;
            }
        }
        let outputs = Outputs { document, inputs };
        Ok(Self {
            stages: stages.into_iter().map(|(stage, _)| stage).collect(),
            routes: outputs.routes(flags)?,
            errors: outputs.errors(flags)?,
            limits: limits(document, flags)?,
        })
    }
}

struct Outputs<'a> {
    document: &'a Document<'a>,
    inputs: Option<&'a Topics>,
}

impl Outputs<'_> {
    fn routes(&self, flags: &Flags) -> Result<Vec<Route>> {
        let topic = self.topic("sink.topic", "--to", &flags.to)?;
        let mut routes = Vec::new();
        if let Some(table) = self.document.get("sink.routes") {
            for entry in table.table()? {
                if entry.node.key.is_empty() {
                    return Err(entry.error("a route needs a name; the sink itself is `topic`"));
                }
                let topic = Some(self.topic_of(&entry)?);
                routes.push(Route { name: entry.node.key.clone(), topic });
            }
            if routes.len() >= usize::from(u16::MAX) {
                return Err(table.error(format_args!("must be fewer than {}", u16::MAX)));
            }
        }
        routes.sort_by(|a, b| a.name.cmp(&b.name));
        routes.insert(0, Route { name: String::new(), topic });
        Ok(routes)
    }

    fn errors(&self, flags: &Flags) -> Result<Errors> {
        let topic = self.topic("errors.topic", "--dead-letter", &flags.dead_letter)?;
        let mut on_error = if topic.is_some() { OnError::DeadLetter } else { OnError::Fail };
        if let Some(given) =
            self.document.setting("errors.on-error", "--on-error", &flags.on_error)?
        {
            on_error = given.word(&[
                ("fail", OnError::Fail),
                ("dead-letter", OnError::DeadLetter),
                ("skip", OnError::Skip),
            ])?;
            if on_error == OnError::DeadLetter && topic.is_none() {
                return Err(given.error(
                    "dead letters need a topic: give --dead-letter TOPIC, or topic under [errors]",
                ));
            }
        }
        let most = self.document.text("errors.max-consecutive")?;
        let max_consecutive = most.map_or(Ok(1000), |most| most.number(0..=u64::MAX))?;
        Ok(Errors { topic, on_error, max_consecutive })
    }

    fn topic(
        &self,
        key: &str,
        flag: &str,
        typed: &Option<String>,
    ) -> Result<Option<TopicTemplate>> {
        match typed {
            Some(text) => topics::output(&Given::flag(flag, text), self.inputs).map(Some),
            None => self.document.get(key).map(|entry| self.topic_of(&entry)).transpose(),
        }
    }

    fn topic_of(&self, entry: &Entry<'_>) -> Result<TopicTemplate> {
        match entry.text() {
            // Without a cluster the name is only a label, so a variable in it may be unset.
            Err(_) if self.inputs.is_none() => Ok(TopicTemplate(entry.unexpanded()?.text)),
            given => topics::output(&given?, self.inputs),
        }
    }
}

fn limits(document: &Document<'_>, flags: &Flags) -> Result<Limits> {
    let mut limits = Limits::default();
    if let Some(memory) =
        document.setting("limits.memory", "--memory-limit", &flags.memory_limit)?
    {
        limits.memory_bytes = memory.size(ByteSize::mib(1)..=ByteSize::gib(4))?;
    }
    if let Some(timeout) = document.setting("limits.timeout", "--timeout", &flags.timeout)? {
        limits.timeout = timeout.duration(Duration::from_millis(1)..=Duration::from_hours(1))?;
    }
    Ok(limits)
}
