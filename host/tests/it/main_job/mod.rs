//! From Kafka, through modules, to Kafka or stdout.

mod backlog;
mod chains;
mod codecs;
mod copying;
mod launch;
mod stdout;
mod stopping;
mod tuning;
