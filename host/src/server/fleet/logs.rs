//! Gathers what is logged in a pipeline's span, for its tenant to read.

use std::{
    fmt::{Debug, Write},
    sync::{Arc, Mutex},
};

use tracing::{Event, Level, Span, Subscriber, field::Field};
use tracing_subscriber::{Layer, Registry, layer::Context, registry::LookupSpan};

use crate::{
    sandbox::one_line,
    server::{
        api::{LogLine, Time},
        lock,
    },
};

/// Lines past this many are dropped until the node has sent those that wait.
const MAX_WAITING_LINES: usize = 500;

pub struct Log {
    node: String,
    /// Sets a replay's lines apart from its pipeline's.
    prefix: String,
    waiting: Mutex<Vec<LogLine>>,
}

impl Log {
    pub fn new(node: &str, replay: Option<u32>) -> Arc<Self> {
        let prefix = replay.map(|id| format!("replay {id}: ")).unwrap_or_default();
        Arc::new(Self { node: node.into(), prefix, waiting: Mutex::default() })
    }

    /// Whatever is logged within the span comes here too.
    pub fn attach(self: &Arc<Self>, span: &Span) {
        span.with_subscriber(|(id, dispatch)| {
            let span = dispatch.downcast_ref::<Registry>().and_then(|spans| spans.span(id));
            span.into_iter().for_each(|span| span.extensions_mut().insert(self.clone()));
        });
    }

    pub fn take(&self) -> Vec<LogLine> {
        std::mem::take(&mut lock(&self.waiting))
    }
}

pub struct LogTap;

impl<S: Subscriber + for<'a> LookupSpan<'a>> Layer<S> for LogTap {
    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        // Finer levels tell of the cluster, which is the operator's business.
        let level = *event.metadata().level();
        let Some(mut spans) = context.event_scope(event).filter(|_| level <= Level::INFO) else {
            return;
        };
        let Some(log) = spans.find_map(|span| span.extensions().get::<Arc<Log>>().cloned()) else {
            return;
        };
        let (mut message, mut fields) = (log.prefix.clone(), String::new());
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(fields, " {name}={value:?}"),
            };
        });
        let (level, message) = (level.as_str().to_lowercase(), one_line(&message) + &fields);
        let mut waiting = lock(&log.waiting);
        if waiting.len() < MAX_WAITING_LINES {
            waiting.push(LogLine { time: Time::now(), level, node: log.node.clone(), message });
        }
    }
}
