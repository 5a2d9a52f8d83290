//! Black-box tests: the real binary against real Apache Kafka, checked with independent clients.
//! One binary, so that it links once; a file a subject. `make test` runs them.

mod conformance;
mod delivery;
mod examples;
mod formats;
pub mod harness;
mod main_job;
mod manual;
mod page;
mod positions;
mod projects;
mod sandbox;
mod security;
mod serve;
mod stored;
mod trying;
