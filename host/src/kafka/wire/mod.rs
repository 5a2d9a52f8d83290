//! The data plane: whole record batches to and from brokers, and lookups. The only code that knows
//! `kafka-protocol`. It is not a general client; when in doubt, its caller starts over.

mod admin;
mod calls;
mod cluster;
mod connection;
mod coordinator;
mod dial;
mod fetch;
mod fetcher;
mod journal;
mod link;
mod produce;
mod producer;
mod register;
mod sasl;
mod socket;
mod tls;
mod transaction;

pub use admin::{Admin, Lookup, Stored};
pub use cluster::{Cluster, Fate, TopicView};
pub use dial::Dialer;
pub use fetch::Bounds;
pub use fetcher::{FetchEvent, Fetched, Fetcher};
pub use journal::{Entry, Journal, Page, SoleWriter};
pub use producer::{Producer, ProducerEvent};
pub use register::store_register;
pub use transaction::GroupCommit;
